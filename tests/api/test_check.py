import json

import pytest

import mmdep
from mmdep.corpora.synthetic.edaic import write_edaic
from tests.reading import write


def test_every_defect_is_listed_at_once(cli, tmp_path):
    for name, content in {"two": "a,b\n1,2\n", "three": "a,b,c\n1,2,3\n", "bad": "a,b\n1,x\n"}.items():
        write(tmp_path / f"{name}.csv", content)
    write(tmp_path / "t.csv", "speaker,text\nLee,why\nSam,because\n")
    rows = ["a,31,two.csv,", "a,2,two.csv,", "b,2,three.csv,", "c,2,bad.csv,", "d,2,gone.csv,", "e,2,two.csv,t.csv"]
    outcome = cli("check", write(tmp_path / "m.csv", "\n".join(["id,phq8,audio:x,transcript", *rows])))
    assert outcome.code == 2
    for defect in ("score 31", "the id a is in", "these differ: b", "bad.csv: not a table", "gone.csv", "Lee, Sam"):
        assert outcome.out.count(defect) == 1
    assert outcome.out.endswith("6 errors.\n")


def test_a_corpus_with_known_defects_passes_with_its_coverage(cli, tmp_path):
    write_edaic(tmp_path, people=8, seconds=2, files=["pose"], archives=True)
    outcome = cli("check", tmp_path, "--json")
    result = json.loads(outcome.out)
    assert (outcome.code, result["synthetic"], result["splits"]) == (0, True, {"train": 4, "dev": 2, "test": 2})
    coverage = {row["source"]: row["recordings"] for row in result["coverage"]}
    assert [coverage[name] for name in ("transcript", "egemaps", "pose", "mfcc")] == [8, 8, 7, 0]
    write(tmp_path / "data/301_P.tar.gz", "cut")
    (error,) = mmdep.check(tmp_path).errors
    assert "301_P.tar.gz" in error


@pytest.mark.parametrize(
    "content", ["id,text\na,hi\n", "id,text,score\na,hi,3\n", "video_id,bag,bag_label,title\nv,b,1,hi\n"]
)
def test_input_that_is_sound_for_prediction_passes(cli, tmp_path, content):
    outcome = cli("check", write(tmp_path / "t.csv", content))
    assert (outcome.code, "1 of 1" in outcome.out) == (0, True)


@pytest.mark.full
def test_broken_media_is_named(tmp_path):
    write(tmp_path / "a.wav", "not sound")
    (error,) = mmdep.check(tmp_path).errors
    assert "a.wav: not a readable audio or video file" in error
