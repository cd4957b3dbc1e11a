"""All that one gateway holds between requests."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from cachetools import TTLCache

from rankwire.errors import NotFoundError, RankwireError
from rankwire.ids import check_league
from rankwire_services.errors import OUTAGES
from rankwire_services.gateway.commits import Commits
from rankwire_services.gateway.copies import Copy
from rankwire_services.gateway.posting import Poster
from rankwire_services.gateway.rankings import ServedRanking
from rankwire_services.gateway.subscriptions import Channel
from rankwire_services.runtime.context import Context

IDLE_SECONDS = 300
"""After this, a league that nobody reads is let go."""
PAGING_SECONDS = 60
_PAGING_TEAMS = 5_000_000

T = TypeVar("T")


class Gateway:
    """For the event loop's thread only."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.senders = ThreadPoolExecutor(16, "gateway-log")
        """Threads for the log, apart from the rest, so that its outage holds up no read."""
        self.poster = Poster(context, self.senders, self._doubt)
        self.commits = Commits(context, self.poster.receipts.notice)
        self.paged: TTLCache[Hashable, list[ServedRanking]] = TTLCache(
            _PAGING_TEAMS, PAGING_SECONDS, getsizeof=_weight
        )
        """Rankings whose further pages may be asked for by version."""
        self.reading_a_file = asyncio.Lock()
        """Uploads are read one at a time, as each may take a lot of memory."""
        self._asked: dict[str, asyncio.Future[Any]] = {}
        self._copies: dict[str, Copy] = {}
        self._channels: dict[str, Channel] = {}
        self._by_shard: dict[int, dict[str, Channel]] = defaultdict(dict)
        self._watchers: dict[int, asyncio.Task[None]] = {}

    @property
    def subscribers(self) -> int:
        return sum(sum(channel.views.values()) for channel in self._channels.values())

    def copy(self, league: str) -> Copy:
        """Raises NotFoundError if no league can have this id."""
        if league not in self._copies:
            try:
                self._copies[league] = Copy(self.context.store, check_league(league))
            except RankwireError as error:
                raise NotFoundError(f"Unknown league: {error}.") from None
        return self._copies[league]

    def channel(self, copy: Copy) -> Channel:
        shard = self.context.store.shard_of(copy.id)
        if copy.id not in self._channels:
            self._channels[copy.id] = self._by_shard[shard][copy.id] = Channel(copy)
        if shard not in self._watchers:
            self._watchers[shard] = asyncio.create_task(self._watch(shard))
        return self._channels[copy.id]

    async def shared(self, name: str, ask: Callable[[], T]) -> T:
        """Call `ask` on a thread, or join the call under way: polls pile up during an outage."""
        if name not in self._asked or self._asked[name].done():
            self._asked[name] = asyncio.ensure_future(asyncio.to_thread(ask))
        return await asyncio.shield(self._asked[name])  # type: ignore[no-any-return]

    def tick(self) -> None:
        """Look for commits whose notice was lost, and let go of what is idle."""
        now, stopping = time.monotonic(), self.context.stopping.is_set()
        for league, channel in list(self._channels.items()):
            if stopping or channel.idle:
                del (
                    self._channels[league],
                    self._by_shard[self.context.store.shard_of(league)][league],
                )
                channel.close()
            channel.tick()
        for league, copy in list(self._copies.items()):
            kept = IDLE_SECONDS if copy.league.exists else 1
            if now - copy.used_at > kept and league not in self._channels and not copy.held:
                del self._copies[league]
        self.paged.expire()
        self.commits.poll()

    def _doubt(self, league: str) -> None:
        if copy := self._copies.get(league):
            copy.doubt()

    async def _watch(self, shard: int) -> None:
        """At each commit, wake the channels whose league it changed. One call serves them all."""
        while True:
            committed = self.commits.shards[shard].next
            if channels := dict(self._by_shard[shard]):
                with contextlib.suppress(*OUTAGES):
                    ask = self.context.store.heads_of
                    heads, state = await asyncio.to_thread(ask, shard, list(channels))
                    for channel, head in zip(channels.values(), heads, strict=True):
                        if not channel.copy.matches(head, state):
                            channel.woken.fire()
            await committed.wait()


def _weight(rankings: list[ServedRanking]) -> int:
    return min(_PAGING_TEAMS, sum(len(each.ranking.ids) + 1000 for each in rankings))
