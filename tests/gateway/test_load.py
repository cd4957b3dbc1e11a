"""No one request or client holds up the others. Each test has a cap on memory and CPU time."""

import json
import secrets
import socket
from contextlib import ExitStack

import psutil
import pytest

from rankwire.limits import MAX_LISTED_REJECTS
from tests.gateway.api import League, client, detail
from tests.servers import Embedded, capped, eventually

LINES = {"Content-Type": "application/x-ndjson"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("load") / "data") as server, client(server) as http:
        server.league = league = League(http)
        for start in range(0, 200_000, 50_000):
            numbers = range(start, start + 50_000)
            league.post(*(league.game(n, n % 997, f"a{n % 991}", day=1 + n % 28) for n in numbers))
        for method in ("elo", "massey"):
            league.get("rankings", method=method, before="2024-01-05")
        league.get("forecast", home="1", away="2")
        yield server


def ask(server, route):
    """Send a request, and return its connection."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    request = f"GET {server.league.path}/{route} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    connection.sendall(request.encode())
    return connection


@pytest.mark.parametrize("start", [b"", b'{"\n{\n'], ids=["whole", "after broken lines"])
def test_a_body_of_too_many_events_is_refused_at_once(server, start):
    body = start + (b"[" + b"1," * 1_047_999 + b"1]\n") * 8
    with capped(server.pid, megabytes=1000, cpu_seconds=3):
        answer = server.league.http.post("/v1/events", content=body, headers=LINES)
    assert "at most 1,048,576 events" in detail(answer, 413)


def test_the_rejects_that_a_request_lists_and_stores_are_bounded(server):
    http, league = server.league.http, League(server.league.http)
    letters = http.get("/v1/status").json()["dead_letters"]
    with capped(server.pid, megabytes=1000, cpu_seconds=15):
        answer = league.post(*[1] * 200_000, league.game(1))
    counts = answer["accepted"], len(answer["rejected"]), answer["unlisted"]
    assert counts == (1, MAX_LISTED_REJECTS, 200_000 - MAX_LISTED_REJECTS)
    assert http.get("/v1/status").json()["dead_letters"] - letters < MAX_LISTED_REJECTS + 10


def test_large_dead_letters_cost_the_same_however_many_are_kept(server):
    (redis,) = server.children()
    body = b"\n".join(json.dumps({"note": secrets.token_hex(1100)}).encode() for _ in range(1000))
    with capped(redis.pid, megabytes=500, cpu_seconds=5):
        for _ in range(40):
            detail(server.league.http.post("/v1/events", content=body, headers=LINES), 422)


def test_a_request_whose_client_has_hung_up_is_not_worked_out(server):
    def cost(minutes, hang_up):
        started = sum(psutil.Process(server.pid).cpu_times()[:2])
        route = "rankings?method=massey&before=2024-01-27T00:{:02}:00Z"
        for connection in [ask(server, route.format(minute)) for minute in minutes]:
            with connection:
                assert hang_up or connection.recv(12) == b"HTTP/1.1 200"
        server.league.get("rankings", before="2024-01-02")  # It queues behind any that are left.
        return sum(psutil.Process(server.pid).cpu_times()[:2]) - started

    assert cost(range(50), hang_up=True) < 2 * cost(range(50, 60), hang_up=False)


def test_subscribers_with_many_limits_share_one_encoding(server):
    def ranking_after(stream, version):
        while stream.readline() != b"event: ranking\n" or int(stream.readline()[4:]) < version:
            pass
        return json.loads(stream.readline().removeprefix(b"data: "))["rankings"]

    league, limits = server.league, range(1, 1001, 2)
    with ExitStack() as opened:
        connections = [opened.enter_context(ask(server, f"stream?limit={n}")) for n in limits]
        eventually(lambda: server.metric("rankwire_subscribers") == len(limits))
        streams = [opened.enter_context(connection.makefile("rb")) for connection in connections]
        for stream in streams:
            ranking_after(stream, 0)
        with capped(server.pid, megabytes=1300, cpu_seconds=1.2):
            for number in range(2):
                league.post(league.game(f"more-{number}"))
                page = league.get("rankings", limit=1000)
                last = ranking_after(streams[-1], page["version"])
        assert last == page["rankings"][:999]
        for limit, stream in list(zip(limits, streams, strict=True))[:-1:50]:
            assert ranking_after(stream, page["version"]) == page["rankings"][:limit]
