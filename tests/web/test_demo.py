"""The demo, and the simulated league that it plays."""

import re
import time
from datetime import datetime
from itertools import pairwise

import httpx
import pytest
from playwright.sync_api import expect

from rankwire_services.cli import simulation
from tests.servers import RANKWIRE, Embedded, Process, environment, eventually
from tests.web.games import post

NOW = 1_800_000_000


def test_the_demo_ranks_the_sec_teams_and_then_plays_live(page, tmp_path, request):
    gateway = Embedded(tmp_path / "data")
    with Process([RANKWIRE, "demo"], tmp_path / "demo.log", environment(url=gateway.url)) as demo:
        eventually(lambda: "The demo waits for it" in demo.output())
        request.addfinalizer(gateway.stop)
        gateway.start()
        eventually(lambda: "Watch it at" in demo.output(), 60)
    with gateway:
        long_ago = time.time() - 86_400
        left_open = simulation.current(long_ago)[-1]
        post(gateway, "simulated", left_open.event(long_ago))

    with Embedded(tmp_path / "data", "--demo") as gateway:
        address = eventually(lambda: re.search(r"Watch it at (\S+)", gateway.output()), 60)[1]
        assert re.findall(r"^ *\d +(\S.*?) +(-?\d+\.\d\d) ", gateway.output(), re.MULTILINE) == [
            ("Bama", "14.18"),
            ("Ole Miss", "8.45"),
            ("A&M", "-0.16"),
            ("USC", "-0.17"),
            ("LSU", "-3.92"),
            ("Mizzou", "-18.38"),
        ]
        page.goto(address)
        expect(page.locator(".board td.name")).to_have_count(16)
        expect(page.locator(".game.in_progress").first).to_be_visible()
        url = f"{gateway.url}/v1/leagues/simulated/games?status=scheduled"

        def scheduled():
            return [game["game_id"] for game in httpx.get(url, trust_env=False).json()["games"]]

        eventually(lambda: scheduled() and left_open.id not in scheduled())
        assert gateway.terminate() == 0


@pytest.mark.parametrize("game", simulation.current(NOW), ids=lambda game: game.id)
def test_each_change_to_a_simulated_game_raises_its_revision(game):
    events = [game.event(game.kickoff + second) for second in range(-5, 200)]
    for earlier, later in pairwise(events):
        assert later == earlier or later["revision"] > earlier["revision"]
    finals = {event["revision"] for event in events if event["status"] == "final"}
    assert len(finals) == 1 + game.is_corrected
    assert all(game.event(t) == events[-1] for t in range(NOW, NOW + 200) if game.is_over(t))
    assert simulation.find(game.id) == game


def test_no_club_is_in_two_games_at_once():
    for now in range(NOW, NOW + 3000, 6):
        events = [game.event(now) for game in simulation.current(now) if game.kickoff <= now]
        clubs = [event[side] for event in events for side in ("home", "away")]
        assert len(clubs) == len(set(clubs)) > 0


def test_the_history_is_past_and_a_later_run_only_adds_to_it():
    first, second = (set(simulation.history(NOW + days * 86_400)) for days in (0, 10))
    assert max(datetime.fromisoformat(g.event(NOW)["played_at"]).timestamp() for g in first) < NOW
    assert {game.event(NOW)["status"] for game in first} == {"final"}
    assert len({game.id for game in first | second}) == len(first | second) < 1.1 * len(first)
