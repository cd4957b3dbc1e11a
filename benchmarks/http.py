"""The gateway: how soon subscribers hear, how fast pages come, and how much a post takes in."""

import asyncio
import contextlib
import re
import resource
import secrets
import shutil
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import urlencode

import aiohttp
import httpx
import numpy as np
import orjson
import polars as pl
import uvloop

from benchmarks.feeds import Feed, as_text, plain_elo
from benchmarks.harness import Bench, Disagreement, agree, benchmark
from benchmarks.pipeline import backlog, pipeline
from benchmarks.rows import Row, figure
from tests.servers import Embedded, Service

RATE, READ_RATE = 200, 20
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


@benchmark("http-matchmaking")
def matchmaking(bench: Bench) -> Iterator[Row]:
    """A game's backend: 200 results a second, each answered with its rating changes.

    The `ladder` preset, with a million players and 400,000 earlier games of five against five.
    Beside the posts, each of the three reads is made 20 times a second. The clock starts when a
    call is due, after three of each kind and 3 s of warm-up. Embedded is `rankwire up`; on Kafka,
    each service is a process of its own.
    """
    players, seconds = bench.size(1_020_000, quick=100_000), bench.size(30, quick=8)
    earlier, seconds = players * 2 // 5, seconds + WARM_UP_SECONDS
    games = Feed.of_lineups(earlier + seconds * RATE, 1, players, bench.seed).games
    history = [b'{"type":"league","league":"league-0","preset":"ladder"}']
    history += _bodies(games[:earlier], BODY_EVENTS)
    rng, reads = np.random.default_rng(bench.seed), seconds * READ_RATE
    lobbies = games[:earlier].sample(reads, seed=bench.seed).select("home", "away").rows()

    def query(route: str, **parameters: object) -> str:
        return f"{LEAGUE}/{route}?{urlencode(parameters, doseq=True)}"

    calls = {
        "a post, to its reply with rating changes": _Calls(
            _bodies(games[earlier:], 1), RATE, lambda got: len(got["games"][0]["ratings"]) == 20, 50
        ),
        "ten players' ratings": _Calls(
            [query("rankings", team=home + away) for home, away in lobbies],
            READ_RATE,
            lambda got: len(got["rankings"]) == 10,
            20,
        ),
        "a range of 100": _Calls(
            [
                query("rankings", min_rating=middle - 25, max_rating=middle + 25)
                for middle in rng.uniform(1480, 1520, reads).tolist()
            ],
            READ_RATE,
            lambda got: len(got["rankings"]) == 100,
            20,
        ),
        "a five-against-five forecast, with a newcomer": _Calls(
            [
                query("forecast", home=home, away=[*away[1:], "new"], neutral=True, newcomers=True)
                for home, away in lobbies
            ],
            READ_RATE,
            lambda got: 0 < got["home_win"] < 1,
            20,
        ),
    }

    async def run(url: str) -> list[np.ndarray]:
        # With a limit on connections, reads would wait in the client behind slow posts.
        options = {"raise_for_status": True, "connector": aiohttp.TCPConnector(limit=0)}
        async with aiohttp.ClientSession(url, **options) as session:
            for each in calls.values():
                await each.start(session)
            return await asyncio.gather(*(each.waits(session) for each in calls.values()))

    for where, start in (("embedded", _embedded), ("on Kafka", _on_kafka)):
        with start(bench) as gateway, _client(gateway) as http:
            _load(http, history)
            measured = uvloop.run(run(gateway.url))
        for (name, each), waits in zip(calls.items(), measured, strict=True):
            yield figure(f"{where}, {name}, median", np.median(waits), "ms")
            yield figure(f"{where}, {name}, p99", np.percentile(waits, 99), "ms", at_most=each.p99)


@benchmark("http-season")
def season(bench: Bench) -> Iterator[Row]:
    """The standings, and 10,000 runs of the rest of the season, each just after a new result.

    Embedded; 20 teams, with 190 games played and the rest of a double round robin to come.
    """
    games = Feed.clean(190 + bench.size(20, quick=5), leagues=1, teams=20, seed=bench.seed).games
    waits: dict[str, list[float]] = {"standings": [], "simulation?round_robin=2": []}
    with _embedded(bench) as gateway, _client(gateway) as http:
        for body in [*_bodies(games[:190], BODY_EVENTS), *_bodies(games[190:], 1)]:
            _load(http, [body])
            for route, found in waits.items():
                found.append(
                    1e3 * http.get(f"{LEAGUE}/{route}").raise_for_status().elapsed.total_seconds()
                )
    for route, found in waits.items():
        yield figure(route, found[1:], "ms")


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


class _Calls(NamedTuple):
    """One kind of call: bodies to post or paths to get, at `rate` a second."""

    requests: Sequence[bytes | str]
    rate: int
    is_whole: Callable[[dict], bool]
    p99: int
    """The target, in milliseconds."""

    async def call(self, session: aiohttp.ClientSession, request: bytes | str) -> None:
        if isinstance(request, str):
            sending = session.get(request)
        else:
            sending = session.post("/v1/events?wait=true&games=true", data=request, headers=LINES)
        async with sending as response:
            if not self.is_whole(orjson.loads(await response.read())):
                raise Disagreement(f"The answer to {request!r} is not whole.")

    async def start(self, session: aiohttp.ClientSession) -> None:
        """A league's first read loads it, and its first late result rates it once more."""
        for number in (1, 0, 2):
            await self.call(session, self.requests[number])

    async def waits(self, session: aiohttp.ClientSession) -> np.ndarray:
        """In milliseconds, after the warm-up."""
        times = await _paced(partial(self.call, session), self.requests[3:], self.rate)
        return 1e3 * np.diff(times)[WARM_UP_SECONDS * self.rate :]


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
