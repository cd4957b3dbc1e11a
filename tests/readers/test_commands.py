"""`rate` and `feed`, as users run them."""

import contextlib
import csv
import gzip
import io
import json
import re
import secrets
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

import httpx
import pytest
from typer.testing import CliRunner

from rankwire.client.connection import Connection
from rankwire.errors import RankwireError
from rankwire_services.cli.main import app
from tests.readers.samples import CSV, EVENTS, PGN, frame, scoreboard
from tests.servers import RANKWIRE, capped, environment, eventually

SEC = Path(__file__).parents[2] / "examples" / "sec.csv"


def run(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


def ratings(document):
    return {entry["team"]: entry["rating"] for entry in document["rankings"]}


def rated(*arguments, **options):
    return ratings(json.loads(run("rate", *arguments, "--format", "json", **options).stdout))


class Stored:
    """A new league on the gateway."""

    def __init__(self, url):
        self.id = f"files-{secrets.token_hex(4)}"
        self.url = url

    def get(self, route):
        return httpx.get(f"{self.url}/v1/leagues/{self.id}/{route}", trust_env=False)

    def ratings(self):
        reply = self.get("rankings?fresh=true")
        return ratings(reply.json()) if reply.is_success else None

    def games(self):
        events = map(json.loads, self.get("export").text.splitlines())
        return {
            each["game_id"]: each.get("status", "final") for each in events if "game_id" in each
        }

    def feed(self, *arguments, **options):
        return run("feed", *arguments, "--league", self.id, **options)

    @contextlib.contextmanager
    def following(self, path):
        command = [RANKWIRE, "feed", path, "--league", self.id, "--follow", "--interval", "0.05"]
        with subprocess.Popen(command, env=environment(url=self.url)) as process:
            try:
                yield
                process.send_signal(signal.SIGINT)
                assert process.wait(30) == 0
            finally:
                process.kill()


@pytest.fixture
def league(embedded, monkeypatch):
    monkeypatch.setenv("RANKWIRE_URL", embedded.url)
    return Stored(embedded.url)


def test_rate_gives_the_six_team_massey_ranking():
    expected = {
        "Bama": 14.175676, "Ole Miss": 8.454955, "A&M": -0.157658, "USC": -0.166667,
        "LSU": -3.923423, "Mizzou": -18.382883,
    }  # fmt: skip
    assert rated(SEC, "--method", "massey") == pytest.approx(expected, abs=1e-6)


def test_a_path_may_be_a_url_or_standard_input(site):
    site.body = SEC.read_bytes()
    assert rated(site.url) == rated("-", input=site.body) == rated(SEC)
    site.replies.append((404, {}, b""))
    with pytest.raises(RankwireError, match=r"/scores: the server answered 404"):
        rated(f"{site.url}?key=secret")


def test_a_urls_password_does_not_name_the_league(site):
    site.body = SEC.read_bytes()
    result = run("rate", site.url.replace("//", "//ann:secret@").removesuffix("/scores"))
    assert "Bama" in result.stdout and "secret" not in result.output


@pytest.mark.parametrize(("form", "shown"), [("csv", "José"), ("table", r"Jos\xe9")])
def test_a_name_is_printed_whatever_the_locale(form, shown):
    command = [RANKWIRE, "rate", "-", "--format", form]
    options = {"input": CSV.encode(), "env": environment() | {"PYTHONIOENCODING": "ascii"}}
    assert shown in subprocess.check_output(command, **options).decode()


def test_a_bad_row_gives_status_1_after_the_ranking():
    result = run("rate", "-", "--format", "csv", input=CSV + "2024-03-15,A,B,x,1\n")
    assert result.exit_code == 1 and len(result.stdout.splitlines()) == 4
    assert 'standard input line 5: home_score is "x"' in result.stderr


def test_set_beats_the_settings_file_which_beats_the_files_own(tmp_path):
    (settings := tmp_path / "settings.toml").write_text("[elo]\nk = 10\ninitial = 100")
    options = ("-", "--settings", settings, "--set", "elo.k=0")
    assert rated(*options, input=EVENTS) == {"A": 1600, "B": 100, "C": 100}


def test_a_dry_run_shows_the_first_events_and_needs_no_gateway():
    result = run("feed", SEC, "--league", "sec", "--dry-run")
    assert "10 games" in result.stderr
    assert json.loads(result.stdout.splitlines()[0])["game_id"] == "2024-09-14:lsu:usc:1"


def test_feeding_again_changes_nothing_and_replacing_matches_the_edited_file(league):
    assert league.feed(SEC, "--set", "elo.k=20").exit_code == 0
    assert league.ratings() == rated(SEC, "--set", "elo.k=20")
    version = league.get("rankings?fresh=true").json()["version"]
    assert "10 unchanged" in league.feed(SEC, "--set", "elo.k=20").stderr
    edited = SEC.read_text().replace("2024-11-02", "2024-10-01").replace("34,0", "0,34")
    with pytest.raises(RankwireError, match="2024-11-02 USC 44-20 A&M"):
        league.feed("-", input=edited)
    assert league.get("rankings").json()["version"] == version
    league.feed("-", "--replace", input=edited)
    assert league.ratings() == rated("-", "--set", "elo.k=20", input=edited)


def test_an_export_fed_into_another_league_is_the_same_league(league):
    league.feed("-", input=EVENTS)
    exported, copy = league.get("export").text, Stored(league.url)
    copy.feed("-", input=exported)
    assert copy.get("export").text == exported.replace(league.id, copy.id)
    assert copy.ratings() == rated("-", input=EVENTS)


def test_the_internationals_fed_match_the_internationals_rated(league, data):
    path = data / "intl_football" / "results.csv.gz"
    assert "49,520 new" in league.feed(path).stderr
    assert ratings(league.get("rankings?fresh=true&limit=1000").json()) == rated(path)


def test_speed_sends_each_game_when_its_time_comes(league, monkeypatch):
    sent, slept, post = [], [], Connection.post_events

    def noted(connection, lines, **options):
        sent.append((sum(slept), len(lines.splitlines())))
        return post(connection, lines, **options)

    clock = SimpleNamespace(time=time.time, sleep=slept.append, monotonic=lambda: sum(slept))
    monkeypatch.setattr("rankwire_services.cli.sending.time", clock)
    monkeypatch.setattr(Connection, "post_events", noted)
    league.feed("-", "--speed", 13 * 86_400 * 2, input=CSV)
    assert sent == [(0, 1), (pytest.approx(0.5), 2)]


def test_following_a_file_mirrors_its_edits(league, tmp_path):
    path = tmp_path / "ladder.csv"
    versions = [CSV, CSV + "2024-04-01,Bo,José,1,0\n", CSV.replace("03-01", "03-02"), CSV]
    path.write_text(CSV)
    with league.following(path):
        eventually(league.ratings)  # A first read that finds the file half saved is an error.
        for text in versions[1:]:
            path.write_text(text)
            expected = rated(path)
            eventually(lambda expected=expected: league.ratings() == expected)
        path.unlink()
        time.sleep(0.5)
        path.write_text(versions[1])
        eventually(lambda: "Bo" in league.ratings())


def test_following_the_world_cup_takes_games_from_scheduled_to_live_to_final(league, site, data):
    pre, live, final = sorted((data / "espn").glob("wc2026_*"))
    site.body = pre.read_bytes()
    site.replies.append((503, {"Retry-After": "1"}, b""))
    with league.following(site.url):
        eventually(lambda: list(league.games().values()) == ["scheduled"] * 3)
        assert site.times[1] - site.times[0] >= 1
        early = set(league.games())
        site.body = live.read_bytes()
        eventually(lambda: "in_progress" in {league.games()[game] for game in early})
        site.body = final.read_bytes()
        eventually(lambda: list(league.games().values()) == ["final"] * 32)
        version = league.get("rankings").json()["version"]
        site.replies += [
            (200, {}, body) for body in (b'{"events":[', live.read_bytes(), pre.read_bytes())
        ]
        polls = len(site.times)
        eventually(lambda: len(site.times) > polls + 5)
    document = league.get("rankings?fresh=true").json()
    assert document["version"] == version and ratings(document) == rated(final)
    assert sum(entry["games"] for entry in document["rankings"]) == 2 * 32


def test_following_a_file_voids_no_game_that_came_another_way(league, tmp_path):
    def post(game):
        event = {"league": league.id, "game_id": game, "played_at": "2024-03-05", "result": "home"}
        httpx.post(f"{league.url}/v1/events?wait=true", json=event | {"home": "X", "away": "Y"})

    (path := tmp_path / "ladder.csv").write_text(CSV.replace("03-01", "03-02"))
    league.feed(path)
    post("before")
    path.write_text(CSV)
    with league.following(path):
        eventually(lambda: "void" in league.games().values())  # The row that was edited meanwhile.
        post("during")
        path.write_text(CSV + "2024-04-01,Bo,José,1,0\n")
        eventually(lambda: "Bo" in league.ratings())
    assert [league.games()[game] for game in ("before", "during")] == ["final", "final"]


class Espn:
    """A stand-in for a college basketball scoreboard, as its users report that ESPN behaves."""

    PATH = "/apis/site/v2/sports/basketball/mens-college-basketball/scoreboard"

    def __init__(self):
        self.games, self.shown_day = {}, 0
        self.now = datetime.now(UTC)  # The board stays on its day if a test runs past midnight.

    def add(self, number, days_ago, *status, **fields):
        (game,) = json.loads(scoreboard(*status, uid="s:40~"))["events"]
        played = self.now - timedelta(days_ago)
        self.games[number] = game | {"id": str(number), "date": played.isoformat()} | fields

    def __call__(self, request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        if not re.fullmatch(r"\S+/\S+ \(\+https?://\S+\)", request.headers["User-Agent"]):
            return 403, {}, b""
        day = query.get("dates") or self.day(self.now - timedelta(self.shown_day))
        games = [
            g for g in self.games.values() if self.day(datetime.fromisoformat(g["date"])) == day
        ]
        games = games if query.get("groups") == "50" else games[:1]
        games = games[:25] if int(query.get("limit", 0)) > 500 else games
        return 400 if "-" in day else 200, {}, json.dumps({"leagues": [], "events": games}).encode()

    @staticmethod
    def day(moment):
        return f"{moment.astimezone(ZoneInfo('America/New_York')):%Y%m%d}"


@pytest.fixture
def espn(site):
    site.body = Espn()
    site.body.url = site.url.replace("/scores", Espn.PATH)
    return site.body


def test_a_scoreboard_gives_every_game_and_no_preseason_one_is_rated(league, espn):
    for number in range(40):
        espn.add(number, 0)
    assert "40 new" in league.feed(f"{espn.url}?limit=1000").stderr
    for number in (0, 40):
        espn.add(number, 0, season={"year": 2027, "type": 1})
    assert "2 preseason games left out" in league.feed(espn.url).stderr
    assert league.games() == {str(n): "final" if n else "void" for n in range(40)}


def test_following_a_scoreboard_fetches_the_days_that_it_missed(league, espn):
    espn.add(1, 5, "IN_PROGRESS", "in")
    espn.shown_day = 5
    league.feed(espn.url)
    for number, days_ago in ((1, 5), (2, 3), (3, 1)):
        espn.add(number, days_ago)
    espn.add(4, 0, "IN_PROGRESS", "in")
    espn.shown_day = 0
    with league.following(espn.url):
        eventually(lambda: list(league.games().values()) == [*["final"] * 3, "in_progress"])
        espn.shown_day = -1  # The board moves on before the game ends.
        espn.add(4, 0)
        eventually(lambda: league.games()["4"] == "final")


@pytest.mark.parametrize("name", ["x\r=2+2", "x\n=2+2", "=2+2", 'x",=2+2'])
def test_no_name_becomes_a_row_or_a_formula_in_csv(name):
    event = {"league": "x", "game_id": 1, "played_at": "2024-01-01", "result": "home"}
    output = run(
        "rate", "-", "--format", "csv", input=json.dumps(event | {"home": name, "away": "B"})
    )
    _, first, _ = csv.reader(io.StringIO(output.stdout_bytes.decode(), newline=""))
    assert first[1] == (f"'{name}" if name[0] == "=" else name)


@pytest.mark.parametrize(
    ("start", "blank"),
    [(CSV, "\n"), (CSV, " ,,\r\n"), (frame().write_ndjson(), "\n"), (PGN, "\n")],
    ids=["csv", "empty cells", "json lines", "pgn"],
)
def test_blank_lines_take_no_memory(tmp_path, start, blank):
    (path := tmp_path / "games.gz").write_bytes(gzip.compress((start + blank * 10**7).encode(), 1))
    assert rated("-", input=start)  # This also compiles what the capped run needs.
    command = [RANKWIRE, "rate", path, "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as rate, capped(rate.pid, 550, 15):
        assert ratings(json.load(rate.stdout)) == rated("-", input=start)
