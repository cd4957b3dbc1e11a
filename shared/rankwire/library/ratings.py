"""A league in memory: add games, correct them, and read ratings, histories and forecasts."""

import time
import warnings
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Self

import msgspec
import numpy as np
import orjson
import polars as pl

from rankwire.decoding import decode_at
from rankwire.encoding import game_events
from rankwire.errors import RankwireError, unknown
from rankwire.events import GameEvent, LeagueEvent, Stamp, TeamEvent
from rankwire.forecasts import Forecast, Forecaster, tuning
from rankwire.forecasts.backtest import Selection, backtest
from rankwire.library.intake import add_reading, read_games
from rankwire.ratings.elo import gains
from rankwire.ratings.games import FINAL, STATUSES, Batch
from rankwire.ratings.league import League
from rankwire.ratings.names import ABSENT
from rankwire.ratings.ranking import Method, Ranking, rank
from rankwire.readers import ReadOptions
from rankwire.settings import Settings, flatten, resolve
from rankwire.times import parse_time

Time = str | date | None
_OUTCOME_FIELDS = {"home_score", "away_score", "result"}
_COLUMN_TYPES = {"rank": pl.Int64, "team": pl.String, "name": pl.String, "status": pl.String}


class BadRowsWarning(UserWarning):
    """Some rows were left out. The message names them, and the rest are rated."""


def rate(
    games: Any = None, *, preset: str | None = None, settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> "Ratings":  # fmt: skip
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
        self.notices: list[str] = []
        """How the last games added were read, and what may be worth a look."""
        self.configure(preset, settings)

    def __repr__(self) -> str:
        teams = np.count_nonzero(self._league.elo.teams["games"])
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
        reading = read_games(games, ReadOptions(**options), self._league.ledger.teams)
        problems = "\n".join(map(str, reading.problems))
        if problems and not any(map(len, reading.batches)):
            raise RankwireError(problems)
        if problems:
            warnings.warn(problems, BadRowsWarning, stacklevel=2)
        self.notices = reading.summaries + reading.notices
        add_reading(reading, self._league)
        return self

    def correct(self, game_id: str | int, **fields: Any) -> Self:
        """Change some fields of a game, such as `home_score`, and rate again from there.

        New scores replace a `result`, and a new `result` alone replaces scores that disagree.
        """
        for name in fields.keys() - set(GameEvent.__struct_fields__[2:]):
            raise unknown("field", name, GameEvent.__struct_fields__[2:])
        event = self.game(game_id)
        settled = STATUSES.index(event.get("status", "final")) >= FINAL
        if fields.keys() & _OUTCOME_FIELDS:
            lead = event.get("home_score", 0) - event.get("away_score", 0)
            won = "home" if lead > 0 else "away"
            if lead and fields.get("result") not in (None, won):
                event |= {"home_score": None, "away_score": None}
            event |= {"result": None, "status": None}
        if settled and fields.get("status") in STATUSES[:FINAL]:
            event["revision"] = event.get("revision", 0) + 1  # Or the settled one would win.
        return self._send(event | fields)

    def void(self, game_id: str | int) -> Self:
        """Take a game out of the ratings."""
        return self.correct(game_id, status="void")

    def set_team(self, team: str | int, **fields: Any) -> Self:
        """Set a team's `name` or `aliases`, or its `group` or `rating`, from a `season` on."""
        for name in fields.keys() - set(TeamEvent.__struct_fields__[2:]):
            raise unknown("field", name, TeamEvent.__struct_fields__[2:])
        return self._send({"type": "team", "team": team, **fields})

    def game(self, game_id: str | int) -> dict[str, Any]:
        """A game's fields, without those at their default."""
        ledger = self._league.ledger
        if (number := ledger.ids.number(str(game_id))) == ABSENT:
            raise unknown("game", str(game_id), ledger.ids.texts.slice(0, 10_000).tolist())
        [event] = game_events(self._league.id, ledger.games.take(np.array([number])))
        del event["league"]
        return event

    def ratings(self, method: Method = "elo", before: Time = None) -> dict[str, float]:
        """Each team's rating by its id, in the order of the ranking."""
        ranking = self._rank(method, before)
        teams = ranking.ids.take(ranking.teams).tolist()
        return dict(zip(teams, ranking.columns["rating"].tolist(), strict=True))

    def ranking(self, method: Method = "elo", before: Time = None) -> dict[str, Any]:
        """The ranking document, as the gateway serves it."""
        return self._rank(method, before).document()

    def to_polars(self, method: Method = "elo", before: Time = None) -> pl.DataFrame:
        """The ranking, a row for each team."""
        ranking = self._rank(method, before)
        floats = {name: pl.Float64 for name, c in ranking.columns.items() if c.dtype.kind == "f"}
        return pl.DataFrame(ranking.table(), schema_overrides=_COLUMN_TYPES | floats)

    def to_pandas(self, method: Method = "elo", before: Time = None) -> Any:
        """The ranking as a pandas DataFrame. Needs pandas."""
        import pandas as pd

        frame = self.to_polars(method, before)
        columns = {column.name: column.to_numpy() for column in frame}
        return pd.DataFrame(columns).astype({"rank": "Int64"})

    def history(self, team: str | int) -> pl.DataFrame:
        """A team's rated games in the order of play, with its Elo before and after each."""
        league, number = self._league, self._league.team(team)
        plays = league.plays[(league.plays["home"] == number) | (league.plays["away"] == number)]
        rows, at_home = league.ledger.rows.take(plays["game"]), plays["home"] == number

        def ours(table: Any, home: str, away: str) -> Any:
            return np.where(at_home, table[home], table[away])

        sign, before = np.where(at_home, 1, -1), ours(plays, "home_before", "away_before")
        results = np.array(["loss", "draw", "win"])[
            1 + sign * (2 * plays["outcome"] - 1).astype(int)
        ]
        opponents = league.ledger.teams.texts.take(ours(plays, "away", "home"))
        columns = {
            "game_id": pl.Series(
                league.ledger.ids.texts.take(plays["game"]).tolist(), dtype=pl.String
            ),
            "played_at": pl.Series(plays["played_at"]).cast(pl.Datetime("us", "UTC")),
            "opponent": pl.Series(opponents.tolist(), dtype=pl.String),
            "venue": np.where(plays["neutral"], "neutral", np.where(at_home, "home", "away")),
            "score": ours(rows, "home_score", "away_score"),
            "opponent_score": ours(rows, "away_score", "home_score"),
            "result": results,
            "elo_before": before,
            "elo_after": before + sign * gains(plays, league.elo.rules),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def forecast(
        self,
        home: str | int,
        away: str | int,
        *,
        neutral: bool = False,
        season: int | None = None,
        before: Time = None,
    ) -> Forecast:
        """Win, draw and loss probabilities and a spread, from the games before `before`.

        A `season` that has not begun regresses the ratings, and a past one is refused.
        """
        if neutral not in (True, False):
            raise RankwireError(f"neutral is {neutral!r:.80}; it must be True or False.")
        teams = self._league.team(home), self._league.team(away)
        key = self._league.version, None if before is None else parse_time(before)
        if key not in self._forecasters:
            self._forecasters = {key: Forecaster(self._league, key[1])}
        return self._forecasters[key].forecast(*teams, neutral, season)

    def backtest(
        self, *, start: Time = None, before: Time = None, stages: Sequence[str] = (),
        freeze: bool = False,
    ) -> dict[str, Any]:  # fmt: skip
        """The scores that `rankwire backtest --format json` prints."""
        return backtest(self._league, Selection.of(start, before, stages, freeze)).document()

    def tune(
        self, *, start: Time = None, before: Time = None, stages: Sequence[str] = (),
        freeze: bool = False, hold_out: float = 0.2,
    ) -> dict[str, Any]:  # fmt: skip
        """What `rankwire tune --format json` prints. Pass its `settings` to `configure`."""
        found = tuning.tune(self._league, Selection.of(start, before, stages, freeze), hold_out)
        return dict(msgspec.to_builtins(found))

    def _rank(self, method: Method, before: Time) -> Ranking:
        return rank(self._league, method, None if before is None else parse_time(before))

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
