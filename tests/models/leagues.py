"""Small and made-up leagues for the tests of the models."""

import numpy as np

from rankwire.columns.texts import Texts
from rankwire.columns.times import DAY
from rankwire.league.events import LeagueEvent, Stamp
from rankwire.league.games import Batch, Games
from rankwire.ratings.league import League


def league_of(home, away, home_score, away_score, day=None, settings=None, stages=(), **columns):
    """A league whose team `n` has the id `str(n)`. By default it plays one game a day."""
    count = len(home)
    games = Games.of(
        Texts.of(range(count)),
        Texts.of(range(max([*home, *away]) + 1)),
        Texts.of(stages),
        home=home,
        away=away,
        home_score=home_score,
        away_score=away_score,
        played_at=np.asarray(np.arange(count) if day is None else day) * DAY,
        **columns,
    )
    league = League()
    league.add(Batch(games, [(Stamp(0, 0), LeagueEvent("league", settings=settings))]))
    return league


def simulated(games=1500, teams=20, seed=1, noise=8.0):
    """Columns for `league_of`: five games a day, 300 a season, and 3 points for playing at home."""
    random = np.random.default_rng(seed)
    strength = random.normal(0, 6, teams)
    home = random.integers(teams, size=games)
    away = (home + random.integers(1, teams, size=games)) % teams
    margin = np.rint(strength[home] - strength[away] + 3 + random.normal(0, noise, games))
    places = np.arange(games)
    return {
        "home": home,
        "away": away,
        "home_score": 100 + margin,
        "away_score": np.full(games, 100.0),
        "day": places // 5,
        "season": 2000 + places // 300,
    }
