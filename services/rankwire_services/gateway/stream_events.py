"""What a subscriber is sent, as the bytes of server-sent events."""

from functools import partial
from itertools import accumulate
from typing import Any

import msgspec
import orjson

from rankwire.answers.games import describe_games
from rankwire.ratings.changes import Changes
from rankwire_services.gateway.copies import Copy
from rankwire_services.log.messages import Update
from rankwire_services.store.replica import Synced

MAX_GAMES = 1000
"""Where more change at once, subscribers are told to reload instead."""
_RANKING_END = b"]}\n\n"


class RankingEvents:
    """The top of one ranking, encoded once, and then cut to each subscriber's limit."""

    def __init__(self, document: dict[str, Any], limit: int) -> None:
        """`document` must list the top `limit` teams."""
        self._limit = limit
        entries = list(map(orjson.dumps, document["rankings"]))
        self._event = _event("ranking", document["version"], document)
        sizes = list(accumulate(len(entry) + 1 for entry in entries))  # Each with its comma.
        start = len(self._event) - len(_RANKING_END) - max(sizes, default=0)
        self._ends = [start + size for size in sizes]
        self.version: int = document["version"]
        self.source: object = None
        """What it was made from, if it may be used again."""

    def cut(self, limit: int) -> bytes | None:
        """The event for a subscriber with this limit, or None if too few teams were encoded."""
        if limit < len(self._ends):
            return self._event[: self._ends[limit - 1]] + _RANKING_END
        return self._event if limit <= self._limit else None


def step_events(copy: Copy, previous: int, synced: Synced, changes: Changes) -> bytes:
    """The `game` events of one sync, then its `update`.

    Only the update has the new version as its id, so that a stream cut before it loses no game.
    """
    league, events = copy.league, []
    update = Update(league.id, previous, league.version, None)
    if (games := synced.games(MAX_GAMES)) is not None:
        changed = describe_games(league, games, partial(copy.forecaster, fresh=False))
        source = {"league": league.id, "version": league.version}
        events = [_event("game", previous, source | msgspec.to_builtins(game)) for game in changed]
        update.carry(changes)
    return b"".join([*events, _event("update", league.version, msgspec.to_builtins(update))])


def _event(name: str, version: int, data: Any) -> bytes:
    return b"event: %b\nid: %d\ndata: %b\n\n" % (name.encode(), version, orjson.dumps(data))
