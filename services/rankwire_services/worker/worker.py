"""Takes rebuild requests, and keeps at most one rebuild of each league under way."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress

import msgspec
from cachetools import TTLCache

from rankwire_services.log.messages import Rebuild
from rankwire_services.log.protocol import Fetch, Topic
from rankwire_services.runtime.context import Context
from rankwire_services.worker.publisher import Publisher

_IDLE_SECONDS = 3600
"""After this, the copy of an unchanged league is let go."""
_THREADS = 4
"""Solves release the GIL, so a long one holds back neither other leagues nor the group."""


def run(context: Context) -> None:
    """Rebuild rankings until `context.stopping`.

    Requests are committed as they are read: the processor asks again for any that comes to nothing.
    """
    with (
        closing(context.log.join(Topic.REBUILDS, "worker")) as requests,
        ThreadPoolExecutor(_THREADS, "worker") as threads,
    ):
        worker = _Worker(context, threads)
        while not context.stopping.is_set():
            with context.riding_outages():
                fetch = requests.fetch(0.02 if worker.waiting else 0.1)
                worker.take(fetch)
                requests.commit(
                    {each.partition: int(each.offsets[-1]) + 1 for each in fetch.records}
                )
                if not fetch.backlog:
                    worker.start_rebuilds()
                context.progressed("worker")
        threads.shutdown(cancel_futures=True)


class _Worker:
    def __init__(self, context: Context, threads: ThreadPoolExecutor) -> None:
        self.waiting: dict[str, Rebuild] = {}
        """Requests that pile up collapse into the last."""
        self._context = context
        self._threads = threads
        self._publishers: TTLCache[str, Publisher] = TTLCache(math.inf, _IDLE_SECONDS)
        self._running: dict[str, Future[None]] = {}

    def take(self, fetch: Fetch) -> None:
        for league in list(self._publishers) if fetch.moved else ():
            if self._context.store.shard_of(league) in fetch.moved:
                self._publishers.pop(league, None)
        for records in fetch.records:
            for place, value in enumerate(records.values):
                with suppress(ValueError):  # Not ours.
                    league = (records.key(place) or b"").decode()
                    self.waiting[league] = msgspec.json.decode(value, type=Rebuild)

    def start_rebuilds(self) -> None:
        for league in [league for league, running in self._running.items() if running.done()]:
            self._running.pop(league).result()
        for league in [league for league in self.waiting if league not in self._running]:
            publisher = self._publishers.get(league) or Publisher(self._context, league)
            self._publishers[league] = publisher
            request = self.waiting.pop(league)
            self._running[league] = self._threads.submit(publisher.rebuild, request)
