"""What the deployment's files promise, checked without running them."""

import json
import re
from itertools import combinations

import msgspec
import pytest
import yaml

from deploy.grafana.generate import dashboards
from rankwire import limits
from rankwire_services.config import Config
from tests.deploy.compose import ROOT, SECRETS, read_compose, services

SETTINGS = {field.encode_name for field in msgspec.structs.fields(Config)} | {"RANKWIRE_URL"}
MANUAL = ROOT / "docs/operations.md"


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(secret):
    done = read_compose(SECRETS | {secret: ""})
    assert done.returncode != 0
    assert f"{secret} is missing a value: set it in .env" in done.stderr


def test_ports_are_published_on_loopback_only():
    hosts = {port.get("host_ip") for each in services().values() for port in each.get("ports", ())}
    assert hosts == {"127.0.0.1"}


def test_every_image_is_pinned_to_a_release():
    images = [each["image"] for each in services().values() if "build" not in each]
    images += re.findall(r"^FROM (\S+)", (ROOT / "Dockerfile").read_text(), re.M)
    assert [image for image in images if not re.search(r":v?\d+\.\d+\.\d+", image)] == []


def test_only_the_demo_is_optional_and_all_else_has_a_health_check():
    assert [name for name, each in services().items() if "profiles" in each] == ["demo"]
    assert [name for name, each in services().items() if "healthcheck" not in each] == ["demo"]


@pytest.mark.parametrize("name", ["processor", "worker"])
def test_nothing_stands_in_the_way_of_scaling(name):
    assert not services()[name].keys() & {"container_name", "ports", "volumes"}


def test_the_compose_file_sets_only_settings_that_exist():
    given = {name for each in services().values() for name in each.get("environment", ())}
    assert {name for name in given if name.startswith("RANKWIRE_")} <= SETTINGS


def test_the_manual_has_a_row_for_each_setting_and_names_no_other():
    rows = "".join(re.findall(r"^\| `RANKWIRE_[^|]+", MANUAL.read_text(), re.M))
    variable = r"RANKWIRE_LIBRDKAFKA|RANKWIRE_\w+"
    assert set(re.findall(variable, rows)) == SETTINGS
    pages = MANUAL.read_text() + (ROOT / "docs/runbook.md").read_text()
    assert set(re.findall(variable, pages)) == SETTINGS


def test_the_manual_states_each_limit():
    stated = re.findall(r"\| ([\d,]+)[^|]*\| `(MAX_\w+)` \|", MANUAL.read_text())
    actual = {name: value for name, value in vars(limits).items() if name.startswith("MAX_")}
    assert {name: int(value.replace(",", "")) for value, name in stated} == actual


def test_the_committed_dashboards_are_the_generated_ones():
    for path, text in dashboards().items():
        assert path.read_text() == text, "Run `python -m deploy.grafana.generate`."


def test_panels_fit_the_grid_and_use_the_provisioned_source():
    provisioning = ROOT / "deploy/grafana/provisioning/datasources/prometheus.yml"
    (source,) = yaml.safe_load(provisioning.read_text())["datasources"]
    for path in dashboards():
        panels = json.loads(path.read_text())["panels"]
        assert {each["datasource"]["uid"] for each in panels if "targets" in each} == {
            source["uid"]
        }
        cells = [
            {(at["x"] + x, at["y"] + y) for x in range(at["w"]) for y in range(at["h"])}
            for at in (panel["gridPos"] for panel in panels)
        ]
        assert max(x for each in cells for x, _ in each) == 23
        assert all(one.isdisjoint(other) for one, other in combinations(cells, 2))
