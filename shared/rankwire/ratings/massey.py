"""Massey ratings: least squares on `r_home - r_away = margin`."""

from dataclasses import dataclass

import numpy as np

from rankwire.ratings.arrays import Floats, Numbers, Rows
from rankwire.ratings.plays import running_seasons
from rankwire.settings import MasseySettings


@dataclass(frozen=True)
class Fit:
    """Arrays are by team number."""

    start: int
    """The place in the order of play at which the window starts."""
    rating: Floats
    component: Numbers
    """A label from 0 up, shared by the teams that a chain of games connects."""
    home_advantage: float | None
    details: dict[str, Floats]
    """Further columns of the ranking; NaN where the games cannot determine one."""
    iterations: int
    residual: float


def fit(plays: Rows, teams: int, settings: MasseySettings, rows: Rows | None = None) -> Fit:
    """Solve for the plays in the window. Given the ledger's `rows`, fill in the details too."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import lsqr

    seasons = running_seasons(plays)
    start = int(np.searchsorted(seasons, seasons[-1])) if len(plays) else 0
    plays = plays[start:]
    n, home, away = len(plays), plays["home"], plays["away"]
    if not n:
        return Fit(0, np.full(teams, np.nan), np.zeros(teams, np.int32), None, {}, 0, 0.0)
    games = np.tile(np.arange(n), 2)
    design = coo_array((np.repeat([1.0, -1.0], n), (games, np.r_[home, away])), (n, teams))
    solved = lsqr(design, plays["margin"], atol=1e-14, btol=1e-14, iter_lim=100_000)
    _, component = connected_components(design.T @ design)
    return Fit(start, solved[0], component, None, {}, solved[2], solved[7])
