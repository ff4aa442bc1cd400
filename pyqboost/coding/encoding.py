"""From signals to codes, through the C kernel or any other solver."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyqboost import _core
from pyqboost._arguments import thread_count
from pyqboost._types import Array, Floats, States
from pyqboost.problems import QuboBatch
from pyqboost.samplers.batch import batch_solver

# Takes signals, and returns their codes.
Encode = Callable[[Floats], Array]


def coding_qubos(atoms: ArrayLike, signals: ArrayLike, penalty: float) -> QuboBatch:
    """A QUBO for each signal x, whose energy plus ``x @ x / 2`` is the objective of a code.

    The objective is ``|x - code @ atoms| ** 2 / 2 + penalty * sum(code)``, for atoms of any norm.

    Examples
    --------
    >>> batch = coding_qubos([[3, 3], [1, 0], [0, 2]], [[1, 2]], penalty=0.1)
    >>> (batch.energies([[0, 1, 1]]) + 5 / 2).round(6).tolist()
    [0.2]
    """
    atoms = np.asarray(atoms, dtype=np.float64)
    return QuboBatch(atoms @ atoms.T / 2, penalty - np.asarray(signals) @ atoms.T)


def is_kernel(solver: Any) -> bool:
    return isinstance(solver, str) and solver == "tabu"


def encoder(
    atoms: Floats, penalty: float, solver: Any, effort: float, seed: int, n_jobs: int | None
) -> Encode:
    if is_kernel(solver):
        prepared, threads = _core.Atoms(atoms), thread_count(n_jobs)
        return lambda signals: prepared.encode(signals, penalty, effort, seed, threads)
    solve, random = batch_solver(solver, n_jobs), np.random.default_rng(seed)
    used = atoms.any(axis=1)

    def encode(signals: Floats) -> States:
        # Blank signals and atoms have a known answer, which is not worth a solver's time.
        codes = np.zeros((len(signals), len(atoms)), dtype=np.int8)
        rows = signals.any(axis=1)
        if rows.any() and used.any():
            batch = coding_qubos(atoms[used], signals[rows], penalty)
            codes[np.ix_(rows, used)] = solve(batch, int(random.integers(2**63)))
        return codes

    return encode
