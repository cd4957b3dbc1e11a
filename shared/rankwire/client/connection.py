"""Calls to a gateway, as plain JSON. It loads no numpy, so the commands start quickly."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import date
from typing import Any, Self, TypeVar

import httpx
import orjson
from httpx_sse import EventSource
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_before_delay,
    wait_random_exponential,
)

from rankwire.errors import NotFoundError, RankwireError, UnavailableError
from rankwire.ids import check_league

DEFAULT_URL = "http://127.0.0.1:7400"
_TIMEOUT = httpx.Timeout(300, connect=5)
"""The gateway itself waits for up to two minutes, and an export may take longer to start."""
_SILENCE_SECONDS = 30
"""A stream has a heartbeat every five."""
_BACKOFF = wait_random_exponential(multiplier=0.25, max=5)

T = TypeVar("T")


class AccessError(RankwireError):
    """The token is missing, wrong or expired, or does not allow the call."""


class RejectedError(RankwireError):
    """The gateway took none of the events, as none was valid. Sending them again cannot help."""

    def __init__(self, detail: str, receipt: bytes = b"") -> None:
        super().__init__(detail)
        self.receipt = receipt


class _OutageError(UnavailableError):
    """The request may or may not have been carried out."""

    retry_after = 0.0


class _UnreachedError(_OutageError):
    """The request never left."""


def league_path(league: str, route: str = "") -> str:
    return f"/v1/leagues/{check_league(league)}/{route}".removesuffix("/")


class Connection:
    """Safe to share between threads. Every call may raise a RankwireError.

    A call that meets an outage is made again for up to `retry_seconds`, and then raises
    UnavailableError.
    """

    def __init__(self, url: str, token: str | None, retry_seconds: float) -> None:
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):  # httpx's own error would show it.
            raise RankwireError("A token, such as RANKWIRE_TOKEN, may hold only printable ASCII.")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            self._http = httpx.Client(base_url=url, headers=headers, timeout=_TIMEOUT)
            is_valid = self._http.base_url.scheme in ("http", "https")
        except httpx.InvalidURL:
            is_valid = False
        if not is_valid:
            raise RankwireError(f"The gateway's URL must be one such as {DEFAULT_URL}.")
        self._retry_seconds = retry_seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **parameters: Any) -> Any:
        """Any route's JSON. A parameter that is None is left out, and a list repeats its name."""
        return orjson.loads(self.read(path, parameters))

    def read(self, path: str, parameters: Mapping[str, Any]) -> bytes:
        return self._retried(lambda: self._call("GET", path, parameters))

    def post(self, path: str, **parameters: Any) -> Any:
        """Post to a route that takes no body. Once it may have arrived, it is not repeated."""
        answer = self._retried(lambda: self._call("POST", path, parameters), _UnreachedError)
        return orjson.loads(answer)

    def post_events(self, lines: bytes, *, wait: bool, games: bool = False) -> bytes:
        """Send up to 16 MB of JSON Lines, and return the receipt, even if all were rejected."""
        parameters = {"wait": wait, "games": games or None}
        request = {"content": lines, "headers": {"Content-Type": "application/x-ndjson"}}
        # Any other event changes nothing when it is repeated. A delete would also discard what
        # others have sent since.
        outage = _UnreachedError if b'"type":"delete"' in lines else _OutageError
        try:
            return self._retried(
                lambda: self._call("POST", "/v1/events", parameters, **request), outage
            )
        except RejectedError as error:
            return error.receipt

    def download(self, path: str, block_bytes: int | None = None) -> Iterator[bytes]:
        """A long answer in blocks. Only its start is retried."""
        with ExitStack() as stack:
            response = self._retried(lambda: stack.enter_context(self._open("GET", path, {})))
            yield from response.iter_bytes(block_bytes)

    def events(
        self, league: str, parameters: Mapping[str, Any], on_lost: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[str, str]]:
        """Each server-sent event's name and JSON. After the first, it outlasts any outage."""
        path, version, lost = league_path(league, "stream"), "", False

        def subscribe() -> httpx.Response:
            request = {"headers": {"Last-Event-ID": version}, "timeout": _SILENCE_SECONDS}
            return stack.enter_context(self._open("GET", path, parameters, **request))

        while True:
            try:
                with ExitStack() as stack:
                    for event in EventSource(self._retried(subscribe)).iter_sse():
                        if event.data:
                            version, lost = event.id, False
                            yield event.event, event.data
            except UnavailableError:
                if not version:
                    raise
            if not lost:
                on_lost()
            lost = True
            time.sleep(random.uniform(0.5, 1.5))  # So that subscribers do not all return at once.

    def _retried(self, call: Callable[[], T], outage: type[Exception] = _OutageError) -> T:
        stop = stop_before_delay(self._retry_seconds)
        return Retrying(
            stop=stop, wait=_pause, retry=retry_if_exception_type(outage), reraise=True
        )(call)

    def _call(self, method: str, path: str, parameters: Mapping[str, Any], **request: Any) -> bytes:
        with self._open(method, path, parameters, **request) as response:
            return response.read()

    @contextmanager
    def _open(
        self, method: str, path: str, parameters: Mapping[str, Any], **request: Any
    ) -> Iterator[httpx.Response]:
        """Yield a successful response whose body is not yet read."""
        given = {
            name: value.isoformat() if isinstance(value, date) else value
            for name, value in parameters.items()
            if value is not None
        }
        try:
            with self._http.stream(method, path, params=given, **request) as response:
                if not response.is_success:
                    raise _error(response)
                yield response
        except httpx.InvalidURL:
            raise RankwireError("The query is too long for a URL. Ask in parts.") from None
        except httpx.TransportError as error:
            never_left = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise (_UnreachedError if never_left else _OutageError)(
                f"Cannot reach the gateway at {self._http.base_url.copy_with(userinfo=b'')} "
                f"({error}). Start one with `rankwire up`, or set RANKWIRE_URL."
            ) from None


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return _BACKOFF(state) + (error.retry_after if isinstance(error, _OutageError) else 0)


def _error(response: httpx.Response) -> RankwireError:
    body, status = response.read(), response.status_code
    is_problem = response.headers.get("content-type", "").startswith("application/problem+json")
    problem = orjson.loads(body) if is_problem else {}
    detail = problem.get("detail", f"{response.url.copy_with(userinfo=b'')} answered {status}.")
    if status in (429, 502, 503, 504):  # All but 503 come from a proxy.
        outage, asked = _OutageError(detail), response.headers.get("retry-after", "")
        outage.retry_after = float(asked) if asked.isdecimal() else 0
        return outage
    if status == 422 and problem.get("rejected"):
        return RejectedError(detail, body)
    kinds = {401: AccessError, 403: AccessError, 404: NotFoundError}
    return kinds.get(status, RankwireError)(detail)
