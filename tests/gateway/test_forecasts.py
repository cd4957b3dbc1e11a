"""Live chances, standings and simulations over HTTP."""

import pytest

from rankwire.ratings.live import LARGE_TEAMS
from tests.gateway.api import detail, first

ODDS = ("home_win", "draw", "away_win", "spread")


@pytest.fixture
def season(league):
    scores = {"AB": (2, 0), "BC": (1, 1), "CA": (0, 1), "BA": (2, 1)}
    league.post(
        *(league.game(n, *pair, scores[pair], day=n + 1) for n, pair in enumerate(scores)),
        league.game("next", "C", "B", (None, None), day=9, status="scheduled"),
    )
    return league


def test_subscribers_get_the_live_chances_at_each_change_of_score_or_clock(season):
    seen = []
    with season.subscribe() as events:
        next(events)
        for score, played in [((0, 0), 0), ((1, 0), 0.3), ((1, 0), 0.9)]:
            state = {"status": "in_progress", "fraction_played": played}
            season.post(season.game("next", "C", "B", score, day=9, **state))
            seen.append(first(events, "game"))
    assert seen[0]["live"] == pytest.approx(seen[0]["forecast"])
    assert seen[0]["live"]["home_win"] < seen[1]["live"]["home_win"] < seen[2]["live"]["home_win"]
    [listed] = season.get("games", status="in_progress")["games"]
    asked = season.get(
        "forecast", home="C", away="B", home_score=1, away_score=0, fraction_played=0.9
    )
    assert listed["live"] == seen[2]["live"] == pytest.approx({name: asked[name] for name in ODDS})
    season.post(season.game("next", "C", "B", (1, 0), day=9))
    assert not any("live" in game for game in season.get("games")["games"])


def test_a_forecast_takes_newcomers_and_follows_each_result(season):
    sides = {"home": ["A", "new"], "away": ["B", "newer"]}
    assert "new" in detail(season.ask("forecast", **sides), 404)
    for number in range(2):
        found = season.get("forecast", **sides, newcomers=True)
        assert found["elo"]["home_rating"] == pytest.approx((season.ratings()["A"] + 1500) / 2)
        assert found["home_players"][1] == {"team": "new", "name": "new"}
        season.post(season.game(f"more {number}", "A", "C", day=8))


def test_standings_and_a_simulation_follow_the_league_and_leave_out_hidden_teams(season):
    table = season.get("standings")
    assert [(row["team"], row["points"]) for row in table["standings"]] == [
        ("A", 6),
        ("B", 4),
        ("C", 1),
    ]
    assert season.get("standings", offset=1, limit=1)["standings"] == table["standings"][1:2]
    assert season.get("standings", before="2024-01-02")["total"] == 2
    found = season.get("simulation", runs=50_000)
    assert (found["open_games"], found["missing_games"]) == (1, 1)
    places = {team["team"]: team["places"] for team in found["teams"]}
    win = season.get("forecast", home="C", away="B")["away_win"]
    assert places["B"][0] == pytest.approx(win, abs=0.01)
    assert season.get("simulation", round_robin=2)["open_games"] == 2

    season.post(season.event("team", team="A", hidden=True))
    assert [row["rank"] for row in season.get("standings")["standings"]] == [1, 2]
    assert [len(team["places"]) for team in season.get("simulation", runs=50_000)["teams"]] == [
        2,
        2,
    ]


def test_a_question_that_cannot_be_answered_is_explained(season):
    assert "season_start" in detail(season.ask("standings", season=2024), 404)
    assert "stage" in detail(season.ask("simulation", stage="cup"), 404)
    assert "runs" in detail(season.ask("simulation", runs=10**6), 400)
    assert "away_score" in detail(season.ask("forecast", home="A", away="B", home_score=1), 400)


def test_a_large_league_rates_every_applied_game_and_refits_once_it_has_grown(league):
    """Whether one more game brings a refit depends on the clock, so that is left open."""
    players = iter(range(10**6))
    sides = [
        [[next(players) for _ in range(100)] for _ in "ha"] for _ in range(LARGE_TEAMS // 200 + 1)
    ]
    league.post(league.event("league", preset="ladder"))
    league.post(*(league.game(n, *each) for n, each in enumerate(sides)))
    before = league.get("forecast", home=0, away=100)
    league.post(league.game("upset", 0, 100, (0, 9), day=2))
    after = league.get("forecast", home=0, away=100)
    assert after["skill"]["home_rating"] < before["skill"]["home_rating"]
    league.post(*(league.game(f"more {n}", 0, 100, day=3) for n in range(30)))
    assert league.get("forecast", home=0, away=100)["calibrated_on"] == len(sides) + 31
