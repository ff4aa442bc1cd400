"""Sees a batch of jobs through the service, so that none is paid for twice or left out of account.

A job is sent again only if the service has said that it did not run it. One that has an id is
followed by that id, and one whose id was lost on the way is sought by its label.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import count
from typing import Any, TypeVar

from pyqboost.hardware.account import Account
from pyqboost.hardware.sapi import Connection, Fault, Message
from pyqboost.samplers import SolverError

T = TypeVar("T")

_JOBS_A_SUBMISSION, _JOBS_A_POLL = 20, 100
# In seconds. A request gets some time even past the deadline, for it may be a cancellation.
_SHORTEST_REQUEST, _LONGEST_WAIT = 5.0, 86_400.0


class State(Enum):
    UNSENT = auto()  # or refused, or failed: it has cost nothing
    UNCERTAIN = auto()  # sent, but no id came back
    QUEUED = auto()
    ENDED = auto()


@dataclass
class Job:
    label: str
    seconds: float
    body: str = ""
    state: State = State.UNSENT
    id: str = ""
    tries: int = 0
    fault: Fault | None = None
    answer: Any = None


@dataclass(frozen=True)
class Limits:
    budget: float
    timeout: float
    retries: int
    retry_delay: float

    def delay(self, tries: int, fault: Fault | None = None) -> float:
        asked = fault.retry_after if fault else 0
        return min(max(self.retry_delay * 2 ** (tries - 1), asked), self.timeout, _LONGEST_WAIT)

    def check(self, fault: Fault, tries: int) -> None:
        """Raise unless the fault deserves another try."""
        if not fault.transient or tries > self.retries:
            after = f" after {tries} tries" * (tries > 1)
            raise SolverError(f"D-Wave's service failed{after}: {fault}") from None

    def retrying(self, request: Callable[[], T]) -> T:
        """For a request that costs nothing."""
        for tries in count(1):
            try:
                return request()
            except Fault as fault:
                self.check(fault, tries)
                time.sleep(self.delay(tries, fault))
        raise AssertionError


def _groups(jobs: Sequence[Job], size: int) -> Iterator[Sequence[Job]]:
    return (jobs[start : start + size] for start in range(0, len(jobs), size))


class Batch:
    """`decode` turns a finished job's message into its answer and the seconds charged, if known."""

    def __init__(
        self,
        jobs: Sequence[Job],
        connection: Connection,
        account: Account,
        limits: Limits,
        decode: Callable[[Message], tuple[Any, float | None]],
    ) -> None:
        self._jobs, self._connection, self._decode = jobs, connection, decode
        self._account, self._limits = account, limits
        self._timeout = min(limits.timeout, connection.config.polling_timeout or limits.timeout)
        self._deadline = time.monotonic() + self._timeout
        self._failed: set[str] = set()
        self._unclaimed: list[str] = []  # ids from a reply that could not be matched to its jobs

    def run(self) -> None:
        """Give every job its answer, or cancel what is left and raise."""
        try:
            while any(job.answer is None for job in self._jobs):
                self._send()
                self._collect(self._await_news())
        except BaseException as error:
            if loose_ends := self._cancel():
                if isinstance(error, SolverError):
                    error.args = (f"{error}; {loose_ends}",)
                else:
                    error.add_note(loose_ends)
            raise

    def _in(self, state: State) -> list[Job]:
        return [job for job in self._jobs if job.state is state]

    def _remaining(self) -> float:
        return min(max(0.0, self._deadline - time.monotonic()), _LONGEST_WAIT)

    def _request_time(self) -> float:
        return self._remaining() + _SHORTEST_REQUEST

    def _wait(self, seconds: float, fault: Fault | None = None) -> None:
        if not self._remaining():
            cause = f"; the last fault was {fault}" if fault else ""
            raise SolverError(
                f"a job had no answer within the timeout of {self._timeout:g} s{cause}"
            )
        time.sleep(min(seconds, self._remaining()))

    def _record(self, job: Job, message: Message) -> None:
        job.id, job.state, job.fault = message["id"], State.QUEUED, None
        if message["status"] == "COMPLETED":
            job.state = State.ENDED
        elif message["status"] == "CANCELLED":
            job.state, job.fault = State.ENDED, Fault(f"the job {job.id} was cancelled elsewhere")
        elif message["status"] == "FAILED":
            self._failed.add(job.id)
            text = str(message.get("error_message", "a job failed"))
            job.state, job.fault = State.UNSENT, Fault(text, transient="offline" in text.lower())

    def _check_jobs(self) -> None:
        for job in self._jobs:
            if job.fault:
                self._limits.check(job.fault, job.tries)

    def _send(self) -> None:
        """Submit every job before waiting for any."""
        while group := self._in(State.UNSENT)[:_JOBS_A_SUBMISSION]:
            worst = max(group, key=lambda job: job.tries)
            if worst.fault:
                self._wait(self._limits.delay(worst.tries, worst.fault), worst.fault)
            self._submit(group)
            self._resolve_uncertain()
            self._check_jobs()

    def _submit(self, group: Sequence[Job]) -> None:
        for job in group:
            job.state, job.tries = State.UNCERTAIN, job.tries + 1
        try:
            messages = self._connection.submit([job.body for job in group], self._request_time())
            if len(messages) != len(group):
                named = [message["id"] for message in messages if "id" in message]
                self._unclaimed += named
                raise Fault(f"the reply to {len(group)} jobs names {len(named)}")
            faults = [Fault.within(message) for message in messages]
        except Fault as shared:
            messages, faults = [{}] * len(group), [shared] * len(group)
        for job, message, fault in zip(group, messages, faults, strict=True):
            if fault is None:
                self._record(job, message)
            else:
                job.state, job.fault = State.UNSENT if fault.refused else State.UNCERTAIN, fault

    def _seek_uncertain(self) -> bool:
        """Whether the service answered the search."""
        with suppress(Fault):
            for job in self._in(State.UNCERTAIN):
                for message in self._connection.find(job.label, self._request_time()):
                    # An earlier try that failed has the same label.
                    if message["id"] not in self._failed and job.state is State.UNCERTAIN:
                        self._record(job, message)
            return True
        return False

    def _resolve_uncertain(self) -> None:
        """Not finding a job proves nothing, for the request may yet be on its way.

        The exception is 503, by which the service says that it did not take the request. A gateway
        may say so too late, so it is believed only once a search has succeeded and found nothing.
        """
        for tries in count(1):
            searched = self._seek_uncertain()
            for job in self._in(State.UNCERTAIN):
                if searched and job.fault and job.fault.code == 503:
                    job.state = State.UNSENT
            if not (lost := self._in(State.UNCERTAIN)):
                return
            if tries > self._limits.retries:
                raise SolverError(f"D-Wave's service failed: {lost[0].fault}")
            self._wait(self._limits.delay(tries), lost[0].fault)

    def _poll(self, queued: Sequence[Job], wait: float) -> dict[str, Message]:
        # A long poll must end in good time, and must not hold up the news of other groups.
        wait = min(wait, self._remaining(), (self._connection.config.request_timeout or wait) / 2)
        held = int(wait) if len(queued) <= _JOBS_A_POLL else 0
        news = {}
        for group in _groups(queued, _JOBS_A_POLL):
            ids = [job.id for job in group]
            for message in self._connection.poll(ids, held, self._request_time()):
                if fault := Fault.within(message):
                    raise fault
                news[message["id"]] = message
        return news

    def _await_news(self) -> dict[str, Message]:
        """Poll until a job leaves the queue, and return the last statuses by id."""
        schedule, queued = self._connection.config.polling_schedule, self._in(State.QUEUED)
        interval, failures = getattr(schedule, "backoff_min", 0.05), 0
        while queued:
            start = time.monotonic()
            try:
                news = self._poll(queued, getattr(schedule, "wait_time", None) or 0)
            except Fault as fault:
                failures += 1
                # Jobs outlast an outage of the service, in which we could not cancel them anyway.
                if fault.code < 500:
                    self._limits.check(fault, failures)
                self._wait(self._limits.delay(min(failures, 6), fault), fault)
                continue
            for job in queued:
                if job.id in news:
                    self._record(job, news[job.id])
            self._check_jobs()
            if len(self._in(State.QUEUED)) < len(queued):
                return news
            self._wait(max(getattr(schedule, "pause", 0), start + interval - time.monotonic(), 0))
            growth = getattr(schedule, "backoff_base", 1.3)
            interval, failures = min(interval * growth, getattr(schedule, "backoff_max", 1)), 0
        return {}

    def _collect(self, news: dict[str, Message]) -> None:
        for job in self._in(State.ENDED):
            if job.answer is None:
                job.answer, charged = self._limits.retrying(partial(self._answer, job, news))
                if charged is not None:
                    self._account.settle(job.seconds, charged, self._limits.budget)

    def _answer(self, job: Job, news: dict[str, Message]) -> tuple[Any, float | None]:
        message = news.pop(job.id, {})
        if "answer" not in message:
            message = self._connection.download(job.id, self._request_time())
        try:
            return self._decode(message)
        except Exception as error:
            raise Fault(
                f"the answer to {job.id} is unreadable: {error!r}", transient=True
            ) from None

    def _cancel(self) -> str:
        """Jobs left in the queue would still be paid for. Says what the user may have to see to."""
        self._deadline = time.monotonic()
        self._seek_uncertain()
        left = list(dict.fromkeys(self._unclaimed + [job.id for job in self._in(State.QUEUED)]))

        def cancel_left() -> None:
            while ids := left[:_JOBS_A_POLL]:
                for message in self._connection.cancel(ids, self._request_time()):
                    # A job that has begun or ended is past cancelling, which is no fault.
                    if (fault := Fault.within(message)) and fault.code and fault.transient:
                        raise fault
                del left[: len(ids)]

        with suppress(SolverError):
            self._limits.retrying(cancel_left)
        notes = {
            "could not be cancelled": left,
            "may have been taken, so count as spent and were not sent again": [
                repr(job.label) for job in self._in(State.UNCERTAIN)
            ],
            "have answers that were not downloaded": [
                job.id for job in self._in(State.ENDED) if job.answer is None and not job.fault
            ],
        }
        return "; ".join(
            f"these jobs {what}: {', '.join(names)}" for what, names in notes.items() if names
        )
