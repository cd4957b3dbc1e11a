"""Live chances, brackets and simulated seasons: how good on real results, and how quick."""

import math
import random
from collections.abc import Iterator
from functools import partial
from itertools import permutations
from statistics import NormalDist

import numpy as np

import rankwire
from benchmarks.harness import Bench, agree, benchmark
from benchmarks.rows import Row, figure, speedup
from benchmarks.samples import measure
from rankwire.answers.simulation import Sampling, Simulator
from rankwire.forecasts.remainder import rating_errors
from rankwire.forecasts.season import Scope, Season
from tests.models import real_forecasts

TEAMS, RUNS = 20, 10_000


@benchmark("forecast-accuracy", long=True)
def forecast_accuracy(bench: Bench) -> Iterator[Row]:
    """Each forecast is made from the games before its day. The files are in RANKWIRE_DATA."""
    data = real_forecasts.FOLDER
    if not data.is_dir():
        print(f"    Left out: there are no real results at {data}.")
        return
    for name, loss in real_forecasts.nfl_playoffs(data).items():
        target = 0.523 if name == "live" else None
        yield figure(f"NFL playoffs, play by play, {name}", loss, "", at_most=target)
    for name, loss in real_forecasts.half_times(data).items():
        yield figure(f"Premier League at half time, three-way, {name}", loss, "")
    losses = real_forecasts.tournaments(data, rankwire.rate(data / "ncaa_men", preset="ncaa"))
    yield figure("Men's tournaments by round, FiveThirtyEight", losses["FiveThirtyEight"], "")
    yield figure("Men's tournaments by round", losses["rankwire"], "", at_most=0.2306)
    for name, alone in (("preset soccer", False), ("one season's file and no settings", True)):
        for played in (50, 190):
            held = 100 * real_forecasts.season_coverage(data, played, alone=alone)
            label = f"Premier League totals within their 80% intervals, after {played}, {name}"
            yield figure(label, held, "%", at_least=75)
            yield figure(label, held, "%", at_most=87)


@benchmark("simulation")
def simulation(bench: Bench) -> Iterator[Row]:
    """10,000 runs of the second half of a 20-team season, beside a plain Python loop.

    Both start from a fitted forecaster, draw each team's error once a run, play each game with a
    margin, and sort the table. Rankwire's time includes finding the season's games and forecasting
    them; the loop is handed the forecasts.
    """
    ratings, runs = _half_a_season(bench.seed), bench.size(RUNS, quick=2000)
    league, forecaster = ratings._league, ratings._forecaster(None)
    plain = partial(_plain_loop, *_plain_inputs(ratings), forecaster.scoring.deviation, runs)

    def ours() -> dict[str, list[float]]:
        found = Simulator(league, Scope(), Sampling(runs), forecaster).run()
        return {each.team: each.places for each in found.teams}

    samples = bench.race(
        {"rankwire": lambda: measure(ours, loops=5), "plain loop": lambda: measure(plain)},
        check=partial(agree, tolerance=4 / math.sqrt(runs)),
        warm_up=True,
    )
    yield speedup("against a plain loop", samples["rankwire"], samples["plain loop"], at_least=50)
    again = partial(ratings.correct(0, home_score=5).simulate, runs)
    for name in ("after a correction, with the refit", "asked again at that version"):
        yield figure(f"Ratings.simulate {name}", 1000 * measure(again).seconds, "ms")


def _half_a_season(seed: int) -> rankwire.Ratings:
    dice = np.random.default_rng(seed)
    home, away = dice.permutation(list(permutations(range(TEAMS), 2))).T
    lead, is_played = (away - home) / 40 + 0.12, np.arange(len(home)) < len(home) // 2
    goals = np.where(is_played, dice.poisson(1.3 * np.exp([lead, -lead])), np.nan)
    status = np.where(is_played, "final", "scheduled")
    games = {"home": home, "away": away, "home_score": goals[0], "away_score": goals[1]}
    return rankwire.rate(games | {"status": status}, preset="soccer")


def _plain_inputs(ratings: rankwire.Ratings) -> tuple[dict, dict, list]:
    league, quantile = ratings._league, NormalDist().inv_cdf
    season = Season.of(league, Scope())
    ids = league.ledger.teams.texts.take(season.teams).tolist()
    errors = dict(zip(ids, (rating_errors(season, league.history) / 1.7).tolist(), strict=True))
    table = {
        row["team"]: (row["points"], row["scored"] - row["conceded"])
        for row in ratings.standings()["standings"]
    }
    games = []
    for game in ratings.games(statuses="scheduled")["games"]:
        home, away, odds = game["home"]["team"], game["away"]["team"], game["forecast"]
        width = math.hypot(1, errors[home], errors[away])
        win, loss = -width * quantile(odds["home_win"]), width * quantile(odds["away_win"])
        games.append((home, away, win, loss, odds["spread"], width))
    return table, errors, games


def _plain_loop(table: dict, errors: dict, games: list, deviation: float, runs: int) -> dict:
    dice, places = random.Random(0), {team: [0.0] * len(table) for team in table}
    for _ in range(runs):
        wrong = {team: dice.gauss(0, error) for team, error in errors.items()}
        points = {team: row[0] for team, row in table.items()}
        difference = {team: row[1] for team, row in table.items()}
        for home, away, win, loss, spread, width in games:
            value = dice.gauss(wrong[home] - wrong[away], 1)
            if loss <= value <= win:
                points[home] += 1
                points[away] += 1
                continue
            margin = round(spread + deviation * value / width)
            margin = max(margin, 1) if value > win else min(margin, -1)
            points[home if value > win else away] += 3
            difference[home] += margin
            difference[away] -= margin
        order = sorted(table, key=lambda t: (-points[t], -difference[t], dice.random()))
        for place, team in enumerate(order):
            places[team][place] += 1 / runs
    return places
