"""The ranking that is kept in order game by game, against the one that is sorted afresh."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rankwire.columns.times import DAY
from rankwire.methods.kinds import SEQUENTIAL
from rankwire.ratings.league import League
from rankwire.ratings.live import live_ranking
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
