"""Every answer of the gateway. The OpenAPI document is made from these types.

    POST /v1/events?wait=                                     Accepted
    GET  /v1/leagues?search=&limit=&offset=                   LeagueList
    GET  /v1/leagues/L                                        LeagueDetail
    GET  /v1/leagues/L/rankings?method=&limit=&offset=&around=&before=&fresh=&search=
                                &other=&movement=&version=    RankingPage
    GET  /v1/leagues/L/teams/TEAM?limit=&offset=              Team (TEAM is percent-encoded)
    GET  /v1/leagues/L/team?id=TEAM&limit=&offset=            Team (serves the ids . and .. too)
    GET  /v1/leagues/L/games?status=&team=&limit=&offset=     GamePage (`status` may repeat)
    GET  /v1/leagues/L/forecast?home=&away=&neutral=&season=&before=
                                                              Matchup
    GET  /v1/leagues/L/stream?method=&limit=&other=           server-sent events, with the version
        as id: `ranking` (RankingPage), `update` (log.messages.Update) and `game` (GameChange)
    GET  /v1/leagues/L/export                                 JSON Lines of events
    GET  /v1/leagues/L/verify                                 verify.Verdict
    GET  /v1/dead-letters?limit=&cursor=                      DeadLetterPage
    POST /v1/dead-letters/resend?id=&as_new=                  ResentList (`id` may repeat)
    GET  /v1/status                                           Status
    GET  /healthz, /readyz                                    Health

An error is a Problem. Times are RFC 3339 in UTC. A field that may be UNSET is then left out.
"""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from rankwire.events import Result
from rankwire.events import Status as GameStatus
from rankwire.forecasts import Forecast
from rankwire.ratings.ranking import Method
from rankwire.settings import Settings

TeamStatus = Literal["ranked", "provisional", "inactive"]


class Rejection(Struct):
    index: int
    """The event's place in the body, from 0. Blank lines do not count."""
    reason: str


class Accepted(Struct):
    """What became of the events of one body."""

    accepted: int
    rejected: list[Rejection]
    """The first 1,000."""
    unlisted: int | UnsetType = UNSET
    """How many more were rejected."""
    repeats: int | UnsetType = UNSET
    """With `wait`: accepted events that said what was already known."""
    stale: int | UnsetType = UNSET
    """With `wait`: accepted events that lost to a higher or later revision."""


class Problem(Struct):
    """An error, as in RFC 9457."""

    status: int
    title: str
    detail: str
    accepted: int | UnsetType = UNSET
    rejected: list[Rejection] | UnsetType = UNSET
    """Where every event of a body was rejected."""
    unlisted: int | UnsetType = UNSET


class LeagueSummary(Struct):
    league: str
    version: int
    games: int
    """Rated ones."""
    teams: int
    """Those with a rated game."""
    last_played_at: str | None


class LeagueList(Struct):
    """The leagues, by id."""

    total: int
    leagues: list[LeagueSummary]
    stale: bool | UnsetType = UNSET
    """True while leagues are being replayed after Redis lost data."""


class LeagueDetail(LeagueSummary):
    first_played_at: str | None
    season: int | None
    settings: Settings
    stale: bool | UnsetType = UNSET


class Movement(Struct):
    """The change over the league's last 7 days of play."""

    rank: int | None
    """Places climbed. Null unless the team was ranked then and is now."""
    rating: float


class Standing(Struct):
    rank: int | None
    rating: float


class Entry(Struct):
    """One team in a ranking. The fields from `component` to `standard_error` are Massey's."""

    rank: int | None
    team: str
    name: str
    rating: float
    games: int
    wins: int
    draws: int
    losses: int
    status: TeamStatus
    component: int | UnsetType = UNSET
    offence: float | UnsetType | None = UNSET
    defence: float | UnsetType | None = UNSET
    schedule: float | UnsetType | None = UNSET
    standard_error: float | UnsetType | None = UNSET
    movement: Movement | UnsetType | None = UNSET
    """Over HTTP. Null for a team that was not listed 7 days of play ago."""
    other: Standing | UnsetType | None = UNSET
    """With `other=true`: the team under the other method, if that lists it."""


class RankingPage(Struct, kw_only=True):
    """The ranking document."""

    league: str
    method: Method
    version: int
    total: int
    """How many teams the whole ranking lists."""
    home_advantage: float | UnsetType | None = UNSET
    """Massey's fitted home term."""
    offset: int | UnsetType = UNSET
    """With `around`: the place of the first entry."""
    matches: int | UnsetType = UNSET
    """With `search`: how many teams match."""
    stale: bool | UnsetType = UNSET
    rankings: list[Entry]


class Side(Struct):
    team: str
    """With aliases resolved."""
    name: str
    score: float | None
    elo_before: float | None
    """What it took into a final game, or would take into an open one."""
    elo_after: float | None
    """After a final game. For a game in progress with a score, its Elo if it ended now."""


class Odds(Struct):
    home_win: float
    draw: float
    away_win: float
    spread: float
    """The margin that the home side is expected to win by."""


class Game(Struct):
    """The winning revision of a game. Only a void may lack its time or its sides."""

    game_id: str
    played_at: str | None
    status: GameStatus
    home: Side | None
    away: Side | None
    result: Result | None
    """As it was sent, such as after a shoot-out."""
    neutral: bool
    season: int | None
    stage: str | None
    revision: int
    forecast: Odds | None
    """For a game that is scheduled or in progress. It takes no account of the score."""


class GamePage(Struct):
    """Games, the latest first. If only open statuses are asked for, the earliest first."""

    league: str
    version: int
    total: int
    games: list[Game]
    stale: bool | UnsetType = UNSET


class GameChange(Game):
    """A game that was added or changed."""

    league: str
    version: int


class TeamGame(Struct):
    """A rated game as one team saw it."""

    game_id: str
    played_at: str
    opponent: str
    opponent_name: str
    venue: Literal["home", "away", "neutral"]
    score: float | None
    opponent_score: float | None
    outcome: Literal["win", "draw", "loss"]
    season: int | None
    elo_before: float
    elo_after: float
    opponent_elo: float
    """Before the game."""


class Team(Struct):
    league: str
    version: int
    team: str
    name: str
    elo: Entry | None
    massey: Entry | None
    """Null where the method does not list the team."""
    total: int
    """How many rated games it has."""
    games: list[TeamGame]
    """The latest first."""
    stale: bool | UnsetType = UNSET


class Matchup(Forecast, frozen=True):
    """A forecast, with the game that it is for."""

    league: str
    version: int
    home: str
    home_name: str
    away: str
    away_name: str
    neutral: bool
    stale: bool | UnsetType = UNSET


class DeadLetter(Struct):
    """A rejected event. One that was refused over HTTP has no topic, partition or offset."""

    id: int
    time: str
    reason: str
    topic: str | None
    partition: int | None
    offset: int | None
    index: int | None
    key: str | None
    value: str
    value_base64: str | UnsetType = UNSET
    """The exact bytes, where they are not UTF-8."""
    events: int | UnsetType = UNSET
    """How many events share the letter, as JSON Lines. The other fields are the first one's."""


class Resent(Accepted, kw_only=True):
    """What became of one dead letter that was sent again."""

    id: int


class ResentList(Struct):
    """The oldest first."""

    resent: list[Resent]


class DeadLetterPage(Struct):
    """The newest first."""

    dead_letters: list[DeadLetter]
    next: int | None
    """The `cursor` of the next page."""


class Status(Struct):
    """The pipeline as the log and Redis show it. Poll it, and take differences for rates."""

    time: float
    """In epoch seconds."""
    events: int
    """A running total of the valid events taken in and applied, repeats too."""
    records: int
    """A running total of the records on the events topic. One may hold many events."""
    lag_records: int
    """Records not yet applied."""
    lag_seconds: float
    """Freshness: the age of the oldest record not yet applied, or 0."""
    dead_letters: int
    """A running total."""
    subscribers: int
    """Of this gateway."""
    stale: bool
    problems: list[str]
    """Why this process is not ready."""


class Health(Struct):
    status: Literal["ok"] = "ok"
