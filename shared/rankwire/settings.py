"""A league's settings: their types, ranges and presets."""

import tomllib
from collections.abc import Mapping
from datetime import date
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, inspect

from rankwire.errors import RankwireError, unknown

Rating = Annotated[float, Meta(ge=-1_000_000, le=1_000_000)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Days = Annotated[float, Meta(ge=0.001, le=1_000_000)]


class EloSettings(Struct, frozen=True):
    k: Annotated[float, Meta(ge=0, le=10_000)] = 32.0
    initial: Rating = 1500.0
    scale: Annotated[float, Meta(ge=0.001, le=1_000_000)] = 400.0
    newcomer: Rating | None = None
    home_advantage: Annotated[float, Meta(ge=-10_000, le=10_000)] = 0.0
    margin: Literal["none", "nfl", "nba", "goals"] = "none"
    regress: Fraction = 0.0
    regress_to: Literal["league", "group"] | Rating = "league"


class MasseySettings(Struct, frozen=True):
    window: Literal["season", "all"] | Days = "season"
    home_advantage: bool = False
    margin_cap: Annotated[float, Meta(ge=0.001, le=1_000_000)] | None = None
    half_life_days: Days | None = None
    ridge: Annotated[float, Meta(ge=0, le=1_000_000)] = 0.0
    carryover: Fraction = 0.0


class Settings(Struct, frozen=True):
    elo: EloSettings = EloSettings()
    massey: MasseySettings = MasseySettings()
    min_games: Annotated[float, Meta(ge=0, le=1_000_000)] | None = None
    inactive_days: Days | None = None
    season_start: Annotated[str, Meta(description="a day as MM-DD")] | None = None


class Preset(Struct, frozen=True):
    about: str
    source: str
    """Which values are published, and which were tuned on what."""
    settings: dict[str, Any]


@cache
def presets() -> dict[str, Preset]:
    text = files("rankwire").joinpath("presets.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, Preset])


def resolve(preset: str | None = None, *overrides: Mapping[str, Any] | None) -> Settings:
    """Lay `overrides`, nested or dotted (`elo.k`), over a preset or the defaults.

    Raises RankwireError for an unknown name or a value out of range.
    """
    if preset is not None and preset not in presets():
        raise unknown("preset", preset, presets())
    chosen: dict[str, Any] = {"elo": {}, "massey": {}}
    for layer in (preset and presets()[preset].settings, *overrides):
        for name, value in flatten(layer or {}).items():
            section, _, field = name.rpartition(".")
            value = _checked(name, value)
            (chosen[section] if section else chosen)[field] = value
    return msgspec.convert(chosen, Settings)


def flatten(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Turn `{"elo": {"k": 20}}` into `{"elo.k": 20}`."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        nested = isinstance(value, Mapping) and name in ("elo", "massey")
        given = {f"{name}.{key}": each for key, each in value.items()} if nested else {name: value}
        for twice in given.keys() & flat.keys():
            raise RankwireError(f"Setting {twice} is given twice.")
        flat |= given
    return flat


@cache
def _types() -> dict[str, Any]:
    def fields(section: type[Struct]) -> dict[str, Any]:
        return {field.name: field.type for field in msgspec.structs.fields(section)}

    sections = {"elo": fields(EloSettings), "massey": fields(MasseySettings)}
    return flatten(fields(Settings) | sections)


def _checked(name: str, value: Any) -> Any:
    if name not in _types():
        raise unknown("setting", name, _types())
    try:
        checked = msgspec.convert(value, _types()[name])
        if name == "season_start" and checked is not None:
            # A year that is not a leap year: a season must start in every year.
            checked = f"{date.fromisoformat(f'2001-{checked}'):%m-%d}"
    except ValueError:
        right = allowed(_types()[name])
        raise RankwireError(f"Setting {name} is {value!r:.80}; it must be {right}.") from None
    return checked


def allowed(annotation: Any) -> str:
    """Say in words which values a setting of this type takes."""
    return _describe(inspect.type_info(annotation))


def _describe(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType(types=options):
            return " or ".join(filter(None, map(_describe, options)))
        case inspect.FloatType(ge=low, le=high) | inspect.IntType(ge=low, le=high):
            return f"a number from {low:,} to {high:,}"
        case inspect.LiteralType(values=values):
            return "one of " + ", ".join(map(str, values))
        case inspect.BoolType():
            return "true or false"
        case inspect.Metadata(extra_json_schema={"description": str(description)}):
            return description
    return ""
