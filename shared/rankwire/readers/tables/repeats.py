"""Rows that seem to be the same game twice, and ids that stand for two different games."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rankwire.columns.times import DAY
from rankwire.errors import RankwireError
from rankwire.league.fields import FINAL
from rankwire.readers.report import Report, counted, listed, quoted
from rankwire.readers.tables.cells import Array
from rankwire.readers.tables.identity import alike, differ_plainly, pairs
from rankwire.readers.tables.listing import Listing

_COMPARED = ("played_at", "home", "away", "home_score", "away_score", "result")


def notice_twins(listing: Listing, earlier: Array) -> None:
    """Point out rows that agree in day, teams and score. They may be a double-header."""
    table, columns = listing.table, listing.columns
    rows = np.flatnonzero(earlier >= 0)
    rows = rows[(columns["status"][rows] == FINAL) & ~table.bad[rows] & ~table.bad[earlier[rows]]]
    same_sides = columns["home"][rows] == columns["home"][earlier[rows]]
    home, away = columns["home_score"], columns["away_score"]
    before = home[earlier[rows]], away[earlier[rows]]
    rows = rows[
        (home[rows] == np.where(same_sides, *before))
        & (away[rows] == np.where(same_sides, *before[::-1]))
    ]
    ids, times = table.cells.get("id"), columns["played_at"]
    # A rematch starts at another time, is in another round or, in chess, has the other colours.
    is_timed = (times[rows] % DAY != 0) & (times[earlier[rows]] % DAY != 0)
    rows = rows[~is_timed | (times[rows] == times[earlier[rows]]) | bool(ids)]
    if table.layout.traits.colours:
        rows = rows[columns["home"][rows] == columns["home"][earlier[rows]]]
    if rounds := table.cells.get("round"):
        rows = rows[rounds.codes[rows] == rounds.codes[earlier[rows]]]
    if ids:
        ours, theirs = (ids.values.gather(ids.codes[each]) for each in (rows, earlier[rows]))
        rows = rows[(ours != theirs).to_numpy()]
    if len(rows):
        twins = (
            f"{table.unit}s {table.lines[earlier[row]]} and {table.lines[row]}"
            + (f" (ids {quoted(ids[earlier[row]])} and {quoted(ids[row])})" if ids else "")
            for row in rows
        )
        table.notice(
            f"{counted(len(rows), 'game')} may stand twice{' under two ids' if ids else ''}, with "
            f"the same day, teams and score: {listed(twins, len(rows), most=3)}. Both rows count."
        )


def check_reused_ids(listings: Sequence[Listing], report: Report) -> None:
    """An id that stands twice is a correction, unless it plainly names two games."""
    frames = []
    for number, listing in enumerate(listings):
        ids, columns = listing.table.cells.get("id"), listing.columns
        if not ids or "revision" in columns or (len(listings) == 1 and ids.are_distinct):
            continue
        frame = pl.DataFrame({name: columns[name] for name in _COMPARED})
        frame = frame.with_columns(id=ids.by_row(), file=number).with_row_index()
        usable = ~listing.table.bad & ~ids.spread(ids.blank) & (columns["status"] == FINAL)
        frames.append(frame.filter(usable))
    if not frames:
        return
    repeated = pl.concat(frames, how="vertical_relaxed").filter(pl.col("id").is_duplicated())
    again = ~repeated["id"].is_first_distinct()
    later, earlier = (
        {column.name: column.to_numpy() for column in frame.filter(again)}
        for frame in (repeated, repeated.select(pl.exclude("id").shift().over("id")))
    )

    def places(marked: Array) -> str:
        row = int(marked.argmax())
        rows = [(listings[e["file"][row]].table, e["index"][row]) for e in (earlier, later)]
        both = " and ".join(f"{table.source} {table.place(at)}" for table, at in rows)
        return f"{both} have the id {quoted(later['id'][row])}"

    advice = "--column id= tells games apart by date and teams"
    one_file = later["file"] == earlier["file"]
    moved = pairs(later) != pairs(earlier)
    moved |= later["played_at"] // DAY != earlier["played_at"] // DAY
    if (clashes := differ_plainly(later, earlier) | (one_file & moved)).any():
        raise RankwireError(
            f"{places(clashes)}, but are different games. Correct one; or {advice}."
        )
    if (rescored := one_file & ~alike(later, earlier, *_COMPARED)).any():
        report.notices.append(
            f"{places(rescored)}, so only the later counts ({counted(rescored.sum(), 'row')}). "
            f"If they are games of one series, {advice}."
        )
