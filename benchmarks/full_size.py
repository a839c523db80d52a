"""Memory and time at E-DAIC's size. These take a quarter of an hour, so they run only when named."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import MMDEP, Row, apart, timed, timed_command
from benchmarks.inputs import own_streams
from benchmarks.training import prepare
from mmdep.corpora.synthetic.edaic import write_edaic

MINUTES = 33  # the longest interview
# The `paper` preset's streams at their own rates, as if the participant never paused: steps a second, and width.
PAPER_RATES = {"audio:a": (1, 78), "audio:b": (1, 46), "audio:c": (10, 100), "audio:d": (10, 100), "audio:e": (1, 1920)}
PAPER_RATES |= {"video:a": (10, 6), "video:b": (10, 8), "video:c": (10, 35), "video:d": (10, 100)}


def run(scratch: Path) -> Iterator[Row]:
    corpus = write_edaic(scratch / "full-size", people=275, seconds=16 * 60, distinct=6, decimals=6)
    for work in ("extraction included", "again, cached"):
        command = MMDEP, "train-avec", corpus, "--out", scratch / "full-size-run", "--overwrite"
        timing = timed_command(*command, cache=scratch / "full-size-cache")
        yield Row(f"`train-avec`, 275 interviews of 16 minutes, {work}", timing, note="limit 4 GB")

    shapes = {name: (MINUTES * 60 * rate,) * 2 + (width,) for name, (rate, width) in PAPER_RATES.items()}
    manifest = own_streams(scratch / "longest", 16, shapes | {"text:a": (400, 400, 512)})
    changes = {"training.max_updates": 1, "training.inner_folds": 6}
    (member,) = prepare(manifest, "paper", changes, scratch / "longest-work")
    yield Row(f"One step of `paper`, ten interviews of {MINUTES} minutes", apart(one_step, member), note="limit 12 GB")


def one_step(member):
    assert len(member.fit) == member.training.batch
    return timed(lambda: member.train(cores=2))
