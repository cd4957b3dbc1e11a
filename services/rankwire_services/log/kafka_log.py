"""The log on Apache Kafka."""

import math
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from cachetools import TTLCache
from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from rankwire_services.config import Config
from rankwire_services.errors import FatalError, LogUnavailableError
from rankwire_services.log.dead_letters import MAX_DEAD_LETTER_BYTES, halved
from rankwire_services.log.kafka_client import TIMEOUT_SECONDS, client_settings, kafka_errors
from rankwire_services.log.kafka_events import EventReader
from rankwire_services.log.kafka_reader import KafkaReader
from rankwire_services.log.kafka_topics import Topics
from rankwire_services.log.protocol import Outgoing, Records, Topic

_SETTLING_SECONDS = 30
"""How long a replicated partition must stay short, with all replicas in sync, to count as cut."""
_SAME_EPISODE_SECONDS = 10
"""A short partition is looked at every second. After a longer pause, the wait starts again."""


class KafkaLog:
    """See Log."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._refusal: str | None = None
        with kafka_errors(about="its client's settings"):
            self._admin = AdminClient(self._settings({}))
            self._producer = self._new_producer()
        self.topics = Topics(config, self._admin)
        self._name = self.topics.name
        self._created: list[str] = []
        self._short_since: TTLCache[int, float] = TTLCache(math.inf, _SAME_EPISODE_SECONDS)
        self._short_lock = threading.Lock()
        self._closed = threading.Event()
        self._poller = threading.Thread(target=self._serve_callbacks, name="kafka", daemon=True)
        self._poller.start()

    def prepare(self) -> None:
        try:
            self._created += self.topics.create(self.topics.missing())
        except LogUnavailableError:
            if self._refusal:
                raise FatalError(f"Kafka refused the connection: {self._refusal}") from None
            raise
        faults = [finding for finding in self.topics.inspect() if finding.is_fault]
        # A new topic has the cluster's defaults, which are ours to change. An older one is not.
        self.topics.fix(fault for fault in faults if fault.topic in self._created)
        if faults := [fault for fault in faults if fault.topic not in self._created]:
            advice = "Run `rankwire topics --fix` to change that."
            if any(fault.rule.setting.startswith("retention.") for fault in faults):
                advice += " To keep a finite retention, set RANKWIRE_ACCEPT_FINITE_RETENTION=true."
            raise FatalError(" ".join(["The topics could lose data.", *map(str, faults), advice]))

    def identity(self) -> str:
        return str(self._describe_events().topic_id)

    def confirm_loss(self, partition: int) -> None:
        # Brokers that restart together show the end that they last wrote down, which may be seconds
        # old, until their replicas have compared logs. Their metadata is at first as old.
        (found,) = (each for each in self._describe_events().partitions if each.id == partition)
        now, is_in_sync = time.monotonic(), len(found.isr) == len(found.replicas)
        with self._short_lock:
            since = self._short_since.get(partition, now) if is_in_sync else now
            self._short_since[partition] = since
        if len(found.replicas) > 1 and (not is_in_sync or now - since < _SETTLING_SECONDS):
            raise LogUnavailableError(
                f"Partition {partition} of the events lacks records that were read from it. "
                "They may come back once all its replicas are in sync."
            )

    def send(self, records: Sequence[Outgoing]) -> list[int]:
        answers = self._produce(records)
        return [self._offset(*each) for each in zip(records, answers, strict=True)]

    def bounds(self, topic: Topic, partitions: Iterable[int]) -> dict[int, range]:
        partitions = list(partitions)
        first, end = (
            self._list_offsets(topic, dict.fromkeys(partitions, spec))
            for spec in (OffsetSpec.earliest(), OffsetSpec.latest())  # type: ignore[no-untyped-call]
        )
        return {number: range(first[number].offset, end[number].offset) for number in partitions}

    def unread(self, topic: Topic, group: str, partitions: Iterable[int]) -> dict[int, range]:
        held = self.bounds(topic, partitions)
        places = [TopicPartition(self._name(topic), number) for number in held]
        wanted = ConsumerGroupTopicPartitions(f"{self._config.prefix}.{group}", places)
        with kafka_errors():
            (reply,) = self._admin.list_consumer_group_offsets(
                [wanted], request_timeout=TIMEOUT_SECONDS
            ).values()
            committed = {each.partition: each.offset for each in reply.result().topic_partitions}
        return {n: range(max(each.start, committed[n]), each.stop) for n, each in held.items()}

    def oldest_event(self, places: Mapping[int, tuple[int, int]]) -> int | None:
        # Kafka finds a record by its time, so no consumer is needed. If the first record after
        # the known time is not the first that waits, then the one that is counts as of that time.
        specs = {n: OffsetSpec.for_timestamp(known + 1) for n, (_, known) in places.items()}
        found = self._list_offsets(Topic.EVENTS, specs)
        times = (
            found[n].timestamp if not known or 0 <= found[n].offset <= offset else known
            for n, (offset, known) in places.items()
        )
        return min((each for each in times if each > 0), default=None)

    def read(self, topic: Topic, partition: int, offsets: range) -> list[Records]:
        if not offsets:
            return []
        reader = KafkaReader(self._name(topic), self._consumer_settings("reader"))
        try:
            return reader.read(partition, offsets)
        finally:
            reader.close()

    def join(self, topic: Topic, group: str) -> KafkaReader:
        name, settings = self._name(topic), self._consumer_settings(group)
        if topic == Topic.EVENTS:
            reader: KafkaReader = EventReader(name, settings, self._config.librdkafka)
        else:
            reader = KafkaReader(name, settings)
        reader.join()
        return reader

    def follow(self, topic: Topic) -> KafkaReader:
        reader = KafkaReader(self._name(topic), self._consumer_settings("reader"))
        reader.follow(range(self._config.shards))
        return reader

    def close(self) -> None:
        self._closed.set()
        self._poller.join()
        self._producer.purge()

    def _produce(self, records: Sequence[Outgoing]) -> list[int | KafkaError]:
        """Return each record's offset, or the error of one that was too large."""
        acks, producer = _Acks(len(records)), self._producer
        for place, (topic, partition, key, value, headers) in enumerate(records):
            produce = partial(producer.produce, self._name(topic), value, key, partition)
            with kafka_errors():
                while not acks.error:
                    try:
                        produce(on_delivery=partial(acks.note, place), headers=dict(headers or {}))
                        break
                    except BufferError:  # The queue drains, or its records time out.
                        time.sleep(0.01)
        return acks.wait()

    def _offset(self, record: Outgoing, answer: int | KafkaError) -> int:
        """See a record through that was too large, if it is a dead letter: those can be cut."""
        if isinstance(answer, KafkaError) and record.topic == Topic.DEAD_LETTERS:
            (answer,) = self._produce([record])  # Only the batch that held it may have been.
            while isinstance(answer, KafkaError) and (record.value or record.key):
                (answer,) = self._produce([record := halved(record)])
        if isinstance(answer, KafkaError):
            raise FatalError(
                f"Kafka refused a record for {self._name(record.topic)}: {answer.str()}. "
                "Raise the topic's max.message.bytes, as `rankwire topics --fix` does."
            )
        return answer

    def _describe_events(self) -> Any:
        topics = TopicCollection([self._name(Topic.EVENTS)])
        with kafka_errors():
            (reply,) = self._admin.describe_topics(topics, request_timeout=TIMEOUT_SECONDS).values()
            return reply.result()

    def _list_offsets(self, topic: Topic, specs: Mapping[int, Any]) -> dict[int, Any]:
        if not specs:
            return {}
        wanted = {TopicPartition(self._name(topic), n): spec for n, spec in specs.items()}
        with kafka_errors():
            replies = self._admin.list_offsets(
                wanted,
                isolation_level=IsolationLevel.READ_COMMITTED,
                request_timeout=TIMEOUT_SECONDS,
            )
            return {place.partition: reply.result() for place, reply in replies.items()}

    def _settings(self, own: dict[str, Any]) -> dict[str, Any]:
        return client_settings(self._config, own | {"error_cb": self._note_error})

    def _consumer_settings(self, group: str) -> dict[str, Any]:
        session_ms = int(self._config.session_seconds * 1000)
        own = {
            "group.id": f"{self._config.prefix}.{group}",
            "session.timeout.ms": session_ms,
            "heartbeat.interval.ms": min(1000, session_ms // 5),
            "enable.partition.eof": group == "reader",
        }
        return self._settings(own)

    def _new_producer(self) -> Producer:
        own = {
            "enable.idempotence": True,
            "compression.type": "lz4",
            "linger.ms": 0,
            "message.max.bytes": 2 * MAX_DEAD_LETTER_BYTES,
            "message.timeout.ms": 2 * TIMEOUT_SECONDS * 1000,
        }
        return Producer(self._settings(own))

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
        self._answers: list[int | KafkaError] = [0] * count
        self._waiting = count
        self._done = threading.Event()

    def note(self, place: int, error: KafkaError | None, message: Message) -> None:
        if error and error.code() != KafkaError.MSG_SIZE_TOO_LARGE and not self.error:
            self.error, self._topic = error, message.topic()
        self._answers[place] = error or message.offset() or 0
        self._waiting -= 1
        if self.error or not self._waiting:
            self._done.set()

    def wait(self) -> list[int | KafkaError]:
        answered = not self._answers or self._done.wait(3 * TIMEOUT_SECONDS)
        if self.error:
            with kafka_errors(about=f"a record for {self._topic}"):
                raise KafkaException(self.error)
        if not answered:
            raise LogUnavailableError("Kafka did not answer for the records sent")
        return self._answers
