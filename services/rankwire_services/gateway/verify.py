"""Recomputes a league from its ledger, and compares that with what is served."""

import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import orjson

from rankwire.league.games import Batch
from rankwire.methods.registry import method_class
from rankwire.ratings.league import League
from rankwire.ratings.ranking import Ranking, unsorted
from rankwire_services.log.protocol import Topic
from rankwire_services.store.replica import Replica

if TYPE_CHECKING:
    from rankwire_services.runtime.context import Context

_PAGE = 200
_GAMES_AT_ONCE = 16_384
"""Copies of so few stay in the cache, and reuse memory that the process already has."""


class Check(msgspec.Struct):
    subject: str
    agrees: bool | None
    """Null if the league moved on, or the subject has not caught up, so that nothing is known."""
    detail: str


class Verdict(msgspec.Struct):
    league: str
    version: int
    games: int
    checks: list[Check]


def verify(context: "Context", league: str, served: Sequence[Ranking]) -> Verdict:
    """Check the gateway's rankings, the sorted sets and the rankings topic."""
    replica = Replica(context.store, league)
    replica.sync()
    checks = list(_checks(context, replica.league, served))
    return Verdict(league, replica.league.version, len(replica.league.plays), checks)


def _checks(context: "Context", stored: League, served: Sequence[Ranking]) -> Iterator[Check]:
    in_redis = {
        each.name: context.store.ratings(stored.id, each.name) for each in stored.now.sequential()
    }
    head, _ = context.store.head(stored.id)
    methods = [each.method for each in served if each.method in stored.settings.methods]
    published = _published(context, stored.id, methods)

    # From the winning events alone, numbered afresh and folded in one go.
    fresh = League(stored.id)
    fresh.merge(Batch(directives=stored.directives()))
    for start in range(0, len(stored.ledger), _GAMES_AT_ONCE):
        fresh.merge(Batch(stored.ledger.games(slice(start, start + _GAMES_AT_ONCE))))
    fresh.settle()
    recomputed = cache(lambda method: unsorted(fresh, method, details=False).sorted().ratings())

    def clean(version: int, method: str) -> dict[str, float] | None:
        return recomputed(method) if version == stored.version else None

    for method, found in in_redis.items():
        version = head.version if head else 0
        yield _compare("in Redis", found, clean(version, method), method, version)
    for ranking in served:
        method, version = ranking.method, ranking.version
        yield _compare("over HTTP", ranking.ratings(), clean(version, method), method, version)
    for method in methods:
        document = published.get(method, {"version": 0, "rankings": []})
        found = {entry["team"]: entry["rating"] for entry in document["rankings"]}
        expected = clean(document["version"], method)
        if expected and document["total"] == len(expected):  # The record holds only the top.
            expected = {team: expected[team] for team in found.keys() & expected.keys()}
        yield _compare("on the rankings topic", found, expected, method, document["version"])


def _compare(
    where: str,
    found: dict[str, float],
    expected: dict[str, float] | None,
    method: str,
    version: int,
) -> Check:
    subject, tolerance = f"{method_class(method).title} {where}", method_class(method).tolerance
    if expected is None:
        return Check(subject, None, f"is at version {version}")
    wrong = sorted(
        team
        for team in (() if found == expected else found.keys() | expected.keys())
        if not abs(found.get(team, np.nan) - expected.get(team, np.nan)) <= tolerance
    )
    if not wrong:
        return Check(subject, True, f"{len(found):,} teams agree")
    team = wrong[0]
    example = f'"{team}" has {found.get(team)} and should have {expected.get(team)}'
    return Check(subject, False, f"{len(wrong):,} of the teams differ: {example}")


def _published(context: "Context", league: str, wanted: Sequence[str]) -> dict[str, Any]:
    """The league's last record for each method, read back from the end for a few seconds."""
    shard, documents = context.store.shard_of(league), dict[str, Any]()
    held = context.log.bounds(Topic.RANKINGS, [shard])[shard]
    methods = {f"{league}/{method}".encode(): method for method in wanted}
    deadline, size = time.monotonic() + 10, _PAGE
    while held and methods and time.monotonic() < deadline:
        page, held, size = held[-size:], held[:-size], min(2 * size, 16 * _PAGE)
        for records in reversed(context.log.read(Topic.RANKINGS, shard, page)):
            for place in reversed(range(len(records.values))):
                method = methods.pop(records.key(place) or b"", None)
                if method and records.values[place]:
                    documents[method] = orjson.loads(records.values[place])
    return documents
