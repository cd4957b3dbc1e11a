"""The processor's steps: fetch, apply, send, commit.

Nothing counts until the commit. So there is one answer to every mishap, be it an outage, a
rebalance or a Redis that lost its tail: forget the shard, load it again, and seek to its offset.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import structlog

from rankwire_services.processor.owned import LeagueError
from rankwire_services.processor.rebuilds import Rebuilds
from rankwire_services.processor.shard import Shard, check_log
from rankwire_services.runtime import metrics
from rankwire_services.runtime.context import Context
from rankwire_services.runtime.errors import OUTAGES
from rankwire_services.runtime.log import Fetch, Topic

_IDLE_SECONDS = 0.05
_RETRY_SECONDS = 0.25
_BATCH_SECONDS = (0.25, 4.0)
"""The least and the most for which a batch grows under a backlog."""
_LOAD_SECONDS = 1.0
logger = structlog.get_logger()


class Processor:
    """For one thread. No step raises for an outage or for bad input."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._events = context.log.join(Topic.EVENTS, "processor")
        self._rebuilds = Rebuilds(context.log)
        self._shards: dict[int, Shard] = {}
        self._reached: dict[int, int] = {}
        """The highest offset that was ever committed here, by partition."""
        self._noted: dict[int, int] = {}
        self._read_up_to: dict[int, float] = {}
        """For a partition that may be behind, the time of the last record applied."""
        self._broken: set[str] = set()
        self._batch_started: float | None = None
        self._batch_seconds = _BATCH_SECONDS[0]
        self._started = False

    def fetch(self) -> Fetch:
        with self._outages():
            self._load_new_shards()
            if not self._started and self._events.joined and not self._unloaded():
                self._started = True
                self._context.progressed("processor")
            return self._events.fetch(_IDLE_SECONDS)
        return Fetch()

    def process(self, fetch: Fetch) -> None:
        """Apply one fetch, and commit unless a backlog makes a larger batch worth while."""
        if fetch.moved:
            metrics.REBALANCES.inc()
            self._forget(fetch.moved)
        for records in fetch.records:
            if shard := self._shards.get(records.partition):
                self._batch_started = self._batch_started or time.monotonic()
                with self._league_faults(shard):
                    shard.apply(records)
                self._read_up_to[shard.number] = records.times[-1] / 1000
        if self._batch_started and (
            not fetch.backlog
            or time.monotonic() - self._batch_started > self._batch_seconds
            or any(shard.full(fetch.backlog) for shard in self._shards.values())
        ):
            self._commit()

    def request_rebuilds(self) -> None:
        with self._outages():
            self._rebuilds.request(self._shards.values())

    def watch(self) -> None:
        """Check, idle or not, that Redis and the log are still the ones we know, and report lag."""
        with self._outages():
            states = self._context.store.states(self._shards)
            self._forget(
                [n for n, state in states.items() if state.fence != self._shards[n].state.fence]
            )
        with self._outages():
            advanced = self._note_offsets()
            identity = self._context.log.identity()
            bounds = self._context.log.bounds(Topic.EVENTS, self._events.partitions)
            lags = {n: held.stop - self._reached.get(n, 0) for n, held in bounds.items()}
            for number in bounds.keys() & self._shards.keys():
                shard = self._shards[number]
                check_log(number, shard.state, identity, bounds[number])
                # The reader's position is past a transaction's marker; the shard's offset is not.
                read = max(shard.offset, self._events.position(number))
                lags[number] = max(0, bounds[number].stop - read)
            if self._started and (advanced or not (any(lags.values()) or self._unloaded())):
                self._context.progressed("processor")
            self._report(lags)

    def finish(self) -> None:
        self._commit()
        with self._outages():
            self._note_offsets()

    def close(self) -> None:
        self._events.close()
        self._rebuilds.close()

    def _commit(self) -> None:
        self._batch_started, started = None, time.monotonic()
        commits = {}
        for shard in [shard for shard in self._shards.values() if shard.pending]:
            with self._league_faults(shard):
                commits[shard] = shard.prepare()
        with self._outages(losing=commits):
            # Await acks first: after the commit, these records are never read again.
            self._context.log.send([record for shard in commits for record in shard.outbox])
            with metrics.COMMIT.time():
                written = self._context.store.commit(list(commits.values()))
            for (shard, commit), done in zip(commits.items(), written, strict=True):
                if done:
                    shard.committed(commit)
                    self._reached[shard.number] = shard.reached
                else:
                    metrics.COMMIT_FAILURES["fenced"].inc()
                    logger.warning("Redis changed under this shard; reloading", shard=shard.number)
                    self._forget([shard.number])
        # Keep commits to about a tenth of the time.
        least, most = _BATCH_SECONDS
        self._batch_seconds = min(max(least, 10 * (time.monotonic() - started)), most)

    def _unloaded(self) -> list[int]:
        return sorted(self._events.partitions - self._shards.keys())

    def _load_new_shards(self) -> None:
        started = time.monotonic()
        for number in self._unloaded():
            reached = max(self._reached.get(number, 0), self._events.committed(number))
            self._reached[number] = reached
            if shard := Shard.load(self._context, number, reached, self._broken):
                self._events.seek(number, shard.offset)
                self._shards[number] = shard
            if time.monotonic() - started > _LOAD_SECONDS:
                return  # The group drops a member that stays away from `fetch` for too long.

    def _forget(self, partitions: Iterable[int]) -> None:
        for partition in partitions:
            self._shards.pop(partition, None)

    def _note_offsets(self) -> bool:
        """Tell the log how far we have come: for lag tools, and to know if Redis loses data."""
        offsets = {number: shard.state.offset for number, shard in self._shards.items()}
        moved = {n: offset for n, offset in offsets.items() if offset != self._noted.get(n, 0)}
        self._noted = offsets
        self._events.commit({number: self._shards[number].reached for number in moved})
        return bool(moved)

    def _report(self, lags: dict[int, int]) -> None:
        now, shards = time.time(), self._shards.values()
        self._read_up_to = {n: self._read_up_to.get(n, now) for n, lag in lags.items() if lag}
        metrics.LAG_RECORDS.set(sum(lags.values()))
        metrics.LAG_SECONDS.set(max(0, now - min(self._read_up_to.values(), default=now)))
        metrics.PARTITIONS.set(len(shards))
        metrics.REPLAYING.set(sum(shard.state.stale for shard in shards))
        metrics.LEAGUES.set(sum(each.exists for shard in shards for each in shard.leagues.values()))
        metrics.BROKEN_LEAGUES.set(sum(len(shard.broken) for shard in shards))

    @contextmanager
    def _outages(self, losing: Iterable[Shard] = ()) -> Iterator[None]:
        try:
            yield
        except OUTAGES as error:
            self._context.report_outage(error)
            for shard in losing:
                metrics.COMMIT_FAILURES["outage"].inc()
                self._forget([shard.number])
            self._context.stopping.wait(_RETRY_SECONDS)

    @contextmanager
    def _league_faults(self, shard: Shard) -> Iterator[None]:
        """Set aside a league that cannot be rated, so that the others of its shard go on."""
        try:
            yield
        except LeagueError as error:
            logger.exception("a league failed; its events now go to the dead letters")
            self._broken.add(error.league)
            self._forget([shard.number])
