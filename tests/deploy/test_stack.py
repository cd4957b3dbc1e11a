"""The compose file's stack, with two processors and the demo, under a real Prometheus.

Grafana is not run. The dashboards' queries go straight to Prometheus.
"""

import json
import math
import re
import subprocess
from contextlib import ExitStack
from itertools import count

import httpx
import pytest
import redis
import yaml
from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

from tests.deploy.compose import ROOT, SECRETS, Container, Network, promtool, rules
from tests.servers import RANKWIRE, environment, eventually

REPLICAS = {"processor": ["", "2"], "worker": [""], "gateway": [""]}
GAME = {"league": "cup", "played_at": "2024-05-01", "home": "A", "away": "B", "result": "home"}
TOKEN = {"Authorization": f"Bearer {SECRETS['RANKWIRE_TOKEN']}"}
_game_ids = count()


class Composed:
    def __init__(self, network, containers):
        self.network = network
        self.containers = containers
        self.http = httpx.Client(trust_env=False, timeout=30, headers={"Connection": "close"})

    def get(self, container, port, path, **parameters):
        url = f"http://{self.network.address(container, port)}{path}"
        return self.http.get(url, params=parameters, headers=TOKEN).raise_for_status()

    def query(self, expression):
        answer = self.get("prometheus", 9090, "/api/v1/query", query=expression).json()
        return [float(each["value"][1]) for each in answer["data"]["result"]]

    def post_game(self, headers):
        url = f"http://{self.network.address('gateway', 7400)}/v1/events?wait=true"
        game = GAME | {"game_id": next(_game_ids)}
        return self.http.post(url, json=game, headers=headers)

    def rankwire(self, *arguments):
        env = environment(**self.containers["demo"].settings)
        return subprocess.run([RANKWIRE, *arguments], env=env, capture_output=True, text=True)


def answer_for_dns(network):
    """Put the replicas' addresses in place of the look-up that Docker's DNS would answer."""
    file = network.directory / "prometheus/etc/prometheus/prometheus.yml"
    config = yaml.safe_load(file.read_text())
    (job,) = config["scrape_configs"]
    token = job["authorization"]
    token["credentials_file"] = network.local("prometheus", token["credentials_file"])
    (lookup,) = job.pop("dns_sd_configs")
    job["static_configs"] = [
        {
            "targets": [network.address(name + each, lookup["port"]) for each in REPLICAS[name]],
            "labels": {"__meta_dns_name": name},
        }
        for name in lookup["names"]
    ]
    file.write_text(yaml.safe_dump(config))


@pytest.fixture(scope="module")
def composed(tmp_path_factory):
    network = Network(tmp_path_factory.mktemp("compose"))
    servers = [Container(network, name) for name in ("kafka", "redis", "prometheus")]
    ours = [Container(network, name, each) for name in REPLICAS for each in REPLICAS[name]]
    demo = Container(network, "demo")
    answer_for_dns(network)
    with ExitStack() as running:
        for wave in (servers, ours, [demo]):
            for container in wave:
                running.callback(container.start(wait=False).kill_all)
            for container in wave:
                container.wait_ready()
        yield Composed(network, {each.name: each for each in (*servers, *ours, demo)})


def test_a_write_needs_the_token(composed):
    assert composed.post_game({}).status_code == 401
    assert composed.post_game(TOKEN).is_success


def test_redis_needs_its_password_and_keeps_all_that_it_is_given(composed):
    url = f"redis://{composed.network.address('redis', 6379)}"
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(url).ping()
    facts = redis.Redis.from_url(url, password=SECRETS["RANKWIRE_REDIS_PASSWORD"]).info()
    assert (facts["aof_enabled"], facts["maxmemory_policy"]) == (1, "noeviction")


def test_a_producer_on_the_host_reaches_the_ratings(composed):
    producer = Producer({"bootstrap.servers": composed.network.address("kafka", 9092)})
    for value in (json.dumps(GAME | {"league": "host", "game_id": 1}), "not an event"):
        producer.produce("rankwire.events", value, "host")
    assert producer.flush(30) == 0
    eventually(lambda: '"host"' in composed.get("gateway", 7400, "/v1/leagues").text)
    eventually(lambda: "not an event" in composed.get("gateway", 7400, "/v1/dead-letters").text)


def test_the_demo_plays_a_league_that_verifies(composed):
    eventually(lambda: '"simulated"' in composed.get("gateway", 7400, "/v1/leagues").text)
    for league in ("sec", "simulated"):
        eventually(lambda league=league: composed.rankwire("verify", league).returncode == 0, 60)
    assert "16 teams agree" in composed.rankwire("verify", "simulated").stdout


def test_prometheus_scrapes_every_replica_under_its_service(composed):
    for name, replicas in REPLICAS.items():
        up = f'sum(up{{job="rankwire", service="{name}"}})'
        eventually(lambda up=up, replicas=replicas: composed.query(up) == [len(replicas)])
    eventually(lambda: composed.query("sum(rankwire_partitions)") == [12])


def test_every_query_of_every_dashboard_returns_data(composed):
    queries = {
        target["expr"].replace("$__rate_interval", "1m")
        for path in (ROOT / "deploy/grafana/dashboards").glob("*.json")
        for panel in json.loads(path.read_text())["panels"]
        for target in panel.get("targets", ())
    }
    assert len(queries) > 30

    def all_answer():
        composed.post_game(TOKEN)
        for query in sorted(queries):
            values = composed.query(query)
            assert values and all(map(math.isfinite, values)), query
        return True

    eventually(all_answer, interval=0.5)


def test_the_alerts_read_metrics_that_exist_and_none_fires(composed):
    expressions = " ".join(rule["expr"] for rule in rules())
    for metric in set(re.findall(r"\b(?:rankwire|process)_\w+", expressions)):
        eventually(lambda metric=metric: composed.query(metric))
    groups = composed.get("prometheus", 9090, "/api/v1/rules").json()["data"]["groups"]
    loaded = [rule for group in groups for rule in group["rules"]]
    assert len(loaded) == len(rules())
    assert [rule["name"] for rule in loaded if rule["health"] == "err"] == []
    # One test sends a bad record. A slow start may fire another alert, which must then clear.
    firing = 'ALERTS{alertstate="firing", alertname!="RankwireDeadLetters"}'
    eventually(lambda: not composed.query(firing))


@pytest.mark.parametrize("service", REPLICAS)
def test_promtool_passes_the_metrics_and_the_manual_lists_them(composed, service):
    text = composed.get(service, 7400, "/metrics").text
    promtool("check", "metrics", given=text)
    manual = (ROOT / "docs/operations.md").read_text()
    for family in text_string_to_metric_families(text):
        if family.name.startswith("rankwire_") and not family.name.endswith("_created"):
            assert re.search(rf"`{family.name}(_total)?`", manual), family.name


def test_sigterm_stops_a_replica_cleanly_and_the_other_takes_over(composed):
    assert composed.containers["processor2"].terminate() == 0
    eventually(
        lambda: "\nrankwire_partitions 12.0" in composed.get("processor", 7400, "/metrics").text
    )


def test_no_log_holds_a_secret(composed):
    for container in composed.containers.values():
        assert not any(secret in container.output() for secret in SECRETS.values())


def test_without_redis_every_health_check_that_depends_on_it_fails(composed):
    containers = [composed.containers[name] for name in ("redis", *REPLICAS)]
    containers[0].stop()
    for container in containers:
        eventually(lambda container=container: not container.ready())
    # What RankwireNotReady reads.
    counted = 'rankwire_http_requests_total{route="/readyz",status="503"}'
    assert counted in composed.get("gateway", 7400, "/metrics").text
    containers[0].start()
    for container in containers:
        container.wait_ready()
