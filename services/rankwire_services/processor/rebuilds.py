"""Asks the workers to rebuild each league whose published rankings are not of its version.

What is published is read from the rankings topic itself. So a request that was lost is made
again, and so is a ranking that a thawed worker overwrote with an older one.
"""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from rankwire.ratings.ranking import METHODS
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
    exists: bool


@dataclass(slots=True)
class _Published:
    versions: dict[str, int | None] = field(default_factory=dict)
    """By method. None for a tombstone."""
    offset: int = -1


@dataclass(frozen=True, slots=True)
class _Moment:
    version: int
    time: float


class Rebuilds:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._rankings = log.follow(Topic.RANKINGS)
        self._caught_up = False
        self._published: dict[str, _Published] = {}
        self._requested: dict[str, _Moment] = {}
        self._waiting: dict[str, _Moment] = {}
        """Each league's oldest change that is not yet published."""

    def request(self, leagues: Iterable[Version]) -> None:
        """Take `leagues` after `read`, or a newer ranking would pass for a wrong one."""
        if not self._caught_up:
            return
        now, requests = time.monotonic(), []
        waiting, requested = {}, {}
        for league, shard, version, exists in leagues:
            published = self._published.get(league) or _Published()
            shown = [published.versions.get(method) for method in METHODS]
            if all(each == (version if exists else None) for each in shown):
                continue
            moment = _Moment(version, now)
            oldest = self._waiting.get(league, moment)
            caught_up = min(each or 0 for each in shown) >= oldest.version
            waiting[league] = moment if caught_up else oldest
            last = self._requested.get(league)
            if not last or last.version != version or now - last.time > _RETRY_SECONDS:
                last = moment
                rebuild = msgspec.json.encode(Rebuild(version, published.offset))
                requests.append(Outgoing(Topic.REBUILDS, shard, league.encode(), rebuild))
            requested[league] = last
        self._waiting = waiting
        metrics.UNPUBLISHED.set(now - min((each.time for each in waiting.values()), default=now))
        self._log.send(requests)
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
                    published.versions[method] = int(found[1]) if found else None
                    published.offset = int(records.offsets[place])
            self._caught_up |= not fetch.backlog
            if (self._caught_up and not fetch.records) or time.monotonic() > deadline:
                return
