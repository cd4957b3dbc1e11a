"""Rankwire's own commands, run as an operator runs them."""

import functools
import os
import secrets
import subprocess
import sysconfig
from pathlib import Path

import httpx
import orjson
from prometheus_client.parser import text_string_to_metric_families

from tests.servers.process import HOST, Process, eventually, free_port

RANKWIRE = Path(sysconfig.get_path("scripts")) / "rankwire"
EVENTS_SETTINGS = {"message.timestamp.type": "LogAppendTime", "retention.ms": "-1"}
"""What an events topic needs beyond a broker's defaults."""


def environment(**settings):
    """Return this process's environment with only the given Rankwire settings.

    `shards=2` stands for RANKWIRE_SHARDS=2; a name in capitals is taken as it is.
    """
    inherited = {name: value for name, value in os.environ.items() if "RANKWIRE_" not in name}
    return inherited | {
        name if name.isupper() else f"RANKWIRE_{name.upper()}": str(value)
        for name, value in settings.items()
    }


@functools.cache
def _http():
    # Shared, as making a client costs far more than a poll. No proxy stands before loopback.
    return httpx.Client(trust_env=False, timeout=10, headers={"Connection": "close"})


class Service(Process):
    """A `rankwire` command that answers /readyz and /metrics at `url`."""

    def __init__(self, arguments, log, env, port=None):
        self.port = port or free_port()
        self.url = f"http://{HOST}:{self.port}"
        super().__init__([RANKWIRE, *arguments, "--port", self.port], log, env)

    def ready(self):
        try:
            return _http().get(f"{self.url}/readyz").is_success
        except httpx.TransportError:
            return False

    def metric(self, name, **labels):
        """Return the sum of the samples with this name and these labels; None if there is none."""
        text = _http().get(f"{self.url}/metrics").raise_for_status().text
        values = [
            sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def run(self, *arguments, **options):
        """Run a client command against this gateway; `options` go to `subprocess.run`."""
        defaults = {"capture_output": True, "text": True, "env": environment(url=self.url)}
        return subprocess.run([RANKWIRE, *map(str, arguments)], **defaults | options)


class Embedded(Service):
    """`rankwire up` with its data in `directory`, and its log beside that."""

    def __init__(self, directory, *arguments, port=None, **settings):
        self.directory = Path(directory)
        super().__init__(
            ["up", "--data", self.directory, *arguments],
            self.directory.with_name(f"{self.directory.name}.log"),
            environment(**settings),
            port,
        )


class Stack:
    """Services on a Kafka and a Redis, under a prefix of their own. None runs until `serve`.

    `settings`, as `environment` takes them, hold for the services started from then on.
    """

    def __init__(self, directory, kafka, redis, prefix=None, **settings):
        self.directory = Path(directory)
        self.kafka = kafka
        self.redis = redis
        self.prefix = prefix or f"rw{secrets.token_hex(4)}"
        self.settings = settings
        self.services = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def environment(self):
        return self._environment({})

    def _environment(self, settings):
        servers = self.kafka.environment | self.redis.environment
        return environment(**servers | {"prefix": self.prefix} | self.settings | settings)

    @functools.cached_property
    def store(self):
        """A Redis client that gives text."""
        return self.redis.client(decode_responses=True)

    def topic(self, name):
        return f"{self.prefix}.{name}"

    def serve(self, role, wait=True, **settings):
        """Start one more processor, worker or gateway, and return its `Service`."""
        log = self.directory / f"{role}-{len(self.services)}.log"
        self.services.append(Service(["serve", role], log, self._environment(settings)))
        return self.services[-1].start(wait)

    def run(self, *arguments):
        """Run an operator's command, such as `topics`, with the services' settings."""
        command = [RANKWIRE, *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def stop(self):
        """Kill every service."""
        for service in self.services:
            service.kill_all()

    def send(self, events, keyed=True):
        """Produce each event as one record, and wait for the acks. Bytes go as they are.

        The topic is there once a service has been ready.
        """
        producer = self.kafka.producer({"queue.buffering.max.messages": 0})
        errors = []
        for event in events:
            producer.produce(
                self.topic("events"),
                event if isinstance(event, bytes) else orjson.dumps(event),
                event.get("league") if keyed and isinstance(event, dict) else None,
                on_delivery=lambda error, _: error and errors.append(error),
            )
        if producer.flush(120) or errors:
            raise RuntimeError(f"Kafka did not take every event: {errors[:1] or 'timed out'}")

    def transact(self, events, commit=True):
        """Produce the events in one transaction, and commit or abort it."""
        producer = self._transactions
        producer.begin_transaction()
        for event in events:
            producer.produce(self.topic("events"), orjson.dumps(event), event["league"])
        producer.flush(30)
        (producer.commit_transaction if commit else producer.abort_transaction)(30)

    @functools.cached_property
    def _transactions(self):
        producer = self.kafka.producer({"transactional.id": self.prefix})
        producer.init_transactions(30)
        return producer

    def read(self, topic):
        """Return the records now on `updates`, `rankings`, `dead-letters` or another topic."""
        return self.kafka.read(self.topic(topic))

    def offset(self, partition):
        """Return the next offset that the processor will apply."""
        return int(self.store.hget(f"{self.prefix}:{{{partition}}}:state", "offset") or 0)

    def wait_applied(self, timeout=60.0):
        """Block until every record on the events topic is applied, forwarded ones included."""

        def applied():
            ends = self.kafka.end_offsets(self.topic("events"))
            eventually(lambda: all(self.offset(n) >= end for n, end in ends.items()), timeout)
            return ends and ends == self.kafka.end_offsets(self.topic("events"))

        eventually(applied, timeout)

    def elo(self, league, method="elo"):
        """Return each team's rating from the league's sorted set; nothing for an unknown league."""
        key = (self.store.hget(f"{self.prefix}:leagues", league) or "").replace(
            ":elo:", f":{method}:"
        )
        return dict(self.store.zrange(key, 0, -1, withscores=True)) if key else {}
