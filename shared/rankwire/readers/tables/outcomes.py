"""A table's scores, results and statuses, however they are spread over its columns."""

from functools import reduce

import numpy as np
import polars as pl

from rankwire.errors import RankwireError
from rankwire.league.fields import AWAY_WIN, DRAW, FORFEIT, HOME_WIN, SCHEDULED
from rankwire.limits import MAX_SCORE
from rankwire.readers.report import quoted
from rankwire.readers.tables.cells import BLANK, UNKNOWN, Array, Cells
from rankwire.readers.tables.entrants import outcomes_of
from rankwire.readers.tables.layout import pair, several
from rankwire.readers.tables.overtime import read_overtime, take_out_kicks
from rankwire.readers.tables.results import read_results
from rankwire.readers.tables.scores import UNSCORED_WORDS, opposite, score_lines
from rankwire.readers.tables.statuses import (
    Outcomes,
    mind_zeros,
    read_flags,
    read_statuses,
    settle_statuses,
)
from rankwire.readers.tables.table import Table

_NO_SCORE = f"not a number from 0 to {MAX_SCORE:,}"
_KICK_OFF = r"^(?:[01][0-9]|2[0-3]):[0-5][05]$"
_FEW_GOALS = 8
"""Where the usual winner has fewer than this, 20:30 is a time. In handball it is a score."""


def read_outcomes(table: Table, *, unplayed_zeros: bool = False) -> Outcomes:
    count = len(table)
    result, status = np.zeros(count, np.int8), np.full(count, BLANK, np.int8)
    found = Outcomes(np.empty(0), np.empty(0), result, status)
    read_statuses(table, found)
    if table.seating and "player" in table.layout.places:
        found.home_score, found.away_score, found.result = outcomes_of(table.seating)
    elif "home_score" in table.cells:
        _read_two_scores(table, found)
    else:
        found.home_score, found.away_score = np.full((2, count), np.nan, np.float32)
        _read_score_lines(table, found)
    read_overtime(table, found)
    read_results(table, found)
    if "draw" in table.cells and np.isnan(found.home_score).all():  # Or it may hold odds.
        drawn = read_flags(table, "draw")
        if drawn is not None:
            found.result[drawn == 1] = DRAW
    settle_statuses(table, found)
    mind_zeros(table, found, unplayed_zeros)
    return found


def _read_two_scores(table: Table, found: Outcomes) -> None:
    take_out_kicks(table)
    home, away = (_read_score(table, role, found) for role in pair("score"))
    if home.dtype != away.dtype:  # They may change places.
        home, away = home.astype(np.float64), away.astype(np.float64)
    found.home_score, found.away_score = home, away
    absent = [table.cells[role].rows(table.cells[role].numbers == -1) for role in pair("score")]
    # Tournament sites give -1 to a side that did not turn up, against the other's 0. Once only,
    # and with no winner named, it may as well be a typo.
    is_meant = sum(map(len, absent)) > 1 or table.layout.winner_first or "result" in table.cells
    for side, (role, rows) in enumerate(zip(pair("score"), absent, strict=True)):
        own, other = (away, home) if side else (home, away)
        is_forfeit = (other[rows] == 0) & is_meant
        table.reject_rows(role, rows[~is_forfeit], _NO_SCORE)
        found.status[rows[is_forfeit]] = FORFEIT
        found.result[rows[is_forfeit]] = HOME_WIN if side else AWAY_WIN
        own[rows] = other[rows] = np.nan


def _read_score(table: Table, role: str, found: Outcomes) -> Array:
    cells = table.cells[role]
    scores, statuses = cells.numbers, cells.lookup(UNSCORED_WORDS)
    found.note_statuses(cells, statuses)
    wrong = (statuses == UNKNOWN) & ~((scores >= 0) & (scores <= MAX_SCORE)) & (scores != -1)
    table.reject_cells(role, wrong, _NO_SCORE)
    return _spread(cells, np.where(wrong, np.nan, scores))


def _spread(cells: Cells, scores: Array) -> Array:
    halved = scores.astype(np.float32)  # Whole numbers and halves fit, in half the memory.
    return cells.spread(halved if np.array_equal(halved, scores, equal_nan=True) else scores)


def _read_score_lines(table: Table, found: Outcomes) -> None:
    """Read 3-1 from the score column, or else from a result column that holds the like."""
    are_sets = _join_sets(table)
    for role in ("reversed_score", "score", "other_result", "result"):
        if not (cells := table.cells.get(role)):
            continue
        is_score = role.endswith("score")
        if not is_score and not cells.words.str.contains("[0-9½] ?[-–—−:/x]|[0-9]{2} ").any():
            continue
        home, away, results, statuses, found.are_sets = score_lines(cells, are_sets=are_sets)
        if not is_score and np.isnan(home).all():
            continue
        is_time = _are_kick_offs(cells, np.maximum(home, away)) & (not found.are_sets)
        home[is_time], away[is_time], statuses[is_time] = np.nan, np.nan, SCHEDULED
        found.note_statuses(cells, statuses)
        has_winner = table.layout.winner_first or (role != "result" and "result" in table.cells)
        if role == "reversed_score":
            home, away, results = away, home, opposite(results)
        elif table.layout.score_unclear and not has_winner:
            is_whites = (home + away == 1) & table.layout.traits.colours  # 1-0 is always White's.
            _refuse_unclear(table, role, cells.rows((np.abs(home - away) > 0) & ~is_whites))
        if is_score:
            wrong = statuses == UNKNOWN
            is_unread = bool((wrong | cells.blank).all())
            is_optional = table.layout.winner_first or (
                has_winner and (found.are_sets or is_unread)
            )
            table.reject_cells(role, wrong, "not a score such as 3-1", optional=is_optional)
        found.home_score, found.away_score = cells.spread(home), cells.spread(away)
        found.result = cells.spread(results)
        if role == "other_result":  # Then it is only the score.
            table.cells["score"], table.layout.places["score"] = cells, table.layout.places[role]
            table.drop(role)
        if found.are_sets:
            table.how.append("scores in sets")
        return


def _are_kick_offs(cells: Cells, highest: Array) -> Array:
    """A list of fixtures may show the time of a game where its score will be."""
    is_clock = cells.words.str.contains(_KICK_OFF).to_numpy()
    if not is_clock.any():
        return is_clock
    others = highest[cells.codes[cells.rows(~is_clock & ~np.isnan(highest))]]
    return is_clock if len(others) and np.median(others) < _FEW_GOALS else np.zeros_like(is_clock)


def _join_sets(table: Table) -> bool:
    """Make one `score` of the columns that hold a set each, if there are any."""

    def texts(role: str) -> list[pl.Series]:
        columns = (table.cells.pop(each) for each in several(role, table.cells))
        return [
            cells.words.str.strip_suffix(".0").set(pl.Series(cells.blank), "").gather(cells.codes)
            for cells in columns
        ]

    by_side = zip(texts("home_sets"), texts("away_sets"), strict=False)
    sets = texts("sets") + [
        (home + "-" + away).replace({"-": "", "0-0": ""}) for home, away in by_side
    ]
    if not sets:
        return False
    joined = reduce(lambda before, last: before + " " + last, sets).str.strip_chars()
    for tiebreak in texts("tiebreak"):  # It is a decider only where the sets are level.
        lines = score_lines(cells := Cells.of(joined), are_sets=True)
        is_level = pl.Series(cells.spread(lines.home == lines.away))
        joined = (joined + " " + tiebreak).zip_with(is_level, joined)
    table.cells["score"] = Cells.of(joined)
    return True


def _refuse_unclear(table: Table, role: str, rows: Array) -> None:
    if len(rows):
        name, home, away = map(table.layout.name, (role, "home", "away"))
        home, away = ("the home team", "the visitor") if home == away else (home, away)
        raise RankwireError(
            f"{table.place(rows[0])}: {table.shown(role, rows[0])}, and {away} stands before "
            f"{home}, so either may have won. Give --column {quoted(f'score={name}')} if the score "
            f"of {home} is first, or else --column {quoted(f'reversed_score={name}')}."
        )
