"""Contests and methods through every interface, with a method that the product has never seen."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import orjson
import pytest
from playwright.sync_api import expect, sync_playwright

import rankwire
from tests.core import feeds
from tests.gateway.api import League, client, detail, first
from tests.models.test_contests import WORKED
from tests.pipeline.outputs import by_team, current_ranking, published, updates
from tests.servers import RANKWIRE, Service, Stack, eventually

REGISTRY_LINE = 'METHODS["win-share"] = "win_share:WinShare"'


@pytest.fixture(scope="module")
def stack(tmp_path_factory, kafka, redis_server):
    """`rankwire up` on Kafka, with win_share.py and its line in the registry as the only change."""
    folder = tmp_path_factory.mktemp("methods")
    shutil.copy(Path(__file__).with_name("win_share.py"), folder)
    (folder / "sitecustomize.py").write_text(
        f"from rankwire.methods.registry import METHODS\n{REGISTRY_LINE}\n"
    )
    with Stack(folder / "stack", kafka, redis_server, shards=2, rebuild_seconds=0.1) as stack:
        paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
        stack.settings["PYTHONPATH"] = os.pathsep.join(paths)
        with Service(["up"], folder / "up.log", stack.environment) as stack.gateway:
            yield stack


@pytest.fixture
def league(stack):
    with client(stack.gateway) as http:
        yield League(http)


def send(stack, league, *events):
    stack.send([event | {"league": league.id} for event in events])
    stack.wait_applied()


def test_a_new_method_appears_in_every_interface(stack, league, chromium, tmp_path):
    games = [*feeds.S, feeds.game(4, "A", "C"), feeds.game(5, "A", "B")]
    shares = {"A": 0.75, "B": 1 / 3, "C": 1 / 3}
    (path := tmp_path / "games.jsonl").write_bytes(b"\n".join(map(orjson.dumps, games)))
    command = [RANKWIRE, "rate", path, "--method", "win-share", "--format", "json"]
    assert by_team(orjson.loads(subprocess.check_output(command, env=stack.environment))) == shares

    send(stack, league, *games, feeds.settings(methods=["win-share", "elo"]))
    assert by_team(current_ranking(stack, league.id, "win-share")) == shares
    assert league.ratings() == shares
    agreed = {each["subject"] for each in league.get("verify")["checks"] if each["agrees"]}
    assert {"Win share over HTTP", "Win share on the rankings topic"} <= agreed

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(f"{stack.gateway.url}/#/leagues/{league.id}")
        expect(page.locator(".board td.rating")).to_contain_text(["0.75", "0.33"], timeout=30_000)
        expect(page.locator("main")).to_contain_text(re.compile("win.share", re.I))


def test_contests_reach_the_topics_redis_and_http_alike(stack, league):
    send(stack, league, feeds.settings(methods=["skill", "elo", "massey"]), *WORKED)
    clean = feeds.clean_replay(WORKED)
    for method in ("skill", "elo", "massey"):
        expected = pytest.approx(feeds.ratings(clean, method), abs=1e-9)
        assert by_team(current_ranking(stack, league.id, method)) == expected
        assert league.ratings(method=method) == expected
    skill, deviation = (feeds.ratings(clean, "skill", each) for each in ("rating", "deviation"))
    assert stack.elo(league.id, "skill") == league.ratings() == skill
    told = {each["team"]: each for update in updates(stack, league.id) for each in update["teams"]}
    assert {team: (each["skill"], each["deviation"]) for team, each in told.items()} == {
        team: (skill[team], deviation[team]) for team in skill
    }
    assert stack.gateway.run("verify", league.id).returncode == 0


def test_games_of_any_shape_are_shown_streamed_and_exported(stack, league, tmp_path):
    send(stack, league, feeds.settings(methods=["skill", "elo"]), *WORKED[:2])
    with league.subscribe() as events:
        first(events, "ranking")
        send(stack, league, WORKED[2])
        streamed = first(events, "game", game_id="3")
    race, doubles, singles = league.get("games")["games"]
    assert [(side["team"], side["place"]) for side in race["sides"]] == [
        ("C", 1), ("A", 2), ("B", 2), ("D", 4),
    ]  # fmt: skip
    assert (race["home"], race["away"], streamed["sides"]) == (None, None, race["sides"])
    assert doubles["home"]["team"] is None
    assert [each["team"] for each in doubles["home"]["players"]] == ["A", "C"]
    assert "players" not in singles["home"] and "sides" not in singles

    (path := tmp_path / "export.jsonl").write_text(league.ask("export").text)
    assert rankwire.rate(path).ratings() == league.ratings()


def test_a_method_that_is_taken_off_leaves_nothing_behind(stack, league):
    send(stack, league, feeds.settings(methods=["skill"]), *WORKED)
    ratings = by_team(current_ranking(stack, league.id, "skill"))
    send(stack, league, feeds.settings())
    eventually(lambda: published(stack, f"{league.id}/skill")[-1] is None)
    assert stack.elo(league.id, "skill") == {}
    assert league.ratings(method="skill") == ratings, "It is still computed on request."


def test_a_method_that_cannot_take_a_game_says_so(stack, league):
    send(stack, league, feeds.settings(methods=["bradley-terry", "elo"]), *WORKED)
    document = current_ranking(stack, league.id, "bradley-terry")
    assert document["rankings"] == [] and "2024-01-03T00:00:00Z has 4" in document["problem"]
    assert "over two sides" in detail(league.ask("rankings"), 400)
    send(stack, league, feeds.void(3))
    assert len(current_ranking(stack, league.id, "bradley-terry")["rankings"]) == 4
