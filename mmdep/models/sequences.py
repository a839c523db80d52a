"""A batch of sequences laid end to end, with no padding, and pooling over them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from mmdep.base.arrays import ragged_rows


@dataclass(frozen=True)
class Sequences:
    """`steps` is (total, width). `lengths` is (batch,), on the CPU; 0 means that the recording lacks the stream.

    `times` is (total,) seconds, NaN in an untimed sequence.
    """

    steps: Tensor
    lengths: Tensor
    times: np.ndarray

    def holding(self, steps: Tensor) -> Self:
        return replace(self, steps=steps)

    def take(self, chosen: np.ndarray) -> "Sequences":
        rows = ragged_rows(self.lengths.numpy(), chosen)
        steps = self.steps.index_select(0, self.on_device(torch.from_numpy(rows)))
        return Sequences(steps, torch.from_numpy(self.lengths.numpy()[chosen]), self.times[rows])

    def on_device(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.steps.device, non_blocking=True)

    @property
    def present(self) -> Tensor:
        return self.on_device(self.lengths > 0)

    @property
    def owners(self) -> Tensor:
        """(total,): the sequence of each step."""
        return self.on_device(torch.repeat_interleave(self.lengths))

    def pool(self, how: str) -> Tensor:
        """(batch, width) by `sum`, `mean`, `max` or `last`; zeros for an empty sequence."""
        pooled = self.steps.new_zeros(len(self.lengths), self.steps.shape[1])
        if not len(self.steps):
            return pooled
        if how == "last":
            return self.steps[self.on_device((self.lengths.cumsum(0) - 1).clamp(min=0))] * self.present[:, None]
        if how == "max":
            parts = self.steps.split(self.lengths.tolist())
            return torch.stack([part.max(dim=0).values if len(part) else pooled[0] for part in parts])
        if len(self.steps) == len(self.lengths) * int(self.lengths.max()):
            block = self.steps.view(len(self.lengths), -1, self.steps.shape[1])
            return block.sum(dim=1) if how == "sum" else block.mean(dim=1)
        # A matrix product, unlike index_add, gives the same sum every time on a GPU.
        members = self.owners == torch.arange(len(self.lengths), device=self.steps.device)[:, None]
        sums = members.to(self.steps.dtype) @ self.steps
        return sums if how == "sum" else sums / self.on_device(self.lengths.clamp(min=1))[:, None]


def common_grid(streams: list[Sequences]) -> tuple[Tensor, list[Tensor]]:
    """Each recording's grid is the steps of its longest stream.

    Returns the grids' lengths and, per stream, the row that is nearest to each grid step: in time, or in relative
    position where either is untimed. A stream that a recording lacks points at row 0, which its weight then hides.
    """
    lengths = np.stack([stream.lengths.numpy() for stream in streams])
    starts = lengths.cumsum(axis=1) - lengths
    rows: list[list[np.ndarray]] = [[] for _ in streams]
    for recording in range(lengths.shape[1]):
        times = [
            stream.times[start : start + length]
            for stream, start, length in zip(streams, starts[:, recording], lengths[:, recording], strict=True)
        ]
        grid = max(times, key=len)
        for found, own, start in zip(rows, times, starts[:, recording], strict=True):
            if not len(own):
                found.append(np.zeros(len(grid), int))
            elif np.isnan(own[0]) or np.isnan(grid[0]):
                found.append(start + ((np.arange(len(grid)) + 0.5) * len(own) / len(grid)).astype(int))
            else:
                found.append(
                    start + (np.arange(len(own)) if own is grid else np.searchsorted((own[1:] + own[:-1]) / 2, grid))
                )
    return torch.from_numpy(lengths.max(axis=0)), [torch.from_numpy(np.concatenate(found)) for found in rows]
