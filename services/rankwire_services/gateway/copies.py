"""The gateway's copy of each league in use, and what has been worked out from it."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from cachetools import LRUCache

from rankwire.errors import NotFoundError, RankwireError, UnavailableError
from rankwire.forecasts.forecaster import Forecaster
from rankwire.methods.kinds import SEQUENTIAL
from rankwire.ratings.league import League
from rankwire.wire import encoding
from rankwire_services.errors import OUTAGES
from rankwire_services.gateway.rankings import LiveTable, ServedRanking, Table
from rankwire_services.store.chunks import NO_LINK
from rankwire_services.store.layout import Head, ShardState
from rankwire_services.store.replica import Replica, Synced
from rankwire_services.store.store import Store

LARGE_TEAMS, LARGE_GAMES = 50_000, 500_000
"""Past either, ranking is too slow to do for each request."""
REST = 3
"""Work that nobody waits for rests this many times as long as it took, as it holds up syncing."""
_GRACE_SECONDS = 5.0
_CONFIRMED_SECONDS = 1.0
"""How long a kept ranking is served without looking for a ban."""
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


class _Job(NamedTuple):
    work: Callable[[], Any]
    asked_at: float
    outcome: Future[Any]


@dataclass(frozen=True)
class _Fitted:
    """Picks the fitted methods among some of those that `choose` picks."""

    choose: Choose
    start: int

    def __call__(self, league: League) -> list[str]:
        return [name for name in self.choose(league)[self.start :] if name not in SEQUENTIAL]


class Copy:
    """One league. Its methods that are not coroutines are for use within `hold` or `read`."""

    def __init__(self, store: Store, league: str) -> None:
        self.id = league
        self.used_at = time.monotonic()
        self.on_sync: Callable[[Synced], None] | None = None
        """Called, while the copy is held, after each sync that changed it."""
        self.epoch = object()
        """It is replaced at a ban, a reload or new settings, which no old ranking may outlast."""
        self._doubted_at = 0.0
        self._replica = Replica(store, league)
        self._synced_at = 0.0
        self._queued: list[_Job] = []
        self._running: asyncio.Future[None] | None = None
        self._gathering: dict[Hashable, tuple[list[Any], asyncio.Task[Any]]] = {}
        self._past_lock = asyncio.Lock()
        self._sorting = asyncio.Lock()
        self._sorted: dict[str, _Made[ServedRanking]] = {}
        """Each method's last ranking that is ready to be served."""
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
        return self._running is not None

    @property
    def large(self) -> bool:
        return len(self.league.ledger.teams) > LARGE_TEAMS or len(self.league.plays) > LARGE_GAMES

    def matches(self, head: Head | None, state: ShardState) -> bool:
        """Whether a sync would find nothing new."""
        link = head.link if head else NO_LINK
        return (link, state.stale) == (self._replica.link, self._replica.stale)

    async def hold(self, work: Callable[[], T]) -> T:
        """Catch up with Redis, then call `work` on a thread while the league stands still."""
        self.used_at = time.monotonic()
        self._queued.append(job := _Job(work, self.used_at, Future()))
        if not self.held:
            self._start_jobs()
        # A caller that is cancelled while it queues costs nothing.
        return await asyncio.wrap_future(job.outcome)  # type: ignore[no-any-return]

    async def hold_together(self, work: Callable[["Copy", list[Any]], T], items: list[Any]) -> T:
        """As `hold`, with one call of `work` for the items of all who ask at the same moment."""

        async def run(gathered: list[Any]) -> T:
            del self._gathering[work]  # The loop has now run all that was ready to join.
            return await self.hold(partial(work, self, gathered))

        if work not in self._gathering:
            gathered: list[Any] = []
            self._gathering[work] = gathered, asyncio.create_task(run(gathered))
        gathered, task = self._gathering[work]
        gathered += items
        return await asyncio.shield(task)  # type: ignore[no-any-return]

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

    def doubt(self) -> None:
        """Note that a team may just have been hidden."""
        self._doubted_at = time.monotonic()

    async def confirm(self) -> None:
        """Catch up if need be, so that `epoch` can be trusted. It waits only after `doubt`."""
        is_due = time.monotonic() - self._synced_at > _CONFIRMED_SECONDS and not self.held
        if is_due or self._synced_at < self._doubted_at:
            await self.hold(lambda: None)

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

    def export(self) -> Iterator[bytes]:
        """Blocks of JSON Lines, which may be read later. Raises UnavailableError in a replay."""
        # JSON Lines have no place to say that they are stale, and could be taken for a backup.
        if self.staleness:
            raise UnavailableError(f"{self.id} is being replayed, so an export would lack games.")
        return encoding.export(self.league)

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

    def _start_jobs(self, _finished: object = None) -> None:
        """Hand all that is queued to one thread, so that a backlog makes each job cheaper."""
        jobs, self._queued, self._running = self._queued, [], None
        if jobs:
            self._running = asyncio.get_running_loop().run_in_executor(None, self._run, jobs)
            self._running.add_done_callback(self._start_jobs)

    def _run(self, jobs: list[_Job]) -> None:
        for work, asked_at, outcome in jobs:
            if outcome.set_running_or_notify_cancel():
                try:
                    if self._synced_at < asked_at:  # Requests that queued together share a sync.
                        self._sync()
                    outcome.set_result(work())
                except Exception as error:
                    outcome.set_exception(error)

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

    def _sync(self) -> None:
        start, link = time.monotonic(), self._replica.link
        settings, hidden = self.league.settings, self.league.hidden
        synced = self._replica.sync()
        if not synced:
            self._synced_at = start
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
            self.epoch = object()
        self._synced_at = start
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
