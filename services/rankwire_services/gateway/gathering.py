"""Doing one piece of work for many requests, where ten cost little more than one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Gathering(Generic[Item, Outcome]):
    """For the event loop's thread only."""

    def __init__(self, work: Callable[[list[Item]], Awaitable[Sequence[Outcome]]]) -> None:
        """`work` returns an outcome for each item. What it raises, all its callers raise."""
        self._work = work
        self._items: list[Item] = []
        self._next: asyncio.Task[Sequence[Outcome]] | None = None

    async def join(self, item: Item, seconds: float = 0) -> Outcome:
        """The first to come waits `seconds` for others. With 0, only those that are ready join."""
        self._next = self._next or asyncio.create_task(self._run(seconds))
        place = len(self._items)
        self._items.append(item)
        return (await asyncio.shield(self._next))[place]

    async def _run(self, seconds: float) -> Sequence[Outcome]:
        if seconds:
            await asyncio.sleep(seconds)
        items, self._items, self._next = self._items, [], None
        return await self._work(items)
