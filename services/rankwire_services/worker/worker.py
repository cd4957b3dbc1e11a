"""Takes rebuild requests, and keeps at most one rebuild of each league under way."""

import math
from collections import OrderedDict, defaultdict, deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice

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
_QUEUED = 256
"""Rebuilds handed to the threads at once: enough to keep them busy between two fetches."""


def run(context: Context) -> None:
    """Rebuild rankings until `context.stopping`.

    A request is committed once it is dealt with. That tells the processor which requests are still
    waiting, and it asks again only for others that came to nothing.
    """
    with (
        closing(context.log.join(Topic.REBUILDS, "worker")) as requests,
        ThreadPoolExecutor(_THREADS, "worker") as threads,
    ):
        worker = _Worker(context, threads)
        while not context.stopping.is_set():
            with context.riding_outages():
                fetch = requests.fetch(0.02 if worker.is_busy else 0.1)
                worker.take(fetch)
                if not fetch.backlog:
                    worker.start_rebuilds()
                requests.commit(worker.offsets_to_commit())
                context.progressed("worker")
        threads.shutdown(cancel_futures=True)


class _Worker:
    def __init__(self, context: Context, threads: ThreadPoolExecutor) -> None:
        self._context = context
        self._threads = threads
        self._publishers: TTLCache[str, Publisher] = TTLCache(math.inf, _IDLE_SECONDS)
        self._waiting: OrderedDict[str, Rebuild] = OrderedDict()
        """The oldest first. Requests that pile up for one league collapse into the last."""
        self._running: dict[str, Future[None]] = {}
        self._unfinished: dict[int, deque[tuple[int, str]]] = defaultdict(deque)
        """By partition, the offset and the league of each request that is not yet committed."""
        self._latest: dict[str, int] = {}
        """The offset of each waiting or running league's latest request."""

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting or self._running)

    def take(self, fetch: Fetch) -> None:
        for league in [*self._publishers, *self._waiting] if fetch.moved else ():
            if self._context.store.shard_of(league) in fetch.moved:
                self._publishers.pop(league, None)
                self._waiting.pop(league, None)
        for partition in fetch.moved:
            self._unfinished.pop(partition, None)
        for records in fetch.records:
            for place, offset in enumerate(records.offsets.tolist()):
                league = (records.key(place) or b"").decode(errors="replace")
                self._unfinished[records.partition].append((offset, league))
                with suppress(ValueError):  # Not ours.
                    self._waiting[league] = msgspec.json.decode(records.values[place], type=Rebuild)
                    self._latest[league] = offset

    def start_rebuilds(self) -> None:
        for league in [league for league, running in self._running.items() if running.done()]:
            self._running.pop(league).result()
        idle = (league for league in self._waiting if league not in self._running)
        for league in list(islice(idle, _QUEUED - len(self._running))):
            publisher = self._publishers.get(league) or Publisher(self._context, league)
            self._publishers[league] = publisher
            request = self._waiting.pop(league)
            self._running[league] = self._threads.submit(publisher.rebuild, request)

    def offsets_to_commit(self) -> dict[int, int]:
        """For each partition that has moved on, the offset of its first unfinished request."""
        offsets = {}
        for partition, requests in self._unfinished.items():
            while requests:
                offset, league = requests[0]
                if self._latest.get(league) == offset:  # An earlier one has a later in its place.
                    if league in self._waiting or league in self._running:
                        break
                    del self._latest[league]
                offsets[partition] = requests.popleft()[0] + 1
        return offsets
