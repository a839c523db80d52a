"""Labelling whole bags: one vote from their instances' scores, and one from their mean features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import RidgeCV

from mmdep.training.mil.bags import Bagging, positives_needed

PENALTIES = np.geomspace(0.03, 30, 7)  # times a bag's mean squared length


@dataclass(frozen=True)
class BagRule:
    """Both votes are least-squares fits to the signs of the bag labels."""

    on_scores: np.ndarray
    on_features: np.ndarray

    @classmethod
    def fit(cls, held_out: np.ndarray, features: np.ndarray, bagging: Bagging) -> Self:
        signs, statistics = 2.0 * bagging.labels - 1, _statistics(held_out, bagging)
        on_scores = np.linalg.solve(statistics.T @ statistics + np.eye(3), statistics.T @ signs)
        means = bagging.means(features).astype(float)
        penalties = PENALTIES * max((means**2).sum(axis=1).mean(), 1e-12)
        ridge = RidgeCV(penalties).fit(means, signs)
        return cls(on_scores + np.array([0, 0, ridge.intercept_]), ridge.coef_)

    def votes(self, scores: np.ndarray, projections: np.ndarray, bagging: Bagging) -> np.ndarray:
        """(bags,), above 0 for a positive bag. `projections` are the rows' features times `on_features`."""
        return _statistics(scores, bagging) @ self.on_scores + bagging.means(projections)


def _statistics(scores: np.ndarray, bagging: Bagging) -> np.ndarray:
    """(bags, 3): the mean score, the score of the last instance that eq. 3 needs, and a constant."""
    ranked = scores[np.lexsort((-scores, bagging.bag))]
    deciding = ranked[bagging.sizes.cumsum() - bagging.sizes + positives_needed(bagging.sizes, bagging.delta) - 1]
    return np.column_stack([bagging.means(scores), deciding, np.ones(len(deciding))])
