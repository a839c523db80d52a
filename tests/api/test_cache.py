import mmdep
from tests.studies import write_study


def test_the_cache_is_listed_and_cleared_without_touching_other_files(tmp_path, empty_cache, cli):
    mmdep.extract(write_study(tmp_path, people=3))
    (empty_cache / "mmdep-thesis").mkdir()
    listed = mmdep.cache().set_index("part")
    assert listed["bytes"]["streams"] > 3 * 3 * 30 * 8 * 4
    assert "Removed from" in cli("cache", "--clear").out
    assert not list(empty_cache.rglob("*.npy"))
    assert (empty_cache / "mmdep-thesis").exists()
    assert "Did you mean streams" in cli("cache", "stream").err
