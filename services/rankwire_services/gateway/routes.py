"""The routes that are about no one league. Their docstrings go into the OpenAPI document."""

import asyncio
from functools import partial
from typing import Annotated, Any

import msgspec
import prometheus_client
from litestar import Request, Response, get, post
from litestar.exceptions import ClientException
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from litestar.params import QueryParameter

from rankwire.answers.responses import (
    Accepted,
    DeadLetterPage,
    Health,
    LeagueList,
    PipelineStatus,
    Resent,
    ResentList,
)
from rankwire.errors import UnavailableError
from rankwire_services.gateway import dead_letters, pipeline, posting
from rankwire_services.gateway.access import needs_token
from rankwire_services.gateway.parameters import (
    MAX_INTEGER,
    Limit,
    Offset,
    Search,
    SmallLimit,
    TheGateway,
    answer,
)
from rankwire_services.gateway.problems import problem


@post(
    "/v1/events",
    status_code=202,
    guards=[needs_token],
    request_max_body_size=posting.MAX_BODY_BYTES,
)
async def post_events(
    gateway: TheGateway,
    request: Request[Any, Any, Any],
    wait: Annotated[bool, QueryParameter(description="Answer 200 once they are applied.")] = False,
) -> Response[Accepted]:
    """Take an event, an array of events or JSON Lines. 202 means that the log holds them."""
    media_type = request.content_type[0].lower()
    # Another site's page can send a form or plain text without asking first, but not JSON.
    if "json" not in media_type or not media_type.startswith("application/"):
        detail = "Content-Type must be application/json or application/x-ndjson."
        raise ClientException(detail, status_code=415)
    if request.headers.get("content-encoding", "identity") != "identity":
        raise ClientException("Send the body without a Content-Encoding.", status_code=415)
    try:
        body = await request.body()
    except RequestEntityTooLarge:
        detail = f"A body holds at most {posting.MAX_BODY_BYTES >> 20} MB. Send it in parts."
        raise ClientException(detail, status_code=413) from None

    lines = media_type != "application/json"
    send = partial(posting.post, gateway.context, body, lines=lines, receipts=wait)
    posted = await asyncio.wrap_future(gateway.senders.submit(send))
    outcome = posted.answer
    if wait:
        outcome = await posting.applied(gateway.context, gateway.commits, posted)
    if outcome.rejected and not outcome.accepted:
        detail = f"Every event was rejected. The first: {outcome.rejected[0].reason}"
        return problem(
            422, detail, accepted=0, rejected=outcome.rejected, unlisted=outcome.unlisted
        )
    return answer(outcome, 200 if wait else 202)


@get("/v1/leagues")
async def get_leagues(
    gateway: TheGateway, search: Search = "", limit: Limit = 10_000, offset: Offset = 0
) -> Response[LeagueList]:
    """The leagues, by id."""
    return answer(await asyncio.to_thread(pipeline.leagues, gateway.context, search, offset, limit))


@get("/v1/dead-letters", guards=[needs_token])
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


@post("/v1/dead-letters/resend", status_code=200, guards=[needs_token])
async def resend_dead_letters(
    gateway: TheGateway,
    id: Annotated[list[int], QueryParameter(max_items=1000, description="May repeat.")],
    as_new: Annotated[bool, QueryParameter(description="Count them as sent now.")] = False,
) -> Response[ResentList]:
    """Send dead letters again. In deciding which event wins, each counts as when first sent."""
    sending = gateway.senders.submit(dead_letters.resend, gateway.context, id, as_new)
    resent = []
    for letter, posted in (await asyncio.wrap_future(sending)).items():
        outcome = await posting.applied(gateway.context, gateway.commits, posted)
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
