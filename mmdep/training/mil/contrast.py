"""The direction from negative to positive videos, learned from bag labels and scored on held-out videos.

The first round contrasts positive with negative bags. Each later round contrasts the videos that now look positive
with the rest. All that is fitted to labels is a sum over folds, so every fold can be held out at once: column c of
each array belongs to the fit without fold c, and the last column to the fit on everything.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from mmdep.training.mil.bags import Bagging
from mmdep.training.mil.calibration import Calibration

FOLDS = 12
ROUNDS = 2
DISTINCT_FROM = 2.0  # bags differ when their means vary this many times as much as sampling explains
FEWEST_TO_HOLD_OUT = 3  # bags of each label
NUISANCE_BAGS = 128
NULL = 1.0


@dataclass(frozen=True)
class Direction:
    """A video's score is `features @ weights + lean * prior + offset`."""

    weights: np.ndarray
    lean: float
    offset: float
    held_out: np.ndarray  # the training rows' scores, standardised
    calibration: Calibration


class Contrast:
    def __init__(self, features: np.ndarray, bagging: Bagging, prior: np.ndarray, random: np.random.Generator) -> None:
        """`features` (rows, axes) are centred; `prior` (rows,) is a standardised score that needs no labels."""
        self.bagging, self.prior = bagging, prior
        means = bagging.means(features)
        ratio = _variance_ratio(features, means, bagging)
        self.distinct = ratio > DISTINCT_FROM
        self.by_bag = self.distinct and np.bincount(bagging.labels).min() >= FEWEST_TO_HOLD_OUT
        # Videos that resemble their bag mates say less than as many independent ones (the design effect).
        alike = (ratio - 1) / (ratio - 1 + bagging.sizes.mean()) if self.distinct else 0.0
        self.weights = 1 / (1 + (bagging.sizes[bagging.bag] - 1) * alike)
        self.fold = _folds(bagging, self.by_bag, random)
        self._rows = [np.flatnonzero(self.fold == fold) for fold in range(self.fold.max() + 1)]
        self._blocks = [features[rows] for rows in self._rows]
        self._used = (self.weights[:, None] * (self.fold[:, None] != np.arange(len(self._rows) + 1))).astype(np.float32)
        self._feature_sums = self._sums(self._used)
        self._nuisance = self._between_negative_bags(means, ratio) if self.distinct else None

    def fit(self, gains: np.ndarray, lean: float) -> Direction:
        """`gains` (axes,) is the inverse of each axis's regularised variance; `lean` weighs the prior."""
        gains, everyone = gains.astype(np.float32), np.arange(len(self.fold))
        targets = np.broadcast_to(self.bagging.positive[:, None], self._used.shape)
        for _ in range(ROUNDS):
            learned, weights = self._cross_fit(targets, gains)
            spread = max(learned[everyone, self.fold].std(), 1e-12)
            scores = learned / spread + lean * self.prior[:, None]
            centre, scale = scores[everyone, self.fold].mean(), max(scores[everyone, self.fold].std(), 1e-6)
            scores = (scores - centre) / scale
            calibration = Calibration.fit(scores[everyone, self.fold], self.bagging, self.weights)
            targets = calibration.given_share(
                scores, calibration.shares[self.bagging.positive.astype(int), None].clip(0, 1)
            )
        return Direction(
            weights / spread / scale, lean / scale, -centre / scale, scores[everyone, self.fold], calibration
        )

    def p_value(self, held_out: np.ndarray) -> float:
        """Of scores as much higher in positive bags, if the labels meant nothing. Distinct bags count once each."""
        scores, labels = held_out, self.bagging.positive
        if self.by_bag:
            scores, labels = self.bagging.means(held_out), self.bagging.labels
        if len(scores) < 4 or scores.std() < 1e-6:
            return 1.0
        correlation = np.corrcoef(scores, labels)[0, 1].clip(-0.999999, 0.999999)
        statistic = correlation * np.sqrt((len(scores) - 2) / (1 - correlation**2))
        # Each pair of videos is met twice, as teacher and as pupil, which doubles the statistic's variance.
        return float(stats.t.sf(statistic / np.sqrt(2), len(scores) - 2))

    def _sums(self, weights: np.ndarray) -> np.ndarray:
        """(rows, columns) -> (folds, axes, columns)"""
        return np.stack([block.T @ weights[rows] for block, rows in zip(self._blocks, self._rows, strict=True)])

    def _cross_fit(self, targets: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(rows, columns) scores, each from a fit without the row's own fold, and the weights of the fit on all."""

        def without_each_fold(sums: np.ndarray) -> np.ndarray:
            return sums.sum(axis=0) - np.concatenate([sums, np.zeros_like(sums[:1])])

        weighted = (self._used * targets).astype(np.float32)
        count, first, second = (
            without_each_fold(np.stack([moment[rows].sum(axis=0, keepdims=True) for rows in self._rows]))
            for moment in (self._used, weighted, weighted * targets.astype(np.float32))
        )
        mean = first / count.clip(1e-6)
        covariance = without_each_fold(self._sums(weighted)) - mean * without_each_fold(self._feature_sums)
        weights = gains[:, None] * covariance / (second - mean * first).clip(1e-3)
        if self._nuisance is not None:
            # (1 / gains + N'N)^-1 by Woodbury's identity, for each column's nuisance matrix N.
            nuisance, gained = self._nuisance, (self._nuisance * gains).transpose(0, 2, 1)
            inner = np.eye(nuisance.shape[1], dtype=np.float32) + nuisance @ gained
            weights -= (gained @ np.linalg.solve(inner, nuisance @ np.ascontiguousarray(weights.T))).T
        scores = np.empty(targets.shape)
        for fold, (block, rows) in enumerate(zip(self._blocks, self._rows, strict=True)):
            scores[rows] = block @ weights[fold]
        return scores, weights[-1, :, -1]

    def _between_negative_bags(self, means: np.ndarray, ratio: float) -> np.ndarray:
        """(columns, bags, axes): what tells one negative bag from another is genre or topic, never the target."""
        bagging = self.bagging
        negative = np.flatnonzero(~bagging.labels)
        negative = negative[np.argsort(-bagging.sizes[negative], kind="stable")[:NUISANCE_BAGS]]
        seen = (bagging.means((self._used > 0).astype(float))[negative].T > 0.5)[:, :, None]
        count = seen.sum(axis=1, keepdims=True).clip(1)
        deviations = seen * (means[negative] - (seen * means[negative]).sum(axis=1, keepdims=True) / count)
        return (deviations * np.sqrt(NULL * (1 - 1 / ratio) * bagging.sizes.mean() / count)).astype(np.float32)


def _variance_ratio(features: np.ndarray, means: np.ndarray, bagging: Bagging) -> float:
    """The F ratio between negative bags: near 1 when they are samples of one population."""
    sizes, means = bagging.sizes[~bagging.labels], means[~bagging.labels].astype(float)
    if len(sizes) < 2 or sizes.max() < 2:
        return 1.0
    between = sizes @ ((means - sizes @ means / sizes.sum()) ** 2).sum(axis=1)
    within = np.einsum("ij,ij->i", features, features)[~bagging.positive].sum() - sizes @ (means**2).sum(axis=1)
    return float(between / (len(sizes) - 1) / max(within / (sizes - 1).sum(), 1e-6))


def _folds(bagging: Bagging, by_bag: bool, random: np.random.Generator) -> np.ndarray:
    """Each row's fold, with both labels spread evenly. A video that is in several bags stays in one fold."""
    first_rows = np.unique(bagging.video, return_index=True)[1]
    labels = bagging.labels if by_bag else bagging.positive[first_rows]
    dealt = np.empty(len(labels), int)
    dealt[np.lexsort((random.random(len(labels)), labels))] = np.arange(len(labels)) % FOLDS
    return (dealt[bagging.bag[first_rows]] if by_bag else dealt)[bagging.video]
