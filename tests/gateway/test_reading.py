import json
import random
from urllib.parse import quote

import pytest
from pytest import approx

from rankwire.ratings.live import LARGE_TEAMS
from tests.gateway.api import League, detail
from tests.servers import eventually


def ladder(league, teams=10):
    """Each team beats every later one, so that `t0` is the best."""
    pairs = [(a, b) for a in range(teams) for b in range(a + 1, teams)]
    league.post(*(league.game(n, f"t{a}", f"t{b}") for n, (a, b) in enumerate(pairs)))


def teams(document):
    return [entry["team"] for entry in document["rankings"]]


def test_a_league_is_listed_until_it_is_deleted(league):
    league.post(league.game(1), league.game(2, day=3, season=2024))
    (listed,) = league.http.get("/v1/leagues", params={"search": league.id}).json()["leagues"]
    described = league.http.get(league.path).json()
    assert listed.items() <= described.items()
    assert (listed["games"], listed["teams"], described["season"]) == (2, 2, 2024)
    league.post(league.event("delete"))
    assert league.http.get("/v1/leagues", params={"search": league.id}).json()["total"] == 0
    assert league.id in detail(league.ask("rankings"), 404)


def test_around_gives_a_full_page(league):
    ladder(league)
    page = league.get("rankings", method="massey", around="t1", limit=5)
    assert [entry["rank"] for entry in page["rankings"]] == [1, 2, 3, 4, 5]
    assert league.get("rankings", method="massey", around="t9", limit=4)["offset"] == 6


def test_pages_of_one_version_do_not_shift(league):
    ladder(league)
    whole, start = league.get("rankings"), league.get("rankings", limit=5)
    league.post(*(league.game(f"x{n}", "new", "t0", day=2) for n in range(9)))
    rest = league.get("rankings", limit=5, offset=5, version=start["version"])
    assert start["rankings"] + rest["rankings"] == whole["rankings"]
    assert "version" in detail(league.ask("rankings", version=10**9), 410)


def test_the_etag_holds_until_the_page_changes(league):
    league.post(league.game(1))
    tag = {"If-None-Match": league.ask("rankings").headers["etag"]}
    assert league.ask("rankings", tag).status_code == 304
    assert league.ask("rankings", tag, method="massey").status_code == 200
    league.post(league.event("team", team="A", name="Ants"))
    assert league.ask("rankings", tag).json()["rankings"][0]["name"] == "Ants"


def test_movement_covers_the_last_seven_days_of_play(league):
    league.post(league.game(1), league.game(2, "B", "A", day=8), league.game(3, "C", "D", day=2))
    movement = {e["team"]: e["movement"] for e in league.get("rankings")["rankings"]}
    assert movement["B"] == {"rank": 0, "rating": approx(17.4695, abs=1e-4)}
    assert movement["A"] == {"rank": -2, "rating": approx(-17.4695, abs=1e-4)}
    assert movement["C"] is None


def test_before_leaves_out_games_from_that_time(league):
    league.post(league.game(1), league.game(2, "B", "A", day=8))
    assert league.ratings(before="2024-01-08") == {"A": 1516, "B": 1484}
    assert league.ratings(before="2024-01-01") == league.ratings(before="0001-01-01") == {}


def test_the_other_method_stands_beside_each_entry(league):
    ladder(league, 4)
    entries = league.get("rankings", other=True)["rankings"]
    assert {e["team"]: e["other"]["rating"] for e in entries} == league.ratings(method="massey")


def test_search_ignores_case_and_accents_and_reads_names(league):
    league.post(
        league.game(1, "Curaçao", "LV"),
        league.game(2, "ab", "c\0d"),
        league.event("team", team="LV", name="Raiders"),
    )
    for text, found in {"CURAC": ["Curaçao"], "raid": ["LV"], "b\0": [], "c\0": ["c\0d"]}.items():
        page = league.get("rankings", search=text)
        assert (teams(page), page["matches"], page["total"]) == (found, len(found), 4)


@pytest.mark.parametrize("team", ["a/b", "/", "a//b/", "A & M?#", "%2F", "東京 FC", "a+b", "x\ny"])
def test_any_team_id_works_in_a_url(league, team):
    league.post(league.game(1, team))
    assert league.http.get(f"{league.path}/teams/{quote(team, safe='')}").json()["team"] == team
    assert league.get("team", id=team)["elo"]["rating"] == 1516


def test_a_teams_games_match_a_plain_loop(league):
    rng, elo, expected, events = random.Random(1), dict.fromkeys("ABCD", 1500.0), [], []
    for number in range(60):
        (home, away), score = rng.sample("ABCD", 2), (rng.randrange(3), rng.randrange(3))
        events.append(league.game(number, home, away, score, day=1 + number // 4))
        result = 0.5 if score[0] == score[1] else score[0] > score[1]
        gain = 32 * (result - 1 / (1 + 10 ** ((elo[away] - elo[home]) / 400)))
        elo[home], elo[away] = elo[home] + gain, elo[away] - gain
        if "A" in (home, away):
            expected.insert(0, (str(number), approx(elo["A"], abs=1e-9)))
    league.post(*rng.sample(events, len(events)))

    page = league.get("teams/A", offset=3, limit=20)
    assert [(game["game_id"], game["elo_after"]) for game in page["games"]] == expected[3:23]
    assert page["total"] == len(expected)
    games = league.get("games", team="A", offset=3, limit=20)["games"]
    own = [game["home"] if game["home"]["team"] == "A" else game["away"] for game in games]
    assert [side["elo_after"] for side in own] == [after for _, after in expected[3:23]]


def test_an_alias_is_the_team_that_it_counts_for(league):
    league.post(league.game(1, "OAK"), league.event("team", team="LV", aliases=["OAK"]))
    assert league.get("teams/OAK") == league.get("teams/LV")
    assert league.get("games", team="LV")["games"][0]["home"]["team"] == "LV"


@pytest.mark.parametrize("season", [2023, 2024], ids=["same season", "new season"])
def test_a_live_game_shows_the_elo_that_it_would_end_on_and_moves_nothing(league, season):
    settings = {"elo": {"margin": "nfl", "home_advantage": 50, "regress": 0.3}}
    league.post(league.event("league", settings=settings), league.game(1, season=2023))
    ratings, playing = league.ratings(), league.game(2, score=(3, 17), day=2, season=season)
    league.post(playing | {"status": "in_progress"})
    (live,) = league.get("games", status="in_progress")["games"]
    forecast = league.get("forecast", home="A", away="B", season=season)
    assert live["forecast"].items() <= forecast.items()
    assert league.ratings() == ratings
    league.post(playing)
    assert league.ratings() == {"A": live["home"]["elo_after"], "B": live["away"]["elo_after"]}


def test_open_games_come_earliest_first_and_others_latest_first(league):
    league.post(
        *(league.game(day, "new", "B", (0, 0), day, status="scheduled") for day in (7, 5, 6)),
        league.game(1),
        {"league": league.id, "game_id": "gone", "status": "void"},
    )
    coming = league.get("games", status=["scheduled", "in_progress"], limit=2)
    assert ([game["game_id"] for game in coming["games"]], coming["total"]) == (["5", "6"], 3)
    assert coming["games"][0]["forecast"]["home_win"] > 0.5
    assert coming["games"][0]["home"]["elo_after"] is None
    listed = league.get("games")["games"]
    assert [game["game_id"] for game in listed] == ["7", "6", "5", "1", "gone"]
    assert listed[-1]["home"] is listed[-1]["played_at"] is None


def test_a_misspelt_team_gets_the_near_name_and_is_not_created(league):
    league.post(league.game(1, "Brazil", "Spain"))
    assert '"Brazil"' in detail(league.ask("forecast", home="Brasil", away="Spain"), 404)
    assert "same team" in detail(league.ask("forecast", home="Spain", away="Spain"), 400)
    assert league.get("rankings")["total"] == 2


@pytest.mark.parametrize(
    ("route", "name", "value"),
    [
        ("rankings", "limit", 10_001), ("rankings", "offset", -1), ("rankings", "method", "glicko"),
        ("rankings", "before", "May"), ("rankings", "fresh", "perhaps"), ("games", "status", "x"),
    ],
)  # fmt: skip
def test_a_bad_parameter_is_named(league, route, name, value):
    league.post(league.game(1))
    assert name in detail(league.ask(route, **{name: value}), 400)


@pytest.mark.parametrize("route", ["rankings", "teams/A", "games", "stream", "export", "verify"])
def test_an_unknown_league_is_404(league, route):
    detail(league.ask(route), 404)
    detail(league.http.get(f"/v1/leagues/No%20Such/{route}"), 404)


def test_an_export_rebuilds_the_league(league):
    league.post(
        league.event("league", settings={"elo": {"k": 20}}),
        league.game(1, revision=4),
        league.game(2, "B", "C", day=2),
        league.game(3, status="void"),
    )
    copy, exported = League(league.http), league.ask("export").text.splitlines()
    copy.post(*(json.loads(line) | {"league": copy.id} for line in exported))
    assert copy.ratings() == league.ratings()
    assert copy.get("games")["games"] == league.get("games")["games"]


def test_a_large_league_catches_up_by_itself_and_at_once_if_fresh(league):
    league.post(*(league.game(n, f"h{n}", f"a{n}") for n in range(LARGE_TEAMS // 2 + 1)))
    league.get("rankings")
    league.post(league.game("x", "h7", "h8", day=2))
    assert teams(league.get("rankings", limit=1, fresh=True)) == ["h7"]
    league.post(league.game("x", "h8", "h7", day=2))
    eventually(lambda: teams(league.get("rankings", limit=1)) == ["h8"])


def test_requests_are_counted_by_route_and_not_by_league(league, embedded):
    league.post(league.game(1))
    labels = {"route": "/v1/leagues/{league}/rankings", "status": "200"}
    before = embedded.metric("rankwire_http_requests_total", **labels) or 0
    league.get("rankings")
    assert embedded.metric("rankwire_http_requests_total", **labels) == before + 1
    assert league.id not in league.http.get("/metrics").text


@pytest.mark.parametrize(
    ("route", "named"),
    [
        ("games?game_id=1", 'Unknown query parameter "game_id"'),
        ("rankings?metod=massey", 'Did you mean "method"'),
        ("rankings?method=elo&method=massey", "method is given 2 times"),
        ("rankings?around=A&offset=1", "around or offset"),
        ("stream?before=2024-01-01", '"before"'),
        ("forecast?home=A&away=B&season=2018", "Season 2018 is past"),
    ],
)
def test_a_question_that_would_be_changed_is_refused(league, route, named):
    league.post(league.game(1, season=2024))
    assert named in detail(league.http.get(f"{league.path}/{route}"), 400)
    assert league.get("rankings", _cache=1)["total"] == 2
    detail(league.http.get("/v1/status?verbose=1"), 400)


def test_two_teams_give_their_meetings_and_a_forecast_may_be_of_the_past(league):
    league.post(league.game(1), league.game(2, "B", "C", day=2), league.game(3, "B", "A", day=3))
    assert [game["game_id"] for game in league.get("games", team=["A", "B"])["games"]] == ["3", "1"]
    assert (
        league.get("forecast", home="A", away="B", before="2024-01-02")["elo"]["home_rating"]
        == 1516
    )
