"""No service starts on a topic that can lose or misorder data, and one command fixes them."""

import pytest

from tests.core.feeds import S
from tests.pipeline.outputs import refusal
from tests.servers.stack import EVENTS_SETTINGS

UNSAFE = {
    "events": {
        "message.timestamp.type": "CreateTime",
        "cleanup.policy": "compact",
        "retention.ms": "604800000",
        "retention.bytes": "1000000000",
        "unclean.leader.election.enable": "true",
        "max.message.bytes": "100000",
    },
    "rankings": {"cleanup.policy": "compact,delete"},
    "dead-letters": {"cleanup.policy": "compact"},
}


def test_unsafe_topics_are_refused_until_the_command_that_is_named_has_fixed_them(stack):
    for topic, settings in UNSAFE.items():
        stack.kafka.create_topic(stack.topic(topic), 1, settings)
    stack.send(S)
    message, shown = refusal(stack, "gateway"), stack.run("topics")
    assert "rankwire topics --fix" in message and shown.returncode == 1
    for topic, settings in UNSAFE.items():
        for setting, value in settings.items():
            fault = f"{stack.topic(topic)} has {setting}={value}"
            assert fault in message and fault in shown.stderr
    assert f"{stack.topic('events')} has partitions=1" in message

    fixed = stack.run("topics", "--fix")
    assert fixed.returncode == 0 and "WRONG" not in fixed.stdout, fixed.stderr
    stack.serve("processor")
    stack.wait_applied()
    assert stack.elo("x")["A"] == pytest.approx(1498.4969, abs=1e-4)


def test_an_operator_may_choose_a_finite_retention(stack):
    stack.kafka.create_topic(stack.topic("events"), 12, EVENTS_SETTINGS | {"retention.ms": "99999"})
    assert "RANKWIRE_ACCEPT_FINITE_RETENTION" in refusal(stack, "worker")
    stack.settings["accept_finite_retention"] = True
    assert "99999" not in stack.run("topics", "--fix").stdout
    assert stack.serve("worker").running
