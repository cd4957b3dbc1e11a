"""Recomputes a league from its ledger, and compares that with what is served."""

import time
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import orjson

from rankwire.ratings.games import Batch
from rankwire.ratings.league import League
from rankwire.ratings.ranking import METHODS, Method, Ranking, rank
from rankwire_services.log.protocol import Topic
from rankwire_services.store.replica import Replica

if TYPE_CHECKING:
    from rankwire_services.runtime.context import Context

_TOLERANCE = {"elo": 0.0, "massey": 1e-6}
_PAGE = 200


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


def verify(context: "Context", league: str, served: Mapping[Method, Ranking]) -> Verdict:
    """Check the gateway's rankings, the sorted set and the rankings topic."""
    replica = Replica(context.store, league)
    replica.sync()
    checks = list(_checks(context, replica, served))
    return Verdict(league, replica.league.version, len(replica.league.plays), checks)


def _checks(
    context: "Context", replica: Replica, served: Mapping[Method, Ranking]
) -> Iterator[Check]:
    stored = replica.league
    in_redis = context.store.elo(stored.id)
    head, _ = context.store.head(stored.id)
    published = _published(context, stored.id)

    # From the winning events alone, numbered afresh and folded in one go.
    fresh = League(stored.id)
    fresh.apply(Batch(stored.ledger.games, stored.directives()))
    recomputed = cache(lambda method: _ratings(rank(fresh, method).table()))

    def clean(version: int, method: Method) -> dict[str, float] | None:
        return recomputed(method) if version == stored.version else None

    version = head.version if head else 0
    yield _compare("Elo in Redis", in_redis, clean(version, "elo"), "elo", version)
    for method, ranking in served.items():
        found, expected = _ratings(ranking.table()), clean(ranking.version, method)
        yield _compare(f"{method.title()} over HTTP", found, expected, method, ranking.version)
    for method in METHODS:
        document = published.get(method, {"version": 0, "rankings": []})
        found = {entry["team"]: entry["rating"] for entry in document["rankings"]}
        expected = clean(document["version"], method)
        if expected and document["total"] == len(expected):  # The record holds only the top.
            expected = {team: expected[team] for team in found.keys() & expected.keys()}
        subject = f"{method.title()} on the rankings topic"
        yield _compare(subject, found, expected, method, document["version"])


def _ratings(table: dict[str, list[Any]]) -> dict[str, float]:
    return dict(zip(table["team"], table["rating"], strict=True))


def _compare(
    subject: str,
    found: dict[str, float],
    expected: dict[str, float] | None,
    method: Method,
    version: int,
) -> Check:
    if expected is None:
        return Check(subject, None, f"is at version {version}")
    wrong = sorted(
        team
        for team in found.keys() | expected.keys()
        if not abs(found.get(team, np.nan) - expected.get(team, np.nan)) <= _TOLERANCE[method]
    )
    if not wrong:
        return Check(subject, True, f"{len(found):,} teams agree")
    team = wrong[0]
    example = f'"{team}" has {found.get(team)} and should have {expected.get(team)}'
    return Check(subject, False, f"{len(wrong):,} of the teams differ: {example}")


def _published(context: "Context", league: str) -> dict[str, Any]:
    """The league's last record for each method, read back from the end for a few seconds."""
    shard, documents = context.store.shard_of(league), dict[str, Any]()
    held = context.log.bounds(Topic.RANKINGS, [shard])[shard]
    methods = {f"{league}/{method}".encode(): method for method in METHODS}
    deadline, size = time.monotonic() + 10, _PAGE
    while held and methods and time.monotonic() < deadline:
        page, held, size = held[-size:], held[:-size], min(2 * size, 16 * _PAGE)
        for records in reversed(context.log.read(Topic.RANKINGS, shard, page)):
            for place in reversed(range(len(records.values))):
                method = methods.pop(records.key(place) or b"", None)
                if method and records.values[place]:
                    documents[method] = orjson.loads(records.values[place])
    return documents
