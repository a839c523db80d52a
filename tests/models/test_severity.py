import numpy as np
import pytest
import torch

from mmdep.base.settings.loading import load_settings
from mmdep.base.settings.network import EncoderSettings
from mmdep.base.settings.severity import SeveritySettings
from mmdep.models import severity
from mmdep.models.attention import masked_softmax
from mmdep.models.sequences import Sequences, common_grid
from mmdep.models.severity import SeverityNetwork, StreamShape
from mmdep.models.stream_encoder import StreamEncoder
from tests.studies import SMALL_PAPER

SHAPES = [
    StreamShape("words", "text", 4),
    StreamShape("pitch", "audio", 3),
    StreamShape("energy", "audio", 2),
    StreamShape("face", "video", 5),
]


def sequences(parts, step=1.0):
    times = np.concatenate([np.arange(len(part)) * step for part in parts])
    return Sequences(torch.cat(parts), torch.tensor([len(part) for part in parts]), times)


def person(*lengths):
    return {shape.name: torch.randn(length, shape.width) for shape, length in zip(SHAPES, lengths, strict=True)}


def batch(*people):
    return {shape.name: sequences([one[shape.name] for one in people]) for shape in SHAPES}


@pytest.fixture(params=["default", "paper"])
def network(request):
    torch.manual_seed(0)
    overrides = SMALL_PAPER if request.param == "paper" else {}
    made = SeverityNetwork(SHAPES, load_settings(SeveritySettings, "avec", request.param, None, overrides).network)
    for name, parameter in made.named_parameters():
        if name.endswith("attention.score"):
            parameter.data.normal_()
    return made.eval()


def test_prediction_does_not_depend_on_batch_mates(network):
    short, long = person(3, 5, 0, 2), person(40, 9, 30, 0)
    torch.testing.assert_close(network(batch(long, short)).prediction[1], network(batch(short)).prediction[0])


def test_weights_sum_to_one_over_what_is_present(network):
    fused = network(batch(person(3, 5, 4, 2), person(0, 5, 0, 2), person(0, 0, 0, 0)))
    joint = fused.within * fused.across
    torch.testing.assert_close(joint.sum(dim=1), torch.tensor([1.0, 1.0, 0.0]))
    assert joint[1, 0] == joint[1, 2] == 0
    assert fused.prediction[2] == 0


def test_gradients_are_finite_with_missing_streams(network):
    network.train()(
        batch(person(3, 0, 0, 0), person(0, 5, 0, 0), person(0, 0, 0, 0))
    ).prediction.square().sum().backward()
    gradients = [parameter.grad for parameter in network.parameters() if parameter.grad is not None]
    assert all(gradient.isfinite().all() for gradient in gradients)
    assert any(gradient.any() for gradient in gradients)


def test_a_modality_at_weight_zero_has_no_effect(network):
    first = person(3, 5, 4, 2)
    second = first | {"pitch": torch.randn(8, 3), "energy": torch.randn(2, 2)}
    assert not torch.allclose(*network(batch(first, second)).prediction, atol=1e-7, rtol=0)
    network.start_gates({"audio": -1e4})
    fused = network(batch(first, second))
    assert not fused.across[:, 1:3].any()
    torch.testing.assert_close(*fused.prediction, atol=1e-7, rtol=0)


def test_masking_a_stream_equals_lacking_it(network):
    whole = person(3, 9, 4, 2)
    masked = network.fuse(network.encode(batch(whole)), frozenset({"pitch"}))
    torch.testing.assert_close(masked.prediction, network(batch(whole | {"pitch": torch.zeros(0, 3)})).prediction)


def test_first_weights_are_the_reciprocal_rmses():
    network = SeverityNetwork(SHAPES, load_settings(SeveritySettings, "avec", "paper", None, SMALL_PAPER).network)
    network.start_gates({"text": -np.log(2), "audio": -np.log(4), "video": -np.log(4)})
    torch.testing.assert_close(
        network.eval()(batch(person(3, 5, 4, 2))).across[0], torch.tensor([0.5, 0.25, 0.25, 0.25])
    )


def test_paper_text_model_has_the_published_sizes():
    network = SeverityNetwork(
        [StreamShape("transcript", "text", 512)], load_settings(SeveritySettings, "avec", "paper").network
    )
    assert [layer.weight.shape[::-1] for layer in network.head if isinstance(layer, torch.nn.Linear)] == [
        (400, 500),
        (500, 100),
        (100, 60),
        (60, 1),
    ]
    assert [(layer.input_size, layer.hidden_size) for layer in network.encoders[0].recurrent.forwards] == [
        (512, 200),
        (400, 200),
    ]


@pytest.mark.parametrize(
    ("how", "expected"), [("sum", [-4, 0, 5]), ("mean", [-2, 0, 5]), ("max", [-1, 0, 5]), ("last", [-3, 0, 5])]
)
def test_pooling(how, expected):
    pooled = sequences([torch.tensor([[-1.0], [-3.0]]), torch.zeros(0, 1), torch.tensor([[5.0]])]).pool(how)
    assert pooled[:, 0].tolist() == expected


def test_grid_takes_the_nearest_time_or_the_relative_position():
    fast, slow = sequences([torch.zeros(6, 1)]), sequences([torch.zeros(2, 1)], step=3.2)
    untimed = sequences([torch.zeros(3, 1)], step=np.nan)
    lengths, rows = common_grid([fast, slow, untimed])
    assert lengths.tolist() == [6]
    assert [found.tolist() for found in rows] == [[0, 1, 2, 3, 4, 5], [0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 2, 2]]


def test_softmax_of_nothing_is_zero():
    assert masked_softmax(torch.ones(1, 2), torch.tensor([[False, False]])).tolist() == [[0, 0]]


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = StreamEncoder(3, EncoderSettings())._dropout(torch.ones(20_001, 3), 0.6)
    assert (kept == 0).float().mean() == pytest.approx(0.6, abs=0.01)
    assert kept.max() == pytest.approx(2.5)


def test_taking_sequences_equals_batching_them():
    parts = [torch.randn(length, 2) for length in (3, 0, 5)]
    taken, expected = sequences(parts).take(np.array([2, 1, 0])), sequences(parts[::-1])
    assert taken.steps.equal(expected.steps) and taken.lengths.equal(expected.lengths)
    assert taken.times.tolist() == expected.times.tolist()


def test_recomputing_in_parts_gives_the_same_gradients(network, monkeypatch):
    people = batch(person(3, 5, 4, 2), person(9, 30, 0, 0), person(0, 12, 7, 20), person(1, 0, 0, 21))
    for module in network.modules():
        module.training = isinstance(module, torch.nn.BatchNorm1d)  # it couples the recordings; dropout would differ

    def gradients():
        network.zero_grad()
        (network(people).prediction * torch.arange(4)).sum().backward()
        return [parameter.grad for parameter in network.parameters()]

    whole = gradients()
    monkeypatch.setattr(severity, "CPU_BYTES", 400 * severity.BYTES_PER_UNIT)
    torch.testing.assert_close(gradients(), whole, rtol=1e-3, atol=1e-4)


def test_masking_a_stream_at_weight_zero_changes_nothing(network):
    network.start_gates({"energy": -1e4})
    encoded = network.encode(batch(person(3, 9, 4, 2)))
    torch.testing.assert_close(
        network.fuse(encoded, frozenset({"energy"})).prediction, network.fuse(encoded).prediction
    )


def test_settled_batch_norm_evaluates_as_training_on_everyone_would():
    settings = load_settings(SeveritySettings, "avec", "paper", None, SMALL_PAPER).network
    network, people = SeverityNetwork(SHAPES[:1], settings), [person(length, 0, 0, 0) for length in (3, 9, 20, 5)]
    expected = network.train()(batch(*people)).prediction
    network.settle([batch(*people[:1]), batch(*people[1:])])
    torch.testing.assert_close(network(batch(*people)).prediction, expected, atol=1e-3, rtol=1e-3)
