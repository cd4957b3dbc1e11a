"""Win chances for games under way, on made-up leagues whose true chances are known."""

import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rankwire
from rankwire.errors import RankwireError

KINDS = ["goals", "overtime", "points", "times", "results", "new"]


@cache
def league(kind, games=1200):
    """Eight teams. Goals come at 1.4 a side, and a margin in points has a deviation of 12."""
    random = np.random.default_rng(3)
    home = random.integers(8, size=games)
    away = (home + random.integers(1, 8, size=games)) % 8
    lead = (away - home) / 20
    goals = random.poisson(1.4 * np.exp([lead, -lead]))
    margin = np.rint(20 * lead + random.normal(0, 12, games))
    scores = {
        "goals": goals,
        "overtime": goals + (goals[0] == goals[1]) * np.eye(2)[:, random.integers(2, size=games)],
        "points": [100 + margin, np.full(games, 100)],
        "times": [60.01 - margin / 100, np.full(games, 60.01)],
    }
    columns = {"home": home, "away": away, "result": np.sign(margin) / 2 + 0.5}
    if kind in scores:
        columns = {"home": home, "away": away}
        columns |= {"home_score": scores[kind][0], "away_score": scores[kind][1]}
    if kind == "new":
        return rankwire.Ratings().set_team(0, name="Zero").set_team(1, name="One")
    return rankwire.rate(columns, settings={"low_score_wins": kind == "times"})


def live(kind, home_score, away_score, fraction_played):
    state = {"home_score": home_score, "away_score": away_score}
    return league(kind).forecast(0, 1, **state, fraction_played=fraction_played)


def figures(odds):
    return odds.home_win, odds.draw, odds.away_win, odds.spread


@pytest.mark.parametrize("kind", KINDS)
def test_at_the_start_they_are_the_forecast(kind):
    before, now = league(kind).forecast(0, 1), live(kind, 0, 0, 0)
    assert figures(now) == pytest.approx(figures(before), abs=1e-9)
    assert figures(now.elo) == pytest.approx(figures(before.elo), abs=1e-9)


@pytest.mark.parametrize(
    ("kind", "score"),
    list(zip(KINDS, [(0, 2), (0, 2), (90, 99), (60.2, 60), (0, 2), (50, 60)], strict=True)),
)
def test_at_the_end_they_near_the_result_but_are_never_certain(kind, score):
    chances = [live(kind, *score, played).away_win for played in (0.3, 0.6, 0.9, 0.99, 1)]
    assert chances == sorted(chances)
    assert 0.99 < chances[-2] == chances[-1] < 1


@settings(max_examples=60)
@given(
    st.sampled_from(KINDS),
    *[st.one_of(st.integers(0, 9), st.floats(0, 999_999))] * 2,
    st.floats(0, 1),
)
def test_they_are_proper_and_a_score_never_hurts(kind, home_score, away_score, played):
    now, more = (live(kind, home_score + extra, away_score, played) for extra in (0, 1))
    assert now.home_win + now.draw + now.away_win == pytest.approx(1)
    assert 0 < now.home_win < 1
    assert 0 < now.away_win < 1
    if kind in KINDS[:4]:  # Elsewhere a score also tells how much scoring is to come.
        assert (more.home_win - now.home_win) * (-1 if kind == "times" else 1) > -1e-9


def test_a_level_game_ends_as_a_draw_only_where_draws_stand():
    assert live("goals", 1, 1, 0.99).draw > 0.95
    assert figures(live("overtime", 1, 1, 0.99))[:3] == pytest.approx((0.5, 0, 0.5), abs=0.01)


@pytest.mark.parametrize(("lead", "played"), [(0, 0.5), (1, 0.3), (-1, 0.8), (2, 0.5)])
def test_the_true_chances_are_recovered_for_goals_and_for_points(lead, played):
    """Given the pre-game spread, which has an error of its own."""
    goals, points = (league(kind).forecast(0, 1).spread for kind in ("goals", "points"))
    rates = [(1.4 + sign * goals / 2) * (1 - played) for sign in (1, -1)]
    counts = [[math.exp(-r) * r**n / math.factorial(n) for n in range(15)] for r in rates]
    level = sum(counts[0][n] * counts[1][n + lead] for n in range(max(-lead, 0), 12))
    ahead = sum(counts[0][n] * sum(counts[1][: max(n + lead, 0)]) for n in range(15))
    assert figures(live("goals", 3 + lead, 3, played))[:2] == pytest.approx(
        (ahead, level), abs=0.02
    )

    standard = (5 * lead + points * (1 - played) - 0.5) / (12 * math.sqrt(1 - played))
    found = live("points", 50 + 5 * lead, 50, played)
    assert found.home_win == pytest.approx((1 + math.erf(standard / 2**0.5)) / 2, abs=0.02)
    assert found.spread == pytest.approx(5 * lead + points * (1 - played))


def test_one_game_of_few_goals_does_not_make_every_lead_safe():
    ratings = rankwire.rate([("A", "B", 1, 0)])
    assert (
        ratings.forecast("A", "B", home_score=1, away_score=0, fraction_played=0.1).home_win < 0.8
    )


def test_a_later_game_changes_no_earlier_live_chance():
    games = [(f"2024-01-{day:02}", "A", "B", day % 3, day % 2) for day in range(1, 29)]
    asked = {"before": "2024-01-20", "home_score": 1, "away_score": 0, "fraction_played": 0.5}
    ratings = rankwire.rate(games)
    first = ratings.forecast("A", "B", **asked)
    ratings.add([("2024-01-20", "A", "B", 90, 7), ("2024-02-01", "C", "A", 55, 3)])
    assert ratings.forecast("A", "B", **asked) == first


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ((1, 0, None), "fraction_played is missing"),
        ((None, 0, 0.5), "home_score is missing"),
        ((1, 0, 45), "fraction_played must be a number from 0 to 1"),
        ((1, math.nan, 0.5), "away_score must be"),
        (("1", 0, 0.5), "home_score must be"),
    ],
)
def test_a_state_that_is_incomplete_or_out_of_range_is_refused(state, message):
    with pytest.raises(RankwireError, match=message):
        live("goals", *state)


def test_newcomers_are_rated_as_new_players_only_when_asked_for():
    ladder = rankwire.rate({"winner": ["A", "A"], "loser": ["B", "C"]}, preset="ladder")
    ladder.set_team("A", name="Ana").set_team("C", hidden=True).set_team("known", name="Known")
    found = ladder.forecast(["Ana", "x"], ["B", "y"], newcomers=True)
    assert found == ladder.forecast(["A", "known"], ["B", "z"], newcomers=True)
    assert found.skill.home_rating == pytest.approx((ladder.ratings()["A"] + 1500) / 2)
    with pytest.raises(RankwireError, match="twice"):
        ladder.forecast(["A", "x"], ["B", "x"], newcomers=True)
    for name, newcomers in [("x", False), ("C", True), ("", True)]:
        with pytest.raises(rankwire.NotFoundError):
            ladder.forecast("A", name, newcomers=newcomers)
