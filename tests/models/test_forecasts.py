"""Multipliers, forecasts, backtests and tuning, on made-up leagues."""

import math
from collections import defaultdict
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rankwire
from rankwire.columns.times import DAY
from rankwire.errors import RankwireError
from rankwire.forecasts import calibration, tuning
from rankwire.forecasts.backtest import backtest
from rankwire.forecasts.forecaster import Forecaster, recent_log_loss
from rankwire.forecasts.form import Form
from rankwire.forecasts.selection import Selection
from rankwire.league.contests import NO_CONTESTS
from rankwire.league.fields import NO_SEASON
from rankwire.league.history import lineups_of
from rankwire.settings import presets, resolve
from tests.models.leagues import league_of, simulated

MULTIPLIERS = ["none", "nfl", "nba", "goals"]
CARRIED = {"elo.regress": 0.5, "massey": {"home_advantage": True, "ridge": 2, "carryover": 0.5}}
FADING = {"massey": {"window": "all", "half_life_days": 9, "margin_cap": 9}}


def one_game(home, away, scores, margin):
    ratings = rankwire.rate([("A", "B", *scores)], settings={"elo.margin": margin})
    return ratings.set_team("A", rating=home).set_team("B", rating=away)


def forecast(league, home=0, away=1, **options):
    return Forecaster(league).forecast([league.team(home)], [league.team(away)], **options)


@pytest.mark.parametrize(
    ("margin", "scores", "multiplier"),
    [
        ("none", (1, 1), 1),
        ("nfl", (1, 1), math.log(2) * 2.2),
        ("nfl", (10, 3), math.log(8) * 2.2 / 2.4),
        ("nfl", (3, 10), math.log(8) * 2.2 / 2.0),
        ("nba", (1, 1), 3**0.8 / 7.5),
        ("nba", (10, 3), 10**0.8 / 8.7),
        ("goals", (1, 1), 1),
        ("goals", (2, 0), 1.5),
        ("goals", (0, 5), 2),
    ],
)
def test_each_multiplier_scales_what_a_game_moves(margin, scores, multiplier):
    gain = 32 * ((1 + np.sign(scores[0] - scores[1])) / 2 - 1 / (1 + 10**-0.5)) * multiplier
    expected = {"A": 1700 + gain, "B": 1500 - gain}
    assert one_game(1700, 1500, scores, margin).ratings() == pytest.approx(expected)


@pytest.mark.parametrize("margin", MULTIPLIERS)
@pytest.mark.parametrize("gap", [1250, 2200, 1_000_000])
@pytest.mark.parametrize("scores", [(1, 0), (1_000_000, 0)])
def test_a_huge_upset_stays_finite_and_rewards_the_winner(margin, gap, scores):
    ratings = one_game(0, gap, scores, margin)
    assert 0 < ratings.ratings()["A"] < math.inf
    for found in (ratings.forecast("A", "B"), ratings.forecast("B", "A")):
        for each in (found, found.elo, found.massey):
            assert 0 < each.home_win < 1
            assert 0 < each.away_win < 1


def test_with_little_history_a_forecast_is_elos_own_curve():
    found = forecast(league_of(**simulated(99, 5, noise=2), settings={"elo.home_advantage": 50}))
    lead = found.elo.home_rating - found.elo.away_rating + 50
    assert found.draw > 0
    assert found.home_win + found.draw / 2 == pytest.approx(1 / (1 + 10 ** (-lead / 400)))


@settings(max_examples=25)
@given(st.sampled_from(["draws", "home wins", "blow-outs"]), st.sampled_from([2, 99, 100, 300]))
def test_probabilities_are_proper_in_a_freak_league(kind, games):
    columns = simulated(games, 2)
    margins = {"draws": 0, "home wins": 1, "blow-outs": (columns["home"] * 2 - 1) * 100}[kind]
    league = league_of(**columns | {"home_score": columns["away_score"] + margins})
    found = forecast(league)
    assert found.home_win + found.draw + found.away_win == pytest.approx(1)
    assert min(found.home_win, found.away_win) > 0
    assert (found.draw > 0.5) if kind == "draws" else (found.draw == 0)
    assert np.isfinite(list(backtest(league).document()["models"]["blend"].values())).all()


def test_a_neutral_forecast_is_the_same_from_either_side():
    league = league_of(**simulated(), settings=CARRIED)
    one, other = forecast(league, neutral=True), forecast(league, 1, 0, neutral=True)
    assert (one.home_win, one.spread) == pytest.approx((other.away_win, -other.spread))
    assert forecast(league).home_win > one.home_win


def test_calibration_recovers_the_true_chances():
    columns = simulated(6000)
    result = backtest(league_of(**columns, settings={"massey.window": "all"}))
    blend, later = result.models["blend"].odds[2000:], result.plays[2000:]
    for part in np.array_split(np.argsort(blend["expected"]), 5):
        assert blend["expected"][part].mean() == pytest.approx(
            later["outcome"][part].mean(), abs=0.04
        )
        assert blend["spread"][part].mean() == pytest.approx(later["margin"][part].mean(), abs=1)
    assert blend["draw"].mean() == pytest.approx((later["outcome"] == 0.5).mean(), abs=0.01)


def test_a_method_that_adds_nothing_costs_a_small_leagues_blend_little(monkeypatch):
    """Elo knows nothing that skill does not. Games are scored from the hundredth on."""
    ladders = [
        league_of(**simulated(300, seed=n), settings={"methods": ["skill", "elo"]})
        for n in range(8)
    ]

    def excess():
        found = (backtest(each, Selection(start=20 * DAY)).document()["models"] for each in ladders)
        return np.mean([each["blend"]["log_loss"] - each["skill"]["log_loss"] for each in found])

    averaged = excess()
    monkeypatch.setattr(calibration, "_PLENTY", 0)
    assert averaged < min(excess() - 0.002, 0.001)


def test_a_season_that_has_not_begun_uses_regressed_ratings():
    league = league_of(**simulated(), settings=CARRIED)
    now, later = forecast(league), forecast(league, season=2005)
    assert forecast(league, season=2004) == now
    assert later.elo.home_rating - 1500 == pytest.approx((now.elo.home_rating - 1500) / 2)
    assert later.massey.home_rating == pytest.approx(now.massey.home_rating / 2)


def test_a_rating_set_for_a_later_season_counts_from_then():
    ratings = rankwire.rate({"winner": ["A"], "loser": ["B"], "season": 2000})
    ratings.set_team("A", season=2003, rating=1000)
    found = [ratings.forecast("A", "B", season=s).elo.home_rating for s in (2002, 2003, 2004)]
    assert found == [1516, 1000, 1000]


def test_massey_is_silent_on_teams_that_no_games_connect():
    league = league_of([0, 2], [1, 3], [5, 1], [0, 0])
    assert forecast(league, 0, 2).massey is None
    assert forecast(league, 0, 1).massey.spread == pytest.approx(5)


def test_an_old_forecaster_has_the_latest_sequential_ratings():
    ratings = rankwire.rate([("A", "B")])
    forecaster = Forecaster(ratings._league)
    ratings.add([("C", "A")])
    assert forecaster.follows(ratings._league)
    found = forecaster.forecast([ratings._league.team("C")], [ratings._league.team("B")])
    assert (found.elo.home_rating, found.massey) == (ratings.ratings()["C"], None)
    assert not forecaster.follows(ratings.configure("nfl")._league)


def test_the_recent_loss_is_that_of_a_backtest():
    league = league_of(**simulated(900), settings=CARRIED)
    scores = backtest(league).document()["models"]
    assert recent_log_loss(league) == pytest.approx(scores["elo"]["log_loss"])


@settings(max_examples=30)
@given(st.integers(1, 799), st.sampled_from([None, CARRIED, FADING]), st.booleans(), st.booleans())
def test_a_later_result_changes_no_earlier_forecast(place, options, freeze, dropped):
    columns, selection = simulated(800), Selection(freeze=freeze)
    before = backtest(league_of(**columns, settings=options), selection)
    columns["home_score"][place:] = 200 - columns["home_score"][place:]
    if dropped:
        columns = {name: column[: place + 1] for name, column in columns.items()}
    after = backtest(league_of(**columns, settings=options), selection)
    # The changed game's own forecast is among those that must stand.
    for model, (odds, *_) in before.models.items():
        assert odds[: place + 1].tolist() == after.models[model].odds[: place + 1].tolist()
    if not dropped and place < 590:
        assert before.models["blend"].odds.tolist() != after.models["blend"].odds.tolist()


def test_a_frozen_stage_is_forecast_from_before_its_play_in():
    columns = simulated(600)
    stage = np.select([np.arange(600) % 300 < end for end in (250, 260)], [0, 1], 2)
    stages = ["regular", "play-in", "tournament"]
    league = league_of(**columns, stages=stages, stage=stage, settings=CARRIED)
    result = backtest(league, Selection(start=60 * DAY, stages=["tournament"], freeze=True))
    forecaster = Forecaster(league, before=110 * DAY)
    for model in forecaster.calibrations:
        frozen = forecaster.odds(lineups_of(result.plays, NO_CONTESTS), model=model)
        np.testing.assert_allclose(
            result.models[model].odds["expected"], frozen["expected"], atol=1e-4
        )
    assert len(result.plays) == 40


def test_scores_count_a_draw_as_half():
    document = backtest(league_of([0, 0], [1, 1], [1, 0], [0, 0])).document()
    second, scores = 1 / (1 + 10 ** (-32 / 400)), document["models"]["elo"]
    assert scores["log_loss"] == pytest.approx(
        -math.log(0.5 * math.sqrt(second * (1 - second))) / 2
    )
    assert scores["brier"] == pytest.approx((0.25 + (second - 0.5) ** 2) / 2)
    assert (scores["accuracy"], document["games"]) == (0.5, 2)
    assert math.isfinite(scores["log_loss_3way"])


@pytest.mark.parametrize(
    ("selection", "message"),
    [(Selection(stages=["finl"]), 'mean "final"'), (Selection(before=0), "No game to score")],
)
def test_a_selection_without_games_says_why(selection, message):
    with pytest.raises(RankwireError, match=message):
        backtest(league_of([0], [1], [1], [0], stages=["final"], stage=0), selection)


def test_tuning_helps_on_games_that_it_never_saw():
    columns = simulated(750)
    found = tuning.tune(league_of(**columns))
    assert 40 < found.settings.elo.home_advantage < 160
    assert found.held_out["after"]["elo"]["log_loss"] < found.held_out["before"]["elo"]["log_loss"]
    columns["home_score"][600:] = 0
    assert tuning.tune(league_of(**columns)).settings == found.settings


def test_every_preset_is_valid():
    assert len({repr(resolve(name)) for name in presets()}) == 9


def test_massey_learns_from_undated_games_too():
    columns = simulated(600) | {"day": np.zeros(600, int), "season": 1}
    assert backtest(league_of(**columns)).document()["models"]["massey"]["log_loss"] < 0.65


def test_tuning_also_starts_from_the_presets_but_takes_only_what_it_may_vary():
    league = league_of(**simulated(100) | {"season": NO_SEASON}, settings={"elo.initial": 1000})
    elo = league.now.method("elo")
    starts = [each.start for each in tuning._from_presets(elo, elo.searches(league.history))]
    assert (20, 65, "nfl") in [(each.k, each.home_advantage, each.margin) for each in starts]
    assert {(each.initial, each.regress, each.newcomer) for each in starts} == {(1000, 0, None)}


def test_form_is_a_fading_sum_of_each_players_earlier_games():
    dice = Random(2)
    games = [(dice.sample("ABCDEF", 4), dice.choice([1, 2]), dice.randrange(9)) for _ in range(60)]
    league = rankwire.rate([(four[:n], four[-n:], score, 4) for four, n, score in games])._league
    elo, margins, expected = league.now.method("elo"), defaultdict(list), []
    for four, size, score in games:
        for players, margin in ((four[:size], score - 4), (four[-size:], 4 - score)):
            sums = [sum(0.8**n * m for n, m in enumerate(margins[p][:16])) for p in players]
            expected.append(np.mean(sums))
            for player in players:
                margins[player].insert(0, margin)
    form = Form(league.history, 0, elo, elo.before_each(league.history, 0))
    assert form.before_each[:, 0] == pytest.approx(expected)
    assert form.sides(league.history.lineups(slice(40, 41)), 40) == pytest.approx(
        form.before_each[80:82]
    )


def test_a_forecaster_has_seen_most_of_a_league_until_that_has_grown_by_a_tenth():
    ratings = rankwire.rate([("A", "B")] * 20)
    forecaster = Forecaster(ratings._league)
    assert forecaster.has_seen_most_of(ratings.add([("B", "A")])._league)
    assert not forecaster.has_seen_most_of(ratings.add([("B", "A")])._league)


def test_a_forecaster_is_current_until_a_play_changes():
    ratings = rankwire.rate([("A", "B", 1, 0)])
    forecaster = Forecaster(ratings._league)
    ratings.add({"home": ["A"], "away": ["C"], "status": "scheduled"})
    assert forecaster.is_current(ratings._league)
    assert not forecaster.is_current(ratings.correct(0, home_score=2)._league)
