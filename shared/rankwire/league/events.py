"""The four kinds of event, as they stand on the wire."""

from typing import Annotated, Any, NamedTuple

from msgspec import UNSET, Meta, Struct, UnsetType, defstruct

from rankwire.ids import LEAGUE_PATTERN, team_id
from rankwire.league.fields import FIELDS, Name, Season
from rankwire.limits import MAX_ALIASES, MAX_NAME_BYTES

LeagueId = Annotated[str, Meta(extra_json_schema={"pattern": f"^{LEAGUE_PATTERN}$"})]
Rating = Annotated[float, Meta(ge=-1_000_000, le=1_000_000)]

_ID, *_OPTIONAL = FIELDS
GameEvent: Any = defstruct(
    "GameEvent",
    [
        ("league", LeagueId),
        (_ID.name, _ID.wire),
        *((field.name, field.wire | None, None) for field in _OPTIONAL),
    ],
    namespace={"__doc__": "A game's whole state. A void needs only `league` and `game_id`."},
    tag="game",
    gc=False,
    omit_defaults=True,
)


class TeamEvent(Struct, tag="team", omit_defaults=True):
    """Sets the fields that it carries; null clears one."""

    league: LeagueId
    team: Name | int
    name: Name | UnsetType | None = UNSET
    aliases: Annotated[list[Name | int], Meta(max_length=MAX_ALIASES)] | UnsetType | None = UNSET
    season: Season | None = None
    group: Name | int | UnsetType | None = UNSET
    rating: Rating | UnsetType | None = UNSET
    hidden: bool | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        self.team = _name("team", self.team)
        if isinstance(self.name, str):
            self.name = _name("name", self.name)
        if isinstance(self.group, str | int):
            self.group = _name("group", self.group)
        if self.aliases:
            self.aliases = [_name("an alias", alias) for alias in self.aliases]


class LeagueEvent(Struct, tag="league", omit_defaults=True):
    """Replaces the league's settings."""

    league: LeagueId
    preset: str | None = None
    settings: dict[str, Any] | None = None


class DeleteEvent(Struct, tag="delete"):
    """Discards all that the league received earlier."""

    league: LeagueId


Directive = TeamEvent | LeagueEvent | DeleteEvent
"""An event that is not a game."""
Event: Any = GameEvent | Directive


class Stamp(NamedTuple):
    """When an event first reached the log. Of two events, the greater stamp is the later."""

    appended: int
    """Append time in milliseconds, then 16 bits of partition."""
    position: int
    """Offset, then 20 bits of place in the record's array."""


PARTITION_BITS = 16
INDEX_BITS = 20


def _name(field: str, value: str | int) -> str:
    name = team_id(value)
    if not 0 < len(name.encode()) <= MAX_NAME_BYTES:
        raise ValueError(f"{field} must be 1 to {MAX_NAME_BYTES} bytes long")
    return name
