"""One open connection to D-Wave's service: jobs, their cost, retries and timeouts."""

import logging
import re
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import dimod

from pyqboost._arguments import check_integer
from pyqboost.samplers import SolverError

_TOKENS = re.compile(r"""(token['"]?\s*[=:]\s*['"])[^'"]+""", re.IGNORECASE)


class BudgetError(SolverError):
    """The next jobs would pass the budget, so none of them was sent."""


@dataclass
class Account:
    """What an estimator and its clones share: the token, and the time spent."""

    token: str | None = field(default=None, repr=False)
    seconds: float = 0.0
    num_jobs: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False, compare=False)

    def __deepcopy__(self, memo: Any) -> "Account":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Account, (None, self.seconds, self.num_jobs)

    def charge(self, seconds: float, jobs: int = 0, budget: float = float("inf")) -> None:
        with self._lock:
            if self.seconds + seconds > budget:
                raise BudgetError(
                    f"the next jobs need {seconds:.3g} s, and {self.seconds:.3g} s of the budget "
                    f"of {budget:g} s are spent; raise DWave(budget=...) to go on"
                )
            self.seconds += seconds
            self.num_jobs += jobs


def _hide_tokens(record: logging.LogRecord) -> bool:
    """The client's debug log holds its whole configuration."""
    record.msg, record.args = _TOKENS.sub(r"\1***", record.getMessage()), None
    return True


@dataclass(frozen=True)
class Limits:
    budget: float
    timeout: float
    retries: int
    retry_delay: float


@dataclass
class _Job:
    owner: int
    model: dimod.BinaryQuadraticModel
    settings: dict[str, Any]
    seconds: float
    future: Any = None


class Service:
    """Looks like a structured sampler to the mappings, but takes all their jobs at once."""

    def __init__(
        self, hybrid: bool, config: dict[str, Any], account: Account, limits: Limits
    ) -> None:
        try:
            from dwave.system import DWaveSampler, LeapHybridSampler
        except ImportError as error:
            raise ImportError("DWave needs dwave-system: pip install dwave-system") from error
        for name in list(logging.root.manager.loggerDict):
            if name.startswith("dwave.cloud"):
                logging.getLogger(name).addFilter(_hide_tokens)
        self._hybrid, self._account, self.limits = hybrid, account, limits
        config = {**config, **({"token": account.token} if account.token else {})}
        kind = LeapHybridSampler if hybrid else DWaveSampler
        for attempt in range(limits.retries + 1):
            # A constructor that fails leaves its client's threads running, so we keep the object.
            self._sampler = kind.__new__(kind)
            try:
                self._sampler.__init__(**config)
                break
            except BaseException as error:
                self.close()
                self._wait_to_retry([error], attempt)
        self.properties, self.parameters = self._sampler.properties, self._sampler.parameters
        if not hybrid:
            self.nodelist, self.edgelist = self._sampler.nodelist, self._sampler.edgelist

    def close(self) -> None:
        if client := getattr(self._sampler, "client", None):
            # The client's own wait has no limit, and covers jobs that may never end.
            client.close(wait=False)
            for kind in ("submission", "cancel", "poll", "load"):
                for worker in getattr(client, f"_{kind}_workers", ()):
                    worker.join(1)

    def _wait_to_retry(self, errors: Sequence[BaseException], attempt: int) -> None:
        for error in errors:
            self._raise_unless_passing(error, attempt)
        time.sleep(self.limits.retry_delay * 2**attempt)

    def _raise_unless_passing(self, error: BaseException, attempt: int) -> None:
        from dwave.cloud import exceptions
        from requests import ConnectionError, Timeout

        if not isinstance(error, Exception):
            raise error
        code = getattr(error, "error_code", None) or 0
        passing = exceptions.SolverOfflineError, exceptions.Timeout, ConnectionError, Timeout
        transient = code == 429 or 500 <= code < 600 or isinstance(error, passing)
        if transient and attempt < self.limits.retries:
            return
        cause = f"{type(error).__name__}: {error}" + f" (HTTP {code})" * bool(code)
        if code == 401 or "token" in str(error).lower():
            cause = "the API token is missing or was refused; set DWAVE_API_TOKEN"
        tries = f" after {attempt + 1} tries" * bool(attempt)
        # The original error holds the request, and the request holds the token.
        raise SolverError(f"D-Wave's service failed{tries}: {cause}") from None

    def _jobs_for(self, owner: int, model: Any, settings: dict[str, Any]) -> list[_Job]:
        """Split the reads so that each job is within the solver's limits."""
        if self._hybrid:
            seconds = max(settings.get("time_limit") or 0, self._sampler.min_time_limit(model))
            return [_Job(owner, model, {**settings, "time_limit": float(seconds)}, seconds)]
        left = check_integer("num_reads", settings["num_reads"], 1)
        one, two = (
            self._sampler.solver.estimate_qpu_access_time(
                len(model), **{**settings, "num_reads": k}
            )
            for k in (1, 2)
        )
        each, longest = two - one, self.properties.get("problem_run_duration_range", (0, 1e6))[1]
        most = min(self.properties["num_reads_range"][1], int((0.95 * longest - one) / each) + 1)
        if most < 1:
            raise ValueError("with these settings, even one read would pass the solver's run limit")
        counts = [most] * (left // most) + [left % most] * bool(left % most)
        return [
            _Job(owner, model, {**settings, "num_reads": k}, (one + (k - 1) * each) / 1e6)
            for k in counts
        ]

    def _submit(self, jobs: Sequence[_Job], files: ExitStack) -> None:
        self._account.charge(sum(job.seconds for job in jobs), len(jobs), self.limits.budget)
        for job in jobs:
            # The hybrid solver takes a file, and the client leaves open any that it makes itself.
            problem = (
                files.enter_context(job.model.to_file(version=2)) if self._hybrid else job.model
            )
            job.future = self._sampler.solver.sample_bqm(problem, **job.settings)

    def _collect(self, job: _Job, deadline: float) -> dimod.SampleSet:
        if not job.future.wait(max(0.0, deadline - time.monotonic())):
            raise TimeoutError(
                f"a job had no answer within the timeout of {self.limits.timeout:g} s"
            )
        try:
            samples = job.future.sampleset
            samples.resolve()
        except Exception:
            # A job that the service never took, or says has failed, costs nothing.
            if job.future.id is None or job.future.remote_status == "FAILED":
                self._account.charge(-job.seconds, -1)
            raise
        used = samples.info.get("timing", {}).get(
            "qpu_access_time", samples.info.get("charge_time")
        )
        self._account.charge(0 if used is None else used / 1e6 - job.seconds)
        return samples

    def sample_all(self, models: Sequence[Any], settings: dict[str, Any]) -> list[dimod.SampleSet]:
        """Submit every job before waiting for any, and send again only those that failed."""
        if unknown := sorted(settings.keys() - self.parameters.keys()):
            raise ValueError(f"this solver has no parameter {unknown[0]!r}")
        waiting = jobs = [
            job for k, model in enumerate(models) for job in self._jobs_for(k, model, settings)
        ]
        answers: list[list[dimod.SampleSet]] = [[] for _ in models]
        with ExitStack() as files:
            files.callback(self._cancel, jobs)
            for attempt in range(self.limits.retries + 1):
                self._submit(waiting, files)
                deadline, failures = time.monotonic() + self.limits.timeout, []
                for job in waiting:
                    try:
                        answers[job.owner].append(self._collect(job, deadline))
                    except Exception as error:
                        failures.append((job, error))
                if not failures:
                    break
                self._wait_to_retry([error for _, error in failures], attempt)
                waiting = [job for job, _ in failures]
        return [dimod.concatenate(parts) if len(parts) > 1 else parts[0] for parts in answers]

    def _cancel(self, jobs: Sequence[_Job]) -> None:
        """Jobs left in the queue would still be paid for."""
        futures = [job.future for job in jobs if job.future and not job.future.done()]
        for future in futures:
            future.cancel()
        if futures:
            type(futures[0]).wait_multiple(futures, timeout=min(2.0, self.limits.timeout))
