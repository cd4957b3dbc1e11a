"""Where each row's first team played, and putting the home side in `home`."""

import numpy as np

from rankwire.readers.tables.cells import BLANK, UNKNOWN, Array
from rankwire.readers.tables.scores import opposite
from rankwire.readers.tables.statuses import read_flags
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.vocabulary import key, words

_AT_HOME, _AWAY, _NEUTRAL = range(3)
_VENUE_WORDS = words("venue", home=_AT_HOME, away=_AWAY, neutral=_NEUTRAL)


def read_venues(table: Table) -> Array | None:
    """None if the first team is always at home."""
    venues = _by_word(table)
    if venues is None:
        venues = _by_host(table)
    # Neither the winner nor a row's own team is always at home, and in a vote nobody is.
    traits = table.layout.traits
    if venues is None and (table.layout.winner_first or traits.votes or traits.both_ways):
        venues = np.full(len(table), _NEUTRAL)
    if (neutral := read_flags(table, "neutral", optional=True)) is not None:
        venues = np.where(neutral == 1, _NEUTRAL, _AT_HOME if venues is None else venues)
    return venues


def seat_teams(columns: dict[str, Array], venues: Array, *, winner_first: bool) -> Array:
    """Swap the sides in GAME's columns wherever the first team was away. Return those rows."""
    columns["neutral"] = venues == _NEUTRAL
    swapped = venues == _AWAY
    if winner_first:  # Or the side would give the result away to a backtest.
        swapped |= columns["neutral"] & (columns["home"] > columns["away"])
    rows = np.flatnonzero(swapped)
    for home, away in (("home", "away"), ("home_score", "away_score")):
        columns[home][rows], columns[away][rows] = columns[away][rows], columns[home][rows]
    columns["result"][rows] = opposite(columns["result"][rows])
    return rows


def _by_word(table: Table) -> Array | None:
    if not (cells := table.cells.get("venue")):
        return None
    if cells.blank.all():
        table.drop("venue")
        return None
    is_flag = key(table.layout.name("venue")) == "ishome"
    codes = cells.lookup(words("flag", yes=_AT_HOME, no=_AWAY) if is_flag else _VENUE_WORDS)
    if not table.understood("venue", codes == UNKNOWN, "not H, A, @ or N", optional=True):
        return None
    if table.layout.seated:
        codes = np.where(codes == _AWAY, _AT_HOME, codes)
    # Beside @, a blank is at home. Beside H it is not known, and must not favour the winner.
    if table.layout.winner_first and (codes == _AT_HOME).any():
        codes = np.where(codes == BLANK, _NEUTRAL, codes)
    if not table.layout.seated:
        codes = np.where(codes == UNKNOWN, _NEUTRAL, codes)
    return cells.spread(np.maximum(codes, _AT_HOME))


def _by_host(table: Table) -> Array | None:
    if "host" not in table.cells:
        return None
    host, first, second = (table.cells[role].folded_by_row() for role in ("host", "home", "away"))
    hosted = [(host == team).to_numpy() for team in (first, second)]
    if not np.any(hosted):
        table.notice(f"{table.shown('host', 0)}, not a team's name, so that column is not used.")
        table.drop("host")
        return None
    return np.select(hosted, [_AT_HOME, _AWAY], _NEUTRAL)
