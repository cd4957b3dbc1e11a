"""A bracket from whichever draw a user has: a list, a file or a Kaggle folder."""

import os
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any

from rankwire.answers.brackets import bracket
from rankwire.errors import RankwireError
from rankwire.forecasts.bracket import tournament_start
from rankwire.forecasts.forecaster import Forecaster
from rankwire.ratings.league import League
from rankwire.readers.formats.draws import kaggle_draw, read_draw
from rankwire.readers.formats.kaggle import divisions


def knockout(
    league: League,
    draw: Iterable[Any] | str | os.PathLike[str] | None,
    paths: Mapping[Path, str | None],
    season: int | None,
    before: int | None,
) -> dict[str, Any]:
    """`paths` are those that the league was read from, each with its division if one was chosen."""
    if draw is not None:
        if isinstance(draw, Set) or not isinstance(draw, Iterable | os.PathLike):
            raise RankwireError(
                f"draw is {draw!r:.80}; it must be a list of entrants in order, or a file. "
                "For a Kaggle folder, give season=YEAR."
            )
        lines = read_draw(Path(draw)) if isinstance(draw, str | os.PathLike) else list(draw)
        return bracket(league, lines, Forecaster(league, before), season)
    folders = [path for path in paths if os.path.isdir(path) and divisions(path)]  # noqa: PTH112
    if season is None or not folders:
        raise RankwireError(
            "A bracket needs a draw (--draw FILE), or a Kaggle folder and a season (--season YEAR)."
        )
    seeded, rounds = kaggle_draw(folders[-1], paths[folders[-1]], season)
    time = tournament_start(league, season) if before is None else before
    return bracket(league, seeded, Forecaster(league, time), season, rounds)
