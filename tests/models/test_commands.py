"""The commands that forecast from files, and `presets`."""

import json
from datetime import date, timedelta
from itertools import combinations

import polars as pl
import pytest
from typer.testing import CliRunner

import rankwire
from rankwire.errors import RankwireError
from rankwire.forecasts.trajectories import trajectories
from rankwire_services.cli import doubles
from rankwire_services.cli.main import app
from tests.models.leagues import simulated

SLOTS = ("2018,R2CH,R1W1,R1W2", "2018,R1W1,W01,W04", "2018,R1W2,W02,W03")


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def as_json(*arguments):
    return json.loads(run(*arguments, "--format", "json"))


@pytest.fixture
def games(tmp_path):
    columns = simulated(400)
    days = [date(2000, 1, 1) + timedelta(int(day)) for day in columns.pop("day")]
    pl.DataFrame(columns | {"date": days}).write_csv(tmp_path / "games.csv")
    return tmp_path / "games.csv"


def write_competition(folder, prefix, first_id, champion=0):
    """Six teams, of which a lower id always wins. Four are seeded."""
    teams = range(first_id, first_id + 6)
    header = "Season,DayNum,WTeamID,WScore,LTeamID,LScore,WLoc"
    games = [f"2018,{day},{a},70,{b},60,N" for day, (a, b) in enumerate(combinations(teams, 2))]
    final = f"2018,140,{teams[champion]},99,{teams[1 - champion]},50,N"
    for name, lines in {
        "Seasons": ["Season,DayZero", "2018,10/30/2017"],
        "RegularSeasonCompactResults": [header, *games],
        "NCAATourneyCompactResults": [header, final],
        "NCAATourneySeeds": ["Season,Seed,TeamID", *(f"2018,W0{t % 10},{t}" for t in teams[:4])],
        "NCAATourneySlots": ["Season,Slot,StrongSeed,WeakSeed", *SLOTS],
    }.items():
        (folder / f"{prefix}{name}.csv").write_text("\n".join(lines))


def test_backtest_scores_the_selected_games_in_every_format(games, tmp_path):
    selection = ("backtest", games, "--from", "2000-02-01", "--before", "2000-03-11")
    document = as_json(*selection, "--plot", tmp_path / "chart.png")
    assert document["games"] == sum(season["games"] for season in document["seasons"]) == 195
    assert set(document["models"]) == {"elo", "massey", "skill", "blend"}
    loss = document["models"]["blend"]["log_loss"]
    assert f"{loss:.4f}" in run(*selection)
    assert f"all,195,blend,{loss}" in run(*selection, "--format", "csv")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_tuned_settings_are_read_back_to_the_same_held_out_score(games, tmp_path):
    held_out = as_json("tune", games, "--out", tmp_path / "tuned.toml")["held_out"]
    again = as_json(
        "backtest", games, "--settings", tmp_path / "tuned.toml", "--from", "2000-03-05"
    )
    assert (again["games"], again["models"]) == (held_out["games"], held_out["after"])


@pytest.mark.parametrize(
    ("sweep", "values"),
    [
        ("elo.k=10:13", [10, 11, 12, 13]),
        ("elo.regress=0:0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ("elo.margin=none, goals", ["none", "goals"]),
        ("massey.margin_cap=5,null", [5, None]),
    ],
)
def test_a_sweep_picks_by_its_metric_and_then_by_log_loss(games, tmp_path, sweep, values):
    chart = tmp_path / "sweep.svg"
    found = as_json("tune", games, "--sweep", sweep, "--metric", "accuracy", "--plot", chart)
    assert [row["value"] for row in found["sweep"]] == values
    assert found["best"] == max(found["sweep"], key=lambda row: (row["accuracy"], -row["log_loss"]))
    assert "<svg" in chart.read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sweep", "elo.k"], "write it as"),
        (["--sweep", "elo.k=9:1"], "write it as"),
        (["--sweep", "elo.k=1:nan"], "write it as"),
        (["--sweep", "elo.k=1:1e9"], "at most 1,000"),
        (["--sweep", "elo.kay=1:2"], 'mean "elo.k"'),
        (["--sweep", "elo.regress=1:2"], "from 0 to 1"),
        (["--sweep", "elo.k=1:2", "--plot", "chart.doc"], "Cannot write the plot"),
        (["--metric", "accuracy"], "go with --sweep"),
        (["--before", "2000-01-03"], "needs 50 games"),
    ],
)
def test_a_bad_tuning_option_is_explained(games, options, message):
    with pytest.raises(RankwireError, match=message):
        run("tune", games, *options)


def test_a_submission_covers_the_seeded_pairs_and_ignores_the_tournament(tmp_path):
    write_competition(tmp_path, "M", 1101)
    write_competition(tmp_path, "W", 3101)
    submission = run("kaggle", tmp_path, "--season", 2018)
    rows = pl.read_csv(submission.encode())
    pairs = [pair for first in (1101, 3101) for pair in combinations(range(first, first + 4), 2)]
    assert rows["ID"].to_list() == [f"2018_{low}_{high}" for low, high in pairs]
    assert rows["Pred"].is_between(0.5, 1, "none").all()
    write_competition(tmp_path, "M", 1101, champion=1)
    assert run("kaggle", tmp_path, "--season", 2018) == submission
    with pytest.raises(RankwireError, match="no season 2031"):
        run("kaggle", tmp_path, "--season", 2031)


def test_a_sample_submission_chooses_the_pairs(tmp_path):
    write_competition(tmp_path, "M", 1101)
    (tmp_path / "SampleSubmissionStage2.csv").write_text("ID,Pred\n2018_1101_1106,0.5\n")
    run("kaggle", tmp_path, "--season", 2018, "--out", tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["ID"].to_list() == ["2018_1101_1106"]


def test_presets_say_where_their_values_come_from():
    assert as_json("presets")["nfl"]["settings"]["elo"]["k"] == 20
    assert "FiveThirtyEight" in run("presets", "nfl")
    with pytest.raises(RankwireError, match='mean "soccer"'):
        run("presets", "socer")


@pytest.mark.parametrize(
    ("command", "options", "key"),
    [
        ("games", {"before": "2000-03-02"}, "games"),
        ("standings", {"season": 2000}, "standings"),
        ("simulate", {"before": "2000-03-02", "runs": 200, "seed": 3}, "teams"),
    ],
)
def test_a_command_gives_the_librarys_answer_in_every_format(games, command, options, key):
    words = [command, games, *(f"--{name}={value}" for name, value in options.items())]
    rows = as_json(*words)[key]
    assert rows == getattr(rankwire.rate(games), command)(**options)[key]
    assert len(pl.read_csv(run(*words, "--format", "csv").encode())) == len(rows)
    assert len(run(*words).splitlines()) == 3 + min(len(rows), 25)


def test_the_table_of_a_simulation_sums_the_top_and_the_bottom_places(games):
    words = "simulate", games, "--round-robin", 4, "--runs", 500
    middle = as_json(*words)["teams"][10]
    line = run(*words, "--top", 10, "--bottom", 9).splitlines()[13].split()
    assert line[-2:] == [f"{sum(middle['places'][:10]):.1%}", f"{sum(middle['places'][-9:]):.1%}"]


def test_tables_leave_out_what_says_nothing(tmp_path):
    (path := tmp_path / "undated.csv").write_text("winner,loser\nA,B\n")
    listed, odds = run("games", path), run("simulate", path, "--round-robin", 2)
    assert "1 game\n" in listed
    assert "1970" not in listed
    assert odds.splitlines()[1].split()[-1] == "First"


def test_a_kaggle_bracket_has_the_pairs_of_a_submission_and_plays_its_play_ins(tmp_path):
    write_competition(tmp_path, "M", 1101)
    pairs = dict(pl.read_csv(run("kaggle", tmp_path, "--season", 2018).encode()).iter_rows())
    found = as_json("bracket", tmp_path, "--season", 2018)["teams"]
    assert found[0]["rounds"][0] == pytest.approx(pairs["2018_1101_1104"])
    assert found == rankwire.rate(tmp_path, preset="ncaa").bracket(season=2018)["teams"]

    seeds, slots = (tmp_path / f"MNCAATourney{name}.csv" for name in ("Seeds", "Slots"))
    seeds.write_text(seeds.read_text().replace("W04", "W04a") + "\n2018,W04b,1106")
    slots.write_text(slots.read_text() + "\n2018,W04,W04a,W04b")
    rounds = [team["rounds"] for team in as_json("bracket", tmp_path, "--season", 2018)["teams"]]
    assert (len(rounds), *map(sum, zip(*rounds, strict=True))) == pytest.approx((5, 2, 1))
    with pytest.raises(RankwireError, match="with the season 2019"):
        run("bracket", tmp_path, "--season", 2019)
    slots.write_text(slots.read_text().replace("W04b", "R1W1"))
    with pytest.raises(RankwireError, match="slots for 2018"):
        run("bracket", tmp_path, "--season", 2018)


def test_a_draw_is_read_from_a_file_with_byes_and_line_ups(games, tmp_path):
    (draw := tmp_path / "draw.txt").write_text("1\r\nBYE\r\n\r\n 2 \r\n3 & 4\r\n")
    expected = rankwire.rate(games).bracket([1, None, 2, [3, 4]])["teams"]
    assert as_json("bracket", games, "--draw", draw)["teams"] == expected
    assert "100%" in run("bracket", games, "--draw", draw)
    assert "round_2" in run("bracket", games, "--draw", draw, "--format", "csv")


@pytest.mark.parametrize("method", ["elo", "massey"])
def test_a_picture_of_ratings_names_its_teams_as_they_are_written(games, tmp_path, method):
    ratings = rankwire.rate(games).set_team(3, name="_Ca$h $tars")
    ratings.plot(chart := tmp_path / "ratings.svg", ["_Ca$h $tars", 4], method)
    assert "_Ca$h $tars" in chart.read_text()
    [(_, line)] = trajectories(ratings._league, [ratings._league.team(4)], method, range(400))
    assert line[-1] == pytest.approx(ratings.ratings(method)["4"])


@pytest.mark.parametrize("command", [["games", "--team", 3], ["simulate", "--round-robin", 2]])
def test_a_command_draws_its_picture(games, tmp_path, command):
    run(*command, games, "--plot", tmp_path / "chart.png")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_the_demos_ladder_finds_its_better_players_and_a_later_run_only_adds_to_it():
    games, later = doubles.history(1.7e9), doubles.history(1.7e9 + 86_400)
    assert games[6:] == later[:-6]
    ratings = rankwire.rate([*games, doubles.latest(1.7e9)], preset=doubles.PRESET).ratings()
    assert min(map(ratings.get, doubles.PLAYERS[:4])) > max(map(ratings.get, doubles.PLAYERS[-4:]))
