"""Rows that are not games, or that the user has not asked for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from rankwire.errors import RankwireError
from rankwire.league.fields import AWAY_WIN, FINAL, HOME_WIN
from rankwire.readers.report import counted, listed, quoted
from rankwire.readers.tables.cells import Array, Cells
from rankwire.readers.tables.layout import TEAMS, WHERE, nth
from rankwire.readers.tables.outcomes import read_outcomes
from rankwire.readers.tables.spelling import folded
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.teams import stand_ins
from rankwire.readers.tables.vocabulary import key


class NoRowPickedError(RankwireError):
    """`where` picks no row of this table, though it may of another."""


def pick_rows(table: Table, where: Mapping[str, object]) -> None:
    """Keep the rows that have, in each of these columns, one of its values."""
    kept = np.ones(len(table), np.bool_)
    for number, (name, given) in enumerate(where.items()):
        cells = table.cells.pop(nth(WHERE, number))
        values = list(map(str, given if isinstance(given, list | tuple | set) else [given]))
        is_wanted = cells.folded.is_in(folded(pl.Series(values, dtype=pl.String)).implode())
        kept &= cells.spread(is_wanted.to_numpy())
        if len(table) and not kept.any():
            found = cells.take(slice(None)).values.unique().sort()
            raise NoRowPickedError(
                f"no row is left where {name} is {' or '.join(map(quoted, values))}. That column "
                f"has {listed(map(quoted, found), len(found), most=10)}."
            )
    table.how.append(f"{int(kept.sum()):,} of {counted(len(table), 'row')} picked")
    table.keep(np.flatnonzero(kept))


def skip_other_rows(table: Table) -> None:
    """Leave out empty rows, repeats of the header, sums, and lone cells such as "Playoffs"."""
    header = {key(name) for name in table.layout.header}
    names = pl.Series([name.strip().lower() for name in table.layout.header if name]).implode()
    sides = [
        role for role in ("player", "matchup", "players", "finishers") if role in table.cells
    ] or TEAMS

    def is_suspect(values: pl.Series) -> pl.Series:
        marked = (values == "") | values.str.contains("^:?-{3,}:?$")
        return marked | values.str.to_lowercase().is_in(names) if any(header) else marked

    rows = _rows_with(table, {side: is_suspect(table.cells[side].values) for side in sides})
    if not len(rows):
        return
    found = {role: cells.take(rows) for role, cells in table.cells.items()}
    keys = {role: np.array(list(map(key, cells.values)), object) for role, cells in found.items()}
    filled = np.sum([found[role].spread(keys[role] != "") for role in found], 0, np.int16)
    repeats, in_place = np.ones(len(rows), np.bool_), np.ones(len(rows), np.bool_)
    for role, cells in found.items():
        repeats &= cells.spread(np.array([each in header for each in keys[role]]))
        in_place &= cells.spread(keys[role] == key(table.layout.name(role)))
    if (moved := rows[repeats & ~in_place & (filled == len(found))]).size:
        raise RankwireError(
            f"{table.place(moved[0])} is a header with the columns in another order. "
            "Put each part in a file of its own."
        )
    lone = filled == 1
    if dates := found.get("date"):  # A date alone is a row cut short.
        lone &= ~dates.spread(dates.values.str.contains(r"^[0-9][-0-9/.:TZ ]*$").to_numpy())
    for cells in found.values():
        labels = ["total", "totals", "sum", "average", "bye"]
        lone |= cells.spread(cells.words.is_in(labels).to_numpy())
    is_nameless = [found[side].spread(keys[side] == "") for side in sides]
    if table.layout.traits.anonymous:
        lone |= np.any(is_nameless, axis=0) & (filled > 0)
    if "id" not in found:  # A row of sums, whose label may be in any column.
        undated = found["date"].spread(found["date"].blank) if "date" in found else True
        lone |= np.all(is_nameless, axis=0) & undated & (filled > 0)
    table.skip(rows[lone], "as a note, or for want of two teams", rows[(filled == 0) | in_place])


def skip_placeholders(table: Table) -> None:
    """Leave out the games of a name such as Bye or TBA, unless it ever scores or wins."""
    marked = {side: stand_ins(table.cells[side]) for side in TEAMS}
    rows = _rows_with(table, {side: names != "" for side, names in marked.items()})
    if not len(rows):
        return
    names = [marked[side].gather(table.cells[side].codes[rows]) for side in TEAMS]
    teams = {""}
    with suppress(RankwireError):  # The whole table will be refused in its turn.
        found = read_outcomes(trial := table.trial(rows))
        counts = (found.status == FINAL) & ~trial.bad
        for own, score, win in zip(
            names, (found.home_score, found.away_score), (HOME_WIN, AWAY_WIN), strict=True
        ):
            # In chess, a bye may be worth half a point to each side.
            teams |= set(own.filter(counts & ((score >= 1) | (found.result == win))))
    is_empty = (~names[0].is_in(list(teams)) | ~names[1].is_in(list(teams))).to_numpy()
    table.skip(rows[is_empty], "for want of two teams")


def translate_cells(table: Table) -> None:
    """Put the usual words in place of a layout's own."""
    for role, meanings in table.layout.traits.cells.items():
        if cells := table.cells.get(role):
            usual = cells.words.replace_strict(meanings, default=cells.values)
            table.cells[role] = Cells(usual, cells.codes)


def _rows_with(table: Table, marked: Mapping[str, pl.Series]) -> Array:
    """The rows that have a marked value in any of these columns."""
    parts: Sequence[Array] = [
        table.cells[role].rows(each.to_numpy()) for role, each in marked.items()
    ]
    return np.unique(np.concatenate(parts))
