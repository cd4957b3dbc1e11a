"""Rankings as the gateway serves them: in pages, and with each team's movement."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from rankwire.columns.arrays import Ints
from rankwire.columns.times import DAY
from rankwire.methods.registry import ELO
from rankwire.ratings.league import League
from rankwire.ratings.live import LiveRanking, live_ranking
from rankwire.ratings.ranking import UNLISTED, Ranking, unsorted

MOVEMENT = 7 * DAY


@dataclass(frozen=True, slots=True)
class Choice:
    """Which rankings a request asks for. What that comes to depends on the league's settings."""

    method: str | None = None
    other: bool = False

    def __call__(self, league: League) -> list[str]:
        """The page's own method, and then the league's next if `other` is asked for."""
        own, listed = self.method or league.settings.methods[0], league.settings.methods
        start = listed.index(own) + 1 if own in listed else 0
        others = (each for each in (*listed[start:], *listed[:start]) if self.other and each != own)
        return [own, *islice((each for each in others if _takes(league, each)), 1)]


def every_method(league: League) -> list[str]:
    """Elo and the league's own methods, as far as they take its games."""
    return [each for each in dict.fromkeys((ELO, *league.settings.methods)) if _takes(league, each)]


def _takes(league: League, method: str) -> bool:
    return bool(league.now.method(method).supports(league.history))


class Table:
    """One method's ranking, and the same as it stood a week of play earlier."""

    league: League
    ranking: Ranking | LiveRanking
    _earlier: Ranking | LiveRanking

    def entries(self, part: Ranking, movement: bool = True) -> list[dict[str, Any]]:
        """Those of a part of the ranking."""
        entries = part.entries()
        if movement:
            for now, then in zip(entries, _ranks_in(self._earlier, part.teams), strict=True):
                now["movement"] = then and {
                    "rank": then["rank"] and now["rank"] and then["rank"] - now["rank"],
                    "rating": now["rating"] - then["rating"],
                }
        return entries

    def entry(self, team: int) -> dict[str, Any] | None:
        places = self.ranking.places_of(np.array([team]))
        return None if places[0] == UNLISTED else self.entries(self.ranking.part(places))[0]


class LiveTable(Table):
    """A sequential method's table as of now. The league must stand still while it is used."""

    def __init__(self, league: League, method: str) -> None:
        self.league = league
        self.ranking = live_ranking(league, method)
        self._week_before: LiveRanking | None = None

    @property
    def _earlier(self) -> LiveRanking:  # type: ignore[override]
        """It is kept up only for requests that want movement."""
        if self._week_before is None:
            start = _week_start(self.league, None)
            self._week_before = live_ranking(self.league, self.ranking.method, start)
        return self._week_before


class ServedRanking(Table):
    """A table that outlasts changes. The league must stand still while it is built.

    Before it is used, `sort` must be called, and by then the league may move again.
    """

    ranking: Ranking

    def __init__(self, league: League, method: str, before: int | None, epoch: object) -> None:
        self.league, self.epoch = league, epoch
        earlier = unsorted(league, method, _week_start(league, before), details=False)
        self._unsorted = [earlier, unsorted(league, method, before)]
        self._sorting = threading.Lock()

    @property
    def is_sorted(self) -> bool:
        return not self._unsorted

    def sort(self) -> None:
        with self._sorting:
            if self._unsorted:
                self._earlier, self.ranking = (each.sorted().indexed() for each in self._unsorted)
                self._unsorted = []


def page(
    tables: Sequence[Table], places: slice | Ints, movement: bool = True, **facts: Any
) -> dict[str, Any]:
    """A RankingPage of the first table, with the second, if there is one, beside it."""
    own, *others = tables
    part = own.ranking.part(places)
    document, entries = part.heading() | facts, own.entries(part, movement)
    for other in others:
        document["other_method"] = other.ranking.method
        for entry, rating in zip(entries, _ranks_in(other.ranking, part.teams), strict=True):
            entry["other"] = rating
    return document | {"rankings": entries}


def _ranks_in(ranking: Ranking | LiveRanking, teams: Ints) -> list[dict[str, Any] | None]:
    """Each team's rank and rating, or None if the ranking does not list it."""
    places = ranking.places_of(teams)
    part = ranking.part(places[places != UNLISTED])
    found = zip(part.ranks.tolist(), part.columns["rating"].tolist(), strict=True)
    listed = ({"rank": rank or None, "rating": rating} for rank, rating in found)
    return [None if place == UNLISTED else next(listed) for place in places.tolist()]


def _week_start(league: League, before: int | None) -> int | None:
    """A game exactly seven days before the last belongs to the week before."""
    played = league.history.place_at(before)
    return int(league.plays["played_at"][played - 1]) - MOVEMENT + 1 if played else before
