"""Finds the penalty, or the size of the atoms, that gives a share of active atoms."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import brentq
from sklearn.exceptions import ConvergenceWarning

from pyqboost._types import Floats
from pyqboost.coding.base import dense

_SAMPLED_ROWS = 2048
_TOLERANCE = 0.1


def default_share(num_atoms: int) -> float:
    """An eighth of the atoms, but from one to eight of them."""
    return min(max(1, num_atoms / 8), 8, num_atoms / 2) / num_atoms


def sample_rows(X: Any, random: np.random.Generator, count: int = _SAMPLED_ROWS) -> Floats:
    if X.shape[0] > count:
        X = X[np.sort(random.choice(X.shape[0], count, replace=False))]
    return dense(X).astype(np.float64)


def knob_for(share: Callable[[float], float], target: float, guess: float, reach: int) -> float:
    """Where a falling `share` meets the target, within `reach` doublings or halvings of a guess."""
    excess = cache(lambda power: share(guess * 2.0**power) - target)
    direction = 1.0 if excess(0.0) > 0 else -1.0
    for power in direction * np.arange(1, reach + 1):
        if excess(power) * direction <= 0:
            root = brentq(excess, power - direction, power, xtol=4e-3)
            # On a few rows the share moves in jumps, and one side of the jump is nearer.
            return guess * 2.0 ** min(root, root - 0.01, root + 0.01, key=lambda p: abs(excess(p)))
    return guess * 2.0 ** min(direction * np.arange(reach + 1), key=lambda p: abs(excess(p)))


def penalty_for(share: Callable[[float], float], target: float, signals: Floats) -> float:
    """It is zero if even that leaves too few atoms active."""
    if share(0.0) <= target:
        return 0.0
    return knob_for(share, target, float(np.vecdot(signals, signals).mean()) / 256, 40)


def warn_if_missed(share: float, target: float | None, remedy: str) -> None:
    if target is not None and abs(share - target) > _TOLERANCE * target:
        cause = remedy if share < target else "the signals are too few or too alike"
        message = f"{share:.1%} of the atoms are active, not {target:.1%}: {cause}"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
