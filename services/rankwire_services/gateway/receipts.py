"""Waiting for the processor's receipts. All requests that wait share each call to Redis."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field

from rankwire.errors import UnavailableError
from rankwire_services.runtime.context import Context
from rankwire_services.store.layout import Receipt

WAIT_SECONDS = 120
_AT_ONCE = 500
"""Of one request's records, so that a body for thousands of leagues holds up no other."""
_NOT_APPLIED = (
    "The log holds the events, but no processor has applied them yet. "
    "It is safe to send them again."
)

Record = tuple[int, int]
"""A partition and an offset."""


@dataclass(eq=False)
class _Waiter:
    pending: list[Record]
    done: asyncio.Future[None]
    found: dict[Record, Receipt] = field(default_factory=dict)


class Receipts:
    """For the event loop's thread only."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.notices = 0
        """How often `notice` has been called."""
        self._waiters: set[_Waiter] = set()
        self._is_due = asyncio.Event()
        self._poller: asyncio.Task[None] | None = None

    @property
    def waiting(self) -> int:
        """How many requests wait for receipts."""
        return len(self._waiters)

    def notice(self) -> None:
        """Call this whenever a shard may have committed."""
        self.notices += 1
        if self._waiters:
            self._is_due.set()

    async def of(self, records: Collection[Record], notices: int) -> dict[Record, Receipt]:
        """`notices` is the count from before the records were sent. Until it moves, none is there.

        Raises UnavailableError if they are not applied in time.
        """
        waiter = _Waiter(list(records), asyncio.get_running_loop().create_future())
        if not records:
            return waiter.found
        self._waiters.add(waiter)
        self._poller = self._poller or asyncio.create_task(self._poll())
        if notices != self.notices:
            self._is_due.set()
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                await waiter.done
        except TimeoutError:
            raise UnavailableError(_NOT_APPLIED) from None
        finally:
            self._waiters.remove(waiter)
        return waiter.found

    async def _poll(self) -> None:
        while True:
            await self._is_due.wait()
            self._is_due.clear()
            waiters = [each for each in self._waiters if not each.done.done()]
            try:
                await self._look_for(waiters)
            except Exception as error:  # Each request reports it.
                for waiter in (each for each in waiters if not each.done.done()):
                    waiter.done.set_exception(error)

    async def _look_for(self, waiters: list[_Waiter]) -> None:
        asked = [record for waiter in waiters for record in waiter.pending[:_AT_ONCE]]
        replies = await asyncio.to_thread(self._context.store.receipts, asked) if asked else []
        found = {record: reply for record, reply in zip(asked, replies, strict=True) if reply}
        for waiter in waiters:
            first = waiter.pending[:_AT_ONCE]
            waiter.found |= {record: found[record] for record in first if record in found}
            waiter.pending[:_AT_ONCE] = missing = [each for each in first if each not in found]
            if not waiter.pending and not waiter.done.done():
                waiter.done.set_result(None)
            elif not missing:
                self._is_due.set()
        if self._context.stopping.is_set():
            raise UnavailableError(_NOT_APPLIED)
