"""Whatever `Ratings.add` is given, as batches that follow on from a league's games."""

import os
from collections.abc import Set
from dataclasses import replace
from typing import Any

from rankwire.errors import RankwireError
from rankwire.library.frames import as_frame
from rankwire.ratings.games import Batch, Games
from rankwire.ratings.league import League
from rankwire.ratings.names import ABSENT, Names
from rankwire.ratings.texts import Texts
from rankwire.readers import Reading, ReadOptions, read, read_frame
from rankwire.readers.identity import follow_on
from rankwire.readers.meetings import numerals


def read_games(games: Any, options: ReadOptions, teams: Names) -> Reading:
    """Read games for a league that has these teams."""
    paths = games if isinstance(games, list | tuple) else [games]
    options = replace(options, numbered=True)
    try:
        if paths and all(isinstance(path, str | os.PathLike) for path in paths):
            return read(paths, replace(options, spellings=teams.texts.tolist()))
        if not len(frame := as_frame(games)):
            return Reading()
        reading = read_frame(frame, options)
        # Comparing with every known name costs too much to do for each game of a large league.
        if len(teams) and (teams.find(reading.batches[0].games.teams) == ABSENT).any():
            reading = read_frame(frame, replace(options, spellings=teams.texts.tolist()))
    except RankwireError as error:
        if "--column" not in str(error):
            raise
        raise RankwireError(f'{error} In Python, that is columns={{"role": "NAME"}}.') from None
    return reading


def add_reading(reading: Reading, league: League) -> None:
    for batch, roles in zip(reading.batches, reading.roles, strict=True):
        games = batch.games
        if "date" in roles:
            games = follow_on(games, league.ledger)
        elif roles and len(league.ledger):
            games = _in_turn(games, roles, league)
        league.add(Batch(games, batch.directives))


def _in_turn(games: Games, roles: Set[str], league: League) -> Games:
    """Put undated games after all others, and number them on from the games so far."""
    ledger = league.ledger
    if len(league.plays):
        games.rows["played_at"] = league.plays["played_at"][-1]
    if "sequence" not in roles:
        games.rows["sequence"] += ledger.rows["sequence"].max() + 1
    if "id" not in roles:
        return replace(games, ids=_unused_ids(ledger.ids, len(games.ids)))
    numbers = ledger.ids.find(games.ids, games.rows["game"])
    again = numbers != ABSENT  # A game sent again keeps its place.
    for field in {"played_at", "sequence"} - roles:
        games.rows[field][again] = ledger.rows[field][numbers[again]]
    return games


def _unused_ids(known: Names, count: int) -> Texts:
    first = len(known)
    while (known.find(ids := numerals(first, count)) != ABSENT).any():
        first = 2 * first + count
    return ids
