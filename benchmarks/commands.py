"""The severity commands and their Python functions, on a small input and on one ten times as large."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import mmdep
from benchmarks.harness import MMDEP, Row, timed, timed_command
from benchmarks.inputs import own_streams

STREAMS = {"audio:voice": (200, 600, 24), "video:face": (100, 300, 16)}
SIZES = (150, 1500)
BRIEF = {"training.epochs": 1} | {f"network.{name}.encoder.hidden": 16 for name in ("audio", "video")}


def run(scratch: Path) -> Iterator[Row]:
    for people in SIZES:
        folder = scratch / f"commands-{people}"
        manifest = own_streams(folder / "input", people, STREAMS)
        for name, arguments, function in commands(folder, manifest, people):
            command = timed_command(MMDEP, *name.split(), *arguments, cache=folder / "cli-cache")
            with patch.dict(os.environ, MMDEP_CACHE=str(folder / "api-cache")):
                yield Row(
                    f"`{name}`, {people} recordings", command, note=f"Python function: {timed(function).seconds:.2f} s"
                )

    def best(*command: object):
        return min((timed_command(*command) for _ in range(5)), key=lambda timing: timing.seconds)

    torch = best(sys.executable, "-c", "import torch")
    yield Row("`mmdep --help`", best(MMDEP, "--help"), torch, "importing torch", 3)
    yield Row("`mmdep attention`", best(MMDEP, "attention", folder / "cli"), torch, "importing torch", 1)
    yield Row(
        "`mmdep encoders`", best(MMDEP, "encoders"), note=f"Python function: {timed(mmdep.list_encoders).seconds:.2f} s"
    )


def commands(folder: Path, manifest: Path, people: int) -> list[tuple]:
    """Each command's name, its arguments, and the same call in Python."""
    media, sheet, cli, api = (folder / name for name in ("media", "sheet.csv", "cli", "api"))
    media.mkdir()
    rows = pd.read_csv(manifest)[["id", "PHQ8_Score"]]
    rows.to_csv(sheet, index=False)
    for name in rows["id"]:
        (media / f"{name}.wav").write_bytes(b"RIFF")
    brief = [f"--set={key}={value}" for key, value in BRIEF.items()]
    return [
        (
            "manifest",
            [media, "--labels", sheet, "--out", folder / "a.csv"],
            partial(mmdep.manifest, media, labels=sheet, out=folder / "b.csv"),
        ),
        ("extract", [manifest], partial(mmdep.extract, manifest)),
        ("check", [manifest], partial(mmdep.check, manifest)),
        ("train-avec", [manifest, "--out", cli], partial(mmdep.train_avec, manifest, api)),
        ("predict", [cli, manifest], partial(mmdep.predict, api, manifest)),
        ("attention", [cli], partial(mmdep.attention, api)),
        ("compare", [cli, api], partial(mmdep.compare, [cli, api])),
        (
            "reproduce avec",
            [manifest, "--out", folder / "a", *brief],
            partial(mmdep.reproduce_avec, manifest, folder / "b", overrides=BRIEF),
        ),
        ("cache", [], mmdep.cache),
    ][: None if people == SIZES[0] else -2]
