"""Kafka's Fetch requests, sent through aiokafka's connections and read ahead on a thread."""

import asyncio
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import uvloop
from aiokafka import AIOKafkaClient
from aiokafka.errors import KafkaError, OffsetOutOfRangeError, for_code
from aiokafka.helpers import create_ssl_context
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.structs import TopicPartition

from rankwire.columns.texts import Spans
from rankwire.wire.scanner import scan
from rankwire_services.errors import LogUnavailableError
from rankwire_services.log.kafka_client import TIMEOUT_SECONDS
from rankwire_services.log.protocol import PART_BYTES, Fetch, Records
from rankwire_services.log.record_batches import UnusualError, unpack

HONOURED_SETTINGS = {"client.id", "ssl.ca.location", "ssl.certificate.location", "ssl.key.location"}
"""Of the settings that an operator may pass to librdkafka, those that apply here too."""

_READ_COMMITTED = 1
_FETCH_BYTES = 4 << 20
_WAIT_MS = 100
"""How long a broker holds a request that finds nothing. A seek may wait for that."""
_READ_AHEAD = 8
"""How many handfuls of records may wait to be taken."""
_HANDFUL_BYTES = 128 << 10
"""Shorter runs of one reply are handed over together, as each handover costs a thread switch."""
_PATIENCE_SECONDS = 0.05
"""The longest that the next request waits for the caller to finish with the last reply."""
_RETRY_SECONDS = 0.1
_OUTAGE_SECONDS = 2
"""A new leader is routine. Requests that fail for longer than this are an outage."""
_FIRST_ANSWER_SECONDS = 15
"""librdkafka has connected by the first seek. If nothing here does, the fault is not Kafka's."""


@dataclass(eq=False)
class _Cursor:
    """One partition from one seek on. What an earlier cursor read ahead is thrown away."""

    partition: int
    offset: int
    lag: int = 0
    served_at: float = 0.0


class _Item(NamedTuple):
    cursor: _Cursor
    records: Records | None
    """None if the log does not hold the cursor's offset."""
    backlog: int


_Handful = list[_Item] | UnusualError


class Fetcher:
    """For one calling thread at a time."""

    def __init__(self, topic: str, settings: Mapping[str, Any]) -> None:
        """`settings` are librdkafka's."""
        self._topic = topic
        self._settings = settings
        self._cursors: dict[int, _Cursor] = {}
        self._ready: queue.Queue[_Handful] = queue.Queue(_READ_AHEAD)
        self._failing: dict[int | None, tuple[float, Exception]] = {}
        """By leader, since when its requests have failed, and how."""
        self._unusual: UnusualError | None = None
        self._answered = False
        self._closed = False
        self._is_waited_for = False
        """Whether the caller is in `take`, and has nothing to do."""
        self._caller_waits = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread = threading.Thread(target=self._run, name="fetcher", daemon=True)
        self._thread.start()

    def seek(self, partition: int, offset: int) -> None:
        self._cursors[partition] = _Cursor(partition, offset)

    def drop(self, partition: int) -> None:
        self._cursors.pop(partition, None)

    def take(self, wait_seconds: float) -> Fetch:
        """Return the runs of records that are ready. Raises LogUnavailableError.

        Raises UnusualError once all that came before it is taken, and is then of no further use.
        """
        taken: list[Records] = []
        backlog = 0
        moved: set[int] = set()
        for item in self._items(wait_seconds):
            if self._cursors.get(item.cursor.partition) is not item.cursor:
                continue
            if item.records is None:  # Its owner starts over, and checks the bounds.
                self.drop(item.cursor.partition)
                moved.add(item.cursor.partition)
            else:
                taken.append(item.records)
                backlog = item.backlog
        if taken or moved:
            return Fetch(taken, backlog, frozenset(moved))
        if self._unusual:
            raise self._unusual
        for since, error in list(self._failing.values()):
            if not self._answered and time.monotonic() - since > _FIRST_ANSWER_SECONDS:
                raise UnusualError(f"aiokafka cannot fetch: {error!r}")
            if time.monotonic() - since > _OUTAGE_SECONDS:
                raise LogUnavailableError(f"Kafka failed a fetch: {error!r}")
        return Fetch()

    def close(self) -> None:
        self._closed = True
        self._thread.join(1)

    def _items(self, wait_seconds: float) -> Iterator[_Item]:
        """Wait for one handful, and take those that are ready with it."""
        with suppress(queue.Empty):
            for turn in range(0 if self._unusual else _READ_AHEAD):
                handful = self._ready.get_nowait() if turn else self._first(wait_seconds)
                if isinstance(handful, UnusualError):
                    self._unusual = handful
                    return
                yield from handful

    def _first(self, wait_seconds: float) -> _Handful:
        self._is_waited_for = True
        if self._loop and self._ready.empty():
            with suppress(RuntimeError):  # The loop has ended, and its error is on its way.
                self._loop.call_soon_threadsafe(self._caller_waits.set)
        try:
            return self._ready.get(timeout=wait_seconds)
        finally:
            self._is_waited_for = False

    # The rest runs on the fetcher's thread.

    def _run(self) -> None:
        try:
            uvloop.run(self._serve())
        except Exception as error:
            self._hand_over(error if isinstance(error, UnusualError) else UnusualError(repr(error)))

    async def _serve(self) -> None:
        """Keep one request in flight to each leader."""
        client, self._loop = _client(self._settings), asyncio.get_running_loop()
        flying: dict[int | None, asyncio.Task[None]] = {}
        try:
            while not self._closed:
                wanted = defaultdict(list)
                # A broker fills its reply in the order asked, so those served last go last.
                for cursor in sorted(self._cursors.copy().values(), key=lambda c: c.served_at):
                    place = TopicPartition(self._topic, cursor.partition)
                    wanted[client.cluster.leader_for_partition(place)].append(cursor)
                for leader in wanted.keys() - flying.keys():
                    flying[leader] = asyncio.create_task(self._ask(client, leader, wanted[leader]))
                for leader in self._failing.keys() - wanted.keys():
                    del self._failing[leader]
                if flying:
                    await asyncio.wait(flying.values(), timeout=0.05, return_when="FIRST_COMPLETED")
                else:
                    await asyncio.sleep(0.02)
                for leader in [leader for leader, task in flying.items() if task.done()]:
                    flying.pop(leader).result()
        finally:
            for task in flying.values():
                task.cancel()
            await client.close()

    async def _ask(self, client: Any, leader: int | None, cursors: list[_Cursor]) -> None:
        asked = {cursor.partition: (cursor, cursor.offset) for cursor in cursors}
        places = [(cursor.partition, cursor.offset, _FETCH_BYTES) for cursor in cursors]
        request = FetchRequest(_WAIT_MS, 1, _FETCH_BYTES, _READ_COMMITTED, [(self._topic, places)])
        try:
            if not client.cluster.brokers():
                return await client.bootstrap()  # type: ignore[no-any-return]
            if leader is None or leader < 0:
                raise KafkaError("a partition has no leader")
            reply = await client.send(leader, request)
            self._answered = True
            self._read(reply, asked)
            self._failing.pop(leader, None)
            if not any(cursor.lag for cursor in cursors):
                await self._until_needed()
        except (KafkaError, OSError) as error:
            self._failing.setdefault(leader, (time.monotonic(), error))
            if client.cluster.brokers():
                await client.force_metadata_update()
            await asyncio.sleep(_RETRY_SECONDS)
        return None

    async def _until_needed(self) -> None:
        """With no backlog, let records gather at the broker while the caller is busy.

        Fetched one by one, each would pay the whole fixed cost of a request and of a batch.
        """
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while not (self._is_waited_for and self._ready.empty()):
                    self._caller_waits.clear()
                    await self._caller_waits.wait()

    def _read(self, reply: Any, asked: Mapping[int, tuple[_Cursor, int]]) -> None:
        """Hand over a reply's records. Then raise an error that a partition had, if any."""
        if reply.error_code:
            raise UnusualError(f"a fetch failed with {for_code(reply.error_code).__name__}")
        errors, served = [], []
        for partition, code, _, stable_end, _, aborted, *_, data in reply.topics[0][1]:
            cursor, offset = asked[partition]
            if cursor.offset != offset:  # Its leader changed, and the new one answered first.
                continue
            if for_code(code) is OffsetOutOfRangeError:
                self._hand_over([_Item(cursor, None, 0)])
            elif code:
                errors.append(for_code(code)())
            else:
                cursor.lag = max(0, stable_end - offset)
                served += [(cursor, data, aborted or [])] if data else []
        handful, size = [], 0
        for cursor, data, aborted in served:
            for records in unpack(cursor.partition, cursor.offset, data, aborted):
                if self._closed or self._cursors.get(cursor.partition) is not cursor:
                    break
                cursor.lag = max(0, cursor.lag - (records.next_offset - cursor.offset))
                cursor.offset, cursor.served_at = records.next_offset, time.monotonic()
                backlog = sum(each.lag for each in self._cursors.copy().values())
                handful.append(_Item(cursor, _scanned(records), backlog))
                if (size := size + records.sizes.sum()) >= _HANDFUL_BYTES:
                    self._hand_over(handful)
                    handful, size = [], 0
        if handful:
            self._hand_over(handful)
        for error in errors:
            raise error if error.retriable else UnusualError(f"a fetch failed with {error!r}")

    def _hand_over(self, handful: _Handful) -> None:
        while not self._closed:
            with suppress(queue.Full):
                return self._ready.put(handful, timeout=0.1)
        return None


def _scanned(records: Records) -> Records:
    """Scanning releases the GIL, so here it overlaps with the rating of the run before."""
    if isinstance(records.values, Spans) and records.sizes.sum() <= PART_BYTES:
        return replace(records, scanned=scan(records.values))
    return records


def _client(settings: Mapping[str, Any]) -> Any:
    protocol, tls = settings["security.protocol"].upper(), None
    if protocol.endswith("SSL"):
        tls = create_ssl_context(
            cafile=settings.get("ssl.ca.location"),
            certfile=settings.get("ssl.certificate.location"),
            keyfile=settings.get("ssl.key.location"),
        )
    # It is told of no topic, or its requests for metadata could create that topic anew.
    return AIOKafkaClient(
        bootstrap_servers=settings["bootstrap.servers"],
        client_id=settings["client.id"],
        request_timeout_ms=TIMEOUT_SECONDS * 1000,
        security_protocol=protocol,
        ssl_context=tls,
        sasl_mechanism=settings.get("sasl.mechanism", "PLAIN"),
        sasl_plain_username=settings.get("sasl.username"),
        sasl_plain_password=settings.get("sasl.password"),
    )
