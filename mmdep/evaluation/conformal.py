"""Prediction intervals from out-of-fold residuals."""

import numpy as np

COVERAGE = 0.9


def half_width(residuals: np.ndarray, people: np.ndarray) -> float:
    """The conformal quantile of the absolute residuals, each person counting once. Infinite for too few people."""
    _, person_of, visits = np.unique(people, return_inverse=True, return_counts=True)
    order = np.argsort(np.abs(residuals))
    reached = np.cumsum(1 / visits[person_of][order]) >= COVERAGE * (len(visits) + 1) - 1e-9
    return float(np.abs(residuals)[order][reached][0]) if reached.any() else np.inf
