"""Folds that keep each person whole."""

import numpy as np


def person_folds(people: np.ndarray, scores: np.ndarray, folds: int, seed: int | list[int]) -> np.ndarray:
    """Each row's fold. People are ranked by score and dealt out, so every fold spans the scale."""
    _, person_of, visits = np.unique(people, return_inverse=True, return_counts=True)
    random = np.random.default_rng(seed)
    ranked = np.lexsort((random.random(len(visits)), np.bincount(person_of, scores) / visits))
    deals = np.concatenate([random.permutation(folds) for _ in range(0, len(visits), folds)])
    fold_of = np.empty(len(visits), int)
    fold_of[ranked] = deals[: len(visits)]
    return fold_of[person_of]
