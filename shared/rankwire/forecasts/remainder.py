"""From a season's open games and their forecasts to what `runs.play` takes."""

from typing import NamedTuple

import numpy as np

from rankwire.columns.arrays import Bools, Floats, Ints, Rows
from rankwire.columns.times import DAY
from rankwire.forecasts import normal
from rankwire.forecasts.forecaster import Forecaster
from rankwire.forecasts.live import UnderWay
from rankwire.forecasts.runs import DUEL, Remainder
from rankwire.forecasts.season import Season
from rankwire.league.contests import Contests
from rankwire.league.fields import IN_PROGRESS
from rankwire.league.history import History, Lineups

# A rating's error, in log odds, has the variance 1 / (1 / _UNKNOWN² + _INFORMATION × n) + _DRIFT²,
# after n games. docs/forecasts.md says how these were chosen.
_UNKNOWN = 0.6
"""The error for a team that has never played."""
_INFORMATION = 0.5
"""What one game tells of a team."""
_DRIFT = 0.1
"""How far a team's strength moves while the season is played."""
_HALF_LIFE_DAYS = 365
"""A game this old counts as half of one."""
_MOST_PLAYS = 200_000
"""Each team's games are counted among this many of the league's latest."""
_RIVALS = 8
"""A side's strength in a race is its mean lead over this many of the field."""
_LOTS = 1e-7
"""The deviation that parts teams which are wholly level. It is less than any real difference."""


class Fixtures(NamedTuple):
    """Games to be played, with the season's numbers for the teams."""

    contests: Contests
    neutral: Bools
    state: Floats
    """A row for each game, as UnderWay's fields. The fraction is NaN if no clock was sent."""
    races_under_way: int = 0
    """How many games of over two sides have begun. Their scores so far are not used."""

    @classmethod
    def of(cls, season: Season, before: int | None) -> "Fixtures":
        """The open games, in an order that depends on no result and on no order of arrival."""
        games = np.flatnonzero(~season.is_played)
        rows, contests = season.view.rows[games], season.contests.take(games)
        state = np.column_stack([rows[name] for name in UnderWay._fields])
        is_earlier = rows["played_at"] < (np.inf if before is None else before)
        has_begun = (rows["status"] == IN_PROGRESS) & is_earlier
        state[~has_begun | np.isnan(state[:, :2]).any(axis=1)] = 0
        seats = contests.first_seats[contests.first_sides[:-1]]
        ends = (each.reduceat(contests.teams, seats) for each in (np.minimum, np.maximum))
        ids = season.league.ledger.ids.texts.take(rows["game"]).tolist()
        order = np.lexsort((np.array(ids, np.str_), *ends, rows["played_at"]))
        fixtures = cls(contests, season.view.plays["neutral"][games], state).take(order)
        return fixtures._replace(races_under_way=int((has_begun & (contests.sides > 2)).sum()))

    def take(self, games: Ints) -> "Fixtures":
        return Fixtures(self.contests.take(games), self.neutral[games], self.state[games])

    def with_more(self, home: Ints, away: Ints, neutral: Bools) -> "Fixtures":
        teams = Lineups.facing(home, away, neutral).teams
        more = Contests.of(np.full(len(home), 2), np.ones(len(teams), np.int64), teams)
        state = np.pad(self.state, ((0, len(home)), (0, 0)))
        return Fixtures(
            Contests.joined([self.contests, more]), np.append(self.neutral, neutral), state
        )

    @property
    def without_clocks(self) -> int:
        """How many games are under way with no `fraction_played`. Each is taken as half played."""
        return int(np.isnan(self.state[:, 2]).sum())


def remainder_of(
    season: Season, tallies: Rows, fixtures: Fixtures, forecaster: Forecaster
) -> Remainder:
    errors = rating_errors(season, forecaster.history) / normal.LOG_ODDS
    are_duels = fixtures.contests.sides == 2
    duels, races = (fixtures.take(np.flatnonzero(each)) for each in (are_duels, ~are_duels))
    scoring, merits = forecaster.scoring, season.merits(tallies)
    # The last tie-break is the scores made: those so far, and half of all in each game to come.
    # Between teams that end on one difference, the one with more to make up scores more.
    to_come = np.bincount(duels.contests.teams, minlength=len(errors)) * scoring.total / 2
    merits[2] += scoring.sign * to_come - merits[1] / 2
    win, draw, loss = map(float, season.league.settings.points)
    return Remainder(
        merits,
        np.sqrt(to_come / 2) + _LOTS,
        errors,
        np.ascontiguousarray(season.groups),
        (win, draw, loss),
        scoring.step * bool(scoring.total),
        _duels(season, duels, errors, forecaster),
        duels.contests,
        races.contests,
        _race_strengths(season, races.contests, errors, forecaster),
    )


def rating_errors(season: Season, history: History) -> Floats:
    """By team, the deviation of its rating's error over the rest of the season, in log odds."""
    places = np.arange(max(len(history) - _MOST_PLAYS, 0), len(history))
    times, to_come = history.plays["played_at"][places], season.view.plays[~season.is_played]
    # Games are as old as they will be when play resumes.
    now = max([*times[-1:], *np.sort(to_come["played_at"])[:1]], default=0)
    weights = np.exp2((times - now) / (_HALF_LIFE_DAYS * DAY))
    seats = history.first_seats(places + 1) - history.first_seats(places)
    games = np.bincount(history.lineups(places).teams, weights.repeat(seats), len(history.teams))
    return np.sqrt(1 / (_UNKNOWN**-2 + _INFORMATION * games[season.teams]) + _DRIFT**2)


def _duels(season: Season, games: Fixtures, errors: Floats, forecaster: Forecaster) -> Rows:
    """A DUEL row for each game."""
    duels, scoring = np.empty(len(games.neutral), DUEL), forecaster.scoring
    at_home = np.column_stack([~games.neutral, np.zeros(len(duels), np.bool_)]).ravel()
    sides = Lineups(games.contests.teams, at_home, games.contests.first_seats)
    odds = forecaster.odds(sides._replace(teams=season.teams[sides.teams]), season.season)
    state = UnderWay(*np.nan_to_num(games.state, nan=0.5).T)
    if (begun := games.state.any(axis=1)).any():
        odds[begun] = scoring.odds(odds[begun], UnderWay(*(each[begun] for each in state)))

    # The errors widen a game's draw. Its thresholds widen alike, so its odds stay the forecast's.
    width = np.sqrt(1 + state.left * _variances(sides, errors).reshape(-1, 2).sum(axis=1))
    duels["win"] = -width * normal.quantiles(odds["home_win"])
    duels["loss"] = np.where(odds["draw"], width * normal.quantiles(odds["away_win"]), duels["win"])
    duels["errors"] = np.sqrt(state.left)
    duels["spread"] = odds["spread"] / scoring.step
    duels["slope"] = scoring.deviation * np.sqrt(state.left) / width / scoring.step
    # Many files list the winner first. A game's luck must not depend on which side that is.
    home, away = sides.combine(sides.teams.astype(np.float64), np.minimum).reshape(-1, 2).T
    duels["luck"] = np.sign(away - home)
    return duels


def _race_strengths(
    season: Season, races: Contests, errors: Floats, forecaster: Forecaster
) -> Floats:
    """By side, its mean lead over some of its race's field, where a duel's draw has deviation 1."""
    sizes, count = races.sides.repeat(races.sides), len(races.places)
    firsts = races.first_sides[:-1].repeat(races.sides)
    rivals = firsts[:, None] + np.arange(_RIVALS) * sizes[:, None] // _RIVALS
    each_side_alone = races._replace(first_sides=np.arange(count + 1))
    pairs = each_side_alone.take(
        np.column_stack([np.arange(count).repeat(_RIVALS), rivals.ravel()]).ravel()
    )
    sides = Lineups(pairs.teams, np.zeros(pairs.size, np.bool_), pairs.first_seats)
    odds = forecaster.odds(sides._replace(teams=season.teams[sides.teams]), season.season)
    width = np.sqrt(1 + _variances(sides, errors).reshape(-1, 2).sum(axis=1))
    return (width * normal.quantiles(odds["expected"])).reshape(-1, _RIVALS).mean(axis=1)  # type: ignore[no-any-return]


def _variances(sides: Lineups, errors: Floats) -> Floats:
    """By side, that of the mean of its players' errors."""
    return sides.mean(errors[sides.teams] ** 2) / sides.players
