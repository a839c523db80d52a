"""Numbers as delimited text, by array arithmetic: `savetxt` would take minutes over a synthetic corpus."""

import numpy as np

_FOUR_DIGITS = np.array([f"{number:04}" for number in range(10_000)], "S4").view(np.uint32)


def cells(values: np.ndarray, delimiter: str, whole: int, decimals: int) -> np.ndarray:
    """(rows, bytes) of cells such as `-1.25` and `01.25`, each followed by the delimiter. Larger values are clipped."""
    digits = whole + decimals
    scaled = np.minimum(np.abs(values.astype(np.float64)) * 10**decimals + 0.5, 10**digits - 1).astype(np.int64)
    groups = [_FOUR_DIGITS[scaled // 10**power % 10_000] for power in reversed(range(0, digits, 4))]
    figures = np.stack(groups, axis=-1).view(np.uint8)[..., -digits:]
    text = np.full((*values.shape, digits + 2 + bool(decimals)), ord("."), np.uint8)
    text[..., 0] = np.where(values < 0, ord("-"), ord("0"))
    text[..., 1 : whole + 1] = figures[..., :whole]
    text[..., whole + 2 : -1] = figures[..., whole:]
    text[..., -1] = ord(delimiter)
    return text.reshape(len(values), -1)


def lines(header: str, first: str, *parts: np.ndarray) -> bytes:
    """A file of the `cells` side by side, each line starting with `first`."""
    lead = np.tile(np.frombuffer(first.encode(), np.uint8), (len(parts[0]), 1))
    text = np.hstack([lead, *parts])
    text[:, -1] = ord("\n")
    return (header + "\n" if header else "").encode() + text.tobytes()
