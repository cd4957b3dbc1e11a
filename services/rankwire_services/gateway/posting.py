"""Sending bodies to the log, and waiting for what the processor makes of them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import Any

from msgspec import UNSET

from rankwire.answers.responses import Accepted, Rejection
from rankwire.limits import MAX_LISTED_REJECTS
from rankwire_services.gateway import parcels
from rankwire_services.gateway.gathering import Gathering
from rankwire_services.gateway.parcels import Parcel
from rankwire_services.gateway.receipts import Receipts
from rankwire_services.runtime.context import Context

_BUSY_POSTS = 2
"""With this many others under way, a gateway is busy. One sender alone is never kept waiting."""
_GATHER_SECONDS = 0.015
"""About what a post takes anyway on a busy gateway."""
_SMALL_BYTES = 16 << 10
"""A larger body is a batch of its own, and reading it would hold up the others."""


class Poster:
    """For the event loop's thread only."""

    def __init__(self, context: Context, threads: Executor, doubt: Callable[[str], None]) -> None:
        """`doubt` is called with each league in which an applied body may have hidden a team."""
        self.receipts = Receipts(context)
        self._context, self._threads, self._doubt = context, threads, doubt
        self._small_bodies = Gathering(self._send_all)
        self._sending = 0
        """How many sends are on their way to the log. Bodies that go together count as one."""

    async def send(self, body: bytes, **options: Any) -> Parcel:
        """Return once the log holds the body. `options` are those of `parcels.read`.

        A busy gateway sends small bodies together. The processor then takes them as one batch,
        which costs it little more than one event, and leaves time for reads.
        """
        read = partial(parcels.read, self._context, body, **options)
        is_busy = self._sending + self.receipts.waiting >= _BUSY_POSTS
        if (is_busy or self._small_bodies.has_begun) and len(body) <= _SMALL_BYTES:
            outcome = await self._small_bodies.join(read, _GATHER_SECONDS)
        else:
            (outcome,) = await self._send_all([read])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def applied(self, parcel: Parcel) -> Accepted:
        """Wait until the processor has applied a body. Raises UnavailableError if it does not."""
        accepted, rejected, repeats, stale = parcel.answer.accepted, [*parcel.answer.rejected], 0, 0
        records = list(
            zip((each.partition for each in parcel.records), parcel.offsets, strict=True)
        )
        receipts = await self.receipts.of(records, parcel.notices)
        for receipt, places in zip(map(receipts.__getitem__, records), parcel.places, strict=True):
            rejected += [Rejection(int(places[at]), why) for at, why in receipt.rejected.items()]
            accepted -= len(receipt.rejected)
            repeats, stale = repeats + receipt.repeats, stale + receipt.stale
        for league, batch in parcel.batches.items():
            if batch.directives:
                self._doubt(league)
        listed = sorted(rejected, key=lambda each: each.index)[:MAX_LISTED_REJECTS]
        unlisted = (parcel.answer.unlisted or 0) + len(rejected) - len(listed)
        return Accepted(accepted, listed, unlisted or UNSET, repeats, stale)

    async def _send_all(self, reads: list[Callable[[], Parcel]]) -> list[Parcel | Exception]:
        notices = self.receipts.notices

        def outcome_of(read: Callable[[], Parcel]) -> Parcel | Exception:
            try:
                parcel = read()
            except Exception as error:  # One body's fault must not fail the others.
                return error
            parcel.notices = notices
            return parcel

        def send_all() -> list[Parcel | Exception]:
            outcomes = list(map(outcome_of, reads))
            parcels.deliver(self._context, [each for each in outcomes if isinstance(each, Parcel)])
            return outcomes

        self._sending += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, send_all)
        finally:
            self._sending -= 1
