"""What all the C library's solvers share as dimod samplers."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol, runtime_checkable

import dimod
import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_integer, check_real, seed_value, thread_count
from pyqboost._types import Floats, Integers, States
from pyqboost.problems import Problem, QuboBatch
from pyqboost.problems.labelled import Labels, as_bqm, numbered
from pyqboost.samplers.samples import sample_set, states_of

Settings = dict[str, Any]


@dataclass
class Answer:
    states: States
    energies: Floats
    outcome: _core.Outcome
    marginals: Floats | None = None
    num_restarts: Integers | None = None
    raised: BaseException | None = None  # by a signal handler or a callback, ending the search
    info: dict[str, Any] = field(default_factory=dict)  # more for the sample set's `info`


def solve(
    problem: Problem,
    options: _core.Options,
    initial: States | None = None,
    on_poll: Callable[[], object] | None = None,
    on_improvement: Callable[[States, float], object] | None = None,
) -> Answer:
    return Answer(*_core.solve(problem.handle, options, initial, on_poll, on_improvement))


def joined(answers: list[Answer]) -> Answer:
    """The rows of several calls, with the outcome of the last."""
    states = np.concatenate([answer.states for answer in answers])
    energies = np.concatenate([answer.energies for answer in answers])
    return replace(answers[-1], states=states, energies=energies)


@runtime_checkable
class BatchSampler(Protocol):
    """Any sampler with this method is handed a batch as arrays, rather than as dimod models."""

    def sample_batch(self, batch: QuboBatch, **parameters: Any) -> States:
        """The best state of each problem. It takes `seed` and `n_jobs` at least."""


class ArraySampler(dimod.Sampler):
    """A dimod sampler that is also a `BatchSampler`."""

    @abstractmethod
    def sample_batch(self, batch: QuboBatch, **parameters: Any) -> States:
        """The best state of each problem. It takes `seed` and `n_jobs` at least."""

    def session(self) -> AbstractContextManager[None]:
        """Wraps a run of calls, for a sampler that has something to keep open."""
        return nullcontext()


class KeywordSampler(dimod.Sampler):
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

    def sample_qubo(self, Q: Any, **parameters: Any) -> dimod.SampleSet:
        """Sample a dictionary of terms, a square array, or a SciPy sparse matrix."""
        if hasattr(Q, "tocoo") or isinstance(Q, np.ndarray):
            return self.sample(as_bqm(Problem.from_matrix(Q)), **parameters)
        return super().sample_qubo(Q, **parameters)

    def _settings(self, given: Mapping[str, Any]) -> Settings:
        """None stands for a keyword that was left out."""
        if not self.keywords.issuperset(given):
            given = self.remove_unknown_kwargs(**given)
        merged = {**self.defaults, **given}
        return {name: value for name, value in merged.items() if value is not None}


class NativeSampler(KeywordSampler, ArraySampler):
    """One method of the C library's solver."""

    method: ClassVar[_core.Method]
    keywords = frozenset({"seed", "n_jobs"})
    # The keywords that may also be given by position, in dwave-samplers' order.
    positional: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def _configure(self, options: _core.Options, settings: Settings) -> None:
        """Set the options that are this solver's own."""

    @abstractmethod
    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        """The sample set's `info`."""

    def _options(self, settings: Settings) -> _core.Options:
        options = _core.Options(self.method)
        options.seed = seed_value(settings.get("seed"))
        if "n_jobs" in settings:
            options.num_threads = min(thread_count(settings["n_jobs"]), 2**16)
        if "num_reads" in settings:
            options.num_reads = check_integer("num_reads", settings["num_reads"], 1)
        if "time_limit" in settings:
            options.time_limit = check_real("time_limit", settings["time_limit"])
        if "target_energy" in settings:
            options.target_energy = check_real("target_energy", settings["target_energy"], -np.inf)
        self._configure(options, settings)
        return options

    def _run(self, problem: Problem, labels: Labels, settings: Settings) -> Answer:
        return solve(problem, self._options(settings))

    def sample(self, bqm: Any, *arguments: Any, **parameters: Any) -> dimod.SampleSet:
        """Sample a binary quadratic model or a `Problem`. The class lists the keywords."""
        if arguments:
            parameters = self._with_positional(arguments, parameters)
        settings = self._settings(parameters)
        problem, labels = numbered(bqm)
        answer = self._run(problem, labels, settings)
        if answer.raised is not None and not (
            isinstance(answer.raised, KeyboardInterrupt) and len(answer.energies)
        ):
            raise answer.raised
        info = self._info(answer, problem, labels)
        counts = {} if answer.num_restarts is None else {"num_restarts": answer.num_restarts}
        spin = problem.handle.spin
        samples = sample_set(answer.states, answer.energies, labels, spin, info, **counts)
        if isinstance(answer.raised, KeyboardInterrupt):
            self._after_interrupt(answer.raised, samples)
        return samples

    def _with_positional(self, arguments: tuple[Any, ...], parameters: Settings) -> Settings:
        if len(arguments) > len(self.positional):
            raise TypeError(
                f"sample takes {len(self.positional)} arguments by position after the model, "
                f"not {len(arguments)}"
            )
        named = dict(zip(self.positional, arguments, strict=False))
        if twice := sorted(named.keys() & parameters):
            raise TypeError(f"sample got two values for {twice[0]!r}")
        return named | parameters

    def _after_interrupt(self, interrupt: KeyboardInterrupt, samples: dimod.SampleSet) -> None:
        """Ctrl-C goes on to the caller, and carries the states reached so far."""
        interrupt.samples = samples  # type: ignore[attr-defined]
        raise interrupt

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
        return solve(problem, self._options(settings), initial)

    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        return {"timed_out": bool(answer.outcome.timed_out), **answer.info}
