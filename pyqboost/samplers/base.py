"""What all the C library's solvers share as dimod samplers."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar

import dimod
import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_integer, check_real, seed_value, thread_count
from pyqboost._types import Floats, States
from pyqboost.problems import Problem, QuboBatch
from pyqboost.problems.labelled import Labels, numbered
from pyqboost.samplers.samples import sample_set, states_of

Settings = dict[str, Any]


@dataclass
class Answer:
    states: States
    energies: Floats
    outcome: _core.Outcome
    marginals: Floats | None = None


class ArraySampler(dimod.Sampler):
    """A dimod sampler that also takes a whole batch of arrays."""

    @abstractmethod
    def sample_batch(self, batch: QuboBatch, **parameters: Any) -> States:
        """The best state of each problem. It takes `seed` and `n_jobs` at least."""

    def session(self) -> AbstractContextManager[None]:
        """Wraps a run of calls, for a sampler that has something to keep open."""
        return nullcontext()


class NativeSampler(ArraySampler):
    """Keywords given to the constructor are the defaults of every call, also as a `solver=`."""

    method: ClassVar[_core.Method]
    keywords: ClassVar[frozenset[str]] = frozenset({"seed", "n_jobs"})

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

    @abstractmethod
    def _configure(self, options: _core.Options, settings: Settings) -> None:
        """Set the options that are this solver's own."""

    @abstractmethod
    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        """The sample set's `info`."""

    def _settings(self, given: Mapping[str, Any]) -> Settings:
        if not self.keywords.issuperset(given):
            given = self.remove_unknown_kwargs(**given)
        merged = {**self.defaults, **given}
        return {name: value for name, value in merged.items() if value is not None}

    def _options(self, settings: Settings) -> _core.Options:
        options = _core.Options(self.method)
        options.seed = seed_value(settings.get("seed"))
        if "n_jobs" in settings:
            options.num_threads = min(thread_count(settings["n_jobs"]), 2**16)
        if "num_reads" in settings:
            options.num_reads = check_integer("num_reads", settings["num_reads"], 1)
        if "time_limit" in settings:
            options.time_limit = check_real("time_limit", settings["time_limit"])
        self._configure(options, settings)
        return options

    def _run(self, problem: Problem, labels: Labels, settings: Settings) -> Answer:
        return Answer(*_core.solve(problem.handle, self._options(settings), None))

    def sample(self, bqm: Any, **parameters: Any) -> dimod.SampleSet:
        """Sample a binary quadratic model or a `Problem`. The class lists the keywords."""
        settings = self._settings(parameters)
        problem, labels = numbered(bqm)
        answer = self._run(problem, labels, settings)
        info = self._info(answer, problem, labels)
        return sample_set(answer.states, answer.energies, labels, problem.handle.spin, info)

    def _batch_defaults(self, batch: QuboBatch) -> Settings:
        """The effort that suits many small problems."""
        return {}

    def sample_batch(self, batch: QuboBatch, **parameters: Any) -> States:
        settings = {**self._batch_defaults(batch), **self._settings(parameters)}
        options = self._options(settings)
        return _core.solve_batch(batch.matrices, batch.linear, options, batch.initial_states)[0]


class HeuristicSampler(NativeSampler):
    """Adds reads, their initial states, a time limit and a target."""

    keywords = NativeSampler.keywords | {
        "num_reads",
        "initial_states",
        "initial_states_generator",
        "time_limit",
        "target_energy",
    }

    def _options(self, settings: Settings) -> _core.Options:
        options = super()._options(settings)
        if "target_energy" in settings:
            options.target_energy = check_real("target_energy", settings["target_energy"], -np.inf)
        return options

    @staticmethod
    def _initial_states(problem: Problem, labels: Labels, settings: Settings) -> States | None:
        """One row for each of the first reads. It also settles the number of reads."""
        generator = settings.get("initial_states_generator", "random")
        if generator not in ("random", "tile", "none"):
            raise ValueError(
                f"initial_states_generator must be random, tile or none: {generator!r}"
            )
        if "initial_states" not in settings and generator == "random":
            return None
        states = np.zeros((0, len(labels)), dtype=np.int8)
        if "initial_states" in settings:
            given = settings["initial_states"]
            states = states_of(given, labels, problem.handle.spin, "initial_states")
        reads = check_integer("num_reads", settings.setdefault("num_reads", len(states) or 1), 1)
        if generator != "random" and len(states) < (reads if generator == "none" else 1):
            raise ValueError(f"too few initial_states for initial_states_generator={generator!r}")
        return states[np.arange(reads) % len(states)] if generator == "tile" else states[:reads]

    def _run(self, problem: Problem, labels: Labels, settings: Settings) -> Answer:
        initial = self._initial_states(problem, labels, settings)
        return Answer(*_core.solve(problem.handle, self._options(settings), initial))

    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        return {"timed_out": bool(answer.outcome.timed_out)}
