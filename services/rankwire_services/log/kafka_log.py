"""The log on Apache Kafka: its topics, and writing to them."""

import logging
import threading
import time
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from confluent_kafka import (
    IsolationLevel,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from rankwire_services.config import Config
from rankwire_services.errors import FatalError, LogUnavailableError
from rankwire_services.log.kafka_reader import TIMEOUT_SECONDS, KafkaReader, kafka_errors
from rankwire_services.log.protocol import Outgoing, Records, Topic

_MIB = 1 << 20
_DAY_MS = 86_400_000
_TOPIC_SETTINGS: dict[Topic, dict[str, Any]] = {
    Topic.EVENTS: {
        "cleanup.policy": "delete",
        "retention.ms": -1,
        "retention.bytes": -1,
        "message.timestamp.type": "LogAppendTime",
    },
    Topic.UPDATES: {},
    # Each processor reads this topic whole when it starts, and only closed segments are compacted.
    Topic.RANKINGS: {"cleanup.policy": "compact", "segment.bytes": 16 * _MIB},
    Topic.REBUILDS: {"retention.ms": _DAY_MS, "segment.bytes": 16 * _MIB},
    Topic.DEAD_LETTERS: {"retention.ms": 30 * _DAY_MS, "max.message.bytes": 20 * _MIB},
}


class KafkaLog:
    """See Log."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._refusal: str | None = None
        self._client: dict[str, Any] = _connection(config) | {"error_cb": self._note_error}
        with kafka_errors():
            self._admin = AdminClient(self._client)
            self._producer = self._new_producer()
        self._closed = threading.Event()
        self._poller = threading.Thread(target=self._serve_callbacks, name="kafka", daemon=True)
        self._poller.start()

    def prepare(self) -> None:
        shards = self._config.shards
        try:
            with kafka_errors():
                existing = self._admin.list_topics(timeout=TIMEOUT_SECONDS).topics
        except LogUnavailableError:
            if self._refusal:
                raise FatalError(f"Kafka refused the connection: {self._refusal}") from None
            raise
        missing = []
        for topic, settings in _TOPIC_SETTINGS.items():
            name, partitions = self._name(topic), 1 if topic == Topic.DEAD_LETTERS else shards
            if name not in existing:
                copies = self._config.replication_factor or -1
                values = {setting: str(value) for setting, value in settings.items()}
                missing.append(NewTopic(name, partitions, copies, config=values))
            elif 0 < len(existing[name].partitions) < partitions:
                raise FatalError(
                    f"Topic {name} has {len(existing[name].partitions)} partitions, but "
                    f"RANKWIRE_SHARDS is {shards}. Add partitions, or lower RANKWIRE_SHARDS."
                )
        for created in self._admin.create_topics(missing).values() if missing else ():
            with kafka_errors(ignore=KafkaError.TOPIC_ALREADY_EXISTS):
                created.result()
        if self._name(Topic.EVENTS) in existing:
            self._check_events_topic()

    def identity(self) -> str:
        topics = TopicCollection([self._name(Topic.EVENTS)])
        with kafka_errors():
            (reply,) = self._admin.describe_topics(topics, request_timeout=TIMEOUT_SECONDS).values()
            return str(reply.result().topic_id)

    def send(self, records: Sequence[Outgoing]) -> list[int]:
        acks, producer = _Acks(len(records)), self._producer
        for place, (topic, partition, key, value, headers) in enumerate(records):
            produce = partial(
                producer.produce, self._name(topic), value, key, partition,
                on_delivery=partial(acks.note, place), headers=dict(headers or {}),
            )  # fmt: skip
            with kafka_errors():
                while not acks.error:
                    try:
                        produce()
                        break
                    except BufferError:  # The queue drains, or its records time out.
                        time.sleep(0.01)
        return acks.wait()

    def bounds(self, topic: Topic, partitions: Iterable[int]) -> dict[int, range]:
        wanted = [TopicPartition(self._name(topic), partition) for partition in partitions]
        if not wanted:
            return {}
        with kafka_errors():
            first, end = (
                self._admin.list_offsets(
                    dict.fromkeys(wanted, spec),
                    isolation_level=IsolationLevel.READ_COMMITTED,
                    request_timeout=TIMEOUT_SECONDS,
                )
                for spec in (OffsetSpec.earliest(), OffsetSpec.latest())  # type: ignore[no-untyped-call]
            )
            return {
                each.partition: range(first[each].result().offset, end[each].result().offset)
                for each in wanted
            }

    def read(self, topic: Topic, partition: int, offsets: range) -> list[Records]:
        if not offsets:
            return []
        reader = self._reader(topic, "reader")
        try:
            return reader.read(partition, offsets)
        finally:
            reader.close()

    def join(self, topic: Topic, group: str) -> KafkaReader:
        # To skip a part of the events that is gone would be to give wrong ratings in silence.
        reader = self._reader(topic, group, reset="error" if topic == Topic.EVENTS else "earliest")
        reader.join(await_seek=topic == Topic.EVENTS)
        return reader

    def follow(self, topic: Topic) -> KafkaReader:
        reader = self._reader(topic, "reader")
        reader.follow(range(self._config.shards))
        return reader

    def close(self) -> None:
        self._closed.set()
        self._poller.join()
        self._producer.purge()

    def _name(self, topic: Topic) -> str:
        return f"{self._config.prefix}.{topic}"

    def _check_events_topic(self) -> None:
        name = self._name(Topic.EVENTS)
        (reply,) = self._admin.describe_configs([ConfigResource("topic", name)]).values()
        found = {}
        with kafka_errors(ignore=KafkaError.TOPIC_AUTHORIZATION_FAILED):  # Ours not to see.
            found = {setting: entry.value for setting, entry in reply.result().items()}
        if "compact" in found.get("cleanup.policy", ""):
            raise FatalError(
                f"Topic {name} is compacted, which keeps only one event of each league. "
                "Set cleanup.policy=delete on it."
            )
        for setting, value in _TOPIC_SETTINGS[Topic.EVENTS].items():
            if found.get(setting, str(value)) != str(value):
                logging.getLogger(__name__).warning("%s should have %s=%s", name, setting, value)

    def _reader(self, topic: Topic, group: str, reset: str = "earliest") -> KafkaReader:
        session_ms = int(self._config.session_seconds * 1000)
        settings = self._client | {
            "group.id": f"{self._config.prefix}.{group}",
            "session.timeout.ms": session_ms,
            "heartbeat.interval.ms": min(1000, session_ms // 5),
            "auto.offset.reset": reset,
            "enable.partition.eof": group == "reader",
        }
        return KafkaReader(self._name(topic), settings)

    def _new_producer(self) -> Producer:
        return Producer(
            self._client
            | {
                "enable.idempotence": True,
                "compression.type": "lz4",
                "linger.ms": 0,
                "message.max.bytes": 20 * _MIB,
                "message.timeout.ms": 2 * TIMEOUT_SECONDS * 1000,
            }
        )

    def _note_error(self, error: KafkaError) -> None:
        """The clients reconnect by themselves, but never get past wrong credentials."""
        if error.code() == KafkaError._AUTHENTICATION or "verify failed" in error.str():
            self._refusal = error.str()

    def _serve_callbacks(self) -> None:
        while not self._closed.is_set():
            try:
                with kafka_errors():
                    self._producer.poll(0.1)
                self._admin.poll(0)
            except (LogUnavailableError, FatalError):  # Only what ends a producer is raised here.
                self._producer = self._new_producer()


class _Acks:
    """The fate of each record of one `send`."""

    def __init__(self, count: int) -> None:
        self.error: KafkaError | None = None
        self._topic: str | None = None
        self._offsets = [0] * count
        self._waiting = count
        self._done = threading.Event()

    def note(self, place: int, error: KafkaError | None, message: Message) -> None:
        if error and not self.error:
            self.error, self._topic = error, message.topic()
        self._offsets[place] = message.offset() or 0
        self._waiting -= 1
        if error or not self._waiting:
            self._done.set()

    def wait(self) -> list[int]:
        answered = not self._offsets or self._done.wait(3 * TIMEOUT_SECONDS)
        if self.error:
            with kafka_errors(about=f"a record for {self._topic}"):
                raise KafkaException(self.error)
        if not answered:
            raise LogUnavailableError("Kafka did not answer for the records sent")
        return self._offsets


def _connection(config: Config) -> dict[str, Any]:
    transport = "ssl" if config.kafka_tls else "plaintext"
    settings = {
        "bootstrap.servers": config.kafka,
        "client.id": "rankwire",
        "security.protocol": f"sasl_{transport}" if config.kafka_sasl_mechanism else transport,
        "ssl.ca.location": config.kafka_ca_file,
        "ssl.certificate.location": config.kafka_cert_file,
        "ssl.key.location": config.kafka_key_file,
        "sasl.mechanism": config.kafka_sasl_mechanism,
        "sasl.username": config.kafka_username,
        "sasl.password": config.kafka_password,
        "allow.auto.create.topics": False,
        "reconnect.backoff.max.ms": 1000,
        "topic.metadata.refresh.interval.ms": 3000,  # How soon added partitions are noticed.
        "logger": logging.getLogger("kafka"),
    }
    return {name: value for name, value in settings.items() if value is not None}
