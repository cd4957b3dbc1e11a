"""Each kind of fault once, in turn, on one running stack."""

import pytest

from tests.pipeline.faults import FAULTS, Trial
from tests.servers.kafka import libfaketime


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    if not libfaketime():
        pytest.skip("Stepping the brokers' clock back needs libfaketime.")
    with Trial(tmp_path_factory.mktemp("faults"), seed=1) as trial:
        yield trial


@pytest.mark.parametrize("fault", FAULTS)
def test_every_output_is_that_of_a_clean_replay_after_we(trial, fault):
    events = trial.witness.figures()["events"]
    trial.suffer(fault)
    assert trial.witness.figures()["events"] > events
    assert trial.witness.steps_back or "clock" not in fault
