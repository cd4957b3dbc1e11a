"""Uploaded files, and what else the web page asks of the gateway."""

import gzip
from pathlib import Path

import pytest

from rankwire.methods.registry import METHODS
from rankwire.settings import presets
from tests.gateway.api import detail

FILE = {"Content-Type": "application/octet-stream"}
HEAD = "date,home,away,home_score,away_score\n"
ROWS = ["2024-01-01,Ana,Ben,2,1\n", "2024-01-02,Ben,Cho,0,3\n", "2024-01-03,Cho,Ana,1,1\n"]
SEC = Path(__file__).parents[2] / "examples" / "sec.csv"


def upload(league, route, content, **parameters):
    return league.http.post(
        f"{league.path}/{route}", content=content, params=parameters, headers=FILE
    )


def test_a_preview_says_how_a_file_is_read_and_changes_nothing(league):
    report = upload(league, "preview", HEAD + "".join(ROWS) + "2024-01-04,Ana,Ben,x,1\n").json()
    assert (report["games"], report["teams"], report["changes"]["new"]) == (3, 3, 3)
    assert (report["first_played_at"][:10], report["sample"][0]["home"]) == ("2024-01-01", "Ana")
    assert "line 5" in report["problems"][0] and report["summaries"]
    detail(league.ask("games"), 404)


def test_an_import_is_safe_to_repeat_and_asks_before_it_voids(league):
    assert upload(league, "import", HEAD + "".join(ROWS)).json()["changes"]["new"] == 3
    assert league.ratings()["Cho"] > 1500
    assert upload(league, "import", HEAD + "".join(ROWS)).json()["changes"]["unchanged"] == 3

    shorter = HEAD + ROWS[0] + ROWS[2]
    assert "Ben 0-3 Cho" in upload(league, "preview", shorter).json()["conflict"]
    assert "Ben 0-3 Cho" in detail(upload(league, "import", shorter), 409)
    assert upload(league, "import", shorter, lacking="keep").json()["changes"]["voided"] == 0
    assert upload(league, "import", shorter, lacking="void").json()["changes"]["voided"] == 1
    assert league.get("games", status="final")["total"] == 2


def test_the_readers_options_mend_a_misread(league):
    text = "when,x,y,a,b\n01/02/2024,Ana,Ben,2,1\n"
    columns = ["date=when", "home=y", "away=x", "home_score=b", "away_score=a"]
    (game,) = upload(league, "preview", text, column=columns, date_order="dmy").json()["sample"]
    assert (game["played_at"][:10], game["home"]) == ("2024-02-01", "Ben")
    assert "ROLE=NAME" in detail(upload(league, "preview", text, column="home"), 400)
    assert '"teams"' in detail(upload(league, "preview", text, teams=str(SEC)), 400)


def test_an_upload_names_no_path_and_no_url(league, site):
    for name in (str(SEC), site.url, "-"):
        assert "empty" in detail(upload(league, "preview", b"", name=name), 400)
        detail(upload(league, "preview", name), 400)
    assert not site.times


def test_a_file_of_events_goes_to_the_league_in_the_path(league):
    events = '{"league":"elsewhere","game_id":1,"played_at":"2024-01-01","home":"A","away":"B",'
    upload(league, "import", events + '"result":"home"}').raise_for_status()
    assert league.ratings() == {"A": 1516, "B": 1484}
    detail(league.http.get("/v1/leagues/elsewhere"), 404)


def test_an_upload_is_limited_in_type_and_size(league):
    detail(league.http.post(f"{league.path}/import", files={"file": HEAD}), 415)
    assert "16 MB" in detail(upload(league, "preview", (b" " * 2**20 for _ in range(17))), 413)
    assert "128 MB" in detail(upload(league, "preview", gzip.compress(b" " * 2**20) * 200), 400)


def test_the_catalog_comes_from_the_registry(http):
    catalog = http.get("/v1/catalog").json()
    methods = {each["name"]: each for each in catalog["methods"]}
    assert (list(methods), methods["skill"]["columns"]) == (list(METHODS), ["deviation"])
    assert [each["name"] for each in catalog["presets"]] == list(presets())


@pytest.mark.parametrize(("timed", "expected"), [(0, False), (1, False), (2, True)])
def test_one_game_with_a_time_does_not_give_a_league_times_of_day(league, timed, expected):
    times = ["2024-01-01T19:30:00Z"] * timed + ["2024-01-01"] * 5
    league.post(*(league.game(n, played_at=time) for n, time in enumerate(times)))
    assert league.http.get(league.path).json()["times_of_day"] is expected


def test_without_a_token_everybody_is_the_owner(league):
    access = league.http.get("/v1/access").json()
    assert (access["secured"], access["owner"], access["send_games"]) == (False, True, True)
    link = league.http.post(f"{league.path}/link", params={"base": "http://localhost/"}).json()
    assert (link["url"], link["token"]) == (f"http://localhost/#/leagues/{league.id}/enter", None)
