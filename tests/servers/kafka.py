"""Real Apache Kafka: KRaft nodes that are both broker and controller, alone or three together."""

import logging
import os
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
        self.cluster_id = secrets.token_urlsafe(16)
        self.address = f"{HOST}:{free_port()}"
        self.environment = {"RANKWIRE_KAFKA": self.address}
        self.client_config = {"bootstrap.servers": self.address}
        self.controller = controller = f"{HOST}:{free_port()}"
        self.properties = {
            **PROPERTIES,
            "log.dirs": self.directory / "data",
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"BROKER://{self.address},CONTROLLER://{controller}",
            "listener.security.protocol.map": f"BROKER:{self.protocol},CONTROLLER:PLAINTEXT",
            **(properties or {}),
        }
        self.directory.mkdir(parents=True, exist_ok=True)
        self._file = self.directory / "server.properties"
        self._admin = None
        self._java = [java(), *jvm, "-cp", f"{classpath()}{os.pathsep}{self.directory}"]
        super().__init__([*self._java, "kafka.Kafka", self._file], self.directory / "kafka.log")

    def start(self, wait=True):
        if not (self.directory / "data").exists():
            self._file.write_text("".join(f"{k}={v}\n" for k, v in self.properties.items()))
            cluster = f"--cluster-id={self.cluster_id}"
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


class KafkaCluster(Kafka):
    """Three `nodes`, with three copies of every topic and a clock that can be set back.

    It answers as one broker does, through whichever nodes are running. It needs libfaketime.
    """

    def __init__(self, directory):
        copies = ["default.replication.factor", "offsets.topic.replication.factor"]
        settings = dict.fromkeys(copies, 3) | {"min.insync.replicas": 2}
        settings["broker.session.timeout.ms"] = 3000
        self.nodes = [Kafka(Path(directory) / str(n), settings | {"node.id": n}) for n in (0, 1, 2)]
        voters = ",".join(f"{n}@{node.controller}" for n, node in enumerate(self.nodes))
        self._clock = Path(directory) / "clock"
        self.set_clock(0)
        faked = {
            "LD_PRELOAD": str(libfaketime()),
            "FAKETIME_TIMESTAMP_FILE": str(self._clock),
            "FAKETIME_CACHE_DURATION": str(self.CLOCK_SECONDS),
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",  # Or Java's timed waits spin.
        }
        for node in self.nodes:
            node.properties["controller.quorum.voters"] = voters
            node.cluster_id, node.env = self.nodes[0].cluster_id, os.environ | faked
        self.address = ",".join(node.address for node in self.nodes)
        self.environment = {"RANKWIRE_KAFKA": self.address}
        self.client_config = {"bootstrap.servers": self.address}
        self.log, self._admin = self.nodes[0].log, None

    CLOCK_SECONDS = 1
    """How long libfaketime goes without reading its file again."""

    def set_clock(self, seconds):
        """Put the brokers' clock this far from the machine's."""
        self._clock.with_suffix(".new").write_text(f"{seconds:+}s")
        self._clock.with_suffix(".new").replace(self._clock)

    def start(self, wait=True):
        """Start the nodes that are not running, and wait until every copy is in sync."""
        try:
            for node in self.nodes:
                node.start(wait=False)
            eventually(self.ready, 120, interval=0.2)
        except BaseException:
            self.kill()
            raise
        return self

    def ready(self):
        if not super().ready():
            return False
        found = self.admin().list_topics(timeout=10)
        partitions = [each for topic in found.topics.values() for each in topic.partitions.values()]
        return len(found.brokers) == 3 and all(len(each.isrs) == 3 for each in partitions)

    def leader(self, topic, partition):
        return self.nodes[
            self.admin().list_topics(timeout=10).topics[topic].partitions[partition].leader
        ]

    def kill(self):
        for node in self.nodes:
            node.kill()


def libfaketime():
    """The path of the library that shifts a process's clock, or None if it is not installed."""
    return next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"), None)


class SecureKafka(Kafka):
    """A broker as a managed service runs it.

    It takes only TLS, under a CA of its own, with SASL/PLAIN or an unsigned OAuth token. Its policy
    for new topics is ManagedPolicy.java.
    """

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
            "create.topic.policy.class.name": "ManagedPolicy",
            "sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER",
            "listener.name.broker.oauthbearer.sasl.jaas.config": (
                "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
                'unsecuredLoginStringClaim_sub="broker";'
            ),
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "listener.name.broker.plain.sasl.jaas.config": login,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": server_file,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca_file,
        }
        super().__init__(directory, properties)
        compiler = [java(), "-m", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none"]
        policy = Path(__file__).with_name("ManagedPolicy.java")
        jars = os.pathsep.join(map(str, Path(classpath()).parent.glob("*.jar")))
        run([*compiler, "-cp", jars, "-d", self.directory, policy])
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
