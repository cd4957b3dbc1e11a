"""Every answer of the gateway. The OpenAPI document is made from these types.

An error is a Problem. Times are RFC 3339 in UTC. A field that may be UNSET is then left out.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from msgspec import UNSET, Struct, UnsetType, defstruct

from rankwire.answers.shapes import Game, Player, TeamGame
from rankwire.forecasts.forecaster import Forecast
from rankwire.methods.kinds import EVERY_METHOD
from rankwire.methods.registry import section_of
from rankwire.settings import MethodName, Settings

TeamStatus = Literal["ranked", "provisional", "inactive"]


def _with_fields(base: type[Struct], groups: Iterable[Mapping[str, Any]]) -> Any:
    """The same struct with some optional fields more, which the methods bring."""
    fields: dict[str, Any] = {}
    for name, kind in (field for group in groups for field in group.items()):
        fields[name] = fields.get(name, UnsetType) | kind
    return defstruct(
        base.__name__.lstrip("_"),
        [(section_of(name), kind, UNSET) for name, kind in fields.items()],
        bases=(base,),
        module=__name__,
        namespace={"__doc__": base.__doc__},
        rename={section_of(name): name for name in fields},
        kw_only=True,
    )


class Rejection(Struct):
    index: int
    """The event's place in the body, from 0. Blank lines do not count."""
    reason: str


class RatedGame(Game, kw_only=True):
    """One game, with `ratings`: what it did to each player under each sequential method."""

    league: str
    event: dict[str, Any] | UnsetType = UNSET
    """With `event=true`: the game as it was sent. It is left out if it names a hidden player."""
    stale: bool | UnsetType = UNSET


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
    games: list[RatedGame] | UnsetType = UNSET
    """With `games`: the winning revision of the body's first 1,000 games, in its order."""
    unlisted_games: int | UnsetType = UNSET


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
    times_of_day: bool
    """False if its games have bare dates, which mean the same day in every time zone."""
    stale: bool | UnsetType = UNSET


class Movement(Struct):
    """The change over the league's last 7 days of play."""

    rank: int | None
    """Places climbed. Null unless the team was ranked then and is now."""
    rating: float


class OtherRating(Struct):
    """A team under another method than the page's."""

    rank: int | None
    rating: float


class _Entry(Struct):
    """One team in a ranking, with any further fields of its method."""

    rank: int | None
    team: str
    name: str
    rating: float
    games: int
    wins: int
    draws: int
    losses: int
    status: TeamStatus
    movement: Movement | UnsetType | None = UNSET
    """Over HTTP. Null for a team that was not listed 7 days of play ago."""
    other: OtherRating | UnsetType | None = UNSET
    """With `other=true`: the team under the league's next method, if that lists it."""


if TYPE_CHECKING:
    Entry = _Entry
else:
    Entry = _with_fields(_Entry, (method.columns for method in EVERY_METHOD.values()))


class _RankingPage(Struct, kw_only=True):
    """The ranking document."""

    league: str
    method: MethodName
    version: int
    total: int
    """How many teams the whole ranking lists."""
    problem: str | UnsetType = UNSET
    """For subscribers: why the method does not rank the league's games."""
    offset: int | UnsetType = UNSET
    """With `around`: the place of the first entry."""
    matches: int | UnsetType = UNSET
    """With `search`, `team` or a range of ratings: how many entries match."""
    unrated: list[str] | UnsetType = UNSET
    """With `team`: those that have no entry, as they have no game that counts."""
    other_method: MethodName | UnsetType = UNSET
    """That of each entry's `other`."""
    stale: bool | UnsetType = UNSET
    rankings: list[Entry]


class GamePage(Struct):
    """Games, the latest first. If only open statuses are asked for, the earliest first."""

    league: str
    version: int
    total: int
    games: list[Game]
    stale: bool | UnsetType = UNSET


class GameChange(Game, kw_only=True):
    """A game that was added or changed."""

    league: str
    version: int


class _Team(Struct):
    """A team, with its entry under Elo and each of the league's methods, if it has one."""

    league: str
    version: int
    team: str
    name: str
    aliases: list[str]
    total: int
    """How many rated games it has."""
    games: list[TeamGame]
    """The latest first."""
    stale: bool | UnsetType = UNSET


if TYPE_CHECKING:
    RankingPage = _RankingPage
    Team = _Team
else:
    RankingPage = _with_fields(_RankingPage, (method.facts for method in EVERY_METHOD.values()))
    Team = _with_fields(_Team, [dict.fromkeys(EVERY_METHOD, Entry | None)])


class Matchup(Forecast, frozen=True, kw_only=True):
    """A forecast, with the game that it is for."""

    league: str
    version: int
    home: str | None
    """Null for a line-up, as `away` is."""
    home_name: str
    away: str | None
    away_name: str
    neutral: bool
    home_players: list[Player] | UnsetType = UNSET
    away_players: list[Player] | UnsetType = UNSET
    stale: bool | UnsetType = UNSET


class TeamList(Struct):
    teams: list[Player]


class NameMatches(Struct):
    """The teams that a text may mean."""

    exact: list[Player]
    """Those with this very id, alias or name."""
    partial: list[Player]
    """Up to 10 others that a search for the text finds."""
    similar: list[Player]
    """Up to 3 others whose spelling is close."""


class Access(Struct):
    """What a request's token may do."""

    secured: bool
    """Whether the gateway has a token. Without one, everybody is its owner."""
    owner: bool
    leagues: str | None
    """A league token's league, in which `*` stands for any text."""
    expires_at: str | None
    send_games: bool
    send_teams: bool


class Link(Struct):
    """An address of the web page that lets its holder enter a league's results."""

    url: str
    token: str | None
    """Null on a gateway that needs none."""
    expires_at: str | None
    qr: list[str]
    """The QR code of `url`, as rows of 1 for dark and 0 for light. It needs a border of 4."""


class MethodSummary(Struct):
    name: MethodName
    title: str
    about: str
    decimals: int
    """How many of a rating are worth showing."""
    sequential: bool
    """Whether each game has rating changes under it."""
    predicts_margin: bool
    columns: list[str]
    """The further fields of its entries."""
    facts: list[str]
    """The further fields of its ranking."""


class PresetSummary(Struct):
    name: str
    about: str
    methods: list[MethodName]


class Catalog(Struct):
    methods: list[MethodSummary]
    presets: list[PresetSummary]


class FileChanges(Struct):
    """How many games are of each kind, against the stored league."""

    new: int
    updated: int
    voided: int
    unchanged: int
    stale: int
    """The league has a later state of these."""


class FileReport(Struct):
    """How an uploaded file is read, and what importing it changes."""

    league: str
    summaries: list[str]
    notices: list[str]
    problems: list[str]
    """The rows that are left out, with the reasons."""
    games: int
    teams: int
    first_played_at: str | None
    last_played_at: str | None
    sample: list[dict[str, Any]]
    """Its first games, as events."""
    changes: FileChanges | None = None
    """Null if there is a conflict."""
    other_events: int = 0
    deletes: bool = False
    """Whether one of the other events deletes the league."""
    conflict: str | None = None
    """Why the file cannot be imported until `lacking` is given."""
    rejected: list[str] = []
    """After an import, the reasons for any events that the league refused."""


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


class PipelineStatus(Struct):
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
