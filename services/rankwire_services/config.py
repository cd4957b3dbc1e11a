"""The services' settings, read from RANKWIRE_* variables and checked at start."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from rankwire.errors import RankwireError, unknown
from rankwire.wording import allowed

_RedisUrl = Annotated[
    str, Meta(pattern="^(rediss?|unix)://", description="a URL such as redis://host:6379/0")
]
_Prefix = Annotated[
    str,
    Meta(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}\Z",
        description="1 to 100 of A-Z a-z 0-9 . _ -, starting with a letter or digit",
    ),
]

_OFFSETS = r"[0-9]{1,5}:[0-9]{1,18}(-[0-9]{1,18})?"
_Records = Annotated[
    str,
    Meta(
        pattern=rf"^({_OFFSETS}(, *{_OFFSETS})*)?\Z",
        description="PARTITION:OFFSET or PARTITION:FIRST-LAST, separated by commas",
    ),
]
_LIBRDKAFKA = "RANKWIRE_LIBRDKAFKA_"


class Config(msgspec.Struct, frozen=True, rename=lambda name: f"RANKWIRE_{name.upper()}"):
    kafka: str | None = None
    """`host:port,…`. Without it, the log is kept in Redis streams."""
    kafka_tls: bool = False
    kafka_ca_file: str | None = None
    kafka_cert_file: str | None = None
    kafka_key_file: str | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = None
    kafka_username: str | None = None
    kafka_password: str | None = None
    librdkafka: dict[str, str] = {}
    """Further client settings, each from a variable such as RANKWIRE_LIBRDKAFKA_SASL_MECHANISM."""
    replication_factor: Annotated[int, Meta(ge=1, le=32)] | None = None
    """For topics that Rankwire creates. By default, the broker's own default."""
    redis: _RedisUrl | None = None
    redis_password: str | None = None
    redis_cluster: bool = False
    prefix: _Prefix = "rankwire"
    shards: Annotated[int, Meta(ge=1, le=4096)] = 12
    rebuild_seconds: Annotated[float, Meta(ge=0.01, le=86_400)] = 1.0
    session_seconds: Annotated[float, Meta(ge=1, le=300)] = 10.0
    accept_truncated_log: bool = False
    accept_finite_retention: bool = False
    skip_records: _Records = ""
    """Records of the events topic to pass over, such as `3:1200,7:50-60`."""
    log_level: Literal["debug", "info", "warning", "error"] | None = None
    token: str | None = None
    private_reads: bool = False
    cors_origins: str = ""
    """Origins, separated by commas, whose pages may read."""

    def __repr__(self) -> str:
        return "Config(…)"  # It holds secrets.

    def check_token(self) -> None:
        if self.private_reads and not self.token:
            raise RankwireError("RANKWIRE_PRIVATE_READS needs RANKWIRE_TOKEN.")

    def skipped(self, partition: int) -> list[range]:
        """The offsets of one partition that `skip_records` names, in order."""
        found = re.findall(r"(\d+):(\d+)-?(\d*)", self.skip_records)
        spans = sorted((int(a), int(b or a)) for number, a, b in found if int(number) == partition)
        return [range(first, last + 1) for first, last in spans]


def load(
    environment: Mapping[str, str] = os.environ,
    *,
    needs_redis: bool = True,
    needs_token: bool = True,
) -> Config:
    """Raises RankwireError, naming the variable but not its value, which may be a secret."""
    given = {name: value.strip() for name, value in environment.items() if value.strip()}
    fields = {field.encode_name: field for field in msgspec.structs.fields(Config)}
    for name, value in given.items():
        if name.startswith(_LIBRDKAFKA):
            continue  # librdkafka checks its own.
        if name in fields:
            try:
                msgspec.convert(value, fields[name].type, strict=False)
            except msgspec.ValidationError:
                raise RankwireError(f"{name} must be {allowed(fields[name].type)}.") from None
        # Not every unknown name: Kubernetes makes up its own, such as RANKWIRE_SERVICE_HOST.
        elif name.startswith("RANKWIRE_") and get_close_matches(name, fields, cutoff=0.92):
            raise unknown("setting", name, fields)
    client = {
        name.removeprefix(_LIBRDKAFKA).lower().replace("_", "."): value
        for name, value in given.items()
        if name.startswith(_LIBRDKAFKA)
    }
    config = msgspec.convert(given | {"RANKWIRE_LIBRDKAFKA": client}, Config, strict=False)
    if needs_redis and bool(config.kafka) != bool(config.redis):
        raise RankwireError("Set both RANKWIRE_KAFKA and RANKWIRE_REDIS, or neither.")
    sasl = (config.kafka_sasl_mechanism, config.kafka_username, config.kafka_password)
    if any(sasl) and not all(sasl):
        raise RankwireError(
            "Set all of RANKWIRE_KAFKA_SASL_MECHANISM, RANKWIRE_KAFKA_USERNAME and "
            "RANKWIRE_KAFKA_PASSWORD, or none."
        )
    for name in ("RANKWIRE_KAFKA_CA_FILE", "RANKWIRE_KAFKA_CERT_FILE", "RANKWIRE_KAFKA_KEY_FILE"):
        if name in given and not config.kafka_tls:
            raise RankwireError(f"{name} needs RANKWIRE_KAFKA_TLS=true.")
        if name in given and not Path(given[name]).is_file():
            raise RankwireError(f"{name} is {given[name]}, which is not a file.")
    if needs_token:
        config.check_token()
    return config
