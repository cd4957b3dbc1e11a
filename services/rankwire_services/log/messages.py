"""What the services write on the topics, and how it is made to fit a record."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from rankwire.columns.blocks import runs_within
from rankwire.columns.texts import Spans
from rankwire.limits import MAX_RECORD_BYTES
from rankwire.methods.kinds import SEQUENTIAL
from rankwire.ratings.changes import Changes
from rankwire.wire.decoding import decode_at
from rankwire.wire.encoding import encode
from rankwire_services.log.protocol import OUR_HEADERS

RECEIPT_HEADER = f"{OUR_HEADERS}receipt"
"""On an event record: leave a count of its outcomes in the store."""
STAMPS_HEADER = f"{OUR_HEADERS}stamps"
"""On a forwarded or resent array: each element's first Stamp, as two little-endian int64."""
MAX_UPDATE_BYTES = 256 * 1024
_SMALLEST_ENTRY_BYTES, _LARGEST_FIGURE_BYTES = len('{"team":"a","rating":0.0},'), 50
_LARGE_EVENT_BYTES = 100_000
_OVERHEAD_BYTES = 17  # A comma and a stamp.
_FAR_FUTURE = 2**47 // 1000  # The latest time, in seconds, that a stamp can hold.


_FIGURES = [name for method in SEQUENTIAL.values() for name in method.update_fields]
TeamRating: Any = msgspec.defstruct(
    "TeamRating",
    [
        ("team", str),
        (_FIGURES[0], float | None),
        *((name, float | UnsetType | None, UNSET) for name in _FIGURES[1:]),
    ],
    namespace={
        "__doc__": "A team's Elo as `rating`, and its figures under the league's other sequential "
        "methods. They are null once it has no game, or is hidden."
    },
    gc=False,
)


class Update(msgspec.Struct):
    """The ratings that changed between two versions of a league."""

    league: str
    previous: int
    version: int
    teams: list[TeamRating] | None
    """Null if they would take over 256 KB: reload the ranking."""

    def carry(self, changes: Changes) -> None:
        """List these changes if they fit. NaN is written as null."""
        teams = changes.teams
        if len(teams) * _SMALLEST_ENTRY_BYTES > MAX_UPDATE_BYTES:
            return
        columns: list[Iterable[Any]] = []
        for name, method in SEQUENTIAL.items():
            figures = changes.figures.get(name)
            columns += (
                [repeat(UNSET)] * len(method.update_fields)
                if figures is None
                else figures.T.tolist()
            )
        self.teams = list(map(TeamRating, teams.tolist(), *columns))
        # Names take at most six bytes for each of theirs, so a short list is sure to fit.
        most = 6 * len(teams.data) + _LARGEST_FIGURE_BYTES * len(columns) * (len(teams) + 4)
        if most > MAX_UPDATE_BYTES < len(msgspec.json.encode(self)):
            self.teams = None


class Rebuild(msgspec.Struct, omit_defaults=True):
    """A request for a league's rankings, whose key is the league."""

    version: int
    seen: int
    """The offset of the league's last ranking that the sender has read, or -1."""
    retired: list[str] = []
    """The methods that have a ranking on the topic, and need a tombstone."""


def arrays(events: Sequence[bytes]) -> Iterator[tuple[slice, bytes]]:
    """Join valid events, in order, into JSON arrays that each fit a record, stamps and all."""
    spans = Spans.of(events)
    if spans.sizes.max(initial=0) > _LARGE_EVENT_BYTES:
        spans = Spans.of(
            [_bare(each) if len(each) > _LARGE_EVENT_BYTES else each for each in spans]
        )
    return ((part, spans[part].joined(b",", b"[", b"]")) for part in fitting_runs(spans))


def fitting_runs(events: Sequence[bytes]) -> Iterator[slice]:
    """Divide events, in order, into runs that each fit a record. A larger event stands alone."""
    return runs_within(Spans.of(events).sizes + _OVERHEAD_BYTES, MAX_RECORD_BYTES - 1)


def _bare(event: bytes) -> bytes:
    """The same event without its padding and unknown fields. The limits keep that small."""
    ((league, batch),) = decode_at([event], now=_FAR_FUTURE).batches.items()
    return encode(league, batch)[0]
