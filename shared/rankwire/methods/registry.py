"""Every rating method, by name. Importing this loads none of them, so commands start quickly."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from rankwire.errors import unknown

if TYPE_CHECKING:
    from rankwire.methods.protocols import Method

METHODS = {
    "elo": "rankwire.methods.elo:Elo",
    "massey": "rankwire.methods.massey.method:Massey",
    "skill": "rankwire.methods.skill:Skill",
    "bradley-terry": "rankwire.methods.bradley_terry:BradleyTerry",
}
DEFAULT_METHODS = ("elo", "massey")
ELO = "elo"
"""Every league keeps this one, for its sorted set, its updates and each game's `elo_before`."""


@cache
def method_class(name: str) -> "type[Method]":
    """Raises NotFoundError, with the nearest name, if there is no such method."""
    if name not in METHODS:
        raise unknown("method", str(name), METHODS)
    return resolve_name(METHODS[name])  # type: ignore[no-any-return]


def section_of(method: str) -> str:
    """The method's name as settings and Python attributes spell it."""
    return method.replace("-", "_")
