"""A process's own copy of a league, kept in step with the chunks in Redis."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from zstandard import ZstdError

from rankwire.columns.arrays import Numbers
from rankwire.ratings.league import League
from rankwire_services.errors import CorruptError
from rankwire_services.store import chunks
from rankwire_services.store.chunks import NO_LINK
from rankwire_services.store.store import Store

_PAGE = 32


@dataclass(frozen=True, slots=True)
class Synced:
    reloaded: bool
    """The copy could not follow, and `league` is a new object, perhaps at a lower version."""
    changed: list[Numbers]
    """Unless reloaded, the games that each run of chunks changed."""

    def games(self, most: int) -> Numbers | None:
        """The games that changed, or None if there are more than `most`."""
        games: Numbers = np.empty(0, np.int32)
        for changed in self.changed:
            if len(games := np.union1d(games, changed)) > most:
                return None
        return games


class Replica:
    """For one thread at a time. An outage leaves the copy as it was."""

    def __init__(self, store: Store, league: str) -> None:
        self.league = League(league)
        self.stale = False
        """Whether the league is being replayed after Redis lost data."""
        self.link = NO_LINK
        self.weight = 0
        """Of the chunks in Redis."""
        self._store = store
        self._count = 0

    def sync(self) -> Synced | None:
        """Catch up with Redis. Return None if nothing had changed."""
        head, state = self._store.head(self.league.id)
        # A shard with no state, where there was a league, was wiped, and its owner has yet to see.
        self.stale = state.stale or (not state.fence and (self.stale or self.link != NO_LINK))
        if (head.link if head else NO_LINK) == self.link:
            return None
        runs = chunks.runs((self._count and self._read(self._count, self.link)) or [])
        if runs:
            return self._restore(runs, reloaded=False)
        runs = chunks.runs(self._read_all())
        # A later snapshot with the same numbering is merged in, so the changed games are known.
        follows = bool(runs) and chunks.header(runs[0][0]).continues(self.link, self.league.version)
        if not follows:
            self.league = League(self.league.id)
        self._count, self.weight, self.link = 0, 0, NO_LINK
        return self._restore(runs, reloaded=not follows)

    def _read_all(self) -> list[bytes]:
        for _ in range(5):
            if (packed := self._read(0, None)) is not None:
                return packed
        raise CorruptError(self.league.id)

    def _read(self, start: int, parent: int | None) -> list[bytes] | None:
        """The chunks from `start` to the end, or None if the list was replaced under us."""
        packed: list[bytes] = []
        page = self._store.chunks(self.league.id, start, _PAGE)
        while True:
            for chunk in page:
                header = chunks.header(chunk)
                if parent not in (None, header.parent):
                    return None
                parent = header.link
                packed.append(chunk)
            if len(page) < _PAGE - (len(packed) > len(page)):
                return packed
            # Pages overlap by one, to tell the end of the list from a shorter list in its place.
            page = self._store.chunks(self.league.id, start + len(packed) - 1, _PAGE)
            if not page or page.pop(0) != packed[-1]:
                return None

    def _restore(self, runs: deque[Sequence[bytes]], *, reloaded: bool) -> Synced:
        games = []
        while runs:
            run = runs.popleft()  # So that its memory is freed as the league grows.
            try:
                chunk, last = chunks.unpack(*run), chunks.header(run[-1])
            except ZstdError as error:  # Each chunk has a checksum.
                raise CorruptError(self.league.id) from error
            changed = self.league.restore(chunk)
            if not reloaded:
                games.append(changed)
            self._count += len(run)
            self.weight += chunks.weight(chunk, pieces=len(run))
            self.link, self.league.version = last.link, last.version
        self.league.settle()
        return Synced(reloaded, games)
