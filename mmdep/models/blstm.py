"""An exact bidirectional LSTM that stays on the fused kernels of oneDNN and cuDNN.

A packed sequence is exact but leaves oneDNN's kernel; a padded batch keeps it, but its reverse direction reads the
padding. Here each sequence is reversed within its own length, so both directions run forwards and padding comes last,
where it cannot reach a real step.
"""

import torch
from torch import Tensor, nn

# What one more bucket costs on a CPU: each of its time steps as much as this many more sequences,
STEP_OVERHEAD = 1.0
CALL_OVERHEAD = 15_000  # and its calls as much as this many more cells, divided by the units


class BLSTM(nn.Module):
    """Equal to `nn.LSTM(bidirectional=True)` on a packed sequence, in outputs and gradients."""

    def __init__(self, width: int, hidden: int, layers: int = 1) -> None:
        super().__init__()
        self.hidden = hidden
        widths = [width] + [2 * hidden] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(one, hidden) for one in widths)
        self.backwards = nn.ModuleList(nn.LSTM(one, hidden) for one in widths)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        """`steps` is (total, width): the sequences end to end. `lengths`, on the CPU, may hold zeros.

        Returns (total, 2 * hidden).
        """
        if not len(steps):
            return steps.new_zeros(0, 2 * self.hidden)
        if not steps.is_cuda and len(steps) == len(lengths) * int(lengths.max()):
            return self._unpadded(steps.view(len(lengths), -1, steps.shape[1]))
        overhead = len(lengths) if steps.is_cuda else STEP_OVERHEAD
        starts = lengths.cumsum(0) - lengths
        outputs, places = [], []
        for members in buckets(lengths.tolist(), overhead, CALL_OVERHEAD / self.hidden):
            layout = _Layout(starts[members], lengths[members], steps.device)
            outputs.append(self._bucket(steps, layout))
            places.append(layout.rows)
        return outputs[0] if len(outputs) == 1 else torch.cat(outputs).index_select(0, torch.cat(places).argsort())

    def _unpadded(self, block: Tensor) -> Tensor:
        """Sequences of one length need no reversing here. (cuDNN would copy the weights together at every call.)"""
        weights: list[Tensor] = []
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            weights += [*forwards.parameters(), *backwards.parameters()]
        state = block.new_zeros(2 * len(self.forwards), len(block), self.hidden)
        outputs = torch.lstm(block, (state, state), weights, True, len(self.forwards), 0.0, self.training, True, True)
        return outputs[0].flatten(0, 1)

    def _bucket(self, steps: Tensor, layout: "_Layout") -> Tensor:
        ahead_rows, behind_rows = layout.rows_ahead, layout.rows_behind
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            ahead = steps.index_select(0, ahead_rows).view(*layout.shape, -1)
            behind = steps.index_select(0, behind_rows).view(*layout.shape, -1)
            ahead, behind = forwards(ahead)[0], backwards(behind)[0]
            ahead = ahead.flatten(0, 1).index_select(0, layout.cells_ahead)
            steps = torch.cat([ahead, behind.flatten(0, 1).index_select(0, layout.cells_behind)], 1)
            ahead_rows, behind_rows = layout.own_ahead, layout.own_behind
        return steps


class _Layout:
    """Indices between some sequences' rows and the cells of their padded (time, sequence) grid, in both directions.

    Padding repeats a real row: it comes after the sequence's end and its outputs are never read.
    """

    def __init__(self, starts: Tensor, lengths: Tensor, device: torch.device) -> None:
        self.shape = int(lengths.max()), len(lengths)
        ahead = torch.arange(self.shape[0])[:, None].minimum(lengths - 1)
        behind = lengths - 1 - ahead
        own_starts = lengths.cumsum(0) - lengths
        sequence = torch.repeat_interleave(lengths)
        time = torch.arange(len(sequence)) - own_starts[sequence]

        def placed(index: Tensor) -> Tensor:
            return index.flatten().to(device, non_blocking=True)

        self.rows = placed(starts[sequence] + time)
        self.rows_ahead, self.rows_behind = placed(starts + ahead), placed(starts + behind)
        self.own_ahead, self.own_behind = placed(own_starts + ahead), placed(own_starts + behind)
        self.cells_ahead = placed(time * len(lengths) + sequence)
        self.cells_behind = placed((lengths[sequence] - 1 - time) * len(lengths) + sequence)


def buckets(lengths: list[int], step_cost: float, call_cost: float) -> list[list[int]]:
    """Groups of sequences that minimise the sum of longest * (count + step_cost) + call_cost."""
    order = sorted((index for index, length in enumerate(lengths) if length), key=lambda index: -lengths[index])
    ranked = [lengths[index] for index in order]
    if ranked[0] * len(ranked) <= sum(ranked) + call_cost:  # too little padding to pay for a call
        return [sorted(order)]
    best: list[tuple[float, int]] = [(0, 0)]  # for the first n sequences: the cost, and where their last group starts
    for end in range(1, len(order) + 1):
        best.append(min((best[at][0] + ranked[at] * (end - at + step_cost) + call_cost, at) for at in range(end)))
    groups, end = [], len(order)
    while end:
        groups.append(sorted(order[best[end][1] : end]))
        end = best[end][1]
    return groups
