"""The body of a chunk, in each format that a release has stored."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec
import numpy as np

from rankwire.columns.arrays import Ints, as_words, join_rows, starts_of
from rankwire.columns.names import ABSENT
from rankwire.columns.narrow_rows import differing_bits
from rankwire.columns.planes import from_planes, to_planes
from rankwire.columns.texts import Texts
from rankwire.league.contests import NO_CONTESTS, Contests
from rankwire.league.events import Directive, Stamp
from rankwire.league.fields import BLANK, BLANK_WORDS, GAME, offset_of
from rankwire.league.games import Games
from rankwire.ratings.league import Chunk
from rankwire_services.errors import FatalError

_PackedTexts = tuple[memoryview, memoryview]
"""The strings' bytes, and the size of each as 16 bits."""
_CONTEST_TYPES = ("<u2", "u1", "<i4", "<f8", "<f8")
"""Of the sides in each contest, the players on each side, the seats, the places and the scores."""
_NAN = np.array(np.nan, "<f8").tobytes()
_BYTES_OF = {name: offset_of(name) + np.arange(GAME[name].itemsize) for name in GAME.names or ()}
_COLUMN_AT = [name for name, places in _BYTES_OF.items() for _ in places]


class _Body(msgspec.Struct, array_like=True):
    """Format 2. A column is left out if every row has its default, so fields can be added."""

    count: int
    columns: tuple[str, ...]
    planes: memoryview
    """Every row's first byte, then every row's second: that packs three times as small."""
    texts: list[_PackedTexts]
    """For ids, teams and stages."""
    contests: list[bytes]
    """As in _CONTEST_TYPES, or empty."""
    directives: list[tuple[Stamp, Directive]]


_decode_body = msgspec.msgpack.Decoder(_Body).decode


def write_body(chunks: Sequence[Chunk]) -> bytes:
    """One body for a run of chunks."""
    games = [chunk.games for chunk in chunks]
    rows, contests = games[0].rows, []
    if len(games) > 1 or games[0].contests.size:
        rows = join_rows([each.rows for each in games])
    if any(each.contests.size for each in games):
        own = Contests.joined([each.own_contests()[1] for each in games])
        # The contests stand in the rows' order, so a row need only say whether it has one.
        rows["contest"] = np.where(rows["contest"] == ABSENT, ABSENT, 0)
        columns = zip((own.sides, own.players, *own.arrays[2:]), _CONTEST_TYPES, strict=True)
        contests = [
            b"" if kind == "<f8" and np.isnan(each).all() else each.astype(kind).tobytes()
            for each, kind in columns
        ]
    used = differing_bits(as_words(rows), BLANK_WORDS).view(np.uint8).nonzero()[0].tolist()
    names = tuple(dict.fromkeys(_COLUMN_AT[byte] for byte in used))
    planes = to_planes(rows.view(np.uint8).reshape(-1, GAME.itemsize), _bytes_of(names))
    strings = zip(*((each.ids, each.teams, each.stages) for each in games), strict=True)
    directives = [directive for chunk in chunks for directive in chunk.directives]
    body = (
        len(rows),
        names,
        planes.reshape(-1).data,
        list(map(_pack_texts, strings)),
        contests,
        directives,
    )
    return msgspec.msgpack.encode(body)


def read_bodies(stored: Sequence[bytes]) -> Chunk:
    """One chunk for a run of bodies. Many short ones then cost little more than one."""
    bodies = list(map(_decode_body, stored))
    rows, start = np.repeat(BLANK, sum(body.count for body in bodies)), 0
    memory = rows.view(np.uint8).reshape(-1, GAME.itemsize)
    for body in bodies:
        places = _bytes_of(body.columns)
        planes = np.frombuffer(body.planes, np.uint8).reshape(len(places), body.count)
        from_planes(planes, places, memory[start : start + body.count])
        start += body.count
    contests = NO_CONTESTS
    if parts := [_with_results(*body.contests) for body in bodies if body.contests]:
        columns = map(b"".join, zip(*parts, strict=True))
        contests = Contests.of(*map(np.frombuffer, columns, _CONTEST_TYPES))
        rows["contest"][rows["contest"] != ABSENT] = np.arange(contests.size)
    ids, teams, stages = map(_unpack_texts, zip(*(body.texts for body in bodies), strict=True))
    directives = [directive for body in bodies for directive in body.directives]
    return Chunk(Games(rows, ids, teams, stages, contests), directives)


def _with_results(sides: bytes, players: bytes, seats: bytes, *results: bytes) -> list[bytes]:
    """Fill in the places or the scores, if they were left out because no side has any."""
    return [sides, players, seats, *(each or _NAN * len(players) for each in results)]


_FORMAT_1_ROW = np.dtype(
    [
        *((name, "<i8") for name in ("played_at", "sequence", "revision", "appended", "position")),
        *((name, "<f8") for name in ("home_score", "away_score")),
        *((name, "<i4") for name in ("game", "home", "away", "season", "stage")),
        *((name, "u1") for name in ("status", "result", "neutral", "unused")),
    ]
)


def read_format_1(data: bytes) -> Chunk:
    """Read one body. Its rows were of one fixed type, in planes."""
    planes, texts, directives = msgspec.msgpack.decode(
        data, type=tuple[bytes, list[_PackedTexts], list[tuple[Stamp, Directive]]]
    )
    old = (
        np.frombuffer(planes, np.uint8)
        .reshape(_FORMAT_1_ROW.itemsize, -1)
        .T.flatten()
        .view(_FORMAT_1_ROW)
    )
    rows = Games.rows_of(len(old), {name: old[name] for name in (old.dtype.names or ())[:-1]})
    # Rows are compared by their bits, so there must be one pattern for NaN, and no -0.
    for name in ("home_score", "away_score"):
        rows[name] = np.where(np.isnan(rows[name]), BLANK[name], rows[name] + 0.0)
    ids, teams, stages = (_unpack_texts([each]) for each in texts)
    return Chunk(Games(rows, ids, teams, stages), directives)


@lru_cache
def _bytes_of(columns: tuple[str, ...]) -> Ints:
    for name in set(columns).difference(_BYTES_OF):
        raise FatalError(
            f"The stored games have a field, {name}, from a later release. Upgrade Rankwire."
        )
    return np.concatenate([np.empty(0, np.int64), *map(_BYTES_OF.__getitem__, columns)])


def _pack_texts(parts: Sequence[Texts]) -> tuple[bytes, bytes]:
    parts = [part for part in parts if len(part)]
    return (
        b"".join(part.data[part.starts[0] : part.starts[-1]].data for part in parts),
        b"".join((part.starts[1:] - part.starts[:-1]).astype("<u2").data for part in parts),
    )


def _unpack_texts(parts: Sequence[_PackedTexts]) -> Texts:
    data, sizes = map(bytearray().join, zip(*parts, strict=True))
    return Texts(np.frombuffer(data, np.uint8), starts_of(np.frombuffer(sizes, "<u2")))
