"""Whatever `Ratings.add` is given, as batches that follow on from a league's games."""

import os
from collections.abc import Set
from dataclasses import replace
from typing import Any

from rankwire.errors import RankwireError
from rankwire.library.frames import as_frame
from rankwire.ratings.games import Batch
from rankwire.ratings.league import League
from rankwire.ratings.names import ABSENT, Names
from rankwire.ratings.texts import Texts
from rankwire.readers import Reading, ReadOptions, read, read_frame
from rankwire.readers.columns import find_layout
from rankwire.readers.meetings import UNDATED
from rankwire.times import format_time

_MADE_ID = f"{format_time(UNDATED)[:10]}:"
"""How the readers' own id for an undated game starts."""


def read_games(games: Any, options: ReadOptions) -> tuple[Reading, Set[str]]:
    """Also return the roles that a frame's columns are known to play."""
    paths = games if isinstance(games, list | tuple) else [games]
    try:
        if paths and all(isinstance(path, str | os.PathLike) for path in paths):
            return read(paths, options), set()
        if not len(frame := as_frame(games)):
            return Reading(), set()
        reading = read_frame(frame, options)
    except RankwireError as error:
        if "--column" not in str(error):
            raise
        raise RankwireError(f'{error} In Python, that is columns={{"role": "NAME"}}.') from None
    _, layout = find_layout([[frame.columns]], {"score": "", **options.columns}, titled=False)
    return reading, layout.places.keys()


def in_turn(batch: Batch, roles: Set[str], league: League) -> Batch:
    """Put undated games after all others, and number them on from the games so far."""
    games, ledger = batch.games, league.ledger
    if not len(games) or roles & {"date", "day"} or (games.rows["played_at"] != UNDATED).any():
        return batch
    if len(league.plays):
        games.rows["played_at"] = league.plays["played_at"][-1]
    if "sequence" not in roles:
        games.rows["sequence"] += ledger.rows["sequence"].max(initial=-1) + 1
    if "id" not in roles and games.ids[0].startswith(_MADE_ID):
        games = replace(games, ids=_unused_ids(ledger.ids, len(games.ids)))
    elif len(ledger):  # A game sent again keeps its place.
        numbers = ledger.ids.find(games.ids, games.rows["game"])
        again = numbers != ABSENT
        for field in {"played_at", "sequence"} - roles:
            games.rows[field][again] = ledger.rows[field][numbers[again]]
    return Batch(games, batch.directives)


def _unused_ids(known: Names, count: int) -> Texts:
    first = len(known)
    while True:
        ids = Texts.of(list(map(str, range(first, first + count))))
        if not len(known) or (known.find(ids) == ABSENT).all():
            return ids
        first = 2 * first + count
