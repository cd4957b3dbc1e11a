"""A league's stored events from the gateway, and changes to it."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, pairwise

import numpy as np

from rankwire.columns.lines import filled_lines
from rankwire.columns.times import NO_TIME, SECOND
from rankwire.errors import NotFoundError
from rankwire.feeding.mirror import Changes, Mirror
from rankwire.league.games import Batch, Games
from rankwire.readers.report import EXAMPLES, counted
from rankwire.wire.encoding import blocks, read_export
from rankwire_services.cli import client
from rankwire_services.cli.output import tell
from rankwire_services.cli.progress import progress

_READ_BYTES = 4_000_000
_BODIES_AHEAD = 100
"""How far feeding may run ahead of the processor. The gateway waits for only two minutes."""
_LONGEST_SLEEP = 3600
_PATIENCE_SECONDS = 10
_WAITING = (
    "Still waiting for the events to be applied. The first run after an install compiles for up "
    "to a minute. If this is not one, is a processor running?"
)
_TICK_SECONDS = 0.05
"""Games that are due this close together go in one request."""


def fetch_mirror(league: str) -> Mirror:
    with progress(f"Fetching {league}"):
        return Mirror(league, _stored(league))


def _stored(league: str) -> Iterator[Batch]:
    with suppress(NotFoundError):
        parts = client.gateway().download(client.league_path(league, "export"), _READ_BYTES)
        yield from read_export(parts, time.time())


@dataclass
class Sender:
    league: str
    rejected: list[str] = field(default_factory=list)
    _unlisted: int = 0

    def send(self, changes: Changes, speed: float | None = None) -> None:
        """Return once all is applied. With `speed`, games go as their times come round."""
        directives = changes.directives
        with progress(f"Feeding {self.league}", len(directives) + len(changes.games)) as bar:
            for games in _in_time(changes.games, speed) if speed else [changes.games]:
                bodies = chain(_ahead(blocks(self.league, directives, games)), [b""])
                for count, (body, following) in enumerate(pairwise(bodies), 1):
                    # A league's events are applied in order, so the last stands for them all.
                    bar.done += self._post(body, wait=not following or not count % _BODIES_AHEAD)
                directives = []
        for reason in self.rejected[:EXAMPLES]:
            tell(f"The gateway rejected {reason}")
        if len(self.rejected) > EXAMPLES:
            tell(f"It rejected {counted(len(self.rejected) + self._unlisted, 'event')} in all.")

    def _post(self, body: bytes, *, wait: bool) -> int:
        """Return how many events the gateway took."""
        reminder = threading.Timer(_PATIENCE_SECONDS, tell, [_WAITING])
        reminder.start()
        try:
            receipt = client.post_events(body, wait=wait)
        finally:
            reminder.cancel()
        self._unlisted += receipt.get("unlisted", 0)
        events = filled_lines(body)[0] if receipt["rejected"] else ()
        for each in receipt["rejected"]:
            self.rejected.append(f"{events[each['index']].decode():.200}: {each['reason']}")
        return int(receipt["accepted"])


def _ahead(bodies: Iterator[bytes]) -> Iterator[bytes]:
    """Encode each body on another thread, while the gateway is taking the one before."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, bodies, b"")
        while body := coming.result():
            coming = thread.submit(next, bodies, b"")
            yield body


def _in_time(games: Games, speed: float) -> Iterator[Games]:
    """Yield the games in the order of play, each once its time has come at this speed."""
    yield games.take(np.arange(0))  # Whatever goes before the games need not wait for them.
    games = games.take(np.lexsort((games.rows["sequence"], games.rows["played_at"])))
    times = games.rows["played_at"].astype(np.float64)
    dated = times[games.rows["played_at"] != NO_TIME]
    due = np.maximum(times - (dated[0] if len(dated) else 0), 0) / SECOND / speed
    began, start = time.monotonic(), 0
    while start < len(games):
        time.sleep(min(max(0, began + due[start] - time.monotonic()), _LONGEST_SLEEP))
        stop = int(np.searchsorted(due, time.monotonic() - began + _TICK_SECONDS, "right"))
        yield games.take(np.arange(start, stop))
        start = stop
