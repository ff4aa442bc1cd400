"""Simulated annealing, thermal and quantum."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_integer, check_real, seed_value, thread_count
from pyqboost._types import Floats
from pyqboost.problems import Problem, QuboBatch
from pyqboost.problems.labelled import Labels
from pyqboost.samplers.base import Answer, HeuristicSampler, Settings, joined, solve

_SPACINGS: dict[str, Any] = {"geometric": np.geomspace, "linear": np.linspace}
_MOST_STEPS = 10**8
_FIRST_SWEEPS = 32


def check_schedule(name: str, values: Any) -> Floats:
    schedule = np.asarray(values, dtype=np.float64)
    if schedule.ndim != 1 or not (schedule >= 0).all():
        raise ValueError(f"{name} must be a sequence of numbers that are not negative")
    return schedule


def betas_of(settings: Settings, name: str, steps: int) -> Floats | None:
    """The schedule given in full under `name`, or by its range; None if there is neither."""
    spacing = settings.get("beta_schedule_type", "geometric")
    if name in settings:
        betas = check_schedule(name, settings[name])
        if "num_sweeps" in settings and steps != len(betas):
            raise ValueError(f"num_sweeps must be num_sweeps_per_beta times the length of {name}")
        return betas
    if spacing not in _SPACINGS:
        raise ValueError(f"beta_schedule_type must be geometric, linear, or custom with {name}")
    if "beta_range" not in settings:
        return None
    if np.shape(settings["beta_range"]) != (2,):
        raise ValueError("beta_range must be two numbers")
    first, last = (check_real("beta_range", beta) for beta in settings["beta_range"])
    if first + last == np.inf or (spacing == "geometric" and not first * last):
        raise ValueError("beta_range must be finite and, for a geometric schedule, above zero")
    check_integer("num_sweeps, with a beta_range,", steps, 0, _MOST_STEPS)
    return np.array([last]) if steps == 1 else _SPACINGS[spacing](first, last, steps)


def _is_last(answer: Answer, target: float, interrupt: Callable[[], object]) -> bool:
    if answer.raised is not None or interrupt():
        return True
    lowest = float(answer.energies.min())
    return lowest <= target + 1e-14 * abs(lowest)


class _Annealer(HeuristicSampler):
    keywords = HeuristicSampler.keywords | {
        "num_sweeps",
        "num_sweeps_per_beta",
        "beta_range",
        "beta_schedule_type",
        "interrupt_function",
    }
    # The keyword of a schedule given in full, and the reads that one thread runs at no extra cost.
    _schedule_keyword: str
    _reads_at_once: int

    @property
    def parameters(self) -> dict[str, list[str]]:
        return super().parameters | {"beta_schedule_type": ["beta_schedule_options"]}

    @property
    def properties(self) -> dict[str, Any]:
        return {"beta_schedule_options": ("linear", "geometric", "custom")}

    def _configure(self, options: _core.Options, settings: Settings) -> None:
        sweeps = check_integer("num_sweeps", settings.get("num_sweeps", 1000), 0, 2**62)
        each = check_integer(
            "num_sweeps_per_beta", settings.get("num_sweeps_per_beta", 1), 1, 2**62
        )
        if sweeps % each and ("num_sweeps" in settings or self._schedule_keyword not in settings):
            raise ValueError("num_sweeps must be a multiple of num_sweeps_per_beta")
        options.num_steps, options.sweeps_per_step = sweeps // each, each
        options.schedule = betas_of(settings, self._schedule_keyword, sweeps // each)

    def _run(self, problem: Problem, labels: Labels, settings: Settings) -> Answer:
        interrupt = settings.get("interrupt_function", bool)
        if not callable(interrupt):
            raise TypeError("interrupt_function must be callable")
        efforts = ("num_reads", "initial_states", "num_sweeps", "num_sweeps_per_beta")
        if (
            settings.get("time_limit", np.inf) != np.inf
            and labels
            and settings.keys().isdisjoint((*efforts, self._schedule_keyword))
        ):
            answer = self._until_the_limit(problem, labels, settings, interrupt)
        elif "interrupt_function" in settings:
            answer = self._read_by_read(problem, labels, settings, interrupt)
        else:
            answer = super()._run(problem, labels, settings)
        answer.info["beta_schedule_type"] = settings.get("beta_schedule_type", "geometric")
        return answer

    def _read_by_read(
        self, problem: Problem, labels: Labels, settings: Settings, interrupt: Callable[[], object]
    ) -> Answer:
        initial = self._initial_states(problem, labels, settings)
        options = self._options(settings)
        reads, options.num_reads = options.num_reads, 1
        seeds, deadline = np.random.default_rng(options.seed), time.monotonic() + options.time_limit
        answers: list[Answer] = []
        for read in range(reads):
            options.seed = int(seeds.integers(2**63))
            own = None if initial is None else initial[read : read + 1]
            answers.append(answer := solve(problem, options, own))
            options.time_limit = deadline - time.monotonic()
            if _is_last(answer, options.target_energy, interrupt) or options.time_limit <= 0:
                break
        return joined(answers)

    def _until_the_limit(
        self, problem: Problem, labels: Labels, settings: Settings, interrupt: Callable[[], object]
    ) -> Answer:
        """Ever longer anneals, the last of which is sized to end just before the limit."""
        deadline = time.monotonic() + check_real("time_limit", settings["time_limit"])
        seeds = np.random.default_rng(seed_value(settings.get("seed")))
        settings["num_reads"] = self._reads_at_once * thread_count(settings.get("n_jobs"))
        target = settings.get("target_energy", -np.inf)
        answers, sweeps = [], _FIRST_SWEEPS
        while True:
            start = time.monotonic()
            settings.update(num_sweeps=sweeps, seed=int(seeds.integers(2**63)))
            settings["time_limit"] = max(0.0, deadline - start)
            answers.append(answer := super()._run(problem, labels, settings))
            now = time.monotonic()
            room = 0.9 * (deadline - now) / max(now - start, 1e-6)
            if _is_last(answer, target, interrupt) or room < 0.5:
                return joined(answers)
            sweeps = int(sweeps * (2 if room > 6 else room)) + 1

    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        return super()._info(answer, problem, labels) | {"beta_range": answer.outcome.beta_range}

    def _batch_defaults(self, batch: QuboBatch) -> Settings:
        if self._schedule_keyword in self.defaults:
            return {}
        return {"num_reads": self._reads_at_once, "num_sweeps": 100}


class SimulatedAnnealingSampler(_Annealer):
    """Simulated annealing. Up to 32 reads run at once, in the lanes of a vector.

    By default the temperatures are fitted to the problem, and each read ends in a local minimum. A
    schedule of your own is followed exactly, so a constant one samples the Boltzmann distribution.

    Parameters
    ----------
    num_reads : int, optional
        The default is 1, or the number of initial states.
    num_sweeps : int, default=1000
    beta_range : (float, float), optional
        The first and last inverse temperatures.
    beta_schedule_type : {"geometric", "linear", "custom"}, default="geometric"
    beta_schedule : sequence of float, optional
    num_sweeps_per_beta : int, default=1
    proposal_acceptance_criteria : {"Metropolis", "Gibbs"}, default="Metropolis"
    randomize_order : bool, optional
        Has no effect: sweeps pass over variables at random, which already prevents cycles.
    initial_states : samples-like, optional
    initial_states_generator : {"random", "tile", "none"}, default="random"
        What the reads beyond the initial states start from; "none" makes them an error.
    time_limit : float, optional
        Seconds. Given alone, with no number of reads or sweeps, all of it is used. An anneal that
        is too long for it skips sweeps, so that it still ends cold.
    target_energy : float, optional
        Stop once a read is this low. The offset is included.
    interrupt_function : callable, optional
        Called after each read; a true result ends the call. Reads then run one at a time.
        With a time limit alone, it is called after each of the ever longer anneals.
    seed : int, optional
    n_jobs : int, optional
        Threads. The samples do not depend on it, unless a time limit or a target ends the call.

    Examples
    --------
    >>> ring = {(i, (i + 1) % 16): -1 for i in range(16)}
    >>> SimulatedAnnealingSampler().sample_ising({}, ring, num_reads=8, seed=0).first.energy
    np.float64(-16.0)
    """

    method = _core.Method.ANNEAL
    keywords = _Annealer.keywords | {
        "beta_schedule",
        "proposal_acceptance_criteria",
        "randomize_order",
    }
    positional = (
        *("beta_range", "num_reads", "num_sweeps", "num_sweeps_per_beta", "beta_schedule_type"),
        *("seed", "interrupt_function", "beta_schedule", "initial_states"),
        *("initial_states_generator", "randomize_order", "proposal_acceptance_criteria"),
    )
    _schedule_keyword, _reads_at_once = "beta_schedule", 32

    def _configure(self, options: _core.Options, settings: Settings) -> None:
        super()._configure(options, settings)
        if "proposal_acceptance_criteria" in settings:
            rule = str(settings["proposal_acceptance_criteria"]).lower()
            if rule not in ("metropolis", "gibbs"):
                raise ValueError("proposal_acceptance_criteria must be 'Metropolis' or 'Gibbs'")
            options.heat_bath = rule == "gibbs"


class PathIntegralAnnealingSampler(_Annealer):
    """Quantum annealing, simulated on this computer by path-integral Monte Carlo.

    The default follows ``H(t) = t H - (1 - t) D sum_i X_i`` at one low temperature, with the field
    D and the temperature fitted to the problem. A read is its lowest slice, after a descent.

    Parameters
    ----------
    num_slices : int, optional
        Trotter slices, from 2 to 4096. The default is 8, or enough for an accurate measurement.
    transverse_field : float, optional
        D, in the problem's units.
    beta : float, optional
        The inverse temperature.
    fixed_field : bool, default=False
        Sample ``H - D sum_i X_i`` throughout, and measure there. It needs `beta` and D.
    Hp_field, Hd_field : sequence of float, optional
        A schedule of your own: step k samples ``exp(-Hp[k] H + Gamma Hd[k] sum_i X_i)``. If it ends
        at a field, each read is a measurement. Without `Hd_field`, the field falls from D to zero.
    Gamma : float, default=1
    num_reads, num_sweeps, num_sweeps_per_beta, beta_range, beta_schedule_type, initial_states, \
initial_states_generator, time_limit, target_energy, interrupt_function, seed, n_jobs
        As for `SimulatedAnnealingSampler`. `beta_range` stands for `Hp_field`.

    Examples
    --------
    >>> samples = PathIntegralAnnealingSampler().sample_ising(
    ...     {0: 1}, {}, transverse_field=2, beta=1, fixed_field=True, num_reads=20000, seed=0
    ... )
    >>> f"{samples.record.sample.mean():.1f}"  # -tanh(sqrt(5)) / sqrt(5); classically -0.8
    '-0.4'
    """

    method = _core.Method.PATH_INTEGRAL
    keywords = _Annealer.keywords | {
        *("num_slices", "transverse_field", "beta", "fixed_field"),
        *("Hp_field", "Hd_field", "Gamma"),
    }
    _schedule_keyword, _reads_at_once = "Hp_field", 4

    def _configure(self, options: _core.Options, settings: Settings) -> None:
        super()._configure(options, settings)
        if "num_slices" in settings:
            options.num_slices = check_integer("num_slices", settings["num_slices"], 2, 4096)
        if "beta" in settings:
            options.beta = check_real("beta", settings["beta"])
        if "transverse_field" in settings:
            options.transverse_field = check_real("transverse_field", settings["transverse_field"])
        if settings.get("fixed_field"):
            if options.schedule is not None or min(options.beta, options.transverse_field) < 0:
                raise ValueError("fixed_field needs beta and transverse_field, and no schedule")
            options.sweeps_per_step *= max(1, options.num_steps)
            options.schedule = np.array([options.beta])
            options.field_schedule = options.schedule * options.transverse_field
        elif "Hd_field" in settings:
            if options.schedule is None:
                raise ValueError("Hd_field needs Hp_field or beta_range")
            fields = np.asarray(settings["Hd_field"], dtype=np.float64)
            if fields.shape != options.schedule.shape or not (fields >= 0).all():
                raise ValueError("Hd_field must hold a number that is not negative for each step")
            options.field_schedule = fields * check_real("Gamma", settings.get("Gamma", 1))

    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        outcome = answer.outcome
        return super()._info(answer, problem, labels) | {
            "num_slices": outcome.num_slices,
            "transverse_field": outcome.transverse_field,
        }
