"""What the last release stored, computed and documented still holds."""

import os
import subprocess
import sys
import time
from random import Random

import httpx
import orjson
import pytest

import rankwire
from tests.core import feeds
from tests.core.feeds import game
from tests.pipeline.outputs import by_team
from tests.servers import Embedded, Redis, Service, Stack, eventually
from tests.test_docs import examples, run_examples


def history():
    random = Random(1)
    events = [game(0, "gone", "too"), feeds.DELETE, feeds.settings(elo={"regress": 0.3})]
    for number in range(3000):
        extra = {
            "revision": random.randrange(3),
            "season": number // 1000,
            "stage": "cup",
            "weight": 5,
        }
        fields = dict(random.sample(sorted(extra.items()), 2)) | {"day": number // 9 - 400}
        events.append(
            game(
                random.randrange(2000),
                *random.sample(range(40), 2),
                random.randrange(4),
                1,
                **fields,
            )
        )
    return [
        *events,
        feeds.void(5, revision=9),
        feeds.team("1", name="Ones", aliases=["2"], group="g"),
    ]


def answers(gateway):
    def get(route):
        return httpx.get(f"{gateway.url}/v1/leagues/x/{route}", trust_env=False).raise_for_status()

    return get("export").text, by_team(get("rankings?limit=1000").json())


def crash_while_starting(service):
    for seconds in (0.5, 1.5, 2, 2.5, 3):
        service.start(wait=False)
        time.sleep(seconds)
        service.kill_all()


def test_an_embedded_folder_opens_whole_and_the_release_then_refuses_it(tmp_path, old_code):
    with Embedded(tmp_path / "data", **old_code) as old:
        httpx.post(
            f"{old.url}/v1/events?wait=true", json=history(), trust_env=False
        ).raise_for_status()
        stored = answers(old)
    crash_while_starting(new := Embedded(tmp_path / "data"))
    with new:
        assert answers(new) == stored
    assert old.start(wait=False).wait(60) == 1 and "Upgrade Rankwire" in old.output()


def test_redis_and_the_log_open_whole_and_an_old_processor_stops(tmp_path, kafka, old_code):
    with (
        Redis(tmp_path / "redis") as redis,
        Stack(tmp_path, kafka, redis, session_seconds=3) as stack,
    ):
        processor, gateway = (stack.serve(role, **old_code) for role in ("processor", "gateway"))
        stack.send(history())
        stack.wait_applied()
        stored = answers(gateway)

        crash_while_starting(stack.serve("processor", wait=False))
        stack.services[-1].start()
        assert processor.wait(60) == 1 and "Upgrade Rankwire" in processor.output()
        gateway = stack.serve("gateway")
        assert answers(gateway) == stored

        stack.store.flushall()
        eventually(lambda: stack.elo("x") == stored[1], 60)
        stack.wait_applied()
        assert answers(gateway) == stored


@pytest.mark.parametrize(
    ("path", "preset"),
    [
        ("intl_football/results.csv.gz", None),
        ("intl_football/results.csv.gz", "soccer-international"),
        ("nfl_538/nfl_games.csv.gz", "nfl"),
        ("ncaa_men", "ncaa"),
        ("ncaa_men", "ncaa-classic"),
    ],
)
def test_elo_is_the_same_to_the_bit_and_massey_to_a_millionth(data, old_code, path, preset):
    program = f"""if True:
        import json, rankwire
        league = rankwire.rate({str(data / path)!r}, preset={preset!r})
        print(json.dumps([league.ratings(), league.ratings("massey"), rankwire.__file__]))"""
    elo, massey, source = orjson.loads(
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | old_code)
    )
    league = rankwire.rate(data / path, preset=preset)
    assert source != rankwire.__file__
    assert league.ratings() == elo
    assert league.ratings("massey") == pytest.approx(massey, abs=1e-6, rel=0)


def test_the_examples_in_its_manual_run_unchanged(released, stack, tmp_path):
    stack.prefix = "rankwire"
    with Service(["up"], tmp_path / "up.log", stack.environment) as up:
        servers = {"url": up.url, **stack.kafka.environment, **stack.redis.environment}
        pages = list(filter(examples, [released / "README.md", *released.glob("docs/*.md")]))
        assert len(pages) > 5
        for page in pages:
            run_examples(page, servers, released)
