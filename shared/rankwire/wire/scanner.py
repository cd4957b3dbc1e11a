"""Records of ordinary games straight to columns, with no Python object for any of them.

It never rejects and never recovers: a record that holds anything else is left whole for msgspec,
which is the only judge of what is valid. The fields come from FIELDS.
"""

import threading
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import Bytes, Ints, Numbers, Words, as_words, inlined, kernel
from rankwire.columns.names import ABSENT
from rankwire.columns.texts import NO_TEXTS, Packed, Spans, Texts, are_equal, word
from rankwire.columns.times import BAD_TIME, plain_time
from rankwire.league.contests import NO_CONTESTS, Contests
from rankwire.league.fields import BLANK_WORDS, FIELDS, GAME, Kind, offset_of
from rankwire.league.games import Games, tidy_ids
from rankwire.limits import MAX_ELEMENTS
from rankwire.wire import tokens
from rankwire.wire.tokens import (
    CLOSE_ARRAY,
    CLOSE_OBJECT,
    COLON,
    COMMA,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
    UNUSUAL,
    after,
    after_space,
    byte_at,
    is_word,
)


class Scan(NamedTuple):
    """The games that were read, not yet checked. Arrays are by game."""

    games: Games
    leagues: Texts
    league: Numbers
    """Which of `leagues`, in which one may stand several times."""
    record: Numbers
    element: Numbers
    """The game's place in its record's array, or -1."""
    left: Ints
    """The records that were not read."""


# Every key and every word that means something has a number: first the fields, then these.
_OTHER_KEYS = ("league", "type", "team", "place", "score")
_CHOICES = [
    (number, code, name)
    for number, each in enumerate(FIELDS)
    for code, name in enumerate(each.choices)
    if name
]
_WORDS = list(
    dict.fromkeys(
        [*(each.name for each in FIELDS), *_OTHER_KEYS, "game", *(name for *_, name in _CHOICES)]
    )
)
_LEAGUE, _TYPE, _TEAM, _PLACE, _SCORE, _GAME = range(len(FIELDS), len(FIELDS) + 6)
_GAME_ID, _HOME, _AWAY, _LISTED, _STAGE = map(
    _WORDS.index, ("game_id", "home", "away", "sides", "stage")
)
_UNKNOWN = len(_WORDS)
_SPELLINGS = np.array([*_WORDS, ""], "S16").view(np.uint64).reshape(-1, 2)
_CODES = np.full((len(FIELDS), len(_WORDS) + 1), -1)
"""By field and word, the code of that choice."""
for _field, _code, _name in _CHOICES:
    _CODES[_field, _WORDS.index(_name)] = _code


def _perfect_hash() -> tuple[Any, Bytes]:
    """A multiplier that gives each word a top byte of its own, and the word for each top byte."""
    for odd in count(1, 2):
        multiplier = np.uint64(odd * 0x9E3779B97F4A7C15 % 2**64)
        slots = _SPELLINGS[:-1].sum(axis=1) * multiplier >> np.uint64(56)
        if len(set(slots)) == len(_WORDS):
            words = np.full(256, _UNKNOWN, np.uint8)
            words[slots] = range(len(_WORDS))
            return multiplier, words
    raise AssertionError


_MULTIPLIER, _WORD_AT = _perfect_hash()
_KINDS = np.array([field.kind for field in FIELDS])
_OFFSETS = np.array([offset_of(field.column) for field in FIELDS])
_SIZES = np.array([GAME[field.column].itemsize for field in FIELDS])
_FROM_SIDES, _CONTEST = offset_of("from_sides"), offset_of("contest")
_POWERS = 10.0 ** np.arange(19)
_SMALLEST_GAME_BYTES = len('{"league":"","game_id":0}')

_WORTH_LOADING_BYTES = 1 << 19
"""For less, a program that has not yet loaded the scanner, or compiled it, is quicker without."""
_KEPT, _MOST_KEPT_BYTES = threading.local(), 5 << 20

_IDS, _TEAMS, _STAGES, _LEAGUES, _GAMES, _CONTESTS, _SIDES, _SEATS = range(8)
"""Places in `_Room.counts`. The first four are also rows of `text` and `starts`."""
_POOLS = np.array([{"ids": _IDS, "teams": _TEAMS}.get(field.texts, _STAGES) for field in FIELDS])


class _Room(NamedTuple):
    """Where the games are written. It has room for the most that the records could hold."""

    counts: Ints
    text: Bytes
    starts: Ints
    rows: Words
    origins: Numbers
    """A row for each of a Scan's `league`, `record` and `element`."""
    contests: Contests


def load() -> None:
    """Have the scanner take inputs of any size from now on. The first time ever, it is compiled."""
    scan(Spans.of([bytes(_WORTH_LOADING_BYTES)]))


def scan(records: Spans) -> Scan:
    size = int(records.sizes.sum()) + 32
    if size < _WORTH_LOADING_BYTES and not _scan.overloads:  # type: ignore[attr-defined]
        return unscanned(records)
    room = _room_for(size)
    left = _scan(np.frombuffer(records.data, np.uint8), records.starts, records.ends, room)
    counts = room.counts.tolist()
    ids, teams, stages, leagues = pools = [
        Texts(
            room.text[pool, : room.starts[pool, used]].copy(), room.starts[pool, : used + 1].copy()
        )
        if used
        else NO_TEXTS
        for pool, used in enumerate(counts[:_GAMES])
    ]
    if not all(_is_utf8(each.data) for each in pools):
        return unscanned(records)
    contests = room.contests.until(counts[_CONTESTS]).copy() if counts[_CONTESTS] else NO_CONTESTS
    rows = room.rows[: counts[_GAMES]].copy().reshape(-1).view(GAME)
    league, record, element = room.origins[:, : len(rows)].copy()
    return Scan(
        Games(rows, ids, tidy_ids(teams), stages, contests), leagues, league, record, element, left
    )


def _room_for(size: int) -> _Room:
    """Only what is written takes memory. Fresh memory is slow, so each thread keeps its room."""
    room: _Room | None = getattr(_KEPT, "room", None)
    if room is None or room.text.shape[1] < size:
        size = max(size, min(2 * size, _MOST_KEPT_BYTES))
        games, strings = size // _SMALLEST_GAME_BYTES + 2, size // 2
        sides, seats = np.empty(games, np.int64), np.empty(strings, np.int64)
        room = _Room(
            np.empty(_SEATS + 1, np.int64),
            np.empty((_GAMES, size), np.uint8),
            np.empty((_GAMES, strings), np.int64),
            as_words(np.empty(games, GAME)),
            np.empty((3, games), np.int32),
            Contests(sides, seats, np.empty(strings, np.int32), *np.empty((2, strings))),
        )
        room.starts[:, 0] = sides[0] = seats[0] = 0
        _KEPT.room = room if size <= _MOST_KEPT_BYTES else None
    room.counts[:] = 0
    return room


def unscanned(records: Sequence[bytes]) -> Scan:
    """Leave every record to msgspec."""
    none = np.empty(0, np.int32)
    return Scan(Games(), NO_TEXTS, none, none, none, np.arange(len(records)))


def _is_utf8(text: Bytes) -> bool:
    try:
        str(text.data, "utf-8")
    except UnicodeDecodeError:
        return False
    return True


@kernel
def _scan(data: Bytes, starts: Ints, ends: Ints, room: _Room) -> Ints:
    left, count, before = np.empty(len(starts), np.int64), 0, np.empty(len(room.counts), np.int64)
    for record in range(len(starts)):
        for i in range(len(before)):
            before[i] = room.counts[i]
        if not _record(data, starts[record], ends[record], record, room):
            for i in range(len(before)):
                room.counts[i] = before[i]
            left[count], count = record, count + 1
    return left[:count]


@inlined
def _record(data: Bytes, at: int, end: int, record: int, room: _Room) -> bool:
    """Read one game, or an array of games. Return whether that was the whole record."""
    at = after_space(data, at, end)
    is_array = byte_at(data, at, end) == OPEN_ARRAY
    at, index = after(data, at, end, OPEN_ARRAY) if is_array else at, is_array - 1
    while at < end and index < MAX_ELEMENTS:
        start, game = at, room.counts[_GAMES]
        at = _game(data, at, end, room)
        if at - start > MAX_ELEMENTS:  # Also if it may hold more values than an event may.
            return False
        room.origins[1, game], room.origins[2, game] = record, index
        if not is_array or byte_at(data, at, end) != COMMA:
            return (after(data, at, end, CLOSE_ARRAY) if is_array else at) == end
        at, index = after(data, at, end, COMMA), index + 1
    return False


@inlined
def _game(data: Bytes, at: int, end: int, room: _Room) -> int:
    counts, row = room.counts, room.rows[room.counts[_GAMES]]
    for i in range(len(BLANK_WORDS)):
        row[i] = BLANK_WORDS[i]
    seen = given = 0
    home = away = 0, 0  # The range of each side's players among the teams.
    has_lineup, mark = False, OPEN_OBJECT
    while byte_at(data, at, end) == mark:
        at, key = _word(data, after(data, at, end, mark), end, room)
        at, mark = after(data, after_space(data, at, end), end, COLON), COMMA
        if key <= _TYPE and seen & 1 << key:
            return UNUSUAL
        seen |= 1 << key
        if key > _TYPE or (key != _TYPE and is_word(data, at, end, tokens.NULL, 4)):
            at = after_space(data, _skip(data, at, end, room), end)
            continue
        given |= 1 << key
        if key in (_HOME, _AWAY):
            first, has_lineup = counts[_TEAMS], has_lineup or byte_at(data, at, end) == OPEN_ARRAY
            at = _lineup(data, at, end, room)
            home, away = (
                ((first, counts[_TEAMS]), away) if key == _HOME else (home, (first, counts[_TEAMS]))
            )
        else:
            at = _value(data, at, end, key, row, room)
        at = after_space(data, at, end)
    if not given & 1 << _LEAGUE or not given & 1 << _GAME_ID:
        return UNUSUAL
    if not has_lineup:
        _put(row, _OFFSETS[_HOME], 4, home[0] if home[1] else ABSENT)
        _put(row, _OFFSETS[_AWAY], 4, away[0] if away[1] else ABSENT)
    elif not home[1] or not away[1] or given & 1 << _LISTED:
        return UNUSUAL
    else:
        _add_side(room, home[0], home[1], np.nan, np.nan)
        _add_side(room, away[0], away[1], np.nan, np.nan)
        _add_contest(room, row)
    counts[_GAMES] += 1
    return after(data, at, end, CLOSE_OBJECT)


@inlined
def _value(data: Bytes, at: int, end: int, key: int, row: Words, room: _Room) -> int:
    """Read one field's value into the game's row."""
    if key == _LEAGUE:
        return _league(data, at, end, room)
    if key == _TYPE:
        at, name = _word(data, at, end, room)
        return at if name == _GAME else UNUSUAL
    kind, value = _KINDS[key], 0
    if kind == Kind.TEXT.value:
        value = room.counts[_POOLS[key]]
        is_ordinary = key != _STAGE or byte_at(data, at, end) == QUOTE
        at = _text(data, at, end, room, _POOLS[key]) if is_ordinary else UNUSUAL
    elif kind == Kind.TIME.value:
        at, start, stop = _spare_string(data, at, end, room)
        value = plain_time(room.text[_STAGES], start, stop)
        at = UNUSUAL if value == BAD_TIME else at
    elif kind == Kind.NUMBER.value:
        at, real = _real(data, at, end)
        value = np.float64(real).view(np.int64)  # type: ignore[assignment]
    elif kind == Kind.INTEGER.value:
        at, value, decimals = tokens.number(data, at, end)
        at = at if decimals == 0 and (_SIZES[key] == 8 or abs(value) < 2**31) else UNUSUAL
    elif kind == Kind.FLAG.value:
        value = is_word(data, at, end, tokens.TRUE, 4)
        at = at + 4 if value else at + 5 if is_word(data, at, end, tokens.FALSE, 5) else UNUSUAL
    elif kind == Kind.CHOICE.value:
        at, name = _word(data, at, end, room)
        value = _CODES[key, name]
        at = UNUSUAL if value < 0 else at
    else:
        return _sides(data, at, end, row, room)
    _put(row, _OFFSETS[key], _SIZES[key], value)
    return at


@inlined
def _put(row: Words, offset: int, size: int, value: int) -> None:
    shift, mask = np.uint64(8 * (offset & 7)), ~np.uint64(0) >> np.uint64(64 - 8 * size)
    place = np.uint64(offset >> 3)
    row[place] = row[place] & ~(mask << shift) | (np.uint64(value) & mask) << shift


@inlined
def _real(data: Bytes, at: int, end: int) -> tuple[int, float]:
    """One division rounds correctly, so long as the digits and the power of ten are both exact."""
    at, digits, decimals = tokens.number(data, at, end)
    if decimals < 0 or abs(digits) > 2**53:
        return UNUSUAL, 0.0
    return at, digits / _POWERS[decimals] if decimals else float(digits)


@inlined
def _spare_string(data: Bytes, at: int, end: int, room: _Room) -> tuple[int, int, int]:
    """Read a string that is not kept. Also return where it stands among the stages' text."""
    start = room.starts[_STAGES, room.counts[_STAGES]]
    if byte_at(data, at, end) != QUOTE:
        return UNUSUAL, start, start
    at, stop = tokens.string(data, at, end, room.text[_STAGES], start)
    return at, start, stop


@inlined
def _word(data: Bytes, at: int, end: int, room: _Room) -> tuple[int, int]:
    """Read a string. Also return its number among _WORDS."""
    at, start, stop = _spare_string(data, at, end, room)
    text, high_bits = room.text[_STAGES], np.uint64(0x8080808080808080)
    if not 0 < stop - start <= 16:
        for i in range(start, stop):
            at = UNUSUAL if text[i] >= 128 else at
        return at, _UNKNOWN
    first = word(text, start, stop)
    second = word(text, start + 8, stop) if stop - start > 8 else np.uint64(0)
    known = _WORD_AT[(first + second) * _MULTIPLIER >> np.uint64(56)]
    if first == _SPELLINGS[known, 0] and second == _SPELLINGS[known, 1]:
        return at, np.int64(known)  # type: ignore[return-value]
    return UNUSUAL if (first | second) & high_bits else at, _UNKNOWN


@inlined
def _skip(data: Bytes, at: int, end: int, room: _Room) -> int:
    """Pass a value that is neither an object nor an array."""
    if byte_at(data, at, end) == QUOTE:
        return _spare_string(data, at, end, room)[0]
    if is_word(data, at, end, tokens.NULL, 4) or is_word(data, at, end, tokens.TRUE, 4):
        return at + 4
    return at + 5 if is_word(data, at, end, tokens.FALSE, 5) else tokens.number(data, at, end)[0]


@inlined
def _text(data: Bytes, at: int, end: int, room: _Room, pool: int) -> int:
    """Keep a string that is not empty, or an integer's digits."""
    text, start = room.text[pool], room.starts[pool, room.counts[pool]]
    if byte_at(data, at, end) == QUOTE:
        at, stop = tokens.string(data, at, end, text, start)
    else:
        first, (at, _, decimals) = at, tokens.number(data, at, end)
        stop = start + (at - first if at <= end and decimals == 0 else 0)
        for i in range(stop - start):
            text[start + i] = data[first + i]
    if at > end or stop == start:
        return UNUSUAL
    room.counts[pool] += 1
    text[np.uint64(stop)], room.starts[pool, room.counts[pool]] = 0, stop + 1
    return at


@inlined
def _league(data: Bytes, at: int, end: int, room: _Room) -> int:
    at = _text(data, at, end, room, _LEAGUES) if byte_at(data, at, end) == QUOTE else UNUSUAL
    last = room.counts[_LEAGUES] - 1
    if (
        at <= end
        and last > 0
        and are_equal(Packed(room.text[_LEAGUES], room.starts[_LEAGUES]), last - 1, last)
    ):
        room.counts[_LEAGUES] = last
    room.origins[0, room.counts[_GAMES]] = room.counts[_LEAGUES] - 1
    return at


@inlined
def _lineup(data: Bytes, at: int, end: int, room: _Room) -> int:
    """Keep one team, or an array of them."""
    is_array = byte_at(data, at, end) == OPEN_ARRAY
    at = after(data, at, end, OPEN_ARRAY) if is_array else at
    while True:
        at = after_space(data, _text(data, at, end, room, _TEAMS), end)
        if not is_array or byte_at(data, at, end) != COMMA:
            return after(data, at, end, CLOSE_ARRAY) if is_array else at
        at = after(data, at, end, COMMA)


@inlined
def _sides(data: Bytes, at: int, end: int, row: Words, room: _Room) -> int:
    mark = OPEN_ARRAY
    while byte_at(data, at, end) == mark:
        at, mark = _side(data, after(data, at, end, mark), end, room), COMMA
    _add_contest(room, row)
    _put(row, _FROM_SIDES, 1, 1)
    return after(data, at, end, CLOSE_ARRAY) if mark == COMMA else UNUSUAL


@inlined
def _side(data: Bytes, at: int, end: int, room: _Room) -> int:
    first, place, score, seen, mark = room.counts[_TEAMS], np.nan, np.nan, 0, OPEN_OBJECT
    while byte_at(data, at, end) == mark:
        at, key = _word(data, after(data, at, end, mark), end, room)
        at, mark = after(data, after_space(data, at, end), end, COLON), COMMA
        if _TEAM <= key <= _SCORE and seen & 1 << key:
            return UNUSUAL
        seen |= 1 << key
        if key == _TEAM:
            at = _lineup(data, at, end, room)
        elif key in (_PLACE, _SCORE) and not is_word(data, at, end, tokens.NULL, 4):
            at, real = _real(data, at, end)
            place, score = (real, score) if key == _PLACE else (place, real)
        else:
            at = _skip(data, at, end, room)
        at = after_space(data, at, end)
    if room.counts[_TEAMS] == first:
        return UNUSUAL
    _add_side(room, first, room.counts[_TEAMS], place, score)
    return after(data, at, end, CLOSE_OBJECT)


@inlined
def _add_side(room: _Room, first: int, end: int, place: float, score: float) -> None:
    counts, contests = room.counts, room.contests
    for team in range(first, end):
        contests.teams[counts[_SEATS]] = team
        counts[_SEATS] += 1
    contests.places[counts[_SIDES]], contests.scores[counts[_SIDES]] = place, score
    counts[_SIDES] += 1
    contests.first_seats[counts[_SIDES]] = counts[_SEATS]


@inlined
def _add_contest(room: _Room, row: Words) -> None:
    """Make the game's contest of the sides that were added since the last."""
    _put(row, _CONTEST, 4, room.counts[_CONTESTS])
    room.counts[_CONTESTS] += 1
    room.contests.first_sides[room.counts[_CONTESTS]] = room.counts[_SIDES]
