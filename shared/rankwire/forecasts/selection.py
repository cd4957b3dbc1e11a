"""Which games a backtest scores, and what each may be forecast from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rankwire.columns.arrays import Ints
from rankwire.errors import RankwireError, unknown
from rankwire.forecasts.arguments import Time, listed, time_of
from rankwire.league.fields import NO_SEASON
from rankwire.ratings.league import League

_PLAY_IN = "play-in"


@dataclass(frozen=True)
class Selection:
    """Which games to score. All earlier games count toward the ratings either way."""

    start: int | None = None
    before: int | None = None
    stages: Sequence[str] = ()
    freeze: bool = False
    """Forecast each season's stage from the ratings at its start, or at that of its play-in."""

    @classmethod
    def of(cls, start: Time, before: Time, stages: Sequence[str] | None, freeze: bool) -> Self:
        """From what people write."""
        return cls(time_of(start), time_of(before), list(map(str, listed(stages))), freeze)


EVERY_GAME = Selection()


class Selected(NamedTuple):
    places: Ints
    frozen_at: Ints | None
    """If ratings are frozen, the place that each game is forecast from."""

    def part(self, games: slice) -> "Selected":
        return Selected(
            self.places[games], None if self.frozen_at is None else self.frozen_at[games]
        )


def stage_numbers(league: League, stages: Sequence[str]) -> list[int]:
    """Raises NotFoundError, with the nearest name."""
    labels = league.ledger.stages.texts.tolist() if stages else []
    for stage in set(stages).difference(labels):
        raise unknown("stage", stage, labels)
    return [labels.index(stage) for stage in stages]


def select(league: League, selection: Selection) -> Selected:
    """Raises RankwireError if the selection holds no game."""
    plays, labels = league.plays, league.ledger.stages.texts.tolist()
    stages = league.ledger.rows["stage"][plays["game"]] if labels else np.full(len(plays), -1)
    chosen = np.ones(len(plays), np.bool_)
    if selection.stages:
        chosen &= np.isin(stages, stage_numbers(league, selection.stages))
    if selection.start is not None:
        chosen &= plays["played_at"] >= selection.start
    if selection.before is not None:
        chosen &= plays["played_at"] < selection.before
    places = np.flatnonzero(chosen)
    if not len(places):
        raise RankwireError(f"No game to score: none of {len(plays):,} final games is selected.")
    if not selection.freeze:
        return Selected(places, None)
    if not labels and league.history.season == NO_SEASON:
        raise RankwireError("Freezing needs games with a season or a stage. Try season_start.")

    seasons = league.history.running_seasons(np.arange(len(plays)))
    parts = seasons.astype(np.int64) * (len(labels) + 1) + stages + 1
    _, starts, part = np.unique(parts, return_index=True, return_inverse=True)
    # A bracket is filled in before its play-in games.
    for earlier in np.flatnonzero(stages[starts] == [*labels, _PLAY_IN].index(_PLAY_IN)):
        later = np.flatnonzero(
            (seasons[starts] == seasons[starts[earlier]]) & (starts > starts[earlier])
        )
        if len(later):
            starts[later[starts[later].argmin()]] = starts[earlier]
    return Selected(places, starts[part[places]])
