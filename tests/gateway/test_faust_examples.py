"""The two Faust apps in examples/, at either end of a Rankwire on real Kafka."""

import json
import sys
from pathlib import Path

from tests.servers import Process, Service, eventually

EXAMPLES = Path(__file__).parents[2] / "examples"


def report(match, winner):
    squads = [{"players": [name, f"{name}2"], "finish": 1 + (name != winner)} for name in "abc"]
    fields = {"match": match, "mode": "duos", "ended": "2024-09-05T20:20:00Z", "squads": squads}
    return json.dumps(fields)


def test_a_studios_reports_become_a_ranking_that_another_app_follows(stack):
    def example(name):
        command = [sys.executable, EXAMPLES / f"{name}.py", "--datadir", stack.directory]
        command += ["worker", "--without-web"]
        return Process(command, stack.directory / f"{name}.log", settings)

    def produce(*reports):
        for each in reports:
            producer.produce("studio.matches", each)
        assert producer.flush(30) == 0

    stack.kafka.create_topic("studio.matches")
    producer, settings = stack.kafka.producer(), stack.environment
    produce("not JSON", report("m-1", "b"), report("m-1", "b"))
    with (
        Service(["up"], stack.directory / "up.log", settings),
        example("studio_events"),
        example("follow_rankings") as follower,
    ):
        eventually(lambda: "b now leads title-duos/elo" in follower.output(), timeout=120)
        assert stack.elo("title-duos")["b"] == 1516
        stack.send([{"type": "delete", "league": "title-duos"}])
        eventually(lambda: any(record.value() is None for record in stack.read("rankings")))
        produce(report("m-2", "b"))
        eventually(lambda: follower.output().count("b now leads title-duos/elo") == 2)
        assert "Traceback" not in follower.output()
