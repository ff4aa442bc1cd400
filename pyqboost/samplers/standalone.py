"""What the samplers share that are no method of the C library's solver."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter_ns
from typing import Any, ClassVar

import dimod
import numpy as np

from pyqboost._arguments import check_integer, thread_count
from pyqboost._types import Array, States
from pyqboost.problems import Problem
from pyqboost.problems.labelled import Labels
from pyqboost.samplers.base import HeuristicSampler

Settings = dict[str, Any]


class StandaloneSampler(dimod.Sampler):
    """Keywords given to the constructor are the defaults of every call, also as a `solver=`."""

    keywords: ClassVar[frozenset[str]]

    def __init__(self, **defaults: Any) -> None:
        if unknown := sorted(defaults.keys() - self.keywords):
            raise TypeError(f"{type(self).__name__} has no keyword {unknown[0]!r}")
        self.defaults = defaults

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={value!r}" for name, value in self.defaults.items())
        return f"{type(self).__name__}({listed})"

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {name: [] for name in sorted(self.keywords)}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def _settings(self, given: Mapping[str, Any]) -> Settings:
        """None stands for a keyword that was left out."""
        merged = [*self.defaults.items(), *self.remove_unknown_kwargs(**given).items()]
        return {name: value for name, value in merged if value is not None}


class Stopwatch:
    """Splits a call's time into the three parts that dwave-samplers reports."""

    def __init__(self) -> None:
        self._marks = [perf_counter_ns()]

    @contextmanager
    def sampling(self) -> Iterator[None]:
        self._marks.append(perf_counter_ns())
        yield
        self._marks.append(perf_counter_ns())

    def timing(self) -> dict[str, int]:
        spans = np.diff([*self._marks, perf_counter_ns()]).tolist()
        parts = ("preprocessing_ns", "sampling_ns", "postprocessing_ns")
        return dict(zip(parts, spans, strict=True))


def threads_of(settings: Settings) -> int:
    return min(thread_count(settings.get("n_jobs")), 2**16)


def _random_states(random: np.random.Generator, count: int, problem: Problem) -> States:
    bits = random.integers(2, size=(count, problem.num_variables), dtype=bool).view(np.int8)
    return 2 * bits - 1 if problem.vartype == "SPIN" else bits


def starting_states(
    problem: Problem, labels: Labels, settings: Settings, random: np.random.Generator
) -> States:
    """One row for each read: the caller's states first, and then random ones."""
    if "initial_states" in settings:
        values, own = dimod.as_samples(settings["initial_states"], dtype=None)
        if len(own) > len(labels):
            raise ValueError("initial_states hold variables that the model does not")
        settings["initial_states"] = values, own
    given = HeuristicSampler._initial_states(problem, labels, settings)
    reads = check_integer("num_reads", settings.get("num_reads", 1), 1)
    if given is None:
        return _random_states(random, reads, problem)
    return np.concatenate([given, _random_states(random, reads - len(given), problem)])


def scored_samples(
    problem: Problem, labels: Labels, states: States, **vectors: Array
) -> dimod.SampleSet:
    """The states with their energies. Each of `vectors` is a further field of the record."""
    return dimod.SampleSet.from_samples(
        (states, labels),
        problem.vartype,
        problem.handle.energies(states),
        sort_labels=False,
        **vectors,
    )
