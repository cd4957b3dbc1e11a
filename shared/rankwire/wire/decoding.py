"""JSON records to batches of valid events, and the reason for each event that is not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rankwire.columns.arrays import Ints
from rankwire.columns.json_text import Value
from rankwire.columns.names import ABSENT, Names
from rankwire.columns.texts import Texts
from rankwire.errors import RankwireError
from rankwire.ids import check_league
from rankwire.league.events import PARTITION_BITS, Stamp
from rankwire.league.games import Batch
from rankwire.limits import MAX_ELEMENTS
from rankwire.wire.event_columns import as_games
from rankwire.wire.parsing import Parsed, Reject


@dataclass(slots=True)
class Decoded:
    batches: dict[str, Batch]
    """By league."""
    rejects: list[Reject]
    _parsed: Parsed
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
    parsed = Parsed(records)
    record, index = parsed.origins()
    games = as_games(parsed.games)
    games.rows["appended"] = appended[record]
    games.rows["position"] = positions[record] + np.maximum(index, 0)
    games, reasons = games.checked(now=sent[record] * 1000)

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
