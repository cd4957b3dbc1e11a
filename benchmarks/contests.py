"""Skill and Bradley-Terry beside openskill, trueskill and evalica: speed and accuracy."""

import os
from itertools import groupby, product
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.feeds import lineups
from benchmarks.harness import agree, benchmark
from benchmarks.rows import figure, speedup
from benchmarks.samples import measure

PLAYERS = 10_000
ELO_POINTS = 400 / np.log(10)
REAL_CONTESTS = {
    "atp_doubles": ("2013-01-01", 0.6254),
    "lol": ("2017-01-01", 0.6231),
    "f1": ("2000-01-01", 0.5665),
    "codeforces": ("2017-01-01", 0.4784),
    "chess": ("2018-01-01", 0.6817),
}
"""From when each is scored, and the log loss that skill is held to."""


@benchmark("library-skill")
def library_skill(bench):
    """A million scored games among 10,000 players, from lists of names to a rating for each.

    openskill runs Plackett-Luce over the same lists. The two sets of ratings must correlate.
    """
    from openskill.models import PlackettLuce

    import rankwire

    def with_openskill(homes, aways, margins):
        model, players = PlackettLuce(), {}
        for home, away, margin in zip(homes, aways, margins, strict=True):
            sides = [
                [players.get(name) or model.rating(name=name) for name in side]
                for side in (home, away)
            ]
            for side in model.rate(sides, ranks=[margin < 0, margin > 0]):
                players |= {player.name: player for player in side}
        return {name: player.mu for name, player in players.items()}

    def correlate(ours, theirs):
        agree(np.corrcoef([theirs[name] for name in ours], list(ours.values()))[0, 1], 1, 0.25)

    games = bench.size(1_000_000, quick=100_000)
    names = np.array([f"player-{n}" for n in range(PLAYERS)], object)
    for size in (1, 5):
        seats, margins = lineups(games, PLAYERS, size, bench.seed)
        homes, aways = (names[side].tolist() for side in np.split(seats, 2, axis=1))
        columns = {"home": homes, "away": aways, "home_score": 70 + margins, "away_score": 70}
        if size == 1:
            columns |= {"home": names[seats[:, 0]].tolist(), "away": names[seats[:, 1]].tolist()}

        def ours(columns=columns):
            return measure(lambda: rankwire.rate(columns, preset="ladder").ratings(), work=games)

        def theirs(lists=(homes, aways, margins.tolist())):  # noqa: B008
            return measure(lambda: with_openskill(*lists), work=games)

        ours()
        runs = bench.race({"rankwire": ours, "openskill": theirs}, check=correlate, repeats=1)
        yield speedup(f"{size} against {size}, against openskill", *runs.values(), at_least=30)


@benchmark("bradley-terry")
def bradley_terry(bench):
    """A million votes on 200 models, a tenth of them ties, from lists of names to ratings.

    Neither side has a ridge. evalica runs its Rust solver to a tolerance of 1e-8, with its list of
    Winner values made beforehand, and the ratings must agree to 0.0001 points.
    """
    import evalica

    import rankwire

    random, votes = np.random.default_rng(bench.seed), bench.size(1_000_000, quick=100_000)
    left = random.integers(200, size=votes)
    right, strength = (left + random.integers(1, 200, votes)) % 200, random.normal(0, 1, 200)
    won = random.logistic(size=votes) < strength[left] - strength[right]
    result = np.where(random.random(votes) < 0.1, 0.5, won)
    as_winner = {1: evalica.Winner.X, 0.5: evalica.Winner.Draw, 0: evalica.Winner.Y}
    winners = [as_winner[each] for each in result.tolist()]
    left, right = (
        np.array([f"model-{n}" for n in range(200)], object)[side].tolist()
        for side in (left, right)
    )

    def ours():
        columns = {"home": left, "away": right, "result": result}
        settings = {"bradley_terry.ridge": 0}
        return measure(lambda: rankwire.rate(columns, preset="arena", settings=settings).ratings())

    def theirs():
        sample = measure(lambda: evalica.bradley_terry(left, right, winners, tolerance=1e-8))
        logs = np.log(sample.answer.scores)
        sample.answer = (1500 + (logs - logs.mean()) * ELO_POINTS).to_dict()
        return sample

    runs = bench.race(
        {"rankwire": ours, "evalica": theirs},
        check=lambda a, b: agree(a, b, 1e-4),
        warm_up=True,
        repeats=5,
    )
    yield speedup("against evalica", *runs.values(), at_least=2)


@benchmark("skill-simulated")
def simulated_leagues(bench):
    """Players of known, fixed strength, who perform at that plus logistic noise. No scores.

    Placing: 200 players with a spread of 200 points play 4,000 duels. A newcomer 500 points above
    their mean then plays random ones of them, until rated 400 above it. The median of 100 trials.
    Coverage: 200 players with a spread of 100, 200 or 300 points play 10 or 50 games each, as
    duels, five against five, or free-for-alls of eight. Strengths and ratings are taken from their
    means. Each league is rated at the defaults, and again with its true `initial_variance`.
    """
    import rankwire

    random = np.random.default_rng(bench.seed)

    def play(strength, seats, settings=None):
        """`seats` is by game, side and player."""
        noise = random.gumbel(size=seats.shape[:2])
        places = np.argsort(np.argsort(-strength[seats].mean(axis=2) / ELO_POINTS - noise), axis=1)
        game, side, _ = np.indices(seats.shape)
        columns = {"game_id": game, "side": side, "player": seats, "place": places[game, side]}
        return rankwire.rate(
            {name: each.reshape(-1) for name, each in columns.items()},
            preset="ladder",
            settings=settings,
        )

    def draw(games, sides, size):
        return (
            random.random((games, 200))
            .argsort(axis=1)[:, : sides * size]
            .reshape(games, sides, size)
        )

    needed = {"skill": [], "elo": []}
    for _ in range(bench.size(100, quick=20)):
        field = random.normal(0, 200, 200)
        own = np.column_stack([np.full(300, 200), random.integers(200, size=300)])[:, :, None]
        history = play(
            np.append(field, field.mean() + 500), np.vstack([draw(4000, 2, 1), own])
        ).history(200)
        for method, counts in needed.items():
            counts.append(1 + np.append(history[f"{method}_after"] >= 1900, True).argmax())
    skill, elo = map(np.median, needed.values())
    yield figure("games to place a newcomer, by skill", skill, "games", at_most=elo / 2)
    yield figure("the same by Elo", elo, "games")

    def coverage(sides, size, spread, games, is_told):
        strength = random.normal(0, spread, 200)
        settings = {"skill.initial_variance": (spread / ELO_POINTS) ** 2} if is_told else None
        seats = draw(200 * games // (sides * size), sides, size)
        table = play(strength, seats, settings).to_polars()
        truth, rating = strength[table["team"].cast(int).to_numpy()], table["rating"]
        misses = (rating - rating.mean() - (truth - truth.mean())).abs()
        return 100 * (misses <= 1.96 * table["deviation"]).mean()

    leagues = list(product([(2, 1), (2, 5), (8, 1)], [100, 200, 300], [10, 50]))
    covered, told = (
        [coverage(*shape, spread, games, is_told) for shape, spread, games in leagues]
        for is_told in (False, True)
    )
    print(
        *(f"    {league}: {share:.0f}%" for league, share in zip(leagues, covered, strict=True)),
        sep="\n",
    )
    yield figure("95% intervals' coverage, mean of the leagues", np.mean(covered), "%", at_least=85)
    yield figure("the same, at the least", min(covered), "%", at_least=75)
    yield figure("the least, given the true initial_variance", min(told), "%")


@benchmark("skill-real", long=True)
def real_contests(bench):
    """Walk-forward log loss on five real sets of contests, each at its defaults. Lower is better.

    A game of many sides scores the mean over its pairs. openskill runs Plackett-Luce. Both peers
    forecast a pair by the normal curve of their own model. The files are read from RANKWIRE_DATA.
    """
    import rankwire

    folder = Path(os.environ.get("RANKWIRE_DATA") or Path(__file__).parents[2] / "shared" / "data")
    for name, (start, target) in REAL_CONTESTS.items():
        path = folder / "contests" / f"{name}.csv.gz"
        models = rankwire.rate(path, preset="ladder").backtest(start=start)["models"]
        yield figure(f"{name}, skill", models["skill"]["log_loss"], "", at_most=target + 0.001)
        yield figure(f"{name}, the blend", models["blend"]["log_loss"], "")
        for peer, (new, rate, beta) in _peers().items():
            yield figure(
                f"{name}, {peer}", _peer_loss(pl.read_csv(path), start, new, rate, beta), ""
            )


def _peers():
    import trueskill
    from openskill.models import PlackettLuce

    model, environment = PlackettLuce(), trueskill.TrueSkill(backend="scipy")

    def with_trueskill(sides, ranks):
        try:
            return environment.rate(sides, ranks)
        except FloatingPointError:  # A few large games are too much for it, and so move nobody.
            return sides

    return {
        "openskill": (
            model.rating,
            lambda sides, ranks: model.rate(sides, ranks=ranks),
            model.beta,
        ),
        "trueskill": (environment.create_rating, with_trueskill, environment.beta),
    }


def _peer_loss(table, start, new, rate, beta):
    from scipy.special import ndtr

    players, losses = {}, []
    for (_, date), rows in groupby(
        table.iter_rows(named=True), lambda row: (row["game_id"], row["date"])
    ):
        seats = [list(side) for _, side in groupby(rows, lambda row: row["side"])]
        sides = [[players.get(row["player"]) or new() for row in side] for side in seats]
        places = np.array([side[0]["place"] for side in seats])
        if date >= start:
            mean = np.array([sum(each.mu for each in side) for side in sides])
            variance = np.array([sum(each.sigma**2 + beta**2 for each in side) for side in sides])
            a, b = np.triu_indices(len(sides), 1)
            chance = ndtr((mean[a] - mean[b]) / np.sqrt(variance[a] + variance[b])).clip(
                1e-7, 1 - 1e-7
            )
            won = (1 + np.sign(places[b] - places[a])) / 2
            losses.append(-np.mean(won * np.log(chance) + (1 - won) * np.log(1 - chance)))
        for side, rated in zip(seats, rate(sides, places.tolist()), strict=True):
            players |= {row["player"]: rating for row, rating in zip(side, rated, strict=True)}
    return np.mean(losses)
