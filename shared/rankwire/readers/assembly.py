"""Listings to batches: one set of teams across the files, and an id and a sequence for each row."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from rankwire.errors import RankwireError
from rankwire.events import TeamEvent
from rankwire.limits import MAX_NAME_BYTES
from rankwire.ratings.games import FINAL, NO_SEASON, NO_TEXTS, Batch, Games
from rankwire.ratings.names import ABSENT
from rankwire.ratings.texts import Texts
from rankwire.readers.events import LEAGUE
from rankwire.readers.identity import alike, differ_plainly, pairs
from rankwire.readers.listing import Listing
from rankwire.readers.meetings import UNDATED, as_texts, count_meetings, make_ids, numerals
from rankwire.readers.options import ReadOptions
from rankwire.readers.report import Report, counted, listed, quoted
from rankwire.readers.table import Array, Table
from rankwire.readers.teams import Teams, unite
from rankwire.readers.venues import seat_teams
from rankwire.times import DAY

_COMPARED = ("played_at", "home", "away", "home_score", "away_score", "result")


def prepare(listings: Sequence[Listing], options: ReadOptions, report: Report) -> Teams:
    """Fill in each listing's teams and order. Raises RankwireError if they are not one league."""
    undated = [each for each in listings if "played_at" not in each.columns]
    if undated and len(undated) < len(listings):
        raise RankwireError(
            f"{undated[0].table.source} has no dates, so its games cannot be put in order with "
            "those of the other files. Add dates, or name their column with --column date=NAME."
        )
    sides = [each.table.cells[side] for each in listings for side in ("home", "away")]
    teams = unite(sides, options.spellings, report)
    numbers = iter(cells.spread(each) for cells, each in zip(sides, teams.numbers, strict=True))
    for listing in listings:
        listing.columns |= {"home": next(numbers), "away": next(numbers)}
        listing.team_events += _groups(listing, teams)
        if listing.venue is not None:
            winner_first = listing.table.layout.winner_first
            seat_teams(listing.columns, listing.venue, winner_first=winner_first)
        if not undated:
            _count(listing)
    if undated:
        _count_undated(listings, options.numbered)
    _check_reused_ids(listings, report)
    return teams


def as_batch(listing: Listing, teams: Teams, now: int) -> tuple[Batch, list[str]]:
    """The listing's valid events, and the ids of its bad rows."""
    table, columns = listing.table, dict(listing.columns)
    ids, stages = _ids(listing, teams), NO_TEXTS
    if cells := listing.stages:
        stages = as_texts(cells.values)
        columns["stage"] = cells.spread(np.where(cells.blank, ABSENT, np.arange(len(stages))))
    games = Games.of(ids, as_texts(teams.names), stages, **columns)
    valid, reasons = games.checked(now)
    reject_invalid(table, reasons)
    bad = np.flatnonzero(table.bad)
    if len(bad) > len(reasons):
        valid = games.take(np.flatnonzero(~table.bad))
    return Batch(valid, listing.directives()), ids.take(bad).tolist() if len(bad) else []


def reject_invalid(table: Table, reasons: Mapping[int, str]) -> None:
    """Report what `Games.checked` found."""

    def explained(row: int) -> str:
        roles = [role for role in ("date", "home", "away") if role in table.cells]
        return f"{reasons[row]} ({', '.join(table.shown(role, row) for role in roles)})"

    by_reason = defaultdict(list)
    for row in sorted(reasons):
        by_reason[reasons[row]].append(row)
    for rows in by_reason.values():
        table.reject(np.array(rows), explained)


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
    _notice_twins(listing, earlier)


def _count_undated(listings: Sequence[Listing], numbered: bool) -> None:
    """Count on through the files: nothing else tells one's meetings from the next one's."""
    home, away = (np.concatenate([each.columns[n] for each in listings]) for n in ("home", "away"))
    times = np.full(len(home), UNDATED)
    sequence, meeting = np.arange(len(times), dtype=np.int32), None
    if not numbered or any("id" in each.table.cells for each in listings):
        _, meeting, _ = count_meetings(times, home, away)
    start = 0
    for listing in listings:
        rows = slice(start, start + len(listing.table))
        listing.columns["played_at"] = times[rows]
        listing.meeting = None if meeting is None else meeting[rows]
        listing.columns.setdefault("sequence", sequence[rows])
        start = rows.stop


def _ids(listing: Listing, teams: Teams) -> Texts:
    if listing.meeting is None:
        return numerals(0, len(listing.table))
    given = listing.table.cells.get("id")
    if given and not given.blank.any():
        return as_texts(given.values.gather(given.codes))
    times, home, away = (listing.columns[name] for name in ("played_at", "home", "away"))
    made = make_ids(times, home, away, listing.meeting, teams.keys)
    if not given:
        return made
    own = given.values.gather(given.codes)
    return as_texts(pl.Series(made.tolist()).zip_with(pl.Series(given.spread(given.blank)), own))


def _notice_twins(listing: Listing, earlier: Array) -> None:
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
    ids = table.cells.get("id")
    if ids:
        rows = rows[ids.codes[rows] != ids.codes[earlier[rows]]]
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


def _check_reused_ids(listings: Sequence[Listing], report: Report) -> None:
    """An id that stands twice is a correction, unless it plainly names two games."""
    frames = []
    for number, listing in enumerate(listings):
        ids, columns = listing.table.cells.get("id"), listing.columns
        if (
            not ids
            or "revision" in columns
            or (len(listings) == 1 and len(ids.values) > len(ids.codes))
        ):
            continue
        frame = pl.DataFrame({name: columns[name] for name in _COMPARED})
        frame = frame.with_columns(id=ids.values.gather(ids.codes), file=number).with_row_index()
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


def _groups(listing: Listing, teams: Teams) -> list[TeamEvent]:
    """An event for each team's conference, and one for each season in which it has another."""
    table, columns = listing.table, listing.columns
    if "home_group" not in table.cells or "away_group" not in table.cells:
        return []
    frames = []
    for side in ("home", "away"):
        cells = table.cells[f"{side}_group"]
        frame = pl.DataFrame({"team": columns[side], "group": cells.values.gather(cells.codes)})
        season = pl.Series(columns["season"]) if "season" in columns else NO_SEASON
        usable = ~cells.spread(cells.blank) & ~table.bad
        frames.append(frame.with_columns(season=season).with_row_index().filter(usable))
    frame = pl.concat(frames).sort("index", descending=listing.backwards)
    frame = frame.with_columns(team=teams.names.gather(frame["team"]))
    return group_events(frame)


def group_events(frame: pl.DataFrame) -> list[TeamEvent]:
    """From columns `team`, `season` and `group`. Of a team's rows for a season, the last holds."""
    fits = (
        pl.col(name).str.len_bytes().is_between(1, MAX_NAME_BYTES) for name in ("team", "group")
    )
    frame = frame.filter(*fits).unique(["team", "season"], keep="last").sort("team", "season")
    changes = frame.filter(pl.col("group").ne_missing(pl.col("group").shift().over("team")))
    return [
        TeamEvent(LEAGUE, team, season=None if season == NO_SEASON else season, group=group)
        for team, season, group in changes.select("team", "season", "group").iter_rows()
    ]
