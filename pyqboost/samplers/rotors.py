"""Spin-vector Monte Carlo: a classical model of quantum annealing."""

from functools import partial
from typing import Any

import dimod
import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_integer, seed_value
from pyqboost._types import Array, Floats, States
from pyqboost.problems import Problem
from pyqboost.problems.labelled import Labels, numbered
from pyqboost.samplers.annealing import SimulatedAnnealingSampler, betas_of, check_schedule
from pyqboost.samplers.base import KeywordSampler, Settings
from pyqboost.samplers.standalone import (
    Stopwatch,
    scored_samples,
    starting_states,
    threads_of,
)

_MOVES = {
    "metropolisuniform": _core.RotorMove.UNIFORM,
    "metropolistf": _core.RotorMove.NEARBY,
    "metropolisnonergodic": _core.RotorMove.FLIP,
    "gibbsnonergodic": _core.RotorMove.GIBBS,
}
_SCHEDULE_KEYWORDS = ("beta_range", "Hp_field", "Hd_field")
_HALF_TURN = 128
_UP_PROBABILITIES = (1 + np.cos(np.arange(256) * np.pi / _HALF_TURN)).astype(np.float32) / 2


def _measured(angles: Array, random: np.random.Generator) -> States:
    up = random.random(angles.shape, np.float32) < _UP_PROBABILITIES[angles]
    return 2 * up.view(np.int8) - 1


def _poles(spins: States) -> Array:
    return (spins < 0).view(np.uint8) * np.uint8(_HALF_TURN)


def _initial_angles(
    ising: Problem, labels: Labels, settings: Settings, random: np.random.Generator
) -> Array:
    given = settings.get("initial_states")
    if not (isinstance(given, np.ndarray) and given.dtype == np.uint8):
        return _poles(starting_states(ising, labels, settings, random))
    if not given.ndim or given.shape != (settings.get("num_reads", len(given)), len(labels)):
        raise ValueError("initial_states, as angles, must have the shape (num_reads, variables)")
    check_integer("num_reads", len(given), 1)
    return _poles(_measured(given, random)) if settings["project_states"][0] else given


def _fitted_range(ising: Problem, seed: int) -> list[float]:
    hot, cold = (
        SimulatedAnnealingSampler().sample(ising, num_sweeps=2, seed=seed).info["beta_range"]
    )
    if 0 < hot < cold < np.inf:
        return [hot, cold]
    # The annealer fits no range where it finds nothing to anneal.
    linear, *_, couplings = ising.terms()
    scale = float(np.abs(np.r_[linear, couplings]).max(initial=0)) or 1.0
    return [0.1 / scale, 10 / scale]


def _betas(ising: Problem, settings: Settings, each: int, seed: int) -> Floats:
    """The schedule. A fitted range is left in the settings."""
    settings.setdefault("beta_schedule_type", "geometric")
    sweeps = check_integer("num_sweeps", settings.get("num_sweeps", 100 * each), 0, 10**8 * each)
    if sweeps % each:
        raise ValueError("num_sweeps must be a multiple of num_sweeps_per_beta")
    while (betas := betas_of(settings, "Hp_field", sweeps // each)) is None:
        settings["beta_range"] = _fitted_range(ising, seed)
    return betas


def _schedule(ising: Problem, labels: Labels, settings: Settings, seed: int) -> Settings:
    """The keywords of `_core.anneal_rotors` that every read shares."""
    rule = str(settings.get("proposal_acceptance_criteria", "MetropolisUniform")).lower()
    if rule not in _MOVES:
        raise ValueError(
            "proposal_acceptance_criteria must be 'MetropolisUniform', 'MetropolisTF', "
            "'MetropolisNonErgodic' or 'GibbsNonErgodic'"
        )
    each = check_integer("num_sweeps_per_beta", settings.get("num_sweeps_per_beta", 1), 1)
    betas = _betas(ising, settings, each, seed)
    drivers = check_schedule("Hd_field", settings.get("Hd_field", np.zeros(len(betas))))
    if len(drivers) < len(betas):
        raise ValueError("Hd_field must hold a number for each step of the schedule")
    transverse = np.asarray(settings.get("trans_fields", 1), dtype=np.float64)
    if transverse.shape not in ((), (len(labels),)):
        raise ValueError("trans_fields must be one number, or one for each variable")
    interval = 0
    if "schedule_sample_interval" in settings:
        name = "schedule_sample_interval"
        interval = check_integer(name, settings[name], 1, len(betas))
    return {
        "betas": betas,
        "drivers": drivers[: len(betas)],
        "transverse": np.broadcast_to(transverse, len(labels)),
        "sweeps_per_step": each,
        "move": _MOVES[rule],
        "random_order": bool(settings.get("randomize_order")),
        "snapshot_interval": interval,
        "seed": seed,
        "threads": threads_of(settings),
    }


def _anneal(ising: Problem, angles: Array, schedule: Settings, interrupt: Any) -> list[Array]:
    """The final angles, their energies without the offset, and the snapshots."""
    run = partial(_core.anneal_rotors, ising.terms(), **schedule)
    if interrupt is None:
        return list(run(initial=angles, first_read=0))
    if not callable(interrupt):
        raise TypeError("interrupt_function must be callable")
    reads = []
    for read in range(len(angles)):
        reads.append(run(initial=angles[read : read + 1], first_read=read))
        if interrupt():
            break
    return [np.concatenate(parts) for parts in zip(*reads, strict=True)]


class RotorModelAnnealingSampler(KeywordSampler):
    """Quantum annealing, modelled classically on this computer by one rotor for each spin.

    Step k samples ``exp(-Hp[k] E(cos t) + Hd[k] sum_i trans_fields[i] |sin t_i|)`` over 256 angles
    t (Shin, Smith, Smolin and Vazirani, 2014). A rotor is then measured as +1 with the probability
    ``(1 + cos t) / 2``.

    By default there is no transverse field, the temperatures are fitted to the problem, and each
    measured state descends to a local minimum. A schedule of your own has no descent.

    Parameters
    ----------
    num_sweeps : int, optional
        The default is 100 steps.
    Hp_field, Hd_field : sequence of float, optional
        A schedule of your own. `beta_range` stands for `Hp_field`.
    trans_fields : float or sequence of float, default=1
        A sequence follows the order of the sample set's variables, as do all arrays of angles.
    proposal_acceptance_criteria : str, default="MetropolisUniform"
        That proposes any angle, and "MetropolisTF" a turn of up to ``pi Hd / Hp``.
        "MetropolisNonErgodic" and "GibbsNonErgodic" propose half a turn, as in thermal annealing.
    randomize_order : bool, default=False
        Pick each rotor at random, rather than sweep over them in order.
    initial_states : samples-like, optional
        An array of `numpy.uint8` holds angles, in 256ths of a turn, with a row for each read.
    project_states : (bool, bool), default=(False, True)
        Whether initial angles are measured first; and whether `info` leaves out the final angles,
        `rotor_states`, and their E(cos t), `rotor_energies`.
    schedule_sample_interval : int, optional
        Keep the angles in ``info["statistics"]``, once in this many steps.
    make_info_json_serializable : bool, default=False
        Give lists for the arrays in `info`.
    num_reads, num_sweeps_per_beta, beta_range, beta_schedule_type, initial_states_generator, \
interrupt_function, seed, n_jobs
        As for `SimulatedAnnealingSampler`.

    Examples
    --------
    >>> rising = np.linspace(0, 20, 200)
    >>> samples = RotorModelAnnealingSampler().sample_ising(
    ...     {0: 1}, {(0, 1): -1}, Hp_field=rising, Hd_field=rising[::-1], num_reads=10, seed=0
    ... )
    >>> samples.first.energy
    np.float64(-2.0)
    """

    keywords = frozenset(
        {*_SCHEDULE_KEYWORDS, "beta_schedule_type", "num_sweeps", "num_sweeps_per_beta"}
        | {"num_reads", "initial_states", "initial_states_generator", "seed", "n_jobs"}
        | {"trans_fields", "proposal_acceptance_criteria", "randomize_order", "project_states"}
        | {"schedule_sample_interval", "make_info_json_serializable", "interrupt_function"}
    )

    @property
    def properties(self) -> dict[str, Any]:
        return {"beta_schedule_options": ("linear", "geometric", "custom")}

    def sample(self, bqm: Any, **parameters: Any) -> dimod.SampleSet:
        """Sample a binary quadratic model or a `Problem`. The class lists the keywords."""
        stopwatch, settings = Stopwatch(), self._settings(parameters)
        if np.shape(settings.setdefault("project_states", (False, True))) != (2,):
            raise ValueError("project_states must be two Booleans")
        fitted = settings.keys().isdisjoint(_SCHEDULE_KEYWORDS)
        problem, labels = numbered(bqm)
        ising = problem if problem.vartype == "SPIN" else problem.convert("SPIN")
        random = np.random.default_rng(seed := seed_value(settings.get("seed")))
        schedule = _schedule(ising, labels, settings, seed)
        angles = _initial_angles(ising, labels, settings, random)

        with stopwatch.sampling():
            interrupt = settings.get("interrupt_function")
            angles, energies, snapshots = _anneal(ising, angles, schedule, interrupt)
            states = _measured(angles, random)
            if problem.vartype == "BINARY":
                states = (states > 0).view(np.int8)
            if fitted and len(schedule["betas"]):
                states, _ = _core.steepest_descent(
                    problem.terms(), problem is ising, states, schedule["threads"]
                )

        samples = scored_samples(problem, labels, states)
        info = {name: settings.get(name) for name in ("beta_range", "beta_schedule_type")}
        if schedule["snapshot_interval"]:
            info["statistics"] = snapshots
        if not settings["project_states"][1]:
            info.update(rotor_states=angles, rotor_energies=energies + ising.offset)
        if settings.get("make_info_json_serializable"):
            info = {name: np.asarray(value).tolist() for name, value in info.items()}
        samples.info.update(info, timing=stopwatch.timing())
        return samples
