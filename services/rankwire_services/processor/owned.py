"""A league as its one writer holds it: what has changed, and how that is stored and announced."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import msgspec

from rankwire.columns.arrays import Bytes
from rankwire.league.games import Batch
from rankwire.methods.kinds import SEQUENTIAL
from rankwire.ratings.league import League
from rankwire_services.errors import OUTAGES, FatalError
from rankwire_services.log.messages import Update
from rankwire_services.runtime import metrics
from rankwire_services.store import chunks
from rankwire_services.store.chunks import CHUNK_ROWS, NO_LINK, Packer
from rankwire_services.store.commit import Commit
from rankwire_services.store.layout import Head
from rankwire_services.store.replica import Replica
from rankwire_services.store.store import Store

_SLACK = 8192
"""The weight that any league's chunks may reach before they are compacted."""


class LeagueError(Exception):
    """One league failed for a reason of its own: corrupt chunks, or a bug."""

    def __init__(self, league: str) -> None:
        super().__init__(f"league {league} cannot be rated")
        self.league = league


class OwnedLeague:
    def __init__(self, league: League, broken_version: int | None = None) -> None:
        """`broken_version` is that of a damaged league which this one, still empty, replaces."""
        self.league = league
        self.version = league.version if broken_version is None else broken_version
        """The version that was last written to Redis."""
        self.published = self._methods_to_publish()
        """The methods whose rankings that version should have on the rankings topic."""
        self.sorted_sets: list[str] = []
        """The methods that have a sorted set in Redis."""
        self._replaces_broken = broken_version is not None
        self._link, self._lineage = NO_LINK, chunks.new_lineage()
        self._weight = self._snapshot_weight = 0
        self._chunks: Packer | None = Packer()
        """Those not yet written, or None if the stored ones no longer count."""

    @classmethod
    def load(cls, store: Store, league: str) -> Self:
        with _blaming(league):
            replica = Replica(store, league)
            replica.sync()
            stored = replica.league.changes()  # Redis has these already.
        owned = cls(replica.league)
        owned._link, owned._weight = replica.link, replica.weight
        owned.sorted_sets = list(stored.figures)
        return owned

    @property
    def teams(self) -> int:
        return len(self.league.ledger.teams)

    def apply(self, batch: Batch, version: int) -> Bytes:
        """Merge a batch, and return what became of each event. Rating waits for `write`."""
        with _blaming(self.league.id):
            applied = self.league.merge(batch)
            if applied.chunk and self._chunks:
                self._chunks.add(applied.chunk)
            else:
                self._chunks = None
        self.league.version = version
        return applied.outcomes

    def write(self, commit: Commit) -> bytes:
        """Rate all that was applied and add it to the commit. Return the update to send."""
        league = self.league
        with _blaming(league.id):
            metrics.REFOLDED.inc(league.settle())
            changes = league.changes()
            self._write_chunks(commit)
        if (methods := list(changes.figures)) != self.sorted_sets:
            # Whatever stands under a key that is newly ours may be somebody else's.
            for method in SEQUENTIAL.keys() - set(methods).intersection(self.sorted_sets):
                commit.remove_ratings(league.id, method)
        for method, figures in changes.figures.items():
            commit.update_ratings(league, method, changes.teams, figures[:, 0])
        update = Update(league.id, self.version, league.version, None)
        if not self._replaces_broken:  # Nobody knows which teams the broken one had.
            update.carry(changes)
        commit.set_head(league.id, self._head())
        self.version, self.published = league.version, self._methods_to_publish()
        self.sorted_sets, self._replaces_broken = methods, False
        return msgspec.json.encode(update)

    def _write_chunks(self, commit: Commit) -> None:
        """Append the new chunks or, once the stored ones are half waste, replace them all."""
        league, new = self.league, self._chunks
        # After a delete the numbering is new, so no copy may build on its own.
        parent = self._link if new else NO_LINK
        self._lineage = self._lineage if new else chunks.new_lineage()
        packed = new.finish(parent, league.version, self._lineage) if new else []
        self._weight += new.weight if new else 0
        needed = max(len(league.ledger) + len(league.roster), self._snapshot_weight)
        if replace := not new or self._weight > 2 * needed + _SLACK:
            snapshot = Packer(league.snapshot(CHUNK_ROWS))
            packed = snapshot.finish(parent, league.version, self._lineage)
            self._weight = self._snapshot_weight = snapshot.weight
        commit.write_chunks(league.id, packed, replace=replace or self._link == NO_LINK)
        self._link, self._chunks = chunks.header(packed[-1]).link, Packer()

    def _methods_to_publish(self) -> tuple[str, ...]:
        return self.league.settings.methods if self.league.exists else ()

    def _head(self) -> Head:
        league, plays = self.league, self.league.plays
        last = int(plays["played_at"][-1]) if len(plays) else None
        return Head(league.version, self._link, league.exists, len(plays), league.rated_teams, last)


@contextmanager
def _blaming(league: str) -> Iterator[None]:
    try:
        yield
    except (*OUTAGES, FatalError, MemoryError):
        raise
    except Exception as error:
        raise LeagueError(league) from error
