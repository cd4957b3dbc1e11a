"""League tokens, on a gateway with private reads that drew its own token."""

import base64
import json
import re
import stat
import time

import pytest
import segno
from typer.testing import CliRunner

from rankwire.errors import RankwireError
from rankwire_services import tokens
from rankwire_services.cli.main import app
from rankwire_services.cli.token import drawn_token
from tests.gateway.api import League, client, detail
from tests.servers import Embedded, eventually

OPEN_TO_ANY_TOKEN = {"/v1/access", "/v1/catalog", "/v1/leagues", "/v1/events"}
OWNERS = {"verify", "link", "preview", "import", "dead-letters", "resend", "status", "metrics"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokens") / "data"
    with Embedded(folder, "--host", "0.0.0.0", private_reads=True) as server:
        server.secret = (folder / "token").read_text().strip()
        yield server


@pytest.fixture(scope="module")
def http(server):
    with client(server, headers=bearer(server.secret)) as http:
        yield http


@pytest.fixture
def league(http):
    league = League(http)
    league.post(league.game(1))
    return league


@pytest.fixture
def token(server):
    """Runs `rankwire token`, and gives the header for what it prints."""

    def run(*arguments, secret=server.secret):
        options = {"env": {"RANKWIRE_TOKEN": secret}, "catch_exceptions": False}
        return bearer(
            CliRunner().invoke(app, ["token", *map(str, arguments)], **options).stdout.strip()
        )

    return run


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def forged(headers, part, **changes):
    """The same token with its header (0) or its claims (1) changed, and the old signature."""
    parts = headers["Authorization"].split()[1].split(".")
    changed = json.loads(base64.urlsafe_b64decode(parts[part] + "==")) | changes
    parts[part] = base64.urlsafe_b64encode(json.dumps(changed).encode()).decode().rstrip("=")
    return bearer(".".join(parts))


def post(league, headers, body, **parameters):
    content = body if isinstance(body, str) else json.dumps(body)
    headers = headers | {"Content-Type": "application/json"}
    return league.http.post(
        "/v1/events", params={"wait": True} | parameters, content=content, headers=headers
    )


def test_up_on_an_open_address_keeps_a_token_for_its_owner_and_prints_the_link(server):
    file = server.directory / "token"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and len(server.secret) > 40
    eventually(lambda: f"{server.url}/#/?token={server.secret}\n" in server.output())
    assert drawn_token(server.directory) == (server.secret, file), "A restart keeps it."


def test_each_route_refuses_every_token_but_one_that_allows_it(server, league, token):
    own, other = token(league.id), token("other")
    unsigned = forged(own, 0, alg="none")["Authorization"].rpartition(".")[0] + "."
    wrong = {
        "none": {},
        "expired": token(league.id, "--days", "0"),
        "altered": forged(other, 1, sub=league.id),
        "unsigned": {"Authorization": unsigned},
        "revoked": token(league.id, secret="an earlier RANKWIRE_TOKEN"),
    }
    paths = league.http.get("/openapi.json").json()["paths"]
    with client(server) as http:
        for template, method in ((path, method) for path in paths for method in paths[path]):

            def status(headers, name=league.id, template=template, method=method):
                path = template.format(league=name, team="A", game=1)
                with http.stream(method, path, headers=headers) as answer:
                    return answer.status_code

            if template in ("/healthz", "/readyz"):
                assert status({}) == 200
                continue
            assert {why: status(each) for why, each in wrong.items()} == dict.fromkeys(wrong, 401)
            is_allowed = template.rpartition("/")[2] not in {*OWNERS, "hidden"}
            assert (status(own) not in (401, 403)) == is_allowed, template
            assert status(bearer(server.secret)) not in (401, 403), template
            if template not in OPEN_TO_ANY_TOKEN:
                assert status(other) == status(other, "no-such") == 403, template


def test_no_change_of_one_character_leaves_a_token_valid():
    signed = tokens.sign(tokens.grant_for("cup", 1), "secret")
    assert tokens.read(signed, "secret").covers("cup")
    for place, character in enumerate(signed):
        for other in {"A", "B", chr(ord(character) + 1)} - {character}:
            with pytest.raises(tokens.TokenError):
                tokens.read(signed[:place] + other + signed[place + 1 :], "secret")


@pytest.mark.parametrize("arguments", [["Cup"], [""], ["cup?"], ["cup", "--days", "nan"]])
def test_a_token_that_could_never_work_is_not_made(token, arguments):
    with pytest.raises(RankwireError, match=r"pattern|days"):
        token(*arguments)


def test_the_command_signs_with_the_token_that_up_keeps(server, league, token, tmp_path):
    assert league.ask("games", token(league.id, "--data", server.directory, secret="")).is_success
    with pytest.raises(RankwireError, match="Set RANKWIRE_TOKEN"):
        token(league.id, "--data", tmp_path, secret="")


@pytest.mark.parametrize("write", [json.dumps, lambda events: "\n".join(map(json.dumps, events))])
def test_a_league_token_sends_its_leagues_games_and_nothing_else(league, token, write):
    other = League(league.http)
    forbidden = [
        other.game(1),
        league.event("team", team="A", hidden=True),
        league.event("league", preset="nfl"),
        league.event("delete"),
    ]
    answer = post(league, token(league.id), write([*forbidden, league.game(2)]), games=True).json()
    assert [each["index"] for each in answer["rejected"]] == [0, 1, 2, 3]
    assert (answer["accepted"], [game["game_id"] for game in answer["games"]]) == (1, ["2"])
    assert "only games" in detail(post(league, token(league.id), write(forbidden)), 403)
    assert league.ratings() == {"A": pytest.approx(1530.53, abs=0.01), "B": pytest.approx(1469.47)}
    detail(other.ask("games"), 404)

    answer = post(league, token(league.id, "--teams"), write(forbidden)).json()
    assert [each["index"] for each in answer["rejected"]] == [0, 2, 3]
    assert list(league.ratings()) == ["B"]


def test_nothing_in_a_body_reaches_another_league_even_as_a_dead_letter(league, token):
    other, http = League(league.http), league.http
    other.post(other.game(1))
    ours, theirs = (json.dumps(each.game(7))[1:] for each in (league, other))
    delete = json.dumps(other.event("delete"))
    bodies = [
        f'{{"league":"{league.id}",{theirs}',
        f'{{"le\\u0061gue":"{league.id}",{theirs}',
        f'[{{{ours[:-1]},"le\\u0061gue":"{other.id}"}}]',
        f'{{"type":"game","league":"{league.id}","type":"delete"}}',
        f"[[{{{theirs}]]",
        f"[\n{delete}\n",  # One broken document, whose second line is an event by itself.
        delete,
    ]
    start = http.get("/v1/status").json()["dead_letters"]
    for body in bodies:
        assert not post(league, token(league.id), body).is_success, body
    for _ in range(2):  # The second round sends the letters that the first one made.
        letters = range(start, start := http.get("/v1/status").json()["dead_letters"])
        resent = http.post("/v1/dead-letters/resend", params={"id": list(letters), "as_new": True})
        assert {each["accepted"] for each in resent.json()["resent"]} == {0}
    assert other.get("games")["total"] == league.get("games")["total"] == 1


def test_a_pattern_covers_several_leagues_and_lists_no_other(league, token):
    headers = token("title-*")
    games = [league.game(1) | {"league": name} for name in ("title-eu", "title-na", "title")]
    assert post(league, headers, games).json()["accepted"] == 2
    listed = league.http.get("/v1/leagues", headers=headers).json()
    assert [each["league"] for each in listed["leagues"]] == ["title-eu", "title-na"]
    assert listed["total"] == 2


def test_only_a_token_that_could_unhide_a_team_is_shown_it(league, token):
    plain, teams = token(league.id), token(league.id, "--teams")
    assert league.ask("export", plain).text == league.ask("export").text
    assert league.ask("game", plain, id=1, event=True).json()["event"]["home"] == "A"
    league.post(league.event("team", team="A", hidden=True))
    assert "hidden" in detail(league.ask("export", plain), 403)
    assert "event" not in league.ask("game", plain, id=1, event=True).json()
    assert '"home":"A"' in league.ask("export", teams).text
    assert league.ask("game", teams, id=1, event=True).json()["event"]["home"] == "A"
    assert league.ask("hidden", teams).json() == {"teams": [{"team": "A", "name": "A"}]}


def test_a_stream_ends_when_its_token_expires(server, league):
    for seconds in (1, 4, 16, 64):  # On a busy machine, a token may expire before it is used.
        grant = tokens.Grant(league.id, expires=int(time.time()) + seconds)
        headers = bearer(tokens.sign(grant, server.secret))
        with league.http.stream("GET", f"{league.path}/stream", headers=headers) as response:
            lines = response.iter_lines()
            if "event: ranking" in lines:
                eventually(lambda grant=grant: grant.has_expired, timeout=2 * seconds)
                league.post(league.game(2))
                assert "event: game" not in lines
                assert "expired" in detail(league.ask("games", headers), 401)
                return
    pytest.fail("No token lasted until the first ranking.")


def test_a_token_is_told_what_it_may_do(league, token):
    def access(headers=None, **parameters):
        return league.http.get("/v1/access", params=parameters, headers=headers)

    def rights(*arguments, **parameters):
        return {
            name for name, has in access(*arguments, **parameters).json().items() if has is True
        }

    assert rights() == {"secured", "owner", "send_games", "send_teams"}
    assert rights(token("cup"), league="cup") == {"secured", "send_games"}
    assert rights(token("c*", "--teams"), league="cup") == {"secured", "send_games", "send_teams"}
    assert rights(token("cup", "--teams"), league="other") == {"secured"}
    assert "expired" in detail(access(token("cup", "--days", "0")), 401)


def test_a_shared_link_lets_its_holder_send_games_and_stays_out_of_the_log(server, league):
    base = "https://club.example/ratings/"
    link = league.http.post(f"{league.path}/link", params={"base": base, "days": 2}).json()
    assert link["url"] == f"{base}#/leagues/{league.id}/enter?token={link['token']}"
    drawn = segno.make_qr(link["url"], error="M").matrix
    assert [list(map(int, row)) for row in link["qr"]] == list(map(list, drawn))
    events = [league.game(2), league.event("team", team="A", name="Ants")]
    assert post(league, bearer(link["token"]), events).json()["accepted"] == 1
    assert not re.search(r"eyJ[\w-]+\.", server.output())
    for bad in ("javascript:alert(1)", "https://club.example/#/"):
        assert "base" in detail(league.http.post(f"{league.path}/link", params={"base": bad}), 400)
