"""The Faust app: one agent whose stream is of whole fetches, and the timers beside it.

All that leans on Faust stands here. Its own consumer hands over one record at a time, and commits
past any whose agent fails, so the agent's channel reads from our Log instead. The same app thus
runs on Kafka and embedded.
"""

import asyncio
import logging
import tempfile
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import faust
from faust.app.base import BootStrategy

from rankwire_services.processor.processor import Processor
from rankwire_services.runtime.context import Context
from rankwire_services.runtime.log import Fetch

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
    processor = Processor(context)
    # One thread does all of the processor's work, in turn, so that none of it needs a lock.
    with ThreadPoolExecutor(1, "processor") as thread, tempfile.TemporaryDirectory() as scratch:
        try:
            asyncio.run(_serve(context, processor, thread, scratch))
            thread.submit(processor.finish).result()
        finally:
            thread.submit(processor.close).result()


async def _serve(
    context: Context, processor: Processor, thread: ThreadPoolExecutor, scratch: str
) -> None:
    loop = asyncio.get_running_loop()
    failures: list[Exception] = []

    def guarded(step: Callable[..., Any], *arguments: Any) -> Any:
        # Faust would log a failure and go on to the next fetch, as if this one had been applied.
        try:
            return Fetch() if failures else step(*arguments)
        except Exception as error:
            failures.append(error)
            context.stopping.set()
            return Fetch()

    def call(step: Callable[..., Any], *arguments: Any) -> Awaitable[Any]:
        return loop.run_in_executor(thread, guarded, step, *arguments)

    app = _App(f"{context.config.prefix}-processor", datadir=scratch, web_enabled=False, loop=loop)
    fetches = _Fetches(app, loop=loop)
    fetches.fetch = lambda: call(processor.fetch)

    @app.agent(fetches)
    async def rate(stream: faust.StreamT[Fetch]) -> None:
        async for fetch in stream:
            await call(processor.process, fetch)

    @app.timer(context.config.rebuild_seconds)
    async def request_rebuilds() -> None:
        await call(processor.request_rebuilds)

    @app.timer(_WATCH_SECONDS)
    async def watch() -> None:
        await call(processor.watch)

    await app.start()
    await asyncio.to_thread(context.stopping.wait)
    await app.stop()
    if failures:
        raise failures[0]
