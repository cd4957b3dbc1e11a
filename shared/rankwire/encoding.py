"""Batches and leagues back to events, as they would be sent."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import orjson

from rankwire.events import DeleteEvent
from rankwire.ratings.arrays import Rows
from rankwire.ratings.games import FINAL, NO_SEASON, RESULTS, STATUSES, Batch, Games
from rankwire.ratings.league import League
from rankwire.ratings.texts import Texts
from rankwire.times import NO_TIME, SECOND

_ROWS_AT_ONCE = 20_000


def game_events(league: str, games: Games) -> list[dict[str, Any]]:
    """An event for each row, without the fields that are at their default."""
    rows = games.rows
    events: list[dict[str, Any]] = [
        {"league": league, "game_id": game} for game in games.ids.take(rows["game"]).tolist()
    ]

    def put(name: str, given: Any, show: Any) -> None:
        places = np.flatnonzero(given)
        if len(places):
            for place, value in zip(places.tolist(), show(rows[name][places]), strict=True):
                events[place][name] = value

    def put_texts(name: str, texts: Texts) -> None:
        given = rows[name] >= 0
        given[given] = texts.starts[rows[name][given] + 1] - texts.starts[rows[name][given]] > 1
        put(name, given, lambda numbers: texts.take(numbers).tolist())

    put("played_at", rows["played_at"] != NO_TIME, _times)
    put_texts("home", games.teams)
    put_texts("away", games.teams)
    for name in ("home_score", "away_score"):
        put(name, ~np.isnan(rows[name]), _scores)
    put("result", rows["result"], lambda codes: [RESULTS[code] for code in codes.tolist()])
    put("status", rows["status"] != FINAL, lambda codes: [STATUSES[c] for c in codes.tolist()])
    put("season", rows["season"] != NO_SEASON, np.ndarray.tolist)
    put_texts("stage", games.stages)
    for name in ("neutral", "sequence", "revision"):
        put(name, rows[name], np.ndarray.tolist)
    return events


def encode(league: str, batch: Batch) -> list[bytes]:
    """The JSON of each event of a batch, as one of `league`: the games, then the directives."""
    directives = (msgspec.to_builtins(event) | {"league": league} for _, event in batch.directives)
    return list(map(orjson.dumps, (*game_events(league, batch.games), *directives)))


def export(league: League) -> Iterator[bytes]:
    """Blocks of JSON Lines that rebuild the league: settings and teams, then games as played.

    The league is copied at the call, and may change while the blocks are read.
    """
    directives = [each for each in league.directives() if not isinstance(each[1], DeleteEvent)]
    games = league.ledger.games
    games = games.take(games.in_order_of_play(np.arange(len(games))))

    def blocks() -> Iterator[bytes]:
        yield _lines(encode(league.id, Batch(directives=directives)))
        for start in range(0, len(games), _ROWS_AT_ONCE):
            part = games.take(np.arange(start, min(start + _ROWS_AT_ONCE, len(games))))
            yield _lines(encode(league.id, Batch(part)))

    return blocks()


def _lines(events: list[bytes]) -> bytes:
    return b"\n".join([*events, b""])


def _times(times: Rows) -> Any:
    unit: Any = "us" if (times % SECOND).any() else "s"
    return np.datetime_as_string(times.astype("M8[us]"), unit, "UTC").tolist()


def _scores(scores: Rows) -> Any:
    return [int(score) if score.is_integer() else score for score in scores.tolist()]
