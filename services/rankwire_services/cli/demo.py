"""The demo: a real six-team ranking, then an invented league and ladder that play until stopped."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

import orjson

from rankwire.errors import RankwireError
from rankwire_services.cli import doubles, simulation
from rankwire_services.cli.options import Format
from rankwire_services.cli.output import print_ranking, tell

_TICK_SECONDS = 0.5
_SEC_2024 = (
    ("2024-09-14", "USC", 33, "LSU", 36),
    ("2024-10-05", "A&M", 41, "Mizzou", 10),
    ("2024-10-05", "USC", 3, "Ole Miss", 27),
    ("2024-10-12", "Bama", 27, "USC", 25),
    ("2024-10-12", "LSU", 29, "Ole Miss", 26),
    ("2024-10-26", "Bama", 34, "Mizzou", 0),
    ("2024-10-26", "A&M", 38, "LSU", 23),
    ("2024-11-02", "USC", 44, "A&M", 20),
    ("2024-11-09", "LSU", 13, "Bama", 42),
    ("2024-11-16", "USC", 34, "Mizzou", 30),
)
_SEC_FIELDS = ("played_at", "home", "home_score", "away", "away_score")


def demo() -> None:
    """Rank six SEC teams, then play a football league and a doubles ladder until stopped."""
    with contextlib.suppress(KeyboardInterrupt):
        play(threading.Event())


def play(stopping: threading.Event) -> None:
    """Feed the leagues `sec`, `doubles` and `simulated` until `stopping` is set.

    Waits out any outage of the gateway. Raises RankwireError if the gateway refuses a call.
    """
    ladder, season = _Ladder(), _Season()
    for step in (_show_sec, ladder.begin, season.begin):
        _patiently(step, stopping)
    while not stopping.wait(_TICK_SECONDS):
        for step in (season.advance, ladder.advance):
            _patiently(step, stopping)


def _show_sec() -> None:
    from rankwire_services.cli import client

    _send(
        {"league": "sec", "game_id": number, **dict(zip(_SEC_FIELDS, game, strict=True))}
        for number, game in enumerate(_SEC_2024, 1)
    )
    tell("Ten real games among six SEC teams in 2024, ranked by Massey:\n")
    ranking = client.gateway().get(
        client.league_path("sec", "rankings"), method="massey", fresh=True
    )
    print_ranking(ranking, Format.table)


class _Ladder:
    """Sends each doubles game as it ends. A step that failed can be taken again."""

    def __init__(self) -> None:
        self._sent: dict[str, Any] = {}

    def begin(self) -> None:
        settings = {"type": "league", "league": doubles.LEAGUE, "preset": doubles.PRESET}
        _send([settings, *doubles.history(time.time())])

    def advance(self) -> None:
        if (game := doubles.latest(time.time())) != self._sent:
            _send([game])
            self._sent = game
            home, away = (" & ".join(game[side]) for side in ("home", "away"))
            _tell_score(doubles.LEAGUE, "Final", game | {"home": home, "away": away})


class _Season:
    """Keeps the gateway up with the simulation. A step that failed can be taken again."""

    def __init__(self) -> None:
        self._sent: dict[simulation.Game, dict[str, Any]] = {}
        """The last event of each game that has more to come."""

    def begin(self) -> None:
        """Send the settings and the history, and take over what an earlier run left open."""
        from rankwire_services.cli import client

        now = time.time()
        settings = {"type": "league", "league": simulation.LEAGUE, "settings": simulation.SETTINGS}
        _send([settings, *(game.event(now) for game in simulation.history(now))])
        for status in ("scheduled", "in_progress"):
            page = client.gateway().get(
                client.league_path(simulation.LEAGUE, "games"), status=status
            )
            for game in filter(None, (simulation.find(str(g["game_id"])) for g in page["games"])):
                self._sent[game] = {}
        gateway = os.environ.get("RANKWIRE_URL", "http://127.0.0.1:7400").rstrip("/")
        tell(
            "\nNow playing a simulated league of invented clubs. Ctrl-C stops it.\n"
            f"Watch it at {gateway}/#/leagues/{simulation.LEAGUE}\n"
            f"A doubles ladder plays at {gateway}/#/leagues/{doubles.LEAGUE}\n"
        )

    def advance(self) -> None:
        now = time.time()
        events = {game: game.event(now) for game in (*self._sent, *simulation.current(now))}
        changed = {game: event for game, event in events.items() if event != self._sent.get(game)}
        if changed:
            _send(changed.values())
        for game, event in changed.items():
            if event["status"] == "final":
                _report(game, event, self._sent.get(game, {}))
        self._sent = {game: event for game, event in events.items() if not game.is_over(now)}


def _report(game: simulation.Game, event: dict[str, Any], earlier: dict[str, Any]) -> None:
    what = "Late result" if game.is_late else "Final"
    if earlier.get("status") == "final":
        what = "Correction"
    _tell_score(simulation.LEAGUE, what, event)


def _tell_score(league: str, what: str, event: dict[str, Any]) -> None:
    score = "{home} {home_score}–{away_score} {away}".format_map(event)
    tell(f"{league:<9}  {what:<11}  {score}")


def _send(events: Iterable[dict[str, Any]]) -> None:
    from rankwire_services.cli import client

    receipt = client.post_events(b"\n".join(map(orjson.dumps, events)), wait=True)
    if receipt["rejected"]:
        raise RankwireError(f"The gateway refused a game: {receipt['rejected'][0]['reason']}")


def _patiently(step: Callable[[], None], stopping: threading.Event) -> None:
    """Take `step` again through an outage, until it succeeds or `stopping` is set."""
    from rankwire.errors import UnavailableError

    told = False
    while not stopping.is_set():
        try:
            step()
            return
        except UnavailableError as error:
            if not stopping.wait(1) and not told:
                tell(f"{error} The demo waits for it.")
                told = True
