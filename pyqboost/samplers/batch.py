"""Solves a batch of QUBOs with whatever `solver=` names."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import dimod
import numpy as np

from pyqboost._arguments import seed_value, thread_count
from pyqboost._types import Floats, States
from pyqboost.problems import QuboBatch
from pyqboost.problems.labelled import as_bqm
from pyqboost.samplers.annealing import PathIntegralAnnealingSampler, SimulatedAnnealingSampler
from pyqboost.samplers.automatic import AutoSampler
from pyqboost.samplers.base import ArraySampler, BatchSampler
from pyqboost.samplers.exact import ExactSolver
from pyqboost.samplers.samples import states_of
from pyqboost.samplers.tabu import TabuSampler

NAMED = {
    "auto": AutoSampler,
    "tabu": TabuSampler,
    "anneal": SimulatedAnnealingSampler,
    "quantum": PathIntegralAnnealingSampler,
    "exact": ExactSolver,
}

# Takes a batch and a seed, and returns each problem's best state.
BatchSolver = Callable[[QuboBatch, int], States]


class SolverError(RuntimeError):
    """A sampler raised an error, or returned something that is not an answer.

    Attributes
    ----------
    model : estimator or None
        If this ended a fit: the best model so far, fitted and ready to use.
    codes : ndarray or None
        If this ended sparse coding: the codes of the first rows, which were finished.
    """

    model: Any = None
    codes: Any = None


@contextmanager
def _blaming(sampler: Any) -> Iterator[None]:
    try:
        yield
    except SolverError:
        raise
    except Exception as error:
        raise SolverError(f"the solver {type(sampler).__name__} failed: {error}") from error


def sample_all(
    sampler: Any, models: Sequence[Any], settings: dict[str, Any], random: np.random.Generator
) -> list[dimod.SampleSet]:
    """Submit every model before reading an answer."""
    if hasattr(sampler, "sample_all"):
        return sampler.sample_all(models, settings)
    seeds = random.integers(2**31, size=len(models)).tolist()
    with _blaming(sampler):
        seeded = "seed" in (getattr(sampler, "parameters", None) or ())
        answers = [
            sampler.sample(model, **settings, **{"seed": seed} if seeded else {})
            for model, seed in zip(models, seeds, strict=True)
        ]
        for samples in answers:
            if not isinstance(samples, dimod.SampleSet):
                raise ValueError(f"it returned {type(samples).__name__}, not a dimod.SampleSet")
            if not len(samples):
                raise ValueError("it returned no samples")
    return answers


def _solve_dimod(sampler: Any, settings: dict[str, Any], batch: QuboBatch, seed: int) -> States:
    """Trusts neither the reported energies nor the order of the variables."""
    problems = [batch[k] for k in range(len(batch))]
    answers = sample_all(
        sampler, list(map(as_bqm, problems)), settings, np.random.default_rng(seed)
    )
    states = np.zeros(batch.shape, dtype=np.int8)
    with _blaming(sampler):
        for state, problem, samples in zip(states, problems, answers, strict=True):
            bits = states_of(samples, range(len(state)), False, "its samples")
            state[:] = bits[problem.energies(bits).argmin()]
    return states


def session_of(solver: Any) -> AbstractContextManager[None]:
    """Keeps a solver's connection, if it has one, open across a run of batches."""
    return solver.session() if isinstance(solver, ArraySampler) else nullcontext()


def _takes_batches(sampler: Any) -> bool:
    """A class that overrides `sample` but not `sample_batch` expects the first to be called."""
    if not isinstance(sampler, BatchSampler):
        return False
    for owner in (sampler, *type(sampler).__mro__):
        own = getattr(owner, "__dict__", {})
        if "sample_batch" in own or "sample" in own:
            return "sample_batch" in own
    return False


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
        if solver.startswith("<"):
            raise ValueError(
                f"a saved model does not hold its solver, {solver}: give one with set_params"
            )
        if solver not in NAMED:
            raise ValueError(
                f"unknown solver {solver!r}: give one of {[*NAMED, 'neal']}, or a dimod sampler"
            )
        solver = NAMED[solver]()
    if isinstance(solver, type) or not callable(getattr(solver, "sample", None)):
        raise TypeError(f"solver must be a name or a dimod sampler instance, not {solver!r}")
    if _takes_batches(solver):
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
        "tabu", "anneal", "quantum" (simulated), "exact", "auto" or "neal". This package's samplers
        take keywords through their constructors. A `BatchSampler` is given the arrays, and any
        other sampler every problem before the first answer is read.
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
