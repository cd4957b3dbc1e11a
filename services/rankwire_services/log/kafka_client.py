"""What every Kafka client here shares: its settings, and how its errors are raised."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from rankwire_services.config import Config
from rankwire_services.errors import FatalError, LogUnavailableError

TIMEOUT_SECONDS = 4
REFUSALS = {
    KafkaError._INVALID_ARG,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.INVALID_CONFIG,
    KafkaError.INVALID_REPLICATION_FACTOR,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.POLICY_VIOLATION,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
}
"""The errors that waiting cannot cure."""
_RESERVED = {
    "acks",
    "allow.auto.create.topics",
    "auto.offset.reset",
    "check.crcs",
    "enable.auto.commit",
    "enable.auto.offset.store",
    "enable.idempotence",
    "enable.partition.eof",
    "group.id",
    "isolation.level",
    "partition.assignment.strategy",
    "request.required.acks",
    "transactional.id",
}
"""With another value for one of these, events could be lost, misordered or applied uncommitted."""


def client_settings(config: Config, own: dict[str, Any] | None = None) -> dict[str, Any]:
    """librdkafka's settings: the connection's, then a client's `own`, then the operator's."""
    for name in sorted(config.librdkafka.keys() & _RESERVED):
        variable = f"RANKWIRE_LIBRDKAFKA_{name.upper().replace('.', '_')}"
        raise FatalError(f"Unset {variable}: Rankwire's guarantees rest on its own {name}.")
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
    given = {name: value for name, value in settings.items() if value is not None}
    # A variable cannot tell a dot from an underscore, and only this name has the latter.
    underscored = {"log.level": "log_level"}
    return given | (own or {}) | {underscored.get(n, n): v for n, v in config.librdkafka.items()}


@contextmanager
def kafka_errors(ignore: int | None = None, about: str = "a request") -> Iterator[None]:
    """Raise the client's errors as an outage or, where waiting cannot help, as fatal."""
    try:
        yield
    except KafkaException as exception:
        error = exception.args[0]
        if error.code() != ignore:
            if error.code() in REFUSALS:
                raise FatalError(f"Kafka refused {about}: {error.str()}") from None
            raise LogUnavailableError(f"Kafka failed {about}: {error.str()}") from None
