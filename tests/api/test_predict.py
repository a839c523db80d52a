import numpy as np
import pandas as pd
import pytest

import mmdep
from tests.studies import STREAMS, edited, train, write_study

COLUMNS = list("abcdefgh")


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("étude [1] a")

    def as_csv(rows):
        for name in rows["audio:voice"]:
            pd.DataFrame(np.load(folder / name), columns=COLUMNS).to_csv(
                folder / name.replace("npy", "csv"), index=False
            )
        rows["audio:voice"] = rows["audio:voice"].str.replace("npy", "csv")

    return edited(write_study(folder), as_csv)


@pytest.fixture(scope="module")
def run(manifest, tmp_path_factory):
    return train(manifest, tmp_path_factory.mktemp("run"))


def one_voice(manifest, change, id="new"):
    change(pd.read_csv(manifest.with_name("r003a-voice.csv"))).to_csv(manifest.with_name("changed.csv"), index=False)
    manifest.with_name("one.csv").write_text(f"id,audio:voice\n{id},changed.csv\n")
    return manifest.with_name("one.csv")


def test_a_reloaded_run_gives_its_own_predictions(manifest, run, tmp_path):
    result = mmdep.predict(run.path, manifest, tmp_path / "out.csv")
    table, own = pd.read_csv(tmp_path / "out.csv").set_index("id"), run.predictions.set_index("id")
    pd.testing.assert_frame_equal(
        table.loc[own.index, own.columns], own, atol=1e-4, check_dtype=False, check_index_type=False
    )
    assert table.query("split == 'train'")["score"].isna().all()
    assert result.metrics["model"]["rmse"] == pytest.approx(run.metrics["splits"]["dev"]["model"]["rmse"], abs=1e-4)
    weights = run.attention.query("name == 'audio'").set_index("id")["weight"]
    assert list(table["weight_audio"][weights.index]) == pytest.approx(list(weights), abs=1e-5)
    assert table["outside_domain"].mean() < 0.15


def test_columns_are_reordered_by_name_and_other_widths_refused(manifest, run):
    plain = mmdep.predict(run.path, one_voice(manifest, lambda rows: rows))
    turned = mmdep.predict(run.path, one_voice(manifest, lambda rows: rows[COLUMNS[::-1]]))
    assert turned.predictions["prediction"][0] == pytest.approx(plain.predictions["prediction"][0], abs=1e-5)
    assert list(plain.unused["stream"]) == ["text:words", "video:face"]
    with pytest.raises(mmdep.InputError, match=r"audio:voice of new.*lacks: h"):
        mmdep.predict(run.path, one_voice(manifest, lambda rows: rows[COLUMNS[:7]]))


def test_far_input_is_flagged_and_the_disclaimer_said_once(manifest, run, cli):
    printed = cli("predict", run.path, one_voice(manifest, lambda rows: rows + 4)).out
    assert "Far from the training data, so the interval may not hold: new (audio:voice)" in printed
    assert printed.count("not a diagnosis") == 1


def test_nothing_usable_is_refused_and_not_given_the_average(manifest, run):
    with pytest.raises(mmdep.InputError, match="Nothing in the input can be scored"):
        mmdep.predict(run.path, one_voice(manifest, lambda rows: rows * np.inf))

    def blank(rows):
        rows.loc[3, list(STREAMS)] = None
        return rows.iloc[[3, 8]]

    table = mmdep.predict(run.path, edited(manifest, blank, "two.csv")).predictions
    assert table["prediction"].isna().tolist() == [True, False]


def test_evaluating_on_training_people_is_refused(manifest, run):
    others = edited(manifest, lambda rows: rows.head(4).assign(split="dev"), "overlap.csv")
    with pytest.raises(mmdep.InputError, match="trained on r000, r001, r002, so"):
        mmdep.predict(run.path, others)
    assert mmdep.predict(run.path, others, new_people=True).metrics["people"] == 4


def test_output_replaces_only_its_own_kind_and_keeps_ids_as_text(manifest, run, tmp_path):
    source = one_voice(manifest, lambda rows: rows, id="=1+1")
    for _ in range(2):
        mmdep.predict(run.path, source, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("'=1+1,")
    with pytest.raises(mmdep.InputError, match="--overwrite"):
        mmdep.predict(run.path, source, source)


def test_a_damaged_run_is_named(manifest, run, tmp_path, cli):
    for path in run.path.glob("*.*"):
        (tmp_path / path.name).write_bytes(path.read_bytes()[:200] if path.stem == "model" else path.read_bytes())
    assert "model.safetensors: missing or damaged" in cli("predict", tmp_path, manifest).err
