"""Who won each game, by a column of names, labels, letters or digits."""

from collections.abc import Callable

import numpy as np
import polars as pl

from rankwire.errors import RankwireError
from rankwire.league.fields import AWAY_WIN, DRAW, FINAL, FORFEIT, HOME_WIN, NO_RESULT, SCHEDULED
from rankwire.readers.tables.cells import BLANK, UNKNOWN, Array, Cells
from rankwire.readers.tables.layout import TEAMS, pair
from rankwire.readers.tables.lineups import sides_named
from rankwire.readers.tables.scores import (
    DISQUALIFIED,
    DRAWN,
    RETIRED,
    results_of,
    score_lines,
)
from rankwire.readers.tables.statuses import SCORE_ROLES, Outcomes
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.vocabulary import key, words

_RESULT_WORDS = words("result", home=HOME_WIN, away=AWAY_WIN, draw=DRAW)
_OWN_RESULTS = words("own_result", win=HOME_WIN, draw=DRAW, loss=AWAY_WIN)
_SIDE_B = ("teamb", "playerb", "sideb", "nameb", "b")
_AROUND_A_LABEL = ("{}", "{}team", "team{}", "{}win", "{}wins", "{}won", "{}vote", "{}corner")
_DRAW_INITIALS = "enu"
"""Empate, nul and unentschieden."""
_MANNER = r"(?i)(?:^|\s+)(?:won|wins?) (?:by|on|after|in) .*"
_MOST_LABELS = 100
"""A column with more distinct cells than this holds names, not labels."""
_ENOUGH_FOR_A_HABIT = 2
"""So many rows that go one way, with none against, are how the table is kept, and no typo."""


def read_results(table: Table, found: Outcomes) -> None:
    """Take the winner from wherever the table names one, and hold it against the score."""
    if table.layout.winner_first:
        _crown_first(table, found)
    elif table.cells.keys() >= set(pair("result")):
        _apply(table, found, _own_results(table, found), "home_result")
    elif "result" in table.cells and (results := _read_columns(table, found)) is not None:
        _apply(table, found, results, "result")


def _own_results(table: Table, found: Outcomes) -> Array:
    """From a column for each side, which says whether that side won."""
    home, away = (
        table.cells[role].spread(table.cells[role].lookup(_OWN_RESULTS)) for role in pair("result")
    )
    home_won, away_won = home == HOME_WIN, away == HOME_WIN
    for role, codes in zip(pair("result"), (home, away), strict=True):
        # Beside a win, any word is a way to lose. A number is a count, and the 1 is no win.
        is_count = table.cells[role].spread(table.cells[role].numbers > 1)
        unread = np.flatnonzero(is_count | (codes == UNKNOWN) & ~(home_won | away_won))
        table.reject_rows(role, unread, "not a result such as W, D or L")
    table.reject(np.flatnonzero(home_won & away_won), lambda _: "both sides are said to have won")
    is_drawn = (home > 0) & (away > 0) & np.isnan(found.home_score)
    return np.select([home_won, away_won, is_drawn], [HOME_WIN, AWAY_WIN, DRAW], BLANK)


def _read_columns(table: Table, found: Outcomes) -> Array | None:
    results = _read_column(table, "result", found)
    if "other_result" in table.cells:
        results = _combined(table, results, _read_column(table, "other_result", found))
    unread = np.flatnonzero(results == UNKNOWN)
    if len(unread) and not np.isnan(found.home_score[unread]).any() and (results <= 0).all():
        table.drop("result")  # It tells something else, and the scores are enough.
        return None
    reason = "not a result such as H, D, A, 1-0 or the winner's name"
    table.reject_rows("result", unread, reason)
    return results


def _combined(table: Table, winners: Array, results: Array) -> Array:
    """A winner's column, with the gaps in it filled from a result's."""
    is_won = (winners == HOME_WIN) | (winners == AWAY_WIN)
    differs = is_won & (results == HOME_WIN + AWAY_WIN - winners)
    if 4 * differs.sum() > is_won.sum():  # As when W and L are those of the file's owner.
        table.notice(
            f"{table.layout.name('other_result')} often goes against "
            f"{table.layout.name('result')}, so it is read only for draws."
        )
        return np.where((winners < 0) & (results == DRAW), DRAW, winners)
    table.reject(
        np.flatnonzero(differs),
        lambda row: f"{table.shown('result', row)}, but {table.shown('other_result', row)}",
    )
    is_gap = (winners == BLANK) | ((winners == UNKNOWN) & ~is_won.any())
    return np.where((is_gap & (results > 0)) | (~is_won & (results == DRAW)), results, winners)


def _read_column(table: Table, role: str, found: Outcomes) -> Array:
    """By row a result, or BLANK, or UNKNOWN."""
    cells = _without_manner(table, role)
    digits = cells.numbers
    if (digits > 1).any() and np.array_equal(cells.spread(digits), found.lead, equal_nan=True):
        return np.full(len(table), BLANK)  # It is the margin.
    by_name = _by_name(table, cells)
    codes = _by_word(table, role, found, may_stop=by_name is None)
    results = cells.spread(codes)
    if by_name is None:
        return _mind_level_zeros(table, role, found, results)
    # A winner's name comes before a word: a team may be called "A" or "Black".
    by_name = np.where(by_name == NO_RESULT, results, by_name)
    is_word = cells.words.is_in(list(_RESULT_WORDS)).any()
    return (
        by_name
        if not is_word or (by_name == UNKNOWN).sum() <= (results == UNKNOWN).sum()
        else results
    )


def _without_manner(table: Table, role: str) -> Cells:
    """Leave only the name of "Ash won by 5 wickets" or "Elm win on penalties"."""
    cells = table.cells[role]
    if cells.values.str.contains(_MANNER).any():
        is_nameless = cells.values.str.find(_MANNER).eq_missing(0).to_numpy()
        table.reject_cells(role, is_nameless, "which names no team", optional=True)
        table.cells[role] = Cells(cells.values.str.replace(_MANNER, ""), cells.codes)
    return table.cells[role]


def _by_name(table: Table, cells: Cells) -> Array | None:
    """By row, the side that the cell names. UNKNOWN if it names a team from another game."""
    if table.seating:
        return sides_named(table.seating, cells)
    is_numeric = (cells.blank | ~np.isnan(cells.numbers)).all()
    if is_numeric and not any(table.cells[s].values.str.contains(r"^\W*\d").any() for s in TEAMS):
        return None  # No team has a number for its name, so the names need not be compared.
    winners = cells.folded
    named = {side: table.cells[side].folded for side in ("home", "away")}
    is_name = winners.is_in(pl.concat(named.values()).implode()) & (winners != "")
    if not is_name.any():
        return None
    winner = winners.set(winners == "", None).gather(cells.codes)
    results = cells.spread(np.where(is_name.to_numpy() & ~cells.blank, UNKNOWN, NO_RESULT))
    for side, code in (("home", HOME_WIN), ("away", AWAY_WIN)):
        is_winner = named[side].gather(table.cells[side].codes).eq_missing(winner)
        results[is_winner.to_numpy()] = code
    return results


def _by_word(table: Table, role: str, found: Outcomes, *, may_stop: bool) -> Array:
    """For each of the column's values a result, or BLANK, or UNKNOWN."""
    cells = table.cells[role]
    codes = cells.lookup(_RESULT_WORDS | _labels(table, cells))
    if (codes == UNKNOWN).any():
        lines = score_lines(cells)
        level = np.where(lines.results > 0, lines.results, DRAW)
        by_line = np.where(lines.home == lines.away, level, results_of(lines.home - lines.away))
        by_line = np.where(lines.statuses >= 0, lines.results, by_line)
        by_line[by_line == NO_RESULT] = BLANK
        by_line[(lines.statuses == UNKNOWN) | cells.blank] = UNKNOWN
        # A team may be called DEF or PP, and then that is no status.
        teams = pl.concat(table.cells[side].folded for side in ("home", "away"))
        is_status = (codes == UNKNOWN) & ~cells.folded.is_in(teams.implode()).to_numpy()
        found.note_statuses(cells, np.where(is_status, lines.statuses, BLANK))
        codes = np.where(codes == UNKNOWN, by_line, codes)

    digits = cells.numbers
    is_alone = may_stop and not table.cells.keys() & {*SCORE_ROLES, "other_result"}
    if (digits == 0).any() and np.isin(digits, (2, -1)).any():  # Not points, but 1 0 2 or 1 0 -1.
        codes = np.where(digits == 0, DRAW, codes)
    elif (digits == 0).any() and key(table.layout.name(role)) == "winner" and may_stop:
        if is_alone:
            raise RankwireError(
                f"{table.shown(role, int(cells.rows(digits == 0)[0]))}, which may be either "
                'team or a draw. Write the winner\'s name, or call the column "result" if 1 is a '
                "win for the first team and 0 a loss."
            )
        if "other_result" in table.cells:
            codes = np.where(np.isnan(digits), codes, UNKNOWN)
    is_id = may_stop and key(table.layout.name(role)).endswith("id") and (digits > 0).any()
    if (digits > 2).any() or is_id:  # A margin, league points, or an id that no team here has.
        codes = np.where(np.isnan(digits), codes, UNKNOWN)
        if is_alone:
            row = int(cells.rows(digits == np.nanmax(digits))[0])
            raise RankwireError(
                f"{table.shown(role, row)}, which does not say who won. Name the scores with "
                "--column home_score=NAME --column away_score=NAME."
            )
    return codes.astype(np.int8)


def _labels(table: Table, cells: Cells) -> dict[str, int]:
    """The column's values that are a side's label, such as Red, model_a or HOME_TEAM."""
    labels = {
        pattern.format(label): code
        for own, code in zip(table.layout.labels, (HOME_WIN, AWAY_WIN), strict=True)
        for label in own
        for pattern in _AROUND_A_LABEL
    }
    values = cells.words.unique().head(_MOST_LABELS).to_list()
    found = {value: labels[key(value)] for value in values if key(value) in labels}
    is_lettered = key(table.layout.name("away")) in _SIDE_B or table.layout.traits.votes
    if "b" in values or is_lettered:
        found["a"] = HOME_WIN  # Side A, not "away".
    return found | _initials(table, set(values))


def _initials(table: Table, values: set[str]) -> dict[str, int]:
    """Letters such as L and V, for Local and Visitante. Without the V, the L may be a loss."""
    names = (key(table.layout.name(side)) for side in TEAMS)
    home, away = (
        next((label for label in labels if label in name), "")[:1]
        for labels, name in zip(table.layout.labels, names, strict=True)
    )
    if home != away and home.isalpha() and {home, away} <= values - {""}:
        return dict.fromkeys(_DRAW_INITIALS, DRAW) | {home: HOME_WIN, away: AWAY_WIN}
    # Among other letters, a V is no "versus". It may be a victory or a visitor's win.
    return {"v": UNKNOWN} if any(len(v) == 1 and v.isalpha() for v in values - {"v"}) else {}


def _mind_level_zeros(table: Table, role: str, found: Outcomes, results: Array) -> Array:
    """Beside level scores, 0 may be a lost shoot-out, or only say that the side did not win."""
    cells = table.cells[role]
    is_zero = cells.words.is_in(["0", "0.0", "false"]).to_numpy()
    if not is_zero.any() or not table.cells.keys() & SCORE_ROLES:
        return results
    is_level = found.lead == 0
    zeros = np.flatnonzero(is_level & cells.spread(is_zero) & (results == AWAY_WIN))
    if not (is_level & (results == HOME_WIN)).any() and not (results == DRAW).any():
        results[zeros] = DRAW
    elif len(zeros):
        table.notice(
            f"{table.layout.name(role)} decides games with level scores, so its 0 is a loss for "
            f"the first team: {table.places(zeros)}. For a draw, write 0.5."
        )
    return results


def _apply(table: Table, found: Outcomes, results: Array, role: str) -> None:
    if not table.cells.keys() & SCORE_ROLES and np.isnan(found.home_score).all():
        found.result = np.maximum(results, found.result).astype(np.int8)
        return
    _turn_winners_scores(table, found, results)
    scored = results_of(found.lead, DRAW)
    is_played_out = found.is_played_out
    differs = (results > 0) & (results != scored)
    clashes = differs & is_played_out & (np.abs(found.lead) > 0)
    if found.shoot_out is not None:
        # The winner of a tie over two legs may have lost this one.
        differs &= ~(clashes & (found.shoot_out == results))
        clashes &= differs
    clashes |= (
        differs & is_played_out & (found.result > 0) & (results != DRAW) & (found.result != results)
    )
    _settle_clashes(
        table, found, clashes, lambda row: f"{table.shown(role, row)}, but the score is"
    )
    found.result = np.where(
        differs | ((results > 0) & (found.status > FINAL)), results, found.result
    )


def _turn_winners_scores(table: Table, found: Outcomes, results: Array) -> None:
    """Many people write the winner's score first, whichever side that is."""
    turned = np.flatnonzero((results == AWAY_WIN) & (found.lead > 0))
    if not table.layout.scores_by_winner:
        if len(turned) < _ENOUGH_FOR_A_HABIT or (found.lead < 0).any():
            return
        table.how.append("the winner's score first")
    found.home_score[turned], found.away_score[turned] = (
        found.away_score[turned],
        found.home_score[turned],
    )


def _settle_clashes(
    table: Table, found: Outcomes, clashes: Array, said: Callable[[int], str]
) -> None:
    """Deal with the rows whose winner is not the one that their score gives."""
    rows = np.flatnonzero(clashes)
    if len(rows) > _ENOUGH_FOR_A_HABIT and not (~clashes & (np.abs(found.lead) > 0)).any():
        table.notice(
            "the winner always has the lower score. If that is the better one, give "
            "--set low_score_wins=true; otherwise the scores' columns are the wrong way round."
        )
    elif len(rows) and found.are_sets:
        table.notice(
            f"the sets go against the winner, so only who won is used: {table.places(rows)}."
        )
        found.unscore(rows)
    else:
        table.reject(rows, lambda row: f"{said(row)} {found.score(row)}")


def _crown_first(table: Table, found: Outcomes) -> None:
    """The first team won, unless the scores are level or the game is yet to be played."""
    if cells := table.cells.get("result"):  # It may say how, or that nobody did.
        is_draw = cells.lookup(_RESULT_WORDS) == DRAW
        found.note_statuses(cells, np.where(is_draw, DRAWN, score_lines(cells).statuses))
    is_played_out = found.is_played_out
    clashes = is_played_out & (found.lead < 0)
    if found.are_sets:
        clashes |= is_played_out & (found.lead == 0)
    _settle_clashes(table, found, clashes, lambda _: "the winner has the lower score,")
    level = np.flatnonzero(is_played_out & (found.lead == 0) & (found.result == NO_RESULT))
    if len(level) and "tie" not in key(table.layout.name("home")):
        table.notice(f"the winner's score is the loser's, which is a draw: {table.places(level)}.")

    is_won = clashes | (np.isnan(found.home_score) & is_played_out)
    if "home_score" in table.cells:
        # A schedule may list its fixtures under Winner and Loser, with blank scores.
        fixtures = np.flatnonzero(is_won & ~clashes & (found.status == BLANK))
        is_won[fixtures] = False
        found.status[fixtures] = SCHEDULED
        if len(fixtures):
            table.notice(f"has no score, so is taken as not yet played: {table.places(fixtures)}.")
    is_won |= np.isin(found.status, (FORFEIT, RETIRED, DISQUALIFIED))
    found.result[is_won] = HOME_WIN
