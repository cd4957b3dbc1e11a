"""Questions about games, answered once for the library, the commands and the gateway."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any
from unicodedata import normalize

import numpy as np

from rankwire.columns.arrays import Floats, Ints, Numbers, Rows
from rankwire.columns.names import ABSENT
from rankwire.errors import unknown
from rankwire.league.contests import Contests
from rankwire.league.fields import FINAL, IN_PROGRESS
from rankwire.league.games import order_keys
from rankwire.league.plays import as_plays
from rankwire.league.records import results
from rankwire.methods.registry import ELO
from rankwire.ratings.league import League

_SUGGESTIONS_AMONG = 10_000
OPAQUE = "hidden-game-"
"""With a game's number, it stands in for an id that would name a hidden player."""
OPAQUE_ID = re.compile(f"{OPAQUE}([0-9]{{1,9}})")


@dataclass(frozen=True, slots=True)
class GameView:
    """Some games of any status, as methods would see them. It lasts until the league changes."""

    league: League
    rows: Rows
    plays: Rows
    contests: Contests
    """One for each game, with aliases resolved. A void may have ABSENT in a seat."""
    places: Ints
    """In the order of play, or -1 for a game that is not rated."""

    @classmethod
    def of(cls, league: League, games: Ints | Numbers) -> "GameView":
        rows = league.ledger.rows[games]
        keys = order_keys(rows["game"], rows["played_at"], rows["sequence"])
        places = league.order.places_of(keys, league.ledger.ids.texts)
        return cls(league, rows, *as_plays(rows, league.ledger.contests, league.rules), places)

    @property
    def seat_games(self) -> Ints:
        """By seat, which of these games it is in."""
        seats = np.diff(self.contests.first_seats[self.contests.first_sides])
        return np.repeat(np.arange(len(self.rows)), seats)

    @property
    def seasons(self) -> Ints:
        """The season that each game would count in if it ended now."""
        return np.maximum(self.plays["season"], self.league.history.season, dtype=np.int64)  # type: ignore[no-any-return]

    @property
    def is_open(self) -> Any:
        """Which games are yet to be settled, and have no team twice through an alias."""
        seats = np.sort(self.seat_games << 32 | self.contests.teams.view(np.uint32))
        is_open = self.rows["status"] < FINAL
        is_open[seats[1:][seats[1:] == seats[:-1]] >> 32] = False
        return is_open

    def ids(self) -> list[str]:
        """The games' ids, but an opaque one where the real one holds the id of a hidden player."""
        league, teams = self.league, self.contests.teams
        ids, numbers = league.ledger.ids.texts.take(self.rows["game"]).tolist(), self.rows["game"]
        if not league.hidden.any():
            return ids

        @cache
        def hidden_ids(team: int) -> set[str]:
            """A void need not say who played, so an empty seat may have been anybody's."""
            own = np.flatnonzero(league.hidden) if team == ABSENT else league.aliases_of(team)
            return set(map(_squeezed, league.ledger.teams.texts.take(own).tolist()))

        seats = np.flatnonzero(league.is_hidden(teams) | (teams == ABSENT))
        for game, team in zip(self.seat_games[seats].tolist(), teams[seats].tolist(), strict=True):
            if _holds_any(_squeezed(ids[game]), hidden_ids(team)):
                ids[game] = f"{OPAQUE}{numbers[game]}"
        return ids

    def hides_somebody(self) -> bool:
        """Whether the games, as they were sent, would name a hidden player."""
        sent = self.league.ledger.ids.texts.take(self.rows["game"]).tolist()
        return bool(self.league.is_hidden(self.contests.teams).any()) or self.ids() != sent

    def scores(self) -> Floats:
        """By side, as they were sent."""
        scores = self.contests.scores * (-1 if self.league.rules.low_score_wins else 1) + 0.0
        homes = self.contests.first_sides[:-1][of_two := self.contests.sides == 2]
        scores[homes], scores[homes + 1] = (
            self.rows["home_score"][of_two],
            self.rows["away_score"][of_two],
        )
        return scores

    def finishes(self) -> Floats:
        """By side, its place in a game of over two sides: as it was sent, or else by its score."""
        finishes = np.full(len(self.contests.places), np.nan)
        for game in np.flatnonzero(self.contests.sides > 2).tolist():
            sides = slice(*self.contests.first_sides[game : game + 2])
            sent = self.league.ledger.contests.take(self.rows["contest"][[game]]).places
            order = self.contests.places[sides]
            by_score = np.where(np.isnan(order), np.nan, np.searchsorted(np.sort(order), order) + 1)
            finishes[sides] = by_score if np.isnan(sent).all() else sent
        return finishes

    def ratings(self, method: str) -> tuple[Floats, Floats]:
        """By seat, a sequential method's ratings before and after. NaN where there are none.

        An open game has those that its teams would take into it. Under Elo, one that is under way
        also has those that it would leave if it ended now.
        """
        history, rater, games = self.league.history, self.league.now.method(method), self.seat_games
        before, after = np.full((2, len(games)), np.nan)
        if (rated := self.places[games] >= 0).any():
            before[rated], after[rated] = rater.seat_ratings(history, self.places[self.places >= 0])
        is_open, seasons = self.is_open, self.seasons
        for season in np.unique(seasons[is_open]).tolist():
            seats = (is_open & (seasons == season))[games]
            before[seats] = rater.outlook(history, season).ratings(self.contests.teams[seats])
        if method == ELO and (live := (self.rows["status"] == IN_PROGRESS)[games]).any():
            after[live] = rater.after(self.plays, self.contests, before)[live]
        return before, after


def game_number(league: League, game_id: str | int) -> int:
    """Raises NotFoundError, with the nearest id."""
    ids = league.ledger.ids
    if (number := ids.number(str(game_id))) == ABSENT:
        # Ids may hold the names of hidden teams.
        near = [] if league.hidden.any() else ids.texts.slice(0, _SUGGESTIONS_AMONG).tolist()
        raise unknown("game", str(game_id), near)
    return number


def shown_game(league: League, game_id: str) -> int:
    """The number of the game that answers show under this id. Raises NotFoundError."""
    number = league.ledger.ids.number(game_id)
    if number == ABSENT and (opaque := OPAQUE_ID.fullmatch(game_id)):
        number = int(opaque[1])
    exists = 0 <= number < len(league.ledger)
    if not exists or GameView.of(league, np.array([number])).ids() != [game_id]:
        raise unknown("game", game_id, ())
    return number


def _holds_any(text: str, parts: set[str]) -> bool:
    if len(parts) <= len(text) ** 2:
        return any(part in text for part in parts)
    return not parts.isdisjoint(text[a:b] for a, b in combinations(range(len(text) + 1), 2))


def _squeezed(text: str) -> str:
    """A reader writes a name into an id in lower case and without spaces."""
    return "".join(filter(str.isalnum, normalize("NFKD", text.casefold()))) or text


def select_games(
    league: League, statuses: Collection[int], teams: Iterable[int], offset: int, limit: int
) -> tuple[int, Ints]:
    """Count the games that have one of these statuses and all these teams. List those on a page.

    The latest come first or, if only open statuses are asked for, the earliest.
    """
    ledger, rows = league.ledger, league.ledger.rows
    wanted = np.isin(rows["status"], list(statuses)) if statuses else np.ones(len(rows), np.bool_)
    for team in teams:
        wanted &= _involving(league, team)
    games = np.flatnonzero(wanted)
    total, end, earliest_first = (
        len(games),
        offset + limit,
        bool(statuses) and max(statuses) < FINAL,
    )
    if end < total:  # Sort only the games that can reach the page.
        times = rows["played_at"][games] if earliest_first else ~rows["played_at"][games]
        games = games[times <= np.partition(times, end)[end]]
    return total, ledger.in_order_of_play(games)[:: 1 if earliest_first else -1][offset:end]


def _involving(league: League, team: int) -> Any:
    """By game, whether the team is in it under any of its ids."""
    rows, contests = league.ledger.rows, league.ledger.contests
    ids = league.aliases_of(team)
    found = np.isin(rows["home"], ids) | np.isin(rows["away"], ids)
    if contests.size:
        sides = np.searchsorted(
            contests.first_seats, np.flatnonzero(np.isin(contests.teams, ids)), "right"
        )
        found |= np.isin(
            rows["contest"], np.searchsorted(contests.first_sides, sides - 1, "right") - 1
        )
    return found


@dataclass(frozen=True, slots=True)
class TeamHistory:
    """Some of one team's rated games, the latest first. Arrays are by game."""

    view: GameView
    seat: Ints
    side: Ints
    rival: Ints
    """The other side, or -1 in a game of over two."""

    @classmethod
    def of(cls, league: League, team: int, offset: int = 0, limit: int = 2**62) -> "TeamHistory":
        places = league.now.records.places(league.history, team, offset, limit)
        view = GameView.of(league, league.plays["game"][places])
        seat = np.flatnonzero(view.contests.teams == team)
        side = np.searchsorted(view.contests.first_seats, seat, side="right") - 1
        rival = np.where(
            view.contests.sides == 2, 2 * view.contests.first_sides[:-1] + 1 - side, -1
        )
        return cls(view, seat, side, rival)

    @property
    def venues(self) -> Any:
        at_home = self.side == self.view.contests.first_sides[:-1]
        return np.where(self.view.plays["neutral"], "neutral", np.where(at_home, "home", "away"))

    @property
    def outcomes(self) -> Any:
        return np.array(["loss", "draw", "win"])[
            results(self.view.plays, self.view.contests)[self.side]
        ]

    @property
    def opponents(self) -> Numbers:
        """The one team on the other side, or ABSENT if there are more."""
        contests = self.view.contests
        is_single = (self.rival >= 0) & (contests.players[self.rival] == 1)
        return np.where(is_single, contests.teams[contests.first_seats[:-1][self.rival]], ABSENT)

    def of_rival(self, by_side: Floats) -> Floats:
        return np.where(self.rival >= 0, by_side[self.rival], np.nan)
