"""Massey beside scipy and rankit."""

import numpy as np

from benchmarks.harness import agree, benchmark
from benchmarks.rows import figure, speedup
from benchmarks.samples import measure

TOLERANCE = 1e-12


def college(random, teams, games):
    """Conferences of twelve, with three games in five inside one."""
    home = random.integers(teams, size=games)
    rival = home // 12 * 12 + (home + random.integers(1, 12, games)) % 12
    anyone = (home + random.integers(1, teams, games)) % teams
    return home, np.where((random.random(games) < 0.6) & (rival < teams), rival, anyone)


def within(reach):
    """Each team meets those within `reach(teams)` places of it on a line."""

    def schedule(random, teams, games):
        home = random.integers(teams, size=games)
        step = random.integers(1, max(reach(teams), 1) + 1, games)
        return home, np.where(home + step < teams, home + step, home - step)

    return schedule


def anyone(random, teams, games):
    home = random.integers(teams, size=games)
    return home, (home + random.integers(1, teams, games)) % teams


def chain(random, teams, games):
    home = random.permutation(teams - 1)
    return home, home + 1


def islands(random, teams, games):
    """Components of ten teams."""
    home = random.integers(teams, size=games)
    return home, home // 10 * 10 + (home + random.integers(1, 10, games)) % 10


# The schedule, its teams and games, and the target against scipy.
SCHEDULES = {
    "college": (college, 360, 5_500, 2),
    "near neighbours": (within(lambda teams: min(50, teams // 4)), 20_000, 200_000, 2),
    "ladder": (within(lambda teams: teams // 50), 100_000, 2_000_000, 2),
    "random": (anyone, 1_000_000, 10_000_000, 2),
    "chain": (chain, 20_000, 20_000, 1 / 1.5),
    "2,000 components": (islands, 20_000, 100_000, 1 / 1.5),
}


def make_plays(schedule, teams, games, seed):
    """Rated games whose teams are numbered as a league numbers them: by their first game."""
    from rankwire.league.plays import PLAY

    random = np.random.default_rng(seed)
    pairs = np.column_stack(schedule(random, teams, games))
    strength = random.normal(0, 8, pairs.max() + 1)
    plays = np.zeros(len(pairs), PLAY)
    plays["weight"] = 1
    plays["margin"] = np.rint(strength[pairs] @ [1, -1] + random.normal(0, 11, len(pairs)))
    _, firsts, numbers = np.unique(pairs, return_index=True, return_inverse=True)
    plays["home"], plays["away"] = np.argsort(np.argsort(firsts))[numbers].reshape(-1, 2).T
    return plays, len(firsts)


def with_scipy(home, away, margins, teams):
    from scipy.sparse import coo_array, diags_array
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import cg

    met = coo_array((np.ones(len(home)), (home, away)), (teams, teams)).tocsr()
    degrees = (np.bincount(home, None, teams) + np.bincount(away, None, teams)).astype(float)
    matrix = (diags_array(degrees) - met - met.T).tocsr()
    sums = np.bincount(home, margins, teams) - np.bincount(away, margins, teams)
    rating, failed = cg(matrix, sums, rtol=TOLERANCE, M=diags_array(1 / degrees))
    if failed:
        raise RuntimeError("scipy did not converge")
    _, labels = connected_components(met, directed=False)
    return rating - (np.bincount(labels, rating) / np.bincount(labels))[labels]


def rankit_contender(plays, loops=1):
    import pandas as pd
    from rankit.Ranker import MasseyRanker
    from rankit.Table import Table

    margins = plays["margin"]
    columns = [plays["home"], plays["away"], np.maximum(margins, 0), np.maximum(-margins, 0)]
    table = Table(pd.DataFrame(dict(zip("abcd", columns, strict=True))), col=list("abcd"))

    def run():
        sample = measure(lambda: MasseyRanker().rank(table), loops=loops)
        sample.answer = sample.answer.sort_values("name")["rating"].to_numpy()
        return sample

    return run


@benchmark("massey-served")
def massey_served(bench):
    """A whole Massey ranking of the college schedule, from a league's games to the JSON served.

    It has offence, defence, schedule and standard errors, and nothing is cached. rankit is given
    its Table ready made, and gives only ratings and ranks.
    """
    import orjson

    import rankwire
    from rankwire.ratings.moment import Moment
    from rankwire.ratings.ranking import rank

    plays, _ = make_plays(*SCHEDULES["college"][:3], bench.seed)
    columns = {side: plays[side] for side in ("home", "away")}
    league = rankwire.rate(columns | {"home_score": 70 + plays["margin"], "away_score": 70})._league

    def serve():
        league.now = Moment(league.history, league.settings)
        return orjson.dumps(rank(league, "massey").document())

    def ours():
        sample = measure(serve, loops=20)
        entries = sorted(
            orjson.loads(sample.answer)["rankings"], key=lambda each: int(each["team"])
        )
        sample.answer = [entry["rating"] for entry in entries]
        return sample

    contenders = {"rankwire": ours, "rankit": rankit_contender(plays, loops=20)}
    runs = bench.race(contenders, check=lambda a, b: agree(a, b, 1), warm_up=True, repeats=5)
    yield figure("a ranking", [1e3 * run.seconds for run in runs["rankwire"]], "ms")
    yield speedup("against rankit", *runs.values(), at_least=2)


@benchmark("massey")
def massey_solves(bench):
    """The solver alone: plain Massey, from numbered games to centred ratings.

    scipy builds a CSR matrix and runs CG with the Jacobi preconditioner. It and Rankwire stop at a
    relative residual of 1e-12, and must agree to 1e-6. rankit is given its Table ready made. It
    has no setting for accuracy and stops far sooner, so its error is reported.
    """
    from rankwire.columns.texts import Texts
    from rankwire.league.history import History
    from rankwire.methods.massey.method import Massey, MasseySettings

    for name, (schedule, teams, games, target) in SCHEDULES.items():
        if games > 1_000_000 or schedule is chain or bench.scale < 1:
            teams, games = max(bench.size(teams, teams // 10), 200), bench.size(games, games // 10)
            games = max(games, 2000)
        plays, teams = make_plays(schedule, teams, games, bench.seed)
        columns = [np.ascontiguousarray(plays[field]) for field in ("home", "away", "margin")]
        loops = 50 if games < 10_000 else 1
        print(f"    {name}, {teams:,} teams and {len(plays):,} games", flush=True)

        history = History(plays, Texts.of(range(teams)))

        def ours(history=history, loops=loops):
            def solve():
                fit = Massey(MasseySettings()).fit(history)
                return fit.by_team(fit.strength, len(history.teams))

            return measure(solve, loops=loops)

        def scipy(columns=columns, teams=teams, loops=loops):
            return measure(lambda: with_scipy(*columns, teams), loops=loops)

        runs = bench.race({"rankwire": ours, "scipy": scipy}, warm_up=True)
        yield speedup(f"{name}, against scipy", runs["rankwire"], runs["scipy"], at_least=target)
        if target > 1:
            contenders = {"rankwire": ours, "rankit": rankit_contender(plays)}
            runs = bench.race(contenders, check=lambda a, b: agree(a, b, 1), repeats=1)
            yield speedup(f"{name}, against rankit", *runs.values(), at_least=10)
            error = np.abs(runs["rankwire"][0].answer - runs["rankit"][0].answer).max()
            yield figure(f"{name}, rankit's largest error", error, "points")
