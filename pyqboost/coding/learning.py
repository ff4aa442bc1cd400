"""Makes a dictionary from data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._progress import Progress
from pyqboost._types import Floats, States
from pyqboost.coding.base import dense
from pyqboost.coding.tuning import knob_for, penalty_for, sample_rows

_STEPS = 100
_LEARNING_EFFORT = 0.1
# Each step keeps this much of the earlier steps' sums, and pulls atoms toward where they were with
# the weight of this many signals.
_MEMORY, _INERTIA = 0.7, 1.0
# An atom is replaced when it is used less than this, against the average.
_IDLE = 0.02


def imprint(X: Any, count: int, random: np.random.Generator) -> Floats:
    """Rows drawn at random, at unit norm. Blank rows are passed over, and repeats come last."""
    order = random.permutation(X.shape[0])
    found: dict[bytes, Floats] = {}
    for first in range(0, len(order), 4 * count):
        rows = dense(X[order[first : first + 4 * count]]).astype(np.float64)
        found.update((row.tobytes(), row) for row in rows[rows.any(axis=1)])
        if len(found) >= count:
            break
    if not found:
        return np.zeros((count, X.shape[1]))
    atoms = np.array(list(found.values()))[np.arange(count) % len(found)]
    atoms /= np.abs(atoms).max(axis=1, keepdims=True)
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


@dataclass(frozen=True)
class Fitting:
    """Searches with the C kernel, on a fixed sample of the signals unless it is given others."""

    sample: Floats
    target: float
    effort: float
    seed: int
    threads: int

    def codes(self, atoms: Floats, signals: Floats, penalty: float, effort: float) -> States:
        return _core.Atoms(atoms).encode(signals, penalty, effort, self.seed, self.threads)

    def share(self, atoms: Floats, penalty: float) -> float:
        return float(self.codes(atoms, self.sample, penalty, min(self.effort, 1)).mean())

    def penalty(self, atoms: Floats) -> float:
        return penalty_for(lambda penalty: self.share(atoms, penalty), self.target, self.sample)

    def scaled(self, atoms: Floats, guess: float | None = None) -> Floats:
        """With no penalty, the size of the atoms decides how many a signal needs."""
        if guess is None:
            typical = np.linalg.norm(self.sample, axis=1).mean() or 1.0
            guess = typical / max(1.0, self.target * len(atoms))
        return atoms * knob_for(lambda size: self.share(size * atoms, 0.0), self.target, guess, 3)

    def learned(
        self, X: Any, atoms: Floats, fixed: float | None, random: np.random.Generator, bar: Progress
    ) -> Floats:
        """Code a batch, refit the atoms by least squares, and repeat.

        Unless the penalty is `fixed`, it is steered to hold the target share.
        """
        count, penalty = len(atoms), fixed or 0.0
        together, sums = np.zeros((count, count)), np.zeros_like(atoms)
        for step in range(_STEPS):
            signals = sample_rows(X, random, max(1024, 8 * count))
            codes = self.codes(atoms, signals, penalty, _LEARNING_EFFORT).astype(np.float64)
            residuals = signals - codes @ atoms
            together = _MEMORY * together + codes.T @ codes
            sums = _MEMORY * sums + codes.T @ signals
            atoms = np.linalg.solve(together + _INERTIA * np.eye(count), sums + _INERTIA * atoms)
            errors = np.vecdot(residuals, residuals)
            idle = np.flatnonzero(together.diagonal() <= _IDLE * together.diagonal().mean())
            if step % 4 == 3 and step < 0.8 * _STEPS and errors.any():
                atoms[idle] = residuals[
                    random.choice(len(errors), len(idle), p=errors / errors.sum())
                ]
                together[idle] = together[:, idle] = sums[idle] = 0
            if fixed is None:
                excess = np.clip(codes.mean() / self.target - 1, -0.3, 0.3)
                penalty = max(
                    0.0,
                    penalty + excess * (errors.mean() / (self.target * count) / 4 + penalty / 2),
                )
                atoms *= 1 + (0 if penalty else excess / 2)
            bar.update()
        return atoms
