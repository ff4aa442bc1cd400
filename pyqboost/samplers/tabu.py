"""Multistart tabu search."""

import math
from typing import Any

from pyqboost import _core
from pyqboost._arguments import check_integer, check_real
from pyqboost.problems import Problem, QuboBatch
from pyqboost.problems.labelled import Labels
from pyqboost.samplers.base import Answer, HeuristicSampler, Settings

_ENDLESS = 2**62


class TabuSampler(HeuristicSampler):
    """Tabu search, restarted from perturbations of its best state.

    Restarts are of two kinds: a run of cheap flips, as in Palubeckis's MST2, and forced flips that
    the other variables must adapt to, which suit penalty problems. The record's ``num_restarts``
    counts each read's.

    Parameters
    ----------
    num_reads : int, default=1
    num_restarts : int, optional
        For each read. The default is up to 20, or no limit if `timeout` or `time_limit` is given.
    tenure : int, optional
        The fewest moves for which a flipped variable stays fixed. By default it follows the
        problem, and varies from one restart to the next.
    patience : int, optional
        Moves without a gain before a restart. The default follows the size.
    timeout : float, optional
        Milliseconds for each read; -1 is no limit. With no limit on time, a seed fixes the result.
    time_limit : float, optional
        Seconds for the whole call, which the reads share.
    target_energy : float, optional
        End the call once a read is this low. The offset is included.
    energy_threshold : float, optional
        End each read once it is this low, and go on with the others.
    coefficient_z_first, coefficient_z_restart, lower_bound_z : int, optional
        dwave-samplers' limits on the flips that a search examines. They set `patience`.
    initial_states, initial_states_generator, seed, n_jobs
        As for `SimulatedAnnealingSampler`.

    Examples
    --------
    >>> TabuSampler().sample_qubo({(0, 0): -0.3, (1, 1): -0.2, (0, 1): 0.6}).first.energy
    np.float64(-0.3)
    """

    method = _core.Method.TABU
    _EXAMINED = ("coefficient_z_first", "coefficient_z_restart", "lower_bound_z")
    keywords = HeuristicSampler.keywords | {
        *("num_restarts", "tenure", "patience", "timeout", "energy_threshold"),
        *_EXAMINED,
    }
    positional = (
        *("initial_states", "initial_states_generator", "num_reads", "seed", "tenure", "timeout"),
        *("num_restarts", "energy_threshold", *_EXAMINED),
    )

    def _configure(self, options: _core.Options, settings: Settings) -> None:
        if settings.get("timeout") == -1:
            del settings["timeout"]
        if "timeout" in settings:
            options.read_timeout = check_real("timeout", settings["timeout"]) / 1000
        if "num_restarts" in settings:
            options.num_restarts = check_integer(
                "num_restarts", settings["num_restarts"], 0, _ENDLESS
            )
        elif "timeout" in settings or "time_limit" in settings:
            options.num_restarts = _ENDLESS
            if "timeout" not in settings:
                turns = -(-options.num_reads // options.num_threads)
                options.read_timeout = options.time_limit / turns
        if "tenure" in settings:
            options.tenure = check_integer("tenure", settings["tenure"], 0)
        if "patience" in settings:
            options.patience = check_integer("patience", settings["patience"], 0, _ENDLESS)
        if "energy_threshold" in settings:
            options.read_target = check_real(
                "energy_threshold", settings["energy_threshold"], -math.inf
            )

    def _run(self, problem: Problem, labels: Labels, settings: Settings) -> Answer:
        if any(name in settings for name in self._EXAMINED):
            *moves, flips = (
                check_integer(k, settings.get(k, 0), 0, _ENDLESS) for k in self._EXAMINED
            )
            settings.setdefault("patience", max(*moves, flips // max(1, len(labels))))
        return super()._run(problem, labels, settings)

    def _batch_defaults(self, batch: QuboBatch) -> dict[str, Any]:
        if batch.initial_states is None or self.defaults:
            return {}
        return {"num_restarts": 2, "patience": batch.shape[1]}
