"""The solver that needs no tuning."""

import sys
import time
from typing import Any

import dimod
import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_real
from pyqboost._types import States
from pyqboost.problems import Problem, QuboBatch
from pyqboost.problems.labelled import Labels
from pyqboost.samplers.base import Answer, NativeSampler, Settings, solve
from pyqboost.samplers.samples import sample_set, states_of

# For each entry of a problem's matrix: 0.3 ms at 52 variables.
_BATCH_EFFORT = 1e-7


class _Listener:
    """Passes each improvement to the caller's function, and to the progress bar."""

    def __init__(self, problem: Problem, labels: Labels, settings: Settings) -> None:
        self.spin, self.labels = problem.handle.spin, labels
        self.callback, self.verbose = settings.get("callback"), settings.get("verbose")
        if self.callback is not None and not callable(self.callback):
            raise TypeError(f"callback must be callable, not {self.callback!r}")
        self.limit = settings.get("time_limit", np.inf)
        self.start, self.lowest = time.perf_counter(), np.inf
        self.bar: Any = None

    def on_improvement(self, state: States, energy: float) -> bool:
        self.lowest = energy
        if self.verbose:
            self.on_poll()
        if self.callback is None:
            return False
        info = {"seconds": time.perf_counter() - self.start}
        found = sample_set(state[None], np.array([energy]), self.labels, self.spin, info)
        return bool(self.callback(found))

    def on_poll(self) -> None:
        # The bar is made only now, because that takes longer than most small problems do.
        if self.bar is None:
            from pyqboost._progress import Timer

            self.bar = Timer(self.verbose, "solving", self.limit)
        self.bar.show(time.perf_counter() - self.start, f"energy {self.lowest:.12g}")

    def close(self) -> None:
        if self.bar is not None:
            self.on_poll()
            self.bar.close()


class AutoSampler(NativeSampler):
    """The lowest state that it can find in the time given, with nothing to tune.

    It presolves the problem, proves a ground state where that is cheap, and otherwise shares the
    time among tabu search, population annealing and recombination, by what is paying. It returns
    one state. Ctrl-C ends the search and returns the best state so far.

    The sample set's `info` holds ``proven``, ``timed_out``, ``interrupted``, the ``effort`` spent,
    and ``num_presolved``, the number of variables that needed no search.

    Parameters
    ----------
    time_limit : float, optional
        Seconds. All of them are used, unless the state is proven or reaches the target.
    effort : float, optional
        A limit on work rather than time, so that a seed gives one answer on any machine and any
        number of threads. A unit takes about a second of one core. With neither limit the effort is
        0.1, or 0.2 for each million variables and couplings if that is more.
    target_energy : float, optional
        Stop once the state is this low. The offset is included.
    initial_states : samples-like, optional
        The answer is no worse than any of these.
    callback : callable, optional
        Called with a one-row sample set for each improvement, whose ``info["seconds"]`` is the time
        so far. A true result ends the search.
    verbose : bool, optional
        Whether to show a progress bar. By default a terminal shows one after two seconds.
    seed : int, optional
    n_jobs : int, optional
        Threads; -1 is every core.

    Examples
    --------
    >>> clique = {(i, j): 1 for i in range(10) for j in range(i)}
    >>> samples = AutoSampler().sample_ising({}, clique, time_limit=10)
    >>> samples.first.energy, samples.info["proven"]
    (np.float64(-5.0), True)
    """

    method = _core.Method.AUTO
    keywords = NativeSampler.keywords | {
        *("time_limit", "effort", "target_energy", "initial_states", "callback", "verbose")
    }

    def _configure(self, options: _core.Options, settings: Settings) -> None:
        if "effort" in settings:
            options.effort = check_real("effort", settings["effort"])
        elif settings.get("time_limit") == np.inf:
            options.effort = np.inf

    def _run(self, problem: Problem, labels: Labels, settings: Settings) -> Answer:
        initial, options = None, self._options(settings)
        if "initial_states" in settings:
            given = settings["initial_states"]
            initial = states_of(given, labels, problem.handle.spin, "initial_states")
        listener = _Listener(problem, labels, settings)
        may_show = bool(settings.get("verbose", _is_terminal()))
        on_poll = listener.on_poll if may_show else None
        on_improvement = listener.on_improvement if may_show or listener.callback else None
        try:
            return solve(problem, options, initial, on_poll, on_improvement)
        finally:
            listener.close()

    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        outcome = answer.outcome
        return {
            "proven": bool(outcome.proven),
            "timed_out": bool(outcome.timed_out),
            "interrupted": answer.raised is not None,
            "effort": outcome.effort,
            "num_presolved": outcome.num_presolved,
        }

    def _after_interrupt(self, interrupt: KeyboardInterrupt, samples: dimod.SampleSet) -> None:
        """The samples are returned as usual."""

    def _batch_defaults(self, batch: QuboBatch) -> Settings:
        if "time_limit" in self.defaults:
            return {}
        return {"effort": _BATCH_EFFORT * max(batch.shape[1], 32) ** 2}


def _is_terminal() -> bool:
    isatty = getattr(sys.stderr, "isatty", None)
    return isatty is not None and isatty()
