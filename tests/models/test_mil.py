import math

import pytest
import torch

from mmdep.base.settings.loading import load_settings
from mmdep.base.settings.wild import WildSettings
from mmdep.models.mil import Batch, DroppedReLU, VideoNetwork, bag_loss

PAPER = load_settings(WildSettings, "wild", "paper").network


def test_the_layers_are_the_published_ones():
    network = VideoNetwork([768] * 3, [], PAPER)
    shapes = [tuple(weights.shape) for name, weights in network.named_parameters() if name.endswith("weight")]
    assert shapes == [(3, 768, 256), (3, 256, 64), (64, 192), (1, 64)]
    assert [one.rate for one in network.modules() if isinstance(one, DroppedReLU)] == [0.2, 0.2, 0.5]


@pytest.mark.parametrize("label", [0.0, 1.0])
def test_the_loss_is_eq_5(label):
    probabilities = torch.tensor([0.9, 0.2, 0.4])
    pooled = math.exp(1.5 - 2) / (math.exp(1.5 - 2) + 1)
    expected = -label * math.log(pooled) - (1 - label) * math.log(1 - pooled)
    assert bag_loss(probabilities.logit(), torch.tensor(label), 2).item() == pytest.approx(expected, rel=1e-5)


def test_the_loss_is_finite_on_a_large_wrong_bag():
    assert bag_loss(torch.full((500,), 20.0), torch.tensor(0.0), 2).item() == pytest.approx(498)


def test_dropped_relu_is_relu_then_dropout():
    torch.manual_seed(0)
    hidden = torch.tensor([-1.0, 2.0]).repeat(20_000, 1)
    negative, positive = DroppedReLU(0.2)(hidden).T
    assert not negative.any() and set(positive.tolist()) == {0, 2.5}
    assert positive.mean().item() == pytest.approx(2, abs=0.03)


def test_a_masked_document_has_no_effect():
    network, present = VideoNetwork([4], [], PAPER).eval(), torch.zeros(1, 2, 1)
    first, second = network(Batch(torch.randn(1, 2, 4), present, []))
    torch.testing.assert_close(first, second)
