"""A league in memory: add games, correct them, and read ratings, histories and forecasts."""

import os
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import orjson
import polars as pl

from rankwire.answers.listing import Filter, find_games, list_games
from rankwire.answers.matchups import find_lineups
from rankwire.answers.simulation import Sampling, simulator
from rankwire.answers.standings import standings
from rankwire.columns.names import ABSENT
from rankwire.errors import RankwireError, unknown
from rankwire.forecasts import tuning
from rankwire.forecasts.arguments import Time, listed, season_of, time_of
from rankwire.forecasts.backtest import backtest
from rankwire.forecasts.forecaster import Forecast, Forecaster
from rankwire.forecasts.live import UnderWay
from rankwire.forecasts.season import Scope
from rankwire.forecasts.selection import Selection
from rankwire.league.events import GameEvent, LeagueEvent, Stamp, TeamEvent
from rankwire.league.games import Batch
from rankwire.library.intake import add_games
from rankwire.library.knockouts import knockout
from rankwire.ratings.edits import corrected
from rankwire.ratings.league import League
from rankwire.ratings.queries import TeamHistory, game_number
from rankwire.ratings.ranking import Ranking, rank, unsorted
from rankwire.readers import ReadOptions
from rankwire.settings import Settings, flatten, resolve
from rankwire.wire.decoding import decode_at
from rankwire.wire.encoding import game_events

Side = str | int | Iterable[str | int]
"""A team, or a line-up."""
File = str | os.PathLike[str]
_COLUMN_TYPES = {"rank": pl.Int64, "team": pl.String, "name": pl.String, "status": pl.String}


class BadRowsWarning(UserWarning):
    """Some rows were left out. The message names them, and the rest are rated."""


class NoFixturesWarning(UserWarning):
    """A simulation had no game to play, so its places are the table as it stands."""


def rate(
    games: Any = None,
    *,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> "Ratings":
    """Rate games. `games` and `options` are as for `Ratings.add`; `settings` may be dotted."""
    ratings = Ratings(preset, settings)
    if games is not None:
        ratings.add(games, **options)
    if preset or settings:  # They also win over any that a file of events holds.
        ratings.configure(preset, settings)
    return ratings


class Ratings:
    """One league. Not for use by several threads at once. Bad input raises RankwireError."""

    def __init__(self, preset: str | None = None, settings: Mapping[str, Any] | None = None):
        self._league = League()
        self._forecasters: dict[tuple[int, int | None], Forecaster] = {}
        """The last one that was built, by the league's version and its `before`."""
        self._paths: dict[Path, str | None] = {}
        """Those that were added, each with its division. A Kaggle folder also holds the draws."""
        self.notices: list[str] = []
        """How the last games added were read, and what may be worth a look."""
        self.configure(preset, settings)

    def __repr__(self) -> str:
        teams = np.count_nonzero(self._league.now.teams["games"])
        return f"<Ratings of {teams:,} teams from {len(self._league.plays):,} games>"

    @property
    def settings(self) -> Settings:
        return self._league.settings

    def configure(
        self, preset: str | None = None, settings: Mapping[str, Any] | None = None
    ) -> Self:
        """Replace the settings, and rate all games again."""
        settings = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in flatten(settings or {}).items()
        }
        resolve(preset, settings)
        event = LeagueEvent(self._league.id, preset, settings)
        self._league.add(Batch(directives=[(Stamp(0, 0), event)]))
        return self

    def add(self, games: Any, **options: Any) -> Self:
        """Add a frame, an array, a dict of columns, a list of dicts or tuples, or paths.

        A game that is already there is corrected. Undated games follow all others, in order.
        `options` are those of `ReadOptions`, such as `columns={"home": "Host"}`. Bad rows are left
        out with a BadRowsWarning, unless no row is good.
        """
        for name in options.keys() - ReadOptions.__dataclass_fields__.keys():
            raise unknown("option", name, ReadOptions.__dataclass_fields__)
        version = self._league.version
        reading = add_games(games, ReadOptions(**options), self._league)
        problems = "\n".join(map(str, reading.problems))
        if problems and self._league.version == version:
            raise RankwireError(problems)
        if problems:
            warnings.warn(problems, BadRowsWarning, stacklevel=2)
        self.notices = reading.summaries + reading.notices
        for path in games if isinstance(games, list | tuple) else [games]:
            if not isinstance(path, str | os.PathLike):
                break
            self._paths[Path(path).absolute()] = options.get("division")
        return self

    def correct(self, game_id: str | int, **fields: Any) -> Self:
        """Change some fields of a game, such as `home_score`, and rate again from there.

        New scores replace a `result`, and a new `result` alone replaces scores that disagree.
        """
        for name in fields.keys() - set(GameEvent.__struct_fields__[2:]):
            raise unknown("field", name, GameEvent.__struct_fields__[2:])
        return self._send(corrected(self.game(game_id), fields, self.settings.low_score_wins))

    def void(self, game_id: str | int) -> Self:
        """Take a game out of the ratings."""
        return self.correct(game_id, status="void")

    def set_team(self, team: str | int, **fields: Any) -> Self:
        """Set `name`, `aliases` or `hidden`; or `group` or `rating`, from a `season` on."""
        for name in fields.keys() - set(TeamEvent.__struct_fields__[2:]):
            raise unknown("field", name, TeamEvent.__struct_fields__[2:])
        return self._send({"type": "team", "team": team, **fields})

    def game(self, game_id: str | int) -> dict[str, Any]:
        """A game's fields, without those at their default."""
        games = self._league.ledger.games([game_number(self._league, game_id)])
        event: dict[str, Any] = msgspec.to_builtins(game_events(self._league.id, games)[0])
        del event["league"]
        return event

    def ratings(self, method: str | None = None, before: Time = None) -> dict[str, float]:
        """Each team's rating by its id, in the order of the ranking.

        The default `method`, here and below, is the first in the setting `methods`.
        """
        return unsorted(self._league, method, time_of(before), details=False).sorted().ratings()

    def ranking(self, method: str | None = None, before: Time = None) -> dict[str, Any]:
        """The ranking document, as the gateway serves it."""
        return self._rank(method, before).document()

    def to_polars(self, method: str | None = None, before: Time = None) -> pl.DataFrame:
        """The ranking, a row for each team."""
        ranking = self._rank(method, before)
        floats = {name: pl.Float64 for name, c in ranking.columns.items() if c.dtype.kind == "f"}
        return pl.DataFrame(ranking.table(), schema_overrides=_COLUMN_TYPES | floats)

    def to_pandas(self, method: str | None = None, before: Time = None) -> Any:
        """The ranking as a pandas DataFrame. Needs pandas."""
        import pandas as pd

        frame = self.to_polars(method, before)
        columns = {column.name: column.to_numpy() for column in frame}
        return pd.DataFrame(columns).astype({"rank": "Int64"})

    def history(self, team: str | int) -> pl.DataFrame:
        """A team's rated games in the order of play, with its ratings before and after each.

        `opponent` is null where the game had more than one.
        """
        league = self._league
        games = TeamHistory.of(league, league.team(team))
        view, scores, opponents = games.view, games.view.scores(), games.opponents
        is_named = (opponents != ABSENT) & ~league.is_hidden(opponents)
        names = pl.Series(
            league.ledger.teams.texts.take(opponents * is_named).tolist(), dtype=pl.String
        )
        columns = {
            "game_id": pl.Series(view.ids(), dtype=pl.String),
            "played_at": pl.Series(view.plays["played_at"]).cast(pl.Datetime("us", "UTC")),
            "opponent": names.set(pl.Series(~is_named), None),
            "venue": games.venues,
            "score": scores[games.side],
            "opponent_score": games.of_rival(scores),
            "result": games.outcomes,
        }
        for method in league.now.sequential():
            for when, ratings in zip(("before", "after"), view.ratings(method.name), strict=True):
                columns[f"{method.name}_{when}"] = ratings[games.seat]
        return pl.DataFrame(columns, nan_to_null=True).reverse()

    def forecast(
        self,
        home: Side,
        away: Side,
        *,
        neutral: bool = False,
        season: int | None = None,
        before: Time = None,
        home_score: float | None = None,
        away_score: float | None = None,
        fraction_played: float | None = None,
        newcomers: bool = False,
    ) -> Forecast:
        """Win, draw and loss probabilities and a spread, from the games before `before`.

        A `season` that has not begun regresses the ratings, and a past one is refused. For a
        game under way, give both scores and `fraction_played`. With `newcomers`, an unknown id is
        a new player.
        """
        for name, flag in (("neutral", neutral), ("newcomers", newcomers)):
            if flag not in (True, False):
                raise RankwireError(f"{name} is {flag!r:.80}; it must be True or False.")
        under_way = UnderWay.of(home_score, away_score, fraction_played)
        ours, theirs = find_lineups(self._league, listed(home), listed(away), newcomers)
        forecaster, season = self._forecaster(time_of(before)), season_of(season)
        return forecaster.forecast(ours.numbers, theirs.numbers, neutral, season, under_way)

    def games(
        self,
        *,
        start: Time = None,
        before: Time = None,
        season: int | None = None,
        stages: Sequence[str] = (),
        teams: Side = (),
        statuses: Sequence[str] = (),
    ) -> dict[str, Any]:
        """What `rankwire games --format json` prints: results, ratings and forecasts."""
        scope = Scope.of(season, stages, before)
        wanted = Filter(scope, time_of(start), listed(teams), listed(statuses))
        found = find_games(self._league, wanted)
        games = list_games(self._league, found, scope.before, self._forecaster)
        return {"league": self._league.id, "games": msgspec.to_builtins(games)}

    def standings(
        self, season: int | None = None, *, stages: Sequence[str] = (), before: Time = None
    ) -> dict[str, Any]:
        """What `rankwire standings --format json` prints: by default, the latest season's."""
        return dict(msgspec.to_builtins(standings(self._league, Scope.of(season, stages, before))))

    def simulate(
        self,
        runs: int = 10_000,
        seed: int = 0,
        *,
        season: int | None = None,
        stages: Sequence[str] = (),
        before: Time = None,
        round_robin: int | None = None,
        plot: File | None = None,
    ) -> dict[str, Any]:
        """What `rankwire simulate --format json` prints: final points and places.

        Games from `before` on count as unplayed. `round_robin` adds games until each pair in a
        group meets so often. With no game to play, it gives a NoFixturesWarning.
        """
        scope, sampling = Scope.of(season, stages, before), Sampling(runs, seed, round_robin)
        found = simulator(self._league, scope, sampling, self._forecaster).run()
        if not found.open_games:
            warnings.warn(" ".join(found.notices), NoFixturesWarning, stacklevel=2)
        document = dict(msgspec.to_builtins(found))
        if plot is not None:
            from rankwire.forecasts.plots import plot_places

            plot_places(document["teams"], Path(plot))
        return document

    def bracket(
        self,
        draw: Iterable[Side | None] | File | None = None,
        *,
        season: int | None = None,
        before: Time = None,
    ) -> dict[str, Any]:
        """What `rankwire bracket --format json` prints: the chance of winning each round.

        `draw` lists the entrants in order, with None for a bye, or is a file that does. Without
        one, it is that of `season` in the Kaggle folder that the games came from.
        """
        return knockout(self._league, draw, self._paths, season_of(season), time_of(before))

    def plot(
        self, path: File, teams: Side = (), method: str | None = None, before: Time = None
    ) -> None:
        """Draw these teams' ratings over time, or the top five's, to a .png, .svg or .pdf file."""
        from rankwire.forecasts.plots import plot_ratings

        plot_ratings(self._league, listed(teams), Path(path), method, time_of(before))

    def backtest(
        self,
        *,
        start: Time = None,
        before: Time = None,
        stages: Sequence[str] = (),
        freeze: bool = False,
    ) -> dict[str, Any]:
        """The scores that `rankwire backtest --format json` prints."""
        return backtest(self._league, Selection.of(start, before, stages, freeze)).document()

    def tune(
        self,
        *,
        start: Time = None,
        before: Time = None,
        stages: Sequence[str] = (),
        freeze: bool = False,
        hold_out: float = 0.2,
    ) -> dict[str, Any]:
        """What `rankwire tune --format json` prints. Pass its `settings` to `configure`."""
        found = tuning.tune(self._league, Selection.of(start, before, stages, freeze), hold_out)
        return dict(msgspec.to_builtins(found))

    def _forecaster(self, before: int | None) -> Forecaster:
        key = self._league.version, before
        if key not in self._forecasters:
            self._forecasters = {key: Forecaster(self._league, before)}
        return self._forecasters[key]

    def _rank(self, method: str | None, before: Time) -> Ranking:
        return rank(self._league, method, time_of(before))

    def _send(self, event: dict[str, Any]) -> Self:
        decoded = decode_at([_json(event | {"league": self._league.id})], time.time())
        for reject in decoded.rejects:
            raise RankwireError(reject.reason)
        self._league.add(decoded.batches[self._league.id])
        return self


def _json(value: Any) -> bytes:
    """Dates and numpy's scalars become what an event holds, and NaN becomes null."""
    try:
        return orjson.dumps(value, lambda moment: moment.isoformat(), orjson.OPT_SERIALIZE_NUMPY)
    except TypeError as error:
        raise RankwireError(f"Cannot use {value!r:.200}: {error}.") from None
