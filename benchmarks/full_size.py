"""Memory and time at E-DAIC's size. It takes ten minutes, so it runs only when named."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import MMDEP, Row, timed_command
from mmdep.corpora.synthetic.edaic import write_edaic


def run(scratch: Path) -> Iterator[Row]:
    corpus = write_edaic(scratch / "full-size", people=275, seconds=16 * 60, distinct=6, decimals=6)
    for work in ("extraction included", "again, cached"):
        command = MMDEP, "train-avec", corpus, "--out", scratch / "full-size-run", "--overwrite"
        timing = timed_command(*command, cache=scratch / "full-size-cache")
        yield Row(f"`train-avec`, 275 interviews of 16 minutes, {work}", timing, note="limit 4 GB")
