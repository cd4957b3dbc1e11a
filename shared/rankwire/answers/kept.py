"""Answers that cost a pass over a league are kept for as long as its version stands."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from rankwire.ratings.league import League

_ANSWERS = 8
"""For each league."""
_KEPT: WeakKeyDictionary[League, tuple[int, LRUCache[Hashable, Any]]] = WeakKeyDictionary()

T = TypeVar("T")


def kept(league: League, key: Hashable, make: Callable[[], T]) -> T:
    """What `make` returns must not refer to the league, or neither would ever be freed."""
    if league not in _KEPT or _KEPT[league][0] != league.version:
        _KEPT[league] = league.version, LRUCache(_ANSWERS)
    answers = _KEPT[league][1]
    if key not in answers:
        answers[key] = make()
    return answers[key]  # type: ignore[no-any-return]
