"""The library, as its users call it."""

import subprocess
import sys
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rankwire
from rankwire import RankwireError

CYCLE = [("A", "B", 1, 0), ("B", "C", 1, 0), ("C", "A", 1, 0)]
CYCLE_ELO = pytest.approx({"A": 1498.4969, "B": 1500.7363, "C": 1500.7668}, abs=1e-4)
NAMES = ["home", "away", "home_score", "away_score"]
DAYS = [date(2024, 1, day) for day in (1, 2, 3)]
PANDAS = pd.DataFrame(CYCLE, columns=NAMES)
CONTAINERS = {
    "tuples": CYCLE,
    "a generator": (game for game in CYCLE),
    "winners and losers": [game[:2] for game in CYCLE],
    "results": [game[:3] for game in CYCLE],
    "dated, out of order": [(day, *game) for day, game in zip(DAYS, CYCLE, strict=True)][::-1],
    "dicts": PANDAS.to_dict("records"),
    "named tuples": list(PANDAS.itertuples(index=False)),
    "columns": {"White": list("ABC"), "Black": np.array(list("BCA")), "result": "1-0"},
    "mixed types": [("A", "B", "1", "0"), ("B", "C", 1, 0.0), ("C", "A", np.int8(1), 0)],
    "a numpy table": np.array(CYCLE),
    "numpy records": PANDAS.to_records(index=False),
    "pandas": PANDAS,
    "pandas' nullable types": PANDAS.convert_dtypes().astype({"home": "category"}),
    "pandas by date": PANDAS.set_index(pd.DatetimeIndex(DAYS, tz="Asia/Tokyo", name="date"))[::-1],
    "pandas by an unnamed date": PANDAS.set_index(pd.DatetimeIndex(DAYS))[::-1],
    "pandas with a fixture": pd.DataFrame([*CYCLE, ("A", "C", None, None)], columns=NAMES),
    "polars": pl.DataFrame(CYCLE, NAMES, orient="row").with_columns(date=pl.Series(DAYS)).lazy(),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_ratings(container):
    assert rankwire.rate(CONTAINERS[container]).ratings() == CYCLE_ELO


def test_a_path_is_read_with_its_columns_named(tmp_path):
    PANDAS.set_axis(["x", "y", *NAMES[2:]], axis=1).to_csv(
        path := tmp_path / "games.csv", index=False
    )
    with pytest.raises(RankwireError, match="In Python, that is columns="):
        rankwire.rate(path)
    assert rankwire.rate(path, columns={"home": "x", "away": "y"}).ratings() == CYCLE_ELO


def test_undated_games_added_one_by_one_follow_each_other():
    games, ratings = [*CYCLE, *CYCLE], rankwire.Ratings()
    for game in games:
        ratings.add([game])
    assert ratings.ratings() == rankwire.rate(games).ratings()
    assert ratings.history("A")["game_id"].to_list() == ["0", "2", "3", "5"]


def test_a_rematch_later_that_day_is_a_game_of_its_own():
    games = [(datetime(2024, 1, 1, hour), "A", "B", hour, 10) for hour in (9, 15)]
    ratings = rankwire.Ratings()
    for game in games * 2:
        ratings.add([game])
    assert ratings.history("A")["score"].to_list() == [9, 15]


def test_a_later_spelling_of_a_name_is_the_same_team():
    assert rankwire.rate(CYCLE[:2]).add([("c", "a", 1, 0)]).ratings() == CYCLE_ELO


def test_undated_files_added_one_by_one_follow_each_other(tmp_path):
    PANDAS.to_csv(path := tmp_path / "games.csv", index=False)
    assert rankwire.rate(path).add(path).ratings() == rankwire.rate(CYCLE * 2).ratings()


def test_an_undated_game_sent_again_under_its_id_keeps_its_place():
    games = PANDAS.assign(game_id=["x", "y", "z"])
    assert rankwire.rate(games).add(games[:1]).ratings() == CYCLE_ELO


@pytest.mark.parametrize(
    "change", [{"home_score": 0, "away_score": np.int64(1)}, {"result": "away"}]
)
def test_a_correction_rates_everything_after_it_again(change):
    expected = {"A": 1468.0339, "B": 1531.2637, "C": 1500.7024}
    assert rankwire.rate(CYCLE).correct(0, **change).ratings() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("status", ["void", "scheduled", "forfeit"])
def test_a_game_can_be_taken_out_and_put_back(status):
    ratings = rankwire.rate(CYCLE).correct(0, status=status)
    assert ratings.ratings() == pytest.approx({"A": 1483.2637, "B": 1516, "C": 1500.7363}, abs=1e-4)
    assert ratings.correct(0, status="final").ratings() == CYCLE_ELO


def test_a_history_is_told_from_the_teams_side():
    ratings = rankwire.rate(CYCLE)
    history = ratings.history("A")
    assert history.select("opponent", "venue", "score", "result").rows() == [
        ("B", "home", 1, "win"),
        ("C", "away", 0, "loss"),
    ]
    assert history["elo_before"].to_list() == [1500, 1516]
    assert history["elo_after"].to_list() == [1516, ratings.ratings()["A"]]
    assert ratings.set_team("idle", name="No games").history("idle").schema == history.schema


def test_frames_hold_the_ranking_document():
    ratings = rankwire.rate(CYCLE[:2]).set_team("A", name="Ants")
    entries = ratings.ranking("massey")["rankings"]
    assert ratings.to_polars("massey").to_dicts() == entries
    assert ratings.to_polars("massey").schema["offence"] == pl.Float64
    assert ratings.to_pandas("massey")["name"].tolist() == ["Ants", "B", "C"]
    assert len(rankwire.rate([]).to_pandas()) == 0


def test_a_forecast_follows_a_correction():
    ratings = rankwire.rate(CYCLE[:1])
    assert ratings.forecast("A", "B").home_win > 0.5
    assert ratings.void(0).forecast("A", "B").home_win == 0.5


def test_a_misspelt_team_gets_a_suggestion_and_is_not_created():
    ratings = rankwire.rate([("Arsenal", "Chelsea")])
    with pytest.raises(rankwire.NotFoundError, match='Did you mean "Arsenal"'):
        ratings.forecast("Arsnal", "Chelsea")
    assert list(ratings.ratings()) == ["Arsenal", "Chelsea"]


@pytest.mark.parametrize("bad", [("A", "B", -1, 0), ("A", "B", 1e308, 0), ("A", "A", 1, 0)])
def test_a_bad_row_is_named_and_the_rest_go_on(bad):
    with pytest.warns(rankwire.BadRowsWarning, match="row 2"):
        assert rankwire.rate([CYCLE[0], bad, *CYCLE[1:]]).ratings() == CYCLE_ELO


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rankwire.rate(CYCLE, preset="nlf"), 'mean "nfl"'),
        (lambda: rankwire.rate(CYCLE, settings={"elo.kk": 1}), 'mean "elo.k"'),
        (lambda: rankwire.rate(CYCLE, settings={"elo.regress": 2}), "from 0 to 1"),
        (lambda: rankwire.rate(CYCLE, settings={"elo.newcomer": np.nan}), "elo.newcomer is nan"),
        (lambda: rankwire.rate(CYCLE, colums={}), 'mean "columns"'),
        (lambda: rankwire.rate([("A", "A", 1, 0)]), "same team"),
        (lambda: rankwire.rate([*CYCLE, ("A", "B")]), "Game 4"),
        (lambda: rankwire.rate({"home": ["A"], "away": []}), "differ in length"),
        (lambda: rankwire.rate(7), "not int"),
        (lambda: rankwire.rate(CYCLE).ratings("masey"), 'mean "massey"'),
        (lambda: rankwire.rate(CYCLE).correct(9, home_score=1), 'Unknown game "9"'),
        (lambda: rankwire.rate(CYCLE).correct(0, homescore=1), 'mean "home_score"'),
        (lambda: rankwire.rate(CYCLE).correct(0, home_score=-1), "from 0 to"),
        (lambda: rankwire.rate(CYCLE).forecast("A", "A"), "two different teams"),
        (lambda: rankwire.elo(["A"], ["B"]), "or else result"),
        (lambda: rankwire.elo(["A"], ["B"], result=[2]), "Game 1: result is 2"),
        (lambda: rankwire.elo(["A"], ["B"], [1], [np.nan]), "away_score is nan"),
        (lambda: rankwire.elo(["A"], [" A"], result=[1]), "same team"),
        (lambda: rankwire.elo(["A"], [None], result=[1]), "a team is None"),
        (lambda: rankwire.elo(["A"], ["B", "C"], result=[1]), "away has 2"),
        (lambda: rankwire.elo(["A"], ["B"], result=[1], neutral=["no"]), "neutral must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(RankwireError, match=message):
        call()


@given(
    st.lists(st.tuples(*[st.integers(0, 5)] * 4, st.booleans()), min_size=1, max_size=20),
    st.sampled_from([None, "nfl", "nba", "soccer-international"]),
    st.sampled_from([lambda n: n, lambda n: n - 3, lambda n: n * 10**15, np.char.mod]),
)
def test_the_quick_path_gives_the_same_bits(games, preset, label):
    home, step, *scores, neutral = map(np.array, zip(*games, strict=True))
    sides = home, (home + 1 + step) % 7
    sides = [label("t%d", side) if label is np.char.mod else label(side) for side in sides]
    quick = rankwire.elo(*sides, *scores, neutral=neutral, preset=preset)
    columns = dict(zip(NAMES, [*sides, *scores], strict=True), neutral=neutral)
    full = rankwire.rate(columns, preset=preset).ratings()
    assert {str(team): rating for team, rating in quick.items()} == full


def test_importing_loads_nothing_heavy_and_rating_loads_no_server():
    script = """if True:
        import sys, rankwire, rankwire.errors
        assert "numpy" not in sys.modules
        rankwire.rate([("A", "B")]).forecast("A", "B")
        assert not {"faust", "redis", "pandas", "matplotlib", "scipy.sparse"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("seasons", [{"season": [2018, 2019, 2024]}, {}])
def test_a_past_season_is_refused_and_before_answers_for_it(seasons):
    dates = ["2018-09-01", "2019-09-01", "2024-09-01"]
    league = rankwire.rate(PANDAS.assign(date=dates, **seasons))
    with pytest.raises(RankwireError, match=r"Season 2018 is past.*before"):
        league.forecast("A", "B", season=2018)
    assert league.forecast("A", "B", season=2018, before="2019-01-01").elo.home_rating == 1516
    assert league.forecast("A", "B", season=2024) == league.forecast("A", "B")
