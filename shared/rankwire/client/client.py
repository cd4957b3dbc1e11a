"""The typed client. Its answers are the gateway's own types, and docs/http.md has the routes."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, TypeVar
from uuid import UUID

import msgspec
import orjson

from rankwire.answers.responses import (
    Accepted,
    GameChange,
    GamePage,
    LeagueDetail,
    LeagueList,
    Matchup,
    RankingPage,
    RatedGame,
    Team,
)
from rankwire.answers.shapes import Simulation, Standings
from rankwire.client.connection import DEFAULT_URL, Connection, RejectedError, league_path
from rankwire.errors import NotFoundError, RankwireError
from rankwire.ids import check_league
from rankwire.league.fields import Result, Status

Id = str | int | UUID
Ids = Id | Sequence[Id]
"""One id, or several."""
Time = str | date
"""A date, a datetime or RFC 3339 text. Without a zone it is in UTC."""
Event = Mapping[str, Any]
T = TypeVar("T")


class Update(msgspec.Struct):
    """The ratings that changed between two versions of a league."""

    league: str
    previous: int
    version: int
    teams: list[dict[str, Any]] | None
    """Each has `team`, its Elo as `rating`, and any other sequential method's figures. None
    means that too many changed to list."""


_STREAMED = {"ranking": RankingPage, "game": GameChange, "update": Update}


def connect(
    url: str | None = None, token: str | None = None, *, retry_seconds: float = 30
) -> "Client":
    """Return a client of the gateway at `url`. It makes no call yet.

    Without a `url`, it takes RANKWIRE_URL and RANKWIRE_TOKEN. That token goes to no other URL.
    """
    if url is None:
        url = os.environ.get("RANKWIRE_URL", DEFAULT_URL)
        token = token or os.environ.get("RANKWIRE_TOKEN")
    return Client(url, token, retry_seconds)


class Client(Connection):
    def league(self, league: str) -> "LeagueClient":
        """The calls about one league, which need not exist yet."""
        return LeagueClient(self, league)

    def leagues(self, search: str = "", *, limit: int = 10_000, offset: int = 0) -> LeagueList:
        answer = self.read("/v1/leagues", {"search": search, "limit": limit, "offset": offset})
        return msgspec.json.decode(answer, type=LeagueList)

    def send(
        self, events: Event | Iterable[Event], *, wait: bool = True, games: bool = False
    ) -> Accepted:
        """Send up to 16 MB of events. Those that are not valid are in the answer's `rejected`.

        With `wait` they are applied before it returns, and `games` adds their rating changes.
        """
        options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
        try:
            lines = b"".join(orjson.dumps(dict(each), option=options) for each in _listed(events))
        except (TypeError, ValueError) as error:
            raise RankwireError(f"An event cannot be written as JSON: {error}.") from None
        if not lines:
            return Accepted(0, [])
        return msgspec.json.decode(self.post_events(lines, wait=wait, games=games), type=Accepted)


class LeagueClient:
    """Parameters that are not described here are those of the route."""

    def __init__(self, client: Client, league: str) -> None:
        self.id = check_league(league)
        self._client = client

    def record(
        self,
        game_id: Id,
        played_at: Time,
        *,
        home: Ids | None = None,
        away: Ids | None = None,
        home_score: float | None = None,
        away_score: float | None = None,
        result: Result | None = None,
        sides: Sequence[Mapping[str, Any]] | None = None,
        status: Status | None = None,
        revision: int | None = None,
        neutral: bool | None = None,
        season: int | None = None,
        stage: str | None = None,
        sequence: int | None = None,
        game_weight: float | None = None,
        fraction_played: float | None = None,
    ) -> RatedGame:
        """Send one game, and return it as the league now has it, with each player's `ratings`.

        Calling it again with the same values changes nothing. Raises RejectedError.
        """
        teams = {"home": home, "away": away, "sides": sides}
        outcome = {"home_score": home_score, "away_score": away_score, "result": result}
        state = {"status": status, "revision": revision, "fraction_played": fraction_played}
        setting = {"neutral": neutral, "season": season, "stage": stage, "game_weight": game_weight}
        identity = {"game_id": game_id, "played_at": played_at, "sequence": sequence}
        event = {**identity, **teams, **outcome, **state, **setting}
        receipt = self.send({k: v for k, v in event.items() if v is not None}, games=True)
        if receipt.rejected:
            raise RejectedError(f"Game {game_id} was rejected: {receipt.rejected[0].reason}")
        if not receipt.games:
            raise NotFoundError(f"{self.id} was deleted just after game {game_id} was sent.")
        return receipt.games[0]

    def send(
        self, events: Event | Iterable[Event], *, wait: bool = True, games: bool = False
    ) -> Accepted:
        """As `Client.send`, for events that need not name their league."""
        named = ({"league": self.id, **each} for each in _listed(events))
        return self._client.send(named, wait=wait, games=games)

    def describe(self) -> LeagueDetail:
        return self._get(LeagueDetail, "")

    def rankings(
        self,
        *,
        method: str | None = None,
        team: Ids | None = None,
        newcomers: bool | None = None,
        min_rating: float | None = None,
        max_rating: float | None = None,
        search: str | None = None,
        around: Id | None = None,
        before: Time | None = None,
        other: bool | None = None,
        movement: bool | None = None,
        fresh: bool | None = None,
        version: int | None = None,
        limit: int | None = None,
        offset: int | None = None,
    ) -> RankingPage:
        """A page of the ranking: by default the top 100, or all that `team` names."""
        teams = _ids(team)
        return self._get(
            RankingPage,
            "rankings",
            method=method,
            team=teams,
            newcomers=newcomers,
            min_rating=min_rating,
            max_rating=max_rating,
            search=search,
            around=around,
            before=before,
            other=other,
            movement=movement,
            fresh=fresh,
            version=version,
            limit=len(teams) if teams and limit is None else limit,
            offset=offset,
        )

    def team(self, team: Id, *, limit: int = 100, offset: int = 0) -> Team:
        """A team's entry under each of the league's methods, and its latest games."""
        return self._get(Team, "team", id=team, limit=limit, offset=offset)

    def game(self, game_id: Id) -> RatedGame:
        return self._get(RatedGame, "game", id=game_id)

    def games(
        self,
        *,
        team: Ids | None = None,
        status: Status | Sequence[Status] | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> GamePage:
        """The latest games. Two teams give their meetings."""
        asked = {"team": _ids(team), "status": _ids(status), "limit": limit, "offset": offset}
        return self._get(GamePage, "games", **asked)

    def forecast(
        self,
        home: Ids,
        away: Ids,
        *,
        neutral: bool = False,
        newcomers: bool | None = None,
        season: int | None = None,
        before: Time | None = None,
        home_score: float | None = None,
        away_score: float | None = None,
        fraction_played: float | None = None,
    ) -> Matchup:
        return self._get(
            Matchup,
            "forecast",
            home=_ids(home),
            away=_ids(away),
            neutral=neutral,
            newcomers=newcomers,
            season=season,
            before=before,
            home_score=home_score,
            away_score=away_score,
            fraction_played=fraction_played,
        )

    def standings(
        self, *, season: int | None = None, stage: Ids | None = None, before: Time | None = None
    ) -> Standings:
        return self._get(Standings, "standings", season=season, stage=_ids(stage), before=before)

    def simulation(
        self,
        *,
        season: int | None = None,
        stage: Ids | None = None,
        before: Time | None = None,
        runs: int | None = None,
        seed: int | None = None,
        round_robin: int | None = None,
    ) -> Simulation:
        scope = {"season": season, "stage": _ids(stage), "before": before}
        trial = {"runs": runs, "seed": seed, "round_robin": round_robin}
        return self._get(Simulation, "simulation", **scope, **trial)

    def subscribe(
        self, *, method: str | None = None, limit: int = 100, other: bool = False
    ) -> Iterator[RankingPage | GameChange | Update]:
        """A ranking, and then each change. It resumes after an outage, so a game may come twice."""
        asked = {"method": method, "limit": limit, "other": other}
        for name, data in self._client.events(self.id, asked):
            if name in _STREAMED:
                yield msgspec.json.decode(data, type=_STREAMED[name])

    def export(self) -> Iterator[bytes]:
        """Blocks of the JSON Lines that rebuild the league."""
        return self._client.download(league_path(self.id, "export"))

    def _get(self, kind: type[T], route: str, **parameters: Any) -> T:
        # An empty list would vanish from the query, and the answer would be about everything.
        for name in (name for name, value in parameters.items() if value == []):
            raise RankwireError(f"{name} is an empty list.")
        answer = self._client.read(league_path(self.id, route), parameters)
        return msgspec.json.decode(answer, type=kind)


def _listed(events: Event | Iterable[Event]) -> Iterable[Event]:
    return [events] if isinstance(events, Mapping) else events


def _ids(ids: Ids | None) -> list[Id] | None:
    if ids is None:
        return None
    return list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
