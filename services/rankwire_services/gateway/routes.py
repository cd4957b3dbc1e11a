"""The routes that are about no one league. Their docstrings go into the OpenAPI document."""

import asyncio
from functools import partial
from typing import Annotated

import msgspec
import prometheus_client
from litestar import Response, get, post
from litestar.exceptions import ClientException
from litestar.params import QueryParameter

from rankwire.answers.responses import (
    Accepted,
    Access,
    Catalog,
    DeadLetterPage,
    Health,
    LeagueList,
    PipelineStatus,
    Resent,
    ResentList,
)
from rankwire.errors import UnavailableError
from rankwire_services.gateway import access, bodies, dead_letters, pipeline
from rankwire_services.gateway.access import FOR_ANY_TOKEN, needs_owner, needs_token
from rankwire_services.gateway.catalog import catalog
from rankwire_services.gateway.game_routes import posted_games
from rankwire_services.gateway.parameters import (
    MAX_INTEGER,
    Limit,
    Offset,
    Search,
    SmallLimit,
    TheGateway,
    TheRequest,
    answer,
)
from rankwire_services.gateway.problems import problem

MAX_REPLY_GAMES = 1000


@post(
    "/v1/events",
    status_code=202,
    guards=[needs_token],
    opt=FOR_ANY_TOKEN,
    request_max_body_size=bodies.MAX_BODY_BYTES,
)
async def post_events(
    gateway: TheGateway,
    request: TheRequest,
    wait: Annotated[bool, QueryParameter(description="Answer 200 once they are applied.")] = False,
    games: Annotated[
        bool, QueryParameter(description="With `wait`: add the games, with their rating changes.")
    ] = False,
) -> Response[Accepted]:
    """Take an event, an array of events or JSON Lines. 202 means that the log holds them."""
    media_type = request.content_type[0].lower()
    # Another site's page can send a form or plain text without asking first, but not JSON.
    if "json" not in media_type or not media_type.startswith("application/"):
        detail = "Content-Type must be application/json or application/x-ndjson."
        raise ClientException(detail, status_code=415)
    if games and not wait:
        raise ClientException("games=true needs wait=true. Nothing was sent.")
    body, grant = await bodies.body_of(request), access.grant_of(request)
    lines = media_type != "application/json"
    parcel = await gateway.poster.send(body, lines=lines, receipts=wait, grant=grant)
    outcome = await gateway.poster.applied(parcel) if wait else parcel.answer
    if outcome.rejected and not outcome.accepted:
        status = 403 if parcel.forbidden else 422
        detail = f"Every event was rejected. The first: {outcome.rejected[0].reason}"
        return problem(
            status, detail, accepted=0, rejected=outcome.rejected, unlisted=outcome.unlisted
        )
    if games:
        sent = parcel.games()
        outcome.games = await posted_games(gateway, sent[:MAX_REPLY_GAMES])
        outcome.unlisted_games = len(sent[MAX_REPLY_GAMES:]) or msgspec.UNSET
    return answer(outcome, 200 if wait else 202)


@get("/v1/access", opt=FOR_ANY_TOKEN)
async def get_access(
    gateway: TheGateway,
    request: TheRequest,
    league: Annotated[str | None, QueryParameter(description="By default, any.")] = None,
) -> Response[Access]:
    """What the request's token may do. A wrong or expired one is a 401."""
    grant = access.grant_of(request)
    may_send = bool(grant.leagues) if league is None else grant.covers(league)
    return answer(
        Access(
            secured=bool(gateway.context.config.token),
            owner=grant.owner,
            leagues=None if grant.owner else grant.leagues or None,
            expires_at=access.expiry_of(grant),
            send_games=may_send,
            send_teams=may_send and grant.teams,
        )
    )


@get("/v1/catalog", opt=FOR_ANY_TOKEN)
async def get_catalog() -> Response[Catalog]:
    """The rating methods and the presets."""
    return answer(catalog())


@get("/v1/leagues", opt=FOR_ANY_TOKEN)
async def get_leagues(
    gateway: TheGateway,
    request: TheRequest,
    search: Search = "",
    limit: Limit = 10_000,
    offset: Offset = 0,
) -> Response[LeagueList]:
    """The leagues that the request may read, by id."""
    asked = access.reading_grant(request), search, offset, limit
    return answer(await asyncio.to_thread(pipeline.leagues, gateway.context, *asked))


@get("/v1/dead-letters", guards=[needs_owner])
async def get_dead_letters(
    gateway: TheGateway,
    limit: SmallLimit = 100,
    cursor: Annotated[
        int | None, QueryParameter(ge=0, le=MAX_INTEGER, description="The last page's `next`.")
    ] = None,
) -> Response[DeadLetterPage]:
    """Rejected events with their reasons, the newest first."""
    read = gateway.senders.submit(dead_letters.page, gateway.context, cursor, limit)
    return answer(await asyncio.wrap_future(read))


@post("/v1/dead-letters/resend", status_code=200, guards=[needs_owner])
async def resend_dead_letters(
    gateway: TheGateway,
    id: Annotated[list[int], QueryParameter(max_items=1000, description="May repeat.")],
    as_new: Annotated[bool, QueryParameter(description="Count them as sent now.")] = False,
) -> Response[ResentList]:
    """Send dead letters again. In deciding which event wins, each counts as when first sent."""
    sending = gateway.senders.submit(dead_letters.resend, gateway.context, id, as_new)
    resent = []
    for letter, parcel in (await asyncio.wrap_future(sending)).items():
        outcome = await gateway.poster.applied(parcel)
        resent.append(Resent(id=letter, **msgspec.structs.asdict(outcome)))
    return answer(ResentList(resent))


@get("/v1/status")
async def get_status(gateway: TheGateway) -> Response[PipelineStatus]:
    """The pipeline's running totals and lag."""
    ask = partial(pipeline.status, gateway.context, gateway.subscribers)
    return answer(await gateway.shared("status", ask))


@get("/metrics", media_type="text/plain", sync_to_thread=True)
def get_metrics() -> Response[str]:
    """This process's metrics, for Prometheus."""
    text = prometheus_client.generate_latest().decode()
    return Response(text, media_type="text/plain; version=0.0.4")


@get("/healthz")
async def get_health() -> Response[Health]:
    """Whether the process answers at all."""
    return answer(Health())


@get("/readyz")
async def get_readiness(gateway: TheGateway) -> Response[Health]:
    """Whether the process reaches its servers and makes progress."""
    if problems := await gateway.shared("problems", gateway.context.problems):
        raise UnavailableError(f"Not ready: {'; '.join(problems)}.")
    return answer(Health())
