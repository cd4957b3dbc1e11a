"""The routes by which an owner runs a league. Their docstrings go into the OpenAPI document."""

import asyncio
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal

import segno
from litestar import Response, post
from litestar.di import NamedDependency, Provide
from litestar.exceptions import ClientException
from litestar.params import QueryParameter, SkipValidation

from rankwire.answers.responses import FileReport, Link
from rankwire.errors import NotFoundError
from rankwire_services import tokens
from rankwire_services.gateway.access import expiry_of, needs_owner
from rankwire_services.gateway.bodies import MAX_BODY_BYTES, body_of
from rankwire_services.gateway.parameters import TheCopy, TheGateway, TheRequest, answer

FILE_TYPE = "application/octet-stream"
MAX_UNPACKED_BYTES = 128 << 20
_Plan = tuple[FileReport, Iterator[bytes]]
_ThePlan = NamedDependency[SkipValidation[_Plan]]


@post("/link", status_code=200, guards=[needs_owner])
async def make_link(
    gateway: TheGateway,
    copy: TheCopy,
    base: Annotated[
        str,
        QueryParameter(
            pattern='^https?://[!"$-~]+$', max_length=500, description="The web page's address."
        ),
    ],
    days: Annotated[
        int, QueryParameter(ge=1, le=tokens.MAX_DAYS, description="How long it lasts.")
    ] = tokens.DEFAULT_DAYS,
) -> Response[Link]:
    """A link, with its QR code, by which members can enter results and nothing else."""
    url, token, grant = f"{base}#/leagues/{copy.id}/enter", None, tokens.NOBODY
    if secret := gateway.context.config.token:
        grant = tokens.grant_for(copy.id, days)
        token = tokens.sign(grant, secret)
        url += f"?token={token}"  # A browser sends no fragment, so no log or referrer holds it.
    code = await asyncio.to_thread(segno.make_qr, url, error="M")
    rows = ["".join(map(str, row)) for row in code.matrix]
    return answer(Link(url, token, expiry_of(grant), rows))


async def _plan(
    gateway: TheGateway,
    request: TheRequest,
    copy: TheCopy,
    name: Annotated[str, QueryParameter(max_length=256, description="For messages.")] = "the file",
    column: Annotated[
        list[str] | None, QueryParameter(description="As ROLE=NAME, such as home=Host. May repeat.")
    ] = None,
    where: Annotated[
        list[str] | None,
        QueryParameter(description="As COLUMN=VALUE: only these rows. May repeat."),
    ] = None,
    partners: Annotated[
        str | None, QueryParameter(max_length=16, description="Between partners in one cell.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, QueryParameter(description="How to read 01/02/2024.")
    ] = None,
    encoding: Annotated[
        str | None, QueryParameter(pattern="^[A-Za-z0-9_-]{1,40}$", description="Such as cp1250.")
    ] = None,
    sheet: Annotated[str | None, QueryParameter(description="A workbook's sheet.")] = None,
    unplayed_zeros: Annotated[bool, QueryParameter(description="0-0 is not yet played.")] = False,
    lacking: Annotated[
        Literal["void", "keep"] | None,
        QueryParameter(description="What becomes of stored games that the file lacks."),
    ] = None,
) -> _Plan:
    if request.content_type[0].lower() != FILE_TYPE:  # Another site's form cannot send this one.
        raise ClientException(f"Content-Type must be {FILE_TYPE}.", status_code=415)
    columns = {role: names[-1] for role, names in _pairs("column", "ROLE=NAME", column).items()}
    kept_rows, data = _pairs("where", "COLUMN=VALUE", where), await body_of(request)

    def read(export: Iterator[bytes]) -> _Plan:
        from rankwire.readers import ReadOptions
        from rankwire_services.gateway import imports

        options = ReadOptions(
            columns=columns,
            where=kept_rows,
            partners=partners,
            date_order=date_order,
            encoding=encoding,
            sheet=sheet,
            unplayed_zeros=unplayed_zeros,
            max_bytes=MAX_UNPACKED_BYTES,
        )
        upload = imports.Upload(name, data, options, lacking)
        return imports.plan(copy.id, export, upload)

    async with gateway.reading_a_file:
        try:
            export = await copy.read(copy.export)
        except NotFoundError:
            export = iter(())
        return await asyncio.to_thread(read, export)


def _pairs(parameter: str, form: str, given: list[str] | None) -> dict[str, list[str]]:
    """Each name's values, from texts of the form NAME=VALUE."""
    pairs: dict[str, list[str]] = {}
    for name, equals, value in (each.partition("=") for each in given or ()):
        if not equals:
            raise ClientException(f"{parameter} is not valid: write it as {form}.")
        pairs.setdefault(name.strip(), []).append(value.strip())
    return pairs


_takes_a_file = partial(
    post,
    status_code=200,
    guards=[needs_owner],
    dependencies={"plan": Provide(_plan)},
    request_max_body_size=MAX_BODY_BYTES,
)


@_takes_a_file("/preview")
async def preview_file(plan: _ThePlan) -> Response[FileReport]:
    """Say how a file of games is read, and what importing it would change. It changes nothing."""
    return answer(plan[0])


@_takes_a_file("/import")
async def import_file(gateway: TheGateway, plan: _ThePlan) -> Response[FileReport]:
    """Send what differs between a file of games and the league. It is safe to repeat."""
    report, bodies = plan
    if report.conflict:
        raise ClientException(report.conflict, status_code=409)
    while body := await asyncio.to_thread(next, bodies, b""):
        parcel = await gateway.poster.send(body, lines=True, receipts=True)
        outcome = await gateway.poster.applied(parcel)
        report.rejected += [each.reason for each in outcome.rejected]
    return answer(report)


HANDLERS = [make_link, preview_file, import_file]
