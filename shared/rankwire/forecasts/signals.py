"""Pairs of sides: what each method said of them before the game, and what then happened."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rankwire.columns.arrays import Floats, Ints, Rows, starts_of
from rankwire.league.history import History
from rankwire.methods.protocols import Forecasting

MOST_LOG_ODDS = 16.0
"""So that no probability rounds to 0 or 1."""
SAMPLED_PAIRS = 16
"""How many of a game's pairs a curve is fitted on. More would let one race crowd out the rest."""
EVERY_PAIR = 2**62
_PAIRS_AT_ONCE = 1 << 16

Strengths = Mapping[str, Floats]
"""By method, a row for each side, as `Outlook.sides` gives it. Under FORM, as Form does."""
FORM, RECENT_MARGIN, RECENT_LEAD = "form", "recent margin", "recent lead"


class Pairs(NamedTuple):
    """A game of two sides is one pair, with the home side first."""

    game: Ints
    """Which of the given games it is from."""
    share: Floats
    """Its share of that game."""
    side: Ints
    rival: Ints
    hosted: Floats
    outcome: Floats
    margin: Floats
    played_at: Ints


def pairs_of(history: History, places: Ints, first: int, most: int) -> Iterator[Pairs]:
    """Up to `most` pairs from the play at each of `places`, a block at a time.

    Sides are numbered from those of the play at `first`. Which pairs are taken depends on the ids
    of the sides, and never on how they did.
    """
    first_sides = history.first_sides(places)
    sides = history.first_sides(places + 1) - first_sides
    totals = sides * (sides - 1) // 2
    counts = np.minimum(totals, most)
    starts, base = starts_of(counts), history.first_sides(first)
    for start in range(0, starts[-1], _PAIRS_AT_ONCE):
        numbers = np.arange(start, min(start + _PAIRS_AT_ONCE, starts[-1]))
        game = (
            np.searchsorted(starts, numbers, side="right") - 1 if history.contests.size else numbers
        )
        # With the sides in a ring, the pairs are those one step apart, then two steps, and so on.
        steps, one = np.divmod((numbers - starts[game]) * totals[game] // counts[game], sides[game])
        side, rival = first_sides[game] + one, first_sides[game] + (one + steps + 1) % sides[game]
        plays = history.plays.take(places[game])
        outcome, margin = plays["outcome"].astype(np.float64), plays["margin"].copy()
        if len(many := np.flatnonzero(sides[game] > 2)):
            finishes, scores = history.contests.places, history.contests.scores
            by_place = np.sign(finishes[rival[many]] - finishes[side[many]])
            by_score = scores[side[many]] - scores[rival[many]]
            outcome[many] = (1 + by_place) / 2
            margin[many] = np.where(np.isnan(by_score), by_place, by_score)
        yield Pairs(
            game,
            1 / counts[game],
            side - base,
            rival - base,
            1.0 - plays["neutral"],
            outcome,
            margin,
            plays["played_at"],
        )


def sample_from(history: History, first: int) -> Pairs:
    """The pairs that curves are fitted on, for the plays from `first` on."""
    blocks = list(pairs_of(history, np.arange(first, len(history)), first, SAMPLED_PAIRS))
    return Pairs(*map(np.concatenate, zip(unplayed(np.empty(0)), *blocks, strict=True)))


def unplayed(hosted: Floats) -> Pairs:
    """Games to come, whose sides stand in turn: home, away, home, away."""
    games, unknown = np.arange(len(hosted)), np.full(len(hosted), np.nan)
    shares, times = np.ones(len(games)), np.zeros(len(games), np.int64)
    return Pairs(games, shares, 2 * games, 2 * games + 1, hosted, unknown, unknown, times)


def signals_of(pairs: Pairs, methods: Sequence[Forecasting], strengths: Strengths) -> Rows:
    """For each pair: what is known of it, each method's lead with the trust in that, and form."""
    known = ("hosted", "outcome", "margin", "played_at")
    own = [name for method in methods for name in (method.name, trust_in(method))]
    columns = (*known, *own, RECENT_MARGIN, RECENT_LEAD)
    signals = np.zeros(len(pairs.game), [(name, "f8") for name in columns])
    for name in known:
        signals[name] = getattr(pairs, name)
    if FORM in strengths:
        form = strengths[FORM].take(pairs.side, axis=0) - strengths[FORM].take(pairs.rival, axis=0)
        signals[RECENT_MARGIN], signals[RECENT_LEAD] = form.T
    for method in methods:
        sides = (strengths[method.name].take(each, axis=0) for each in (pairs.side, pairs.rival))
        signals[method.name], signals[trust_in(method)] = method.compare(*sides)
    return signals


def trust_in(method: Forecasting) -> str:
    """The name of the signals' column that says how far the method's lead can be trusted."""
    return f"trust in {method.name}"
