"""The processor's steps: fetch, apply, send, commit.

Nothing counts until the commit. So there is one answer to every mishap, be it an outage, a
rebalance or a Redis that lost its tail: forget the shard, load it again, and seek to its offset.
"""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy

import structlog

from rankwire_services.errors import FatalError
from rankwire_services.log.protocol import PART_BYTES, Fetch, Records, Topic
from rankwire_services.processor.owned import LeagueError
from rankwire_services.processor.rebuilds import Version
from rankwire_services.processor.shard import Shard
from rankwire_services.processor.watch import Position
from rankwire_services.runtime import metrics
from rankwire_services.runtime.context import Context

_IDLE_SECONDS = 0.05
_BATCH_SECONDS = (0.25, 4.0)
"""The least and the most for which a batch grows under a backlog."""
_LOAD_SECONDS = 1.0
_MOST_SENDING = 4
"""How many outboxes may be on their way before reading waits for the first."""
logger = structlog.get_logger()


class Processor:
    """For one thread. No step raises for an outage or for bad input."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._events = context.log.join(Topic.EVENTS, "processor")
        self._shards: dict[int, Shard] = {}
        self._reached: dict[int, int] = {}
        """The highest offset that was ever committed here, by partition."""
        self._resting: dict[int, float] = {}
        self._broken: set[str] = set()
        self._batch_started: float | None = None
        self._batch_seconds = _BATCH_SECONDS[0]
        self._started = False
        self._sender = ThreadPoolExecutor(1, "sender")
        self._sending: list[Future[list[int]]] = []

    def fetch(self) -> Fetch:
        self._load_new_shards()
        if not self._started and self._events.joined and not self._unloaded():
            self._started = True
            self._context.progressed("processor")
        with self._context.riding_outages():
            return self._events.fetch(_IDLE_SECONDS)
        return Fetch()

    def process(self, fetch: Fetch) -> None:
        """Apply one fetch, and commit unless a backlog makes a larger batch worth while."""
        if fetch.moved:
            metrics.REBALANCES.inc()
            self._forget(fetch.moved)
        for records in (part for whole in fetch.records for part in whole.parts(PART_BYTES)):
            if shard := self._shards.get(records.partition):
                self._batch_started = self._batch_started or time.monotonic()
                with self._league_faults(shard), _naming(records):
                    shard.apply(records)
                if fetch.backlog and shard.outbox:
                    self._send_ahead(shard)
                if shard.full(fetch.backlog):
                    self._commit()
        if self._batch_started and (
            not fetch.backlog or time.monotonic() - self._batch_started > self._batch_seconds
        ):
            self._commit()

    def versions(self) -> list[Version]:
        """Each league as committed, but for those being replayed."""
        return [
            Version(league, shard.number, owned.version, owned.published)
            for shard in self._shards.values()
            if not shard.state.stale
            for league, owned in shard.leagues.items()
        ]

    def progress(self) -> dict[int, Position] | None:
        """Check, idle or not, that Redis is as we left it. Return how far each partition is."""
        with self._context.riding_outages():
            states = self._context.store.states(self._shards)
            self._forget(
                [n for n, state in states.items() if state.fence != self._shards[n].state.fence]
            )
            self._note_offsets()
        self._report()
        return {n: self._progress(n) for n in self._events.partitions} if self._started else None

    def finish(self) -> None:
        if self._batch_started:
            self._commit()
        with self._context.riding_outages():
            self._note_offsets()

    def close(self) -> None:
        self._sender.shutdown(wait=False, cancel_futures=True)
        self._events.close()

    def _send_ahead(self, shard: Shard) -> None:
        """Start sending forwards and dead letters, so that the broker works while we read on."""
        records, shard.outbox = shard.outbox, []
        self._sending.append(self._sender.submit(self._context.log.send, records))
        if len(self._sending) > _MOST_SENDING and self._sending[-_MOST_SENDING - 1].exception():
            self._commit()  # It will meet the same error, and forget the batch.

    def _commit(self) -> None:
        self._batch_started, started = None, time.monotonic()
        sending, self._sending = self._sending, []
        commits = {}
        for shard in [shard for shard in self._shards.values() if shard.pending]:
            with self._league_faults(shard):
                commits[shard] = shard.prepare()
        written, cause = [False] * len(commits), "outage"
        with self._context.riding_outages():
            # Await acks first: after the commit, these records are never read again.
            for sent in sending:
                sent.result()
            self._context.log.send([record for shard in commits for record in shard.outbox])
            with metrics.COMMIT.time():
                written, cause = self._context.store.commit(list(commits.values())), "fenced"
        for (shard, commit), done in zip(commits.items(), written, strict=True):
            if done:
                shard.committed(commit)
                self._reached[shard.number] = shard.reached
                self._broken = {name for name in self._broken if name not in shard.leagues}
            else:
                metrics.COMMIT_FAILURES[cause].inc()
                logger.warning("a batch was not committed", shard=shard.number, cause=cause)
                self._forget([shard.number])
        # Keep commits to about a fifth of the time.
        least, most = _BATCH_SECONDS
        self._batch_seconds = min(max(least, 4 * (time.monotonic() - started)), most)

    def _unloaded(self) -> list[int]:
        return sorted(self._events.partitions - self._shards.keys())

    def _load_new_shards(self) -> None:
        """A shard that cannot be loaded rests, and holds up no other."""
        started = time.monotonic()
        for number in sorted(self._unloaded(), key=lambda n: self._resting.get(n, 0)):
            now = time.monotonic()
            # The group drops a member that stays away from `fetch` for too long.
            if now < self._resting.get(number, 0) or now > started + _LOAD_SECONDS:
                return
            with self._context.riding_outages(pause=False):
                self._load(number)
            self._resting[number] = time.monotonic() + max(0.25, time.monotonic() - now)

    def _load(self, number: int) -> None:
        reached = max(self._reached.get(number, 0), self._events.committed(number))
        self._reached[number] = reached
        if shard := Shard.load(self._context, number, reached, self._broken):
            self._events.seek(number, shard.start)
            self._shards[number] = shard
            if shard.pending:
                self._batch_started = self._batch_started or time.monotonic()

    def _forget(self, partitions: Iterable[int]) -> None:
        for partition in partitions:
            self._shards.pop(partition, None)

    def _note_offsets(self) -> None:
        """Tell the log how far we have come: for lag tools, and to know if Redis loses data."""
        self._events.commit({number: shard.reached for number, shard in self._shards.items()})

    def _progress(self, number: int) -> Position:
        if not (shard := self._shards.get(number)):
            return Position(None, self._reached.get(number, 0), 0)
        return Position(copy(shard.state), shard.offset, shard.time / 1000)

    def _report(self) -> None:
        shards = self._shards.values()
        metrics.PARTITIONS.set(len(shards))
        metrics.REPLAYING.set(sum(shard.state.stale for shard in shards))
        metrics.LEAGUES.set(
            sum(bool(each.published) for shard in shards for each in shard.leagues.values())
        )
        metrics.BROKEN_LEAGUES.set(sum(len(shard.broken) for shard in shards))

    @contextmanager
    def _league_faults(self, shard: Shard) -> Iterator[None]:
        """Set aside a league that cannot be rated, so that the others of its shard go on."""
        try:
            yield
        except LeagueError as error:
            logger.exception("a league failed; its events now go to the dead letters")
            self._broken.add(error.league)
            self._forget([shard.number])


@contextmanager
def _naming(records: Records) -> Iterator[None]:
    """Should some records ever be more than the processor can take, say how to get past them."""
    try:
        yield
    except (FatalError, LeagueError):
        raise
    except Exception as error:
        logger.exception("records could not be applied")
        place = f"{records.partition}:{records.offsets[0]}-{records.offsets[-1]}"
        raise FatalError(
            f"The records at {place} could not be applied: {error!r:.200}. If that happens again "
            f"after a restart, add {place} to RANKWIRE_SKIP_RECORDS to go on without them."
        ) from None
