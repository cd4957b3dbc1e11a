"""Reading a request's body, and cutting it into JSON values."""

import json
import re
from collections.abc import Sequence
from typing import Any

from litestar import Request
from litestar.exceptions import ClientException
from litestar.exceptions.http_exceptions import RequestEntityTooLarge

from rankwire.columns import json_text
from rankwire.columns.lines import count_lines, filled_lines
from rankwire.limits import MAX_ELEMENTS

MAX_BODY_BYTES = 16 << 20

_DOCUMENT = re.compile(rb"\s*(\[|\{[ \t\r]*\n)")


async def body_of(request: Request[Any, Any, Any]) -> bytes:
    """For a route whose `request_max_body_size` is MAX_BODY_BYTES."""
    if request.headers.get("content-encoding", "identity") != "identity":
        raise ClientException("Send the body without a Content-Encoding.", status_code=415)
    try:
        return await request.body()
    except RequestEntityTooLarge:
        detail = f"A body holds at most {MAX_BODY_BYTES >> 20} MB. Send it in parts."
        raise ClientException(detail, status_code=413) from None


def values_of(body: bytes, lines: bool) -> Sequence[bytes]:
    """The body's JSON values, however they are laid out; or its lines, if some are broken."""
    try:  # Bytes that are not UTF-8 are carried through, so that they spoil only their own event.
        text = body.decode(json.detect_encoding(body), "surrogateescape")
        body = text.encode("utf-8", "surrogateescape")
    except UnicodeError:
        raise ClientException("The body is not UTF-8.") from None
    _check_count(json_text.measure(body).events if len(body) > MAX_ELEMENTS else 0)
    try:
        values = list(map(bytes, json_text.values(body)))
        _check_count(len(values))
    except json_text.MALFORMED:
        # The lines of one broken document are not events, even those that look like one.
        if not lines and _DOCUMENT.match(body):
            return [body]
        body = body if b"\n" in body else body.replace(b"\r", b"\n")
        _check_count(count_lines(body)[0])
        values = list(filled_lines(body)[0])
        arrays = [line for line in values if line.lstrip().startswith(b"[")]
        in_arrays = sum(json_text.measure(array).events for array in arrays)
        _check_count(len(values) - len(arrays) + in_arrays)
    if not values:
        raise ClientException("The body is empty. Send an event, an array or JSON Lines.")
    return values


def _check_count(events: int) -> None:
    if events > MAX_ELEMENTS:
        detail = f"A body holds at most {MAX_ELEMENTS:,} events. Send it in parts."
        raise ClientException(detail, status_code=413)
