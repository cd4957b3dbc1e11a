"""A table's rows as games: all that can be told from one file alone."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rankwire.columns.times import BAD_TIME, NO_TIME
from rankwire.errors import RankwireError
from rankwire.league.contests import NO_CONTESTS, Contests
from rankwire.league.events import Directive, Stamp, TeamEvent
from rankwire.league.fields import FIELDS, NO_RESULT, NO_SEASON, SCHEDULED, STATUSES, VOID, Kind
from rankwire.limits import MAX_NAME_BYTES
from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report, counted, listed, quoted
from rankwire.readers.tables.both_ways import first_rows
from rankwire.readers.tables.cells import Array, Cells
from rankwire.readers.tables.dates import read_times
from rankwire.readers.tables.entrants import gather_games
from rankwire.readers.tables.lineups import seat_players, split_matchups
from rankwire.readers.tables.outcomes import read_outcomes
from rankwire.readers.tables.rounds import order_by_round
from rankwire.readers.tables.skipping import (
    pick_rows,
    skip_other_rows,
    skip_placeholders,
    translate_cells,
)
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.teams import unite
from rankwire.readers.tables.venues import read_venues
from rankwire.readers.tables.vocabulary import VOCABULARY, key, words

_NUMBER_ROLES = [
    each.name for each in FIELDS if each.kind == Kind.NUMBER and each.name in VOCABULARY["columns"]
]
_SEASON = r"^([0-9]{1,9})(?:\.0)?$|^(?:season )?([0-9]{4}|[0-9]{2}) ?[-–/] ?[0-9]{1,4}$"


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
    table = _with_a_row_a_game(table, options)
    times = read_times(table, options.date_order)
    backwards = times is not None and _is_backwards(times)
    if "round" in table.cells:
        order_by_round(table, times, backwards)
    columns = read_outcomes(table, unplayed_zeros=options.unplayed_zeros).columns()
    if times is not None:
        columns["played_at"] = times
        if table.cells["date"].blank.any():
            undated = np.flatnonzero((times == NO_TIME) & (columns["status"] == SCHEDULED))
            columns = {name: np.delete(column, undated) for name, column in columns.items()}
            table.skip(undated, "as not yet played, and with no date")
    _tidy_ids(table)
    for role in ("home", "away") if times is None else ("home", "away", "date"):
        _require(table, role, columns["status"])
    if table.layout.traits.both_ways and not table.seating:
        table.keep(kept := first_rows(table, columns))
        columns = {name: column[kept] for name, column in columns.items()}
    for role in ("season", "revision", "sequence"):
        if role in table.cells and (column := _integers(table, role)) is not None:
            columns[role] = column
    for role in _NUMBER_ROLES:
        if cells := table.cells.get(role):
            values = cells.numbers
            table.reject_cells(role, np.isnan(values) & ~cells.blank, "not a number")
            columns[role] = cells.spread(values)
    listing = Listing(table, columns, read_venues(table), _stages(table), backwards)
    _notice_unused(table, columns)
    if times is None:
        table.notice("no dates found, so games are rated in row order. See --column date=NAME.")
    if backwards:
        table.how.append("newest first")
    return listing


def _with_a_row_a_game(table: Table, options: ReadOptions) -> Table:
    """Return the table with only its games, and with `home` and `away` or a seating for each."""
    if options.where:
        pick_rows(table, options.where)
    skip_other_rows(table)
    translate_cells(table)
    if "matchup" in table.cells:
        split_matchups(table)
    if len(table) and "home" in table.cells:
        skip_placeholders(table)
    if len(table) and "player" in table.cells:
        table = gather_games(table)
    if not len(table):
        raise RankwireError("it has a header and no games.")
    if not table.seating:
        seat_players(table, options.partners)
    return table


def _tidy_ids(table: Table) -> None:
    if ids := table.cells.get("id"):
        if ids.blank.all():
            table.drop("id")
        elif ids.values.str.ends_with(".0").any():  # pandas writes numbers so beside a blank.
            table.cells["id"] = Cells(ids.values.str.replace(r"^([0-9]+)\.0$", "$1"), ids.codes)


def _notice_unused(table: Table, columns: dict[str, Array]) -> None:
    """Name the columns that seem to bear on the result, and that were given no role."""
    layout = table.layout

    def named(kind: str) -> list[str]:
        spare = (name for place, name in enumerate(layout.header) if place not in layout.noticed)
        return [name for name in spare if re.fullmatch(VOCABULARY["names"][kind], key(name))]

    unused = named("bearing")
    if deciding := [name for name in named("deciding") if name not in unused]:
        is_level = columns["home_score"] == columns["away_score"]
        has_decider = table.cells.keys() & {"result", "home_result", "penalties", "home_penalties"}
        if not has_decider and (is_level & (columns["result"] == NO_RESULT)).any():
            unused += deciding
    if unused and not layout.known_as:
        table.notice(
            f"not used, though it may bear on the result: "
            f"{listed(map(quoted, unused), len(unused))}. See --column ROLE=NAME."
        )


def summary(listing: Listing) -> str:
    table, statuses = listing.table, listing.columns["status"]
    statuses = statuses[~table.bad] if table.bad.any() else statuses
    counts = [int(np.count_nonzero(statuses == code)) for code in range(len(STATUSES))]
    others = [f"{n:,} {name}" for n, name in zip(counts, STATUSES, strict=True) if n]
    games = counted(sum(counts), "game")
    if others != [f"{sum(counts):,} final"] and others:
        games += f" ({', '.join(others)})"
    how = [
        games,
        ", ".join(filter(None, [table.layout.known_as, *table.how])),
        str(table.layout) if table.layout.shown else "",
    ]
    return f"{table.source}: {'; '.join(filter(None, how))}."


def _require(table: Table, role: str, statuses: Array) -> None:
    cells = table.cells[role]
    rows = cells.rows(cells.blank if role == "date" else (cells.values == "").to_numpy())
    if "id" in table.cells:  # That is all that a void needs.
        rows = rows[statuses[rows] != VOID]
    table.reject(rows, lambda _: f"{table.layout.name(role)} is blank")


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
    if not table.understood(
        role, values.is_null().to_numpy() & ~cells.blank, reason, optional=True
    ):
        return None
    return cells.spread(values.fill_null(absent).to_numpy())


def _in_one_spelling(cells: Cells) -> Cells:
    united = unite([cells], (), Report())
    return Cells(united.names.gather(united.numbers[0]), cells.codes)


def _stages(table: Table) -> Cells | None:
    if "stage" in table.cells or not (cells := table.cells.get("playoff")):
        if not (stages := table.cells.get("stage")):
            return None
        is_long = stages.values.str.len_bytes() > MAX_NAME_BYTES
        table.reject_cells("stage", is_long.to_numpy(), "which is too long", optional=True)
        return _in_one_spelling(Cells(stages.values.set(is_long, ""), stages.codes))
    regular = cells.blank | (cells.lookup(words("flag", no=0)) == 0)
    return Cells(pl.Series(np.where(regular, "regular", "playoff")), cells.codes)
