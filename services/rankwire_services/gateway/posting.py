"""From a request's body to records on the log, and what became of them."""

import asyncio
import json
import re
import time
from dataclasses import dataclass

import msgspec
import numpy as np
from litestar.exceptions import ClientException

from rankwire.decoding import decode_at
from rankwire.events import INDEX_BITS
from rankwire.limits import MAX_ELEMENTS
from rankwire.ratings.arrays import Ints
from rankwire_services.gateway.commits import Commits
from rankwire_services.gateway.problems import UnavailableError
from rankwire_services.gateway.responses import Accepted, Rejection
from rankwire_services.log.messages import RECEIPT_HEADER, arrays, dead_letter
from rankwire_services.log.protocol import Outgoing, Topic
from rankwire_services.runtime import metrics
from rankwire_services.runtime.context import Context

MAX_BODY_BYTES = 16 << 20
WAIT_SECONDS = 120

_DOCUMENT = re.compile(rb"\s*(\[|\{[ \t\r]*\n)")
_split_values = msgspec.json.Decoder(msgspec.Raw).decode_lines


@dataclass(frozen=True, slots=True)
class Posted:
    """A body that the log now holds."""

    answer: Accepted
    records: dict[tuple[int, int], Ints]
    """By partition and offset, the place in the body of each of the record's events."""


def post(context: Context, body: bytes, *, lines: bool, receipts: bool) -> Posted:
    """Send the valid events to the log, and the others to the dead letters. Blocks.

    `lines` says that the body was declared to be JSON Lines.
    """
    values = _values(body, lines)
    decoded = decode_at(values, time.time())
    headers = {RECEIPT_HEADER: b"1"} if receipts else None
    records, places = [], []
    for league, batch in decoded.batches.items():
        positions, shard = np.sort(batch.stamps()[:, 1]), context.store.shard_of(league)
        for part, array in arrays(decoded.originals(positions)):
            records.append(Outgoing(Topic.EVENTS, shard, league.encode(), array, headers))
            places.append(positions[part] >> INDEX_BITS if len(values) > 1 else positions[part])

    rejected, letters = [], []
    for reject in decoded.rejects:
        index, reason = reject.record if len(values) > 1 else reject.index or 0, reject.reason
        if len(values) > 1 and reject.index is not None:
            reason = f"element {reject.index}: {reason}"
        rejected.append(Rejection(index, reason))
        letters.append(dead_letter(decoded, reject, None, index=index))

    offsets = context.log.send([*records, *letters])
    metrics.EVENTS["rejected"].inc(len(letters))
    sent = zip(records, offsets, places, strict=False)
    return Posted(
        Accepted(sum(map(len, places)), rejected),
        {(record.partition, offset): where for record, offset, where in sent},
    )


async def applied(context: Context, commits: Commits, posted: Posted) -> Accepted:
    """Wait until the processor has applied a body. Raises UnavailableError if it does not."""
    accepted, rejected, repeats, stale = posted.answer.accepted, [*posted.answer.rejected], 0, 0
    waiting, deadline = list(posted.records), time.monotonic() + WAIT_SECONDS
    while waiting:
        committed = commits.shards[waiting[-1][0]].next
        receipts = await asyncio.to_thread(context.store.receipts, waiting)
        for record, receipt in zip(waiting, receipts, strict=True):
            if receipt:
                places = posted.records[record]
                rejected += [
                    Rejection(int(places[at]), why) for at, why in receipt.rejected.items()
                ]
                accepted -= len(receipt.rejected)
                repeats, stale = repeats + receipt.repeats, stale + receipt.stale
        waiting = [record for record, found in zip(waiting, receipts, strict=True) if not found]
        if waiting and (context.stopping.is_set() or time.monotonic() > deadline):
            raise UnavailableError(
                "The log holds the events, but no processor has applied them yet. "
                "It is safe to send them again."
            )
        if not receipts[-1]:
            await committed.wait()
    return Accepted(accepted, sorted(rejected, key=lambda each: each.index), repeats, stale)


def _values(body: bytes, lines: bool) -> list[bytes]:
    """The body's JSON values, however they are laid out; or its lines, if some are broken."""
    encoding = json.detect_encoding(body)
    if encoding != "utf-8":
        try:
            body = body.decode(encoding, "surrogateescape").encode("utf-8", "surrogateescape")
        except UnicodeError:
            raise ClientException("The body is not UTF-8.") from None
    try:
        values: list[bytes] = _split_values(body)  # type: ignore[assignment]
    except (msgspec.DecodeError, RecursionError):
        values = list(filter(bytes.strip, body.splitlines()))
        # The lines of one broken document are not events, even those that look like one.
        if not lines and _DOCUMENT.match(body):
            values = [body]
    if not values:
        raise ClientException("The body is empty. Send an event, an array or JSON Lines.")
    if len(values) > MAX_ELEMENTS:
        raise ClientException(f"A body holds at most {MAX_ELEMENTS:,} events.", status_code=413)
    return list(map(bytes, values))
