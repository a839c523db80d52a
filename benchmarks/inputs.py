"""Inputs that several benchmarks share."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

VOCABULARY = (
    "I we they often never really felt went said thought worked slept walked called stayed home late early again with "
    "my our friend sister job school doctor money weekend morning night city because although and but then it was "
    "quite hard easy good strange long quiet tired happy about last next week year"
)


def own_streams(folder: Path, people: int, shapes: Mapping[str, tuple[int, int, int]]) -> Path:
    """A manifest of random streams, four fifths in train. A shape is fewest steps, most steps, width."""
    folder.mkdir(parents=True)
    random, rows = np.random.default_rng(0), []
    for person in range(people):
        row = {"id": f"person{person}", "PHQ8_Score": random.integers(25), "split": "train" if person % 5 else "dev"}
        for name, (fewest, most, width) in shapes.items():
            values = random.standard_normal((random.integers(fewest, most + 1), width), np.float32)
            values[:, : width // 4] += row["PHQ8_Score"] / 200
            row[name] = f"{person}-{name.replace(':', '-')}.npy"
            np.save(folder / row[name], values)
        rows.append(row)
    pd.DataFrame(rows).to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def distinct_utterances(count: int) -> list[str]:
    """Of lengths spread as in an interview: most are short, and a few are long."""
    random = np.random.default_rng(0)
    lengths = random.lognormal(2.2, 0.85, count).clip(2, 120).astype(int)
    return [
        " ".join([*random.choice(VOCABULARY.split(), length), str(number)]) for number, length in enumerate(lengths)
    ]
