"""Sending bodies to the log, and waiting for what the processor makes of them."""

import asyncio
import time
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

_MOST_GATHER_SECONDS = 0.015
"""The longest that a post waits for others, however slow the processor is."""
_SMALL_BYTES = 16 << 10
"""A larger body is a batch of its own, and reading it would hold up the others."""


class Poster:
    """For the event loop's thread only."""

    def __init__(self, context: Context, threads: Executor, doubt: Callable[[str], None]) -> None:
        """`doubt` is called with each league in which an applied body may have hidden a team."""
        self.receipts = Receipts(context)
        self._context, self._threads, self._doubt = context, threads, doubt
        self._small_bodies = Gathering(self._send_all)
        self._applying_seconds = 0.0
        """How long the latest post waited for the processor."""

    async def send(self, body: bytes, **options: Any) -> Parcel:
        """Return once the log holds the body. `options` are those of `parcels.read`.

        While other posts wait for the processor, small bodies gather for as long as it last took.
        It then takes them as one batch, which costs little more than one event.
        """
        read = partial(parcels.read, self._context, body, **options)
        if len(body) <= _SMALL_BYTES:
            seconds = min(self._applying_seconds, _MOST_GATHER_SECONDS)
            outcome = await self._small_bodies.join(read, seconds if self.receipts.waiting else 0)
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
        started = time.monotonic()
        receipts = await self.receipts.of(records, parcel.notices)
        self._applying_seconds = time.monotonic() - started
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

        return await asyncio.get_running_loop().run_in_executor(self._threads, send_all)
