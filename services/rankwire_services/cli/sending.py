"""A league's stored events from the gateway, and changes to it."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from rankwire.columns.times import NO_TIME, SECOND
from rankwire.errors import NotFoundError
from rankwire.feeding.mirror import Changes, Mirror
from rankwire.league.events import Stamp
from rankwire.league.games import Batch, Games
from rankwire.readers.report import EXAMPLES, counted
from rankwire.wire.decoding import decode_at
from rankwire.wire.encoding import encode
from rankwire_services.cli import client
from rankwire_services.cli.output import tell
from rankwire_services.cli.progress import progress

_BODY_BYTES = 4_000_000
_GAMES_AT_ONCE = 20_000
_LONGEST_SLEEP = 3600
_PATIENCE_SECONDS = 10
_WAITING = "Still waiting for the events to be applied. Is a processor running?"
_TICK_SECONDS = 0.05
"""Games that are due this close together go in one request."""


def fetch_mirror(league: str) -> Mirror:
    with progress(f"Fetching {league}"):
        return Mirror(league, _stored(league))


def _stored(league: str) -> Iterator[Batch]:
    try:
        with client.stream("GET", client.league_path(league, "export")) as response:
            rest = b""
            for block in response.iter_bytes(_BODY_BYTES):
                *lines, rest = (rest + block).split(b"\n")
                yield from decode_at(lines, time.time()).batches.values()
    except NotFoundError:
        return


@dataclass
class Sender:
    league: str
    rejected: list[str] = field(default_factory=list)
    _unlisted: int = 0

    def send(self, changes: Changes, speed: float | None = None) -> None:
        """Return once all is applied. With `speed`, games go as their times come round."""
        self._post(Batch(directives=[(Stamp(0, 0), event) for event in changes.directives]))
        with progress(f"Feeding {self.league}", len(changes.games)) as bar:
            for games in _in_time(changes.games, speed) if speed else [changes.games]:
                for start in range(0, len(games), _GAMES_AT_ONCE):
                    part = games.take(np.arange(start, min(start + _GAMES_AT_ONCE, len(games))))
                    self._post(Batch(part))
                    bar.done += len(part)
        for reason in self.rejected[:EXAMPLES]:
            tell(f"The gateway rejected {reason}")
        if len(self.rejected) > EXAMPLES:
            tell(f"It rejected {counted(len(self.rejected) + self._unlisted, 'event')} in all.")

    def _post(self, batch: Batch) -> None:
        for body in _bodies(encode(self.league, batch)):
            reminder = threading.Timer(_PATIENCE_SECONDS, tell, [_WAITING])
            reminder.start()
            try:
                receipt = client.post_events(body, wait=True)
            finally:
                reminder.cancel()
            self._unlisted += receipt.get("unlisted", 0)
            for each in receipt["rejected"]:
                self.rejected.append(f"{body[each['index']].decode():.200}: {each['reason']}")


def _bodies(events: list[bytes]) -> Iterator[list[bytes]]:
    start = size = 0
    for place, event in enumerate(events):
        if size + len(event) > _BODY_BYTES:
            yield events[start:place]
            start, size = place, 0
        size += len(event) + 1
    if events:
        yield events[start:]


def _in_time(games: Games, speed: float) -> Iterator[Games]:
    """Yield the games in the order of play, each once its time has come at this speed."""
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
