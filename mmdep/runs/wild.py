"""A finished run of `annotate-wild`, as data frames and plain values."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmdep.base.settings.wild import WildSettings
from mmdep.runs.folder import Run

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class WildRun:
    run: Run

    @classmethod
    def open(cls, path: Path | str) -> "WildRun":
        return cls(Run.open(path, "wild"))

    @property
    def path(self) -> Path:
        return self.run.path

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return self.run.json("metrics.json")

    @cached_property
    def settings(self) -> WildSettings:
        return self.run.settings(WildSettings)

    @property
    def streams(self) -> list[str]:
        return list(self.run.info["streams"])

    @cached_property
    def labels(self) -> "pd.DataFrame":
        """video_id, probability, predicted."""
        return self.run.table("labels.csv", ("probability", "predicted")).astype({"predicted": int})

    @cached_property
    def details(self) -> "pd.DataFrame":
        """video_id, trained_on, content_probability, and what each stream adds to the log-odds."""
        added = (f"{name}_contribution" for name in self.streams)
        return self.run.table("details.csv", ("trained_on", "content_probability", *added))

    @cached_property
    def curves(self) -> dict[str, Any]:
        """What a report draws: each bag's histogram, precision against recall, and the networks' held-out losses."""
        return self.run.json("curves.json")
