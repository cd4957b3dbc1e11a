import pytest

import rankwire
from rankwire_services.tokens import grant_for, sign
from tests.gateway.api import League, client, detail
from tests.servers import Embedded

SITE, OTHER_SITE = "https://scores.example", "https://other.example"
BEARER = {"Authorization": "Bearer s3cret"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A league on a gateway with a token, which one other site may read."""
    folder = tmp_path_factory.mktemp("guarded") / "data"
    with (
        Embedded(folder, token="s3cret", cors_origins=f"{SITE}/") as server,
        client(server) as http,
    ):
        league = League(http)
        http.post("/v1/events?wait=true", json=league.game(1), headers=BEARER).raise_for_status()
        yield league


@pytest.mark.parametrize(
    "kind", ["text/plain", "application/x-www-form-urlencoded", "text/plain; application/json", ""]
)
def test_what_a_form_can_send_is_refused(http, kind):
    answer = http.post("/v1/events", content="{}", headers={"Content-Type": kind})
    assert "Content-Type" in detail(answer, 415)


@pytest.mark.parametrize("origin", [OTHER_SITE, "null", "http://127.0.0.1:1"])
def test_another_sites_page_can_neither_write_nor_read(league, origin):
    headers = {"Origin": origin}
    assert "Origin" in detail(league.http.post("/v1/events", json=[], headers=headers), 403)
    answer = league.http.get("/v1/leagues", headers=headers)
    assert "Origin" in detail(answer, 403)
    assert "access-control-allow-origin" not in answer.headers


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.example"])
def test_another_sites_name_for_this_machine_is_refused(http, host):
    assert "Host" in detail(http.get("/v1/leagues", headers={"Host": host}), 403)


@pytest.mark.parametrize("host", ["localhost:7400", "127.0.0.1", "[::1]:7400"])
def test_the_gateways_own_page_may_write(http, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert http.post("/v1/events", json=[], headers=headers).status_code == 202


@pytest.mark.parametrize("path", ["/", "/static/app.js", "/v1/leagues", "/no-such"])
def test_every_answer_has_a_strict_policy(http, path):
    answer = http.get(path)
    assert answer.status_code == (404 if path == "/no-such" else 200)
    assert answer.headers["content-security-policy"].startswith("default-src 'none'")
    assert answer.headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize("path", ["/static/..%2Fapp.py", "/static/%2E%2E/app.py"])
def test_only_the_pages_files_are_served(http, path):
    assert http.get(path).status_code == 404


@pytest.mark.parametrize(
    "given", [b"", b"Bearer", b"Bearer s3cre", b"Basic s3cret", b"Bearer \xe9"]
)
def test_writes_exports_and_dead_letters_need_the_token(guarded, given):
    http, headers = guarded.http, {"Authorization": given}
    detail(http.post("/v1/events", json=guarded.game(2), headers=headers), 401)
    for path in (f"{guarded.path}/export", f"{guarded.path}/verify", "/v1/dead-letters"):
        assert "RANKWIRE_TOKEN" in detail(http.get(path, headers=headers), 401)
        assert http.get(path, headers=BEARER).status_code == 200
    assert guarded.ratings() == {"A": 1516, "B": 1484}


def test_a_listed_origin_may_read_under_any_host(guarded):
    answer = guarded.ask("rankings", {"Origin": SITE, "Host": "rankwire.example"})
    assert answer.raise_for_status().headers["access-control-allow-origin"] == SITE
    asks = {
        "Access-Control-Request-Method": "GET",
        "Access-Control-Request-Headers": "last-event-id",
    }
    preflight = guarded.http.options(f"{guarded.path}/stream", headers={"Origin": SITE} | asks)
    assert "last-event-id" in preflight.headers["access-control-allow-headers"].lower()
    detail(guarded.ask("rankings", {"Origin": OTHER_SITE}), 403)


def test_where_reads_are_public_a_league_token_still_limits_writes(guarded):
    def post(headers):
        return guarded.http.post("/v1/events", json=guarded.game(1), headers=headers)

    def token(league, days):
        return {"Authorization": f"Bearer {sign(grant_for(league, days), 's3cret')}"}

    assert post(token(guarded.id, 1)).status_code == 202
    detail(post(token("other", 1)), 403)
    detail(post(token(guarded.id, 0)), 401)
    for path in (f"{guarded.path}/export", f"{guarded.path}/verify", "/v1/dead-letters"):
        detail(guarded.http.get(path, headers=token("other", 1)), 403)
    assert guarded.ask("rankings", token("other", 0)).status_code == 200
    assert guarded.http.get("/v1/access").json()["send_games"] is False
    with pytest.raises(rankwire.AccessError, match="RANKWIRE_TOKEN"):
        rankwire.connect(str(guarded.http.base_url)).send(guarded.game(1))
