"""The compose file as Compose reads it, and its services as local processes.

A process gets the file's own command and environment. Only hosts, ports and paths are replaced:
every host becomes loopback, every port a free one, and every path one in a scratch folder.
"""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import yaml

from rankwire_services.runtime import conda
from tests.servers import RANKWIRE, Process, environment, free_port
from tests.servers.java import classpath, java, run
from tests.servers.kafka import QUICK_JVM
from tests.servers.process import HOST

ROOT = Path(__file__).parents[2]
ALERTS = ROOT / "deploy/prometheus/alerts.yml"
SECRETS = {
    name: os.urandom(24).hex()
    for name in ("RANKWIRE_TOKEN", "RANKWIRE_REDIS_PASSWORD", "GRAFANA_PASSWORD")
}


def read_compose(variables):
    """Run `docker-compose config`, which needs no engine, with these variables and no .env."""
    command = [conda.program("docker-compose"), "--env-file", os.devnull, "--profile", "demo"]
    return subprocess.run(
        [*command, "--file", ROOT / "docker-compose.yml", "config", "--format", "json"],
        env={"PATH": os.environ["PATH"], **variables},
        capture_output=True,
        text=True,
    )


@functools.cache
def project():
    """With private reads, the stricter way to run."""
    done = read_compose(SECRETS | {"RANKWIRE_PRIVATE_READS": "true"})
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def services():
    return project()["services"]


def rules():
    groups = yaml.safe_load(ALERTS.read_text())["groups"]
    return [rule for group in groups for rule in group["rules"]]


def debian_program(name):
    return shutil.which(name) or pytest.skip(f"No {name} on the PATH. Install Prometheus.")


def promtool(*arguments, given=None):
    command = [debian_program("promtool"), *arguments]
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


class Network:
    """Stands for Compose's network: each port of each container is a port on loopback."""

    def __init__(self, directory):
        self.directory = directory
        self._ports = defaultdict(free_port)

    def address(self, container, port):
        return f"{HOST}:{self._ports[container, int(port)]}"

    def local(self, container, text):
        """Rewrite one word of a container's command, or one value of its environment."""

        def moved(match):
            return self.address(match[1] if match[1] in services() else container, match[2])

        if text == "0.0.0.0":
            return HOST
        if text in ("6379", "7400"):
            return str(self._ports[container, int(text)])
        text = re.sub(r"/dev/tcp/[\d.]+/(\d+)", lambda port: self._tcp(container, port[1]), text)
        text = re.sub(r"(^|=)/(?!dev/)", rf"\1{self.directory / container}/", text)
        return re.sub(r"\b([a-z]+|\d+\.\d+\.\d+\.\d+):(\d{4,5})\b", moved, text)

    def _tcp(self, container, port):
        return f"/dev/tcp/{self.address(container, port).replace(':', '/')}"


class Container(Process):
    """A service, or with `replica` one more of it. It is ready when its health check passes."""

    def __init__(self, network, service, replica=""):
        self.name = f"{service}{replica}"
        self.spec = services()[service]
        self._local = functools.partial(network.local, self.name)
        self.settings = {
            name: self._local(value)
            for name, value in self.spec.get("environment", {}).items()
            if value is not None
        }
        for volume in self.spec.get("volumes", ()):
            target = Path(self._local(volume["target"]))
            if volume["type"] == "bind":
                shutil.copytree(volume["source"], target)
            else:
                target.mkdir(parents=True)
        for secret in self.spec.get("secrets", ()):
            file = Path(self._local(f"/run/secrets/{secret['source']}"))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(SECRETS[project()["secrets"][secret["source"]]["environment"]])
        command = list(map(self._local, self.spec["command"] or ()))
        log = network.directory / f"{self.name}.log"
        super().__init__(self._program(service, command), log, environment(**self.settings))

    def ready(self):
        if "healthcheck" not in self.spec:
            return True
        _, program, *words = map(self._local, self.spec["healthcheck"]["test"])
        command = [_PROGRAMS.get(program, lambda: program)(), *words]
        return subprocess.run(command, env=self.env, capture_output=True).returncode == 0

    def _program(self, service, command):
        """Put what the image's entry point would run before the command."""
        if service == "redis":
            return [conda.program(command[0]), *command[1:]]
        if service == "kafka":
            return self._kafka()
        return [debian_program(service) if service == "prometheus" else RANKWIRE, *command]

    def _kafka(self):
        # The image turns each KAFKA_A_B into the property a.b, and formats the storage.
        properties = {
            name.removeprefix("KAFKA_").lower().replace("_", "."): value
            for name, value in self.settings.items()
        }
        file = Path(properties["log.dirs"]).with_name("server.properties")
        file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        jvm = [java(), *QUICK_JVM, "-cp", classpath()]
        run([*jvm, "kafka.tools.StorageTool", "format", "--cluster-id=compose", "-c", file])
        return [*jvm, "kafka.Kafka", file]


_PROGRAMS = {
    "python": lambda: sys.executable,
    "redis-cli": lambda: conda.program("redis-server").with_name("redis-cli"),
}
