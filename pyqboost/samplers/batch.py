"""Solves a batch of QUBOs with whatever `solver=` names."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dimod
import numpy as np

from pyqboost._arguments import seed_value, thread_count
from pyqboost._types import Floats, States
from pyqboost.problems import QuboBatch
from pyqboost.problems.labelled import as_bqm
from pyqboost.samplers.annealing import PathIntegralAnnealingSampler, SimulatedAnnealingSampler
from pyqboost.samplers.base import NativeSampler
from pyqboost.samplers.exact import ExactSolver
from pyqboost.samplers.samples import states_of
from pyqboost.samplers.tabu import TabuSampler

NAMED = {
    "tabu": TabuSampler,
    "anneal": SimulatedAnnealingSampler,
    "quantum": PathIntegralAnnealingSampler,
    "exact": ExactSolver,
}

# Takes a batch and a seed, and returns each problem's best state.
BatchSolver = Callable[[QuboBatch, int], States]


class SolverError(RuntimeError):
    """A sampler raised an error, or returned something that is not an answer."""


def _best_state(samples: Any, batch: QuboBatch, index: int) -> States:
    """Trusts neither the reported energies nor the order of the variables."""
    if not isinstance(samples, dimod.SampleSet):
        raise ValueError(f"it returned {type(samples).__name__}, not a dimod.SampleSet")
    if not len(samples):
        raise ValueError("it returned no samples")
    bits = states_of(samples, range(batch.shape[1]), False, "its samples")
    return bits[batch[index].energies(bits).argmin()]


def _solve_dimod(sampler: Any, settings: dict[str, Any], batch: QuboBatch, seed: int) -> States:
    """Submit every problem before reading an answer."""
    models = [as_bqm(batch[k]) for k in range(len(batch))]
    seeds = np.random.default_rng(seed).integers(2**31, size=len(batch)).tolist()
    try:
        seeded = "seed" in (getattr(sampler, "parameters", None) or ())
        pending = [
            sampler.sample(model, **settings, **{"seed": own_seed} if seeded else {})
            for model, own_seed in zip(models, seeds, strict=True)
        ]
        states = [_best_state(samples, batch, k) for k, samples in enumerate(pending)]
    except Exception as error:
        raise SolverError(f"the solver {type(sampler).__name__} failed: {error}") from error
    return np.array(states, dtype=np.int8).reshape(batch.shape)


def batch_solver(solver: Any, n_jobs: int | None = None) -> BatchSolver:
    """Check `solver` once, and return the function that runs it."""
    if isinstance(solver, str) and solver == "neal":
        try:
            import neal
        except ImportError as error:
            raise ImportError("solver='neal' needs dwave-neal: pip install dwave-neal") from error
        settings = {"num_reads": 4, "num_sweeps": 250}
        return partial(_solve_dimod, neal.SimulatedAnnealingSampler(), settings)
    if isinstance(solver, str):
        if solver not in NAMED:
            raise ValueError(
                f"unknown solver {solver!r}: give one of {[*NAMED, 'neal']}, or a dimod sampler"
            )
        solver = NAMED[solver]()
    if isinstance(solver, type) or not callable(getattr(solver, "sample", None)):
        raise TypeError(f"solver must be a name or a dimod sampler instance, not {solver!r}")
    # A subclass that has its own `sample` expects it to be called.
    if getattr(solver.sample, "__func__", None) is NativeSampler.sample:
        threads = {} if n_jobs is None else {"n_jobs": thread_count(n_jobs)}
        return lambda batch, seed: solver.sample_batch(batch, seed=seed, **threads)
    return partial(_solve_dimod, solver, {})


def solve_batch(
    batch: QuboBatch, solver: Any = "tabu", *, seed: int | None = None, n_jobs: int | None = None
) -> tuple[States, Floats]:
    """Find a low state of each QUBO in a batch.

    Parameters
    ----------
    batch : QuboBatch
    solver : str or dimod sampler, default="tabu"
        "tabu", "anneal", "quantum" (simulated), "exact" or "neal". This package's samplers take the
        arrays directly, and keywords through their constructors. Any other sampler is given every
        problem before the first answer is read.
    seed : int, optional
    n_jobs : int, optional
        Threads, which share out the problems.

    Returns
    -------
    states : ndarray of shape (count, n)
    energies : ndarray of shape (count,)

    Raises
    ------
    SolverError
        If a sampler raises, or returns something that is not an answer.

    Examples
    --------
    >>> batch = QuboBatch([[0, 3], [0, 0]], linear=[[-1, -2], [-2, -1]])
    >>> solve_batch(batch, "exact")[0].tolist()
    [[0, 1], [1, 0]]
    """
    states = batch_solver(solver, n_jobs)(batch, seed_value(seed))
    return states, batch.energies(states)
