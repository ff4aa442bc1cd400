"""Solves a batch of QUBOs with whatever `solver=` names."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dimod
import numpy as np

from pyqboost import _core
from pyqboost._arguments import seed_value, thread_count
from pyqboost._types import Floats, States
from pyqboost.problems import QuboBatch

# Takes a batch and a seed, and returns each problem's best state.
BatchSolver = Callable[[QuboBatch, int], States]


class SolverError(RuntimeError):
    """A sampler raised an error, or returned something that is not an answer."""


def _solve_native(threads: int, batch: QuboBatch, seed: int) -> States:
    options = _core.Options(_core.Method.TABU)
    options.seed, options.num_threads = seed, threads
    if batch.initial_states is not None:
        options.num_restarts, options.patience = 2, batch.shape[1]
    return _core.solve_batch(batch.matrices, batch.linear, options, batch.initial_states)[0]


def _bits_of(samples: Any, size: int) -> States:
    if not isinstance(samples, dimod.SampleSet):
        raise ValueError(f"it returned {type(samples).__name__}, not a dimod.SampleSet")
    if not len(samples):
        raise ValueError("it returned no samples")
    missing = [v for v in range(size) if v not in samples.variables]
    if missing:
        raise ValueError(f"its samples lack the variables {missing[:8]}")
    values = samples.record.sample[:, [samples.variables.index(v) for v in range(size)]]
    low = -1 if samples.vartype is dimod.SPIN else 0
    wrong = (values != low) & (values != 1)
    if wrong.any():
        raise ValueError(f"its samples hold the value {values[wrong][0]}, not {low} or 1")
    return (values > 0).astype(np.int8)


def _solve_dimod(sampler: Any, settings: dict[str, Any], batch: QuboBatch, seed: int) -> States:
    """Submit every problem before reading an answer, and trust none of the reported energies."""
    problems = [batch[k] for k in range(len(batch))]
    seeds = np.random.default_rng(seed).integers(2**31, size=len(batch)).tolist()
    states = np.zeros(batch.shape, dtype=np.int8)
    try:
        seeded = "seed" in (getattr(sampler, "parameters", None) or ())
        pending = []
        for problem, own_seed in zip(problems, seeds, strict=True):
            linear, *couplings = problem.terms()
            model = dimod.BQM.from_numpy_vectors(linear, couplings, 0.0, dimod.BINARY)
            pending.append(
                sampler.sample(model, **settings, **{"seed": own_seed} if seeded else {})
            )
        for state, problem, samples in zip(states, problems, pending, strict=True):
            bits = _bits_of(samples, problem.num_variables)
            state[:] = bits[problem.energies(bits).argmin()]
    except Exception as error:
        raise SolverError(f"the solver {type(sampler).__name__} failed: {error}") from error
    return states


def batch_solver(solver: Any, n_jobs: int | None = None) -> BatchSolver:
    """Check `solver` once, and return the function that runs it."""
    if not isinstance(solver, str):
        if isinstance(solver, type) or not callable(getattr(solver, "sample", None)):
            raise TypeError(f"solver must be a name or a dimod sampler instance, not {solver!r}")
        return partial(_solve_dimod, solver, {})
    if solver == "tabu":
        return partial(_solve_native, thread_count(n_jobs))
    if solver != "neal":
        raise ValueError(f"unknown solver {solver!r}: give 'tabu', 'neal' or a dimod sampler")
    try:
        import neal
    except ImportError as error:
        raise ImportError("solver='neal' needs dwave-neal: pip install dwave-neal") from error
    settings = {"num_reads": 4, "num_sweeps": 250}
    return partial(_solve_dimod, neal.SimulatedAnnealingSampler(), settings)


def solve_batch(
    batch: QuboBatch, solver: Any = "tabu", *, seed: int | None = None, n_jobs: int | None = None
) -> tuple[States, Floats]:
    """Find a low state of each QUBO in a batch."""
    states = batch_solver(solver, n_jobs)(batch, seed_value(seed))
    return states, batch.energies(states)
