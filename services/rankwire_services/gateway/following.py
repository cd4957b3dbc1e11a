"""A league that is kept in step with Redis, and on which requests take turns."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from rankwire.errors import NotFoundError, UnavailableError
from rankwire.ratings.league import League
from rankwire.wire import encoding
from rankwire_services.gateway.gathering import Gathering
from rankwire_services.store.chunks import NO_LINK
from rankwire_services.store.layout import Head, ShardState
from rankwire_services.store.replica import Replica, Synced
from rankwire_services.store.store import Store

_CONFIRMED_SECONDS = 1.0
"""How long a kept ranking is served without looking for a ban."""
_LOOK_AHEAD_SECONDS = 0.1
"""After this, a read starts that look and does not wait. Short steps hold up no other request."""

T = TypeVar("T")
Item = TypeVar("Item")


class _Job(NamedTuple):
    work: Callable[[], Any]
    asked_at: float
    outcome: Future[Any]


class FollowedLeague:
    """`league` may be used only within `hold` or `read`. Call those from the event loop."""

    def __init__(self, store: Store, league: str) -> None:
        self.id = league
        self.used_at = time.monotonic()
        self.on_sync: Callable[[Synced], None] | None = None
        """Called, while the league is held, after each sync that changed it."""
        self.epoch = object()
        """It is replaced at a ban, a reload or new settings, which no old ranking may outlast."""
        self._replica = Replica(store, league)
        self._synced_at = self._doubted_at = 0.0
        self._queued: list[_Job] = []
        self._running: asyncio.Future[None] | None = None
        self._gatherings: dict[Callable[..., Any], Gathering[Any, Any]] = {}
        self._past_lock = asyncio.Lock()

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

    def matches(self, head: Head | None, state: ShardState) -> bool:
        """Whether a sync would find nothing new."""
        link = head.link if head else NO_LINK
        return (link, state.stale) == (self._replica.link, self._replica.stale)

    async def hold(self, work: Callable[[], T]) -> T:
        """Catch up with Redis, then call `work` on a thread while the league stands still."""
        # A caller that is cancelled while it queues costs nothing.
        return await asyncio.wrap_future(self._queue(work))

    async def hold_together(self, work: Callable[[Self, list[Item]], Sequence[T]], item: Item) -> T:
        """As `hold`, with one call of `work` for the items of all who ask at the same moment."""
        if work not in self._gatherings:
            self._gatherings[work] = Gathering(lambda items: self.hold(partial(work, self, items)))
        return await self._gatherings[work].join(item)  # type: ignore[no-any-return]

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
        """Catch up if need be, so that `epoch` can be trusted. Steady reads seldom wait here."""
        age = 0 if self.held else time.monotonic() - self._synced_at
        if age > _CONFIRMED_SECONDS or self._synced_at < self._doubted_at:
            await self.hold(lambda: None)
        elif age > _LOOK_AHEAD_SECONDS:
            self._queue(lambda: None)  # If it fails, a later request waits and meets the error.

    def export(self) -> Iterator[bytes]:
        """Blocks of JSON Lines, which may be read later. Raises UnavailableError in a replay."""
        # JSON Lines have no place to say that they are stale, and could be taken for a backup.
        if self.staleness:
            raise UnavailableError(f"{self.id} is being replayed, so an export would lack games.")
        return encoding.export(self.league)

    def _queue(self, work: Callable[[], T]) -> Future[T]:
        self.used_at = time.monotonic()
        self._queued.append(job := _Job(work, self.used_at, Future()))
        if not self.held:
            self._start_jobs()
        return job.outcome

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

    def _sync(self) -> None:
        start, settings, hidden = time.monotonic(), self.league.settings, self.league.hidden
        synced = self._replica.sync()
        if synced and (
            synced.reloaded  # That numbers the teams anew.
            or settings != self.league.settings
            or not (hidden is self.league.hidden or np.array_equal(hidden, self.league.hidden))
        ):
            self.epoch = object()
        self._synced_at = start
        self._drop_outdated(changed=bool(synced))
        if synced and self.on_sync:
            self.on_sync(synced)

    def _drop_outdated(self, changed: bool) -> None:
        """Called after each sync, for a subclass that keeps what it has worked out."""
