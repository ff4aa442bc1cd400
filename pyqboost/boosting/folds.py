"""Stratified validation folds."""

import numpy as np

from pyqboost._types import Integers

FOLDS = 5


def stratified_folds(strata: Integers, seed: int) -> Integers:
    """Each five rows of a stratum are dealt to the five folds, from one that the seed picks.

    A row of the stratum -1 gets the fold -1, and so does a stratum's only row.
    """
    idle, *counts = np.bincount(strata + 1, minlength=1)
    order = np.argsort(strata, kind="stable")[idle:]
    hands, seats = np.divmod(np.arange(len(order)), FOLDS)
    starts = np.random.default_rng(seed).integers(FOLDS, size=len(order) // FOLDS + 1)
    folds = np.full(len(strata), -1, dtype=np.int8)
    folds[order] = (seats + starts[hands]) % FOLDS
    folds[(np.array([*counts, 0]) == 1)[strata]] = -1
    return folds
