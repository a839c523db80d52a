"""Writes that are whole or absent, and fingerprints of what was read."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which replaces `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Any) -> None:
    write_text(path, to_json(content) + "\n")


def to_json(content: Any) -> str:
    """Strict JSON: arrays become lists, paths text, and NaN or infinity null."""
    loose = json.dumps(content, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=1)


def digest(*parts: Any) -> str:
    """A stable hash of values that JSON can hold, or that print as what they are."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def stamp(path: Path) -> tuple:
    """Changes whenever the file does. The change time catches an edit that restores the modification time."""
    if path.is_dir():
        return tuple(stamp(file) for file in sorted(path.rglob("*")) if file.is_file())
    if not path.exists():
        return (str(path),)
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def cache_root() -> Path:
    return Path(os.environ.get("MMDEP_CACHE") or platformdirs.user_cache_dir("mmdep")).absolute()


def cache_folder(part: str, root: Path | None = None) -> Path:
    """A part of the cache, readable by its owner alone: it holds participants' words and features."""
    folder = (root or cache_root()) / f"mmdep-{part}"
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder
