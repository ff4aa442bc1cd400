"""Arguments that mean the same throughout the package."""

import os
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_integer(name: str, value: Any, low: int, high: int = 2**31 - 1) -> int:
    """Return `value` as an int, or raise an error that names the argument."""
    if type(value) is not int and (not isinstance(value, Integral) or isinstance(value, bool)):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {value}")
    return int(value)


def check_real(name: str, value: Any, low: float = 0.0) -> float:
    """Return `value` as a float, or raise an error that names the argument."""
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not float(value) >= low:
        raise ValueError(f"{name} must be at least {low:g}, not {value}")
    return float(value)


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: None is 1, -1 is every core, -2 all but one."""
    if n_jobs is None:
        return 1
    count = check_integer("n_jobs", n_jobs, -(2**31))
    if count == 0:
        raise ValueError("n_jobs must not be 0")
    if count > 0:
        return count
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + count)


def generator_of(random_state: Any) -> np.random.Generator:
    """Read `random_state` as scikit-learn does. A Generator is used as it is."""
    if not isinstance(random_state, int | np.integer | np.random.Generator):
        from sklearn.utils import check_random_state

        random_state = check_random_state(random_state).randint(2**31)
    return np.random.default_rng(random_state)


def seed_value(seed: int | None) -> int:
    """A 64-bit seed; None draws a fresh one."""
    if seed is None:
        return int.from_bytes(os.urandom(8))
    return check_integer("seed", seed, 0, 2**64 - 1)
