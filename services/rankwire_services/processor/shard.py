"""One partition of the events: its leagues, and all that its next commit will write."""

import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

import numpy as np
import structlog

from rankwire.columns.arrays import Bytes, Ints
from rankwire.league.events import INDEX_BITS, PARTITION_BITS, DeleteEvent
from rankwire.league.games import Batch
from rankwire.league.ledger import OUTCOMES, REJECTED, REPEAT, STALE
from rankwire.limits import MAX_GAMES, MAX_LEAGUES, MAX_READ_BYTES, MAX_TEAMS
from rankwire.ratings.league import League
from rankwire.wire.decoding import Arrivals, Decoded, decode
from rankwire.wire.parsing import Reject
from rankwire_services.errors import FatalError
from rankwire_services.log.dead_letters import (
    BROKEN_LEAGUE,
    Facts,
    dead_letter,
    dead_letters,
    stamp_text,
)
from rankwire_services.log.messages import RECEIPT_HEADER
from rankwire_services.log.protocol import TOO_LARGE, Outgoing, Records, Topic, Unreadable
from rankwire_services.processor.forwarding import OriginalStamps, forwards
from rankwire_services.processor.owned import LeagueError, OwnedLeague
from rankwire_services.processor.recovery import other_log, recover
from rankwire_services.runtime import metrics
from rankwire_services.runtime.context import Context
from rankwire_services.store.commit import SCRIPT_MEMBERS, Commit
from rankwire_services.store.layout import Head, Receipt, ShardState

_LATEST_MS = (1 << 63 - PARTITION_BITS) - 1
_MOST_EVENTS = 2_000_000
_MOST_OUTGOING = 50_000
_FULL = f"the league has reached its limit of {MAX_GAMES:,} games or {MAX_TEAMS:,} teams"
_CROWDED = f"the league's shard has reached its limit of {MAX_LEAGUES:,} leagues, deleted ones too"
_SKIPPED = Unreadable("RANKWIRE_SKIP_RECORDS names this record")
_NOTABLE_BYTES = 16 << 20
"""A larger record is logged before it is decoded, in case it takes the last of the memory."""
logger = structlog.get_logger()


@dataclass
class _Pending:
    """What has been applied in memory only."""

    oldest: float
    events: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    leagues: dict[str, OwnedLeague] = field(default_factory=dict)
    receipts: dict[int, Receipt] = field(default_factory=dict)


class Shard:
    """A partition past the shard count is a shard that owns no league, and forwards everything."""

    def __init__(self, context: Context, number: int, state: ShardState) -> None:
        self.number = number
        self.state = state
        """What Redis holds of the shard."""
        self.offset = state.offset
        """The next offset to read. It runs ahead of Redis until the batch is committed."""
        self.time = state.time
        """The time that the last record has in the log, or 0 if that is not to be checked."""
        self.clock = max(state.clock, state.time)
        """The latest time that any record here has had. No stamp goes back from it."""
        self._last = state.last
        self._skipped = context.config.skipped(number)
        skips_next = any(state.offset in offsets for offsets in self._skipped)
        self.start = state.last if state.time and not skips_next else state.offset
        """Where to read from. The last record is read again, to see that it is still the same."""
        self.leagues: dict[str, OwnedLeague] = {}
        self.broken: dict[str, int] = {}
        """The version of each league that cannot be rated. Only a delete resets one."""
        self.pending: _Pending | None = None
        self.outbox: list[Outgoing] = []
        self._context = context
        self._store = context.store

    @classmethod
    def load(cls, context: Context, number: int, reached: int, broken: set[str]) -> Self | None:
        """Return the shard as committed, or None if another owner is writing it. See `recover`."""
        if not (state := recover(context, number, reached)):
            return None
        store = context.store
        shard, heads = cls(context, number, state), store.heads(number)
        shard.broken = dict.fromkeys((each for each in broken if shard._owns(each)), 0)
        for league, head in heads.items():
            try:
                if league not in broken:
                    shard.leagues[league] = OwnedLeague.load(store, league)
                    continue
            except LeagueError:
                logger.exception("a league cannot be loaded; its events go to the dead letters")
            shard.broken[league] = head.version
        if not state.clock:
            shard._wind_clock()
        if not shard._rewrite_damaged_sorted_sets(heads):
            return None
        shard._skip_ahead()
        key = store.keys(number).ratings
        store.index({name: key(name) if head.exists else None for name, head in heads.items()})
        return shard if store.states([number])[number].fence == state.fence else None

    @property
    def reached(self) -> int:
        return max(self.state.offset, self.state.replay_until)

    def apply(self, records: Records) -> None:
        """Apply the next records, in memory. Raises LeagueError, and is then of no further use."""
        if self.start < self.offset:
            if not len(records) and records.next_offset <= self.start:
                return
            if not len(records) or (records.offsets[0], records.times[0]) != (
                self.start,
                self.time,
            ):
                raise other_log(self.number, self.state)
            self.start, records = self.offset, records.part(1, len(records))
        for offsets in self._skipped:
            first, end = np.searchsorted(records.offsets, [offsets.start, offsets.stop]).tolist()
            if first < end:
                self._take(records.part(0, first))
                for place in range(first, end):
                    self._set_aside(records.part(place, place + 1), _SKIPPED)
                records = records.part(end, len(records))
        self._take(records)

    def _take(self, records: Records) -> None:
        size = len(records.values[0]) if len(records) == 1 else 0  # A large record comes alone.
        if not len(records):
            self._move_to(records.next_offset)
        elif records.unreadable or size > MAX_READ_BYTES:
            self._set_aside(records, records.unreadable or TOO_LARGE)
        else:
            if size > _NOTABLE_BYTES:
                place = f"{self.number}:{records.offsets[0]}"
                logger.warning("decoding a large record", record=place, bytes=size)
            self._rate(records)

    def _rate(self, records: Records) -> None:
        pending = self.pending = self.pending or _Pending(oldest=records.times[0] / 1000)
        sent = np.minimum(np.maximum(records.times, 0), _LATEST_MS)
        # A clock can step back, and a new leader's can be behind. The log's order must stand.
        clock = np.maximum(np.maximum.accumulate(sent), self.clock)
        appended = clock << PARTITION_BITS | self.number
        decoded = decode(
            records.values, Arrivals(appended, records.offsets << INDEX_BITS, sent), records.scanned
        )
        original_stamps = OriginalStamps(records)
        for place, headers in records.headers.items():
            if RECEIPT_HEADER in headers:
                pending.receipts[int(records.offsets[place])] = Receipt()

        for league, batch in decoded.batches.items():
            positions = batch.stamps()[:, 1]
            original_stamps.restore(batch)
            pending.events += len(batch)
            if not self._owns(league):
                owner = self._store.shard_of(league)
                self.outbox += forwards(league, owner, batch, decoded.originals(positions))
                pending.outcomes["forwarded"] += len(batch)
            elif refusal := self._admit(league, batch):
                decoded.reject(positions, refusal)
            else:
                owned = pending.leagues[league] = self.leagues[league]
                outcomes = owned.apply(batch, version=(int(positions.max()) >> INDEX_BITS) + 1)
                self._count(pending, outcomes, positions, decoded)
        self._reject(pending, records, decoded, original_stamps)
        self._last, self.time = int(records.offsets[-1]), int(records.times[-1])
        self.clock = int(clock[-1])
        self._move_to(records.next_offset)

    def _set_aside(self, records: Records, why: Unreadable) -> None:
        """Make a dead letter of one record, without decoding it."""
        offset = int(records.offsets[0])
        if why.damaged:
            raise FatalError(
                f"The events topic is damaged at {self.number}:{offset}: {why.reason}. Restore it "
                "from a replica or, to go on without that record, add "
                f"{self.number}:{offset} to RANKWIRE_SKIP_RECORDS."
            )
        self._move_to(records.next_offset)
        self.time = 0  # So that the record is not read again after a restart.
        assert self.pending
        if RECEIPT_HEADER in records.headers.get(0, {}):
            self.pending.receipts[offset] = Receipt(rejected={0: why.reason})
        if offset >= self.state.replay_until:
            facts = {"reason": why.reason, **self._place(offset)}
            self.outbox.append(dead_letter(records.key(0), records.values[0], facts))
            self.pending.outcomes["rejected"] += 1

    def _move_to(self, offset: int) -> None:
        if offset > self.offset:
            self.pending = self.pending or _Pending(oldest=time.time())
            self.start = self.offset = offset

    def _skip_ahead(self) -> None:
        """Pass skipped records that come next without reading them, as that may be what fails."""
        end = self._context.log.bounds(Topic.EVENTS, [self.number]) if self._skipped else {}
        for offsets in self._skipped:
            unread = range(self.offset, min(offsets.stop, end[self.number].stop))
            if unread and self.offset in offsets:
                why = Unreadable(f"RANKWIRE_SKIP_RECORDS names offsets {unread[0]} to {unread[-1]}")
                self._set_aside(Records.in_place_of(self.number, unread, why), why)

    def _wind_clock(self) -> None:
        """Where no clock is stored, take the latest stamp that this partition gave."""
        for owned in self.leagues.values():
            league = owned.league
            appended = Batch(league.ledger.games(), league.directives()).stamps()[:, 0]
            own = appended[appended % (1 << PARTITION_BITS) == self.number]
            self.clock = max(self.clock, int(own.max(initial=0)) >> PARTITION_BITS)

    def _rewrite_damaged_sorted_sets(self, heads: dict[str, Head]) -> bool:
        """Others can write to the public keys. Return False if the shard has another owner."""
        sets = [
            (name, method) for name, owned in self.leagues.items() for method in owned.sorted_sets
        ]
        sizes = zip(sets, self._store.set_sizes(self.number, sets), strict=True)
        damaged = [
            (league, method) for (league, method), size in sizes if size != heads[league].teams
        ]
        if not damaged:
            return True
        logger.warning("writing sorted sets anew", shard=self.number, sets=damaged[:10])
        commit = Commit(self._store.keys(self.number), self.state.fence)
        for league, method in damaged:
            commit.replace_ratings(self.leagues[league].league, method)
        (written,) = self._store.commit([commit])
        self.state.fence = commit.fence
        return written

    def full(self, backlog: int) -> bool:
        """Whether to commit now, though `backlog` more records are waiting."""
        if not self.pending:
            return False
        events = self.pending.events
        if len(self.outbox) > _MOST_OUTGOING:
            return True
        if not SCRIPT_MEMBERS // 4 < events <= SCRIPT_MEMBERS // 2:
            return events > _MOST_EVENTS
        # More events would have the sorted set written anew, which only a long backlog repays.
        teams = max((each.teams for each in self.pending.leagues.values()), default=0)
        return teams > 4 * (events + backlog)

    def prepare(self) -> Commit:
        """Rate what was applied. Return the commit, having put the updates in the outbox."""
        assert self.pending
        commit = Commit(self._store.keys(self.number), self.state.fence)
        for league, owned in self.pending.leagues.items():
            update = owned.write(commit)
            self.outbox.append(Outgoing(Topic.UPDATES, self.number, league.encode(), update))
        for offset, receipt in self.pending.receipts.items():
            commit.set_receipt(offset, receipt)
        commit.set_state(offset=self.offset, clock=self.clock)
        commit.set_state(time=self.time, passed=self.offset - 1 - self._last)
        commit.count_events(self.pending.events - self.pending.outcomes.get("forwarded", 0))
        commit.announce(self._store.channel)
        return commit

    def committed(self, commit: Commit) -> None:
        assert self.pending
        for outcome, count in self.pending.outcomes.items():
            metrics.EVENTS[outcome].inc(count)
        metrics.EVENT_TO_COMMIT.observe(max(0, time.time() - self.pending.oldest))
        self.state.fence, self.state.offset = commit.fence, self.offset
        self.pending, self.outbox = None, []

    def _owns(self, league: str) -> bool:
        return self._store.shard_of(league) == self.number

    def _admit(self, league: str, batch: Batch) -> str | None:
        """Make sure that the league is there, or say why it cannot be."""
        if league in self.leagues:
            return None
        deletes = any(isinstance(event, DeleteEvent) for _, event in batch.directives)
        if league in self.broken and not deletes:
            return BROKEN_LEAGUE
        if league not in self.broken and len(self.leagues) + len(self.broken) >= MAX_LEAGUES:
            return _CROWDED
        self.leagues[league] = OwnedLeague(League(league), self.broken.pop(league, None))
        return None

    def _count(self, pending: _Pending, outcomes: Bytes, positions: Ints, decoded: Decoded) -> None:
        *accepted, refused = np.bincount(outcomes, minlength=len(OUTCOMES)).tolist()
        for outcome, count in zip(OUTCOMES, accepted, strict=False):
            if count:
                pending.outcomes[outcome] += count
        if refused:
            decoded.reject(positions[outcomes == REJECTED], _FULL)
        if pending.receipts and (accepted[REPEAT] or accepted[STALE]):
            offsets = positions >> INDEX_BITS
            repeats, stale = (Counter(offsets[outcomes == o].tolist()) for o in (REPEAT, STALE))
            for offset in pending.receipts.keys() & (repeats.keys() | stale.keys()):
                pending.receipts[offset].repeats += repeats[offset]
                pending.receipts[offset].stale += stale[offset]

    def _reject(
        self, pending: _Pending, records: Records, decoded: Decoded, stamps: OriginalStamps
    ) -> None:
        def facts(reject: Reject) -> Facts:
            (first_stamp,) = stamps.of(np.array([decoded.stamp(reject)])).tolist()
            origin = {"index": reject.index, "stamp": stamp_text(first_stamp)}
            return origin | self._place(int(records.offsets[reject.record]))

        in_order = sorted(decoded.rejects, key=lambda reject: (reject.record, reject.index or 0))
        for place, of_record in groupby(in_order, lambda reject: reject.record):
            offset, rejects = int(records.offsets[place]), list(of_record)
            if offset in pending.receipts:
                pending.receipts[offset].rejected = {r.index or 0: r.reason for r in rejects}
            if offset >= self.state.replay_until:  # Below that, they were sent the first time.
                self.outbox += dead_letters(decoded, rejects, records.key(place), facts)
                pending.outcomes["rejected"] += len(rejects)

    def _place(self, offset: int) -> dict[str, object]:
        topic = f"{self._context.config.prefix}.{Topic.EVENTS}"
        return {"topic": topic, "partition": self.number, "offset": offset}
