"""Steepest descent, alone and after another sampler."""

from typing import Any

import dimod
import numpy as np

from pyqboost import _core
from pyqboost._arguments import seed_value
from pyqboost.problems.labelled import numbered
from pyqboost.samplers.base import KeywordSampler
from pyqboost.samplers.standalone import (
    Stopwatch,
    scored_samples,
    starting_states,
    threads_of,
)


class SteepestDescentSolver(KeywordSampler):
    """Flips whichever variable lowers the energy most, until none does.

    The record's `num_steps` counts each read's flips.

    Parameters
    ----------
    num_reads, initial_states, initial_states_generator, seed, n_jobs
        As for `SimulatedAnnealingSampler`.
    large_sparse_opt : bool, optional
        Has no effect: a step always takes time in proportion to the variable's degree.

    Examples
    --------
    >>> solver = SteepestDescentSolver()
    >>> found = solver.sample_ising({"a": 2, "b": 2}, {"ab": -1}, initial_states={"a": 1, "b": 1})
    >>> found.record.sample.tolist(), found.record.num_steps.tolist()
    ([[-1, -1]], [2])
    """

    keywords = frozenset(
        {"num_reads", "initial_states", "initial_states_generator", "seed", "n_jobs"}
        | {"large_sparse_opt"}
    )

    @property
    def properties(self) -> dict[str, Any]:
        return {
            "initial_states_generators": ("none", "tile", "random"),
            "large_sparse_opt_values": (True, False),
        }

    def sample(
        self,
        bqm: Any,
        num_reads: int | None = None,
        initial_states: Any = None,
        initial_states_generator: str | None = None,
        seed: int | None = None,
        large_sparse_opt: bool | None = None,
        **parameters: Any,
    ) -> dimod.SampleSet:
        """Find local minima of a binary quadratic model or a `Problem`."""
        parameters.update(num_reads=num_reads, initial_states=initial_states, seed=seed)
        parameters.update(initial_states_generator=initial_states_generator)
        stopwatch, settings = Stopwatch(), self._settings(parameters)
        problem, labels = numbered(bqm)
        random = np.random.default_rng(seed_value(settings.get("seed")))
        states = starting_states(problem, labels, settings, random)
        with stopwatch.sampling():
            states, steps = _core.steepest_descent(
                problem.terms(), problem.vartype == "SPIN", states, threads_of(settings)
            )
        samples = scored_samples(problem, labels, states, num_steps=steps)
        samples.info["timing"] = stopwatch.timing()
        return samples


SteepestDescentSampler = SteepestDescentSolver


class SteepestDescentComposite(dimod.ComposedSampler):
    """Takes each sample of another sampler down to a local minimum.

    The samples keep their `num_occurrences`, and the child's `info` is kept too.

    Parameters
    ----------
    child_sampler : dimod.Sampler

    Examples
    --------
    >>> polished = SteepestDescentComposite(dimod.ExactSolver())
    >>> polished.sample_ising({0: 2, 1: 2}, {(0, 1): -1}).record.energy.tolist()
    [-5.0, -5.0, -5.0, -5.0]
    """

    def __init__(self, child_sampler: dimod.Sampler) -> None:
        self._children = [child_sampler]

    @property
    def children(self) -> list[dimod.Sampler]:
        return self._children

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.child.parameters)

    @property
    def properties(self) -> dict[str, Any]:
        return {"child_properties": dict(self.child.properties)}

    def sample(self, bqm: Any, **parameters: Any) -> dimod.SampleSet:
        """Sample with the child, which gets every keyword, and then descend."""
        rough = self.child.sample(bqm, **parameters)
        if not len(rough):
            return rough
        polished = SteepestDescentSolver().sample(bqm, initial_states=rough)
        polished.record.num_occurrences = rough.record.num_occurrences
        polished.info.update(rough.info)
        return polished
