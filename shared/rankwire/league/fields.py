"""The table of a game's fields.

The event type and its schema, the row type, decoding, encoding, range checks, comparison and the
stored columns all come from it. To add a field, add a line to FIELDS.
"""

from enum import IntEnum
from typing import Annotated, Any, Literal, NamedTuple, get_args

import numpy as np
from msgspec import Meta, Struct

from rankwire.columns.arrays import Rows, Words, as_words
from rankwire.columns.names import ABSENT
from rankwire.columns.times import NO_TIME
from rankwire.limits import MAX_GAME_WEIGHT, MAX_NAME_BYTES, MAX_PLAYERS, MAX_SCORE, MAX_SIDES


def _described(**rules: Any) -> Meta:
    """Rules for the schema only. `Games.checked` holds games to them, whatever they came from."""
    return Meta(extra_json_schema=rules)


Name = Annotated[str, _described(minLength=1, maxLength=MAX_NAME_BYTES)]
Lineup = Annotated[list[Name | int], _described(minItems=1, maxItems=MAX_PLAYERS)]
Score = Annotated[float, _described(minimum=0, maximum=MAX_SCORE)]
Time = Annotated[str, Meta(description="RFC 3339, or a date. No zone means UTC.")]
Integer = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Season = Annotated[int, Meta(gt=-(2**31), lt=2**31)]
Status = Literal["scheduled", "in_progress", "final", "forfeit", "void"]
Result = Literal["home", "away", "draw"]

STATUSES: tuple[Status, ...] = get_args(Status)
SCHEDULED, IN_PROGRESS, FINAL, FORFEIT, VOID = range(5)
"""A `status` from FINAL up is settled."""
RESULTS: tuple[Result | None, ...] = (None, *get_args(Result))
NO_RESULT, HOME_WIN, AWAY_WIN, DRAW = range(4)
NO_SEASON = -(2**31)


class SideEvent(Struct, gc=False, omit_defaults=True):
    """One side of a game. A lower place is better, and equal places tie."""

    team: Name | int | Lineup
    place: float | None = None
    score: Score | None = None


Sides = Annotated[list[SideEvent], _described(minItems=2, maxItems=MAX_SIDES)]


class Kind(IntEnum):
    """How a field's values become a column."""

    TEXT = 0
    """The number of a string among the field's `texts`."""
    TIME = 1
    NUMBER = 2
    INTEGER = 3
    FLAG = 4
    CHOICE = 5
    """A place among the field's `choices`."""
    SIDES = 6
    """The number of a contest, which also holds any line-ups."""


class Change(IntEnum):
    """What it means when two events of one game differ in a field."""

    NOTHING = 0
    """It only tells which event wins."""
    NEWS = 1
    """The game has changed, but no rating does."""
    REFOLD = 2


class Field(NamedTuple):
    name: str
    kind: Kind
    wire: Any
    """Its type in an event."""
    stored: str
    """Its type in a row."""
    default: Any
    change: Change = Change.REFOLD
    bounds: tuple[float, float] | None = None
    """The least and the most that a number may be."""
    choices: tuple[str | None, ...] = ()
    texts: str = ""
    """Which of the strings of `Games` it points to."""

    @property
    def column(self) -> str:
        """Its name in a row."""
        return {"game_id": "game", "sides": "contest"}.get(self.name, self.name)

    @property
    def rule(self) -> str:
        """Its bounds, in words."""
        assert self.bounds
        least, most = self.bounds
        start = "above 0, up" if least == _ABOVE_ZERO else f"from {least:,}"
        return f"{self.name} must be a number {start} to {most:,}"


_ABOVE_ZERO = 5e-324
_Team = Name | int | Lineup
_Weight = Annotated[float, _described(exclusiveMinimum=0, maximum=MAX_GAME_WEIGHT)]
_Fraction = Annotated[float, _described(minimum=0, maximum=1)]

FIELDS = (
    Field("game_id", Kind.TEXT, Name | int, "<i4", ABSENT, Change.NOTHING, texts="ids"),
    Field("played_at", Kind.TIME, Time, "<i8", NO_TIME),
    Field("home", Kind.TEXT, _Team, "<i4", ABSENT, texts="teams"),
    Field("away", Kind.TEXT, _Team, "<i4", ABSENT, texts="teams"),
    Field("sides", Kind.SIDES, Sides, "<i4", ABSENT),
    Field("home_score", Kind.NUMBER, Score, "<f8", np.nan, bounds=(0, MAX_SCORE)),
    Field("away_score", Kind.NUMBER, Score, "<f8", np.nan, bounds=(0, MAX_SCORE)),
    Field("result", Kind.CHOICE, Result, "u1", NO_RESULT, choices=RESULTS),
    Field("status", Kind.CHOICE, Status, "u1", FINAL, choices=STATUSES),
    Field("season", Kind.INTEGER, Season, "<i4", NO_SEASON),
    Field("stage", Kind.TEXT, Name, "<i4", ABSENT, texts="stages"),
    Field("neutral", Kind.FLAG, bool, "?", False),
    Field("sequence", Kind.INTEGER, Integer, "<i8", 0),
    Field("revision", Kind.INTEGER, Integer, "<i8", 0, Change.NOTHING),
    Field("game_weight", Kind.NUMBER, _Weight, "<f8", 1.0, bounds=(_ABOVE_ZERO, MAX_GAME_WEIGHT)),
    Field("fraction_played", Kind.NUMBER, _Fraction, "<f8", np.nan, Change.NEWS, bounds=(0, 1)),
)

_OWN_COLUMNS = {
    "appended": "<i8",  # With `position`, the event's Stamp.
    "position": "<i8",
    "from_sides": "?",  # Until the game is checked: its contest was given as `sides`.
}
_ALWAYS_USED = ("home", "away", "game", "status", "result", "neutral", "from_sides")
"""These share two words. A ledger stores no word that it has no use for."""


def _row_type() -> np.dtype[Any]:
    types = {field.column: np.dtype(field.stored) for field in FIELDS}
    types |= {name: np.dtype(stored) for name, stored in _OWN_COLUMNS.items()}
    # The wider first, so that each is aligned. Among equals, the rarely used contest goes last.
    others = [name for name in types if name not in _ALWAYS_USED]
    others.sort(key=lambda name: (-types[name].itemsize, name == "contest"))
    columns = [(name, types[name]) for name in (*_ALWAYS_USED, *others)]
    # Named bytes fill the last word, since numpy would leave rubbish in padding.
    spare = -sum(kind.itemsize for _, kind in columns) % 8
    return np.dtype([*columns, *((f"spare{n}", "u1") for n in range(spare))])


GAME = _row_type()
BLANK: Rows = np.zeros(1, GAME)
"""One row, with every field at its default."""
for _field in FIELDS:
    BLANK[_field.column] = _field.default


def _bits_of(least: Change) -> Words:
    row = np.zeros(GAME.itemsize, np.uint8)
    for field in FIELDS:
        if field.change >= least and field.kind != Kind.SIDES:  # Contests are compared by content.
            start = offset_of(field.column)
            row[start : start + GAME[field.column].itemsize] = 0xFF
    return row.view(np.uint64)


def offset_of(column: str) -> int:
    """Where a column starts in a row, in bytes."""
    assert GAME.fields
    return GAME.fields[column][1]


BLANK_WORDS = as_words(BLANK)[0]
CONTENT_BITS, REFOLDING_BITS = _bits_of(Change.NEWS), _bits_of(Change.REFOLD)
"""For each word of a row, the bits in which a difference is news, and those in which it refolds."""
