"""Settings as the command line takes and writes them: NAME=VALUE, ranges of values, and TOML."""

import tomllib
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rankwire.errors import RankwireError
from rankwire_services.cli.options import split_pair

if TYPE_CHECKING:
    from rankwire.settings import Settings

_MOST_VALUES = 1000


def chosen_settings(
    preset: str | None, file: Path | None, assignments: Iterable[str] | None
) -> tuple[str | None, dict[str, Any] | None]:
    """A league event's preset and settings: --set over --settings over --preset."""
    from rankwire.settings import flatten, nest, resolve, takes_a_list

    settings = flatten(_read_toml(file)) if file else {}
    named = settings.pop("preset", None)
    preset = preset or (None if named is None else str(named))
    for assignment in assignments or ():
        name, value = split_pair("--set", "elo.k=20", assignment)
        listed = [_value(each.strip(" \"'")) for each in value.strip("[]").split(",")]
        settings |= flatten({name: listed if takes_a_list(name) else _value(value)})
    resolve(preset, settings)
    return preset, nest(settings) or None


def parse_sweep(text: str) -> tuple[str, list[Any]]:
    setting, _, values = map(str.strip, text.partition("="))
    wrong = RankwireError(
        f'--sweep is "{text}"; write it as elo.k=10:60, elo.regress=0:1:0.1 or '
        f"elo.margin=none,goals, with at most {_MOST_VALUES:,} values."
    )
    listed = values.split(",")
    if ":" in values:
        try:
            low, high, *step = map(Decimal, values.split(":"))
            [size] = step or [Decimal(1) if high - low > 1 else (high - low) / 10 or Decimal(1)]
            count = int((high - low) // size) + 1 if size > 0 and high >= low else 0
        except (ArithmeticError, ValueError):
            raise wrong from None
        listed = [str(low + place * size) for place in range(min(count, _MOST_VALUES + 1))]
    if not values or not 0 < len(listed) <= _MOST_VALUES:
        raise wrong
    return setting, [_value(value.strip()) for value in listed]


def as_toml(settings: "Settings") -> str:
    import msgspec
    import tomli_w

    def without_nulls(table: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in table.items() if value is not None}
        return {name: without_nulls(v) if isinstance(v, dict) else v for name, v in given.items()}

    return tomli_w.dumps(without_nulls(msgspec.to_builtins(settings)))


def _value(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "null": None}.get(text.lower(), text)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise RankwireError(f"{path}: {str(error.strerror).lower()}.") from None
    except ValueError as error:
        raise RankwireError(f"{path} is not TOML: {error}.") from None
