"""Typed game events to columns, a field at a time."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from rankwire.columns.names import ABSENT
from rankwire.columns.texts import NO_TEXTS, Texts
from rankwire.columns.times import parse_times
from rankwire.league.contests import NO_CONTESTS, Contests
from rankwire.league.fields import FIELDS, Field, Kind, SideEvent
from rankwire.league.games import Games


def as_games(events: Sequence[Any]) -> Games:
    """The games that these GameEvents state. They are not yet checked."""
    values = {field.name: list(map(attrgetter(field.name), events)) for field in FIELDS}
    columns: dict[str, Any] = {}
    strings: dict[str, list[Any]] = {"ids": [], "teams": [], "stages": []}
    contests = _take_out_contests(values, columns, strings["teams"])
    for field in FIELDS:
        given = values[field.name]
        if field.kind == Kind.SIDES or given.count(None) == len(given):
            continue
        if field.kind == Kind.TEXT:
            numbers = len(strings[field.texts]) + np.arange(len(given))
            columns[field.column] = np.where(
                [each in (None, "") for each in given], ABSENT, numbers
            )
            strings[field.texts] += given
        else:
            columns[field.column] = _column(field, given)
    ids, teams, stages = (Texts.of(each) if each else NO_TEXTS for each in strings.values())
    return Games.of(ids, teams, stages, contests, **columns)


def _column(field: Field, values: list[Any]) -> Any:
    if field.kind == Kind.TIME:
        return parse_times(values)
    if field.kind == Kind.CHOICE:
        codes = {choice: code for code, choice in enumerate(field.choices)} | {None: field.default}
        return list(map(codes.__getitem__, values))
    return np.array([field.default if each is None else each for each in values], field.stored)


def _take_out_contests(
    values: dict[str, list[Any]], columns: dict[str, Any], teams: list[Any]
) -> Contests:
    """Make a contest of each game's `sides`, or of its line-ups, which then leave `values`."""
    homes, aways, listed = values["home"], values["away"], values["sides"]
    if listed.count(None) == len(listed) and list not in {*map(type, homes), *map(type, aways)}:
        return NO_CONTESTS
    contests: dict[int, list[SideEvent]] = {}
    for row, (home, away, sides) in enumerate(zip(homes, aways, listed, strict=True)):
        has_lineup = list in (type(home), type(away))
        if sides is not None:
            contests[row] = sides
            if has_lineup:  # Any team here will have the game rejected for stating both.
                homes[row], aways[row] = "?", None
        elif has_lineup:
            contests[row] = [SideEvent([] if each is None else each) for each in (home, away)]
            homes[row] = aways[row] = None
    columns["from_sides"] = [sides is not None for sides in listed]
    columns["contest"] = np.full(len(listed), ABSENT)
    columns["contest"][list(contests)] = np.arange(len(contests))

    sides = list(chain.from_iterable(contests.values()))
    lineups = [side.team if isinstance(side.team, list) else [side.team] for side in sides]
    teams += chain.from_iterable(lineups)
    return Contests.of(
        list(map(len, contests.values())),
        list(map(len, lineups)),
        np.arange(len(teams)),
        places=np.array([side.place for side in sides], np.float64),
        scores=np.array([side.score for side in sides], np.float64),
    )
