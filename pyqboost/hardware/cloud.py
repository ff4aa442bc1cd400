"""D-Wave's quantum computers as a solver."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from pyqboost._arguments import check_integer, check_real
from pyqboost._types import States
from pyqboost.hardware.account import Account
from pyqboost.hardware.chip import MAPPINGS
from pyqboost.hardware.jobs import Limits
from pyqboost.hardware.service import Service
from pyqboost.hardware.tiles import MappedSampler, Random, Reads
from pyqboost.problems import Problem
from pyqboost.problems.labelled import as_bqm
from pyqboost.samplers.samples import states_of

_OWN_SETTINGS = {
    "chains": {"chain_strength", "pack"},
    "lossy": {"method", "folds", "pack"},
    "hybrid": set(),
}


class DWave(MappedSampler):
    """Sends problems to D-Wave's service, which charges for the time. It needs dwave-system.

    It holds settings only, and is connected for the length of a fit, a call or a `with` block. It
    never falls back to software.

    Parameters
    ----------
    mapping : {"chains", "lossy", "hybrid"}, default="chains"
        `ChainComposite` or `LossyEmbeddingComposite` on a QPU, or Leap's hybrid solver.
    num_reads : int, default=100
        For a QPU. A job that would pass the solver's limits is split.
    budget : float, default=20
        Seconds of solver time that this object and its clones in this process may use in all.
    timeout : float, default=600
        Seconds to wait for a batch's answers, after which its jobs are cancelled. It may be
        infinite.
    retries : int, default=3
        After a rate limit, a server error, a lost connection or an offline solver. A job that the
        service may have taken is never sent again.
    retry_delay : float, default=1
        Seconds before the first retry. It doubles each time.
    chain_strength, method, folds, pack : optional
        For the mapping.
    parameters : dict, optional
        For the solver, such as ``{"annealing_time": 50}``.
    token : str, optional
        Ocean's configuration is better. A token given here is never pickled, saved or shown.
    **config
        For Ocean's client: `solver`, `profile`, `region`, `endpoint` and so on.

    Attributes
    ----------
    seconds_used : float
    num_jobs : int
        Both include any job that was cancelled or lost, because it may have run.
    broken_chains : float or None
        The share of chains that were broken in the last batch.

    Examples
    --------
    >>> DWave("lossy", budget=5, token="secret")
    DWave('lossy', num_reads=100, budget=5)
    """

    def __init__(
        self,
        mapping: str = "chains",
        *,
        num_reads: int = 100,
        budget: float = 20.0,
        timeout: float = 600.0,
        retries: int = 3,
        retry_delay: float = 1.0,
        parameters: dict[str, Any] | None = None,
        token: str | None = None,
        **config: Any,
    ) -> None:
        if mapping not in _OWN_SETTINGS:
            raise ValueError(f"mapping must be one of {list(_OWN_SETTINGS)}, not {mapping!r}")
        every = set().union(*_OWN_SETTINGS.values())
        self.mapping_settings = {name: config.pop(name) for name in sorted(every & config.keys())}
        if strays := sorted(self.mapping_settings.keys() - _OWN_SETTINGS[mapping]):
            raise ValueError(f"mapping={mapping!r} does not take {strays[0]}")
        self.mapping, self.config, self.solver_parameters = mapping, config, dict(parameters or {})
        self.num_reads = check_integer("num_reads", num_reads, 1)
        self.budget, self.timeout = check_real("budget", budget), check_real("timeout", timeout)
        self.retries = check_integer("retries", retries, 0, 20)
        self.retry_delay = check_real("retry_delay", retry_delay)
        self.broken_chains: float | None = None
        self._account = Account(token)
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        live = "_service", "_users", "_lock"
        return {name: value for name, value in vars(self).items() if name not in live}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._service: Service | None = None
        self._users, self._lock = 0, threading.RLock()

    def __repr__(self) -> str:
        return f"DWave({self.mapping!r}, num_reads={self.num_reads}, budget={self.budget:g})"

    @property
    def seconds_used(self) -> float:
        return self._account.seconds

    @property
    def num_jobs(self) -> int:
        return self._account.num_jobs

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {"seed": [], "time_limit" if self.mapping == "hybrid" else "num_reads": []}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def __enter__(self) -> Self:
        with self._lock:
            self._users += 1
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self.close()

    def close(self) -> None:
        """Drop the connection and its threads. A later call connects again."""
        with self._lock:
            service, self._service = self._service, None
        if service:
            service.close()

    @contextmanager
    def session(self) -> Iterator[None]:
        with self:
            yield

    def _connected(self) -> Service:
        limits = Limits(self.budget, self.timeout, self.retries, self.retry_delay)
        with self._lock:
            if self._service is None:
                self._service = Service(
                    self.mapping == "hybrid", self.config, self._account, limits
                )
            self._service.limits = limits
            return self._service

    def read(
        self,
        problems: Sequence[Problem],
        starts: States | None,
        settings: dict[str, Any],
        random: Random,
    ) -> list[Reads]:
        settings = {**self.solver_parameters, **settings}
        with self:
            service = self._connected()
            if self.mapping == "hybrid":
                answers = service.sample_all(list(map(as_bqm, problems)), settings)
                labels = range(problems[0].num_variables)
                return [
                    Reads(states_of(own, labels, True, "its samples"), own.info) for own in answers
                ]
            mapped = MAPPINGS[self.mapping](
                service, num_reads=self.num_reads, **self.mapping_settings
            )
            reads: list[Reads] = mapped.read(problems, starts, settings, random)
            self.broken_chains = getattr(mapped, "broken_chains", None)
            return reads
