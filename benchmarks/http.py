"""The gateway: how soon subscribers hear, how fast pages come, and how much a post takes in."""

import asyncio
import contextlib
import re
import resource
import secrets
import shutil
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence

import aiohttp
import httpx
import numpy as np
import polars as pl
import uvloop

from benchmarks.feeds import Feed, as_text, plain_elo
from benchmarks.harness import Bench, Disagreement, agree, benchmark
from benchmarks.pipeline import backlog, pipeline
from benchmarks.rows import Row, figure
from tests.servers import Embedded, Service

RATE = 200
WARM_UP_SECONDS = 3
BODY_EVENTS = 20_000
LEAGUE = "/v1/leagues/league-0"
LINES = {"Content-Type": "application/x-ndjson"}


@benchmark("http-latency")
def latency(bench: Bench) -> Iterator[Row]:
    """From posting a result to a subscriber's `game` event for it, at 200 posts a second.

    One league of 360 teams with 5,000 earlier games. The clock starts when a post is due.
    Embedded is `rankwire up`; on Kafka, each service is a process of its own.
    """
    for name, start in (("embedded", _embedded), ("on Kafka", _on_kafka)):
        with start(bench) as gateway:
            waits = _heard(bench, gateway, subscribers=1)
        yield figure(f"{name}, median", np.median(waits), "ms")
        yield figure(f"{name}, p99", np.percentile(waits, 99), "ms", at_most=50)


@benchmark("http-subscribers")
def subscribers(bench: Bench) -> Iterator[Row]:
    """The same feed, embedded, to 1,000 subscribers of the top 100. Each must get every game."""
    count = bench.size(1000)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 10_000), most))
    with _embedded(bench) as gateway:
        waits = _heard(bench, gateway, count)
    yield figure("subscribers that got every game", len(waits), "", at_least=count)
    yield figure("median", np.median(waits), "ms")
    yield figure("p99", np.percentile(waits, 99), "ms")


@benchmark("http-page")
def page(bench: Bench) -> Iterator[Row]:
    """A page of 100 at a random offset, 100 times a second, while 200 results a second are posted.

    Embedded; Elo; a million players with 2 million games. The clock starts when a read is due.
    """
    teams, seconds = bench.size(1_020_000, quick=100_000), bench.size(60, quick=10)
    feed = Feed.clean(2 * teams + seconds * RATE, leagues=1, teams=teams, seed=bench.seed)
    live, rng = _bodies(feed.games[2 * teams :], 1), np.random.default_rng(bench.seed)
    versions = set()

    async def run(url: str, total: int) -> list[float]:
        async with aiohttp.ClientSession(url, raise_for_status=True) as session:

            async def read(offset: int) -> None:
                async with session.get(f"{LEAGUE}/rankings?offset={offset}") as response:
                    document = await response.json()
                if len(document["rankings"]) != 100:
                    raise Disagreement(f"The page at {offset} is not full.")
                versions.add(document["version"])

            offsets = rng.integers(total - 100, size=seconds * 100).tolist()
            reads, _ = await asyncio.gather(_paced(read, offsets, 100), _post(session, live))
        return [1e3 * (done - due) for due, done in reads]

    with _embedded(bench) as gateway, _client(gateway) as http:
        _load(http, _bodies(feed.games[: 2 * teams], BODY_EVENTS))
        total = http.get(f"{LEAGUE}/rankings").raise_for_status().json()["total"]
        waits = uvloop.run(run(gateway.url, total))
    yield figure(f"median, of {total:,} players", np.median(waits), "ms")
    yield figure("p99", np.percentile(waits, 99), "ms", at_most=20)
    yield figure("time from one version served to the next", seconds / len(versions), "s")


@benchmark("http-bulk")
def bulk(bench: Bench) -> Iterator[Row]:
    """One client posts a million games of 12 leagues as JSON Lines, 20,000 to a body.

    The clock stops when all are applied, and the Elo served is then held against a plain loop.
    """
    feed = Feed.clean(bench.size(1_000_000, quick=200_000), leagues=12, teams=360, seed=bench.seed)
    bodies, expected = _bodies(feed.games, BODY_EVENTS), plain_elo(feed.games)
    for name, start in (("embedded", _embedded), ("on Kafka", _on_kafka)):
        rates = []
        for _ in range(bench.repeats):
            with start(bench) as gateway, _client(gateway) as http:
                began = time.perf_counter()
                _load(http, bodies)
                rates.append(len(feed.games) / (time.perf_counter() - began))
                agree(expected, _served(http))
        yield figure(name, rates, "events/s", at_least=100_000)


@contextlib.contextmanager
def _embedded(bench: Bench) -> Iterator[Service]:
    with Embedded(bench.folder / f"up-{secrets.token_hex(4)}") as server:
        yield server
    shutil.rmtree(server.directory)


@contextlib.contextmanager
def _on_kafka(bench: Bench) -> Iterator[Service]:
    nothing = Feed.clean(0, leagues=1, teams=2, seed=0).records
    with backlog(bench, nothing) as log, pipeline(log) as stack:
        yield [stack.serve(role) for role in ("processor", "worker", "gateway")][-1]


def _client(gateway: Service) -> httpx.Client:
    return httpx.Client(base_url=gateway.url, trust_env=False, timeout=300)


def _bodies(games: pl.DataFrame, size: int) -> list[bytes]:
    lines = as_text(games).write_ndjson().encode().splitlines()
    return [b"\n".join(lines[start : start + size]) for start in range(0, len(lines), size)]


def _load(http: httpx.Client, bodies: list[bytes]) -> None:
    """Post the bodies, and wait for the last. It has every league, so all are then applied."""
    for body in bodies:
        path = "/v1/events?wait=true" if body is bodies[-1] else "/v1/events"
        http.post(path, content=body, headers=LINES).raise_for_status()


def _served(http: httpx.Client) -> dict[tuple[str, str], float]:
    leagues = [each["league"] for each in http.get("/v1/leagues").json()["leagues"]]
    return {
        (league, entry["team"]): entry["rating"]
        for league in leagues
        for entry in http.get(f"/v1/leagues/{league}/rankings?limit=10000").json()["rankings"]
    }


async def _paced(call: Callable[..., Awaitable], items: Sequence, rate: int) -> list[tuple]:
    """Make each call on time, even if earlier ones lag. Return when each was due and done."""

    async def timed(item, due: float) -> tuple[float, float]:
        await call(item)
        return due, time.perf_counter()

    start, calls = time.perf_counter(), []
    for count, item in enumerate(items):
        due = start + count / rate
        await asyncio.sleep(max(0, due - time.perf_counter()))
        calls.append(asyncio.create_task(timed(item, min(due, time.perf_counter()))))
    return await asyncio.gather(*calls)


async def _post(session: aiohttp.ClientSession, bodies: list[bytes]) -> list[tuple]:
    async def post(body: bytes) -> None:
        async with session.post("/v1/events", data=body, headers=LINES) as response:
            await response.read()

    return await _paced(post, bodies, RATE)


class _Subscriber(asyncio.Protocol):
    """Notes when each game arrives. It parses no more, as a thousand share the gateway's cores."""

    GAME = re.compile(rb'"game_id":"game-(\d+)"')

    def __init__(self) -> None:
        self.heard: list[tuple[float, list[bytes]]] = []
        self.games = 0
        self.started = False
        self._rest = b""

    def connection_made(self, transport) -> None:
        transport.write(f"GET {LEAGUE}/stream HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())

    def data_received(self, data: bytes) -> None:
        whole, _, self._rest = (self._rest + data).rpartition(b"\n\n")
        self.started = self.started or b"event: ranking" in whole
        if games := self.GAME.findall(whole):
            self.heard.append((time.perf_counter(), games))
            self.games += len(games)

    def times(self) -> list[float]:
        """When each game arrived, in the order in which they were posted."""
        arrivals = sorted((int(game), at) for at, games in self.heard for game in games)
        return [at for _, at in arrivals]


def _heard(bench: Bench, gateway: Service, subscribers: int) -> np.ndarray:
    """The milliseconds that each game took, in a row for each subscriber that got them all."""
    earlier, warm_up = 5_000, WARM_UP_SECONDS * RATE
    count = warm_up + bench.size(30, quick=8) * RATE
    games = Feed.clean(earlier + count, leagues=1, teams=360, seed=bench.seed).games
    with _client(gateway) as http:
        _load(http, _bodies(games[:earlier], BODY_EVENTS))

    async def until(done: Callable[[_Subscriber], bool], listeners: Sequence[_Subscriber]) -> None:
        deadline = time.monotonic() + 30
        while not all(map(done, listeners)) and time.monotonic() < deadline:
            await asyncio.sleep(0.05)

    async def run() -> np.ndarray:
        connect = asyncio.get_running_loop().create_connection
        opened = [await connect(_Subscriber, "127.0.0.1", gateway.port) for _ in range(subscribers)]
        transports, listeners = zip(*opened, strict=True)
        await until(lambda each: each.started, listeners)
        async with aiohttp.ClientSession(gateway.url, raise_for_status=True) as session:
            posts = await _post(session, _bodies(games[earlier:], 1))
        await until(lambda each: each.games >= count, listeners)
        for transport in transports:
            transport.close()
        if not (times := [each.times() for each in listeners if each.games == count]):
            raise Disagreement("No subscriber got every game.")
        return 1e3 * (np.array(times) - [due for due, _ in posts])[:, warm_up:]

    return uvloop.run(run())
