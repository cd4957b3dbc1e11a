"""The routes under /v1/leagues/{league}. Their docstrings go into the OpenAPI document."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated
from urllib.parse import unquote

import numpy as np
from litestar import Response, Router, get
from litestar.background_tasks import BackgroundTask
from litestar.di import Provide
from litestar.exceptions import PermissionDeniedException
from litestar.params import HeaderParameter, PathParameter
from litestar.response import Stream

from rankwire.answers.responses import LeagueDetail
from rankwire.columns.times import DAY, NO_TIME, format_time
from rankwire.errors import UnavailableError
from rankwire.league.fields import NO_SEASON
from rankwire.ratings.league import League
from rankwire_services.gateway import (
    access,
    forecast_routes,
    game_routes,
    owner_routes,
    ranking_routes,
)
from rankwire_services.gateway.copies import Copy
from rankwire_services.gateway.parameters import (
    MAX_INTEGER,
    Other,
    RatingMethod,
    SmallLimit,
    TheCopy,
    TheGateway,
    TheRequest,
    answer,
)
from rankwire_services.gateway.rankings import Choice, every_method
from rankwire_services.gateway.subscriptions import View
from rankwire_services.gateway.verify import Verdict, verify
from rankwire_services.tokens import Grant

MAX_SUBSCRIBERS = 10_000
_SAMPLED_GAMES = 10_000
_Events = AsyncGenerator[bytes, None]


@get("/")
async def get_league(copy: TheCopy) -> Response[LeagueDetail]:
    """A league's size, span and settings."""

    def describe() -> LeagueDetail:
        league, times = copy.league, copy.league.plays["played_at"]
        first, last = (format_time(times[at]) if len(times) else None for at in (0, -1))
        has_played = league.now.teams["games"] > 0
        return LeagueDetail(
            league=league.id,
            version=league.version,
            games=len(times),
            teams=int(has_played.sum() - has_played[np.flatnonzero(league.hidden)].sum()),
            last_played_at=last,
            first_played_at=first,
            season=None if league.history.season == NO_SEASON else league.history.season,
            settings=league.settings,
            times_of_day=_has_times_of_day(league),
            **copy.staleness,
        )

    return answer(await copy.read(describe))


@get("/stream", media_type="text/event-stream")
async def subscribe(
    gateway: TheGateway,
    request: TheRequest,
    copy: TheCopy,
    method: RatingMethod = None,
    limit: SmallLimit = 100,
    other: Other = False,
    last_event_id: Annotated[str, HeaderParameter(name="Last-Event-ID")] = "",
) -> Stream:
    """Server-sent events: `ranking` (a RankingPage), `game` (a GameChange) and `update`."""
    if gateway.subscribers >= MAX_SUBSCRIBERS:
        raise UnavailableError(f"This gateway has its limit of {MAX_SUBSCRIBERS:,} subscribers.")
    channel, grant = gateway.channel(copy), access.reading_grant(request)
    await channel.open()
    resumes = last_event_id.isdecimal() and len(last_event_id) <= len(str(MAX_INTEGER))
    events = channel.subscribe(
        View(Choice(method, other), limit), int(last_event_id) if resumes else None
    )
    if grant.expires:
        events = _until_expiry(events, grant)
    return Stream(
        events,
        media_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},
        background=BackgroundTask(_close, events),
    )


@get("/export", media_type="application/x-ndjson", guards=[access.needs_token])
async def export_league(request: TheRequest, copy: TheCopy) -> Stream:
    """JSON Lines that rebuild the league, with voids, revisions and ids as they were sent."""
    sees_hidden = access.may_see_hidden(request, copy.id)

    def start() -> Stream:
        if copy.league.hidden.any() and not sees_hidden:
            raise PermissionDeniedException(
                f"An export of {copy.id} names its hidden teams, so it needs RANKWIRE_TOKEN, or a "
                "token made with --teams."
            )
        return Stream(copy.export(), media_type="application/x-ndjson")

    return await copy.read(start)


@get("/verify", guards=[access.needs_owner])
async def verify_league(gateway: TheGateway, copy: TheCopy) -> Response[Verdict]:
    """Recompute the league from its ledger, and compare that with what is served."""
    served = [each.ranking for each in await copy.rankings(every_method, fresh=True)]
    return answer(await asyncio.to_thread(verify, gateway.context, copy.id, served))


def _has_times_of_day(league: League) -> bool:
    """One game with a time does not turn the bare dates of all the others into midnights."""
    times = league.ledger.rows["played_at"][:: len(league.ledger) // _SAMPLED_GAMES + 1]
    times = times[(times != NO_TIME) & (times != 0)]  # A file without dates gives each game 0.
    return bool(0 < len(times) <= 4 * np.count_nonzero(times % DAY))


async def _until_expiry(events: _Events, grant: Grant) -> _Events:
    async with aclosing(events):
        async for event in events:
            if grant.has_expired:
                return
            yield event


async def _close(events: _Events) -> None:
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
        *ranking_routes.HANDLERS,
        *game_routes.HANDLERS,
        *forecast_routes.HANDLERS,
        subscribe,
        export_league,
        verify_league,
        *owner_routes.HANDLERS,
    ],
)
