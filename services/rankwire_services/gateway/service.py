"""Runs the gateway."""

import asyncio
import contextlib
import resource
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import uvicorn
import uvloop

from rankwire_services.gateway import games
from rankwire_services.gateway.app import application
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
    uvloop.run(_serve(context, listener))


async def _serve(context: Context, listener: socket.socket) -> None:
    loop, gateway = asyncio.get_running_loop(), Gateway(context)
    loop.set_default_executor(ThreadPoolExecutor(32, "gateway"))
    config = uvicorn.Config(
        application(gateway),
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
    threading.Thread(target=gateway.commits.listen, args=[loop], daemon=True).start()
    threading.Thread(target=_warm_up, args=[context]).start()
    try:
        while not serving.done():
            server.should_exit = context.stopping.is_set()
            context.progressed("gateway")
            gateway.tick()
            await asyncio.wait([serving], timeout=_TICK_SECONDS)
        serving.result()
    finally:
        context.stopping.set()
        gateway.senders.shutdown(wait=False, cancel_futures=True)


def _warm_up(context: Context) -> None:
    """After the process is ready, which must not wait for it."""
    while not context.stopping.wait(_TICK_SECONDS):
        if context.prepared.is_set():
            return games.warm_up()
    return None
