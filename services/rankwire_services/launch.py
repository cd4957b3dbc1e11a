"""Runs services, each on a thread of its own, until a signal or the first failure."""

import gc
import ipaddress
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import takewhile
from typing import TYPE_CHECKING

from rankwire.columns.pages import keep_freed_memory
from rankwire.errors import RankwireError
from rankwire_services.config import Config

if TYPE_CHECKING:
    from rankwire_services.runtime.context import Context

_MODULES = {
    "processor": "rankwire_services.processor.app",
    "worker": "rankwire_services.worker.worker",
    "gateway": "rankwire_services.gateway.service",
}
SERVICES = tuple(_MODULES)


def listen(host: str, port: int, *, guard: Config | None) -> socket.socket:
    """Bind the port. With `guard`, an address other than loopback needs a token."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if guard and not guard.token and not is_loopback(address[0]):
            raise RankwireError(
                f"On {host}, other machines could write to the leagues. Set RANKWIRE_TOKEN to a "
                "long random secret, or leave out --host."
            )
        return socket.create_server(address, family=family, backlog=4096)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise RankwireError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --port or --host."
        ) from None


def is_loopback(address: str | int) -> bool:
    return ipaddress.ip_address(address).is_loopback


def run(
    context: "Context",
    services: Collection[str],
    listener: socket.socket,
    when_ready: Callable[[], None],
) -> None:
    """Block until all have stopped, and raise what the first to fail raised."""
    jobs: list[Callable[[], None]] = [partial(_once_ready, context, when_ready)]
    for service in services:
        context.expect(service)
        serve = import_module(_MODULES[service]).run
        if service == "gateway":
            jobs.append(partial(serve, context, listener))
        else:
            jobs.append(partial(_once_prepared, context, partial(serve, context)))
    if "gateway" not in services:
        jobs.append(partial(import_module(_MODULES["gateway"]).run_probes, context, listener))
    jobs.append(partial(_prepare, context, services))

    def guarded(job: Callable[[], None]) -> None:
        try:
            job()
        except BaseException:
            context.stopping.set()
            raise

    # A thread that wants the GIL back after I/O waits this long for a busy one.
    sys.setswitchinterval(0.001)
    keep_freed_memory()
    with _stopped_by_signals(context.stopping), ThreadPoolExecutor(len(jobs)) as threads:
        running = [threads.submit(guarded, job) for job in jobs]
        while not context.stopping.is_set():
            time.sleep(0.05)  # Not `wait`: a signal's handler could deadlock on its lock.
    context.log.close()
    for job in running:
        job.result()


def _prepare(context: "Context", services: Collection[str]) -> None:
    from rankwire_services.runtime import warm_up

    steps = warm_up.steps(
        fetches=bool(context.config.kafka) and "processor" in services,
        ranks=set(services) != {"processor"},
        answers="gateway" in services,
    )
    next(steps)()
    # A fetch makes thousands of short-lived objects, which need no collecting. A much higher
    # threshold would make each collection a pause that requests feel.
    gc.freeze()
    gc.set_threshold(10_000, 20, 100)
    context.prepare()
    # Nobody may ever need the rest, so it must hold up neither the start nor the stop.
    rest = takewhile(lambda _: not context.stopping.is_set(), steps)
    threading.Thread(target=lambda: [step() for step in rest], name="warm-up").start()
    context.follow_failovers()


def _once_prepared(context: "Context", job: Callable[[], None]) -> None:
    while not context.stopping.is_set():
        if context.prepared.wait(0.1):
            return job()
    return None


def _once_ready(context: "Context", job: Callable[[], None]) -> None:
    while not context.stopping.wait(0.02):
        if not context.problems():
            return job()
    return None


@contextmanager
def _stopped_by_signals(stopping: threading.Event) -> Iterator[None]:
    """The first SIGINT or SIGTERM asks for a clean stop; a second one ends the process."""
    numbers = (signal.SIGINT, signal.SIGTERM)

    def stop(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        stopping.set()

    earlier = [signal.signal(number, stop) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, earlier, strict=True):
            signal.signal(number, handler)
