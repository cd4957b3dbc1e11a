"""The settings that Rankwire's topics need: creating them, checking them and fixing them."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
)
from confluent_kafka.cimpl import NewPartitions, NewTopic

from rankwire.limits import MAX_RECORD_BYTES
from rankwire_services.config import Config
from rankwire_services.errors import LogUnavailableError
from rankwire_services.log.kafka_client import TIMEOUT_SECONDS, kafka_errors
from rankwire_services.log.protocol import Topic

PARTITIONS = "partitions"
"""Stands among a topic's settings for its number of partitions."""
_MIB = 1 << 20
_DAY_MS = 86_400_000


class Rule(NamedTuple):
    """A setting without which data can be lost or misordered."""

    setting: str
    value: str
    otherwise: str
    """What goes wrong with another value."""
    is_least: bool = False
    """A higher number does as well."""

    def allows(self, value: str) -> bool:
        return int(value) >= int(self.value) if self.is_least else value == self.value


class Finding(NamedTuple):
    """One rule, held against one topic."""

    topic: str
    rule: Rule
    value: str | None
    """None if Kafka does not show it."""

    @property
    def is_fault(self) -> bool:
        return self.value is not None and not self.rule.allows(self.value)

    def __str__(self) -> str:
        setting, value, otherwise, _ = self.rule
        return (
            f"{self.topic} has {setting}={self.value}, so {otherwise}. It needs {setting}={value}."
        )


_FITS = Rule("max.message.bytes", str(MAX_RECORD_BYTES), "it refuses large records", is_least=True)
_NO_EXPIRY = [
    Rule(setting, "-1", "old events expire, and Redis cannot be rebuilt from them")
    for setting in ("retention.ms", "retention.bytes")
]
_CLEAN_ELECTIONS = Rule(
    "unclean.leader.election.enable", "false", "a failover can lose events that were accepted"
)
_RULES = {
    Topic.EVENTS: [
        Rule("cleanup.policy", "delete", "compaction keeps only one event of each league"),
        Rule("message.timestamp.type", "LogAppendTime", "producers' clocks decide what is later"),
        *_NO_EXPIRY,
        _CLEAN_ELECTIONS,
        _FITS,
    ],
    Topic.UPDATES: [_FITS],
    Topic.RANKINGS: [Rule("cleanup.policy", "compact", "a quiet league's rankings expire"), _FITS],
    Topic.REBUILDS: [],
    Topic.DEAD_LETTERS: [Rule("cleanup.policy", "delete", "compaction drops dead letters")],
}
# Confluent Cloud takes no segment under 50 MiB, and on most clusters no message over 8 MiB.
_PREFERRED: dict[Topic, dict[str, object]] = {
    Topic.EVENTS: {rule.setting: rule.value for rule in _NO_EXPIRY},
    Topic.UPDATES: {},
    # Each processor reads this topic whole when it starts, and only closed segments are compacted.
    Topic.RANKINGS: {"segment.bytes": 50 * _MIB},
    Topic.REBUILDS: {"retention.ms": _DAY_MS, "segment.bytes": 50 * _MIB},
    Topic.DEAD_LETTERS: {
        "retention.ms": 30 * _DAY_MS,
        "max.message.bytes": 8 * _MIB,
        # A letter's time says when its event was first sent, so it should be by the events' clock.
        "message.timestamp.type": "LogAppendTime",
    },
}
"""For a new topic, where the cluster allows them."""


class Topics:
    """Every method blocks, and may raise LogUnavailableError or FatalError."""

    def __init__(self, config: Config, admin: AdminClient) -> None:
        self._config = config
        self._admin = admin

    def name(self, topic: Topic) -> str:
        return f"{self._config.prefix}.{topic}"

    def missing(self) -> list[Topic]:
        existing = self._partition_counts()
        return [topic for topic in Topic if self.name(topic) not in existing]

    def create(self, topics: Iterable[Topic]) -> list[str]:
        """Create the topics. Return the names of those that nobody else created first."""
        created = []
        for topic in topics:
            # Clusters rarely need telling of the rules left out here, and managed ones object.
            needed = {
                rule.setting: rule.value
                for rule in self._rules(topic)
                if not rule.is_least and rule != _CLEAN_ELECTIONS
            }
            with kafka_errors(KafkaError.TOPIC_ALREADY_EXISTS, f"to create {self.name(topic)}"):
                try:
                    self._create(topic, _PREFERRED[topic] | needed)
                except KafkaException as error:
                    refusals = KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG
                    if error.args[0].code() not in refusals:
                        raise
                    self._create(topic, dict(needed))
                created.append(self.name(topic))
        return created

    def inspect(self, topics: Iterable[Topic] = Topic) -> list[Finding]:
        """Hold topics that exist against their rules."""
        counts = self._partition_counts()
        return [finding for topic in topics for finding in self._findings(topic, counts)]

    def fix(self, faults: Iterable[Finding]) -> None:
        for topic, rule, _ in faults:
            if rule.setting == PARTITIONS:
                replies = self._admin.create_partitions([NewPartitions(topic, int(rule.value))])
            else:
                change = ConfigEntry(
                    rule.setting, rule.value, incremental_operation=AlterConfigOpType.SET
                )
                resource = ConfigResource("topic", topic, incremental_configs=[change])
                replies = self._admin.incremental_alter_configs([resource])  # type: ignore[assignment]
            with kafka_errors(about=f"to set {rule.setting} on {topic}"):
                for reply in replies.values():
                    reply.result()

    def _rules(self, topic: Topic) -> list[Rule]:
        waived = _NO_EXPIRY if self._config.accept_finite_retention else []
        return [rule for rule in _RULES[topic] if rule not in waived]

    def _partitions(self, topic: Topic) -> int:
        return 1 if topic == Topic.DEAD_LETTERS else self._config.shards

    def _partition_counts(self) -> dict[str, int]:
        with kafka_errors():
            existing = self._admin.list_topics(timeout=TIMEOUT_SECONDS).topics
        return {name: len(topic.partitions) for name, topic in existing.items()}

    def _create(self, topic: Topic, settings: dict[str, object]) -> None:
        copies = self._config.replication_factor or -1
        values = {setting: str(value) for setting, value in settings.items()}
        new = NewTopic(self.name(topic), self._partitions(topic), copies, config=values)
        self._admin.create_topics([new])[self.name(topic)].result()

    def _findings(self, topic: Topic, counts: dict[str, int]) -> Iterator[Finding]:
        name = self.name(topic)
        if not counts.get(name):
            raise LogUnavailableError(f"Kafka does not list the topic {name} yet")
        enough = Rule(
            PARTITIONS, str(self._partitions(topic)), "some of RANKWIRE_SHARDS have none", True
        )
        yield Finding(name, enough, str(counts[name]))
        (reply,) = self._admin.describe_configs([ConfigResource("topic", name)]).values()
        found = {}
        with kafka_errors(ignore=KafkaError.TOPIC_AUTHORIZATION_FAILED):
            found = {setting: entry.value for setting, entry in reply.result().items()}
        if not found:
            logging.getLogger(__name__).warning("cannot check %s without DescribeConfigs", name)
        yield from (Finding(name, rule, found.get(rule.setting)) for rule in self._rules(topic))
