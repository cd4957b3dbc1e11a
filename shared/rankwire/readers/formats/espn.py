"""ESPN's scoreboard replies to events.

A reply does not say when it was made, so a game's revision is how far it has got: a reply from
earlier in the game has a lower one, and changes nothing.
"""

from typing import Any

import msgspec
from msgspec import Struct

from rankwire.columns.times import SECOND
from rankwire.errors import RankwireError
from rankwire.ids import UNNAMED_LEAGUE
from rankwire.league.fields import Status
from rankwire.league.games import Batch
from rankwire.readers.formats.events import Events
from rankwire.readers.report import Report, counted
from rankwire.wire.decoding import decode_at

_PERIOD = 100_000
"""More than any clock shows, in seconds."""
_CALLED_OFF, FINAL_REVISION = 1000 * _PERIOD, 2000 * _PERIOD
_VOIDS = ("CANCELED", "CANCELLED", "ABANDONED", "UNCONTESTED")
_FORFEITS = ("FORFEIT", "WALKOVER")
_PRESEASON = 1
"""A `season.type`. 2 is the regular season and 3 the postseason."""
_SOCCER = "s:600~"
"""How a game's `uid` starts in the one sport whose clock counts up."""
_HALF_SECONDS = 2700
_REGULATION = {
    "s:20~": (4, 900),  # American football.
    "s:40~l:46~": (4, 720),  # The NBA.
    "s:40~l:41~": (2, 1200),  # Men's college basketball.
    "s:40~": (4, 600),  # Other basketball.
    "s:70~": (3, 1200),  # Ice hockey.
    "s:1~": (9, 0),  # Baseball.
}
"""By how a game's `uid` starts: its periods, and the seconds in each or 0 if it has no clock."""


class _Team(Struct, rename="camel"):
    id: str | int
    display_name: str = ""
    is_active: bool = True


class _Competitor(Struct, rename="camel"):
    home_away: str
    team: _Team
    score: float | str | dict[str, Any] | None = None
    winner: bool | None = None
    shootout_score: float | None = None


class _State(Struct):
    name: str
    state: str
    completed: bool = False


class _Status(Struct):
    type: _State
    period: int = 0
    clock: float = 0


class _Regulation(Struct):
    periods: int | None = None


class _Format(Struct):
    regulation: _Regulation | None = None


class _Competition(Struct, rename="camel"):
    competitors: list[_Competitor]
    status: _Status
    neutral_site: bool | None = None
    format: _Format | None = None


class _Season(Struct):
    year: int | None = None
    type: int | None = None
    slug: str | None = None


class _Game(Struct):
    id: str | int
    date: str
    competitions: tuple[_Competition]
    uid: str = ""
    season: _Season | None = None


def read_scoreboard(source: str, games: msgspec.Raw, report: Report, now: int) -> Events:
    """Read the reply's `events`."""
    try:
        elements = msgspec.json.decode(games, type=list[msgspec.Raw])
    except msgspec.DecodeError:
        raise RankwireError("its events are not a list, as a scoreboard's are.") from None
    events, places, faults, waiting = [], [], [], 0
    practice: list[str] = []
    teams: dict[str, dict[str, Any]] = {}
    for place, element in enumerate(elements, 1):
        try:
            game = msgspec.json.decode(element, type=_Game, strict=False)
            home, away = _sides(game.competitions[0])
            event = _event(game, home, away)
        except (ValueError, RecursionError) as error:
            faults.append(f"event {place}: {error}.")
            continue
        if game.season and game.season.type == _PRESEASON:
            practice.append(str(game.id))
            continue
        if event["status"] == "scheduled" and any(map(_is_placeholder, (home.team, away.team))):
            waiting += 1
            continue
        events.append(event)
        places.append(place)
        teams |= {str(t.id): _team_event(t) for t in (home.team, away.team) if t.display_name}
    records = [msgspec.json.encode(event) for event in (*events, *teams.values())]
    decoded = decode_at(records, now / SECOND)
    for reject in decoded.rejects:
        place_of = f"event {places[reject.record]}" if reject.record < len(places) else "a team"
        faults.append(f"{place_of}: {reject.reason}.")
    report.reject(source, faults, len(faults))
    batch = decoded.batches.get(UNNAMED_LEAGUE, Batch())
    report.summaries.append(f"{source}: {counted(len(batch.games), 'game')}; ESPN scoreboard.")
    if waiting:
        report.notices.append(
            f"{source}: {counted(waiting, 'game')} left out until both teams are known."
        )
    if practice:
        report.notices.append(f"{source}: {counted(len(practice), 'preseason game')} left out.")
    return Events(None, batch, practice)


def _sides(competition: _Competition) -> tuple[_Competitor, _Competitor]:
    sides = {each.home_away: each for each in competition.competitors}
    if len(competition.competitors) != 2 or sides.keys() != {"home", "away"}:
        raise ValueError("a game needs one home and one away competitor")
    return sides["home"], sides["away"]


def _is_placeholder(team: _Team) -> bool:
    return not team.is_active or str(team.id).startswith("-") or team.display_name == "TBD"


def _event(game: _Game, home: _Competitor, away: _Competitor) -> dict[str, Any]:
    status, revision = _progress(game)
    season = game.season or _Season()
    event: dict[str, Any] = {
        "league": UNNAMED_LEAGUE,
        "game_id": game.id,
        "played_at": game.date,
        "home": home.team.id,
        "away": away.team.id,
        "status": status,
        "revision": revision,
        "season": season.year,
        "stage": season.slug or None,
        "neutral": game.competitions[0].neutral_site,
    }
    if status in ("scheduled", "void"):  # They show 0-0.
        return event
    event["home_score"], event["away_score"] = _score(home), _score(away)
    if status == "in_progress":
        event["fraction_played"] = _fraction_played(game)
    elif event["home_score"] == event["away_score"]:
        kicks = (home.shootout_score or 0) - (away.shootout_score or 0)
        lead = bool(home.winner) - bool(away.winner) or kicks
        # In a second leg, `winner` may be who went through: only a shoot-out decides a level game.
        ending = game.competitions[0].status.type.name
        if lead and (kicks or status == "forfeit" or not ending.endswith(("FULL_TIME", "AET"))):
            event["result"] = "home" if lead > 0 else "away"
    return event


def _progress(game: _Game) -> tuple[Status, int]:
    status = game.competitions[0].status
    if any(word in status.type.name for word in _FORFEITS):
        return "forfeit", FINAL_REVISION + 1  # It may be awarded after the game was played.
    if any(word in status.type.name for word in _VOIDS):
        return "void", _CALLED_OFF
    if status.type.completed:
        return "final", FINAL_REVISION
    period = min(max(status.period, 0), 900)
    if status.type.state != "in":  # Not begun, or postponed, perhaps part of the way through.
        return "scheduled", (period + 1) * _PERIOD if period and status.type.state == "post" else 0
    clock = int(status.clock) if 0 <= status.clock < _PERIOD - 1 else 0
    played = clock if game.uid.startswith(_SOCCER) else _PERIOD - 2 - clock
    return "in_progress", period * _PERIOD + played + 1


def _fraction_played(game: _Game) -> float | None:
    """Of regulation time, so 1 in overtime. None in a sport whose length is not known."""
    status, rules = game.competitions[0].status, game.competitions[0].format
    period, clock = min(max(status.period, 1), 900), status.clock if status.clock > 0 else 0
    if game.uid.startswith(_SOCCER):  # Its clock runs on through the halves.
        return round(min(max(period - 1, min(clock / _HALF_SECONDS, period)) / 2, 1), 4)
    usual = (each for start, each in _REGULATION.items() if game.uid.startswith(start))
    periods, seconds = next(usual, (0, 0))
    periods = (rules and rules.regulation and rules.regulation.periods) or periods
    if periods < 1:
        return None
    left = min(clock / seconds, 1) if seconds and status.period else 0.5 if status.period else 1
    return round(min((period - left) / periods, 1), 4)


def _score(side: _Competitor) -> float | None:
    score = side.score.get("value") if isinstance(side.score, dict) else side.score
    try:
        return None if score in (None, "") else float(score)
    except (TypeError, ValueError):
        raise ValueError(f"the {side.home_away} score is {score!r:.40}, not a number") from None


def _team_event(team: _Team) -> dict[str, Any]:
    """The name is an alias too, so that people can ask for the team by it."""
    name = team.display_name
    return {
        "type": "team",
        "league": UNNAMED_LEAGUE,
        "team": team.id,
        "name": name,
        "aliases": [name],
    }
