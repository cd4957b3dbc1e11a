"""Any mix of events, in any order and any batches, ends in the ratings of a clean replay."""

import math
from random import Random

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankwire.columns.blocks import runs_within
from rankwire.columns.times import parse_time
from rankwire.ratings.league import League
from rankwire.ratings.ranking import rank
from rankwire.wire.encoding import export
from rankwire_services.store import chunks
from rankwire_services.store.chunks import Packer
from tests.core import feeds, reference
from tests.core.feeds import batch, clean_replay, ratings
from tests.core.logs import deliveries, logs


@settings(max_examples=400)
@given(logs, st.integers(0, 2**32))
def test_any_arrival_order_gives_the_ratings_of_a_clean_replay(events, seed):
    league, subscriber = League("x"), {}
    for delivery in deliveries(events, Random(seed)):
        league.apply(delivery)
        changed, figures = league.changes()
        subscriber.update(zip(changed.tolist(), figures["elo"][:, 0].tolist(), strict=True))

    assert ratings(league) == pytest.approx(reference.elo(events), abs=1e-9)
    assert rank(league).entries() == rank(clean_replay(events)).entries()
    assert {team: r for team, r in subscriber.items() if not math.isnan(r)} == ratings(league)
    entries = rank(league, "elo").entries()
    assert {e["team"]: [e["wins"], e["draws"], e["losses"]] for e in entries} == reference.records(
        events
    )
    assert league.rated_teams == len(ratings(league))


@settings(max_examples=150)
@given(logs, st.integers(0, 2**32))
def test_a_league_restored_from_its_chunks_carries_on_like_the_original(events, seed):
    random, league, stored = Random(seed), League("x"), []
    for delivery in deliveries(events, random):
        chunk = league.apply(delivery).chunk
        if chunk is None or random.random() < 0.2:
            stored = [
                packed for part in league.snapshot(3) for packed in Packer([part]).finish(0, 0)
            ]
        else:
            stored += Packer([chunk]).finish(0, 0)
        if random.random() < 0.5:
            league = League("x")
            for run in runs_within([random.randint(1, 3) for _ in stored], random.randint(1, 9)):
                league.restore(chunks.unpack(*stored[run]))
            league.settle()

    assert rank(league).entries() == rank(clean_replay(events)).entries()


@settings(max_examples=100)
@given(logs)
def test_an_export_rebuilds_the_league(events):
    league = clean_replay(events)
    exported = [orjson.loads(line) for line in b"".join(export(league)).splitlines()]
    if not exported:
        assert not league.exists
        return
    rebuilt = clean_replay(exported)
    assert rank(rebuilt).entries() == rank(league).entries()
    assert b"".join(export(rebuilt)) == b"".join(export(league))


@settings(max_examples=100)
@given(logs, st.sampled_from(["2024-01-03", "2024-07-18", "2024-07-19"]))
def test_before_gives_the_ratings_of_the_earlier_games_alone(events, day):
    league = clean_replay(events)
    now = ratings(league)
    _, _, winners = reference.replay(events)
    later = [
        feeds.void(key, revision=9)
        for key, event in winners.items()
        if event.get("played_at", "") >= day
    ]
    then = rank(league, before=parse_time(day)).entries()
    assert then == rank(clean_replay(events + later)).entries()
    assert ratings(league) == now


def test_a_delete_that_comes_late_brings_back_the_lower_revision_sent_after_it():
    events = [feeds.game(1, "A", "B", revision=5), feeds.DELETE, feeds.game(1, "B", "A")]
    league = League("x")
    for offset in (0, 2, 1):
        league.apply(batch([events[offset]], [offset]))
    assert ratings(league) == {"B": 1516, "A": 1484}


def test_stale_repeats_do_not_grow_the_ledger():
    league = clean_replay([feeds.game(1, "A", "B", revision=5)])
    for start in range(1, 9000, 1000):
        league.apply(batch([feeds.game(1, "B", "A")] * 1000, range(start, start + 1000)))
    assert sum(len(chunk.games) for chunk in league.snapshot(100)) == 2


def test_many_games_in_any_batches_match_the_plain_loop():
    random = Random(1)
    events = [
        feeds.game(
            f"g{random.randrange(4000)}",
            *random.sample(range(700), 2),
            *random.choices(range(4), k=2),
            day=number // 20 - random.randrange(9),
        )
        for number in range(6000)
    ]
    league = League("x")
    for start in range(0, 6000, 150):
        league.apply(batch(events[start : start + 150], range(start, start + 150)))
    assert ratings(league) == pytest.approx(reference.elo(events), abs=1e-9)
    assert ratings(league) == ratings(clean_replay(events))
