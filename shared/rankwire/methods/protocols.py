"""What a rating method must do, and what it may.

A Method ranks. A Forecasting method also says who will win, and is either Sequential, which takes
one game at a time, or Fitted (in `fitted`), which solves for a whole window of games at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol

import numpy as np
from msgspec import Meta, Struct

from rankwire.columns.arrays import Bools, Floats, Ints, Numbers
from rankwire.league.fields import NO_SEASON
from rankwire.league.folds import Fold
from rankwire.league.history import History, Lineups

Fraction = Annotated[float, Meta(ge=0, le=1)]
Days = Annotated[float, Meta(ge=0.001, le=1_000_000)]
NEWCOMER = -1
"""The number of a team that the league has never seen."""
ELO_POINTS = 400 / np.log(10)
"""One unit of log odds on the usual scale, where a lead of 400 means odds of ten to one."""
ELO_CENTRE = 1500.0


class NoSettings(Struct, frozen=True):
    """For a method that has none."""


class Effort(NamedTuple):
    """How a solve went, for the metrics."""

    iterations: int
    residual: float


@dataclass(frozen=True)
class Rated:
    """One method's view of a league. Arrays are by team number."""

    rating: Floats
    """It may be anything for a team with no game from `start` on."""
    start: int = 0
    """The first place that counts, in the ratings and in the teams' records."""
    details: Callable[[Bools], Mapping[str, Any]] = lambda ranked: {}
    """Given which teams are ranked, it works out the method's further `columns`."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """The values of the method's `facts`."""
    groups: Ints | None = None
    """If ratings compare only within groups of teams, each team's group, from 1 in order."""
    effort: Effort | None = None


class Method(ABC):
    """One method at work on one league, under settings that never change.

    Ratings must depend on the history alone: not on how teams are numbered, nor on earlier calls.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    about: ClassVar[str] = ""
    """One sentence, for somebody choosing a method."""
    Settings: ClassVar[type[Struct]] = NoSettings
    columns: ClassVar[Mapping[str, Any]] = {}
    """The type of each further field in a ranking's entries."""
    facts: ClassVar[Mapping[str, Any]] = {}
    """The type of each further field of a whole ranking."""
    decimals: ClassVar[int] = 2
    """How many of a rating are worth showing."""
    tolerance: ClassVar[float] = 1e-6
    """How far two ratings of the same history may be apart."""

    def __init__(self, settings: Any) -> None:
        self.settings = settings
        super().__init__()

    @abstractmethod
    def rate(self, history: History) -> Rated:
        """Raises UnsupportedError for games that it does not take, or ConvergenceError."""

    def supports(self, history: History) -> bool:
        """Whether it takes every kind of game that the history holds."""
        return True

    def rewind(self, history: History, place: int) -> None:  # noqa: B027
        """Forget whatever was worked out from the plays from `place` on, as they are to change."""


class Outlook(Protocol):
    """What a method holds of each team at one moment. A team may be a NEWCOMER."""

    def ratings(self, teams: Numbers) -> Floats:
        """The rating that each team would take into a game."""

    def sides(self, lineups: Lineups) -> Floats:
        """A row for each side, of whatever numbers the method's `compare` needs."""


class Search(NamedTuple):
    """Where `tune` starts, and for each setting the values that it may step through, in order."""

    start: Any
    ladders: Mapping[str, list[Any]]


class Forecasting(Method):
    """A method that says, before a game, which side is the stronger and by how much."""

    predicts_margin: ClassVar[bool] = False
    """Whether `compare` gives a margin in the game's points, and not log odds."""
    always_scored: ClassVar[bool] = False
    """Whether a backtest scores it even where the league does not use it."""

    @abstractmethod
    def outlook(self, history: History, season: int = NO_SEASON) -> Outlook:
        """For games that follow the history, in the running season or else a later `season`."""

    @abstractmethod
    def compare(self, sides: Floats, rivals: Floats) -> tuple[Floats, Floats | float]:
        """For rows of `Outlook.sides`: each side's lead over its rival, and the trust in that.

        Trust runs from 0, where the method cannot compare the two, to 1.
        """

    @abstractmethod
    def before_each(self, history: History, first: int, budget: float = np.inf) -> Floats:
        """As `Outlook.sides` from before each play, for the sides of the plays from `first` on.

        A method that must refit may save time by visiting only about `budget` games in all.
        """

    @abstractmethod
    def outlooks(self, history: History, places: Iterable[int]) -> Iterator[Outlook]:
        """The outlook for the play at each ascending place. Each is valid until the next."""

    def searches(self, history: History) -> list[Search]:
        """What `tune` tries for a league with this history."""
        return []


class Sequential(Forecasting, Fold):
    """A rating moves only in that team's games, at the start of a season or by a team event."""

    tolerance = 0.0
    update_fields: ClassVar[tuple[str, ...]]
    """The names, in an update, of the columns that `figures` gives."""

    def rewind(self, history: History, place: int) -> None:
        Fold.rewind(self, history, place)

    @abstractmethod
    def figures(self, history: History, teams: Numbers | slice) -> Floats:
        """A row for each team: its rating, then its further `columns`. NaN if it has no game."""

    @abstractmethod
    def seat_ratings(self, history: History, places: Ints) -> tuple[Floats, Floats]:
        """The ratings before and after the plays at these places, for each of their seats."""

    def rate(self, history: History) -> Rated:
        rating, *others = self.figures(history, slice(None)).T
        return Rated(rating, details=lambda _: dict(zip(self.columns, others, strict=True)))

    def outlooks(self, history: History, places: Iterable[int]) -> Iterator[Outlook]:
        follower = type(self)(self.settings)
        for place in places:
            yield follower.outlook(history.until(place), history.until(place + 1).season)


def geometric(low: float, high: float, ratio: float) -> list[float]:
    """A ladder for a Search: values of two digits, each about `ratio` times the last."""
    values = np.exp(np.arange(np.log(low), np.log(high), np.log(ratio)))
    return sorted({float(f"{value:.2g}") for value in values})
