"""Extra time, whose goals count, and shoot-outs, which only say who won."""

import numpy as np

from rankwire.readers.tables.cells import UNKNOWN, Array, Cells
from rankwire.readers.tables.layout import pair
from rankwire.readers.tables.scores import results_of, score_lines
from rankwire.readers.tables.statuses import Outcomes
from rankwire.readers.tables.table import Table

_KICKS = r" ?\(([0-9]+)\) ?"


def take_out_kicks(table: Table) -> None:
    """Move the brackets of scores such as `1 (4)` and `1 (3)` into columns of penalties."""
    scores = [table.cells[role] for role in pair("score")]
    # In Australian football's 12.10 (82), the brackets hold the score itself.
    if all(cells.values.str.contains(f"^[0-9]*{_KICKS}[0-9]*$").any() for cells in scores):
        for cells, score, kicks in zip(scores, pair("score"), pair("penalties"), strict=True):
            table.cells[score] = Cells(cells.values.str.replace(_KICKS, ""), cells.codes)
            table.cells[kicks] = Cells(cells.values.str.extract(_KICKS).fill_null(""), cells.codes)
            table.layout.places[kicks] = table.layout.places[score]


def read_overtime(table: Table, found: Outcomes) -> None:
    if extra := _two_numbers(table, "extra_time"):
        _add_extra_time(found, *extra)
    if kicks := _two_numbers(table, "penalties"):
        _decide_by_penalties(table, found, *kicks)


def _two_numbers(table: Table, kind: str) -> tuple[Array, Array] | None:
    """From a column for each side, or from one of cells such as 4-3."""
    if table.cells.keys() >= set(pair(kind)):
        sides = []
        for role in pair(kind):
            cells = table.cells[role]
            values = cells.numbers
            if table.understood(role, np.isnan(values) & ~cells.blank, "not a number"):
                sides.append(cells.spread(values))
        return (sides[0], sides[1]) if len(sides) == 2 else None
    if kind not in table.cells:
        return None
    cells = table.cells[kind]
    lines = score_lines(cells)
    if not table.understood(kind, lines.statuses == UNKNOWN, "not a score such as 4-3"):
        return None
    home, away = cells.spread(lines.home), cells.spread(lines.away)
    return (away, home) if "reversed_score" in table.cells else (home, away)


def _add_extra_time(found: Outcomes, home: Array, away: Array) -> None:
    """Some tables give the score after extra time, and others only the goals in it."""
    is_given, is_level = home + away > 0, found.lead == 0
    has_fewer = (home < found.home_score) | (away < found.away_score)
    is_unscored = np.isnan(found.home_score) & ~np.isnan(home + away)
    if (is_given & has_fewer).any():
        # A score that is no longer level has these goals already.
        rows = is_given & is_level
        home, away = home + found.home_score, away + found.away_score
    else:
        rows = is_given | is_unscored
    found.home_score[rows], found.away_score[rows] = home[rows], away[rows]


def _decide_by_penalties(table: Table, found: Outcomes, home: Array, away: Array) -> None:
    is_held = (home != away) & (home + away > 0) & ~np.isnan(found.home_score)
    fits_in_score = is_held & (found.home_score >= home) & (found.away_score >= away)
    if table.layout.traits.score_has_penalties:
        is_counted = fits_in_score
    else:
        # A shoot-out needs a few kicks, whereas a penalty in play often decides a game by one.
        is_counted = fits_in_score & (found.lead == home - away) & (np.maximum(home, away) > 2)
    is_level = np.where(is_counted, found.lead == home - away, found.lead == 0)
    if not table.layout.known_as and 2 * (is_held & is_level).sum() < is_held.sum():
        for role in table.cells.keys() & {"penalties", *pair("penalties")}:
            table.drop(role)  # Most of these games had a winner anyway, so they count fouls.
        return
    found.home_score[is_counted] -= home[is_counted]
    found.away_score[is_counted] -= away[is_counted]
    found.shoot_out = results_of(np.where(is_held, home - away, 0))
    found.result = np.where(is_held & is_level, found.shoot_out, found.result)
