"""Rankings as the gateway serves them: paged, searched, and with each team's movement."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any
from unicodedata import normalize

import numpy as np

from rankwire.columns.arrays import Ints
from rankwire.columns.texts import Texts
from rankwire.columns.times import DAY
from rankwire.errors import NotFoundError
from rankwire.methods.registry import ELO
from rankwire.ratings.league import League
from rankwire.ratings.ranking import Ranking, rank, unsorted

MOVEMENT = 7 * DAY
_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True, slots=True)
class _ByTeam:
    """A ranking by team number. The last item stands for every team that came later."""

    ranks: Ints
    ratings: Any
    """NaN for a team that is not listed."""

    @classmethod
    def of(cls, ranking: Ranking) -> "_ByTeam":
        size = len(ranking.ids) + 1
        ranks, ratings = np.zeros(size, np.int64), np.full(size, np.nan)
        ranks[ranking.teams], ratings[ranking.teams] = ranking.ranks, ranking.columns["rating"]
        return cls(ranks, ratings)

    def find(self, teams: Ints) -> list[dict[str, Any] | None]:
        ranks, ratings = (each.take(teams, mode="clip") for each in (self.ranks, self.ratings))
        return [
            {"rank": rank or None, "rating": rating} if rating == rating else None
            for rank, rating in zip(ranks.tolist(), ratings.tolist(), strict=True)
        ]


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


class ServedRanking:
    """The league must stand still while this is built, and may change afterwards."""

    def __init__(self, league: League, method: str, before: int | None) -> None:
        played, times = league.history.place_at(before), league.plays["played_at"]
        # A game exactly seven days before the last belongs to the week before.
        week_start = int(times[played - 1]) - MOVEMENT + 1 if played else before
        self._earlier = _ByTeam.of(unsorted(league, method, week_start, details=False).sorted())
        self.ranking = rank(league, method, before)
        self.by_team = _ByTeam.of(self.ranking)
        self.league = league

    def entries(self, places: slice | Ints, movement: bool = True) -> list[dict[str, Any]]:
        entries = self.ranking.entries(places)
        if movement:
            earlier = self._earlier.find(self.ranking.teams[places])
            for now, then in zip(entries, earlier, strict=True):
                now["movement"] = then and {
                    "rank": then["rank"] and now["rank"] and then["rank"] - now["rank"],
                    "rating": now["rating"] - then["rating"],
                }
        return entries

    def entry(self, team: int) -> dict[str, Any] | None:
        place = self.ranking.place(team)
        return None if place is None else self.entries(slice(place, place + 1))[0]

    def offset_around(self, team: str, limit: int) -> int:
        """Raises NotFoundError unless the ranking lists the team."""
        place = self.ranking.place(self.league.team(team))
        if place is None:
            raise NotFoundError(f'"{team}" has no final game that counts in this ranking.')
        return self.ranking.offset_around(place, limit)

    def search(self, text: str) -> Ints:
        """The places of the teams whose id or name holds `text`, whatever the case and accents.

        The league must stand still, as its names are read.
        """
        names = self.ranking.roster.names()
        named = self.league.ledger.teams.find(Texts.of(list(names)))
        by_name = named[_holding(Texts.of(list(names.values())), text)]
        teams = np.concatenate([_holding(self.ranking.ids, text), by_name])
        return np.flatnonzero(np.isin(self.ranking.teams, teams, kind="table"))


def page(
    rankings: list[ServedRanking], places: slice | Ints, movement: bool = True, **facts: Any
) -> dict[str, Any]:
    """A RankingPage of the first ranking, with the second, if there is one, beside it."""
    served, *others = rankings
    document = served.ranking.document(limit=0) | facts
    del document["rankings"]
    entries = served.entries(places, movement)
    for other in others:
        found = other.by_team.find(served.ranking.teams[places])
        for entry, rating in zip(entries, found, strict=True):
            entry["other"] = rating
    return document | {"rankings": entries}


def _folded(text: str) -> str:
    return (text if text.isascii() else _ACCENTS.sub("", normalize("NFKD", text))).casefold()


def _holding(texts: Texts, part: str) -> Ints:
    """Which texts hold `part`. It works on their one buffer, as there may be millions."""
    folded = Texts.split(_folded(texts.data[: texts.starts[-1]].tobytes().decode()).encode())
    if len(folded) != len(texts):  # Some hold a zero byte of their own.
        folded = Texts.of(list(map(_folded, texts.tolist())))
    wanted = _folded(part).encode()
    found = np.flatnonzero(folded.data == wanted[0]) if wanted else folded.starts[:-1]
    for step, byte in enumerate(wanted[1:], 1):
        found = found[folded.data.take(found + step, mode="clip") == byte]
    holders = np.searchsorted(folded.starts, found, side="right") - 1
    return holders[found + len(wanted) < folded.starts[holders + 1]]
