"""Calls to the gateway at RANKWIRE_URL, with its errors as RankwireError."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx
import orjson

from rankwire.errors import NotFoundError, RankwireError, UnavailableError
from rankwire.ids import check_league


@cache
def _client() -> httpx.Client:
    token = os.environ.get("RANKWIRE_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):  # The client's own error would show it.
        raise RankwireError("RANKWIRE_TOKEN may hold only printable ASCII.")
    return httpx.Client(
        base_url=os.environ.get("RANKWIRE_URL", "http://127.0.0.1:7400"),
        headers={"Authorization": f"Bearer {token}"} if token else {},
        timeout=httpx.Timeout(300, connect=5),
    )


def league_path(league: str, route: str) -> str:
    return f"/v1/leagues/{check_league(league)}/{route}"


@contextmanager
def stream(method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
    """Yield a successful response whose body is not yet read. Takes httpx's arguments."""
    try:
        with _client().stream(method, path, **request) as response:
            if not response.is_success:
                raise _error(response)
            yield response
    except httpx.TransportError as error:
        raise UnavailableError(
            f"Cannot reach the gateway at {_client().base_url.copy_with(userinfo=b'')} ({error}). "
            "Start one with `rankwire up`, or set RANKWIRE_URL."
        ) from None


def get(path: str, **parameters: Any) -> Any:
    """Return a route's JSON. Parameters that are None are left out."""
    given = {name: value for name, value in parameters.items() if value is not None}
    with stream("GET", path, params=given) as response:
        return orjson.loads(response.read())


def post(path: str, **parameters: Any) -> Any:
    """Post to a route that takes no body, and return its JSON."""
    with stream("POST", path, params=parameters) as response:
        return orjson.loads(response.read())


def post_events(events: list[bytes], *, wait: bool) -> Any:
    """Send events, each as JSON, in one body of at most 16 MB. Return the gateway's receipt."""
    request = {"content": b"\n".join(events), "headers": {"Content-Type": "application/x-ndjson"}}
    try:
        with stream("POST", "/v1/events", params={"wait": wait}, **request) as response:
            return orjson.loads(response.read())
    except _AllRejectedError as error:
        return error.receipt


class _AllRejectedError(RankwireError):
    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem["detail"])
        self.receipt = problem


def _error(response: httpx.Response) -> RankwireError:
    body = response.read()
    is_problem = response.headers.get("content-type", "").startswith("application/problem+json")
    problem = orjson.loads(body) if is_problem else {}
    if problem.get("rejected"):
        return _AllRejectedError(problem)
    kinds = {404: NotFoundError, 502: UnavailableError, 503: UnavailableError}
    fallback = f"{response.url.copy_with(userinfo=b'')} answered {response.status_code}."
    return kinds.get(response.status_code, RankwireError)(problem.get("detail", fallback))
