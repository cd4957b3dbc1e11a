"""`rankwire rate` on a large CSV, beside pandas and evalica."""

import json
import sys
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

from benchmarks.harness import benchmark
from benchmarks.rows import figure, speedup
from benchmarks.samples import measure_command

TEAMS = 10_000
GAMES_A_DAY = 1_000

PEER = """
import json, sys
import evalica, numpy as np, pandas as pd

games = pd.read_csv(sys.argv[1], usecols=["home", "away", "home_score", "away_score"])
lead = np.sign(games["home_score"] - games["away_score"]).to_numpy()
winners = np.array([evalica.Winner.Draw, evalica.Winner.X, evalica.Winner.Y], object)[lead]
elo = evalica.elo(games["home"], games["away"], winners.tolist(), initial=1500, k=32)
rankings = [{"team": team, "rating": rating} for team, rating in elo.scores.items()]
json.dump({"rankings": rankings}, sys.stdout)
"""


def write_games(path: Path, count: int, seed: int, *, ids: bool = False) -> Path:
    random = np.random.default_rng(seed)
    names = pl.Series([f"Team {number}" for number in range(TEAMS)])
    home = random.integers(TEAMS, size=count)
    games = {
        "date": np.datetime64("2000-01-01") + np.arange(count) // GAMES_A_DAY,
        "home": names.gather(home),
        "away": names.gather((home + random.integers(1, TEAMS, size=count)) % TEAMS),
        "home_score": random.poisson(1.6, count),
        "away_score": random.poisson(1.2, count),
    }
    table = pl.DataFrame(games)
    (
        table.select(pl.format("g{}", pl.int_range(count)).alias("game_id"), pl.all())
        if ids
        else table
    ).write_csv(path)
    return path


def run(command: list):
    sample = measure_command(command)
    sample.answer = {each["team"]: each["rating"] for each in json.loads(sample.answer)["rankings"]}
    return sample


def rate(path: Path):
    return run([Path(sys.executable).with_name("rankwire"), "rate", path, "--format", "json"])


@benchmark("rate-csv")
def rate_csv(bench):
    """Elo (k 32) of 10,000 teams from a CSV of 5 million dated games, each as a whole process.

    The peer is pandas.read_csv, on the four columns that it needs, and evalica.elo. Rankwire also
    reads the dates, checks each row and looks for repeated games. The ratings must agree.
    Growth compares Rankwire on that file and on one of a tenth of the rows.
    """
    count = bench.size(5_000_000, quick=500_000)
    large = write_games(bench.folder / "large.csv", count, bench.seed)
    small = write_games(bench.folder / "small.csv", max(count // 10, 1), bench.seed)
    runs = bench.race(
        {
            "rankwire": lambda: rate(large),
            "pandas and evalica": lambda: run([sys.executable, "-c", PEER, large]),
        },
        warm_up=True,
    )
    ours = runs["rankwire"]
    yield speedup("against pandas and evalica", ours, runs["pandas and evalica"], at_least=3)

    with_ids = write_games(bench.folder / "ids.csv", count, bench.seed, ids=True)
    contenders = {
        "rankwire, with ids": lambda: rate(with_ids),
        "pandas and evalica": lambda: run([sys.executable, "-c", PEER, with_ids]),
    }
    yield speedup("the same with a column of ids", *bench.race(contenders).values(), at_least=2)

    tenth = bench.race({"rankwire, a tenth of the rows": lambda: rate(small)}).popitem()[1]
    for name, cost in (("time", "seconds"), ("memory", "peak_bytes")):
        base = median(getattr(sample, cost) for sample in tenth)
        ratios = [getattr(sample, cost) / base for sample in ours]
        yield figure(f"{name} for ten times the rows", ratios, "x", at_most=12)
