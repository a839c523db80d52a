import pytest

from mmdep.base.errors import InputError
from mmdep.base.scales import Scale
from mmdep.base.settings.loading import load_settings, to_yaml
from mmdep.base.settings.severity import SeveritySettings


def load(preset=None, config=None, overrides=(), options=None):
    return load_settings(SeveritySettings, "avec", preset, config, overrides, options)


def test_later_layers_win(tmp_path):
    (tmp_path / "c.yaml").write_text("preset: paper\nseeds: 4\nseed: 4\nscale: 1:5\ntraining: {batch: 4}")
    settings = load(None, tmp_path / "c.yaml", ["seed=5", "training.learning_rate=1e-2"], {"seeds": 6, "cv": None})
    assert (settings.seeds, settings.seed, settings.scale) == (6, 5, "1:5")
    assert (settings.training.batch, settings.training.epochs, settings.training.learning_rate) == (4, 15, 0.01)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_resolved_settings_load_as_themselves(preset, tmp_path):
    settings = load(preset, overrides={"reading.interviewer": ["no", "Dr. Ö"], "scale": "-3:3"})
    (tmp_path / "c.yaml").write_text(to_yaml(settings), encoding="utf-8")
    assert load(config=tmp_path / "c.yaml") == settings


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("training.epoch=3", "Did you mean training.epochs"),
        ("trainig.batch=3", "Did you mean training.batch"),
        ("seeds=0", "Setting seeds: .* greater than 0"),
        ("seeds", "expected KEY=VALUE"),
        ("streams=" + "[" * 5000, "levels of nesting"),
        ("streams=[&a [x], *a]", "aliases"),
    ],
)
def test_bad_settings_are_refused(override, message):
    with pytest.raises(InputError, match=message):
        load(overrides=[override])


def test_scales_and_bands():
    assert Scale.parse("PHQ-9") == Scale("phq9", 0, 27)
    assert Scale.parse("-3:3.0") == Scale("-3:3", -3, 3)
    bands = [Scale.parse("phq9").band(score) for score in (4.4, 4.5, 10, 19, 27)]
    assert bands == ["none or minimal", "mild", "moderate", "moderately severe", "severe"]
    with pytest.raises(InputError, match="LOW:HIGH"):
        Scale.parse("5:1")
