"""JSON records to batches of valid events, and the reason for each event that is not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from rankwire import json_text
from rankwire.errors import RankwireError
from rankwire.events import (
    PARTITION_BITS,
    DeleteEvent,
    Directive,
    GameEvent,
    Stamp,
    TeamEvent,
    check_league,
)
from rankwire.json_text import MALFORMED, Value
from rankwire.limits import MAX_DEPTH, MAX_ELEMENTS
from rankwire.ratings.arrays import Ints
from rankwire.ratings.games import FINAL, NO_SEASON, NO_TEXTS, RESULTS, STATUSES, Batch, Games
from rankwire.ratings.names import ABSENT, Names
from rankwire.ratings.texts import Texts
from rankwire.times import parse_times


class _Tagged(msgspec.Struct):
    type: Any = "game"


_decode_game = msgspec.json.Decoder(GameEvent).decode
_decode_directive = msgspec.json.Decoder(Directive).decode
_decode_tag = msgspec.json.Decoder(_Tagged).decode
_NOT_IN_A_DELETE = [
    name
    for name in dict.fromkeys(GameEvent.__struct_fields__ + TeamEvent.__struct_fields__)
    if name != "league"
]
_decode_stray_fields = msgspec.json.Decoder(
    msgspec.defstruct("Stray", [(name, Any, msgspec.UNSET) for name in _NOT_IN_A_DELETE])
).decode
_TOO_DEEP = f"the JSON is nested over {MAX_DEPTH} deep"
_HINTS = {
    "`$.type`": "game, team, league or delete",
    "`$.status`": f"one of {', '.join(STATUSES)}",
    "`$.result`": "home, away or draw",
    "`$.played_at`": "text, such as 2024-09-05T20:20:00Z or 2024-09-05",
}
_STATUS_CODES = {None: FINAL} | {status: code for code, status in enumerate(STATUSES)}
_RESULT_CODES = {result: code for code, result in enumerate(RESULTS)}


@dataclass(frozen=True, slots=True)
class Reject:
    record: int
    """Which of the given records."""
    index: int | None
    """Its place in the record's array, if it stood in one."""
    reason: str


@dataclass(slots=True)
class Decoded:
    batches: dict[str, Batch]
    """By league."""
    rejects: list[Reject]
    _parsed: "_Parsed"
    _appended: Ints
    _positions: Ints

    def stamp(self, reject: Reject) -> Stamp:
        at = reject.record
        return Stamp(int(self._appended[at]), int(self._positions[at]) + (reject.index or 0))

    def original(self, reject: Reject) -> bytes:
        """The bytes of a rejected record, or element."""
        if reject.index is None:
            return self._parsed.records[reject.record]
        return bytes(self._parsed.arrays[reject.record][reject.index])

    def originals(self, positions: Ints) -> list[Value]:
        """The JSON, as it came, of the events that were stamped with these positions."""
        records, arrays = self._parsed.records, self._parsed.arrays
        return [
            arrays[at][index] if at in arrays else records[at]
            for at, index in self._places(positions)
        ]

    def reject(self, positions: Ints, reason: str) -> None:
        """Reject, after all, the events that were stamped with these positions."""
        self.rejects += [
            Reject(at, index if at in self._parsed.arrays else None, reason)
            for at, index in self._places(positions)
        ]

    def _places(self, positions: Ints) -> Iterator[tuple[int, int]]:
        """Each event's record, and its index there."""
        records = np.searchsorted(self._positions, positions, side="right") - 1
        return zip(records.tolist(), (positions - self._positions[records]).tolist(), strict=True)


def decode(
    records: Sequence[bytes], appended: Ints, positions: Ints, sent: Ints | None = None
) -> Decoded:
    """Read records that each hold an event or an array of events. Never raises for bad input.

    `appended` and `positions`, which ascend, are the records' Stamps. An element adds its index.
    `sent` is when each was sent, in epoch milliseconds, where that is not the time in its stamp.
    """
    sent = appended >> PARTITION_BITS if sent is None else sent
    parsed = _Parsed(records)
    record, index = parsed.origins()
    stamps = appended[record], positions[record] + np.maximum(index, 0)
    games = _columns(parsed.games, *stamps)
    _, reasons = games.checked(now=sent[record] * 1000)

    decoded = Decoded({}, parsed.rejects, parsed, appended, positions)
    for league, rows in _by_league([game.league for game in parsed.games], without=list(reasons)):
        if reason := _league_fault(league):
            reasons.update(dict.fromkeys(rows.tolist(), reason))
        elif len(rows):
            decoded.batches[league] = Batch(games if len(rows) == len(games) else games.take(rows))
    for row, reason in reasons.items():
        place = int(index[row]) if index[row] >= 0 else None
        decoded.rejects.append(Reject(int(record[row]), place, reason))

    for at, place, event in parsed.directives:
        if reason := _league_fault(event.league):
            decoded.rejects.append(Reject(at, place, reason))
        else:
            stamp = Stamp(int(appended[at]), int(positions[at]) + (place or 0))
            decoded.batches.setdefault(event.league, Batch()).directives.append((stamp, event))
    decoded.rejects.sort(key=lambda reject: (reject.record, reject.index or 0))
    return decoded


def decode_at(records: Sequence[bytes], now: float) -> Decoded:
    """Decode records that come from no log, in their order, as sent at `now` in epoch seconds."""
    appended = np.full(len(records), int(now * 1000) << PARTITION_BITS)
    return decode(records, appended, np.arange(len(records)) * MAX_ELEMENTS)


class _Parsed:
    """Records as typed events. Each is parsed alone: joined, broken ones could fuse into one."""

    def __init__(self, records: Sequence[bytes]) -> None:
        self.games: list[GameEvent] = []
        self.directives: list[tuple[int, int | None, Directive]] = []
        self.rejects: list[Reject] = []
        self.records = records
        self.arrays: dict[int, Sequence[Value]] = {}
        self._unusual: dict[int, Sequence[int]] = {}
        """For each record that is not one game, the indices of its games."""
        for at in self._plain_games(records):
            self._unusual[at] = self._parse_record(at, records[at])

    def origins(self) -> tuple[Ints, Ints]:
        """For each game, its record and its index there, which is -1 outside an array."""
        if not self._unusual:
            return np.arange(len(self.games)), np.full(len(self.games), -1)
        counts = np.ones(len(self.records), np.int64)
        counts[list(self._unusual)] = list(map(len, self._unusual.values()))
        record = np.repeat(np.arange(len(self.records)), counts)
        index = np.full(len(record), -1)
        ends = np.cumsum(counts)
        for at, indices in self._unusual.items():
            if indices:
                index[ends[at] - len(indices) : ends[at]] = indices
        return record, index

    def _plain_games(self, values: Sequence[Any]) -> Iterator[int]:
        """Take in each value that is one game, and yield the place of each that is not."""
        values = list(values)
        if max(map(len, values), default=0) > 2 * MAX_DEPTH:
            values = [b"" if _limit_passed(value) else value for value in values]
        remaining, place = iter(values), 0
        while True:
            before = len(self.games)
            try:
                # One C loop. When it raises, `extend` has kept the games so far.
                self.games.extend(map(_decode_game, remaining))
                return
            except MALFORMED:
                place += len(self.games) - before + 1
                yield place - 1

    def _parse_record(self, at: int, record: bytes) -> Sequence[int]:
        if not record.lstrip().startswith(b"["):
            return (-1,) if self._parse_other(at, None, record) else ()
        if len(record) > MAX_ELEMENTS and json_text.measure(record).events > MAX_ELEMENTS:
            self.rejects.append(Reject(at, None, f"an array holds at most {MAX_ELEMENTS:,} events"))
            return ()
        try:
            array = self.arrays[at] = json_text.elements(record)
        except MALFORMED as error:
            self.rejects.append(Reject(at, None, _reason(error)))
            return ()
        others = [i for i in self._plain_games(array) if not self._parse_other(at, i, array[i])]
        return np.delete(np.arange(len(array)), others).tolist()

    def _parse_other(self, at: int, index: int | None, value: Value) -> bool:
        """Take in or reject a value that is not a plain game. Return whether it was a game."""
        text = bytes(value)
        if not (reason := _limit_passed(text)):
            text = json_text.masked(text) if b"\\u" in text else text
            try:
                if _decode_tag(text).type == "game":
                    self.games.append(_decode_game(text))
                    return True
                event = _decode_directive(text)
                reason = _stray_fields(text) if isinstance(event, DeleteEvent) else None
            except MALFORMED as error:
                reason = _reason(error)
        if reason:
            self.rejects.append(Reject(at, index, reason))
        else:
            self.directives.append((at, index, event))
        return False


def _limit_passed(value: Value) -> str | None:
    """Say which limit an object passes, if any.

    The parser's own limit on nesting moves with the caller's stack, so services would disagree.
    """
    text = bytes(value)
    if len(text) <= MAX_ELEMENTS and text.count(b"{") + text.count(b"[") <= MAX_DEPTH:
        return None
    if not text.lstrip().startswith(b"{"):
        return None
    size = json_text.measure(text)
    if size.depth > MAX_DEPTH:
        return _TOO_DEEP
    return f"an event holds at most {MAX_ELEMENTS:,} values" if size.commas > MAX_ELEMENTS else None


def _stray_fields(delete: bytes) -> str | None:
    """Object to a delete that seems meant for one game or team: it would delete them all."""
    carried = msgspec.structs.asdict(_decode_stray_fields(delete))
    names = [name for name, value in carried.items() if value is not msgspec.UNSET]
    if not names:
        return None
    return (
        f"a delete discards the whole league, so it may not carry {', '.join(names)}. "
        'To take out one game, send its league and game_id with "status":"void"; to take out a '
        "team, void its games. To delete the league, send only type and league"
    )


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if isinstance(error, UnicodeDecodeError):
        return "the text is not UTF-8, or holds half of a surrogate pair"
    if isinstance(error, msgspec.ValidationError):
        hint = _HINTS.get(str(error).rpartition(" - at ")[2])
        return f"{error!s:.500}; it must be {hint}" if hint else f"{error!s:.500}"
    return f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}"


def _by_league(leagues: list[str], without: list[int]) -> Iterator[tuple[str, Ints]]:
    """Each league, and the places at which it stands."""
    if leagues and leagues[0] == leagues[-1] and leagues.count(leagues[0]) == len(leagues):
        yield leagues[0], np.delete(np.arange(len(leagues)), without)
        return
    names = Names(len(leagues))
    numbers = names.add(Texts.of(leagues))
    numbers[without] = ABSENT
    order = np.argsort(numbers, kind="stable")
    bounds = np.searchsorted(numbers[order], np.arange(len(names) + 1)).tolist()
    for league, (start, end) in zip(names.texts.tolist(), pairwise(bounds), strict=True):
        yield league, order[start:end]


def _league_fault(league: str) -> str | None:
    try:
        check_league(league)
    except RankwireError as error:
        return str(error)
    return None


def _columns(games: list[GameEvent], appended: Ints, positions: Ints) -> Games:
    count = len(games)
    columns: dict[str, Any] = {
        "played_at": parse_times([game.played_at for game in games]),
        "home": np.arange(count),
        "away": np.arange(count, 2 * count),
        "home_score": np.array([game.home_score for game in games], np.float64),
        "away_score": np.array([game.away_score for game in games], np.float64),
        "appended": appended,
        "position": positions,
    }
    # Most feeds leave most of these out, and an absent column costs only the test for it.
    if any(values := [game.revision for game in games]):
        columns["revision"] = _integers([value or 0 for value in values])
    if any(values := [game.sequence for game in games]):
        columns["sequence"] = _integers([value or 0 for value in values])
    if (values := [game.season for game in games]).count(None) < count:
        columns["season"] = _integers([NO_SEASON if value is None else value for value in values])
    if any(neutral := [game.neutral for game in games]):
        columns["neutral"] = np.array(neutral, np.bool_)
    if any(statuses := [game.status for game in games]) and statuses.count("final") < count:
        columns["status"] = _integers([_STATUS_CODES[status] for status in statuses])
    if any(results := [game.result for game in games]):
        columns["result"] = _integers([_RESULT_CODES[result] for result in results])
    stages = NO_TEXTS
    if any(labels := [game.stage for game in games]):
        stages = Texts.of(labels)
        columns["stage"] = np.where(np.diff(stages.starts) > 1, np.arange(count), ABSENT)
    teams = Texts.of([game.home for game in games] + [game.away for game in games])
    return Games.of(Texts.of([game.game_id for game in games]), teams, stages, **columns)


def _integers(values: list[int]) -> NDArray[np.int64]:
    return np.fromiter(values, np.int64, len(values))
