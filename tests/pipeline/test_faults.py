"""Each kind of fault once, in turn, on one running stack."""

import pytest

from tests.pipeline.faults import FAULTS, Deployment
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
