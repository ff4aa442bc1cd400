"""What the samplers share that are no method of the C library's solver."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter_ns

import dimod
import numpy as np

from pyqboost._arguments import check_integer, thread_count
from pyqboost._types import Array, States
from pyqboost.problems import Problem
from pyqboost.problems.labelled import Labels
from pyqboost.samplers.base import HeuristicSampler, Settings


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
