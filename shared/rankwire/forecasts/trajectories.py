"""Teams' ratings over time, under any method."""

from collections.abc import Sequence

import numpy as np

from rankwire.columns.arrays import Floats, Ints
from rankwire.methods.protocols import Sequential
from rankwire.ratings.league import League
from rankwire.ratings.moment import Moment

_REFITS = 100
"""A method that is not sequential is solved at this many places, evenly spaced."""


def trajectories(
    league: League, teams: Sequence[int], method: str, span: range
) -> list[tuple[Ints, Floats]]:
    """For each team: some places in the order of play, and its rating after the play at each."""
    history, rater = league.history, league.now.method(method)
    played = [league.now.records.places(history, team, 0, len(history))[::-1] for team in teams]
    if isinstance(rater, Sequential):
        found = []
        for team, places in zip(teams, played, strict=True):
            shown = places[(places >= span.start) & (places < span.stop)]
            _, after = rater.seat_ratings(history, shown)
            found.append((shown, after[history.lineups(shown).teams == team]))
        return found

    places = np.unique(np.linspace(span.start, span.stop - 1, _REFITS).astype(np.int64))
    rater, ratings = Moment(history, league.settings).method(method), []
    for place in places.tolist():
        rated = rater.rate(history.until(place + 1))
        counts = [((own >= rated.start) & (own <= place)).any() for own in played]
        ratings.append(np.where(counts, rated.rating[list(teams)], np.nan))
    return [(places, column) for column in np.transpose(ratings)]
