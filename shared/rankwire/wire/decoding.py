"""JSON records to batches of valid events, and the reason for each event that is not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns import json_text
from rankwire.columns.arrays import Bools, Ints, Numbers
from rankwire.columns.json_text import Value
from rankwire.columns.names import ABSENT, Names
from rankwire.columns.texts import Spans, Texts
from rankwire.errors import RankwireError
from rankwire.ids import check_league
from rankwire.league.events import PARTITION_BITS, Stamp
from rankwire.league.games import Batch, Games
from rankwire.limits import MAX_ELEMENTS
from rankwire.wire.event_columns import as_games
from rankwire.wire.parsing import Parsed, Reject
from rankwire.wire.scanner import Scan, scan


@dataclass(slots=True)
class Decoded:
    batches: dict[str, Batch]
    """By league."""
    rejects: list[Reject]
    _records: Spans
    _is_array: Bools
    _appended: Ints
    _positions: Ints
    _elements: dict[int, Sequence[Value]]
    """Those of each array that has been split."""

    def stamp(self, reject: Reject) -> Stamp:
        at = reject.record
        return Stamp(int(self._appended[at]), int(self._positions[at]) + (reject.index or 0))

    def original(self, reject: Reject) -> bytes:
        """The bytes of a rejected record, or element."""
        return bytes(self._value(reject.record, reject.index))

    def originals(self, positions: Ints) -> Spans:
        """The JSON, as it came, of the events that were stamped with these positions."""
        records = self._records_of(positions)
        if not self._is_array[records].any():
            return self._records[records]
        return Spans.of([self._value(*place) for place in self._places(positions)])

    def reject(self, positions: Ints, reason: str) -> None:
        """Reject, after all, the events that were stamped with these positions."""
        self.rejects += [Reject(*place, reason) for place in self._places(positions)]

    def _records_of(self, positions: Ints) -> Ints:
        return np.searchsorted(self._positions, positions, side="right") - 1

    def _places(self, positions: Ints) -> Iterator[tuple[int, int | None]]:
        """Each event's record, and its index there if that is an array."""
        records = self._records_of(positions)
        indices = (positions - self._positions[records]).astype(object)
        indices[~self._is_array[records]] = None
        return zip(records.tolist(), indices.tolist(), strict=True)

    def _value(self, record: int, index: int | None) -> Any:
        if index is not None and record not in self._elements:
            self._elements[record] = json_text.elements(self._records[record])
        return self._records[record] if index is None else self._elements[record][index]


class Arrivals(NamedTuple):
    """When some records reached the log. Arrays are by record."""

    appended: Ints
    positions: Ints
    """With `appended`, the record's Stamp. They ascend, and an element adds its index."""
    sent: Ints
    """In epoch milliseconds. It may be earlier than the time in the stamp."""


def decode(records: Sequence[bytes], arrivals: Arrivals, scanned: Scan | None = None) -> Decoded:
    """Read records that each hold an event or an array of events. Never raises for bad input.

    `scanned` is the result of `scan`, if another thread has seen to that.
    """
    records, (appended, positions, sent) = Spans.of(records), arrivals
    scanned = scanned or scan(records)
    parsed = Parsed(records, scanned.left)
    games, leagues, league_of, record, index, _ = _with_parsed(scanned, parsed)
    games.rows["appended"] = appended[record]
    games.rows["position"] = positions[record] + np.maximum(index, 0)
    games, reasons = games.checked(now=sent[record] * 1000)

    is_array = np.zeros(len(records), np.bool_)
    is_array[record] = index >= 0
    for at in parsed.arrays:
        is_array[at] = True
    decoded = Decoded({}, parsed.rejects, records, is_array, appended, positions, parsed.arrays)
    for league, rows in _by_league(leagues, league_of, without=list(reasons)):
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
    sent = np.full(len(records), int(now * 1000))
    positions = np.arange(len(records)) * MAX_ELEMENTS
    return decode(records, Arrivals(sent << PARTITION_BITS, positions, sent))


def _with_parsed(scanned: Scan, parsed: Parsed) -> Scan:
    """The games of both, in the order of their records."""
    if not parsed.games:
        return scanned
    leagues = Texts.joined([scanned.leagues, Texts.of([game.league for game in parsed.games])])
    columns = zip(
        scanned[2:5],
        (np.arange(len(scanned.leagues), len(leagues)), *parsed.origins()),
        strict=True,
    )
    league, record, index = (np.concatenate(each, dtype=np.int32) for each in columns)
    order = np.argsort(record, kind="stable")
    games = Games.joined([scanned.games, as_games(parsed.games)]).take(order)
    return Scan(games, leagues, league[order], record[order], index[order], scanned.left)


def _by_league(
    leagues: Texts, league_of: Numbers, without: list[int]
) -> Iterator[tuple[str, Ints]]:
    """Each league, and the places at which it stands."""
    if len(leagues) == 1:
        places = np.arange(len(league_of))
        yield leagues[0], np.delete(places, without) if without else places
        return
    names = Names(len(leagues))
    numbers = names.add(leagues)[league_of]
    numbers[without] = ABSENT
    # A stable sort of 16-bit numbers is a radix sort.
    order = np.argsort(numbers.astype(np.int16) if len(names) < 2**15 else numbers, kind="stable")
    bounds = np.searchsorted(numbers[order], np.arange(len(names) + 1)).tolist()
    for league, (start, end) in zip(names.texts.tolist(), pairwise(bounds), strict=True):
        yield league, order[start:end]


def _league_fault(league: str) -> str | None:
    try:
        check_league(league)
    except RankwireError as error:
        return str(error)
    return None
