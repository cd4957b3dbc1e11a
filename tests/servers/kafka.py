"""A real Apache Kafka: one KRaft node that is both broker and controller."""

import logging
import secrets
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec
from tenacity import retry, stop_after_delay, wait_fixed

from tests.servers.java import classpath, java, run
from tests.servers.process import HOST, Process, eventually, free_port
from tests.servers.tls import certify

# Starts in about half the time, and runs slower once warm.
QUICK_JVM = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")

PROPERTIES = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "BROKER",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 500,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "log.cleaner.dedupe.buffer.size": 16 << 20,
    # After SIGKILL, a broker cannot come back until its old session has run out.
    "broker.session.timeout.ms": 5000,
    "broker.heartbeat.interval.ms": 500,
}

_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())


class Kafka(Process):
    """A broker at `address`. Its data and port outlast `stop` and `kill`.

    `environment` points Rankwire at it, and `client_config` points confluent-kafka at it.
    """

    protocol = "PLAINTEXT"

    def __init__(self, directory, properties=None, jvm=QUICK_JVM):
        self.directory = Path(directory)
        self.address = f"{HOST}:{free_port()}"
        self.environment = {"RANKWIRE_KAFKA": self.address}
        self.client_config = {"bootstrap.servers": self.address}
        controller = f"{HOST}:{free_port()}"
        properties = {
            **PROPERTIES,
            "log.dirs": self.directory / "data",
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"BROKER://{self.address},CONTROLLER://{controller}",
            "listener.security.protocol.map": f"BROKER:{self.protocol},CONTROLLER:PLAINTEXT",
            **(properties or {}),
        }
        self.directory.mkdir(parents=True, exist_ok=True)
        self._file = self.directory / "server.properties"
        self._file.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        self._admin = None
        self._java = [java(), *jvm, "-cp", classpath()]
        super().__init__([*self._java, "kafka.Kafka", self._file], self.directory / "kafka.log")

    def start(self, wait=True):
        if not (self.directory / "data").exists():
            cluster = f"--cluster-id={secrets.token_urlsafe(16)}"
            run([*self._java, "kafka.tools.StorageTool", "format", cluster, "-c", self._file])
        return super().start(wait)

    def ready(self):
        # A client that has failed to connect waits longer each time, so each try gets a new one.
        self._admin = None
        try:
            return bool(self.admin().list_topics(timeout=0.5).brokers)
        except KafkaException:
            return False

    def admin(self):
        """Return an admin client that lasts until the broker is next started."""
        if self._admin is None:
            self._admin = AdminClient(self.client_config, logger=_log)
        return self._admin

    def producer(self, config=None):
        """Return a producer that places keys as Java's does."""
        defaults = {"partitioner": "murmur2_random", "enable.idempotence": True}
        return Producer(self.client_config | defaults | (config or {}), logger=_log)

    def consumer(self, config=None):
        """Return a consumer in a group of its own, which starts from the first record."""
        defaults = {
            "group.id": f"reader-{secrets.token_hex(4)}",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "fetch.wait.max.ms": 20,
        }
        return Consumer(self.client_config | defaults | (config or {}), logger=_log)

    def create_topic(self, topic, partitions=1, config=None):
        admin = self.admin()
        admin.create_topics([NewTopic(topic, partitions, config=config or {})])[topic].result()
        eventually(lambda: self.end_offsets(topic))

    def topics(self):
        return set(self.admin().list_topics(timeout=10).topics)

    def delete_topics(self, prefix, keep=()):
        """Delete the topics whose names start with the prefix, and wait until they are gone."""
        doomed = {name for name in self.topics() if name.startswith(prefix) and name not in keep}
        for deletion in self.admin().delete_topics(list(doomed)).values() if doomed else ():
            deletion.result()
        eventually(lambda: doomed.isdisjoint(self.topics()))

    # For a moment after a topic is made or the broker starts, a partition has no leader.
    @retry(stop=stop_after_delay(30), wait=wait_fixed(0.05), reraise=True)
    def end_offsets(self, topic):
        """Return the next offset of each partition; nothing if there is no such topic."""
        admin = self.admin()
        partitions = admin.list_topics(topic, timeout=10).topics[topic].partitions
        wanted = {TopicPartition(topic, n): OffsetSpec.latest() for n in sorted(partitions)}
        ends = admin.list_offsets(wanted) if wanted else {}
        return {place.partition: end.result().offset for place, end in ends.items()}

    def read(self, topic):
        """Return the records that the topic holds now, each partition's in order."""
        unread = {number for number, end in self.end_offsets(topic).items() if end}
        records = []
        with self.consumer({"enable.partition.eof": True}) as consumer:
            consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
            while unread:
                record = consumer.poll(30)
                if record is None:
                    raise TimeoutError(f"Partitions {unread} of {topic} did not reach their end.")
                if (error := record.error()) is None:
                    records.append(record)
                elif error.code() == error._PARTITION_EOF:
                    unread.discard(record.partition())
                else:
                    raise KafkaException(error)
        return records


class SecureKafka(Kafka):
    """A broker that takes only SASL/PLAIN over TLS, under a CA of its own."""

    protocol = "SASL_SSL"
    username = "rankwire"

    def __init__(self, directory):
        self.password = secrets.token_hex(12)
        self.ca_file, server_file = certify(Path(directory))
        login = (
            "org.apache.kafka.common.security.plain.PlainLoginModule required "
            f'username="{self.username}" password="{self.password}" '
            f'user_{self.username}="{self.password}";'
        )
        properties = {
            "sasl.enabled.mechanisms": "PLAIN",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "listener.name.broker.plain.sasl.jaas.config": login,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": server_file,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca_file,
        }
        super().__init__(directory, properties)
        self.environment |= {
            "RANKWIRE_KAFKA_TLS": "true",
            "RANKWIRE_KAFKA_CA_FILE": str(self.ca_file),
            "RANKWIRE_KAFKA_SASL_MECHANISM": "PLAIN",
            "RANKWIRE_KAFKA_USERNAME": self.username,
            "RANKWIRE_KAFKA_PASSWORD": self.password,
        }
        self.client_config |= {
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(self.ca_file),
            "sasl.mechanism": "PLAIN",
            "sasl.username": self.username,
            "sasl.password": self.password,
        }
