"""The Faust app: one agent whose stream is of whole fetches, and the timers beside it.

All that leans on Faust stands here. Its own consumer hands over one record at a time, and commits
past any whose agent fails, so the agent's channel reads from our Log instead. The same app thus
runs on Kafka and embedded.
"""

import asyncio
import logging
import tempfile
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from typing import Any

import faust
from faust.app.base import BootStrategy

from rankwire_services.log.protocol import Fetch
from rankwire_services.processor.processor import Processor
from rankwire_services.processor.rebuilds import Rebuilds
from rankwire_services.processor.watch import Watch
from rankwire_services.runtime.context import Context

_WATCH_SECONDS = 1.0


class _AgentsOnly(BootStrategy):
    enable_kafka = False
    enable_web = False
    enable_sensors = False


class _App(faust.App):
    BootStrategy = _AgentsOnly
    logger = logging.getLogger("faust.app")

    async def _wait_for_table_recovery_completed(self) -> bool:
        """Timers start after this. The state is in Redis, so there is no table to wait for."""
        return False

    async def on_shutdown(self) -> None:
        # A stream builds Faust's consumer even though it is off. Never started, it is never
        # stopped either, and its thread's event loop would print a traceback as Python exits.
        self.consumer._thread.thread_loop.close()  # type: ignore[attr-defined]


class _Fetches(faust.Channel[Any]):
    """A channel that fetches only when its agent is ready, so that a seek leaves nothing queued."""

    fetch: Callable[[], Awaitable[Fetch]]

    def clone(self, **options: Any) -> Any:
        twin: Any = super().clone(**options)
        twin.fetch = self.fetch
        return twin

    async def __anext__(self) -> Any:
        return await self.fetch()


def run(context: Context) -> None:
    """Process events until `context.stopping`; then finish the batch and leave the group."""
    # One thread does all of the processor's work, in turn, so that none of it needs a lock.
    with (
        closing(Processor(context)) as processor,
        closing(Rebuilds(context.log)) as rebuilds,
        ThreadPoolExecutor(1, "processor") as thread,
        tempfile.TemporaryDirectory() as scratch,
    ):
        asyncio.run(_serve(context, processor, rebuilds, thread, scratch))
        thread.submit(processor.finish).result()


async def _serve(
    context: Context, processor: Processor, rebuilds: Rebuilds, thread: Executor, scratch: str
) -> None:
    loop, watch = asyncio.get_running_loop(), Watch(context)
    failures: list[Exception] = []

    def guarded(step: Callable[..., Any], *arguments: Any) -> Any:
        # Faust would log a failure and go on to the next fetch, as if this one had been applied.
        try:
            return None if failures else step(*arguments)
        except Exception as error:
            failures.append(error)
            context.stopping.set()

    def in_turn(step: Callable[..., Any], *arguments: Any) -> Awaitable[Any]:
        return loop.run_in_executor(thread, guarded, step, *arguments)

    async def aside(step: Callable[..., None], *arguments: Any) -> None:
        """Wait for the log on another thread, so that no event does."""
        await asyncio.to_thread(guarded, context.riding_outages()(step), *arguments)

    app = _App(f"{context.config.prefix}-processor", datadir=scratch, web_enabled=False, loop=loop)
    fetches = _Fetches(app, loop=loop)

    async def fetch() -> Fetch:
        return await in_turn(processor.fetch) or Fetch()

    fetches.fetch = fetch

    @app.agent(fetches)
    async def rate(stream: faust.StreamT[Fetch]) -> None:
        async for fetched in stream:
            await in_turn(processor.process, fetched)

    @app.timer(context.config.rebuild_seconds)
    async def request_rebuilds() -> None:
        await aside(rebuilds.read)
        await aside(rebuilds.request, await in_turn(processor.versions))

    @app.timer(_WATCH_SECONDS)
    async def check_progress() -> None:
        await aside(watch.check, await in_turn(processor.progress))

    await app.start()
    await asyncio.to_thread(context.stopping.wait)
    await app.stop()
    if failures:
        raise failures[0]
