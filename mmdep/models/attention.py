"""Gated attention over the parts that a recording has."""

import math

import torch
from torch import Tensor, nn

SCORER_UNITS = 16
ABSENT = -1e30  # finite, so that a row with nothing present gives zeros and not NaN


def masked_softmax(logits: Tensor, present: Tensor) -> Tensor:
    """(batch, parts): sums to 1 over the present parts, and is all zero where there is none."""
    return logits.masked_fill(~present, ABSENT).softmax(dim=1) * present


def log_mean_gate(log_gates: Tensor, present: Tensor) -> Tensor:
    """(batch,): the log of the mean gate, an absent part's being 0. A modality is trusted as its streams are."""
    total = torch.where(present, log_gates, ABSENT).logsumexp(dim=1)
    return torch.where(present.any(dim=1), total - math.log(len(log_gates)), 0)


class Attention(nn.Module):
    """weight_i = softmax_i(score_i(vector_i)) * gate_i, renormalised over what is present.

    Scores start at zero, so the first weights are the gate's. Each part is scored from its own vector alone.
    """

    def __init__(self, parts: int, width: int, gated: bool) -> None:
        super().__init__()
        self.hidden = nn.Parameter(torch.randn(parts, width, SCORER_UNITS) / width**0.5)
        self.score = nn.Parameter(torch.zeros(parts, SCORER_UNITS))
        self.log_gate = nn.Parameter(torch.zeros(parts), requires_grad=gated)

    def forward(self, vectors: Tensor, present: Tensor, offset: Tensor | float = 0.0) -> Tensor:
        """`vectors` is (parts, batch, width); `present` and the result are (batch, parts)."""
        scores = (torch.bmm(vectors, self.hidden).tanh() * self.score[:, None]).sum(dim=2).T
        return masked_softmax(scores + self.log_gate + offset, present)
