"""A season's table, by points."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from rankwire.answers.kept import kept
from rankwire.answers.shapes import Standing, Standings
from rankwire.columns.arrays import Ints, Numbers, Rows
from rankwire.forecasts.season import Scope, Season
from rankwire.ratings.league import League


class _Table(NamedTuple):
    """The answer without its rows, and columns for those in the table's order."""

    head: Standings
    teams: Numbers
    ranks: Ints
    groups: Ints
    group_names: list[str | None]
    tallies: Rows


def standings(league: League, scope: Scope, page: slice = slice(None)) -> Standings:
    """Raises NotFoundError for a season or a stage that the league does not have."""
    table = kept(league, (_Table, scope), lambda: _table(Season.of(league, scope)))
    ids = league.ledger.teams.texts.take(table.teams[page]).tolist()
    columns = (each[page].tolist() for each in (table.ranks, table.groups, table.tallies))
    rows = [
        Standing(rank, team, league.roster.name(team), table.group_names[group], *tally)
        for team, rank, group, tally in zip(ids, *columns, strict=True)
    ]
    return replace(table.head, league=league.id, standings=rows)


def _table(season: Season) -> _Table:
    tallies = season.tallies()[: len(season.groups)]
    keys = np.vstack([season.groups, -season.merits(tallies)])
    order, places = np.lexsort(keys[::-1]), np.arange(len(tallies))
    changes = np.diff(keys[:, order], prepend=np.nan) != 0
    first_of_group, first_of_tie = (
        np.maximum.accumulate(places * starts) for starts in (changes[0], changes.any(axis=0))
    )
    head = Standings(
        league=season.league.id,
        version=season.league.version,
        season=season.season,
        seasons=season.seasons,
        stages=season.stages,
        total=len(order),
        notices=season.notices,
        standings=[],
    )
    ranks = first_of_tie - first_of_group + 1
    groups = season.groups[order], season.group_names
    return _Table(head, season.teams[order], ranks, *groups, tallies[order])
