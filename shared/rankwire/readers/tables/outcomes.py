"""A table's scores, results and statuses, however they are spread over its columns."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rankwire.errors import RankwireError
from rankwire.league.fields import (
    AWAY_WIN,
    DRAW,
    FINAL,
    FORFEIT,
    HOME_WIN,
    NO_RESULT,
    SCHEDULED,
    STATUSES,
)
from rankwire.limits import MAX_SCORE
from rankwire.readers.report import counted, quoted
from rankwire.readers.tables.cells import BLANK, UNKNOWN, Array, Cells
from rankwire.readers.tables.entrants import outcomes_of
from rankwire.readers.tables.header import key
from rankwire.readers.tables.scores import (
    STATUS_WORDS,
    UNPLAYED_WORDS,
    holds_sets,
    numbers,
    score_lines,
)
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.teams import folded
from rankwire.readers.tables.vocabulary import words

_RESULT_WORDS = words("result", home=HOME_WIN, away=AWAY_WIN, draw=DRAW)
_FLAG_WORDS = words("flag", yes=1, no=0)
_SIDE_B = ("teamb", "playerb", "sideb", "nameb", "b")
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


def read_outcomes(table: Table, *, unplayed_zeros: bool) -> Outcomes:
    count = len(table)
    result, status = np.zeros(count, np.int8), np.full(count, BLANK, np.int8)
    found = Outcomes(np.empty(0), np.empty(0), result, status)
    _read_statuses(table, found)
    if table.seating and "player" in table.layout.places:
        found.home_score, found.away_score, found.result = outcomes_of(table.seating)
    elif "home_score" in table.cells:
        found.home_score, found.away_score = (
            _read_score(table, role, found) for role in ("home_score", "away_score")
        )
        if found.home_score.dtype != found.away_score.dtype:  # They may change places.
            found.home_score = found.home_score.astype(np.float64)
            found.away_score = found.away_score.astype(np.float64)
    else:
        found.home_score, found.away_score = np.full(count, np.nan), np.full(count, np.nan)
        _read_score_lines(table, found)
    if "result" in table.cells:
        _read_results(table, found)
    if table.layout.winner_first:
        _crown_first(table, found)
    if "draw" in table.cells and np.isnan(found.home_score).all():  # Or it may hold odds.
        drawn = read_flags(table, "draw")
        if drawn is not None:
            found.result[drawn == 1] = DRAW
    _infer_statuses(table, found)
    _mind_zeros(table, found, unplayed_zeros)
    return found


def opposite(results: Array) -> Array:
    """The same results, once the teams have changed places."""
    won = (results == HOME_WIN) | (results == AWAY_WIN)
    return np.where(won, HOME_WIN + AWAY_WIN - results, results)


def read_flags(table: Table, role: str) -> Array | None:
    """A column of yes and no as 1, 0 and BLANK, if the table has it."""
    if cells := table.cells.get(role):
        flags = cells.lookup(_FLAG_WORDS)
        if table.understood(role, flags == UNKNOWN, "not yes or no"):
            return cells.spread(flags)
    return None


def _read_statuses(table: Table, found: Outcomes) -> None:
    if cells := table.cells.get("status"):
        prefixed = {f"status {word}": code for word, code in STATUS_WORDS.items()}
        statuses = cells.lookup(STATUS_WORDS | prefixed)
        if table.understood("status", statuses == UNKNOWN, f"not one of {', '.join(STATUSES)}"):
            found.status = cells.spread(statuses)
    for role, flag, status in (("completed", 0, SCHEDULED), ("forfeit", 1, FORFEIT)):
        if (flags := read_flags(table, role)) is not None:
            found.status[(flags == flag) & np.isin(found.status, (BLANK, FINAL))] = status


def _note_statuses(cells: Cells, statuses: Array, found: Outcomes) -> None:
    """Take a word such as "postponed", written in place of a score, as the status."""
    rows = cells.rows(statuses >= 0)
    found.status[rows] = statuses[cells.codes[rows]]


def _read_score(table: Table, role: str, found: Outcomes) -> Array:
    cells = table.cells[role]
    scores, statuses = numbers(cells.words), cells.lookup(UNPLAYED_WORDS)
    _note_statuses(cells, statuses, found)
    wrong = (statuses == UNKNOWN) & ~((scores >= 0) & (scores <= MAX_SCORE))
    table.reject_cells(role, wrong, f"not a number from 0 to {MAX_SCORE:,}")
    scores = np.where(wrong, np.nan, scores)
    halved = scores.astype(np.float32)  # Whole numbers and halves fit, in half the memory.
    return cells.spread(halved if np.array_equal(halved, scores, equal_nan=True) else scores)


def _read_score_lines(table: Table, found: Outcomes) -> None:
    """Read 3-1 from the score column, or else from a result column that holds the like."""
    for role in ("reversed_score", "score", "result"):
        if not (cells := table.cells.get(role)):
            continue
        decided = table.layout.winner_first or (role != "result" and "result" in table.cells)
        if decided and holds_sets(cells):
            _note_statuses(cells, cells.lookup(UNPLAYED_WORDS), found)
            table.notice(f"{table.layout.name(role)} holds sets, so only who won is used.")
            table.drop(role)
            continue
        home, away, results, statuses = score_lines(cells)
        if role == "result" and np.isnan(home).all():
            return
        _note_statuses(cells, statuses, found)
        if role == "reversed_score":
            home, away, results = away, home, opposite(results)
        elif table.layout.score_unclear and "result" not in table.cells.keys() - {role}:
            _refuse_unclear(table, role, cells.rows(np.abs(home - away) > 0))
        if role != "result":
            table.reject_cells(role, statuses == UNKNOWN, "not a score such as 3-1")
        found.home_score, found.away_score = cells.spread(home), cells.spread(away)
        found.result = cells.spread(results)
        return


def _refuse_unclear(table: Table, role: str, rows: Array) -> None:
    if len(rows):
        name = table.layout.name(role)
        raise RankwireError(
            f"{table.place(rows[0])}: {table.shown(role, rows[0])}, and the away team's column is "
            f"first, so either may have won. Give --column {quoted(f'score={name}')} if the home "
            f"team's score is first, or else --column {quoted(f'reversed_score={name}')}."
        )


def _read_results(table: Table, found: Outcomes) -> None:
    cells, lead = table.cells["result"], found.home_score - found.away_score
    margins = numbers(cells.words)
    if (margins > 1).any() and np.array_equal(cells.spread(margins), lead, equal_nan=True):
        return table.drop("result")  # It is the margin.
    results = cells.spread(_result_codes(table, cells, found))
    # A winner's name comes before a word: a team may be called "A" or "Black".
    winners = folded(cells.values)
    named = {side: folded(table.cells[side].values) for side in ("home", "away")}
    is_name = winners.is_in(pl.concat(named.values()).implode()) & (winners != "")
    is_word = cells.words.is_in(list(_RESULT_WORDS)).to_numpy()
    if is_name.any():
        winner = winners.gather(cells.codes)
        by_name = results.copy()
        by_name[cells.rows(is_name.to_numpy())] = UNKNOWN
        for side, code in (("home", HOME_WIN), ("away", AWAY_WIN)):
            by_name[(named[side].gather(table.cells[side].codes) == winner).to_numpy()] = code
        by_name[cells.rows(cells.blank)] = BLANK
        if not is_word.any() or (by_name == UNKNOWN).sum() <= (results == UNKNOWN).sum():
            results = by_name
    unread = np.flatnonzero(results == UNKNOWN)
    if len(unread) and not np.isnan(lead[unread]).any() and (results <= 0).all():
        return table.drop("result")  # It tells something else, and the scores are enough.
    reason = "not a result such as H, D, A, 1-0 or the winner's name"
    table.reject(unread, lambda row: f"{table.shown('result', row)}, {reason}")

    scored = np.select([lead > 0, lead < 0, lead == 0], [HOME_WIN, AWAY_WIN, DRAW], NO_RESULT)
    given = (results > 0) & (results != scored)
    # Beside level scores, "the home side did not win" is no shoot-out.
    given &= ~((lead == 0) & cells.spread(cells.words.is_in(["0", "0.0", "false"]).to_numpy()))
    table.reject(
        np.flatnonzero(given & (np.abs(lead) > 0) & np.isin(found.status, (BLANK, FINAL))),
        lambda row: f"{table.shown('result', row)}, but the score is {_score(found, row)}",
    )
    found.result = np.where(given, results, found.result)
    return None


def _result_codes(table: Table, cells: Cells, found: Outcomes) -> Array:
    home, away, results, statuses = score_lines(cells)
    level = np.where(results > 0, results, DRAW)
    by_line = np.select(
        [home > away, home < away, home == away], [HOME_WIN, AWAY_WIN, level], UNKNOWN
    )
    by_line[statuses == UNKNOWN] = UNKNOWN
    by_line[statuses >= 0] = BLANK
    _note_statuses(cells, statuses, found)
    sides = {
        table.layout.name("home").lower().replace("_", " "): HOME_WIN,
        table.layout.name("away").lower().replace("_", " "): AWAY_WIN,
    }
    if (cells.words == "b").any() or key(table.layout.name("away")) in _SIDE_B:
        sides["a"] = HOME_WIN  # Side A, not "away".
    codes = cells.lookup(_RESULT_WORDS | sides)
    digits = numbers(cells.words)
    codes = np.where(codes == UNKNOWN, by_line, codes)
    alone = np.isnan(found.home_score).all() and not _names_winner(table, cells)
    if (digits == 0).any() and np.isin(digits, (2, -1)).any():  # Not points, but 1 0 2 or 1 0 -1.
        codes[digits == 0] = DRAW
    elif (digits == 0).any() and alone and key(table.layout.name("result")) == "winner":
        raise RankwireError(
            f"{table.shown('result', int(cells.rows(digits == 0)[0]))}, which may be either "
            'team or a draw. Write the winner\'s name, or call the column "result" if 1 is a '
            "win for the first team and 0 a loss."
        )
    if (digits > 2).any():  # A margin, or league points.
        codes[~np.isnan(digits)] = UNKNOWN
        if alone:
            raise RankwireError(
                f"{table.shown('result', int(cells.rows(digits > 2)[0]))}, which does not say who "
                "won. Name the scores with --column home_score=NAME --column away_score=NAME."
            )
    return codes


def _names_winner(table: Table, cells: Cells) -> bool:
    return bool(cells.values.filter(~cells.blank).is_in(table.cells["home"].values.implode()).any())


def _crown_first(table: Table, found: Outcomes) -> None:
    table.reject(
        np.flatnonzero(found.home_score < found.away_score),
        lambda row: f"the winner has the lower score, {_score(found, row)}",
    )
    level = np.flatnonzero((found.home_score == found.away_score) & (found.result == NO_RESULT))
    if len(level) and "tie" not in key(table.layout.name("home")):
        table.notice(f"the winner's score is the loser's, which is a draw: {table.places(level)}.")
    if not table.cells.keys() & {"home_score", "score", "reversed_score"}:
        unsaid = np.isnan(found.home_score) & (found.result == NO_RESULT)
        found.result[unsaid] = HOME_WIN


def _infer_statuses(table: Table, found: Outcomes) -> None:
    lacks_home, lacks_away = np.isnan(found.home_score), np.isnan(found.away_score)
    status = found.status
    if lacks_home.any() or lacks_away.any():
        table.reject(
            np.flatnonzero((lacks_home != lacks_away) & np.isin(status, (BLANK, FINAL))),
            lambda row: f"{_score_cells(table, row)}a game needs both scores or neither",
        )
        is_undecided = lacks_home & (found.result == NO_RESULT)
        if table.seating:
            is_undecided &= ~table.seating.has_outcome
        status[(status == BLANK) & is_undecided] = SCHEDULED
    status[status < 0] = FINAL
    unplayed = np.flatnonzero(status == SCHEDULED)
    scored = unplayed[found.home_score[unplayed] + found.away_score[unplayed] > 0]
    if len(scored):
        table.notice(
            f"marked as not yet played, so the score is not rated: {table.places(scored)}. "
            "If a column was wrongly taken for the status, give --column status=."
        )
    _unscore(found, unplayed)


def _score_cells(table: Table, row: int) -> str:
    if "home_score" not in table.cells:
        return ""
    return f"{table.shown('home_score', row)} and {table.shown('away_score', row)}; "


def _mind_zeros(table: Table, found: Outcomes, unplayed: bool) -> None:
    step = 1 + len(table) // 10_000
    totals = found.home_score[::step] + found.away_score[::step]
    if not unplayed and 2 * (totals >= _HIGH_SCORING).sum() <= (totals > 0).sum():
        return
    rows = np.flatnonzero(found.home_score == 0)
    rows = rows[(found.away_score[rows] == 0) & (found.status[rows] == FINAL)]
    rows = rows[found.result[rows] == NO_RESULT]
    if unplayed:
        found.status[rows] = SCHEDULED
        _unscore(found, rows)
    elif len(rows):
        table.notice(
            f"{counted(len(rows), 'game')} ended 0–0 ({table.places(rows)}), and count as draws. "
            "If they were not played, --unplayed-zeros leaves them out."
        )


def _unscore(found: Outcomes, rows: Array) -> None:
    found.home_score[rows] = found.away_score[rows] = np.nan
    found.result[rows] = NO_RESULT


def _score(found: Outcomes, row: int) -> str:
    return f"{found.home_score[row]:g}-{found.away_score[row]:g}"
