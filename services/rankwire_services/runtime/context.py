"""What a running service is given: its settings, its servers, and a say in its own health."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import structlog
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from rankwire_services.config import Config
from rankwire_services.errors import OUTAGES, FatalError
from rankwire_services.log.kafka_log import KafkaLog
from rankwire_services.log.protocol import Log
from rankwire_services.log.stream_log import StreamLog
from rankwire_services.runtime import metrics
from rankwire_services.store.connection import connect
from rankwire_services.store.store import Store

STALLED_SECONDS = 60
_RETRY_SECONDS = 0.25
_WARNING_SECONDS = 10
_FAILING_SECONDS = 1
_FAILOVER_SECONDS = 1
logger = structlog.get_logger()


class Context:
    """One for each process, shared by its services' threads."""

    def __init__(self, config: Config) -> None:
        self.config = config
        redis = connect(config)
        self.store = Store(config, redis)
        self.log: Log = KafkaLog(config) if config.kafka else StreamLog(config, redis)
        self.stopping = threading.Event()
        """Once it is set, a service finishes what it is doing and returns."""
        self.prepared = threading.Event()
        """Set once the servers have been reached and checked, and the topics exist."""
        self._progress: dict[str, float | None] = {}
        self._failed_at = self._warned_at = -math.inf

    def prepare(self) -> None:
        """Wait for the servers, or for `stopping`. Raises FatalError if they cannot be used."""
        attempts = Retrying(
            retry=retry_if_exception_type(OUTAGES),
            wait=wait_exponential(0.05, max=2),
            sleep=self.stopping.wait,  # type: ignore[arg-type]
            after=self._report_attempt,
        )
        for attempt in attempts:
            if self.stopping.is_set():
                return
            with attempt:
                self._follow_primary()
                self.store.prepare()
                self.log.prepare()
        self._failed_at = -math.inf
        self.prepared.set()

    def follow_failovers(self) -> None:
        """Keep the connections on Redis's primary, until `stopping`."""
        while not self.stopping.wait(_FAILOVER_SECONDS):
            self._follow_primary()

    def _follow_primary(self) -> None:
        with suppress(*OUTAGES):  # Whoever needs Redis reports what is wrong with it.
            self.store.follow_primary()

    def _report_attempt(self, state: RetryCallState) -> None:
        # An embedded Redis needs a moment to start, which is not news.
        if state.outcome and (state.seconds_since_start or 0) > _FAILING_SECONDS:
            self._report_outage(state.outcome.exception())

    def expect(self, service: str) -> None:
        """The process is not ready until `service` has made progress."""
        self._progress[service] = None

    def progressed(self, service: str) -> None:
        self._progress[service] = time.monotonic()

    @contextmanager
    def riding_outages(self, *, pause: bool = True) -> Iterator[None]:
        """On an outage, report it, pause, and go on after the block. The caller tries again."""
        try:
            yield
        except OUTAGES as error:
            self._report_outage(error)
            self.stopping.wait(_RETRY_SECONDS * pause)

    def _report_outage(self, error: BaseException | None) -> None:
        metrics.OUTAGES.inc()
        self._failed_at = time.monotonic()
        if self._failed_at > self._warned_at + _WARNING_SECONDS and not self.stopping.is_set():
            self._warned_at = self._failed_at
            logger.warning("a server is unavailable; retrying", cause=str(error))

    def problems(self) -> list[str]:
        """Why the process is not ready. It asks the servers, so it may block for some seconds."""
        if not self.prepared.is_set():
            return ["waiting for Redis and the log"]
        problems = []
        for service, last in self._progress.items():
            if last is None:
                problems.append(f"the {service} is starting")
            elif time.monotonic() - last > STALLED_SECONDS:
                problems.append(f"the {service} has made no progress for {STALLED_SECONDS} s")
        checks: dict[str, Callable[[], object]] = {
            "Redis": self.store.ping,
            "the log": self.log.identity,
        }
        for server, check in checks.items():
            try:
                check()
            except (*OUTAGES, FatalError):
                problems.append(f"cannot reach {server}")
        # A Redis that is full, say, still answers a ping.
        if not problems and time.monotonic() < self._failed_at + _FAILING_SECONDS:
            problems.append("a server is refusing work: see the log")
        return problems
