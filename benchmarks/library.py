"""The library's Elo beside evalica's."""

import numpy as np

from benchmarks.harness import agree, benchmark
from benchmarks.rows import figure, speedup
from benchmarks.samples import measure

TEAMS = 10_000


@benchmark("library-elo")
def library_elo(bench):
    """Elo with k 32 among 10,000 teams, from columns in memory to a rating for each team.

    evalica runs its Rust solver, with its list of Winner values made beforehand. From integers it
    is also given its index of teams, and the quicker run counts. `rankwire.elo` does the same job.
    `rankwire.rate` also reads the columns as it would a file, and is timed to its ranked ratings.
    """
    import evalica
    import pandas as pd

    import rankwire

    random, games = np.random.default_rng(bench.seed), bench.size(1_000_000)
    home = random.integers(TEAMS, size=games)
    away = (home + random.integers(1, TEAMS, games)) % TEAMS
    result = random.choice([1, 0.5, 0], games, p=[0.5, 0.1, 0.4])
    as_winner = {1: evalica.Winner.X, 0.5: evalica.Winner.Draw, 0: evalica.Winner.Y}
    winners = [as_winner[each] for each in result.tolist()]
    names = [f"team-{number}" for number in range(TEAMS)]
    named = [[names[team] for team in side.tolist()] for side in (home, away)]

    def ours(sides):
        return lambda: measure(lambda: rankwire.elo(*sides, result=result), work=games)

    def theirs(sides, index=None):
        def run():
            sample = measure(lambda: evalica.elo(*sides, winners, index, 1500, k=32), work=games)
            sample.answer = sample.answer.scores.to_dict()
            return sample

        return run

    columns = {"home": named[0], "away": named[1], "result": result}
    contenders = {
        "rankwire.elo": ours(named),
        "evalica": theirs(named),
        "rankwire.rate": lambda: measure(lambda: rankwire.rate(columns).ratings(), work=games),
    }
    runs = bench.race(contenders, check=agree, warm_up=True, repeats=5)
    yield speedup("from names", runs["rankwire.elo"], runs["evalica"], at_least=2)
    yield speedup("rankwire.rate", runs["rankwire.rate"], runs["evalica"], at_least=2)

    contenders = {
        "rankwire.elo": ours([home, away]),
        "evalica": theirs([home, away]),
        "evalica, given its index": theirs([home, away], pd.Index(np.unique([home, away]))),
    }
    mine, *peers = bench.race(contenders, warm_up=True, repeats=5).values()
    quickest = min(peers, key=lambda runs: sum(run.seconds for run in runs))
    yield speedup("from integer arrays", mine, quickest, at_least=10)
    yield figure("from integer arrays, a game", [1e9 / run.rate for run in mine], "ns")
