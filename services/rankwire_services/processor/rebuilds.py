"""Asks the workers to rebuild each league whose published rankings are not of its version.

What is published is read from the rankings topic itself. So a request that was lost is made
again, and so is a ranking that a thawed worker overwrote with an older one. Requests
are not repeated while they wait, however far behind the workers are.
"""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import msgspec

from rankwire.methods.registry import METHODS
from rankwire_services.log.messages import Rebuild
from rankwire_services.log.protocol import Log, Outgoing, Topic
from rankwire_services.runtime import metrics

_RETRY_SECONDS = 3.0
_READ_SECONDS = 0.5
# The version precedes the rankings, which need not be parsed.
_VERSION = re.compile(rb'"version":\s*(\d+)')


class Version(NamedTuple):
    league: str
    shard: int
    version: int
    methods: tuple[str, ...]
    """Those that should be published: none for a deleted league."""


@dataclass(slots=True)
class _Published:
    versions: dict[str, int | None] = field(default_factory=dict)
    """By method. None for a tombstone."""
    offset: int = -1


@dataclass(frozen=True, slots=True)
class _Moment:
    version: int
    time: float


@dataclass(slots=True)
class _Request:
    version: int
    time: float
    offset: int = -1
    """Where it stands in its shard's partition of the requests."""
    is_taken: bool = False
    """Whether a worker was seen to have finished with it."""


class Rebuilds:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._rankings = log.follow(Topic.RANKINGS)
        self._caught_up = False
        self._published: dict[str, _Published] = {}
        self._requested: dict[str, _Request] = {}
        self._sent_at: dict[int, float] = {}
        """When each shard last got a request."""
        self._waiting: dict[str, _Moment] = {}
        """Each league's oldest change that is not yet published."""

    def request(self, leagues: Iterable[Version]) -> None:
        """Take `leagues` after `read`, or a newer ranking would pass for a wrong one."""
        if not self._caught_up:
            return
        now, leagues = time.monotonic(), list(leagues)
        queued = cache(
            lambda: self._log.unread(Topic.REBUILDS, "worker", {n for _, n, *_ in leagues})
        )
        waiting, requested, new, records = {}, {}, [], []
        for league, shard, version, methods in leagues:
            published = self._published.get(league) or _Published()
            shown = [published.versions.get(method) for method in methods]
            retired = [
                name
                for name, held in published.versions.items()
                if held is not None and name not in methods
            ]
            if not retired and all(each == version for each in shown):
                continue
            moment, reached = _Moment(version, now), min((each or 0 for each in shown), default=0)
            oldest = self._waiting.get(league, moment)
            waiting[league] = moment if reached >= oldest.version else oldest
            last = self._requested.get(league)
            if last and last.version != version and reached >= last.version:
                last = None  # It was answered, and the league has moved on since.
            elif last and (last.version != version or now - last.time > _RETRY_SECONDS):
                # A worker's commit can be lost, and only a further request brings another. So a
                # shard gets one now and then, even if its requests all seem to be waiting.
                is_quiet = now - self._sent_at.get(shard, 0) > _RETRY_SECONDS
                if is_quiet or last.is_taken:
                    last = None
                else:  # Its answer may have come since `read`, so it gets one more turn.
                    last.is_taken = last.offset not in queued()[shard]
            if not last:
                self._sent_at[shard] = now
                new.append(last := _Request(version, now))
                rebuild = msgspec.json.encode(Rebuild(version, published.offset, retired))
                records.append(Outgoing(Topic.REBUILDS, shard, league.encode(), rebuild))
            requested[league] = last
        self._waiting = waiting
        metrics.UNPUBLISHED.set(now - min((each.time for each in waiting.values()), default=now))
        for request, offset in zip(new, self._log.send(records), strict=True):
            request.offset = offset
        self._requested = requested

    def close(self) -> None:
        self._rankings.close()

    def read(self) -> None:
        """Take in what has been published."""
        deadline = time.monotonic() + _READ_SECONDS
        while True:
            fetch = self._rankings.fetch(0 if self._caught_up else 0.02)
            for records in fetch.records:
                for place, value in enumerate(records.values):
                    key = (records.key(place) or b"").decode(errors="replace")
                    league, _, method = key.partition("/")
                    published = self._published.setdefault(league, _Published())
                    found = _VERSION.search(value)
                    if method in METHODS:
                        published.versions[method] = int(found[1]) if found else None
                    published.offset = int(records.offsets[place])
            self._caught_up |= not fetch.backlog
            if (self._caught_up and not fetch.records) or time.monotonic() > deadline:
                return
