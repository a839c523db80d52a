"""The linear branch: one ridge regression per stream, weighted by how well each predicts a left-out person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

PENALTIES = np.logspace(-2.5, 3, 23)  # times the number of columns
# Weights are proportional to (leave-one-out MSE) ** (-people * this): a likelihood, tempered because it is noisy.
SHARPNESS = 1 / 8
VIEW_SHARPNESS = 1 / 4


@dataclass(frozen=True)
class Ridge:
    coefficients: np.ndarray
    intercept: np.ndarray  # a scalar
    log_gate: np.ndarray  # a scalar: 0 for a stream that does as well as the mean

    def predict(self, summaries: np.ndarray) -> np.ndarray:
        return summaries @ self.coefficients + self.intercept


def fit_ridge(
    summaries: np.ndarray, views: Sequence[slice], targets: np.ndarray, people: np.ndarray
) -> tuple[Ridge, np.ndarray]:
    """The weighted mean of one regression per view of the columns, and its prediction of each left-out person."""
    summaries, groups = summaries.astype(np.float64), _rows_by_visits(people)
    count = sum(len(group) for group in groups)
    if count < 3:  # too few to leave one out: the stream predicts the training mean
        return Ridge(np.zeros(summaries.shape[1]), np.array(0.0), np.array(0.0)), np.zeros(len(targets))
    centre, level = summaries.mean(axis=0), targets.mean()
    useful = [view for view in views if np.ptp(summaries[:, view], axis=0).any()] or views[:1]
    fits = [_best_penalty(summaries[:, view] - centre[view], targets - level, groups) for view in useful]
    errors = np.array([residuals for _, residuals in fits])
    weights = softmax(-VIEW_SHARPNESS * count * _log_mse(errors))
    coefficients = np.zeros(summaries.shape[1])
    for view, weight, (fitted, _) in zip(useful, weights, fits, strict=True):
        coefficients[view] += weight * fitted
    residuals = weights @ errors
    of_mean = _left_out(np.zeros((len(targets), 0)), np.zeros(0), targets - level, groups)
    log_gate = -SHARPNESS * count * (_log_mse(residuals) - _log_mse(of_mean))
    return Ridge(coefficients, np.array(level - centre @ coefficients), np.array(log_gate)), targets - residuals


def gate_weights(log_gates: np.ndarray, present: np.ndarray) -> np.ndarray:
    """(recordings, streams): the gates renormalised over what each recording has; zeros if it has nothing."""
    return softmax(np.where(present, log_gates, -1e300), axis=1) * present


def _best_penalty(columns: np.ndarray, targets: np.ndarray, groups: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and the left-out residuals, for centred data. One decomposition serves all penalties."""
    left, singular, right = np.linalg.svd(columns, full_matrices=False)
    penalties = PENALTIES * columns.shape[1]
    residuals = np.array([_left_out(left, singular**2 / (singular**2 + one), targets, groups) for one in penalties])
    best = int(_log_mse(residuals).argmin())
    return right.T @ (singular / (singular**2 + penalties[best]) * (left.T @ targets)), residuals[best]


def _left_out(left: np.ndarray, shrinkage: np.ndarray, targets: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """A person's residuals had they been left out: (I - H_pp)^-1 r_p, where H = 1/n + U diag(shrinkage) U'."""
    residuals = targets - left @ (shrinkage * (left.T @ targets))
    for rows in groups:
        own = left[rows]
        leverage = 1 / len(targets) + (own * shrinkage) @ own.transpose(0, 2, 1)
        residuals[rows] = np.linalg.solve(np.eye(rows.shape[1]) - leverage, residuals[rows][..., None])[..., 0]
    return residuals


def _rows_by_visits(people: np.ndarray) -> list[np.ndarray]:
    """For each number of visits, the (people, visits) rows of those who have that many."""
    _, person_of, visits = np.unique(people, return_inverse=True, return_counts=True)
    order = np.argsort(person_of, kind="stable")
    return [order[visits[person_of[order]] == size].reshape(-1, size) for size in np.unique(visits)]


def _log_mse(residuals: np.ndarray) -> np.ndarray:
    return np.log((residuals**2).mean(axis=-1) + 1e-12)
