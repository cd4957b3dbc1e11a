"""One season's games and teams, and the table that its results make so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rankwire.columns.arrays import Bools, Floats, Ints, Numbers, Rows, join_rows
from rankwire.columns.names import ABSENT
from rankwire.columns.texts import SORT_KEY, Texts
from rankwire.columns.times import DAY
from rankwire.errors import NotFoundError
from rankwire.forecasts.arguments import Time, listed, season_of, time_of
from rankwire.forecasts.selection import stage_numbers
from rankwire.league.contests import Contests
from rankwire.league.fields import FINAL, NO_SEASON, VOID
from rankwire.league.plays import PLAY, rated_plays, scratch_for
from rankwire.league.records import DRAW, LOSS, WIN, results
from rankwire.ratings.league import League
from rankwire.ratings.queries import GameView

TALLY = np.dtype(
    [(name, "i8") for name in ("games", "wins", "draws", "losses")]
    + [(name, "f8") for name in ("scored", "conceded", "points")]
)
DECIMALS = 6
"""Sums are rounded to these, so that 0.1 + 0.2 is level with 0.3."""
_GAMES_AT_ONCE = 1 << 18
_LONGEST_SEASON_DAYS = 400


class Scope(NamedTuple):
    """Which games make the table."""

    season: int | None = None
    stages: tuple[str, ...] = ()
    before: int | None = None

    @classmethod
    def of(cls, season: int | None, stages: Sequence[str] | None, before: Time) -> "Scope":
        """From what people write."""
        return cls(season_of(season), tuple(map(str, listed(stages))), time_of(before))


@dataclass(frozen=True)
class Season:
    """It lasts until the league changes. Its teams are numbered from 0, by group and then by id."""

    league: League
    season: int | None
    seasons: list[int]
    """Every season that has a game."""
    stages: list[str]
    """Every stage that has a game in this season."""
    view: GameView
    contests: Contests
    """The view's sides, with this season's numbers for the teams."""
    is_played: Bools
    teams: Numbers
    """Each team's number in the league. Hidden ones come last."""
    groups: Ints
    """For each team that is not hidden, a place in `group_names`."""
    group_names: list[str | None]

    @classmethod
    def of(cls, league: League, scope: Scope, *, looking_ahead: bool = False) -> "Season":
        """By default it is the latest with a result. Raises NotFoundError.

        If `looking_ahead`, games from `scope.before` on count as unplayed, and the default moves
        on from a season that is over to the next that has fixtures.
        """
        rows, plays = league.ledger.rows, counted_plays(league)
        is_earlier = plays["played_at"] < (np.inf if scope.before is None else scope.before)
        is_played = is_earlier & (rows["status"][plays["game"]] >= FINAL)
        seasons, stages = plays["season"], rows["stage"][plays["game"]]
        known = is_earlier | looking_ahead
        wanted = known & (np.isin(stages, stage_numbers(league, scope.stages)) | (not scope.stages))
        named = named_seasons(seasons[known])
        if scope.season is not None:
            check_season(season := scope.season, named)
        else:
            season = _default(seasons[wanted], is_played[wanted], looking_ahead)
        wanted &= seasons == season
        labels = np.unique(stages[known & (seasons == season) & (stages != ABSENT)])

        view = GameView.of(league, plays["game"][wanted])
        teams, groups, group_names = _by_group(league, view.contests, season)
        numbers = np.zeros(len(league.ledger.teams), np.int32)
        numbers[teams] = np.arange(len(teams))
        return cls(
            league,
            None if season == NO_SEASON else season,
            named,
            sorted(filter(None, league.ledger.stages.texts.take(labels).tolist())),
            view,
            view.contests._replace(teams=numbers[view.contests.teams]),
            is_played[wanted],
            teams,
            groups,
            group_names,
        )

    @property
    def notices(self) -> list[str]:
        times = self.view.plays["played_at"]
        if self.season is None and len(times) and np.ptp(times) > _LONGEST_SEASON_DAYS * DAY:
            return [
                f"The games name no seasons, so this is one table for {np.ptp(times) // DAY:,} "
                "days of play. The setting season_start, such as 07-01, divides them."
            ]
        return []

    def tallies(self) -> Rows:
        """A TALLY row for each team. Every player has the result and the score of their side."""
        contests, is_played = self.contests, np.repeat(self.is_played, self.contests.sides)
        # A forfeit may name no winner, and what `results` makes of that depends on the processor.
        is_duel = np.repeat(contests.sides == 2, contests.sides)
        decider = np.where(
            is_duel, self.view.plays["outcome"].repeat(contests.sides), contests.places
        )
        is_played &= ~np.isnan(decider)
        outcomes, scores = results(self.view.plays, contests), np.nan_to_num(self.view.scores())
        homes, conceded = contests.first_sides[:-1][contests.sides == 2], np.zeros(len(scores))
        conceded[homes], conceded[homes + 1] = scores[homes + 1], scores[homes]

        def total(by_side: Floats | Bools) -> Any:
            by_seat = np.repeat(by_side * is_played, contests.players)
            return np.bincount(contests.teams, by_seat, len(self.teams)).round(DECIMALS)

        tallies = np.zeros(len(self.teams), TALLY)
        tallies["scored"], tallies["conceded"] = total(scores), total(conceded)
        for name, outcome, points in zip(
            ("wins", "draws", "losses"), (WIN, DRAW, LOSS), self.league.settings.points, strict=True
        ):
            tallies[name] = total(outcomes == outcome)
            tallies["games"] += tallies[name]
            tallies["points"] = (tallies["points"] + points * tallies[name]).round(DECIMALS)
        return tallies

    def merits(self, tallies: Rows) -> Floats:
        """Rows of what orders the table, the weightiest first. In each, more is better."""
        sign = -1 if self.league.settings.low_score_wins else 1
        difference = (tallies["scored"] - tallies["conceded"]).round(DECIMALS)
        return np.array([tallies["points"], sign * difference, sign * tallies["scored"]])


def counted_plays(league: League) -> Rows:
    """A play for each game that is not void and has no team twice, whatever its weight or status.

    One without a season gets the season that was running at its time.
    """
    ledger, rules = league.ledger, league.rules._replace(stage_weights=np.empty(0))
    games, parts = np.flatnonzero(ledger.rows["status"] != VOID), [np.empty(0, PLAY)]
    for start in range(0, len(games), _GAMES_AT_ONCE):
        rows = ledger.rows[games[start : start + _GAMES_AT_ONCE]]
        rows["status"], room = FINAL, np.empty(len(rows), PLAY)
        seen = scratch_for(ledger.contests, rules)
        parts.append(room[: rated_plays(rows, ledger.contests, rules, seen, room)])
    plays, history = join_rows(parts), league.history
    if len(history.seasons):
        unnamed = plays["season"] == NO_SEASON
        places = np.searchsorted(history.plays["played_at"], plays["played_at"][unnamed])
        plays["season"][unnamed] = history.running_seasons(np.maximum(places - 1, 0))
    return plays


def named_seasons(seasons: Ints) -> list[int]:
    return [each for each in np.unique(seasons).tolist() if each != NO_SEASON]


def check_season(season: int, seasons: Sequence[int]) -> None:
    """Raises NotFoundError unless it is one of these, which are in ascending order."""
    if season not in seasons:
        held = "They name none: give them a season, or give the setting season_start, as in 07-01."
        if seasons:
            held = f"They run from {seasons[0]} to {seasons[-1]}."
        raise NotFoundError(f"The games hold no season {season!r:.80}. {held}")


def _default(seasons: Ints, is_played: Bools, looking_ahead: bool) -> int:
    """The season that `Season.of` takes if none is named. The arrays are by game."""
    latest = int(seasons[is_played].max(initial=NO_SEASON))
    to_come = seasons[~is_played & (seasons >= latest)]
    return int(to_come.min()) if len(to_come) and (looking_ahead or not is_played.any()) else latest


def _by_group(
    league: League, contests: Contests, season: int
) -> tuple[Numbers, Ints, list[str | None]]:
    """See Season: its `teams`, `groups` and `group_names`. Teams without a group come last."""
    ledger, assigned = league.ledger, league.roster.groups(season)
    places = {name: place for place, name in enumerate(sorted(set(assigned.values())))}
    groups = np.full(len(ledger.teams), len(places))
    groups[ledger.teams.find(Texts.of(list(assigned)))] = [places[g] for g in assigned.values()]
    teams = np.flatnonzero(np.bincount(contests.teams))
    keys = np.zeros(len(teams), SORT_KEY)
    keys["major"], keys["minor"], keys["text"] = league.is_hidden(teams), groups[teams], teams
    keys = ledger.teams.texts.sort(keys, shorter_first=False)
    return keys["text"].astype(np.int32), keys["minor"][keys["major"] == 0], [*places, None]
