"""promtool plays each fault through the alert rules, between two healthy spells."""

import re
from itertools import accumulate

import pytest
import yaml

from tests.deploy.compose import ALERTS, ROOT, promtool, rules

BEFORE, DURING, AFTER = 70, 60, 35  # Minutes.
PROCESSOR, SECOND_PROCESSOR, WORKER, GATEWAY, ALL = (
    f'up{{job="rankwire", service="{name.rstrip("2")}", instance="{name}"}}'
    for name in ("processor", "processor2", "worker", "gateway", "all")
)
STARTED = 'process_start_time_seconds{job="rankwire", service="worker"}'
PARTITIONS = 'rankwire_partitions{instance="processor"}'
GONE = "stale"
SERVED, FAILED, READY, NOT_READY = (
    f'rankwire_http_requests_total{{route="{route}", status="{status}"}}'
    for route in ("/v1/events", "/readyz")
    for status in (200, 503)
)

# A gauge's value, or what a counter gains in a minute.
HEALTHY = {
    PROCESSOR: 1,
    SECOND_PROCESSOR: 1,
    WORKER: 1,
    GATEWAY: 1,
    ALL: GONE,
    STARTED: 0,
    PARTITIONS: 12,
    'rankwire_partitions{instance="worker"}': 0,
    "rankwire_partitions_replaying": 0,
    "rankwire_lag_seconds": 25,
    "rankwire_unpublished_age_seconds": 50,
    "rankwire_leagues_broken": 0,
    'rankwire_events_total{outcome="applied"}': 1000,
    'rankwire_events_total{outcome="forwarded"}': 1000,
    'rankwire_events_total{outcome="rejected"}': 5,
    'rankwire_commit_failures_total{cause="fenced"}': 0,
    "rankwire_solve_failures_total": 0,
    "rankwire_outages_total": 0,
    "rankwire_forecast_log_loss_count": 100,
    "rankwire_forecast_log_loss_sum": 69,
    SERVED: 20,
    FAILED: 1,
    READY: 6,
    NOT_READY: 0,
}
FAULTS = [
    ("RankwireServiceMissing", {PROCESSOR: GONE, SECOND_PROCESSOR: GONE}),
    ("RankwireServiceMissing", {WORKER: GONE}),
    ("RankwireServiceMissing", {GATEWAY: GONE}),
    ("RankwireInstanceDown", {SECOND_PROCESSOR: 0}),
    ("RankwireRestarting", {STARTED: 60}),
    ("RankwireHttpErrors", {FAILED: 2}),
    ("RankwireNotReady", {READY: 0, NOT_READY: 6}),
    ("RankwireNotReady", {"rankwire_outages_total": 200}),
    ("RankwirePartitionsMissing", {PARTITIONS: 11}),
    ("RankwireLagging", {"rankwire_lag_seconds": 35}),
    ("RankwireRankingsUnpublished", {"rankwire_unpublished_age_seconds": 70}),
    ("RankwireCommitsFailing", {'rankwire_commit_failures_total{cause="fenced"}': 1}),
    ("RankwireReplaying", {"rankwire_partitions_replaying": 1}),
    ("RankwireDeadLetters", {'rankwire_events_total{outcome="rejected"}': 15}),
    ("RankwireLeagueBroken", {"rankwire_leagues_broken": 1}),
    ("RankwireSolveFailing", {"rankwire_solve_failures_total": 1}),
    ("RankwireForecastsPoor", {"rankwire_forecast_log_loss_sum": 80}),
]


def play(tmp_path, fault, minutes, firing):
    """Hold `fault` for some minutes. `firing` gives the alerts that must be all, by minute."""
    series = []
    for name, usual in HEALTHY.items():
        values = [usual] * BEFORE + [fault.get(name, usual)] * minutes + [usual] * AFTER
        if name == STARTED or re.search("_(total|sum|count)", name):
            values = accumulate(values)
        series.append({"series": name, "values": " ".join(map(str, values))})
    checks = [
        {
            "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": f"{minute}m",
            "exp_samples": [{"labels": f'{{alertname="{each}"}}', "value": 1} for each in alerts],
        }
        for minute, alerts in firing.items()
    ]
    test = {"interval": "1m", "input_series": series, "promql_expr_test": checks}
    file = tmp_path / "test.yml"
    file.write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": [test]}))
    promtool("test", "rules", file)


@pytest.mark.parametrize(("alert", "fault"), FAULTS, ids=[alert for alert, _ in FAULTS])
def test_a_fault_fires_its_alert_alone_and_its_end_clears_it(tmp_path, alert, fault):
    end = BEFORE + DURING - 1
    play(tmp_path, fault, DURING, {BEFORE - 1: [], end: [alert], end + AFTER: []})


@pytest.mark.parametrize(
    ("change", "minutes"),
    [
        ({SECOND_PROCESSOR: GONE}, 10),
        ({PROCESSOR: GONE, SECOND_PROCESSOR: GONE, WORKER: GONE, GATEWAY: GONE, ALL: 1}, 10),
        ({'rankwire_commit_failures_total{cause="fenced"}': 3, "rankwire_lag_seconds": 40}, 1),
        ({PARTITIONS: 18}, 1),
        ({WORKER: 0, STARTED: 60, NOT_READY: 2}, 1),
    ],
    ids=["scaling down", "rankwire up", "a rebalance", "scaling up", "one restart"],
)
def test_an_ordinary_change_wakes_nobody(tmp_path, change, minutes):
    play(tmp_path, change, minutes, {minute: [] for minute in range(BEFORE, BEFORE + 15)})


def test_every_alert_is_tested_and_has_a_runbook_entry():
    entries = re.findall(r"^## (Rankwire\w+)$", (ROOT / "docs/runbook.md").read_text(), re.M)
    assert {rule["alert"] for rule in rules()} == set(dict(FAULTS)) == set(entries)
    for rule in rules():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}"


def test_promtool_passes_the_configuration():
    # The token's file is there only in the container.
    promtool("check", "config", "--syntax-only", ALERTS.with_name("prometheus.yml"))
    promtool("check", "rules", "--lint-fatal", ALERTS)
