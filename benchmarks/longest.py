"""Memory for one training step of `paper` on the longest interviews. It takes minutes, so it runs only when named."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, apart, timed
from benchmarks.inputs import own_streams
from benchmarks.training import prepare

MINUTES = 33  # the longest interview
# The `paper` preset's streams at their own rates, as if the participant never paused: steps a second, and width.
PAPER_RATES = {"audio:a": (1, 78), "audio:b": (1, 46), "audio:c": (10, 100), "audio:d": (10, 100), "audio:e": (1, 1920)}
PAPER_RATES |= {"video:a": (10, 6), "video:b": (10, 8), "video:c": (10, 35), "video:d": (10, 100)}


def run(scratch: Path) -> Iterator[Row]:
    shapes = {name: (MINUTES * 60 * rate,) * 2 + (width,) for name, (rate, width) in PAPER_RATES.items()}
    manifest = own_streams(scratch / "longest", 16, shapes | {"text:a": (400, 400, 512)})
    changes = {"training.max_updates": 1, "training.inner_folds": 6}
    (member,) = prepare(manifest, "paper", changes, scratch / "longest-work")
    yield Row(f"One step of `paper`, ten interviews of {MINUTES} minutes", apart(one_step, member), note="limit 12 GB")


def one_step(member):
    assert len(member.fit) == member.training.batch
    return timed(lambda: member.train(cores=int(os.environ.get("OMP_NUM_THREADS", os.cpu_count()))))
