"""Requests to D-Wave's Solver API, one at a time, and what their failures mean.

They go through Ocean's HTTP session but not its futures. A future cannot be cancelled once a poll
has failed, does not say which request failed, and holds its client open for a whole long poll.
"""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

Message = dict[str, Any]


class Fault(Exception):
    """A failed request or job. Unlike the original error, it does not hold the token.

    Attributes
    ----------
    code : int
        The HTTP status, or 0.
    transient : bool
        Whether a later try may succeed.
    refused : bool
        Whether the service certainly took no job. A gateway's 5xx may come after it took one.
    retry_after : float
        The seconds that the service asked us to wait.
    """

    def __init__(self, text: str, code: int = 0, transient: bool = False) -> None:
        if code == 401:
            text = "the API token is missing or was refused; set DWAVE_API_TOKEN"
        super().__init__(text + f" (HTTP {code})" * bool(code))
        self.code, self.retry_after = code, 0.0
        self.transient = transient or code in (408, 429) or code >= 500
        self.refused = 400 <= code < 500 and code != 408

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        from dwave.cloud.api.exceptions import RequestTimeout, ResourceBadResponseError
        from dwave.cloud.exceptions import ProblemUploadError
        from requests.exceptions import ChunkedEncodingError, ConnectionError, Timeout
        from urllib3.exceptions import ConnectTimeoutError, NewConnectionError

        if isinstance(error, ProblemUploadError) and error.__cause__:
            return cls.of(error.__cause__)
        response = getattr(error, "response", None)
        code = getattr(response, "status_code", None) or getattr(error, "error_code", None) or 0
        lost = ConnectionError, ChunkedEncodingError, Timeout, RequestTimeout
        garbled = ResourceBadResponseError, json.JSONDecodeError
        text = f"{type(error).__name__}: {str(error)[:300]}"
        fault = cls(text, code, isinstance(error, (*lost, *garbled)))
        # Only this request's own cause will do: the wider context may hold an earlier failure.
        cause = error.__cause__ if isinstance(error, RequestTimeout) else error
        reason = getattr(cause.args[0], "reason", None) if cause and cause.args else None
        fault.refused |= isinstance(reason, ConnectTimeoutError | NewConnectionError)
        if (wait := getattr(response, "headers", {}).get("Retry-After", "")).isdecimal():
            fault.retry_after = float(wait)
        return fault

    @classmethod
    def within(cls, message: Message) -> "Fault | None":
        """The error that a reply gives in place of one job's status."""
        if "id" in message and "status" in message:
            return None
        if not isinstance(code := message.get("error_code"), int):
            return cls("a reply names no job", transient=True)
        return cls(str(message.get("error_msg")), code)


@contextmanager
def as_faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise Fault.of(error) from None


class Connection:
    """For one thread at a time. Every method may raise `Fault`, and none tries twice."""

    def __init__(self, config: Any) -> None:
        from dwave.cloud.api.client import SolverAPIClient

        self.config = config
        self._session = SolverAPIClient.from_config(
            config, retry={"total": 0}, cache={"enabled": False}
        ).session

    def close(self) -> None:
        self._session.close()

    def _request(self, verb: str, path: str, seconds: float, **options: Any) -> list[Message]:
        self._session.set_accept(
            media_type=f"application/vnd.dwave.sapi.{'problem' if path else 'problems'}+json",
            accept_version="~=3.0",
            ask_version="3.0.0",
        )
        timeout = min(seconds, self.config.request_timeout or seconds)
        with as_faults():
            response = self._session.request(verb, f"problems/{path}", timeout=timeout, **options)
            # A cancellation may be acknowledged with no body.
            reply = json.loads(response.text or ("[]" if verb == "DELETE" else ""))
        messages = reply if isinstance(reply, list) else [reply]
        return [message if isinstance(message, dict) else {} for message in messages]

    def submit(self, bodies: Sequence[str], seconds: float) -> list[Message]:
        data, headers = f"[{','.join(bodies)}]".encode(), {"Content-Type": "application/json"}
        if self.config.compress_qpu_problem_data:
            data, headers["Content-Encoding"] = zlib.compress(data), "deflate"
        return self._request("POST", "", seconds, data=data, headers=headers)

    def poll(self, ids: Sequence[str], wait: int, seconds: float) -> list[Message]:
        """The service holds its reply for up to `wait` seconds, until one of the jobs ends."""
        query = {"id": ",".join(ids), "timeout": wait or None}
        return self._request("GET", "", seconds, params=query)

    def find(self, label: str, seconds: float) -> list[Message]:
        """An empty list means that the service knows no such job, and never that it cannot say."""
        reply = self._request("GET", "", seconds, params={"label": label})
        found = [own for own in reply if own.get("label") == label and not Fault.within(own)]
        if not found and (fault := next(filter(None, map(Fault.within, reply)), None)):
            raise fault
        return found

    def download(self, id: str, seconds: float) -> Message:
        return next(iter(self._request("GET", f"{id}/", seconds)), {})

    def cancel(self, ids: Sequence[str], seconds: float) -> list[Message]:
        return self._request("DELETE", "", seconds, json=list(ids))
