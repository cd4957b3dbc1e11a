"""The equations of skill as docs/ratings.md numbers them, written plainly and slowly."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tests.core.reference import ELO_POINTS, outcome, played, time_of

K = math.pi / 8


@dataclass
class Player:
    mean: float = 0
    variance: float = 1.5
    form: float = 0
    stretch: float = 0
    games: int = 0
    day: float = 0


def logistic(x):
    return 1 / (1 + np.exp(-x))


def skill(events, field="rating"):
    """Each player's rating, or `deviation`."""
    players = defaultdict(Player)
    w = np.eye(4)[0]
    information = np.zeros((4, 4))
    squares = np.zeros(2)
    last_day = None
    for game in played(events):
        day = time_of(game).timestamp() / 86_400
        u = game["weight"]
        sides = game["sides"]
        scale = w[0]
        kept = math.exp(-(day - last_day) / 1825) if last_day is not None else 1
        information, squares, last_day, n = information * kept, squares * kept, day, len(sides)

        lineups = [[players[name] for name in side.players] for side in sides]
        for player in (player for lineup in lineups for player in lineup):
            player.variance += (0.005 + 0.1 * (day - player.day) / 365) * (player.games > 0)
            player.day = day
        means = [
            np.mean([(p.mean, p.form, 10 / (10 + p.games)) for p in each], axis=0)
            for each in lineups
        ]
        x = np.c_[means, [side.at_home for side in sides]]
        strength = x @ w
        variance = np.array(
            [scale**2 * sum(p.variance for p in each) / len(each) ** 2 for each in lineups]
        )

        g, h = surprise(sides, strength, variance)
        x -= h @ x / h.sum()
        information = information + u * n / (n - 1) * (x.T * h) @ x
        w = w + np.linalg.solve(information + np.diag([2, 500, 1, 20]), u * g @ x)
        w[0] = max(w[0], 0.1)

        if n > 2:
            second_g, second_h = by_order(sides, strength, variance)
            g, h = (g + second_g) / 2, (h + second_h) / 2
        elif None not in (sides[0].score, sides[1].score):
            margin = sides[0].score - sides[1].score
            lead = strength[0] - strength[1]
            spread = variance.sum() + 1 / K
            squares = squares + np.array([margin**2, lead**2 + spread])
            if squares[0] > 0:
                miss = np.clip(
                    margin * math.sqrt(squares[1] / squares[0]) - lead,
                    -3 * spread**0.5,
                    3 * spread**0.5,
                )
                g, h = 0.4 * g + 0.6 * np.array([miss, -miss]) / spread, 0.4 * h + 0.6 / spread
                g *= g[0] * (outcome(*sides) - 0.5) >= 0

        for i, lineup in enumerate(lineups):
            trust = u / (1 + (u - 1) * variance[i] * h[i])
            for player in lineup:
                a = player.variance * scale / len(lineup)
                player.mean += a * trust * g[i]
                player.variance -= a**2 * trust * h[i]
                player.form, player.games = 0.9 * player.form + trust * g[i], player.games + 1
                player.stretch = max(w[0] - 1 - 2 / math.sqrt(information[0, 0] + 2), 0)
    if field == "deviation":
        return {name: deviation(each) * ELO_POINTS for name, each in players.items()}
    return {name: 1500 + each.mean * ELO_POINTS for name, each in players.items()}


def deviation(player):
    return math.sqrt((1 + 2 * player.stretch) * player.variance + player.stretch**2 * 1.5)


def surprise(sides, strength, variance):
    n, found = len(sides), []
    rivals = (
        strength if n <= 32 else np.sort(strength)[[int((i + 0.5) * n / 32) for i in range(32)]]
    )
    for i, side in enumerate(sides):
        c = math.sqrt(1 + K * (variance[i] + np.delete(variance, i).mean()))
        p = logistic((strength[i] - rivals) / c)
        damping = 1 + (n - 2) * (variance[i] + 4 / 3) / (4 * c**2)
        beaten = sum(outcome(side, rival) for rival in sides) - 0.5
        expected, doubt = n * p.mean() - 0.5, n * (p * (1 - p)).mean() - 0.25
        found.append(((beaten - expected) / (c * damping), doubt / (c**2 * damping)))
    return np.transpose(found)


def by_order(sides, strength, variance):
    c, places = math.sqrt(1 + 2 * K * variance.mean()), np.array([side.place for side in sides])
    shares = []
    for place in set(places):
        tied = np.count_nonzero(places == place)
        for r in range(1, tied + 1):
            weights = np.exp(-strength / c) * ((places < place) + (places == place) * r / tied)
            shares.append(weights / weights.sum())
    q = np.array(shares)
    curvature = (q * (1 - q)).sum(axis=0) / c**2
    return (q.sum(axis=0) - 1) / (c * (1 + variance * curvature)), curvature / (
        1 + variance * curvature
    )
