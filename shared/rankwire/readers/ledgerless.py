"""Elo from one table whose rows cannot correct each other, without the cost of a ledger.

Giving each game an id and looking it up takes longer than all the rest of rating a large file.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from rankwire.events import LeagueEvent, Stamp
from rankwire.limits import MAX_NAME_BYTES
from rankwire.ratings import plays
from rankwire.ratings.arrays import Rows
from rankwire.ratings.games import NO_TEXTS, Batch, Games
from rankwire.ratings.league import League
from rankwire.ratings.texts import SORT_KEY, Texts
from rankwire.readers.assembly import reject_invalid
from rankwire.readers.blocks import in_blocks
from rankwire.readers.listing import Listing
from rankwire.readers.meetings import as_texts
from rankwire.readers.teams import Teams

_NOWHERE = np.empty(0, SORT_KEY)


def needs_no_ledger(listing: Listing) -> bool:
    """Whether each row is a game of its own, with a place of its own in the order of play."""
    stages = listing.stages.values.str.len_bytes() if listing.stages else None
    if stages is not None and (stages > MAX_NAME_BYTES).any():  # Stages are not checked here.
        return False
    return not listing.table.cells.keys() & {"id", "revision", "sequence"}


class LedgerlessLeague(League):
    """Has plays and Elo as a League would, but no games to correct, show or fit Massey to."""

    def __init__(
        self, listing: Listing, teams: Teams, settings: LeagueEvent | None, now: int
    ) -> None:
        super().__init__()
        self._room, self._count = np.empty(len(listing.table), plays.PLAY), 0
        table, names = listing.table, as_texts(teams.names)
        self.ledger.teams.add(names)  # They are distinct, so each keeps its number.
        self.add(Batch(directives=listing.directives()))
        if settings:
            self.add(Batch(directives=[(Stamp(0, 0), settings)]))

        faults: dict[int, str] = {}
        work = partial(self._make_plays, listing, names, now)
        for start, count, valid, reasons in in_blocks(len(table), work):
            if start > self._count:  # Some earlier rows were not final games.
                self._room[self._count :][:count] = self._room[start:][:count]
            self._count += count
            self.version += valid
            faults |= reasons
            self.elo.fold(self.plays, len(self.ledger.teams))
        reject_invalid(table, faults)

    @property
    def plays(self) -> Rows:
        return self._room[: self._count]

    def _make_plays(
        self, listing: Listing, names: Texts, now: int, block: slice
    ) -> tuple[int, int, int, dict[int, str]]:
        """Write a block's plays from the block's own place on.

        Return that place, the counts of plays and of valid games, and each invalid row's fault.
        """
        rows = block if listing.order is None else listing.order[block]
        bad = listing.table.bad[rows]
        columns = {name: column[rows] for name, column in listing.columns.items()}
        ids = Texts.split(b"-\0" * len(bad))
        games, reasons = replace(Games.of(ids, NO_TEXTS, NO_TEXTS, **columns), teams=names).checked(
            now
        )
        good = np.flatnonzero(~bad[games.rows["position"]]).astype(np.int32)

        room, seasons = self._room[block], plays.season_starts(self.settings.season_start)
        _, keys = plays.plan(
            room[:0], games.rows, good, _NOWHERE, self.canonical, ids.data, ids.starts
        )
        count = plays.splice(
            room, 0, 0, keys, games.rows, good, self.canonical, seasons, ids.data, ids.starts
        )
        numbers = range(block.start, block.stop) if isinstance(rows, slice) else rows
        return (
            block.start,
            count,
            len(good),
            {int(numbers[row]): why for row, why in reasons.items()},
        )
