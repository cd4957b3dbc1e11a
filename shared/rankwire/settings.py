"""A league's settings: their types, ranges and presets. Each method brings a section of its own."""

import tomllib
from collections.abc import Mapping
from datetime import date
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from rankwire.errors import RankwireError, unknown
from rankwire.limits import MAX_GAME_WEIGHT
from rankwire.methods.protocols import Days
from rankwire.methods.registry import DEFAULT_METHODS, METHODS, method_class, section_of
from rankwire.wording import allowed

if TYPE_CHECKING:
    MethodName = str
else:
    MethodName = Literal[tuple(METHODS)]

_STAGE_WEIGHTS = "stage_weights"
_SECTIONS = {section_of(name): method_class(name).Settings for name in METHODS}
_StageWeight = Annotated[float, Meta(ge=0, le=MAX_GAME_WEIGHT)]
_Points = Annotated[float, Meta(ge=-1000, le=1000)]


class _Common(Struct, frozen=True, kw_only=True):
    min_games: Annotated[float, Meta(ge=0, le=1_000_000)] | None = None
    inactive_days: Days | None = None
    season_start: Annotated[str, Meta(description="a day as MM-DD")] | None = None
    methods: tuple[MethodName, ...] = DEFAULT_METHODS
    stage_weights: dict[str, _StageWeight] = {}
    low_score_wins: bool = False
    points: Annotated[
        tuple[_Points, _Points, _Points],
        Meta(description="three numbers: for a win, a draw and a loss"),
    ] = (3.0, 1.0, 0.0)
    entry_season: Annotated[int, Meta(ge=0, le=1_000_000)] | None = None
    """The season that the page's form puts on new games. It changes no rating."""

    def of(self, method: str) -> Any:
        """One method's section."""
        return getattr(self, section_of(method))


if TYPE_CHECKING:

    class Settings(_Common, frozen=True):
        def __init__(self, **values: Any) -> None: ...
        def __getattr__(self, section: str) -> Any: ...

else:
    Settings = msgspec.defstruct(
        "Settings",
        [(name, section, section()) for name, section in _SECTIONS.items()],
        bases=(_Common,),
        module=__name__,
        frozen=True,
    )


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
    chosen: dict[str, Any] = {}
    for layer in (preset and presets()[preset].settings, *overrides):
        chosen |= {name: _checked(name, value) for name, value in flatten(layer or {}).items()}
    return msgspec.convert(nest(chosen), Settings)


def flatten(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Turn `{"elo": {"k": 20}}` into `{"elo.k": 20}`."""
    flat: dict[str, Any] = {}
    for given_name, value in settings.items():
        head, dot, rest = str(given_name).partition(".")
        name = f"{section_of(head) if head in METHODS else head}{dot}{rest}"
        nested = isinstance(value, Mapping) and name in (*_SECTIONS, _STAGE_WEIGHTS)
        given = {f"{name}.{key}": each for key, each in value.items()} if nested else {name: value}
        for twice in given.keys() & flat.keys():
            raise RankwireError(f"Setting {twice} is given twice.")
        flat |= {} if name == _STAGE_WEIGHTS and value is None else given
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Turn `{"elo.k": 20}` into `{"elo": {"k": 20}}`."""
    nested: dict[str, Any] = {}
    for name, value in flat.items():
        section, dot, inner = name.partition(".")
        (nested.setdefault(section, {}) if dot else nested)[inner if dot else name] = value
    return nested


def takes_a_list(name: str) -> bool:
    return name in ("methods", "points")


@cache
def _types() -> dict[str, Any]:
    def fields(section: type[Struct]) -> dict[str, Any]:
        return {field.name: field.type for field in msgspec.structs.fields(section)}

    return flatten(fields(_Common) | {name: fields(each) for name, each in _SECTIONS.items()})


def _checked(name: str, value: Any) -> Any:
    kind = _StageWeight if name.startswith(f"{_STAGE_WEIGHTS}.") else _types().get(name)
    if kind is None:
        raise unknown("setting", name, _types())
    try:
        checked: Any = msgspec.convert(value, kind)
        if name == "season_start" and checked is not None:
            # A year that is not a leap year: a season must start in every year.
            checked = f"{date.fromisoformat(f'2001-{checked}'):%m-%d}"
    except ValueError:
        right = allowed(kind) or "a weight for each stage, as in stage_weights.friendly=0.5"
        raise RankwireError(f"Setting {name:.80} is {value!r:.80}; it must be {right}.") from None
    if name == "methods" and not 0 < len(checked) == len(set(checked)):
        raise RankwireError("Setting methods must name at least one method, and none twice.")
    return checked
