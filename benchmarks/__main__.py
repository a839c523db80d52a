"""Usage: scripts/benchmark [NAME ...]. Prints a Markdown table."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import HEADER

USUAL = ("training", "corpora", "text", "media", "wild", "commands")
ON_REQUEST = ("full_size", "media_memory")


def main(names: list[str]) -> None:
    if set(names) - {*USUAL, *ON_REQUEST}:
        sys.exit(f"{__doc__}\nNames: {', '.join(USUAL)}; and, only when named, {', '.join(ON_REQUEST)}.")
    print(HEADER, flush=True)
    for name in names or USUAL:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["MMDEP_CACHE"] = str(Path(scratch, "cache"))
            for row in importlib.import_module(f"benchmarks.{name}").run(Path(scratch)):
                print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
