"""Batches and leagues back to events, as they would be sent."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, repeat
from typing import Any

import msgspec
import numpy as np
import orjson

from rankwire.columns.arrays import Rows
from rankwire.columns.lines import filled_lines
from rankwire.columns.names import ABSENT
from rankwire.league.events import DeleteEvent, Directive
from rankwire.league.fields import FIELDS, Field, Kind
from rankwire.league.games import Batch, Games
from rankwire.ratings.league import League
from rankwire.wire.decoding import decode_at

_ROWS_AT_ONCE = 20_000
_BLOCK_BYTES = 4_000_000
"""A quarter of what the gateway takes in one request."""
_Written = msgspec.defstruct(
    "_Written",
    [("league", str), *((field.name, Any, None) for field in FIELDS)],
    omit_defaults=True,
    gc=False,
)


def game_events(league: str, games: Games) -> list[Any]:
    """For each row a struct that encodes as its event, without the fields at their default."""
    columns = {field.name: _values(field, games) for field in FIELDS if field.kind != Kind.SIDES}
    events = list(
        map(_Written, repeat(league), *(columns.get(f.name, repeat(None)) for f in FIELDS))
    )
    if games.contests.size:
        _add_contests(events, games)
    return events


def _values(field: Field, games: Games) -> Iterable[Any]:
    """One field's value for each game, and None where it is at its default."""
    column = games.rows[field.column]
    given = ~np.isnan(column) if field.default != field.default else column != field.default
    if field.kind == Kind.TEXT:
        starts = getattr(games, field.texts).starts
        given[given] = starts[column[given] + 1] - starts[column[given]] > 1
    if not given.any():
        return repeat(None, len(games))
    values = _shown(field, column[given], games)
    if given.all():
        return values  # type: ignore[no-any-return]
    spread = np.full(len(games), None)
    spread[given] = values
    return spread.tolist()  # type: ignore[no-any-return]


def _shown(field: Field, column: Rows, games: Games) -> Any:
    match field.kind:
        case Kind.TEXT:
            return getattr(games, field.texts).take(column).tolist()
        case Kind.TIME:
            return _times(column.astype("M8[us]"))
        case Kind.NUMBER:
            return numbers(column)
        case Kind.CHOICE:
            return np.array(field.choices, object)[column].tolist()
    return column.tolist()


def _times(times: Rows) -> Any:
    """As RFC 3339. numpy takes longer to write them than all the rest of a game takes."""
    if times.max() >= np.datetime64("9999"):  # orjson stops just short of that year's end.
        return np.datetime_as_string(times, timezone="UTC").tolist()
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z
    return orjson.loads(orjson.dumps(times, option=options))


def numbers(column: Rows) -> list[Any]:
    """The numbers as JSON should have them: whole ones without a point, and None for NaN."""
    if ((column % 1 == 0) & (np.abs(column) < 2**53)).all():
        return column.astype(np.int64).tolist()  # type: ignore[no-any-return]
    return [
        None if each != each else int(each) if each.is_integer() and abs(each) < 2**53 else each
        for each in column.tolist()
    ]


def _add_contests(events: list[Any], games: Games) -> None:
    numbered, contests = games.own_contests()
    players = games.teams.take(contests.teams).tolist()
    lineups = (players[start:end] for start, end in pairwise(contests.first_seats.tolist()))
    teams = [lineup if len(lineup) > 1 else lineup[0] for lineup in lineups]
    results = {"place": numbers(contests.places), "score": numbers(contests.scores)}
    spans = pairwise(contests.first_sides.tolist())
    for row, (first, end) in zip(np.flatnonzero(numbered != ABSENT).tolist(), spans, strict=True):
        if end - first == 2:
            events[row].home, events[row].away = teams[first:end]
            continue
        sides = [
            {"team": teams[side]} | {n: v[side] for n, v in results.items() if v[side] is not None}
            for side in range(first, end)
        ]
        sides.sort(key=lambda side: side.get("place", np.inf))
        events[row].sides, events[row].neutral = sides, None


def encode(league: str, batch: Batch) -> list[bytes]:
    """The JSON of each event of a batch, as one of `league`: the games, then the directives."""
    games = map(msgspec.json.encode, game_events(league, batch.games))
    return [*games, *(_encode_directive(league, event) for _, event in batch.directives)]


def _encode_directive(league: str, event: Directive) -> bytes:
    return orjson.dumps(msgspec.to_builtins(event) | {"league": league})


def blocks(league: str, directives: Iterable[Directive], games: Games) -> Iterator[bytes]:
    """The directives and then the games as JSON Lines, in blocks that each fit a request."""
    yield from _cut(b"".join(_encode_directive(league, event) + b"\n" for event in directives))
    for start in range(0, len(games), _ROWS_AT_ONCE):
        part = games.take(np.arange(start, min(start + _ROWS_AT_ONCE, len(games))))
        yield from _cut(msgspec.json.Encoder().encode_lines(game_events(league, part)))


def _cut(text: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(text):
        end = text.find(b"\n", start + _BLOCK_BYTES) + 1 or len(text)
        yield text[start:end]
        start = end


def export(league: League) -> Iterator[bytes]:
    """Blocks of JSON Lines that rebuild the league: settings and teams, then games as played.

    The league is copied at the call, and may change while the blocks are read.
    """
    directives = [each for _, each in league.directives() if not isinstance(each, DeleteEvent)]
    games = league.ledger.games(league.ledger.in_order_of_play(np.arange(len(league.ledger))))
    return blocks(league.id, directives, games)


def read_export(parts: Iterable[bytes], now: float) -> Iterator[Batch]:
    """The batches of an export, whose parts may be cut anywhere. `now` is in epoch seconds."""
    rest = b""
    for part in parts:
        whole, _, rest = (rest + part).rpartition(b"\n")
        yield from decode_at(filled_lines(whole)[0], now).batches.values()
