"""The routes that give rankings and teams. Their docstrings go into the OpenAPI document."""

import asyncio
import hashlib
import math
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
import numpy as np
from litestar import Response, get
from litestar.exceptions import ClientException
from litestar.params import HeaderParameter, PathParameter, QueryParameter

from rankwire.answers.games import describe_history
from rankwire.answers.matchups import find_lineups
from rankwire.answers.responses import NameMatches, RankingPage, Team, TeamList
from rankwire.answers.shapes import Player
from rankwire.columns.arrays import Ints
from rankwire.columns.names import ABSENT
from rankwire.errors import NotFoundError
from rankwire.ids import team_id
from rankwire.methods.protocols import NEWCOMER
from rankwire.methods.registry import DEFAULT_METHODS
from rankwire.ratings.league import League
from rankwire.ratings.ranking import UNLISTED, Ranking
from rankwire_services.gateway.access import needs_team_rights
from rankwire_services.gateway.copies import Copy
from rankwire_services.gateway.parameters import (
    Before,
    Limit,
    Offset,
    OptionalTeamId,
    Other,
    RatingMethod,
    Search,
    TeamId,
    TheCopy,
    TheGateway,
    answer,
    time_of,
)
from rankwire_services.gateway.rankings import Choice, Table, every_method, page
from rankwire_services.gateway.search import Directory

MAX_LOOKED_UP = 1000
_SMALL_PAGE = 200
"""Up to this, a page costs less to make than to hand to a thread."""
_PARTIAL_NAMES, _SIMILAR_NAMES = 10, 3
_Bound = Annotated[
    float | None, QueryParameter(ge=-1e12, le=1e12, description="Of a range, which includes it.")
]


@dataclass(frozen=True, slots=True)
class _Selection:
    """Which entries of a ranking a request asks for."""

    offset: int
    limit: int
    teams: list[str]
    newcomers: bool
    bounds: tuple[float, float] | None

    def of_teams(self, league: League, table: Table) -> tuple[Ints, dict[str, Any]]:
        """The named teams' places, with the fields that they add to the page."""
        teams = list(dict.fromkeys(map(team_id, self.teams)))
        numbers = np.array(find_lineups(league, teams, [], self.newcomers)[0].numbers)
        places, is_known = np.full(len(teams), UNLISTED), numbers != NEWCOMER
        places[is_known] = table.ranking.places_of(numbers[is_known])
        unrated = [team for team, place in zip(teams, places, strict=True) if place == UNLISTED]
        places, facts = self.among(table, np.unique(places[places != UNLISTED]))
        return places, facts | {"unrated": unrated}

    def among(self, table: Table, places: Ints) -> tuple[Ints, dict[str, Any]]:
        if self.bounds:
            places = places[table.ranking.part(places).within(*self.bounds)]
        return places[self.offset : self.offset + self.limit], {"matches": len(places)}

    def of_all(self, table: Table) -> tuple[slice | Ints, dict[str, Any]]:
        if not self.bounds:
            return slice(self.offset, self.offset + self.limit), {}
        matches, places = table.ranking.between(*self.bounds, self.offset, self.limit)
        return places, {"matches": matches}


@get("/rankings")
async def get_rankings(
    gateway: TheGateway,
    copy: TheCopy,
    method: RatingMethod = None,
    limit: Limit = 100,
    offset: Offset = 0,
    team: Annotated[
        list[str] | None,
        QueryParameter(max_items=MAX_LOOKED_UP, description="Only this team. May repeat."),
    ] = None,
    newcomers: Annotated[bool, QueryParameter(description="An unknown team is no error.")] = False,
    min_rating: _Bound = None,
    max_rating: _Bound = None,
    around: OptionalTeamId = None,
    search: Search = "",
    other: Other = False,
    before: Before = None,
    fresh: Annotated[bool, QueryParameter(description="Wait for all that is applied.")] = False,
    movement: Annotated[bool, QueryParameter(description="Add each team's movement.")] = True,
    version: Annotated[int | None, QueryParameter(description="The first page's version.")] = None,
    if_none_match: Annotated[str, HeaderParameter(name="If-None-Match")] = "",
) -> Response[RankingPage]:
    """A page of the ranking. Give later pages the first one's `version`, and none will shift."""
    bounds, search = _bounds(min_rating, max_rating), search.strip()
    given = {"search": search, "team": team, "offset": offset, "a range of ratings": bounds}
    _refuse_mixtures(around is not None, [name for name, value in given.items() if value])
    if newcomers and not team:
        raise ClientException("newcomers=true goes with team.")
    selection = _Selection(offset, limit, team or [], newcomers, bounds)
    choice, time = Choice(method, other), time_of(before)

    def render(tables: Any, places: slice | Ints, facts: dict[str, Any]) -> Response[RankingPage]:
        document = page(tables, places, movement, **copy.staleness, **facts)
        return _tagged(answer(document), if_none_match)

    def look_up(tables: list[Table]) -> Response[RankingPage]:
        own = tables[0]
        return render(
            tables, *(selection.of_teams(copy.league, own) if team else selection.of_all(own))
        )

    if (team or bounds) and not search and time is None and version is None:
        # The ratings that were asked for must be up to date, even if that takes a new solve.
        return await copy.with_tables(choice, look_up, exact=2 if fresh else 1)

    await copy.confirm()
    rankings = gateway.paged.get((copy.epoch, choice, time, version))
    rankings = rankings or await copy.rankings(choice, time, fresh)
    served, ranking = rankings[0], rankings[0].ranking
    if version not in (None, ranking.version):
        detail = f"version {version} is no longer held. Start again from the first page."
        raise ClientException(detail, status_code=410)
    if len(ranking) > limit:
        gateway.paged[(served.epoch, choice, time, ranking.version)] = rankings

    found: tuple[slice | Ints, dict[str, Any]]
    if team:
        found = await copy.hold(lambda: selection.of_teams(served.league, served))
    elif around is not None:
        start = await copy.hold(lambda: _offset_around(served.league, ranking, around, limit))
        found = slice(start, start + limit), {"offset": start}
    elif search:
        directory = await copy.hold(lambda: Directory.of(served.league))
        places = await asyncio.to_thread(_searched, directory, ranking, search)
        found = selection.among(served, places)
    else:
        found = selection.of_all(served)
    if limit <= _SMALL_PAGE:
        return render(rankings, *found)
    return await asyncio.to_thread(render, rankings, *found)


@get("/teams/{team:path}")
async def get_team(
    copy: TheCopy,
    team: Annotated[str, PathParameter(description="A team's id, or an alias.")],
    limit: Limit = 1000,
    offset: Offset = 0,
) -> Response[Team]:
    """A team's ratings, and its games with its Elo after each."""
    return await _team(copy, unquote(team.removeprefix("/")), offset, limit)


@get("/team")
async def get_team_by_id(
    copy: TheCopy, id: TeamId, limit: Limit = 1000, offset: Offset = 0
) -> Response[Team]:
    """The same as /teams/{team}, for any id: clients drop `.` and `..` from a path."""
    return await _team(copy, id, offset, limit)


@get("/names")
async def get_names(
    copy: TheCopy,
    text: Annotated[str, QueryParameter(max_length=256, description="What somebody has typed.")],
) -> Response[NameMatches]:
    """The teams that a text may mean, whether or not they are ranked."""
    text = team_id(text)

    def look_up() -> tuple[League, Directory, list[int]]:
        league = copy.league
        numbers = map(league.ledger.teams.number, [text, *league.roster.called(text)])
        ids = [league.ledger.teams.texts[number] for number in numbers if number != ABSENT]
        return league, Directory.of(league), [n for n in map(league.find, ids) if n != ABSENT]

    league, directory, exact = await copy.read(look_up)

    def search() -> NameMatches:
        folded, holding = directory.matches(text)
        partial = [*folded[:_PARTIAL_NAMES].tolist(), *holding[:_PARTIAL_NAMES].tolist()]
        similar = directory.similar(text, _SIMILAR_NAMES + len(exact))
        return NameMatches(
            _players(league, exact),
            _players(league, [n for n in partial if n not in exact])[:_PARTIAL_NAMES],
            _players(league, [n for n in similar if n not in exact])[:_SIMILAR_NAMES],
        )

    return answer(await asyncio.to_thread(search))


@get("/hidden", guards=[needs_team_rights])
async def get_hidden(copy: TheCopy) -> Response[TeamList]:
    """The teams that team events have hidden."""

    def describe() -> TeamList:
        roster = copy.league.roster
        return TeamList([Player(team, roster.name(team)) for team in sorted(roster.hidden_ids())])

    return answer(await copy.read(describe))


async def _team(copy: Copy, team: str, offset: int, limit: int) -> Response[Team]:
    def describe(tables: list[Table]) -> Response[Team]:
        league, number = copy.league, copy.league.team(team)
        name = league.ledger.teams.texts[number]
        return answer(
            {
                "league": league.id,
                "version": league.version,
                "team": name,
                "name": league.roster.name(name),
                "aliases": [a for a in league.roster.aliases(name) if league.find(a) == number],
            }
            | dict.fromkeys(DEFAULT_METHODS)
            | {each.ranking.method: each.entry(number) for each in tables}
            | {"total": int(league.now.teams["games"][number])}
            | {"games": msgspec.to_builtins(describe_history(league, number, offset, limit))}
            | copy.staleness
        )

    return await copy.with_tables(every_method, describe)


def _bounds(low: float | None, high: float | None) -> tuple[float, float] | None:
    if low is None and high is None:
        return None
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    if not low <= high:
        raise ClientException("min_rating must be a number, and no more than max_rating.")
    return low, high


def _refuse_mixtures(around: bool, others: list[str]) -> None:
    if around and others:
        raise ClientException(f"Give around or {others[0]}, not both.")
    if {"search", "team"} <= set(others):
        raise ClientException("Give search or team, not both.")


def _offset_around(league: League, ranking: Ranking, team: str, limit: int) -> int:
    """Raises NotFoundError unless the ranking lists the team."""
    place = ranking.place(league.team(team))
    if place is None:
        raise NotFoundError(f'"{team}" has no final game that counts in this ranking.')
    return ranking.offset_around(place, limit)


def _searched(directory: Directory, ranking: Ranking, text: str) -> Ints:
    """The places of the teams that match: exact matches, then the rest, each in ranking order."""
    exact, holding = (np.sort(ranking.places_of(teams)) for teams in directory.matches(text))
    places = np.concatenate([exact, holding[~np.isin(holding, exact)]])
    return places[places != UNLISTED]  # type: ignore[no-any-return]


def _players(league: League, teams: list[int]) -> list[Player]:
    ids = map(league.ledger.teams.texts.__getitem__, dict.fromkeys(teams))
    return [Player(team, league.roster.name(team)) for team in ids]


def _tagged(response: Response[Any], if_none_match: str) -> Response[Any]:
    tag = f'"{hashlib.blake2b(response.content, digest_size=12).hexdigest()}"'
    if tag in if_none_match or if_none_match == "*":
        response = Response(b"", status_code=304)
    response.headers["ETag"] = tag
    return response


HANDLERS = [get_rankings, get_team, get_team_by_id, get_names, get_hidden]
