"""`mmdep cache`: list or clear the cache."""

import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from mmdep.base.errors import InputError, nearest
from mmdep.base.files import CACHE_PARTS, cache_folder, cache_path


def cache(parts: Sequence[str] = (), *, clear: bool = False) -> pd.DataFrame:
    """One row for each part that exists: part, bytes, holds, path. With `clear`, those parts are then removed."""
    for part in parts:
        if part not in CACHE_PARTS:
            raise InputError(f"The cache has no part {part}.{nearest(part, CACHE_PARTS)}")
    found = [part for part in CACHE_PARTS if part in (parts or CACHE_PARTS) and cache_path(part).is_dir()]
    rows = [(part, _size(cache_path(part)), CACHE_PARTS[part], str(cache_path(part))) for part in found]
    if clear and found:
        # Moved aside whole first, so that a kill cannot leave half of an entry in use.
        aside = Path(tempfile.mkdtemp(dir=cache_folder("scratch")))
        for part in set(found) - {"scratch"}:
            cache_path(part).rename(aside / part)
        shutil.rmtree(cache_path("scratch") if "scratch" in found else aside)
    return pd.DataFrame(rows, columns=["part", "bytes", "holds", "path"])


def _size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # another command is at work
            total += path.lstat().st_size
    return total
