"""Server-sent events. Each is encoded once, into a bounded history that all subscribers read.

A subscriber holds only its place in that history. One that falls off the end gets a ranking.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import structlog

from rankwire.columns.arrays import Ints
from rankwire.errors import ConvergenceError, RankwireError, UnsupportedError
from rankwire.ratings.ranking import refusal
from rankwire_services.errors import OUTAGES
from rankwire_services.gateway import metrics
from rankwire_services.gateway.commits import Signal
from rankwire_services.gateway.copies import REST, Copy
from rankwire_services.gateway.rankings import Choice, Table, page
from rankwire_services.gateway.stream_events import RankingEvents, step_events
from rankwire_services.gateway.stream_history import Step, StreamHistory
from rankwire_services.store.replica import Synced

HEARTBEAT_SECONDS = 5.0
RANKING_SECONDS = 0.25
"""The least time between two rankings."""
RESUME_SECONDS = 60
"""How long a league is followed after its last subscriber left."""
MAX_LIMIT = 1000
_USUAL_LIMIT = 100
_ROUND_SECONDS = 100e-6  # For each subscriber: about twice what a write to it costs.

logger = structlog.get_logger()


class View(NamedTuple):
    """The part of the ranking that a subscriber follows."""

    choice: Choice
    limit: int


class Channel:
    """One league's subscribers. It follows the league from `open` until `close`."""

    def __init__(self, copy: Copy) -> None:
        self.views: dict[View, int] = {}
        """How many subscribers follow each."""
        self._used_at = time.monotonic()
        self.copy = copy
        self.woken = Signal()
        """Fire it when the league may have changed."""
        self._loop = asyncio.get_running_loop()
        self._changed = Signal()
        self._closed = self._syncing = self._owed = False
        self._round: asyncio.TimerHandle | None = None
        self._follower: asyncio.Task[None] | None = None
        self._history = StreamHistory()
        self._synced_version = -1
        """The last version that the thread which holds the copy saw. It is ahead of the loop."""
        self._hidden: Ints = np.empty(0, np.int64)
        """The teams that were hidden at that version."""
        self._rankings: dict[Choice, RankingEvents] = {}
        """The last throttled ones. They belong just before the step numbered `_ranked_at`."""
        self._ranked_at = -1
        self._encoded: dict[Choice, RankingEvents] = {}
        """The last ones encoded, for subscribers that are starting."""

    @property
    def idle(self) -> bool:
        unused = not self.views and not self.copy.held
        return unused and time.monotonic() - self._used_at > RESUME_SECONDS

    async def open(self) -> None:
        """Catch up with the league. Raises as `Copy.read` does."""
        self._used_at = time.monotonic()
        await self.copy.read(self._attach)
        self._used_at = time.monotonic()
        self._follower = self._follower or asyncio.create_task(self._follow())

    def tick(self) -> None:
        """Let subscribers see whether a heartbeat is due."""
        self._announce()

    def close(self) -> None:
        """End the subscriptions."""
        self._closed = True
        self.copy.on_sync = None
        self.woken.fire()
        self._changed.fire()

    async def subscribe(self, view: View, version: int | None) -> AsyncGenerator[bytes, None]:
        """The events after `version`, or from a ranking on where that is unknown or too old."""
        self.views[view] = self.views.get(view, 0) + 1
        if self.views[view] == 1:
            self.woken.fire()
        metrics.SUBSCRIBERS.inc()
        try:
            yield b"retry: 1000\n\n"
            place, written_at = self._history.place_after(version), time.monotonic()
            # The last ranking sent, or one that is not worth sending as steps have outdated it.
            ranking = self._ranking(view) if self._ranked_at < self._history.end else None
            while not self._closed:
                changed = self._changed.next
                if place is None or place < self._history.start:
                    metrics.SUBSCRIBER_RESETS.inc(place is not None)
                    place, events = await self._start(view)
                    ranking = events
                elif (due := place == self._ranked_at and self._ranking(view)) and due != ranking:
                    events = ranking = due
                elif place < self._history.end:
                    place, events = self._history.read(place, self._ranked_at)
                elif time.monotonic() - written_at > HEARTBEAT_SECONDS:
                    events = b": heartbeat\n\n"
                else:
                    await changed.wait()
                    continue
                yield events
                written_at = time.monotonic()
        except OUTAGES:
            return  # The subscriber connects again, and is told why.
        finally:
            metrics.SUBSCRIBERS.dec()
            self._used_at = time.monotonic()
            self.views[view] -= 1
            if not self.views[view]:
                del self.views[view]

    async def _start(self, view: View) -> tuple[int | None, bytes]:
        """A ranking, and the place in the history that follows it."""
        rankings = []
        with suppress(UnsupportedError):
            rankings = await self.copy.rankings(view.choice) if self.copy.large else []
        if rankings and self._history.place_after(rankings[0].ranking.version) is not None:
            encoded = self._encode(view, rankings)
        else:
            encoded = await self.copy.hold(lambda: self._encode_latest(view))
        return self._history.place_after(encoded.version), encoded.cut(view.limit) or b""

    def _encode(self, view: View, rankings: Sequence[Table]) -> RankingEvents:
        """Subscribers that come together share the work."""
        source, encoded = (rankings, self.copy.staleness), self._encoded.get(view.choice)
        if not (encoded and encoded.source == source and encoded.cut(view.limit)):
            limit = _USUAL_LIMIT if view.limit <= _USUAL_LIMIT else MAX_LIMIT
            encoded = RankingEvents(page(rankings, slice(limit), **self.copy.staleness), limit)
            encoded.source, self._encoded[view.choice] = source, encoded
        return encoded

    def _encode_latest(self, view: View) -> RankingEvents:
        """For the thread that holds the copy. Raises ConvergenceError."""
        own, *others = view.choice(self.copy.league)
        try:
            rankings = [self.copy.table(own)]
        except UnsupportedError as error:
            return RankingEvents(refusal(self.copy.league, own, error), MAX_LIMIT)
        with suppress(ConvergenceError):
            rankings += map(self.copy.table, others)
        return self._encode(view, rankings)

    def _ranking(self, view: View) -> bytes | None:
        """The last throttled ranking, as this view shows it."""
        encoded = self._rankings.get(view.choice)
        return encoded.cut(view.limit) if encoded else None

    async def _follow(self) -> None:
        """Sync when woken, and rank as often as the throttle allows."""
        ranked, due = None, 0.0
        while not self._closed:
            woken = self.woken.next
            try:
                self._syncing = True
                await self.copy.hold(lambda: None)
                self._syncing = False
                wanted = self._history.end, self.copy.staleness, set(self.views)
                if self.views and wanted != ranked and time.monotonic() >= due:
                    seconds, ranked = await self._rank(), wanted
                    rest = max(RANKING_SECONDS, REST * seconds if self.copy.large else seconds)
                    due = time.monotonic() + rest
                    self._loop.call_later(rest + 0.005, self.woken.fire)
            except Exception as error:  # Subscribers stay, and go on from where they are.
                if not isinstance(error, OUTAGES):
                    logger.exception("cannot follow a league", league=self.copy.id)
                await asyncio.sleep(1)
            else:
                await woken.wait()

    async def _rank(self) -> float:
        """Publish a ranking for each view. Return how long that took."""
        start = time.monotonic()
        widest = {view.choice: view for view in sorted(self.views, key=lambda view: view.limit)}

        def publish(rankings: dict[Choice, RankingEvents]) -> None:
            self._ranked_at, self._rankings = self._history.end, rankings
            self._announce()

        def rank() -> None:
            rankings = {}
            for choice, view in widest.items():
                with suppress(ConvergenceError):  # Its last ranking stands, and the others go on.
                    rankings[choice] = self._encode_latest(view)
            # Queued while the copy is held, so it takes its place between the right two steps.
            self._loop.call_soon_threadsafe(publish, rankings)

        # A subscriber that hears of a ranking may read its pages, so those must have caught up.
        for choice in widest if self.copy.large else ():
            with suppress(RankwireError):
                await self.copy.rankings(choice, fresh=True)
        await self.copy.hold(rank)
        return time.monotonic() - start

    def _append(self, step: Step | None, version: int, has_ban: bool) -> None:
        """Add a step or, given None, start the history again."""
        if has_ban:  # Earlier events name the team.
            self._history.clear()
            self._rankings = {}
        self._history.append(step, version)
        self._announce()
        if not self._syncing:  # A request made this sync, and a ranking is owed for it.
            self.woken.fire()

    def _announce(self) -> None:
        """Wake the subscribers. A crowd is woken less often, or it would starve the posts."""
        if self._round:
            self._owed = True
        else:
            self._changed.fire()
            if (seconds := sum(self.views.values()) * _ROUND_SECONDS) > 0.001:
                self._round = self._loop.call_later(seconds, self._end_round)

    def _end_round(self) -> None:
        owed, self._owed, self._round = self._owed, False, None
        if owed:
            self._announce()

    # The rest runs on the thread that holds the copy.

    def _attach(self) -> None:
        if not self.copy.on_sync:
            self.copy.on_sync = self._note
            self._note(None)

    def _note(self, synced: Synced | None) -> None:
        league, step = self.copy.league, None
        previous, self._synced_version = self._synced_version, league.version
        had_hidden, self._hidden = self._hidden, np.flatnonzero(league.hidden)
        has_ban = not np.isin(self._hidden, had_hidden).all()
        follows = synced is not None and not synced.reloaded
        if follows and previous == league.version:
            return  # Its chunks were compacted.
        try:
            changes = league.changes()
            if synced and follows:
                step = Step(previous, step_events(self.copy, previous, synced, changes))
        finally:
            self._loop.call_soon_threadsafe(self._append, step, league.version, has_ban)
