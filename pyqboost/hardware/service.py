"""One of D-Wave's solvers: its limits, the cost of a job, and problems and answers on the wire."""

import json
import logging
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import methodcaller
from typing import Any

import dimod

from pyqboost._arguments import check_integer, check_real
from pyqboost.hardware.account import Account
from pyqboost.hardware.jobs import Batch, Job, Limits, State
from pyqboost.hardware.sapi import Connection, Fault, Message, as_faults

_TOKENS = re.compile(r"""(token['"]?\s*[=:]\s*['"])[^'"]+""", re.IGNORECASE)

# A QPU's estimate is only typical, and it is all that we learn of a job whose answer is lost.
_MARGIN = 1.05

Settings = dict[str, Any]


def _hide_tokens(record: logging.LogRecord) -> bool:
    """The client's debug log holds its whole configuration."""
    record.msg, record.args = _TOKENS.sub(r"\1***", record.getMessage()), None
    return True


def _open_sampler(kind: type[Any], config: Settings) -> Any:
    # A constructor that fails leaves its client's threads running, so we keep the object.
    sampler = object.__new__(kind)
    try:
        sampler.__init__(**config)
    except BaseException as error:
        if hasattr(sampler, "client"):
            sampler.close()
        if not isinstance(error, Exception):
            raise
        # The error for a token that is no valid header would spell it out.
        if isinstance(error, ValueError) and re.search("token|header value", str(error)):
            raise Fault("", 401) from None
        raise Fault.of(error) from None
    return sampler


class Service:
    """Looks like a structured sampler to the mappings, but takes all their jobs at once.

    Ocean's sampler chooses the solver, and its client uploads the hybrid solver's files.
    """

    def __init__(self, hybrid: bool, config: Settings, account: Account, limits: Limits) -> None:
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
        self._sampler = limits.retrying(partial(_open_sampler, kind, config))
        self._solver = self._sampler.solver
        self._solver.return_matrix = True
        self._idle: list[Connection] = []
        self.properties = self._sampler.properties
        self.parameters = {**self._solver.parameters, "label": []}
        if not hybrid:
            self.nodelist, self.edgelist = self._sampler.nodelist, self._sampler.edgelist

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self._sampler.close()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        """Threads that share the service each get one of their own."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = Connection(self._sampler.client.config)
        try:
            yield connection
        finally:
            self._idle.append(connection)

    def _split(self, model: Any, settings: Settings) -> list[tuple[Settings, float]]:
        """Each job's settings and estimated seconds, within the solver's limits."""
        if self._hybrid:
            asked = check_real("time_limit", settings.get("time_limit") or 0)
            seconds = max(asked, float(self._sampler.min_time_limit(model)))
            return [({**settings, "time_limit": seconds}, seconds)]
        left = check_integer("num_reads", settings["num_reads"], 1)
        one, two = (
            self._solver.estimate_qpu_access_time(len(model), **{**settings, "num_reads": k})
            for k in (1, 2)
        )
        each, longest = two - one, self.properties.get("problem_run_duration_range", (0, 1e6))[1]
        if not (each > 0 and one <= 0.95 * longest):
            raise ValueError("with these settings, even one read is outside the solver's run limit")
        most = min(self.properties["num_reads_range"][1], int((0.95 * longest - one) / each) + 1)
        counts = [most] * (left // most) + [left % most] * bool(left % most)
        return [
            ({**settings, "num_reads": k}, _MARGIN * (one + (k - 1) * each) / 1e6) for k in counts
        ]

    def _upload(self, model: Any) -> str:
        with model.to_file(version=2) as file, as_faults():
            return self._solver.upload_bqm(file).result()

    def _encode(self, model: Any, settings: Settings, label: str) -> str:
        from dwave.cloud.coders import encode_problem_as_qp, encode_problem_as_ref

        if self._hybrid:
            data = encode_problem_as_ref(self.limits.retrying(partial(self._upload, model)))
        else:
            terms = dict(model.linear), dict(model.quadratic), model.offset
            data = encode_problem_as_qp(self._solver, *terms, undirected_biases=True)
            settings = self._solver.reformat_parameters("ising", settings, self.properties)
        body = {
            "solver": self._solver.identity.dict(),
            "type": "bqm" if self._hybrid else "ising",
            "data": data,
            "params": settings,
            "label": label,
        }
        return json.dumps(body, default=methodcaller("tolist"))

    def _decode(self, message: Message) -> tuple[dimod.SampleSet, float | None]:
        answer = self._solver.decode_response(message)
        if self._hybrid:
            samples = answer["sampleset"]
            microseconds = samples.info.get("charge_time")
        else:
            qubits = answer["active_variables"]
            samples = dimod.SampleSet.from_samples(
                (answer["solutions"][:, qubits], qubits.tolist()),
                "SPIN",
                answer["energies"],
                num_occurrences=answer.get("num_occurrences"),
            )
            microseconds = answer.get("timing", {}).get("qpu_access_time")
        samples.info["problem_id"] = message["id"]
        return samples, None if microseconds is None else check_real("time", microseconds) / 1e6

    def sample_all(self, models: Sequence[Any], settings: Settings) -> list[dimod.SampleSet]:
        """Sample Ising models. All the jobs fit in the budget, or none is sent."""
        if unknown := sorted(settings.keys() - self.parameters.keys()):
            raise ValueError(f"this solver has no parameter {unknown[0]!r}")
        settings = dict(settings)
        title = settings.pop("label", None) or "pyqboost"
        plans = [
            (k, own, Job(f"{title} {uuid.uuid4().hex}", seconds))
            for k, model in enumerate(models)
            for own, seconds in self._split(model, settings)
        ]
        jobs = [job for *_, job in plans]
        self._account.reserve(sum(job.seconds for job in jobs), len(jobs), self.limits.budget)
        try:
            for k, own, job in plans:
                job.body = self._encode(models[k], own, job.label)
            with self._connection() as connection:
                Batch(jobs, connection, self._account, self.limits, self._decode).run()
        finally:
            free = [job.seconds for job in jobs if job.state is State.UNSENT]
            self._account.refund(sum(free), len(free))
        answers: list[list[dimod.SampleSet]] = [[] for _ in models]
        for k, _, job in plans:
            answers[k].append(job.answer)
        return [dimod.concatenate(parts) if len(parts) > 1 else parts[0] for parts in answers]
