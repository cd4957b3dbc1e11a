"""Tells the event loop when a shard may have committed."""

import asyncio
from collections.abc import Callable

from rankwire_services.errors import OUTAGES
from rankwire_services.runtime.context import Context

_WAIT_SECONDS = 0.2


class Signal:
    """Take `next` before looking at what it guards, then wait on it: no change is missed."""

    def __init__(self) -> None:
        self.next = asyncio.Event()

    def fire(self) -> None:
        fired, self.next = self.next, asyncio.Event()
        fired.set()


class Commits:
    def __init__(self, context: Context, on_any: Callable[[], None]) -> None:
        """`on_any` is called whichever shard it is."""
        self._context, self._on_any = context, on_any
        self.shards = [Signal() for _ in range(context.config.shards)]

    def poll(self) -> None:
        """Fire every signal. Notices can be lost, so this is done on a timer."""
        for signal in self.shards:
            signal.fire()
        self._on_any()

    def listen(self, loop: asyncio.AbstractEventLoop) -> None:
        """Pass Redis's notices to `loop`. Blocks until the process is stopping."""
        stopping = self._context.stopping
        while not stopping.is_set():
            try:
                for shard in self._context.store.commits(_WAIT_SECONDS):
                    if stopping.is_set():
                        return
                    if shard is not None and shard < len(self.shards):
                        loop.call_soon_threadsafe(self._fire, shard)
            except OUTAGES:
                stopping.wait(_WAIT_SECONDS)

    def _fire(self, shard: int) -> None:
        self.shards[shard].fire()
        self._on_any()
