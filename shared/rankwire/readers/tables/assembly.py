"""Listings to games: one set of teams across the files, and an id and a sequence for each row."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from rankwire.columns.names import ABSENT, Names
from rankwire.columns.texts import NO_TEXTS, Texts
from rankwire.errors import RankwireError
from rankwire.league.games import Batch, DistinctGames, Games
from rankwire.league.parties import parties
from rankwire.limits import MAX_NAME_BYTES
from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report
from rankwire.readers.tables.cells import Array, Cells
from rankwire.readers.tables.groups import groups_of
from rankwire.readers.tables.listing import Listing
from rankwire.readers.tables.meetings import UNDATED, as_texts, count_meetings, make_ids, numerals
from rankwire.readers.tables.repeats import check_reused_ids, notice_twins
from rankwire.readers.tables.table import Table
from rankwire.readers.tables.teams import Teams, unite
from rankwire.readers.tables.venues import seat_teams


def prepare(listings: Sequence[Listing], options: ReadOptions, report: Report) -> Teams:
    """Fill in each listing's teams and order. Raises RankwireError if they are not one league."""
    undated = [each for each in listings if "played_at" not in each.columns]
    if undated and len(undated) < len(listings):
        raise RankwireError(
            f"{undated[0].table.source} has no dates, so its games cannot be put in order with "
            "those of the other files. Add dates, or name their column with --column date=NAME."
        )
    named = [cells for each in listings for cells in _team_cells(each.table)]
    teams = unite(named, options.spellings, report)
    numbers = iter(cells.spread(each) for cells, each in zip(named, teams.numbers, strict=True))
    for listing in listings:
        table, columns = listing.table, listing.columns
        if table.seating:
            listing.contests = table.seating.contests._replace(teams=next(numbers))
            columns["home"], columns["away"] = parties(listing.contests, as_texts(teams.keys))
        else:
            columns |= {"home": next(numbers), "away": next(numbers)}
        listing.team_events += groups_of(listing, teams)
        if listing.venue is not None:
            swapped = seat_teams(columns, listing.venue, winner_first=table.layout.winner_first)
            if table.seating:
                listing.contests = listing.contests.swapped(
                    swapped[listing.contests.sides[swapped] == 2]
                )
        if not undated:
            _count(listing)
    if undated:
        _count_undated(listings, options.numbered)
    check_reused_ids(listings, report)
    return teams


class Assembly:
    """One listing's rows as games, once `prepare` has given them teams."""

    def __init__(self, listing: Listing, teams: Teams, now: int) -> None:
        self._listing, self._teams, self._now = listing, teams, now
        self._columns = dict(listing.columns)
        self._names, self._stages = as_texts(teams.names), NO_TEXTS
        self._faults: dict[int, str] = {}
        if cells := listing.stages:
            labels, numbers = Names(len(cells.values)), np.arange(len(cells.values), dtype=np.int32)
            numbers = labels.add(as_texts(cells.values), np.where(cells.blank, ABSENT, numbers))
            self._columns["stage"], self._stages = cells.spread(numbers), labels.texts

    def batch(self) -> tuple[Batch, list[str]]:
        """The valid events, and the ids of the bad rows."""
        ids = self._ids()
        games = self._valid(slice(0, len(ids)), ids)
        self.report_faults()
        bad = np.flatnonzero(self._listing.table.bad)
        return Batch(games, self._listing.directives()), ids.take(bad).tolist() if len(bad) else []

    def distinct_games(self) -> DistinctGames | None:
        """None if one row may correct another, or only ids can give the order of play.

        Call `report_faults` once the games have been taken.
        """
        cells, order = self._listing.table.cells, self._listing.order
        count = len(self._listing.table)
        if "sequence" in cells or ((ids := cells.get("id")) and not _are_good_ids(ids)):
            return None

        def block(rows: slice) -> Games:
            return self._valid(rows if order is None else order[rows], None)

        def whole() -> Games:
            games = self._valid(slice(0, count), self._ids())
            if order is None:
                return games
            return games.take(np.argsort(np.argsort(order)[games.rows["position"]]))

        return DistinctGames(
            count, self._names, self._stages, bool(self._listing.contests.size), block, whole
        )

    def report_faults(self) -> None:
        """Leave out the rows in which `Games.checked` found a fault, and say why."""
        table = self._listing.table

        def explained(row: int) -> str:
            roles = ["id", "date"] if table.seating else ["date", "home", "away"]
            cells = ", ".join(table.shown(role, row) for role in roles if role in table.cells)
            return self._faults[row] + (cells and f" ({cells})")

        by_reason = defaultdict(list)
        for row in sorted(self._faults):
            by_reason[self._faults[row].partition(":")[0]].append(row)
        for rows in by_reason.values():
            table.reject(np.array(rows), explained)

    def _valid(self, rows: slice | Array, ids: Texts | None) -> Games:
        """The valid games among these rows. Without `ids`, they all have the same one."""
        listing = self._listing
        numbers = np.arange(*rows.indices(len(listing.table))) if isinstance(rows, slice) else rows
        columns: dict[str, Any] = {name: column[rows] for name, column in self._columns.items()}
        contests = listing.contests
        if seating := listing.table.seating:
            contests = contests.take(numbers)
            columns |= {"home": ABSENT, "away": ABSENT, "contest": np.arange(len(numbers))}
            columns["from_sides"] = seating.is_listed[rows]
        if ids is None:
            ids, columns["game"] = Texts.of(["any"]), 0
        games = Games(
            Games.rows_of(len(numbers), columns), ids, self._names, self._stages, contests
        )
        games, reasons = games.checked(self._now)
        self._faults |= {int(numbers[row]): reason for row, reason in reasons.items()}
        is_bad = listing.table.bad[rows].copy()
        is_bad[list(reasons)] = True
        return games.take(np.flatnonzero(~is_bad)) if is_bad.any() else games

    def _ids(self) -> Texts:
        listing = self._listing
        if listing.meeting is None:
            return numerals(0, len(listing.table))
        given = listing.table.cells.get("id")
        if given and not given.blank.any():
            return as_texts(given.by_row())
        times, home, away = (listing.columns[name] for name in ("played_at", "home", "away"))
        made = make_ids(times, home, away, listing.meeting, self._teams.keys)
        if not given:
            return made
        is_made = pl.Series(given.spread(given.blank))
        return as_texts(pl.Series(made.tolist()).zip_with(is_made, given.by_row()))


def _team_cells(table: Table) -> list[Cells]:
    return [table.seating.players] if table.seating else [table.cells["home"], table.cells["away"]]


def _are_good_ids(ids: Cells) -> bool:
    return (
        ids.are_distinct
        and not ids.blank.any()
        and not (ids.values.str.len_bytes() > MAX_NAME_BYTES).any()
    )


def _count(listing: Listing) -> None:
    times, home, away = (listing.columns[name] for name in ("played_at", "home", "away"))
    if not listing.backwards and (times[1:] >= times[:-1]).all():
        sequence, listing.meeting, earlier = count_meetings(times, home, away)
    else:
        order = np.arange(len(times))[:: -1 if listing.backwards else 1]
        order = listing.order = order[np.argsort(times[order], kind="stable")]
        sequence, meeting, earlier = count_meetings(times[order], home[order], away[order])
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        sequence, listing.meeting = sequence[places], meeting[places]
        earlier = np.where(earlier < 0, -1, order[earlier])[places]
    listing.columns.setdefault("sequence", sequence)
    notice_twins(listing, earlier)


def _count_undated(listings: Sequence[Listing], numbered: bool) -> None:
    """Count on through the files: nothing else tells one's meetings from the next one's."""
    times = np.broadcast_to(np.int64(UNDATED), sum(len(each.table) for each in listings))
    sequence, meeting = np.arange(len(times), dtype=np.int32), None
    if not numbered or any("id" in each.table.cells for each in listings):
        sides = (np.concatenate([each.columns[n] for each in listings]) for n in ("home", "away"))
        _, meeting, _ = count_meetings(times := times.copy(), *sides)
    start = 0
    for listing in listings:
        rows = slice(start, start + len(listing.table))
        listing.columns["played_at"] = times[rows]
        listing.meeting = None if meeting is None else meeting[rows]
        listing.columns.setdefault("sequence", sequence[rows])
        start = rows.stop
