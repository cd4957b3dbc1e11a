"""A table's rows as games: all that can be told from one file alone."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rankwire.columns.times import BAD_TIME, NO_TIME
from rankwire.errors import RankwireError
from rankwire.league.contests import NO_CONTESTS, Contests
from rankwire.league.events import Directive, Stamp, TeamEvent
from rankwire.league.fields import FIELDS, NO_SEASON, STATUSES, VOID, Kind
from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report, counted
from rankwire.readers.tables.cells import Array, Cells
from rankwire.readers.tables.dates import read_times
from rankwire.readers.tables.entrants import gather_games
from rankwire.readers.tables.header import key
from rankwire.readers.tables.outcomes import read_outcomes
from rankwire.readers.tables.scores import numbers
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.teams import unite
from rankwire.readers.tables.venues import read_venues
from rankwire.readers.tables.vocabulary import VOCABULARY, words

_NOBODY = VOCABULARY["words"]["nobody"]
_NUMBER_ROLES = [
    each.name for each in FIELDS if each.kind == Kind.NUMBER and each.name in VOCABULARY["columns"]
]
_SEASON = r"^([0-9]{1,9})(?:\.0)?$|^(?:season )?([0-9]{4}|[0-9]{2}) ?[-–/] ?(?:[0-9]{2}){1,2}$"


@dataclass(slots=True)
class Listing:
    """A table's games in the order of its rows, bad ones included. `home` is its first team."""

    table: Table
    columns: dict[str, Array]
    """As in GAME. With no `played_at`, the table has no dates."""
    venue: Array | None
    """Where the first team played, if not always at home."""
    stages: Cells | None
    backwards: bool
    """The newest row is first."""
    team_events: list[TeamEvent] = field(default_factory=list)
    contests: Contests = NO_CONTESTS
    """The table's seating, with teams in its seats. `home` and `away` are then parties."""
    meeting: Array | None = None
    """Which of its teams' games that day each row is, unless the rows are simply numbered."""
    order: Array | None = None
    """The rows in order of time, unless they stand so."""

    def directives(self) -> list[tuple[Stamp, Directive]]:
        return [(Stamp(0, place), event) for place, event in enumerate(self.team_events)]


def read_listing(table: Table, options: ReadOptions) -> Listing:
    _skip_other_rows(table)
    if not len(table):
        raise RankwireError("it has a header and no games.")
    if "player" in table.cells:
        table = gather_games(table)
    times = read_times(table, options.date_order)
    outcomes = read_outcomes(table, unplayed_zeros=options.unplayed_zeros)
    columns = {name: getattr(outcomes, name) for name in outcomes.__slots__}
    if "id" in table.cells and table.cells["id"].blank.all():
        table.drop("id")
    if ids := table.cells.get("id"):  # pandas writes whole numbers so once one is blank.
        table.cells["id"] = Cells(ids.values.str.replace(r"^([0-9]+)\.0$", "$1"), ids.codes)
    for role in ("home", "away") if times is None else ("home", "away", "date"):
        _require(table, role, outcomes.status)
    if times is not None:
        columns["played_at"] = times
    for role in ("season", "revision", "sequence"):
        if role in table.cells and (column := _integers(table, role)) is not None:
            columns[role] = column
    for role in _NUMBER_ROLES:
        if cells := table.cells.get(role):
            values = numbers(cells.words)
            table.reject_cells(role, np.isnan(values) & ~cells.blank, "not a number")
            columns[role] = cells.spread(values)
    backwards = times is not None and _is_backwards(times)
    listing = Listing(table, columns, read_venues(table), _stages(table), backwards)
    if times is None:
        table.notice("no dates found, so games are rated in row order. See --column date=NAME.")
    if backwards:
        table.how.append("newest first")
    return listing


def summary(listing: Listing) -> str:
    table, statuses = listing.table, listing.columns["status"]
    statuses = statuses[~table.bad] if table.bad.any() else statuses
    counts = [int(np.count_nonzero(statuses == code)) for code in range(len(STATUSES))]
    others = [f"{n:,} {name}" for n, name in zip(counts, STATUSES, strict=True) if n]
    games = counted(sum(counts), "game")
    if others != [f"{sum(counts):,} final"] and others:
        games += f" ({', '.join(others)})"
    how = [games, ", ".join(table.how), str(table.layout) if table.layout.shown else ""]
    return f"{table.source}: {'; '.join(filter(None, how))}."


def _require(table: Table, role: str, statuses: Array) -> None:
    cells = table.cells[role]
    rows = cells.rows(cells.blank if role == "date" else (cells.values == "").to_numpy())
    if "id" in table.cells:  # That is all that a void needs.
        rows = rows[statuses[rows] != VOID]
    table.reject(rows, lambda _: f"{table.layout.name(role)} is blank")


def _skip_other_rows(table: Table) -> None:
    """Leave out empty rows, repeats of the header, lone cells such as "Playoffs", and byes."""
    header = {key(name) for name in table.layout.header}
    names = pl.Series([name.strip().lower() for name in table.layout.header if name]).implode()
    suspect = np.zeros(len(table), np.bool_)
    sides = ("player",) if "player" in table.cells else ("home", "away")
    for side in sides:
        values = table.cells[side].values
        marked = (values == "") | values.str.contains("^:?-{3,}:?$")
        marked |= values.str.to_lowercase().is_in(_NOBODY)
        if table.layout.first_row:
            marked |= values.str.to_lowercase().is_in(names)
        suspect[table.cells[side].rows(marked.to_numpy())] = True
    rows = np.flatnonzero(suspect)
    if not len(rows):
        return
    found = {role: cells.take(rows) for role, cells in table.cells.items()}
    keys = {role: np.array(list(map(key, cells.values)), object) for role, cells in found.items()}
    filled = np.sum([found[role].spread(keys[role] != "") for role in found], 0, np.int8)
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
        lone |= cells.spread(cells.words.is_in(["total", "totals", "sum", "average"]).to_numpy())
    for side in sides:
        lone |= found[side].spread(np.isin(keys[side], _NOBODY))
    if "id" not in found:  # A row of sums, whose label may be in any column.
        nameless = np.all([found[side].spread(keys[side] == "") for side in sides], axis=0)
        undated = found["date"].spread(found["date"].blank) if "date" in found else True
        lone |= nameless & undated & (filled > 0)
    if lone.any():
        table.notice(f"skipped as a note, or for want of two teams: {table.places(rows[lone])}.")
    kept = np.ones(len(table), np.bool_)
    kept[rows[(filled == 0) | in_place | lone]] = False
    table.keep(np.flatnonzero(kept))


def _is_backwards(times: Array) -> bool:
    if times.min() in (NO_TIME, BAD_TIME):
        times = times[times > BAD_TIME]
    return bool(np.count_nonzero(times[1:] < times[:-1]) > np.count_nonzero(times[1:] > times[:-1]))


def _integers(table: Table, role: str) -> Array | None:
    cells = table.cells[role]
    text, absent, reason = cells.words.str.strip_suffix(".0"), 0, "not a whole number"
    if role == "season":
        whole = cells.words.str.replace(r"^([12])[,. ]([0-9]{3})$", "$1$2")  # A year as 2,024.
        parts = whole.str.extract_groups(_SEASON).struct
        first_year = (
            parts.field("2").str.replace("^([5-9].)$", "19$1").str.replace("^(..)$", "20$1")
        )
        text = parts.field("1").fill_null(first_year)
        absent, reason = NO_SEASON, "not a season such as 2024 or 2024-25"
    values = text.cast(pl.Int64, strict=False)
    if not table.understood(role, values.is_null().to_numpy() & ~cells.blank, reason):
        return None
    return cells.spread(values.fill_null(absent).to_numpy())


def _in_one_spelling(cells: Cells) -> Cells:
    united = unite([cells], (), Report())
    return Cells(united.names.gather(united.numbers[0]), cells.codes)


def _stages(table: Table) -> Cells | None:
    if "stage" in table.cells or not (cells := table.cells.get("playoff")):
        return _in_one_spelling(stages) if (stages := table.cells.get("stage")) else None
    regular = cells.blank | (cells.lookup(words("flag", no=0)) == 0)
    return Cells(pl.Series(np.where(regular, "regular", "playoff")), cells.codes)
