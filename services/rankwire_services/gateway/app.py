"""The routes put together, behind the checks that every request passes."""

import asyncio
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from litestar import Litestar, Request, Response, Router, get
from litestar.config.cors import CORSConfig
from litestar.datastructures import Headers, State
from litestar.di import Provide
from litestar.response import File
from litestar.static_files import create_static_files_router
from litestar.types import ASGIApp, Receive, Scope, Send

from rankwire_services.gateway import access, league_routes, metrics, openapi, routes
from rankwire_services.gateway.parameters import answer, refuse_unasked_parameters
from rankwire_services.gateway.problems import explain, problem, unavailable
from rankwire_services.gateway.state import Gateway

WEB = Path(__file__).with_name("web")
_HEADERS = [*access.SAFETY_HEADERS, (b"cache-control", b"no-cache")]


def probe_application(gateway: Gateway) -> ASGIApp:
    return _litestar([routes.get_health, routes.get_readiness, routes.get_metrics], gateway)


def application(gateway: Gateway) -> ASGIApp:
    config = gateway.context.config
    data: list[Any] = [
        routes.post_events,
        routes.get_access,
        routes.get_catalog,
        routes.get_leagues,
        league_routes.ROUTER,
        routes.get_dead_letters,
        routes.resend_dead_letters,
        routes.get_status,
        routes.get_metrics,
    ]
    health = [routes.get_health, routes.get_readiness]

    @cache
    def described() -> dict[str, Any]:
        return openapi.document([*data, *health], _dependencies(gateway))

    @get("/openapi.json", sync_to_thread=True)
    def get_openapi() -> Response[Any]:
        return answer(described())

    @get("/")
    async def get_page() -> File:
        return File(WEB / "index.html", media_type="text/html", content_disposition_type="inline")

    guards = [access.private_reads] if config.private_reads else []
    api: list[Any] = [Router("/", route_handlers=data, guards=guards), *health, get_openapi]
    origins = access.origins(config)
    cors = CORSConfig(origins, ["GET", "POST"], expose_headers=["ETag", "Retry-After"])
    handlers = [
        Router("/", route_handlers=api, before_request=refuse_unasked_parameters),
        create_static_files_router("/static", [WEB]),
        get_page,
    ]
    return _Front(_litestar(handlers, gateway, cors if origins else None), gateway)


def _litestar(handlers: list[Any], gateway: Gateway, cors: CORSConfig | None = None) -> Litestar:
    return Litestar(
        handlers,
        dependencies=_dependencies(gateway),
        state=State({"config": gateway.context.config}),
        cors_config=cors,
        exception_handlers={Exception: explain},
        openapi_config=None,
        logging_config=None,
    )


def _dependencies(gateway: Gateway) -> dict[str, Any]:
    async def the_gateway() -> Gateway:
        return gateway

    return {"gateway": Provide(the_gateway)}


class _Front:
    """Refuses what must not reach a route, adds the safety headers, and counts."""

    def __init__(self, app: Litestar, gateway: Gateway) -> None:
        self._app, self._context = app, gateway.context

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def finish(message: Any) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
                route = scope.get("path_template", "other")
                metrics.REQUESTS.labels(route, message["status"]).inc()
                metrics.REQUEST_SECONDS.labels(route).observe(time.perf_counter() - start)
            await send(message)

        # Route on the path as it was sent: decoded, a team's id could not hold a slash.
        scope["path"] = scope["raw_path"].decode(errors="replace")
        if refusal := self._refusal(scope):
            await refusal.to_asgi_response(None, Request(scope))(scope, receive, finish)
        elif scope.get("method") == "GET" and scope["path"].startswith("/v1/leagues/"):
            await _while_connected(self._app, scope, receive, finish)
        else:
            await self._app(scope, receive, finish)

    def _refusal(self, scope: Any) -> Response[Any] | None:
        headers = Headers(scope["headers"])
        if reason := access.refusal(self._context.config, scope["method"], headers):
            return problem(403, reason)
        if scope["path"].startswith("/v1/") and not self._context.prepared.is_set():
            return unavailable(Request(scope), "The gateway is waiting for Redis and the log.")
        return None


async def _while_connected(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Give up a request whose client hangs up before it is answered: others wait behind it."""

    async def answering(message: Any) -> None:
        watcher.cancel()
        await send(message)

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        patience.reschedule(0)

    with suppress(TimeoutError):
        async with asyncio.timeout(None) as patience:
            watcher = asyncio.create_task(watch())
            try:
                await app(scope, receive, answering)
            finally:
                watcher.cancel()
