"""The gateway's copy of each league in use, with the rankings and forecasters that it keeps."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from cachetools import LRUCache

from rankwire.errors import RankwireError
from rankwire.forecasts.forecaster import Forecaster
from rankwire.methods.kinds import SEQUENTIAL
from rankwire.ratings.league import League
from rankwire.ratings.live import LARGE_TEAMS
from rankwire_services.errors import OUTAGES
from rankwire_services.gateway.following import FollowedLeague
from rankwire_services.gateway.rankings import LiveTable, ServedRanking, Table
from rankwire_services.store.store import Store

LARGE_GAMES = 500_000
"""Past this, as past LARGE_TEAMS, ranking is too slow to do for each request."""
REST = 3
"""Work that nobody waits for rests this many times as long as it took, as it holds up syncing."""
_REFIT_REST, _LEAST_REFIT_SECONDS = 200, 30
"""The same for a large league's forecaster, and its shortest rest. All requests queue behind a
refit, and this keeps those out of the 99th percentile."""
_GRACE_SECONDS = 5.0
"""How long a large league's ranking may be overdue before a request waits for the next."""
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
    synced_at: float = 0.0
    """It reflects all that was applied before this time."""

    @property
    def overdue_seconds(self) -> float:
        return time.monotonic() - self.current_at - REST * self.seconds


@dataclass(frozen=True)
class _Fitted:
    """Picks the fitted methods among some of those that `choose` picks."""

    choose: Choose
    start: int

    def __call__(self, league: League) -> list[str]:
        return [name for name in self.choose(league)[self.start :] if name not in SEQUENTIAL]


class Copy(FollowedLeague):
    """Its methods that are not coroutines are for use within `hold` or `read`."""

    def __init__(self, store: Store, league: str) -> None:
        super().__init__(store, league)
        self._kept_epoch = self.epoch
        self._sorting = asyncio.Lock()
        self._sorted: dict[str, _Made[ServedRanking]] = {}
        """Each method's last ranking that is ready to be served."""
        self._latest: dict[Hashable, _Made[Any]] = {}
        self._past: LRUCache[Hashable, _Made[Any]] = LRUCache(_PAST_ANSWERS)
        self._refreshes: dict[Choose, asyncio.Task[None]] = {}
        self._chosen: dict[Choose, list[str]] = {}
        """The methods that each last came to."""

    @property
    def large(self) -> bool:
        return len(self.league.ledger.teams) > LARGE_TEAMS or len(self.league.plays) > LARGE_GAMES

    async def rankings(
        self, choose: Choose, before: int | None = None, fresh: bool = False
    ) -> list[ServedRanking]:
        """Unless `fresh`, a large league gives its last rankings while the next are made."""
        if before is not None or not self.large:
            return await self._make_rankings(choose, before)
        asked_at = self.used_at = time.monotonic()
        await self.confirm()
        if not fresh and (last := self._last_rankings(choose)):
            overdue = [made.overdue_seconds for made in last]
            grace = _GRACE_SECONDS + REST * sum(made.seconds for made in last)
            if max(overdue) < grace or choose in self._refreshes:
                if min(overdue) > 0 and choose not in self._refreshes:
                    self._refreshes[choose] = asyncio.create_task(self._refresh(choose))
                return [made.value for made in last]
        async with self._sorting:  # Requests that queue here together share one sort.
            last = self._last_rankings(choose)
            if last and all(made.synced_at >= asked_at for made in last):
                return [made.value for made in last]
            return await self._make_rankings(choose, None)

    async def with_tables(
        self, choose: Choose, work: Callable[[list[Table]], T], exact: int = 0
    ) -> T:
        """As `read`, and gives `work` a table as of now for each chosen method.

        In a large league, a fitted method after the first `exact` ones gives its last ranking.
        """
        lagging = _Fitted(choose, exact)
        may_lag = self.large and self._chosen.get(lagging) != []
        kept = await self.rankings(lagging) if may_lag else []

        def with_tables() -> T:
            self._chosen[lagging] = lagging(self.league)
            usable = {each.ranking.method: each for each in kept if each.epoch is self.epoch}
            return work([usable.get(name) or self.table(name) for name in choose(self.league)])

        return await self.read(with_tables)

    def table(self, method: str) -> Table:
        """The method's table as of now. A sequential one costs little in a league of any size."""
        if method not in SEQUENTIAL:
            return self.ranking(method)
        return self._current(
            self._latest, (LiveTable, method), partial(LiveTable, self.league, method)
        )

    def ranking(self, method: str) -> ServedRanking:
        made = self._draft(method, None)
        self._sort(made)
        self._keep(made)
        return made.value

    def forecaster(self, before: int | None = None, *, fresh: bool = True) -> Forecaster:
        """Unless `fresh`, and in any large league, its calibration and fits may be a little old."""
        if before is not None:
            make = partial(Forecaster, self.league, before)
            return self._current(self._past, (Forecaster, before), make)
        if last := self._latest.get(Forecaster):
            kept: Forecaster = last.value
            if kept.is_current(self.league):
                return kept
            if self.large and kept.has_seen_most_of(self.league):
                rest = max(_REFIT_REST * last.seconds, _LEAST_REFIT_SECONDS)
                if time.monotonic() - last.current_at < rest:
                    return kept
            elif not fresh and last.overdue_seconds < 0 and kept.follows(self.league):
                return kept
        return self._current(self._latest, Forecaster, partial(Forecaster, self.league))

    def _last_rankings(self, choose: Choose) -> list[_Made[ServedRanking]]:
        """One for each chosen method, or else none."""
        chosen, epoch = self._chosen.get(choose, ()), self.epoch
        last = [self._sorted.get(method) for method in chosen]
        usable = [made for made in last if made and made.value.epoch is epoch]
        return usable if len(usable) == len(chosen) else []

    async def _make_rankings(self, choose: Choose, before: int | None) -> list[ServedRanking]:
        """Sorting takes most of the time, and the league need not stand still for it."""

        def draft() -> list[_Made[ServedRanking]]:
            self._chosen[choose] = choose(self.league)
            return [self._draft(method, before) for method in self._chosen[choose]]

        drafts = await self.read(draft, of_the_past=before is not None)
        for made in drafts:
            if not made.value.is_sorted:
                await asyncio.to_thread(self._sort, made)
            if before is None:
                self._keep(made)
        return [made.value for made in drafts]

    def _draft(self, method: str, before: int | None) -> _Made[ServedRanking]:
        cache, key = (self._latest, method) if before is None else (self._past, (method, before))
        self._current(cache, key, partial(ServedRanking, self.league, method, before, self.epoch))
        cache[key].synced_at = self._synced_at
        return cache[key]

    def _sort(self, made: _Made[ServedRanking]) -> None:
        if not made.value.is_sorted:
            start = time.thread_time()
            made.value.sort()
            made.seconds += time.thread_time() - start
            made.current_at = time.monotonic()

    def _keep(self, made: _Made[ServedRanking]) -> None:
        last = self._sorted.get(made.value.ranking.method)
        if not last or last.synced_at <= made.synced_at:
            self._sorted[made.value.ranking.method] = made

    def _current(self, cache: Any, key: Hashable, make: Callable[[], T]) -> T:
        made: _Made[T] | None = cache.get(key)
        if not made or made.link != self._replica.link:
            start = time.thread_time()
            value, seconds = make(), time.thread_time() - start
            made = cache[key] = _Made(value, self._replica.link, seconds, time.monotonic())
        return made.value

    def _drop_outdated(self, changed: bool) -> None:
        if self._kept_epoch is not self.epoch:
            self._kept_epoch = self.epoch
            self._latest.clear()
        for made in self._latest.values():
            if made.link == self._replica.link:
                made.current_at = self._synced_at
        if changed:
            self._past.clear()

    async def _refresh(self, choose: Choose) -> None:
        try:
            # If this fails, the rankings grow too old to serve, and a request meets the error.
            with contextlib.suppress(RankwireError, *OUTAGES):
                await self.rankings(choose, fresh=True)
        finally:
            del self._refreshes[choose]
