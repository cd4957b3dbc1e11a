"""The gateway's copy of each league in use, and what has been worked out from it."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from cachetools import LRUCache

from rankwire.errors import NotFoundError, RankwireError, UnavailableError
from rankwire.forecasts.forecaster import Forecaster
from rankwire.ratings.league import League
from rankwire_services.errors import OUTAGES
from rankwire_services.gateway.rankings import ServedRanking
from rankwire_services.store.chunks import NO_LINK
from rankwire_services.store.layout import Head, ShardState
from rankwire_services.store.replica import Replica, Synced
from rankwire_services.store.store import Store

LARGE_TEAMS, LARGE_GAMES = 50_000, 500_000
"""Past either, ranking is too slow to do for each request."""
REST = 3
"""Work that nobody waits for rests this many times as long as it took, as it holds up syncing."""
_GRACE_SECONDS = 5.0
_PAST_ANSWERS = 4

T = TypeVar("T")
Choose = Callable[[League], list[str]]
"""Picks the methods that a request needs. It is a key too, so it must equal itself next time."""


@dataclass(slots=True)
class _Made(Generic[T]):
    value: T
    link: int
    seconds: float
    """How long it took."""
    current_at: float
    """When it was last known to be up to date."""

    @property
    def overdue_seconds(self) -> float:
        return time.monotonic() - self.current_at - REST * self.seconds


class Copy:
    """One league. `league`, `ranking` and `forecaster` are for use within `hold` or `read`."""

    def __init__(self, store: Store, league: str) -> None:
        self.id = league
        self.used_at = time.monotonic()
        self.on_sync: Callable[[Synced], None] | None = None
        """Called, while the copy is held, after each sync that changed it."""
        self._replica = Replica(store, league)
        self._synced_at = 0.0
        self._lock, self._past_lock = asyncio.Lock(), asyncio.Lock()
        self._latest: dict[Hashable, _Made[Any]] = {}
        self._past: LRUCache[Hashable, _Made[Any]] = LRUCache(_PAST_ANSWERS)
        self._refreshes: dict[Choose, asyncio.Task[None]] = {}
        self._chosen: dict[Choose, list[str]] = {}
        """The methods that each last came to."""

    @property
    def league(self) -> League:
        return self._replica.league

    @property
    def staleness(self) -> dict[str, Any]:
        """The fields that every answer about the league must carry."""
        return {"stale": True} if self._replica.stale else {}

    @property
    def held(self) -> bool:
        return self._lock.locked()

    @property
    def large(self) -> bool:
        return len(self.league.ledger.teams) > LARGE_TEAMS or len(self.league.plays) > LARGE_GAMES

    def matches(self, head: Head | None, state: ShardState) -> bool:
        """Whether a sync would find nothing new."""
        link = head.link if head else NO_LINK
        return (link, state.stale) == (self._replica.link, self._replica.stale)

    async def hold(self, work: Callable[[], T]) -> T:
        """Catch up with Redis, then call `work` on a thread while the league stands still."""
        asked_at = self.used_at = time.monotonic()

        def synced() -> T:
            if self._synced_at < asked_at:  # Requests that queued together share one sync.
                self._sync()
            return work()

        # A caller that is cancelled while it queues costs nothing. But a thread cannot be
        # cancelled, so from here on the lock must outlast the caller.
        await self._lock.acquire()
        job = asyncio.ensure_future(asyncio.to_thread(synced))
        job.add_done_callback(lambda _: self._lock.release())
        return await asyncio.shield(job)

    async def read(self, work: Callable[[], T], *, of_the_past: bool = False) -> T:
        """As `hold`, but raises NotFoundError or UnavailableError if there is no such league.

        Work `of_the_past` rates the league afresh, so it queues apart, and lets others go between.
        """

        def checked() -> T:
            if self.league.exists:
                return work()
            if self._replica.stale:
                raise UnavailableError(f"{self.id} may be among the leagues being replayed.")
            raise NotFoundError(f'Unknown league "{self.id}".')

        async with self._past_lock if of_the_past else contextlib.nullcontext():
            return await self.hold(checked)

    async def rankings(
        self, choose: Choose, before: int | None = None, fresh: bool = False
    ) -> list[ServedRanking]:
        """Unless `fresh`, a large league gives its last rankings while the next are made."""
        chosen = self._chosen.get(choose, ())
        last = [made for method in chosen if (made := self._latest.get(method))]
        if self.large and not fresh and before is None and 0 < len(last) == len(chosen):
            overdue = [made.overdue_seconds for made in last]
            grace = _GRACE_SECONDS + REST * sum(made.seconds for made in last)
            if max(overdue) < grace or choose in self._refreshes:
                self.used_at = time.monotonic()
                if min(overdue) > 0 and choose not in self._refreshes:
                    self._refreshes[choose] = asyncio.create_task(self._refresh(choose))
                return [made.value for made in last]

        def make() -> list[ServedRanking]:
            self._chosen[choose] = choose(self.league)
            return [self.ranking(method, before) for method in self._chosen[choose]]

        return await self.read(make, of_the_past=before is not None)

    def ranking(self, method: str, before: int | None = None) -> ServedRanking:
        make = partial(ServedRanking, self.league, method, before)
        if before is None:
            return self._current(self._latest, method, make)
        return self._current(self._past, (method, before), make)

    def forecaster(self, before: int | None = None, *, fresh: bool = True) -> Forecaster:
        """Unless `fresh`, and in any large league, its calibration and fits may be a little old."""
        if before is not None:
            make = partial(Forecaster, self.league, before)
            return self._current(self._past, (Forecaster, before), make)
        if last := self._latest.get(Forecaster):
            kept: Forecaster = last.value
            if kept.is_current(self.league):
                return kept
            # A rest of 200 times the fit's own time keeps refits out of the 99th percentile.
            if self.large and kept.has_seen_most_of(self.league):
                if time.monotonic() - last.current_at < 200 * last.seconds:
                    return kept
            elif not fresh and last.overdue_seconds < 0 and kept.follows(self.league):
                return kept
        return self._current(self._latest, Forecaster, partial(Forecaster, self.league))

    def _current(self, cache: Any, key: Hashable, make: Callable[[], T]) -> T:
        made: _Made[T] | None = cache.get(key)
        if not made or made.link != self._replica.link:
            start = time.thread_time()
            value, seconds = make(), time.thread_time() - start
            made = cache[key] = _Made(value, self._replica.link, seconds, time.monotonic())
        return made.value

    def _sync(self) -> None:
        start, link = time.monotonic(), self._replica.link
        settings, hidden = self.league.settings, self.league.hidden
        synced = self._replica.sync()
        self._synced_at = start
        if not synced:
            for made in self._latest.values():
                if made.link == link:
                    made.current_at = start
            return
        # A reload numbers the teams anew. And no old ranking may outlast a ban, or its settings.
        if (
            synced.reloaded
            or settings != self.league.settings
            or not np.array_equal(hidden, self.league.hidden)
        ):
            self._latest.clear()
        self._past.clear()
        if self.on_sync:
            self.on_sync(synced)

    async def _refresh(self, choose: Choose) -> None:
        try:
            # If this fails, the rankings grow too old to serve, and a request meets the error.
            with contextlib.suppress(RankwireError, *OUTAGES):
                await self.rankings(choose, fresh=True)
        finally:
            del self._refreshes[choose]
