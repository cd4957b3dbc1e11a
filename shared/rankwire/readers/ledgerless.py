"""Elo from one table whose rows cannot correct each other, without the cost of a ledger.

Giving each game an id and looking it up takes longer than all the rest of rating a large file.
"""

from dataclasses import replace

import numpy as np

from rankwire.events import LeagueEvent, Stamp
from rankwire.limits import MAX_NAME_BYTES
from rankwire.ratings import plays
from rankwire.ratings.arrays import Numbers
from rankwire.ratings.games import NO_TEXTS, Batch, Games
from rankwire.ratings.league import League
from rankwire.ratings.texts import SORT_KEY, Texts
from rankwire.readers.assembly import reject_invalid
from rankwire.readers.listing import Listing
from rankwire.readers.meetings import as_texts
from rankwire.readers.teams import Teams

_ROWS_AT_ONCE = 8192
"""Few enough to stay in the processor's cache."""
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
        table, names = listing.table, as_texts(teams.names)
        self.ledger.teams.add(names)  # They are distinct, so each keeps its number.
        directives = listing.directives()
        self.add(Batch(directives=directives + ([(Stamp(0, 2**62), settings)] if settings else [])))

        self._plays = np.empty(len(table), plays.PLAY)
        alike = Texts.split(b"-\0" * min(len(table), _ROWS_AT_ONCE))
        faults: dict[int, str] = {}
        for start in range(0, len(table), _ROWS_AT_ONCE):
            span = slice(start, start + _ROWS_AT_ONCE)
            rows = span if listing.order is None else listing.order[span]
            bad = table.bad[rows]
            columns = {name: column[rows] for name, column in listing.columns.items()}
            games = Games.of(alike.slice(0, len(bad)), NO_TEXTS, **columns)
            games, reasons = replace(games, teams=names).checked(now)
            for row, reason in reasons.items():
                faults[start + row if listing.order is None else listing.order[start + row]] = (
                    reason
                )
            self._extend(games, np.flatnonzero(~bad[games.rows["position"]]).astype(np.int32))
        reject_invalid(table, faults)

    def _extend(self, games: Games, chosen: Numbers) -> None:
        """Rate games that all come after those so far."""
        rows, ids, room = games.rows, games.ids, self._plays[self._played :]
        _, keys = plays.plan(room[:0], rows, chosen, _NOWHERE, self.canonical, ids.data, ids.starts)
        seasons = plays.season_starts(self.settings.season_start)
        self._played += plays.splice(
            room, 0, 0, keys, rows, chosen, self.canonical, seasons, ids.data, ids.starts
        )
        self.version += len(chosen)
        self.elo.fold(self.plays, len(self.ledger.teams))
