"""The four kinds of event, as they stand on the wire."""

import re
from typing import Annotated, Any, Literal, NamedTuple
from unicodedata import normalize

from msgspec import UNSET, Meta, Struct, UnsetType

from rankwire.errors import RankwireError
from rankwire.limits import MAX_ALIASES, MAX_NAME_BYTES, MAX_SCORE
from rankwire.settings import Rating, resolve

LEAGUE_PATTERN = "[a-z0-9][a-z0-9._-]{0,63}"

# A rule under `extra_json_schema` is only described here. It is checked a column at a time,
# which is faster and also serves games that come from files and arrays.
LeagueId = Annotated[str, Meta(extra_json_schema={"pattern": f"^{LEAGUE_PATTERN}$"})]
Name = Annotated[str, Meta(extra_json_schema={"minLength": 1, "maxLength": MAX_NAME_BYTES})]
Score = Annotated[float, Meta(extra_json_schema={"minimum": 0, "maximum": MAX_SCORE})]
Time = Annotated[str, Meta(description="RFC 3339, or a date. No zone means UTC.")]
Integer = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Season = Annotated[int, Meta(gt=-(2**31), lt=2**31)]
Status = Literal["scheduled", "in_progress", "final", "forfeit", "void"]
Result = Literal["home", "away", "draw"]


class GameEvent(Struct, tag="game", gc=False, omit_defaults=True):
    """A game's whole state. A void needs only `league` and `game_id`."""

    league: LeagueId
    game_id: Name | int
    played_at: Time | None = None
    home: Name | int | None = None
    away: Name | int | None = None
    home_score: Score | None = None
    away_score: Score | None = None
    result: Result | None = None
    status: Status | None = None
    revision: Integer | None = None
    neutral: bool | None = None
    season: Season | None = None
    stage: Name | None = None
    sequence: Integer | None = None


class TeamEvent(Struct, tag="team", omit_defaults=True):
    """Sets the fields that it carries; null clears one."""

    league: LeagueId
    team: Name | int
    name: Name | UnsetType | None = UNSET
    aliases: Annotated[list[Name | int], Meta(max_length=MAX_ALIASES)] | UnsetType | None = UNSET
    season: Season | None = None
    group: Name | int | UnsetType | None = UNSET
    rating: Rating | UnsetType | None = UNSET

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

    def __post_init__(self) -> None:
        try:
            resolve(self.preset, self.settings)
        except RankwireError as error:
            raise ValueError(str(error)) from None


class DeleteEvent(Struct, tag="delete"):
    """Discards all that the league received earlier."""

    league: LeagueId


Directive = TeamEvent | LeagueEvent | DeleteEvent
"""An event that is not a game."""
Event = GameEvent | Directive


class Stamp(NamedTuple):
    """When an event first reached the log. Of two events, the greater stamp is the later."""

    appended: int
    """Append time in milliseconds, then 16 bits of partition."""
    position: int
    """Offset, then 20 bits of place in the record's array."""


PARTITION_BITS = 16
INDEX_BITS = 20


def team_id(team: str | int) -> str:
    """Return the form in which team ids are compared."""
    name = str(team).strip()
    # Normalising can take quadratic time. It joins at most four characters into one, so a longer
    # name is too long in any form.
    return name if len(name) > 4 * MAX_NAME_BYTES else normalize("NFC", name)


def check_league(league: str) -> str:
    """Return `league`, or raise RankwireError if it is not a valid id."""
    if not re.fullmatch(LEAGUE_PATTERN, league):
        raise RankwireError(
            f"league is {league!r:.80}; it must be 1 to 64 of a-z 0-9 . _ -, "
            "starting with a letter or digit"
        )
    return league


def _name(field: str, value: str | int) -> str:
    name = team_id(value)
    if not 0 < len(name.encode()) <= MAX_NAME_BYTES:
        raise ValueError(f"{field} must be 1 to {MAX_NAME_BYTES} bytes long")
    return name
