"""From a request's body to records on the log, and what became of them."""

import asyncio
import json
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
from litestar import Request
from litestar.exceptions import ClientException
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from msgspec import UNSET

from rankwire.answers.responses import Accepted, Rejection
from rankwire.columns import json_text
from rankwire.columns.arrays import Ints
from rankwire.columns.lines import count_lines, filled_lines
from rankwire.league.events import INDEX_BITS, TeamEvent
from rankwire.league.games import Batch
from rankwire.limits import MAX_ELEMENTS, MAX_LISTED_REJECTS
from rankwire.wire.decoding import Decoded, decode_at
from rankwire.wire.parsing import Reject
from rankwire_services.gateway.state import Gateway
from rankwire_services.log.dead_letters import Facts, dead_letters, stamp_text
from rankwire_services.log.messages import RECEIPT_HEADER, STAMPS_HEADER, arrays
from rankwire_services.log.protocol import Outgoing, Topic
from rankwire_services.runtime import metrics
from rankwire_services.runtime.context import Context
from rankwire_services.tokens import OWNER, Grant

MAX_BODY_BYTES = 16 << 20

_DOCUMENT = re.compile(rb"\s*(\[|\{[ \t\r]*\n)")

FirstStamps = Callable[[str | None, Ints], Ints]
"""For a body that is sent again: given a league and its events' places, the stamps to give them."""


@dataclass(frozen=True, slots=True)
class Posted:
    """A body that the log now holds."""

    answer: Accepted
    records: dict[tuple[int, int], Ints]
    """By partition and offset, the place in the body of each of the record's events."""
    batches: dict[str, Batch]
    """By league, the events that were sent."""
    forbidden: bool
    """Whether some event was rejected because the token may not send it."""
    notices: int = -1
    """The count of `Receipts.notices` before it was sent, if that is known."""

    def games(self) -> list[tuple[str, str]]:
        """Each game's league and id, once, in the order of the body."""
        found: list[tuple[int, str, str]] = []
        for league, batch in self.batches.items():
            ids = batch.games.ids.take(batch.games.rows["game"]).tolist()
            found += zip(batch.games.rows["position"].tolist(), repeat(league), ids)
        return list(dict.fromkeys((league, game) for _, league, game in sorted(found)))


async def body_of(request: Request[Any, Any, Any]) -> bytes:
    """For a route whose `request_max_body_size` is MAX_BODY_BYTES."""
    if request.headers.get("content-encoding", "identity") != "identity":
        raise ClientException("Send the body without a Content-Encoding.", status_code=415)
    try:
        return await request.body()
    except RequestEntityTooLarge:
        detail = f"A body holds at most {MAX_BODY_BYTES >> 20} MB. Send it in parts."
        raise ClientException(detail, status_code=413) from None


async def send(gateway: Gateway, body: bytes, **options: Any) -> Posted:
    """As `post`, on one of the threads for the log."""
    notices = gateway.receipts.notices
    sending = gateway.senders.submit(post, gateway.context, body, **options)
    return replace(await asyncio.wrap_future(sending), notices=notices)


def post(
    context: Context,
    body: bytes,
    *,
    lines: bool,
    receipts: bool,
    grant: Grant = OWNER,
    first_stamps: FirstStamps | None = None,
) -> Posted:
    """Send the valid events to the log, and the others to the dead letters. Blocks.

    `lines` says that the body was declared to be JSON Lines.
    """
    values = _values(body, lines)
    decoded = decode_at(values, time.time())
    forbidden = not grant.owner and _reject_forbidden(decoded, grant)
    records, places = [], []
    for league, batch in decoded.batches.items():
        positions, shard = np.sort(batch.stamps()[:, 1]), context.store.shard_of(league)
        for part, array in arrays(decoded.originals(positions)):
            places.append(positions[part] >> INDEX_BITS if len(values) > 1 else positions[part])
            headers = {RECEIPT_HEADER: b"1"} if receipts else {}
            if first_stamps:
                headers[STAMPS_HEADER] = first_stamps(league, places[-1]).astype("<i8").tobytes()
            records.append(Outgoing(Topic.EVENTS, shard, league.encode(), array, headers))

    def place(reject: Reject) -> int:
        return reject.record if len(values) > 1 else reject.index or 0

    def rejection(reject: Reject) -> Rejection:
        within = f"element {reject.index}: " * (len(values) > 1 and reject.index is not None)
        return Rejection(place(reject), within + reject.reason)

    def facts(reject: Reject) -> Facts:
        stamp = first_stamps and stamp_text(first_stamps(None, np.array([place(reject)]))[0])
        # If the owner sends the letter again, it must still do no more than its token could.
        scope = {} if grant.owner else {"leagues": grant.leagues, "teams": grant.teams or None}
        return {"index": place(reject), "stamp": stamp, **scope}

    # The letters go first. Their time is then no later than that of a correction in the same body.
    context.log.send(list(dead_letters(decoded, decoded.rejects, None, facts)))
    metrics.EVENTS["rejected"].inc(len(decoded.rejects))
    sent = zip(records, context.log.send(records), places, strict=True)
    listed = list(map(rejection, decoded.rejects[:MAX_LISTED_REJECTS]))
    return Posted(
        Accepted(sum(map(len, places)), listed, len(decoded.rejects) - len(listed) or UNSET),
        {(record.partition, offset): where for record, offset, where in sent},
        decoded.batches,
        forbidden,
    )


def _reject_forbidden(decoded: Decoded, grant: Grant) -> bool:
    """Take out the events that a league token may not send. Return whether there were any."""
    rejected, kinds = len(decoded.rejects), "games and team events" if grant.teams else "games"
    reason = f"the token may send only {kinds}, and only to {grant.leagues}"
    for league, batch in list(decoded.batches.items()):
        kept = Batch()
        if grant.covers(league):
            teams = (each for each in batch.directives if isinstance(each[1], TeamEvent))
            kept = Batch(batch.games, list(teams) if grant.teams else [])
        if len(kept) < len(batch):
            decoded.reject(np.setdiff1d(batch.stamps()[:, 1], kept.stamps()[:, 1]), reason)
            decoded.batches[league] = kept
        if not len(kept):
            del decoded.batches[league]
    decoded.rejects.sort(key=lambda reject: (reject.record, reject.index or 0))
    return len(decoded.rejects) > rejected


async def applied(gateway: Gateway, posted: Posted) -> Accepted:
    """Wait until the processor has applied a body. Raises UnavailableError if it does not."""
    accepted, rejected, repeats, stale = posted.answer.accepted, [*posted.answer.rejected], 0, 0
    for record, receipt in (await gateway.receipts.of(posted.records, posted.notices)).items():
        places = posted.records[record]
        rejected += [Rejection(int(places[at]), why) for at, why in receipt.rejected.items()]
        accepted -= len(receipt.rejected)
        repeats, stale = repeats + receipt.repeats, stale + receipt.stale
    for league, batch in posted.batches.items():
        if batch.directives:
            gateway.doubt(league)
    listed = sorted(rejected, key=lambda each: each.index)[:MAX_LISTED_REJECTS]
    unlisted = (posted.answer.unlisted or 0) + len(rejected) - len(listed)
    return Accepted(accepted, listed, unlisted or UNSET, repeats, stale)


def _values(body: bytes, lines: bool) -> Sequence[bytes]:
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
