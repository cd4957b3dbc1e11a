"""`rankwire up` with nothing beside it."""

import os
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
import orjson
import psutil
import pytest
from redis import Redis

from tests.core.feeds import game
from tests.pipeline.outputs import by_team
from tests.servers import Embedded, eventually

STORED = Path(__file__).parent / "stored"
http = httpx.Client(trust_env=False, timeout=30)


def post(server, events, **parameters):
    return http.post(f"{server.url}/v1/events", json=events, params=parameters)


def stored_ids(server):
    post(server, game(0, "A", "B"), wait=True).raise_for_status()  # So that all before is applied.
    lines = http.get(f"{server.url}/v1/leagues/x/export").raise_for_status().text.splitlines()
    return {int(orjson.loads(line)["game_id"]) for line in lines}


def refusal(server):
    server.start(wait=False)
    assert server.wait(60) == 1
    assert "Traceback" not in server.output()
    return server.output()


def test_every_accepted_event_survives_sigkill_of_any_process(tmp_path):
    accepted, numbers, done = set(), count(1), threading.Event()

    def feed():
        while not done.wait(0.002):
            number = next(numbers)
            with suppress(httpx.TransportError):
                if post(server, game(number, "A", "B", day=1)).status_code == 202:
                    accepted.add(number)

    def kill_redis():
        for child in server.children():
            child.kill()

    with Embedded(tmp_path / "data") as server:
        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            for crash in (kill_redis, server.kill, server.kill_all, lambda: None):
                enough = len(accepted) + 30
                eventually(lambda enough=enough: len(accepted) > enough, interval=0.001)
                crash()
                server.start()
        finally:
            done.set()
            feeder.join()
        assert accepted <= stored_ids(server)


def test_a_repeat_across_a_ctrl_c_counts_once_and_nothing_is_left_running(tmp_path):
    with Embedded(tmp_path / "data", PYTHONWARNINGS="always::ResourceWarning") as server:
        for _ in range(2):
            post(server, [game(1, "A", "B")] * 2, wait=True).raise_for_status()
            children = server.children()
            server.send_signal(signal.SIGINT)
            assert server.wait() == 0
            assert children and not any(child.is_running() for child in children)
            server.start()
        ranking = http.get(f"{server.url}/v1/leagues/x/rankings").json()
        assert by_team(ranking) == {"A": 1516, "B": 1484}
        assert "Traceback" not in server.output() and "unclosed event loop" not in server.output()


def test_a_second_up_on_one_folder_is_refused_and_harms_nothing(embedded, tmp_path):
    second = Embedded(embedded.directory)
    second.log = tmp_path / "second.log"
    assert "Another `rankwire up` is using" in refusal(second)
    assert embedded.ready()


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = refusal(Embedded(tmp_path / "data", port=port))
    assert f"port {port}: Address already in use" in message


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk]
    if os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a small disk needs root on Linux.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_is_named_and_loses_nothing(small_disk, tmp_path):
    (small_disk / "ballast").write_bytes(bytes(1_700_000))
    server, accepted = Embedded(small_disk / "data"), set()
    server.log = tmp_path / "up.log"
    with server:
        with suppress(httpx.HTTPError):
            for start in range(0, 100_000, 100):
                numbers = range(start, start + 100)
                post(server, [game(n, "A", "B", day=1) for n in numbers]).raise_for_status()
                accepted.update(numbers)
        assert server.wait() == 1
        assert "is full. Free some space" in server.output()
        (small_disk / "ballast").unlink()
        assert accepted and accepted <= stored_ids(server.start())


def test_storage_follows_the_games_and_not_the_events(tmp_path):
    events = [game(n, f"t{n % 50}", f"u{n % 7}", day=1) for n in range(3000)]
    with Embedded(tmp_path / "data") as server:
        (redis,) = server.children()
        path = next(each.laddr for each in redis.net_connections("unix") if each.laddr)
        client = Redis(unix_socket_path=path)

        def used():
            return sum(client.memory_usage(key, samples=0) or 0 for key in client.keys("*"))

        post(server, events, wait=True).raise_for_status()
        eventually(lambda: not any(map(client.xlen, client.keys("*:events:*"))))
        once = used()
        for _ in range(60):
            post(server, events, wait=True).raise_for_status()
        eventually(lambda: used() < 8 * once)  # The streams are trimmed once a second.
        assert stored_ids(server) == set(range(3000))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "twice"])
def test_redis_does_not_outlive_a_process_that_is_ended_at_once(tmp_path, number):
    with Embedded(tmp_path / "data") as server:
        (redis,) = server.children()
        while server.running:
            server.send_signal(number)
        assert server.wait() < 0
        with suppress(psutil.NoSuchProcess):
            eventually(lambda: redis.status() == psutil.STATUS_ZOMBIE, 10)


def test_a_folder_in_format_1_opens_whole_and_goes_on_after_sigkill(tmp_path):
    shutil.copytree(STORED / "format-1", tmp_path / "data")
    server, expected = Embedded(tmp_path / "data"), (STORED / "format-1.jsonl").read_text()
    try:
        server.start(wait=False)
        eventually(server.children)
        server.kill_all()
        for _ in range(2):
            server.start()
            assert http.get(f"{server.url}/v1/leagues/x/export").text.startswith(expected)
            post(server, game(999, ["A", "B"], "C"), wait=True).raise_for_status()
            eventually(lambda: server.run("verify", "x").returncode == 0)
            server.kill_all()
    finally:
        server.stop()
