"""Published ratings and forecast baselines, reproduced from real results."""

import polars as pl
import pytest

import rankwire
from rankwire.forecasts import tuning
from rankwire.forecasts.calibration import log_losses
from rankwire.forecasts.selection import Selection
from tests.models import real_forecasts

TOURNAMENT = {"stages": ["tournament"], "freeze": True}


@pytest.fixture(scope="module")
def classic(data):
    return rankwire.rate(data / "ncaa_men", preset="ncaa-classic")


@pytest.fixture(scope="module")
def ncaa(data):
    return rankwire.rate(data / "ncaa_men", preset="ncaa")


@pytest.fixture(scope="module")
def nfl(data):
    """With FiveThirtyEight's starting ratings and overrides."""
    ratings = rankwire.Ratings("nfl")
    for team, rating in pl.read_csv(data / "nfl_538/initial_elos.csv").iter_rows():
        ratings.set_team(team, rating=rating)
    for team, season, rating in pl.read_csv(data / "expected/nfl_538_season_overrides.csv").rows():
        ratings.set_team(team, season=season, rating=rating)
    return ratings.add(data / "nfl_538/nfl_games.csv.gz")


@pytest.mark.parametrize(("method", "name"), [("elo", "classic_elo"), ("massey", "massey")])
def test_the_classic_preset_gives_the_expected_ratings(classic, data, method, name):
    rows = pl.read_csv(data / f"expected/ncaa_men_{name}_2018.csv").iter_rows()
    expected = {str(team): rating for team, _, rating in rows}
    assert classic.ratings(method, "2018-03-13") == pytest.approx(expected, abs=1e-5, rel=0)


def test_the_classic_backtest_gives_the_expected_scores(classic):
    found = classic.backtest(start="2016-01-01", before="2018-01-01", **TOURNAMENT)["seasons"]
    losses = [season["models"]["elo"]["log_loss"] for season in found]
    assert losses == pytest.approx([0.558046, 0.520609], abs=1e-6)


@pytest.mark.parametrize(
    ("stages", "games", "column"),
    [(["tournament"], 2079, "main_draw"), (["play-in", "tournament"], 2117, "with_play_ins")],
)
def test_the_classic_sweep_gives_the_expected_scores(classic, data, stages, games, column):
    expected = pl.read_csv(data / "expected/ncaa_men_k_sweep.csv").filter(newcomer=1200)
    selection = Selection.of(None, "2018-01-01", stages, True)
    rows = pl.DataFrame(tuning.sweep(classic._league, "elo.k", list(expected["k"]), selection))
    right = expected[f"right_of_{games}_{column}"]
    assert list(rows["accuracy"] * games) == pytest.approx(list(right))
    if column == "main_draw":
        assert list(rows["log_loss"]) == pytest.approx(
            list(expected["log_loss_1985_2017"]), abs=1e-6
        )


def test_the_nfl_preset_gives_all_of_fivethirtyeights_ratings(nfl, data):
    games = pl.read_csv(data / "nfl_538/nfl_games.csv.gz", infer_schema_length=None)
    sides = [games.select("date", team=f"team{n}", elo=f"elo{n}") for n in (1, 2)]
    checked = 0
    for (team,), expected in pl.concat(sides).sort("date").group_by("team"):
        assert (nfl.history(team)["elo_before"] - expected["elo"]).abs().max() < 0.001
        checked += len(expected)
    assert checked == 2 * 16_810


def test_the_blend_beats_fivethirtyeight_on_the_nfl(nfl, data):
    games = pl.read_csv(data / "nfl_538/nfl_games.csv.gz", infer_schema_length=None)
    theirs = games.filter(pl.col("season") >= 2000).select("elo_prob1", "result1").to_numpy().T
    scores = nfl.backtest(start="2000-06-01")["models"]
    assert scores["elo"]["log_loss"] == pytest.approx(log_losses(*theirs).mean(), abs=1e-5)
    assert scores["blend"]["log_loss"] < 0.6271
    plain = rankwire.rate(data / "nfl_538/nfl_games.csv.gz", preset="nfl")
    assert plain.backtest(start="2000-06-01")["models"]["blend"]["log_loss"] <= 0.627


def test_the_blend_beats_the_baseline_on_the_tournament(ncaa):
    found = ncaa.backtest(start="2014-01-01", before="2022-01-01", **TOURNAMENT)
    assert found["games"] == 440
    assert found["models"]["blend"]["log_loss"] <= 0.533


def test_the_blend_beats_the_baseline_on_internationals(data):
    ratings = rankwire.rate(data / "intl_football/results.csv.gz", preset="soccer-international")
    elo, blend = ratings.ratings(), ratings.backtest(start="2010-01-01")["models"]["blend"]
    assert (elo["Spain"], elo["Argentina"]) == pytest.approx((2224.18, 2204.53), abs=0.01)
    assert blend["log_loss"] <= 0.547
    assert blend["log_loss_3way"] <= 0.871


def test_brackets_are_as_good_as_fivethirtyeights(ncaa, data):
    losses = real_forecasts.tournaments(data, ncaa)
    assert losses["rankwire"] <= losses["FiveThirtyEight"] == pytest.approx(0.2306, abs=1e-4)


def test_live_chances_gain_on_the_pre_game_forecast(data):
    """The last playoffs only. `python -m benchmarks --only forecast-accuracy` scores all ten."""
    losses = real_forecasts.nfl_playoffs(data, since="2019")
    assert losses["live"] < losses["pre-game"] - 0.1


def test_four_in_five_final_totals_are_within_their_intervals(data):
    assert 0.75 <= real_forecasts.season_coverage(data, 50) <= 0.87


def test_the_standings_are_the_published_table(data):
    table = real_forecasts.premier_league(data).standings(2011)["standings"]
    ends = [(row["name"], row["points"], row["scored"] - row["conceded"]) for row in table]
    assert (len(ends), *ends[:2]) == (20, ("Man City", 89, 64), ("Man United", 89, 56))
