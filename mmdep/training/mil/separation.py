"""Whether positive and negative bags can be told apart at all: a permutation test."""

import numpy as np
from scipy import special

from mmdep.training.mil.bags import Bagging

SHUFFLES = 499
MOST_VIDEOS = 2500
ALIKE_FROM = 0.3  # the weight below which a negative bag is of another genre, and so no evidence of the target


def p_value(
    streams: list[np.ndarray],
    prior: np.ndarray,
    bagging: Bagging,
    likeness: np.ndarray,
    by_bag: bool,
    random: np.random.Generator,
) -> float:
    """How often shuffled labels are predicted as well as the real ones, from any stream, all of them, or `prior`.

    The products of a stream's rows are their similarities. With `by_bag`, labels move between whole bags.
    """
    rows = np.unique(bagging.video, return_index=True)[1]
    rows = rows[likeness[bagging.bag[rows]] >= ALIKE_FROM]
    # Drawn so that every bag is as well represented, whatever its size.
    rows = rows[np.argsort(random.random(len(rows)) * bagging.sizes[bagging.bag[rows]])[:MOST_VIDEOS]]
    _, first, unit = np.unique(bagging.bag[rows] if by_bag else rows, return_index=True, return_inverse=True)
    real = bagging.positive[rows][first]
    if real.all() or not real.any():
        return 1.0
    shuffled = random.permuted(np.tile(real[:, None], SHUFFLES), axis=0)
    labels = np.column_stack([real, shuffled])[unit].astype(np.float32)
    weights = (1 / np.bincount(unit)[unit, None]).astype(np.float32)

    def contrast(values: np.ndarray) -> np.ndarray:
        centred = values - (weights * values).sum(axis=0) / weights.sum()
        return centred / np.sqrt((weights * centred**2).sum(axis=0) / weights.sum()).clip(1e-12)

    def agreement(similarity: np.ndarray) -> np.ndarray:
        """After one round of self-training, which finds a minority that the mean of a bag hides."""
        likely = labels * special.expit(contrast(similarity @ wanted) - 1.5)
        return (wanted * (similarity @ (weights * contrast(likely)))).sum(axis=0)

    wanted = weights * contrast(labels)
    similarities = [(stream[rows] @ stream[rows].T) * (unit[:, None] != unit) for stream in streams]
    statistics = [agreement(one) for one in similarities]
    statistics += [agreement(np.sum(similarities, axis=0))] if len(streams) > 1 else []
    statistics += [prior[rows] @ wanted] if prior.any() else []
    best = np.max([(one - one.mean()) / max(one.std(), 1e-12) for one in statistics], axis=0)
    return float(np.mean(best >= best[0] - 1e-4))
