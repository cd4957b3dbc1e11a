"""Team events from columns that name each team's conference."""

import polars as pl

from rankwire.ids import UNNAMED_LEAGUE
from rankwire.league.events import TeamEvent
from rankwire.league.fields import NO_SEASON
from rankwire.limits import MAX_NAME_BYTES
from rankwire.readers.tables.listing import Listing
from rankwire.readers.tables.teams import Teams


def groups_of(listing: Listing, teams: Teams) -> list[TeamEvent]:
    """An event for each team's conference, and one for each season in which it has another."""
    table, columns = listing.table, listing.columns
    if "home_group" not in table.cells or "away_group" not in table.cells or table.seating:
        return []
    frames = []
    for side in ("home", "away"):
        cells = table.cells[f"{side}_group"]
        frame = pl.DataFrame({"team": columns[side], "group": cells.by_row()})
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
        TeamEvent(UNNAMED_LEAGUE, team, season=None if season == NO_SEASON else season, group=group)
        for team, season, group in changes.select("team", "season", "group").iter_rows()
    ]
