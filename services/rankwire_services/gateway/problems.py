"""Every error as `application/problem+json`."""

from http import HTTPStatus
from typing import Any

import msgspec
import orjson
import structlog
from litestar import Request, Response
from litestar.exceptions import HTTPException, ValidationException

from rankwire.answers.responses import Problem
from rankwire.errors import ConvergenceError, NotFoundError, RankwireError, UnavailableError
from rankwire_services.errors import OUTAGES, CorruptError, FatalError, LogUnavailableError

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}

logger = structlog.get_logger()


def problem(status: int, detail: str, **more: Any) -> Response[Any]:
    body = Problem(status, HTTPStatus(status).phrase, detail, **more)
    return Response(
        orjson.dumps(msgspec.to_builtins(body)),
        status_code=status,
        media_type=MEDIA_TYPE,
        headers=_HEADERS.get(status),
    )


def unavailable(request: Request[Any, Any, Any], detail: str) -> Response[Any]:
    """A 503 or, for a subscriber, a stream that ends at once.

    A browser's EventSource gives up for good on any status but 200. When a stream ends, it tries
    again and keeps its place.
    """
    subscribes = "text/event-stream" in request.headers.get("accept", "")
    if subscribes and request.scope["path"].endswith("/stream"):
        events = f"retry: 1000\n: {detail}\n\n"
        return Response(events, status_code=200, media_type="text/event-stream")
    return problem(503, detail)


def explain(request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    """The answer to a request that raised `error`. It never repeats a server's own words."""
    if isinstance(error, ValidationException) and isinstance(error.extra, list):
        faults = (f"{each['key']} is not valid: {each['message']}." for each in error.extra)
        return problem(400, " ".join(faults))
    if isinstance(error, HTTPException):
        response = problem(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, (*OUTAGES, FatalError)):
        logger.warning("a server is unavailable", cause=str(error))
        server = "Kafka" if isinstance(error, LogUnavailableError) else "Redis"
        server = "A server" if isinstance(error, FatalError) else server
        return unavailable(request, f"{server} is unavailable. It is safe to try again.")
    if isinstance(error, ConvergenceError | CorruptError):
        return problem(500, str(error))
    if isinstance(error, UnavailableError):
        return unavailable(request, str(error))
    if isinstance(error, RankwireError):
        return problem(404 if isinstance(error, NotFoundError) else 400, str(error))
    logger.error("a request failed", path=request.scope["path"], exc_info=error)
    return problem(500, "The gateway failed. Its log has the cause.")
