"""Each kind of fault once, in turn, on one running stack."""

import pytest

from rankwire_services import config
from rankwire_services.errors import FatalError, LogUnavailableError
from rankwire_services.log import kafka_log
from rankwire_services.processor.recovery import check_log
from rankwire_services.store.layout import ShardState
from tests.pipeline.faults import FAULTS, Deployment
from tests.servers import eventually
from tests.servers.kafka import libfaketime


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    if not libfaketime():
        pytest.skip("Stepping the brokers' clock back needs libfaketime.")
    with Deployment(tmp_path_factory.mktemp("faults"), seed=1) as deployment:
        yield deployment


@pytest.mark.parametrize("fault", FAULTS)
def test_every_output_is_that_of_a_clean_replay_after_we(deployment, fault):
    events = deployment.witness.figures()["events"]
    deployment.suffer(fault)
    assert deployment.witness.figures()["events"] > events
    assert deployment.witness.steps_back or "clock" not in fault


def test_a_replicated_log_that_seems_short_is_an_outage_before_it_is_a_loss(
    deployment, monkeypatch
):
    log = kafka_log.KafkaLog(config.load(deployment.stack.environment))
    state = ShardState(log=log.identity(), offset=10**9)

    def outcome():
        with pytest.raises((LogUnavailableError, FatalError)) as raised:
            check_log(log, 0, state, log.identity(), end=5)
        return raised.type

    assert outcome() is LogUnavailableError
    monkeypatch.setattr(kafka_log, "_SETTLING_SECONDS", 0.2)
    eventually(lambda: outcome() is FatalError)
    log.close()
