"""The ranking that is kept in order game by game, against the one that is sorted afresh."""

from itertools import count

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rankwire.columns.times import DAY
from rankwire.methods.kinds import SEQUENTIAL
from rankwire.ratings import live as live_module
from rankwire.ratings.league import League
from rankwire.ratings.live import leaders, live_ranking
from rankwire.ratings.order import BLOCK_TEAMS, Order
from rankwire.ratings.ranking import rank
from tests.core import feeds
from tests.core.logs import deliveries, logs, teams

bans = st.builds(lambda team, hidden: feeds.team(team, hidden=hidden), teams, st.booleans())
rules = st.builds(
    feeds.settings, inactive_days=st.sampled_from([None, 1.5]), min_games=st.sampled_from([None, 2])
)


def assert_same(league, method, before, random):
    live, whole = live_ranking(league, method, before), rank(league, method, before)
    assert live.part(slice(None)).document() == whole.document()
    everyone = np.arange(len(league.ledger.teams))
    assert live.places_of(everyone).tolist() == whole.places_of(everyone).tolist()
    ratings = whole.columns["rating"].tolist()
    low, high = sorted(random.choices([-np.inf, 1500, np.inf, *ratings], k=2))
    offset, limit = random.randrange(3), random.randrange(1, 9)
    expected = [at for at, rating in enumerate(ratings) if low - 1e-9 <= rating <= high + 1e-9]
    for ranking in (live, whole):
        count, places = ranking.between(low, high, offset, limit)
        assert (count, places.tolist()) == (len(expected), expected[offset : offset + limit])


@settings(max_examples=60)
@given(logs, st.lists(bans | rules, max_size=3), st.randoms(use_true_random=True))
def test_it_follows_any_log(events, more, random):
    events, league = list(events), League()
    for event in more:
        events.insert(random.randrange(len(events)), event)
    for batch in deliveries(events, random):
        league.apply(batch)
        if random.random() < 0.7:
            times = league.plays["played_at"].tolist()
            for before in (None, random.choice([0, *times]) + random.choice([0, DAY])):
                assert_same(league, random.choice(list(SEQUENTIAL)), before, random)


@settings(max_examples=3)
@given(st.randoms(use_true_random=True))
def test_it_follows_players_who_qualify_and_lapse_without_playing(random):
    league = League()
    league.apply(feeds.batch([feeds.settings(inactive_days=3)], [0]))
    for number in range(1, 200):
        players = random.sample(range(12 + number // 10), 2)
        game = feeds.game(random.randint(max(0, number - 5), number), *players, day=number // 4)
        league.apply(feeds.batch([game], [number]))
        assert_same(league, "elo", None, random)
        assert_same(league, "elo", int(league.plays["played_at"][-1]) - 2 * DAY, random)


def test_an_order_in_blocks_acts_as_a_plain_list_when_blocks_fill_and_drain():
    rng, order, plain = np.random.default_rng(0), Order(), np.empty(0, np.int32)
    for _ in range(150):
        count, width = rng.choice([0, 1, 40, 3 * BLOCK_TEAMS], 2)
        start = rng.integers(len(plain) + 1)
        places = np.sort(rng.integers(start, min(start + width, len(plain)) + 1, count))
        if rng.random() < 0.5:
            teams = rng.integers(2**31, size=count, dtype=np.int32)
            order.insert(places, teams)
            plain = np.insert(plain, places, teams)
        else:
            places = np.arange(len(plain))[start : start + count : rng.integers(1, 3)].copy()
            order.remove(places)
            plain = np.delete(plain, places)
        assert np.array_equal(order[:], plain)


def test_the_leaders_of_many_blocks_are_the_same_whether_few_or_many_have_played(monkeypatch):
    monkeypatch.setattr(live_module, "LARGE_TEAMS", 100)
    rng, league, numbers = np.random.default_rng(0), League(), count()
    for size in (3000, 1, 5, 2000, 2, 1):
        pairs = (rng.choice(4 * BLOCK_TEAMS, 2, replace=False).tolist() for _ in range(size))
        league.add(
            feeds.batch([feeds.game(next(numbers), *each, day=1) for each in pairs], range(size))
        )
        whole = rank(league, "elo")
        assert leaders(league, "elo", 3000).document() == whole.document(limit=3000)
    places = live_ranking(league, "elo").places_of(whole.teams)
    assert places.tolist() == list(range(len(whole)))
