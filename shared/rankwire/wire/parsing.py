"""JSON records to typed events, with a reason for each value that is not one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from rankwire.columns import json_text
from rankwire.columns.arrays import Ints
from rankwire.columns.json_text import MALFORMED, Value
from rankwire.columns.texts import Spans
from rankwire.errors import RankwireError
from rankwire.league.events import DeleteEvent, Directive, GameEvent, LeagueEvent, TeamEvent
from rankwire.league.fields import STATUSES
from rankwire.limits import MAX_DEPTH, MAX_ELEMENTS
from rankwire.settings import resolve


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
    "`$.sides`": 'a list such as [{"team":"Ana","place":1},{"team":"Ben","place":2}]',
    "`$.played_at`": "text, such as 2024-09-05T20:20:00Z or 2024-09-05",
}


@dataclass(frozen=True, slots=True)
class Reject:
    record: int
    """Which of the given records."""
    index: int | None
    """Its place in the record's array, if it stood in one."""
    reason: str


class Parsed:
    """Records as typed events. Each is parsed alone: joined, broken ones could fuse into one."""

    def __init__(self, records: Spans, chosen: Ints) -> None:
        """Parse only the records whose numbers are `chosen`."""
        self.games: list[Any] = []
        self.directives: list[tuple[int, int | None, Directive]] = []
        self.rejects: list[Reject] = []
        self.arrays: dict[int, Sequence[Value]] = {}
        self._chosen = chosen
        self._unusual: dict[int, Sequence[int]] = {}
        """By place in `chosen`, for each record that is not one game: its games' indices."""
        values = list(records[chosen]) if len(chosen) else []
        for place in self._plain_games(values):
            self._unusual[place] = self._parse_record(int(chosen[place]), values[place])

    def origins(self) -> tuple[Ints, Ints]:
        """For each game, its record and its index there, which is -1 outside an array."""
        counts = np.ones(len(self._chosen), np.int64)
        counts[list(self._unusual)] = list(map(len, self._unusual.values()))
        index, ends = np.full(len(self.games), -1), np.cumsum(counts)
        for place, indices in self._unusual.items():
            index[ends[place] - len(indices) : ends[place]] = indices
        return np.repeat(self._chosen, counts), index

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
                if isinstance(event, LeagueEvent):
                    resolve(event.preset, event.settings)
            except MALFORMED as error:
                reason = _reason(error)
            except RankwireError as error:
                reason = str(error)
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
    if isinstance(error, UnicodeDecodeError) or "Invalid UTF-8" in str(error):
        return "the text is not UTF-8, or holds half of a surrogate pair"
    if isinstance(error, msgspec.ValidationError):
        hint = _HINTS.get(str(error).rpartition(" - at ")[2])
        return f"{error!s:.500}; it must be {hint}" if hint else f"{error!s:.500}"
    return f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}"
