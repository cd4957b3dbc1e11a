"""Whatever `Ratings.add` is given, as batches that follow on from a league's games."""

import os
from collections.abc import Set
from dataclasses import replace
from typing import Any

from rankwire.columns.names import ABSENT, Names
from rankwire.columns.texts import Texts
from rankwire.errors import RankwireError
from rankwire.league.games import Batch, Games
from rankwire.library.frames import as_frame
from rankwire.ratings.league import League
from rankwire.readers import Draft, Reading, ReadOptions
from rankwire.readers.tables.identity import follow_on
from rankwire.readers.tables.meetings import numerals


def add_games(games: Any, options: ReadOptions, league: League) -> Reading:
    """Add the good rows to the league, and return the report on all."""
    try:
        return _add(games, replace(options, numbered=True), league)
    except RankwireError as error:
        if "--column" not in str(error) or "columns=" in str(error):
            raise
        raise RankwireError(f'{error} In Python, that is columns={{"role": "NAME"}}.') from None


def _add(games: Any, options: ReadOptions, league: League) -> Reading:
    paths, known = games if isinstance(games, list | tuple) else [games], league.ledger.teams
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        draft = Draft.of_files(paths, replace(options, spellings=known.texts.tolist()))
        frame = None
    elif len(frame := as_frame(games)):
        draft = Draft.of_frame(frame, options)
    else:
        return Reading()
    if not len(known) and not len(league.ledger) and len(draft.parts) == 1:
        return draft.start(league)

    reading = draft.finished()
    # Comparing with every known name costs too much to do for each game of a large league.
    if frame is not None and (known.find(reading.batches[0].games.teams) == ABSENT).any():
        reading = Draft.of_frame(frame, replace(options, spellings=known.texts.tolist())).finished()
    for batch, roles in zip(reading.batches, reading.roles, strict=True):
        new = batch.games
        if "date" in roles:
            new = follow_on(new, league.ledger)
        elif roles and len(league.ledger):
            new = _in_turn(new, roles, league)
        league.add(Batch(new, batch.directives))
    reading.mind_seasons(league.settings.season_start)
    return reading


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
