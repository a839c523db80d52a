"""What `mmdep collect` prints."""

import shlex
from collections.abc import Mapping
from typing import Any

from mmdep.reports import terminal

LABELS = {True: "positive", False: "negative", None: "none"}


def collection_text(collected: Mapping[str, Any]) -> str:
    bags = collected["bags"]
    rows = [
        (bag["bag"], LABELS[bag["label"]], bag["found"], "unfinished" if bag["videos"] is None else bag["videos"])
        for bag in bags
    ]
    folder = shlex.quote(str(collected["folder"]))
    if collected["paused"]:
        ending = f"Stopped early: {collected['paused']}.\nTo resume: mmdep collect --out {folder}"
    else:
        unlabelled = {True, False} - {bag["label"] for bag in bags}
        options = "".join(f" --{LABELS[label]} QUERY" for label in sorted(unlabelled, reverse=True))
        ending = f"Next: mmdep annotate-wild {folder}{options} --out RUN"
    parts = terminal.table(("Bag", "Label", "Found", "Videos"), rows), terminal.findings(collected["findings"]), ending
    return "\n\n".join(filter(None, parts))
