"""Runs the gateway, or only its probes."""

import asyncio
import contextlib
import resource
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import uvicorn
import uvloop
from litestar.types import ASGIApp

from rankwire_services.gateway.app import application, probe_application
from rankwire_services.gateway.state import Gateway
from rankwire_services.runtime.context import Context

_TICK_SECONDS = 0.25
_OPEN_FILES = 16_384


def run(context: Context, listener: socket.socket) -> None:
    """Serve on a bound socket until `context.stopping` is set. For any thread."""
    # Each subscriber holds a socket, and the usual limit is 1,024.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
    uvloop.run(_serve_gateway(context, listener))


def run_probes(context: Context, listener: socket.socket) -> None:
    """As `run`, but only /healthz, /readyz and /metrics, for a processor or a worker."""
    uvloop.run(_serve(probe_application(Gateway(context)), context, listener, lambda: None))


async def _serve_gateway(context: Context, listener: socket.socket) -> None:
    loop, gateway = asyncio.get_running_loop(), Gateway(context)
    loop.set_default_executor(ThreadPoolExecutor(32, "gateway"))
    threading.Thread(target=gateway.commits.listen, args=[loop], daemon=True).start()

    def tick() -> None:
        context.progressed("gateway")
        gateway.tick()

    try:
        await _serve(application(gateway), context, listener, tick)
    finally:
        gateway.senders.shutdown(wait=False, cancel_futures=True)


async def _serve(
    app: ASGIApp, context: Context, listener: socket.socket, tick: Callable[[], None]
) -> None:
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        while not serving.done():
            server.should_exit = context.stopping.is_set()
            tick()
            await asyncio.wait([serving], timeout=_TICK_SECONDS)
        serving.result()
    finally:
        context.stopping.set()
