"""Form: each team's latest margins, beside the leads that it took into those games.

A rating moves slowly, on purpose. Form lets the blend learn whether, in this league, the last few
games say more than the ratings allow.
"""

import numpy as np

from rankwire.columns.arrays import Floats, Ints
from rankwire.league.history import History, Lineups
from rankwire.methods.protocols import Forecasting

_KEPT = 0.8
"""What is left of a game's weight after the team's next."""
_LAGS = (1, 2, 4, 8)
"""Sums over twice as many games at each step reach back 16. The next would weigh 0.03."""


class Form:
    """From the games of two sides among the plays from `first` on.

    A side's form is a row of two weighted sums, of margins and of leads: the mean of its players'.
    """

    def __init__(self, history: History, first: int, method: Forecasting, sides: Floats) -> None:
        """`sides` is the method's `before_each`."""
        places = np.arange(first, len(history))
        places = places[history.first_sides(places + 1) - history.first_sides(places) == 2]
        homes = history.first_sides(places) - history.first_sides(first)
        lineups = history.lineups(places)
        leads, _ = method.compare(sides[homes], sides[homes + 1])
        for_home = np.column_stack([history.plays["margin"][places], leads])
        seat_sides = np.arange(2 * len(places)).repeat(lineups.players)

        keys = _keys(lineups.teams, places[seat_sides // 2])
        order = np.argsort(keys)
        self._keys, seat_sides = keys[order], seat_sides[order]
        self._sums = sums = for_home[seat_sides // 2] * (1 - 2 * (seat_sides % 2))[:, None]
        """By team and then by place, the form after each game."""
        teams, before = self._keys >> 32, np.zeros(sums.shape)
        for lag in _LAGS:
            sums[lag:] += _KEPT**lag * sums[:-lag] * (teams[lag:] == teams[:-lag])[:, None]
        before[order[1:]] = sums[:-1] * (teams[1:] == teams[:-1])[:, None]
        self.before_each = np.zeros((len(sides), 2))
        """For each side of each play from `first` on. It is 0 in a game of over two."""
        self.before_each[np.column_stack([homes, homes + 1]).ravel()] = _means(lineups, before)

    def sides(self, lineups: Lineups, place: int = 2**32 - 1) -> Floats:
        """A row for each side, from the plays before `place`. A team may be a NEWCOMER."""
        last = np.searchsorted(self._keys, _keys(lineups.teams, place)) - 1
        found, has_played = np.zeros((len(last), 2)), last >= 0
        has_played[has_played] = self._keys[last[has_played]] >> 32 == lineups.teams[has_played]
        found[has_played] = self._sums[last[has_played]]
        return _means(lineups, found)


def _keys(teams: np.ndarray, places: Ints | int) -> Ints:
    return teams.astype(np.int64) << 32 | places


def _means(lineups: Lineups, by_seat: Floats) -> Floats:
    return np.column_stack([lineups.mean(column) for column in by_seat.T])
