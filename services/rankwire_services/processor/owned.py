"""A league as its one writer holds it: what has changed, and how that is stored and announced."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import msgspec

from rankwire.ratings.arrays import Bytes
from rankwire.ratings.games import Batch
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
    def __init__(self, league: League, mends: int | None = None) -> None:
        """`mends` is the version of a broken league that this one, still empty, replaces."""
        self.league = league
        self.version = league.version if mends is None else mends
        """As last written; so is `exists`."""
        self.exists = league.exists
        self._mends = mends is not None
        self._link = NO_LINK
        self._weight = self._snapshot_weight = 0
        self._chunks: Packer | None = Packer()
        """Those not yet written, or None if the stored ones no longer count."""

    @classmethod
    def load(cls, store: Store, league: str) -> Self:
        with _blaming(league):
            replica = Replica(store, league)
            replica.sync()
            replica.league.changes()  # Redis has these already.
        owned = cls(replica.league)
        owned._link, owned._weight = replica.link, replica.weight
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
        league, is_new = self.league, self._link == NO_LINK
        with _blaming(league.id):
            played = len(league.plays)
            folded = league.settle()
            teams, ratings = league.changes()
            self._write_chunks(commit)
        metrics.REFOLDED.inc(max(0, folded - max(0, len(league.plays) - played)))
        update = Update(league.id, self.version, league.version, None)
        if self._mends:
            commit.replace_elo(league)
        else:
            commit.update_elo(league, teams, ratings, is_new=is_new)
            update.carry(teams, ratings)
        commit.set_head(league.id, self._head())
        self.version, self.exists, self._mends = league.version, league.exists, False
        return msgspec.json.encode(update)

    def _write_chunks(self, commit: Commit) -> None:
        """Append the new chunks or, once the stored ones are half waste, replace them all."""
        league, new = self.league, self._chunks
        # After a delete the numbering is new, so no copy may build on its own.
        parent = self._link if new else NO_LINK
        packed = new.finish(parent, league.version) if new else []
        self._weight += new.weight if new else 0
        needed = max(len(league.ledger) + len(league.roster), self._snapshot_weight)
        if replace := not new or self._weight > 2 * needed + _SLACK:
            snapshot = Packer(league.snapshot(CHUNK_ROWS))
            packed = snapshot.finish(parent, league.version)
            self._weight = self._snapshot_weight = snapshot.weight
        commit.write_chunks(league.id, packed, replace=replace or self._link == NO_LINK)
        self._link, self._chunks = chunks.header(packed[-1]).link, Packer()

    def _head(self) -> Head:
        league, plays = self.league, self.league.plays
        last = int(plays["played_at"][-1]) if len(plays) else None
        return Head(league.version, self._link, league.exists, len(plays), league.elo.rated, last)


@contextmanager
def _blaming(league: str) -> Iterator[None]:
    try:
        yield
    except (*OUTAGES, FatalError, MemoryError):
        raise
    except Exception as error:
        raise LeagueError(league) from error
