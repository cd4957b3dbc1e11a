"""Massey ratings: least squares on `r_home - r_away = margin`.

Massey, "Statistical Models Applied to the Rating of Sports Teams" (1997). With line-ups, where a
side is the mean of its players, it is also known as adjusted plus-minus.
"""

from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta, Struct

from rankwire.columns.arrays import Bools, Floats, Rows
from rankwire.columns.names import ABSENT
from rankwire.league.fields import NO_SEASON
from rankwire.league.history import History
from rankwire.methods.fitted import Fit, Fitted, Window
from rankwire.methods.massey import details
from rankwire.methods.massey.graph import EQUAL_WEIGHTS, Graph
from rankwire.methods.massey.margins import side_margins
from rankwire.methods.massey.solver import TOLERANCE
from rankwire.methods.massey.systems import (
    ROUGH_TOLERANCE,
    Pairs,
    Sides,
    edges,
    least_squares,
    with_nodes,
)
from rankwire.methods.protocols import Days, Fraction, Rated, Search, geometric

_LINEUP_RIDGE = 1.0
"""The least ridge of a window that holds a line-up: constant partners cannot be told apart."""


class MasseySettings(Struct, frozen=True):
    window: Window = "season"
    home_advantage: bool = False
    margin_cap: Annotated[float, Meta(ge=0.001, le=1_000_000)] | None = None
    half_life_days: Days | None = None
    ridge: Annotated[float, Meta(ge=0, le=1_000_000)] = 0.0
    carryover: Fraction = 0.0


class Massey(Fitted):
    name = "massey"
    title = "Massey"
    about = "Fits all the margins at once, so its ratings are in points."
    Settings = MasseySettings
    columns: ClassVar = {"component": int} | dict.fromkeys(details.COLUMNS, float | None)
    facts: ClassVar = {"home_advantage": float | None}
    predicts_margin = True

    def __init__(self, settings: MasseySettings, *, rough: bool = False) -> None:
        super().__init__(settings, rough=rough)
        self._forget_seasons()

    @property
    def follows_seasons(self) -> bool:
        return bool(super().follows_seasons or self.settings.carryover)

    def rate(self, history: History) -> Rated:
        fit, count = self.fit(history), len(history.teams)
        components = fit.component_numbers(history)

        def describe(ranked: Bools) -> dict[str, Any]:
            if not fit.details:
                fit.details.update(details.describe(fit, history))
            found = {name: fit.by_team(column, count) for name, column in fit.details.items()}
            return {"component": components} | found

        facts, groups = {"home_advantage": fit.home_advantage}, None if fit.ridge else components
        return Rated(
            fit.by_team(fit.strength, count), fit.start, describe, facts, groups, fit.effort
        )

    def solve(self, history: History, start: int, *, new_season: bool) -> Fit:
        if self.settings.carryover:
            self._end_seasons(history, len(history.season_starts) - 1 + new_season)
        return self._solve(history, start)

    def priors(self, fit: Fit, count: int) -> tuple[Floats, Floats]:
        strength = np.zeros(count)
        if fit.ridge and fit.workings.priors is not None:
            strength[: len(fit.workings.priors)] = fit.workings.priors
        return strength, (strength != 0) * float(fit.ridge * self.settings.carryover)

    def rewind(self, history: History, place: int) -> None:
        super().rewind(history, place)
        if place <= self._ended_at:
            self._forget_seasons()

    def searches(self, history: History) -> list[Search]:
        margins = history.plays["margin"][~np.isnan(history.plays["margin"])]
        margin = max(float(np.sqrt(np.mean(margins**2))) if len(margins) else 1.0, 0.01)
        ladders: dict[str, list[Any]] = {
            "half_life_days": [*geometric(7, 8000, 1.5), None],
            "ridge": geometric(0.1, 100, 1.7),
            "margin_cap": [*geometric(margin / 2, min(margin * 4, 1e6), 1.4), None],
        }
        fading = MasseySettings("all", home_advantage=True, half_life_days=365, ridge=1)
        carried = MasseySettings("season", home_advantage=True, ridge=3, carryover=0.7)
        by_season = Search(carried, ladders | {"carryover": [tenths / 10 for tenths in range(11)]})
        return [Search(fading, ladders), *[by_season] * (history.season != NO_SEASON)]

    def _forget_seasons(self) -> None:
        self._ended = self._ended_at = 0
        """How many seasons have been solved on their own, and the place at which the last ended."""
        self._final, self._final_season = np.zeros(0), np.zeros(0, np.int64)
        """By team, its rating when it last ended a season, and the number of that season."""

    def _end_seasons(self, history: History, count: int) -> None:
        """Solve each of the first `count` seasons alone. Going forward, none is solved twice."""
        if count < self._ended or len(history) < self._ended_at:
            self._forget_seasons()
        starts = [*history.season_starts, len(history)]
        if self._ended and starts[self._ended] != self._ended_at:  # That season has gone on since.
            self._forget_seasons()
        more = (0, len(history.teams) - len(self._final))
        self._final = np.pad(self._final, more)
        self._final_season = np.pad(self._final_season, more)
        while self._ended < count:
            start, self._ended_at = starts[self._ended : self._ended + 2]
            fit = self._solve(history.until(self._ended_at), start)
            self._final[fit.teams], self._final_season[fit.teams] = fit.strength, self._ended
            self._ended += 1

    def _solve(self, history: History, start: int) -> Fit:
        plays, settings = history.plays[start:], self.settings
        cap, tolerance = settings.margin_cap or np.inf, ROUGH_TOLERANCE if self.rough else TOLERANCE
        system: Pairs | Sides
        if history.contests.size and (plays["home"] == ABSENT).any():
            contests = history.contests.take(np.arange(start, len(history)))
            teams, contests = with_nodes(contests, len(history.teams))
            ridge = max(settings.ridge, _LINEUP_RIDGE * (contests.players.max() > 1))
            system = Sides(plays, contests, self.weights(plays), ridge, tolerance)
            margins = side_margins(plays, contests, float(cap))
            evidence, component = system.by_node(system.side_weights), system.component
        else:
            teams, home, away = edges(plays, len(history.teams))
            graph = Graph.of(len(teams), home, away, self._edge_weights(plays))
            hosted = ~plays["neutral"] if settings.home_advantage else np.zeros(0, np.bool_)
            system = Pairs(graph, hosted, settings.ridge, tolerance)
            margins = np.clip(plays["margin"], -cap, cap)
            evidence, component = graph.degrees, graph.component

        priors = None
        if settings.carryover and system.ridge:  # It acts through the ridge.
            priors = self._final * settings.carryover ** (self._ended - self._final_season)
        targets = margins if priors is None else margins - system.across(priors[teams])
        strength, advantage = least_squares(system, targets, settings.home_advantage)
        strength = strength if priors is None else strength + priors[teams]
        workings = details.Workings(system, margins, priors)
        return Fit(
            start,
            teams,
            strength,
            evidence,
            component,
            system.ridge,
            advantage,
            system.effort,
            workings,
        )

    def _edge_weights(self, plays: Rows) -> Floats:
        is_plain = not self.settings.half_life_days and (plays["weight"] == 1).all()
        return EQUAL_WEIGHTS if is_plain else self.weights(plays)
