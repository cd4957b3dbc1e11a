import csv
import json
import os
import pty
import subprocess

import pytest

from tests.gateway.api import League, client
from tests.servers import RANKWIRE, Embedded, environment

HOSTILE = ["=1+1", "\x1b[31m[red]<script>"]


def test_rankings_lists_every_team_past_one_page(league, embedded):
    league.post(*(league.game(n, f"h{n}", f"a{n}") for n in range(5001)))
    document = json.loads(embedded.run("rankings", league.id, "--format", "json").stdout)
    assert len({entry["team"] for entry in document["rankings"]}) == document["total"] == 10_002
    assert "movement" not in document["rankings"][0]


def test_names_stay_text_in_tables_and_csv(league, embedded):
    league.post(league.game(1, *HOSTILE))
    for command in (["rankings", league.id], ["forecast", league.id, *HOSTILE]):
        shown = embedded.run(*command).stdout
        assert "\x1b" not in shown
        assert "[red]<script>" in shown
        rows = list(csv.reader(embedded.run(*command, "--format", "csv").stdout.splitlines()))
        assert "'=1+1" in rows[1]


def test_forecast_and_export_print_what_the_gateway_gives(league, embedded):
    league.post(league.game(1))
    printed = embedded.run("forecast", league.id, "A", "B", "--neutral", "--format", "json").stdout
    assert json.loads(printed) == league.get("forecast", home="A", away="B", neutral=True)
    assert embedded.run("export", league.id).stdout == league.ask("export").text


@pytest.mark.parametrize("command", ["rankings", "export", "watch"])
def test_an_unknown_league_is_an_error(embedded, command):
    done = embedded.run(command, "no-such")
    assert (done.returncode, done.stdout) == (1, "")
    assert 'Unknown league "no-such"' in done.stderr


def test_watch_gives_json_lines_in_a_pipe_and_ends_with_it(league, embedded):
    league.post(league.game(1))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command, env = [RANKWIRE, "watch", league.id], environment(url=embedded.url)
    with subprocess.Popen(command, env=env, **pipes) as watch:
        try:
            events = map(json.loads, watch.stdout)
            assert next(events)["event"] == "ranking"
            league.post(league.game(2, "C", "D"))
            assert [next(events)["event"] for _ in "123"] == ["game", "update", "ranking"]
            watch.stdout.close()
            league.post(league.game(3))
            watch.wait(30)
            assert watch.stderr.read() == b""
        finally:
            watch.kill()


def test_watch_outlasts_a_restart(tmp_path):
    with Embedded(tmp_path / "data") as server, client(server) as http:
        league = League(http)
        league.post(league.game(1))
        command, env = [RANKWIRE, "watch", league.id], environment(url=server.url)
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as watch:
            try:
                events = map(json.loads, watch.stdout)
                assert next(events)["total"] == 2
                assert server.terminate() == 0
                server.start()
                league.post(league.game(2, "C", "D"))
                assert any(event.get("total") == 4 for event in events)
            finally:
                watch.kill()


def test_watch_redraws_a_table_in_a_terminal(league, embedded):
    league.post(league.game(1))
    screen, terminal = pty.openpty()
    env = environment(url=embedded.url, TERM="xterm", COLUMNS=100, LINES=30)
    with subprocess.Popen([RANKWIRE, "watch", league.id], stdout=terminal, env=env) as watch:
        os.close(terminal)

        def read_until(text):
            shown = b""
            while text.encode() not in shown:
                shown += os.read(screen, 65536)
            return shown

        try:
            read_until("1516.00")
            league.post(league.game(2, *HOSTILE, (2, 1), status="in_progress"))
            assert b"\x1b[31m[red]" not in read_until("=1+1 2–1 \\x1b[31m[red]<script>")
        finally:
            watch.kill()
            os.close(screen)
