"""Whether each row's game was played, is yet to be, was forfeited or has no result."""

from dataclasses import dataclass

import numpy as np

from rankwire.league.fields import (
    AWAY_WIN,
    DRAW,
    FINAL,
    FORFEIT,
    HOME_WIN,
    IN_PROGRESS,
    NO_RESULT,
    SCHEDULED,
    STATUSES,
    VOID,
)
from rankwire.readers.report import counted
from rankwire.readers.tables.cells import BLANK, UNKNOWN, Array, Cells
from rankwire.readers.tables.scores import (
    DISQUALIFIED,
    DRAWN,
    RETIRED,
    STATUS_WORDS,
    results_of,
)
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.vocabulary import WORDS, any_of, words

SCORE_ROLES = {"home_score", "score", "reversed_score"}
_FLAG_WORDS = words("flag", yes=1, no=0)
_NOTES = {word: code for word, code in STATUS_WORDS.items() if FINAL < code < DRAWN}
_FLAGGED = (("void", 1, VOID), ("completed", 0, SCHEDULED), ("forfeit", 1, FORFEIT))
"""For each column of yes and no, the answer that gives a status, and that status."""
_TELLING = rf"\b{any_of(WORDS['telling'])}\b"
_UNLIKELY_RUN = 3
"""So many 0–0s at one end of a table are more likely its fixtures than its results."""
_HIGH_SCORING = 10
"""Where the median game has this many points, few truly end 0–0."""


@dataclass(slots=True)
class Outcomes:
    """For each row, as in GAME. `home` is the table's first team."""

    home_score: Array
    away_score: Array
    result: Array
    status: Array
    """BLANK until something says."""
    are_sets: bool = False
    shoot_out: Array | None = None
    """Who won on penalties, which after two legs need not be who won the game."""

    def columns(self) -> dict[str, Array]:
        names = ("home_score", "away_score", "result", "status")
        return {name: getattr(self, name) for name in names}

    @property
    def lead(self) -> Array:
        return np.asarray(self.home_score - self.away_score)

    @property
    def is_played_out(self) -> Array:
        """Which rows nothing marks as unplayed or cut short."""
        return np.asarray((self.status == BLANK) | (self.status == FINAL))

    def score(self, row: int) -> str:
        return f"{self.home_score[row]:g}-{self.away_score[row]:g}"

    def unscore(self, rows: Array) -> None:
        self.home_score[rows] = self.away_score[rows] = np.nan

    def note_statuses(self, cells: Cells, statuses: Array) -> None:
        """Take a word such as "postponed", written in place of a score, as the status."""
        rows = cells.rows(statuses >= 0)
        self.status[rows] = statuses[cells.codes[rows]]


def read_flags(table: Table, role: str, *, optional: bool = False) -> Array | None:
    """A column of yes and no as 1, 0 and less, if the table has it."""
    if cells := table.cells.get(role):
        flags = cells.lookup(_FLAG_WORDS)
        if table.understood(role, flags == UNKNOWN, "not yes or no", optional=optional):
            return cells.spread(flags)
    return None


def read_statuses(table: Table, found: Outcomes) -> None:
    """Take what the columns of statuses, notes and flags say."""
    if cells := table.cells.get("status"):
        prefixed = {f"status {word}": code for word, code in STATUS_WORDS.items()}
        statuses = cells.lookup(STATUS_WORDS | prefixed)
        is_final = cells.words.str.contains(r"^(?:status )?(?:final|finished|ft|f)\b").to_numpy()
        statuses = np.where((statuses == UNKNOWN) & is_final, FINAL, statuses)
        if table.understood("status", statuses == UNKNOWN, f"not one of {', '.join(STATUSES)}"):
            found.status = cells.spread(statuses)
    if cells := table.cells.get("note"):
        noted = cells.lookup(_NOTES)
        is_telling = cells.words.str.contains(_TELLING).to_numpy() & (noted < 0)
        table.reject_cells("note", is_telling, "which may bear on the result", optional=True)
        if (noted >= 0).any():
            by_row = cells.spread(noted)
            found.status = np.where((by_row >= 0) & found.is_played_out, by_row, found.status)
        elif not _says_unplayed(cells).any():
            table.drop("note")
    for role, flag, status in _FLAGGED:
        if (flags := read_flags(table, role)) is not None:
            found.status[(flags == flag) & found.is_played_out] = status


def _says_unplayed(notes: Cells) -> Array:
    return notes.words.is_in(WORDS["status"]["scheduled"]).to_numpy()


def settle_statuses(table: Table, found: Outcomes) -> None:
    """Give every row one of a game's statuses, now that its score and result are known."""
    status = found.status
    if notes := table.cells.get("note"):  # With any other score, it was postponed and then played.
        rows = notes.rows(_says_unplayed(notes))
        is_goalless = found.home_score[rows] + found.away_score[rows] == 0
        status[rows[is_goalless & (status[rows] == BLANK)]] = SCHEDULED
    if status.max() > FINAL or (status == IN_PROGRESS).any():
        _settle_unfinished(table, found)
    lacks_home, lacks_away = np.isnan(found.home_score), np.isnan(found.away_score)
    if lacks_home.any() or lacks_away.any():
        table.reject(
            np.flatnonzero((lacks_home != lacks_away) & found.is_played_out),
            lambda row: f"{_score_cells(table, row)}a game needs both scores or neither",
        )
        is_undecided = lacks_home & (found.result == NO_RESULT)
        if table.seating:
            is_undecided &= ~table.seating.has_outcome
        status[(status == BLANK) & is_undecided] = SCHEDULED
    np.putmask(status, status < 0, FINAL)
    unplayed = np.flatnonzero(status == SCHEDULED)
    scored = unplayed[found.home_score[unplayed] + found.away_score[unplayed] > 0]
    if len(scored):
        table.notice(
            f"marked as not yet played, so the score is not rated: {table.places(scored)}. "
            "If a column was wrongly taken for the status, give --column status=."
        )
    found.unscore(unplayed)
    found.result[unplayed] = NO_RESULT


def _settle_unfinished(table: Table, found: Outcomes) -> None:
    """A game that began and names a winner is final. One that never began is a forfeit."""
    status, result = found.status, found.result
    result[(status != FINAL) & (status != BLANK) & (result == DRAW)] = NO_RESULT
    result[(status == DRAWN) & (result == NO_RESULT) & np.isnan(found.home_score)] = DRAW
    status[status == DRAWN] = FINAL

    has_winner = (result == HOME_WIN) | (result == AWAY_WIN)
    has_scores = bool(table.cells.keys() & SCORE_ROLES)
    began = found.home_score + found.away_score > 0 if has_scores else has_winner
    status[(status == DISQUALIFIED) & ~began] = FORFEIT
    stopped = status >= RETIRED
    # A score that does not favour the winner says nothing of the margin.
    found.unscore(stopped & (results_of(found.lead) != result))
    status[stopped] = np.where(has_winner[stopped], FINAL, VOID)
    if len(rows := np.flatnonzero(stopped & ~has_winner & ~table.bad)):
        table.notice(f"stopped early and names no winner, so is void: {table.places(rows)}.")


def _score_cells(table: Table, row: int) -> str:
    if "home_score" not in table.cells:
        return ""
    return f"{table.shown('home_score', row)} and {table.shown('away_score', row)}; "


def mind_zeros(table: Table, found: Outcomes, unplayed: bool) -> None:
    """Make each 0–0 scheduled if they are `unplayed`, or else point out the unlikely ones."""
    step = 1 + len(table) // 10_000
    totals = found.home_score[::step] + found.away_score[::step]
    is_blank_sheet = len(totals) > 1 and (totals == 0).all()
    is_unusual = is_blank_sheet or 2 * (totals >= _HIGH_SCORING).sum() > (totals > 0).sum()
    for end in (slice(_UNLIKELY_RUN), slice(-_UNLIKELY_RUN, None)):
        is_unusual |= (found.home_score[end] + found.away_score[end] == 0).sum() == _UNLIKELY_RUN
    if not unplayed and not is_unusual:
        return
    rows = np.flatnonzero(found.home_score == 0)
    rows = rows[(found.away_score[rows] == 0) & (found.status[rows] == FINAL)]
    rows = rows[found.result[rows] == NO_RESULT]
    if unplayed:
        found.status[rows] = SCHEDULED
        found.unscore(rows)
    elif len(rows):
        table.notice(
            f"{counted(len(rows), 'game')} ended 0–0 ({table.places(rows)}), and count as draws. "
            "If they were not played, --unplayed-zeros leaves them out."
        )
