"""Exact Shapley values over a few players."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb

import numpy as np


def subsets(players: Sequence[str]) -> list[frozenset[str]]:
    """From all of them down to none."""
    return [frozenset(some) for size in range(len(players), -1, -1) for some in combinations(players, size)]


def shapley(worth: Mapping[frozenset[str], np.ndarray], players: Sequence[str]) -> dict[str, np.ndarray]:
    """Each player's mean marginal worth over all orders. They add up to worth[all] - worth[none]."""
    count = len(players)
    return {
        player: np.sum(
            [
                (worth[others | {player}] - worth[others]) / (count * comb(count - 1, len(others)))
                for others in subsets(players)
                if player not in others
            ],
            axis=0,
        )
        for player in players
    }
