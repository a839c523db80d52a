"""Named arrays in one safetensors file, with a JSON description. Loading one executes nothing."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from mmdep.base.errors import InputError
from mmdep.base.files import atomic, to_json

Value = TypeVar("Value")


def prefixed(prefix: object, arrays: Mapping[str, Value]) -> dict[str, Value]:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under(prefix: object, arrays: Mapping[str, Value], separator: str = "/") -> dict[str, Value]:
    """The inverse of `prefixed`."""
    start = f"{prefix}{separator}"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def ragged_rows(lengths: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The rows of the `chosen` sequences, where sequences of these `lengths` lie end to end."""
    own = lengths[chosen]
    return np.repeat((lengths.cumsum() - lengths)[chosen] - (own.cumsum() - own), own) + np.arange(own.sum())


def save_arrays(path: Path, arrays: Mapping[str, np.ndarray], about: Any = None) -> None:
    content = save({name: np.asarray(array, order="C") for name, array in arrays.items()}, {"about": to_json(about)})
    with atomic(path) as partial:
        partial.write_bytes(content)


def load_arrays(path: Path, prefix: object = None) -> tuple[dict[str, np.ndarray], Any]:
    """The arrays, or those under `prefix`, and the description."""
    try:
        with safe_open(path, "numpy") as file:
            names = {name: name for name in file.keys()}  # noqa: SIM118 (not a mapping)
            wanted = names if prefix is None else under(prefix, names)
            return {short: file.get_tensor(name) for short, name in wanted.items()}, json.loads(
                file.metadata()["about"]
            )
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: missing or damaged ({error}).") from error
