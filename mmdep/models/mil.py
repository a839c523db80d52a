"""The network and the bag loss of Correia et al. (2020)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mmdep.base.settings.wild import VideoNetworkSettings
from mmdep.models.sequences import Sequences
from mmdep.models.stream_encoder import StreamEncoder


class Batch(NamedTuple):
    documents: Tensor  # (documents, videos, width); a narrower document is padded with zeros
    present: Tensor | None  # (documents, videos, 1); None when no video lacks a document
    timed: list[Sequences]


class VideoNetwork(nn.Module):
    """An MLP for each document and a subnetwork for each timed stream, concatenated: a batch -> (videos,) log-odds."""

    def __init__(self, documents: Sequence[int], timed: Sequence[int], settings: VideoNetworkSettings) -> None:
        """`documents` and `timed` hold the streams' widths."""
        super().__init__()
        self.documents = nn.Sequential()
        for width in settings.document if documents else ():
            self.documents.append(SideBySide(documents, width)).append(DroppedReLU(settings.document_dropout))
            documents = [width] * len(documents)
        encoders = [StreamEncoder(width, settings.encoder) for width in timed]
        self.encoders = nn.ModuleList(encoders)
        widths = [sum(documents) + sum(one.width for one in encoders), *settings.head]
        self.head = nn.Sequential()
        for shape in pairwise(widths):
            self.head.append(nn.Linear(*shape)).append(DroppedReLU(settings.head_dropout))
        self.head.append(nn.Linear(widths[-1], 1))

    def encode(self, batch: Batch) -> list[Tensor]:
        """Each stream's (videos, width) representation; zeros where a video lacks the stream."""
        documents = self.documents(batch.documents)
        timed = [encoder(steps).pool("mean") for encoder, steps in zip(self.encoders, batch.timed, strict=True)]
        return [*(documents if batch.present is None else documents * batch.present), *timed]

    def classify(self, encoded: list[Tensor]) -> Tensor:
        return self.head(torch.cat(encoded, dim=1)).squeeze(1)

    def forward(self, batch: Batch) -> Tensor:
        return self.classify(self.encode(batch))


def bag_loss(logits: Tensor, label: Tensor, skew: float) -> Tensor:
    """Eq. 5 for one bag's (videos,) log-odds. Eq. 4 is sigmoid(sum(p) - skew), with skew = k * delta.

    The loss is taken from the bag's log-odds: the published quotient overflows once they pass 88.
    """
    return nn.functional.binary_cross_entropy_with_logits(logits.sigmoid().sum() - skew, label)


class SideBySide(nn.Module):
    """Each stream's own linear layer, in one call: (streams, videos, inputs) -> (streams, videos, outputs)."""

    def __init__(self, inputs: Sequence[int], outputs: int) -> None:
        super().__init__()
        bounds = torch.tensor(inputs).rsqrt()[:, None, None]  # as in nn.Linear
        self.weight = nn.Parameter(torch.empty(len(inputs), max(inputs), outputs).uniform_(-1, 1) * bounds)
        self.bias = nn.Parameter(torch.empty(len(inputs), 1, outputs).uniform_(-1, 1) * bounds)

    def forward(self, vectors: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, vectors, self.weight)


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
