"""Games and tables as users see them. Times are RFC 3339 in UTC. An UNSET field is left out."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from rankwire.league.fields import Result, Status


class Player(Struct):
    team: str | None
    """With aliases resolved. Null, as is the name, for a hidden player."""
    name: str | None


class Side(Struct):
    team: str | None
    """With aliases resolved. Null for a line-up, and for a hidden team."""
    name: str | None
    score: float | None
    elo_before: float | None
    """What it took into a final game, or would take into an open one. A line-up has its mean."""
    elo_after: float | None
    """After a final game. For a game in progress with a score, its Elo if it ended now."""
    players: list[Player] | UnsetType = UNSET
    """Of a line-up."""
    place: float | UnsetType | None = UNSET
    """In a game of over two sides."""


class Odds(Struct):
    home_win: float
    draw: float
    away_win: float
    spread: float
    """The margin that the home side is expected to win by."""


class RatingChange(Struct):
    """What one game did to one player. In an open game, `before` is their rating now."""

    team: str
    method: str
    before: float
    after: float | None


class Game(Struct, kw_only=True):
    """The winning revision of a game. Only a void may lack its time or its sides."""

    game_id: str
    played_at: str | None
    status: Status
    home: Side | None
    away: Side | None
    sides: list[Side] | UnsetType = UNSET
    """In place of `home` and `away` where there are over two, from first place to last."""
    result: Result | None
    """As it was sent, such as after a shoot-out."""
    neutral: bool
    season: int | None
    stage: str | None
    revision: int
    sequence: int | UnsetType = UNSET
    game_weight: float | UnsetType = UNSET
    fraction_played: float | UnsetType = UNSET
    forecast: Odds | None
    """For a game of two sides that is not yet settled. It takes no account of the score."""
    live: Odds | UnsetType = UNSET
    """The same as it now stands, for a game in progress that has a `fraction_played`."""
    ratings: list[RatingChange] | UnsetType = UNSET
    """By each of the league's sequential methods. Only where single games are asked for."""


class TeamGame(Struct):
    """A rated game as one team saw it."""

    game_id: str
    played_at: str
    opponent: str | None
    """Null if there were several, or if the one is hidden."""
    opponent_name: str | None
    venue: Literal["home", "away", "neutral"]
    score: float | None
    opponent_score: float | None
    outcome: Literal["win", "draw", "loss"]
    season: int | None
    elo_before: float
    elo_after: float
    opponent_elo: float | None
    """Before the game. Null with over two sides."""
    partners: list[Player] | UnsetType = UNSET
    opponents: list[Player] | UnsetType = UNSET
    """The other side, if it was a line-up."""
    place: float | UnsetType | None = UNSET
    sides: int | UnsetType = UNSET
    """With `place`, in a game of over two."""
    ratings: list[RatingChange] | UnsetType = UNSET
    """By the league's other sequential methods, if it has any."""


class Standing(Struct):
    rank: int
    """Within its group. Teams that are wholly level share one."""
    team: str
    name: str
    group: str | None
    games: int
    wins: int
    draws: int
    losses: int
    scored: float
    conceded: float
    points: float


class Standings(Struct, kw_only=True):
    """A season's table, group by group."""

    league: str
    version: int
    season: int | None
    seasons: list[int]
    """All that have games."""
    stages: list[str]
    """Those of this season."""
    total: int
    """How many teams the whole table has."""
    notices: list[str]
    standings: list[Standing]
    stale: bool | UnsetType = UNSET


class Prospect(Struct):
    """How one team's season may end."""

    team: str
    name: str
    group: str | None
    points: float
    """So far."""
    expected_points: float
    points_low: float
    """The 10th percentile of its final points. `points_high` is the 90th."""
    points_high: float
    places: list[float]
    """The chance of each final place in its group, from the first."""


class Simulation(Struct, kw_only=True):
    """The rest of a season, played many times. Teams come by group, then by mean place."""

    league: str
    version: int
    season: int | None
    runs: int
    seed: int
    open_games: int
    """How many were played in each run. With none, the places are the table as it stands."""
    missing_games: int
    """How many more it would take for all pairs in a group to meet equally often."""
    notices: list[str]
    teams: list[Prospect]
    stale: bool | UnsetType = UNSET
