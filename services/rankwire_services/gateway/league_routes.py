"""The routes under /v1/leagues/{league}. Their docstrings go into the OpenAPI document."""

import asyncio
import hashlib
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
import numpy as np
from litestar import Response, Router, get
from litestar.background_tasks import BackgroundTask
from litestar.di import Provide
from litestar.exceptions import ClientException
from litestar.params import HeaderParameter, PathParameter, QueryParameter
from litestar.response import Stream

from rankwire.answers.games import describe_games, describe_history
from rankwire.answers.responses import GamePage, LeagueDetail, RankingPage, Team
from rankwire.columns.times import format_time
from rankwire.errors import UnavailableError
from rankwire.league.fields import NO_SEASON, STATUSES, Status
from rankwire.methods.registry import DEFAULT_METHODS
from rankwire.ratings.queries import select_games
from rankwire.wire import encoding
from rankwire_services.gateway import forecast_routes
from rankwire_services.gateway.access import needs_token
from rankwire_services.gateway.copies import Copy
from rankwire_services.gateway.parameters import (
    MAX_INTEGER,
    Before,
    Limit,
    Offset,
    OptionalTeamId,
    Other,
    RatingMethod,
    Search,
    SmallLimit,
    TeamId,
    TheCopy,
    TheGateway,
    answer,
    time_of,
)
from rankwire_services.gateway.rankings import Choice, every_method, page
from rankwire_services.gateway.subscriptions import View
from rankwire_services.gateway.verify import Verdict, verify

MAX_SUBSCRIBERS = 10_000
_SMALL_PAGE = 200
"""Up to this, a page costs less to make than to hand to a thread."""


@get("/")
async def get_league(copy: TheCopy) -> Response[LeagueDetail]:
    """A league's size, span and settings."""

    def describe() -> LeagueDetail:
        league, times = copy.league, copy.league.plays["played_at"]
        first, last = (format_time(times[at]) if len(times) else None for at in (0, -1))
        season = None if league.history.season == NO_SEASON else league.history.season
        teams = int((~league.is_hidden(np.flatnonzero(league.now.teams["games"]))).sum())
        sizes = league.id, league.version, len(times), teams
        return LeagueDetail(*sizes, last, first, season, league.settings, **copy.staleness)

    return answer(await copy.read(describe))


@get("/rankings")
async def get_rankings(
    gateway: TheGateway,
    copy: TheCopy,
    method: RatingMethod = None,
    limit: Limit = 100,
    offset: Offset = 0,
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
    if around is not None and (search or offset):
        raise ClientException(f"Give around or {'search' if search else 'offset'}, not both.")
    time = time_of(before)
    asked = copy.id, method, other, time
    rankings = gateway.paged.get((*asked, version))
    rankings = rankings or await copy.rankings(Choice(method, other), time, fresh)
    served, facts = rankings[0], copy.staleness
    if version not in (None, served.ranking.version):
        detail = f"version {version} is no longer held. Start again from the first page."
        raise ClientException(detail, status_code=410)
    if len(served.ranking) > limit:
        gateway.paged[(*asked, served.ranking.version)] = rankings

    if around is not None:
        offset = facts["offset"] = await asyncio.to_thread(served.offset_around, around, limit)
    places: Any = slice(offset, offset + limit)
    if search.strip():
        found = await copy.hold(lambda: served.search(search.strip()))
        places, facts["matches"] = found[places], len(found)

    def render() -> Response[RankingPage]:
        return _tagged(answer(page(rankings, places, movement, **facts)), if_none_match)

    return render() if limit <= _SMALL_PAGE else await asyncio.to_thread(render)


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


@get("/games")
async def get_games(
    copy: TheCopy,
    status: Annotated[list[Status] | None, QueryParameter(description="May repeat.")] = None,
    team: Annotated[
        list[str] | None, QueryParameter(description="Two give their meetings.")
    ] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Response[GamePage]:
    """Games of any status. An open one has a forecast, and never moves the real ratings."""

    def describe() -> Response[GamePage]:
        league = copy.league
        numbers, statuses = (
            set(map(league.team, team or ())),
            list(map(STATUSES.index, status or ())),
        )
        total, chosen = select_games(league, statuses, numbers, offset, limit)
        found = describe_games(league, chosen, copy.forecaster)
        return answer(GamePage(league.id, league.version, total, found, **copy.staleness))

    return await copy.read(describe)


@get("/stream", media_type="text/event-stream")
async def subscribe(
    gateway: TheGateway,
    copy: TheCopy,
    method: RatingMethod = None,
    limit: SmallLimit = 100,
    other: Other = False,
    last_event_id: Annotated[str, HeaderParameter(name="Last-Event-ID")] = "",
) -> Stream:
    """Server-sent events: `ranking` (a RankingPage), `game` (a GameChange) and `update`."""
    if gateway.subscribers >= MAX_SUBSCRIBERS:
        raise UnavailableError(f"This gateway has its limit of {MAX_SUBSCRIBERS:,} subscribers.")
    channel = gateway.channel(copy)
    await channel.open()
    resumes = last_event_id.isdecimal() and len(last_event_id) <= len(str(MAX_INTEGER))
    events = channel.subscribe(
        View(Choice(method, other), limit), int(last_event_id) if resumes else None
    )
    return Stream(
        events,
        media_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},
        background=BackgroundTask(_close, events),
    )


@get("/export", media_type="application/x-ndjson", guards=[needs_token])
async def export_league(copy: TheCopy) -> Stream:
    """JSON Lines that rebuild the league, with voids, revisions and ids as they were sent."""

    def start() -> Stream:
        if (
            copy.staleness
        ):  # JSON Lines have no place to say so, and it could be taken for a backup.
            raise UnavailableError(f"{copy.id} is being replayed, so an export would lack games.")
        return Stream(encoding.export(copy.league), media_type="application/x-ndjson")

    return await copy.read(start)


@get("/verify", guards=[needs_token])
async def verify_league(gateway: TheGateway, copy: TheCopy) -> Response[Verdict]:
    """Recompute the league from its ledger, and compare that with what is served."""
    served = [each.ranking for each in await copy.rankings(every_method, fresh=True)]
    return answer(await asyncio.to_thread(verify, gateway.context, copy.id, served))


async def _team(copy: Copy, team: str, offset: int, limit: int) -> Response[Team]:
    rankings = await copy.rankings(every_method)

    def describe() -> Response[Team]:
        league, number = copy.league, copy.league.team(team)
        name = league.ledger.teams.texts[number]
        # A large league's rankings may be a little older than its games.
        kept = copy.large and all(each.league is league for each in rankings)
        current = rankings if kept else map(copy.ranking, every_method(league))
        return answer(
            {
                "league": league.id,
                "version": league.version,
                "team": name,
                "name": league.roster.name(name),
            }
            | dict.fromkeys(DEFAULT_METHODS)
            | {each.ranking.method: each.entry(number) for each in current}
            | {"total": int(league.now.teams["games"][number])}
            | {"games": msgspec.to_builtins(describe_history(league, number, offset, limit))}
            | copy.staleness
        )

    return await copy.read(describe)


def _tagged(response: Response[Any], if_none_match: str) -> Response[Any]:
    tag = f'"{hashlib.blake2b(response.content, digest_size=12).hexdigest()}"'
    if tag in if_none_match or if_none_match == "*":
        response = Response(b"", status_code=304)
    response.headers["ETag"] = tag
    return response


async def _close(events: Any) -> None:
    await events.aclose()


async def _copy(
    gateway: TheGateway, league: Annotated[str, PathParameter(description="The league's id.")]
) -> Copy:
    return gateway.copy(unquote(league))


ROUTER = Router(
    "/v1/leagues/{league:str}",
    dependencies={"copy": Provide(_copy)},
    route_handlers=[
        get_league,
        get_rankings,
        get_team,
        get_team_by_id,
        get_games,
        *forecast_routes.HANDLERS,
        subscribe,
        export_league,
        verify_league,
    ],
)
