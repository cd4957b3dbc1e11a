"""One partition of the events: its leagues, and all that its next commit will write."""

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import structlog

from rankwire.decoding import Decoded, decode
from rankwire.events import INDEX_BITS, PARTITION_BITS, DeleteEvent
from rankwire.limits import MAX_GAMES, MAX_LEAGUES, MAX_TEAMS
from rankwire.ratings.arrays import Bytes, Ints
from rankwire.ratings.games import Batch
from rankwire.ratings.league import League
from rankwire.ratings.ledger import OUTCOMES, REJECTED, REPEAT, STALE
from rankwire_services.log.messages import RECEIPT_HEADER, dead_letter
from rankwire_services.log.protocol import Outgoing, Records, Topic
from rankwire_services.processor.forwarding import OriginalStamps, forwards
from rankwire_services.processor.owned import LeagueError, OwnedLeague
from rankwire_services.processor.recovery import other_log, recover
from rankwire_services.runtime import metrics
from rankwire_services.runtime.context import Context
from rankwire_services.store.commit import SCRIPT_MEMBERS, Commit
from rankwire_services.store.layout import Receipt, ShardState

_LATEST_MS = (1 << 63 - PARTITION_BITS) - 1
_MOST_EVENTS = 2_000_000
_MOST_OUTGOING = 50_000
_FULL = f"the league has reached its limit of {MAX_GAMES:,} games or {MAX_TEAMS:,} teams"
_CROWDED = f"the league's shard has reached its limit of {MAX_LEAGUES:,} leagues"
_BROKEN = "the league cannot be rated: see the processor's log"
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
        """As committed."""
        self.offset = state.offset
        """As applied."""
        self.time = state.time
        self.start = state.offset - bool(state.time)
        """Where to read from. The last record is read again, to see that it is still the same."""
        self.leagues: dict[str, OwnedLeague] = {}
        self.broken: dict[str, int] = {}
        """The version of each league that cannot be rated. Only a delete mends one."""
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
        elo = store.keys(number).elo
        store.index({name: elo(name) if head.exists else None for name, head in heads.items()})
        return shard if store.states([number])[number].fence == state.fence else None

    @property
    def reached(self) -> int:
        return max(self.state.offset, self.state.replay_until)

    def apply(self, records: Records) -> None:
        """Apply the next records, in memory. Raises LeagueError, and is then of no further use."""
        if self.start < self.offset:
            if (records.offsets[0], records.times[0]) != (self.start, self.time):
                raise other_log(self.number, self.state)
            self.start, records = self.offset, records.part(1, len(records.values))
            if not records.values:
                return
        pending = self.pending = self.pending or _Pending(oldest=records.times[0] / 1000)
        appended = records.times.clip(0, _LATEST_MS) << PARTITION_BITS | self.number
        decoded = decode(records.values, appended, records.offsets << INDEX_BITS)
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
        self._reject(pending, records, decoded)
        self.start = self.offset = int(records.offsets[-1]) + 1
        self.time = int(records.times[-1])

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
        commit.set_state(offset=self.offset, time=self.time)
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
            return _BROKEN
        taken = (each.league.exists for each in self.leagues.values())
        if len(self.leagues) >= MAX_LEAGUES and sum(taken) >= MAX_LEAGUES:
            return _CROWDED
        self.leagues[league] = OwnedLeague(League(league), mends=self.broken.pop(league, None))
        return None

    def _count(self, pending: _Pending, outcomes: Bytes, positions: Ints, decoded: Decoded) -> None:
        *accepted, refused = np.bincount(outcomes, minlength=len(OUTCOMES)).tolist()
        for outcome, count in zip(OUTCOMES, accepted, strict=False):
            pending.outcomes[outcome] += count
        if refused:
            decoded.reject(positions[outcomes == REJECTED], _FULL)
        if pending.receipts and (accepted[REPEAT] or accepted[STALE]):
            offsets = positions >> INDEX_BITS
            repeats, stale = (Counter(offsets[outcomes == o].tolist()) for o in (REPEAT, STALE))
            for offset in pending.receipts.keys() & (repeats.keys() | stale.keys()):
                pending.receipts[offset].repeats += repeats[offset]
                pending.receipts[offset].stale += stale[offset]

    def _reject(self, pending: _Pending, records: Records, decoded: Decoded) -> None:
        topic = f"{self._context.config.prefix}.{Topic.EVENTS}"
        for reject in decoded.rejects:
            offset = int(records.offsets[reject.record])
            if offset in pending.receipts:
                pending.receipts[offset].rejected[reject.index or 0] = reject.reason
            if offset >= self.state.replay_until:  # Below that, it was sent the first time round.
                place = {"topic": topic, "partition": self.number, "offset": offset}
                self.outbox.append(
                    dead_letter(decoded, reject, records.key(reject.record), **place)
                )
                pending.outcomes["rejected"] += 1
