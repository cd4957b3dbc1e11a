"""Play the rest of a season many times. The league is not needed, and may move on meanwhile.

In each run, every team's rating is wrong by an error that lasts all season. A game is a standard
normal draw plus the errors of its sides, and its result is where that falls between two thresholds.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankwire.columns.arrays import Floats, Ints, Rows, kernel
from rankwire.forecasts import normal
from rankwire.forecasts.season import DECIMALS
from rankwire.league.contests import Contests

DUEL = np.dtype(
    [
        ("win", "f4"),  # The home side wins above this threshold, and loses below the next.
        ("loss", "f4"),
        ("luck", "f4"),  # The weight of the game's own draw, 1 or -1.
        ("errors", "f4"),  # The weight of the sides' errors.
        ("spread", "f4"),  # The margin is spread + slope × the game's value, in steps.
        ("slope", "f4"),
    ]
)
"""A game of two sides."""
_DRAWS_AT_ONCE = 1 << 18
"""A block of runs takes about this many random numbers, so that it stays in the CPU's cache."""
_LEAST_RUNS_AT_ONCE = 64

Singles = NDArray[np.float32]
Dice = NDArray[np.uint16]


class Remainder(NamedTuple):
    """What is left of a season. Teams are numbered as in Season."""

    merits: Floats
    """Rows by team: points and score difference so far, and the last tie-break's mean."""
    tie_break_deviations: Floats
    errors: Floats
    """By team, the deviation of its error, where that of a game's own draw is 1."""
    groups: Ints
    points: tuple[float, float, float]
    step: float
    """The least margin of a win. 0 in a league without scores."""
    duels: Rows
    duel_sides: Contests
    races: Contests
    """The games of over two sides."""
    race_strengths: Floats
    """By side."""


class Outcomes(NamedTuple):
    """By team, for those that are not hidden."""

    mean_points: Floats
    low_points: Floats
    high_points: Floats
    places: Floats
    """A row of chances, padded to the size of the largest group."""


def play(remainder: Remainder, runs: int, seed: int) -> Outcomes:
    """The same arguments give the same answer."""
    shown, teams = len(remainder.groups), len(remainder.errors)
    places = np.zeros((shown, np.bincount(remainder.groups).max(initial=0)), np.int64)
    points, bits = np.empty((shown, runs)), np.random.PCG64(seed)
    values = normal.by_dice().astype(np.float32)
    parts = np.cumsum([teams, teams, len(remainder.duels), len(remainder.race_strengths)])
    block = max(_DRAWS_AT_ONCE // max(int(parts[-1]), 1), _LEAST_RUNS_AT_ONCE)
    for start in range(0, runs, block):
        size = min(block, runs - start)
        dice = bits.random_raw(parts[-1] * size // 4 + 1).view(np.uint16)[: parts[-1] * size]
        for_errors, for_ties, for_duels, for_races = np.split(dice.reshape(-1, size), parts[:-1])
        errors = values.take(for_errors) * remainder.errors[:, None].astype(np.float32)
        merits = np.repeat(remainder.merits[:, :, None], size, axis=2)
        merits[2] += values.take(for_ties) * remainder.tie_break_deviations[:, None]
        rules = (*remainder.points, remainder.step)
        _play_duels(remainder.duels, remainder.duel_sides, rules, values, for_duels, errors, merits)
        if remainder.races.size:
            _play_races(remainder, for_races, errors, merits[0])
        merits[:2].round(DECIMALS, out=merits[:2])
        _count_places(merits, remainder.groups, places)
        points[:, start : start + size] = merits[0, :shown]
    points.sort(axis=1)
    low, high = (points[:, -(-runs * tenths // 10) - 1] for tenths in (1, 9))
    return Outcomes(points.mean(axis=1), low.copy(), high.copy(), places / runs)


def _play_races(remainder: Remainder, dice: Dice, errors: Singles, points: Floats) -> None:
    """The best performance wins.

    As in skill's model, luck is a Gumbel draw with its long tail downward: a favourite may crash
    out, but an outsider seldom wins. The gap between two sides' luck is close to a duel's draw.
    """
    races, (win, _, loss) = remainder.races, remainder.points
    side_errors = np.add.reduceat(errors[races.teams], races.first_seats[:-1])
    performances = remainder.race_strengths[:, None] + side_errors / races.players[:, None]
    performances += np.log(-np.log((dice + 0.5) / normal.FACES)) / normal.LOG_ODDS
    best = np.maximum.reduceat(performances, races.first_sides[:-1]).repeat(races.sides, axis=0)
    earned = np.where(performances == best, win, loss)
    np.add.at(points, races.teams, earned.repeat(races.players, axis=0))


@kernel
def _play_duels(
    duels: Rows,
    sides: Contests,
    rules: tuple[float, float, float, float],
    values: Singles,
    dice: Dice,
    errors: Singles,
    merits: Floats,
) -> None:
    """Add to points and score differences. Each inner loop is over runs, so it is vectorised."""
    win, draw, loss, step = rules
    runs, one = dice.shape[1], np.float32(1)
    value, margin = np.empty(runs, np.float32), np.empty(runs, np.float32)
    for game in range(len(duels)):
        duel = duels[game]
        above, below, luck, spread, slope = duel.win, duel.loss, duel.luck, duel.spread, duel.slope
        first, middle = sides.first_seats[2 * game], sides.first_seats[2 * game + 1]
        end = sides.first_seats[2 * game + 2]
        for run in range(runs):
            value[run] = luck * values[dice[game, run]]
        for seat in range(first, end):
            players = middle - first if seat < middle else middle - end  # Negative when away.
            team, weight = sides.teams[seat], np.float32(duel.errors / players)
            for run in range(runs):
                value[run] += weight * errors[team, run]
        for run in range(runs):
            steps = np.rint(spread + slope * value[run])
            won, lost = np.float32(value[run] > above), np.float32(value[run] < below)
            margin[run] = won * max(steps, one) + lost * min(steps, -one)
        for seat in range(first, end):
            team, sign = sides.teams[seat], 1.0 if seat < middle else -1.0
            for run in range(runs):
                own = sign * margin[run]
                merits[0, team, run] += win if own > 0 else loss if own < 0 else draw
            for run in range(runs):
                merits[1, team, run] += sign * step * margin[run]


@kernel
def _count_places(merits: Floats, groups: Ints, places: Ints) -> None:
    """A team's place in a run is the number of teams in its group that finish ahead of it."""
    runs = merits.shape[2]
    ahead = np.zeros((len(groups), runs), np.int64)
    for one in range(len(groups)):
        points, difference, last, own = merits[0, one], merits[1, one], merits[2, one], ahead[one]
        for other in range(one + 1, len(groups)):
            if groups[other] != groups[one]:
                break
            for run in range(runs):
                gap = points[run] - merits[0, other, run]
                second = difference[run] - merits[1, other, run]
                third = last[run] - merits[2, other, run]
                trails = (gap < 0) | (gap == 0) & ((second < 0) | (second == 0) & (third < 0))
                own[run] += trails
                ahead[other, run] += 1 - trails
        for run in range(runs):
            places[one, own[run]] += 1
