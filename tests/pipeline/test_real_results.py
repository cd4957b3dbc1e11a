"""Real results give the same ratings by every road."""

from random import Random

import orjson
import pytest

from tests.core import feeds, reference
from tests.pipeline.outputs import by_team, current_ranking
from tests.servers import eventually


@pytest.fixture(scope="module")
def expected(internationals):
    return {
        "elo": pytest.approx(reference.elo(internationals), rel=0, abs=1e-9),
        "massey": pytest.approx(reference.massey(internationals), rel=0, abs=1e-6),
    }


def run_json(gateway, *arguments):
    return by_team(orjson.loads(gateway.run(*arguments, "--format", "json", check=True).stdout))


def test_the_internationals_through_kafka(stack, internationals, expected):
    stack.serve("worker", wait=False)
    stack.serve("processor")
    stack.send(internationals)
    assert by_team(current_ranking(stack, "intl", "massey")) == expected["massey"]
    assert stack.elo("intl") == expected["elo"]


def test_the_internationals_from_their_file(embedded, data, expected):
    path = data / "intl_football" / "results.csv.gz"
    embedded.run("feed", path, "--league", "intl-file", check=True)
    for method, ratings in expected.items():
        assert run_json(embedded, "rankings", "intl-file", "--method", method) == ratings
        assert run_json(embedded, "rate", path, "--method", method) == ratings


def test_a_hostile_feed_and_a_killed_processor_change_no_bit(stack, internationals):
    random = Random(3)
    wrong = random.sample(internationals, 3000)
    corrected = {game["game_id"] for game in wrong}
    extras = [game | {"game_id": f"extra-{game['game_id']}"} for game in wrong[:500]]
    events = [
        *(game | {"revision": int(game["game_id"] in corrected)} for game in internationals),
        *(game | {"home_score": game["away_score"], "away_score": 40} for game in wrong),
        *extras,
        *(feeds.void(game["game_id"], league="intl", revision=1) for game in extras),
    ]
    events += random.choices(events, k=5000)
    random.shuffle(events)

    processor = stack.serve("processor", session_seconds=2)
    for part in (events[:20_000], events[20_000:40_000]):
        before = sum(map(stack.offset, range(12)))
        stack.send(part, keyed=False)
        eventually(lambda before=before: sum(map(stack.offset, range(12))) > before, interval=0.001)
        processor.kill()
        processor.start(wait=False)
    stack.send(events[40_000:], keyed=False)
    stack.wait_applied()
    assert stack.elo("intl") == feeds.ratings(feeds.clean_replay(internationals))


def test_the_ncaa_folder_gives_the_same_ratings_through_the_stream(embedded, data):
    folder, preset = data / "ncaa_men", ["--preset", "ncaa-classic"]
    embedded.run("feed", folder, "--league", "ncaa-stream", *preset, check=True)
    for method, tolerance in (("elo", 0), ("massey", 1e-6)):
        options = ["--method", method, "--before", "2018-03-13"]
        direct = run_json(embedded, "rate", folder, *preset, *options)
        streamed = run_json(embedded, "rankings", "ncaa-stream", *options)
        assert len(direct) > 300
        assert streamed == pytest.approx(direct, rel=0, abs=tolerance)
