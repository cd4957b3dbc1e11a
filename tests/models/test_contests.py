"""Line-ups, races, weights and uncertainty: the worked values, and the rules round them."""

from random import Random

import numpy as np
import pytest

import rankwire
from rankwire.forecasts.backtest import backtest
from rankwire.ratings.ranking import rank
from tests.core import reference
from tests.core.feeds import (
    batch,
    clean_replay,
    contest,
    game,
    league_of,
    ratings,
    settings,
    team,
    void,
)
from tests.core.reference import ELO_POINTS
from tests.core.reference_skill import skill

WORKED = [
    game(1, "A", "B", 11, 7),
    game(2, ["A", "C"], ["B", "D"], 8, 10),
    contest(3, ("C", 1), ("A", 2), ("B", 2), ("D", 4), game_weight=2),
]


def votes(*pairs):
    """For each winner, loser and count of 100, the hundred games."""
    results = [(a, b, n < wins) for a, b, wins in pairs for n in range(100)]
    return [game(n, a, b, int(won), int(not won)) for n, (a, b, won) in enumerate(results)]


@pytest.mark.parametrize(
    ("games", "method", "expected"),
    [
        (2, "elo", [1499.2637, 1500.7363, 1483.2637, 1516.7363]),
        (2, "massey", [1, -1, -1, 1]),
        (3, "elo", [1499.3540, 1500.6460, 1517.3150, 1482.6850]),
        (3, "massey", [0.4716, -0.4716, 0.1834, -0.1834]),
    ],
)
def test_the_worked_contests(games, method, expected):
    found = ratings(league_of(*WORKED[:games]), method)
    assert [found[team] for team in "ABCD"] == pytest.approx(expected, abs=5e-5)


def test_the_worked_votes():
    league = clean_replay(votes(("A", "C", 98), ("B", "D", 80), ("D", "C", 80)))
    expected = {"A": 1815.1910, "B": 1635.1350, "C": 1154.5196, "D": 1395.1544}
    assert ratings(league, "bradley-terry") == pytest.approx(expected, abs=5e-5)
    assert next(iter(ratings(league, "massey"))) == "B"


def unscored(number, home, away, **fields):
    return game(number, home, away, None, None, result="home", neutral=True, **fields)


@pytest.mark.parametrize(
    ("event", "player", "mean", "variance"),
    [
        (unscored(1, "A", "B"), "A", 0.508186, 1.241747),
        (unscored(1, ["A", "C"], ["B", "D"]), "D", -0.297483, 1.411504),
        (WORKED[2] | {"game_weight": 1}, "C", 0.840419, 1.030984),
        (WORKED[2] | {"game_weight": 1}, "A", -0.060014, 1.046712),
        (WORKED[2] | {"game_weight": 1}, "D", -0.799424, 1.179514),
    ],
)
def test_the_worked_first_games_of_skill(event, player, mean, variance):
    league = league_of(event)
    assert (ratings(league, "skill")[player] - 1500) / ELO_POINTS == pytest.approx(mean, abs=1e-6)
    deviation = ratings(league, "skill", "deviation")[player] / ELO_POINTS
    assert deviation**2 == pytest.approx(variance, abs=1e-6)


def test_the_worked_three_games_of_skill():
    league = league_of(
        unscored(1, "A", "B", day=0),
        game(2, ["A", "C"], ["B", "D"], 1, 3, day=73),
        contest(3, ("A", 1), ("B", 2), ("C", 2), ("D", 4), day=146),
    )
    means = [(ratings(league, "skill")[team] - 1500) / ELO_POINTS for team in "ABCD"]
    assert means == pytest.approx([0.758702, -0.160805, -0.347847, -0.397962], abs=1e-6)


def test_skills_intervals_hold_where_strengths_differ_far_more_than_its_default_expects():
    """Ratings then stay too close together, and √v alone would cover about half of the players."""
    random = np.random.default_rng(1)
    strength, events = random.normal(0, 2.3, 60), []
    for number in range(300):
        field = random.permutation(60)[:8]
        finish = field[np.argsort(-strength[field] - random.gumbel(size=8))].tolist()
        events.append(contest(number, *zip(finish, range(8), strict=True), day=number // 30))
    league = clean_replay(events)
    league.now.method("skill").seat_ratings(league.history, np.arange(300))
    league.apply(batch([contest(300, 0, 1, 2, day=9), void(300)], [300, 301]))
    rating, deviation = (ratings(league, "skill", each) for each in ("rating", "deviation"))
    misses = np.array([rating[str(n)] - each * ELO_POINTS for n, each in enumerate(strength)])
    bounds = [1.96 * deviation[str(n)] for n in range(60)]
    assert np.mean(np.abs(misses - misses.mean()) < bounds) > 0.85
    assert deviation == pytest.approx(skill(events, "deviation"))


def test_large_fields_with_ties_match_the_plain_references():
    random = Random(2)
    fields = (random.sample(range(60), size) for size in (33, 50, 32, 60, 3))
    events = [
        contest(n, *((team, random.randrange(9)) for team in field))
        for n, field in enumerate(fields)
    ]
    for event in events[::2]:
        for side in event["sides"][1:]:
            side["score"] = random.randrange(30)
    events.append(settings(massey={"margin_cap": 7}))
    league = clean_replay(events)
    for method, plain in (("skill", skill), ("elo", reference.elo), ("massey", reference.massey)):
        assert ratings(league, method) == pytest.approx(plain(events), abs=1e-7)
    assert ratings(league, "skill", "deviation") == pytest.approx(skill(events, "deviation"))


@pytest.mark.parametrize("size", [1, 2])
@pytest.mark.parametrize("home_advantage", [False, True])
def test_bradley_terry_has_the_errors_and_intervals_of_its_likelihood(size, home_advantage):
    random, events = Random(3), [settings(bradley_terry={"home_advantage": home_advantage})]
    for number in range(400):
        players = random.sample(range(8), 2 * size)
        won = random.gauss(sum(players[:size]) - sum(players[size:]) + 1, 4) > 0
        events.append(game(number, players[:size], players[size:], int(won), int(not won)))
    league = clean_replay(events)
    for field in ("rating", "standard_error"):
        expected = reference.bradley_terry(events, field)
        assert ratings(league, "bradley-terry", field) == pytest.approx(expected, abs=1e-4)
    entries = rank(league, "bradley-terry").entries()
    for entry in entries:
        assert entry["high"] - entry["rating"] == pytest.approx(
            1.96 * entry["standard_error"], 1e-4
        )
        assert entry["best_rank"] == 1 + sum(other["low"] > entry["high"] for other in entries)
        assert entry["worst_rank"] == sum(other["high"] >= entry["low"] for other in entries)


def test_shuffled_votes_have_one_bradley_terry_ranking():
    cast = [
        (e["home"], e["away"], e["home_score"])
        for e in votes(("A", "B", 52), ("B", "C", 49), ("C", "A", 47))
    ]
    found = [
        rankwire.rate(Random(n).sample(cast, len(cast)), preset="arena").ratings()
        for n in range(10)
    ]
    assert all(each == pytest.approx(found[0], abs=1e-6) for each in found)


def test_a_lineup_of_one_is_that_team_and_two_sides_are_a_neutral_game():
    plain = league_of(game(1, "A", "B", neutral=True), settings(elo={"home_advantage": 99}))
    for event in (game(1, ["A"], ["B"], neutral=True), contest(1, "A", "B")):
        assert ratings(league_of(event, settings(elo={"home_advantage": 99}))) == ratings(plain)


def test_an_alias_on_two_sides_leaves_the_game_kept_and_unrated():
    league = league_of(*WORKED[:2], team("A", aliases=["D"]))
    assert ratings(league) == {"A": 1516, "B": 1484} and len(league.ledger) == 2


def test_the_low_score_wins_but_overrules_no_place_or_result():
    events = [
        game(1, "A", "B", 70, 72),
        game(2, "C", "D", 70, 72, result="away"),
        contest(3, "E", "F", "G"),
    ]
    for side, score in zip(events[2]["sides"], (9, 5, 1), strict=True):
        side["score"] = score
    league = league_of(*events, settings(low_score_wins=True))
    assert {team for team, rating in ratings(league).items() if rating > 1500} == {"A", "D", "E"}
    assert ratings(league, "massey")["A"] == ratings(league, "massey")["C"] == pytest.approx(1)


def test_weights_multiply_and_a_stage_of_weight_zero_is_not_rated():
    events = game(1, "A", "B", stage="cup", game_weight=1.5), game(2, "C", "D", stage="friendly")
    league = league_of(*events, settings(stage_weights={"cup": 2, "friendly": 0}))
    assert ratings(league) == {"A": 1548, "B": 1452}
    assert backtest(league).document()["games"] == 1


def test_fields_named_weight_or_progress_stay_ignored():
    assert ratings(league_of(game(1, "A", "B", weight=9, progress="x"))) == {"A": 1516, "B": 1484}
    assert rankwire.rate([{"winner": "A", "loser": "B", "weight": 9}]).ratings()["A"] == 1516


def test_a_race_scores_the_mean_over_its_pairs():
    league = league_of(game(1, "A", "B"), contest(2, ("B", 1), ("A", 2), ("C", 2), ("D", 4)))
    before = {"A": 1516, "B": 1484, "C": 1500, "D": 1500}
    results = {"BA": 1, "BC": 1, "BD": 1, "AC": 0.5, "AD": 1, "CD": 1}
    chances = np.array([1 / (1 + 10 ** ((before[b] - before[a]) / 400)) for a, b in results])
    brier = np.mean((chances - list(results.values())) ** 2)
    assert backtest(league).document()["models"]["elo"]["brier"] == pytest.approx(
        (0.25 + brier) / 2
    )


def test_the_library_takes_lineups_and_sides_as_events_do():
    expected = rank(league_of(*WORKED), "skill").entries()
    as_rows = rankwire.rate(
        [{n: v for n, v in each.items() if n != "league"} for each in WORKED], preset="ladder"
    )
    assert as_rows.ranking()["rankings"] == expected
    assert as_rows.game(2)["home"] == ["A", "C"]
    assert as_rows.history("C")["opponent"].to_list() == [None, None]
    assert as_rows.history("C")["skill_after"][-1] == as_rows.ratings()["C"]
    found = as_rows.forecast(["A", "C"], ["B", "D"], neutral=True)
    assert found.skill.home_rating == pytest.approx(np.mean([as_rows.ratings()[t] for t in "AC"]))
    assert found.massey is None and found.skill.draw > 0
    as_rows.correct(3, sides=[{"team": "D", "place": 1}, {"team": ["A", "B"], "place": 2}])
    assert as_rows.history("C").height == 1


@pytest.mark.parametrize(
    ("name", "start", "games", "loss"),
    [
        ("atp_doubles", "2013-01-01", 9181, 0.6254),
        ("lol", "2017-01-01", 3552, 0.6231),
        ("f1", "2000-01-01", 503, 0.5665),
        ("codeforces", "2017-01-01", 435, 0.4784),
        ("chess", "2018-01-01", 2436, 0.6817),
    ],
)
def test_skill_forecasts_real_contests_as_well_as_was_measured(data, name, start, games, loss):
    found = rankwire.rate(data / f"contests/{name}.csv.gz", preset="ladder").backtest(start=start)
    assert found["games"] == games
    assert found["models"]["skill"]["log_loss"] == pytest.approx(loss, abs=0.0002)


def test_bradley_terry_ranks_real_votes(data):
    top = list(rankwire.rate(data / "contests/llmfao.csv.gz", preset="arena").ratings().items())[:3]
    assert dict(top) == pytest.approx(
        {"GPT 4": 1671.5213, "Platypus-2 Instruct (70B)": 1612.1233, "command": 1610.0153}, abs=1e-4
    )
