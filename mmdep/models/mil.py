"""The network and the bag loss of Correia et al. (2020)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mmdep.base.settings.wild import VideoNetworkSettings
from mmdep.models.sequences import Sequences
from mmdep.models.stream_encoder import StreamEncoder


class Documents(NamedTuple):
    vectors: Tensor  # (videos, width)
    present: Tensor | None  # (videos, 1); None when no video lacks the document


class Batch(NamedTuple):
    documents: list[Documents]
    timed: list[Sequences]


class VideoNetwork(nn.Module):
    """An MLP for each document and a subnetwork for each timed stream, concatenated: a batch -> (videos,) log-odds."""

    def __init__(self, documents: Sequence[int], timed: Sequence[int], settings: VideoNetworkSettings) -> None:
        """`documents` and `timed` hold the streams' widths."""
        super().__init__()
        self.documents = nn.ModuleList(
            _mlp([width, *settings.document], settings.document_dropout) for width in documents
        )
        encoders = [StreamEncoder(width, settings.encoder) for width in timed]
        self.encoders = nn.ModuleList(encoders)
        widths = [len(documents) * settings.document[-1] + sum(one.width for one in encoders), *settings.head]
        self.head = _mlp(widths, settings.head_dropout).append(nn.Linear(widths[-1], 1))

    def encode(self, batch: Batch) -> list[Tensor]:
        """Each stream's (videos, width) representation; zeros where a video lacks the stream."""
        encoded = [
            mlp(vectors) if present is None else mlp(vectors) * present
            for mlp, (vectors, present) in zip(self.documents, batch.documents, strict=True)
        ]
        return encoded + [one(steps).pool("mean") for one, steps in zip(self.encoders, batch.timed, strict=True)]

    def classify(self, encoded: list[Tensor]) -> Tensor:
        return self.head(torch.cat(encoded, dim=1)).squeeze(1)

    def forward(self, batch: Batch) -> Tensor:
        return self.classify(self.encode(batch))


def bag_loss(logits: Tensor, label: Tensor, skew: float) -> Tensor:
    """Eq. 5 for one bag's (videos,) log-odds. Eq. 4 is sigmoid(sum(p) - skew), with skew = k * delta.

    The loss is taken from the bag's log-odds: the published quotient overflows once a bag holds 89 sure positives.
    """
    return nn.functional.binary_cross_entropy_with_logits(logits.sigmoid().sum() - skew, label)


class DroppedReLU(nn.Module):
    """ReLU, then dropout, as one mask."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, hidden: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return hidden.relu()
        # A uniform draw has the sign of `hidden`, so it passes the rate only where the unit is both active and kept.
        return hidden * torch.rand_like(hidden).copysign_(hidden.detach()).gt_(self.rate).div_(1 - self.rate)


def _mlp(widths: Sequence[int], dropout: float) -> nn.Sequential:
    return nn.Sequential(*(layer for shape in pairwise(widths) for layer in (nn.Linear(*shape), DroppedReLU(dropout))))
