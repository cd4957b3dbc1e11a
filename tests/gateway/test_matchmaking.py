"""What a game's backend asks: rating changes, lobbies, ranges, searches and bans."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from pytest import approx

from rankwire.ratings.live import LARGE_TEAMS
from tests.gateway.api import League, detail, first


def teams(document):
    return [entry["team"] for entry in document["rankings"]]


def post_for_games(league, *events):
    answer = league.http.post("/v1/events?wait=true&games=true", json=events)
    return answer.raise_for_status().json()


def test_the_reply_to_a_post_has_each_players_change(league):
    league.post(league.event("league", preset="ladder"), league.game(1, "A", "B", (11, 7)))
    (game,) = post_for_games(league, league.game(2, ["A", "C"], ["B", "D"], (8, 10), 2))["games"]
    assert game == league.get("games/2")
    for method in ("elo", "skill"):
        after = {
            each["team"]: each["after"] for each in game["ratings"] if each["method"] == method
        }
        assert after == league.ratings(method=method)
    elo = {each["team"]: each for each in game["ratings"] if each["method"] == "elo"}
    assert (elo["A"]["before"], elo["A"]["after"]) == (1516, approx(1499.2637, abs=1e-4))


def test_the_reply_has_each_games_winning_revision_in_the_order_of_the_body(league):
    other = League(league.http)
    league.post(league.game("won", score=(5, 0), revision=3))
    events = [league.game("z"), other.game("z"), league.game("won"), league.game("z", score=(2, 0))]
    games = post_for_games(league, *events, league.game("bad", score=(-1, 0)))["games"]
    assert [(g["league"], g["game_id"], g["revision"], g["home"]["score"]) for g in games] == [
        (league.id, "z", 0, 2),
        (other.id, "z", 0, 1),
        (league.id, "won", 3, 5),
    ]
    assert post_for_games(league, league.game(1), league.event("delete"))["games"] == []


def test_the_reply_lists_a_thousand_games_and_counts_the_rest(league):
    answer = post_for_games(league, *map(league.game, range(1002)))
    assert (answer["accepted"], len(answer["games"]), answer["unlisted_games"]) == (1002, 1000, 2)
    assert "wait" in detail(league.http.post("/v1/events?games=true", json=league.game("x")), 400)
    detail(league.ask("games/x"), 404)


def test_a_game_is_read_by_its_id_whatever_that_holds(league):
    ids = ["a/b", "/", "a//b/", " A & M?#", "%2F", "東京", "a+b", "x\ny", "a\0", "hidden-game-x"]
    league.post(*map(league.game, [*ids, ".", ".."]))
    for each in ids:
        assert (
            league.http.get(f"{league.path}/games/{quote(each, safe='')}").json()["game_id"] == each
        )
    for each in (*ids, ".", ".."):
        assert league.get("game", id=each)["game_id"] == each
    assert "hidden-game-1" in detail(league.ask("games/hidden-game-1"), 404)


def test_a_game_comes_with_its_event_as_it_was_sent(league):
    sent = league.game("1", "OAK", revision=2, played_at="2024-01-01T10:00:00Z")
    league.post(sent, league.event("team", team="LV", aliases=["OAK"]))
    game = league.get("games/1", event=True)
    assert (game["home"]["team"], game["event"]) == ("LV", sent)
    assert league.get("teams/OAK")["aliases"] == ["OAK"]


@pytest.mark.parametrize("asked", [{}, {"method": "massey"}, {"before": "2024-01-20"}], ids=str)
def test_a_lobby_and_a_range_are_parts_of_the_whole_ranking(league, asked):
    rng, players = random.Random(1), [f"p{n}" for n in range(40)]
    games = (league.game(n, *rng.sample(players, 2), day=1 + n // 5) for n in range(120))
    league.post(league.event("league", settings={"min_games": 4}), *games)
    asked = asked | {"other": True}
    whole = league.get("rankings", **asked)["rankings"]
    lobby = rng.sample([entry["team"] for entry in whole], 10)
    page = league.get("rankings", team=[*lobby, lobby[0]], **asked)
    assert page["rankings"] == [entry for entry in whole if entry["team"] in lobby]
    assert (page["matches"], page["total"]) == (10, len(whole))

    low, high = sorted(entry["rating"] for entry in whole)[5:-5][:: len(whole) - 11]
    within = [entry for entry in whole if low <= entry["rating"] <= high]
    assert {entry["status"] for entry in within} == {"ranked", "provisional"}
    page = league.get("rankings", min_rating=low, max_rating=high, offset=2, limit=50, **asked)
    assert (page["rankings"], page["matches"]) == (within[2:], len(within))
    page = league.get("rankings", min_rating=low, team=lobby, **asked)
    assert teams(page) == [e["team"] for e in whole if e["team"] in lobby and e["rating"] >= low]


def test_a_lobby_may_hold_players_with_no_rating(league):
    league.post(league.game(1), league.game(2, "soon", status="scheduled"))
    assert league.get("rankings", team=["A", "soon"])["unrated"] == ["soon"]
    assert '"new"' in detail(league.ask("rankings", team=["A", "new"]), 404)
    page = league.get("rankings", team=["new", "A", "soon"], newcomers=True)
    assert (teams(page), page["unrated"]) == (["A"], ["new", "soon"])


@pytest.mark.parametrize(
    "query",
    [
        "min_rating=2&max_rating=1",
        "min_rating=nan",
        "max_rating=inf",
        "team=A&search=A",
        "team=A&around=A",
        "around=A&min_rating=1",
        "newcomers=true",
    ],
)
def test_a_question_with_no_one_meaning_is_refused(league, query):
    league.post(league.game(1))
    assert query.partition("=")[0] in detail(
        league.http.get(f"{league.path}/rankings?{query}"), 400
    )


def test_in_a_large_league_a_players_rating_and_a_ban_show_at_once(league):
    league.post(*(league.game(n, f"h{n}", f"a{n}") for n in range(LARGE_TEAMS // 2 + 1)))
    league.get("rankings")
    for day in (2, 3):
        (game,) = post_for_games(league, league.game(f"x{day}", "h7", "h8", day=day))["games"]
        rating = game["home"]["elo_after"]
        (entry,) = league.get("rankings", team="h7")["rankings"]
        assert (entry["rating"], entry["rank"], entry["games"]) == (rating, 1, day)
        assert league.get("teams/h7")["elo"] == entry
        assert league.get("rankings", min_rating=1520)["rankings"] == [entry]
    assert teams(league.get("rankings", limit=1, fresh=True)) == ["h7"]
    league.post(league.event("team", team="h7", hidden=True))
    assert teams(league.get("rankings", limit=1)) == ["h0"]


def test_a_search_puts_an_exact_name_first(league):
    league.post(*(league.game(n, f"Player {n}", "Player 42") for n in range(420, 430)))
    page = league.get("rankings", search="player 42", limit=2)
    assert (teams(page), page["matches"]) == (["Player 42", "Player 420"], 11)


def test_a_search_finds_what_people_type(league):
    names = ["O'Brien", "D’Arcy", "Søren Łukasz", "Işık Đorđe", "Þór Ægir", "Groß", "Ann–Marie"]
    league.post(
        *(league.game(n, name, "OAK") for n, name in enumerate(names)),
        league.event("team", team="LV", aliases=["OAK"]),
    )
    typed = ["O’Brien", "d'arcy", "soren lukasz", "isik dorde", "thor aegir", "GROSS", "ann-marie"]
    for text, team in [*zip(typed, names, strict=True), ("obrien", "O'Brien"), ("oak", "LV")]:
        assert teams(league.get("rankings", search=text)) == [team]


def test_a_search_follows_new_players_names_and_bans(league):
    rng, words = random.Random(0), ["ab", "abc", "Bc", "cd", None]
    names, hidden, players = {}, {}, []
    for number in range(20):
        players.append(f"p{number}")
        events = [league.game(number, players[-1], "x")]
        for team in rng.choices(players, k=2):
            names[team], hidden[team] = rng.choice(words), rng.random() < 0.2
            events.append(league.event("team", team=team, name=names[team], hidden=hidden[team]))
        league.post(*events)
        text = rng.choice(["ab", "bc", "c", "p1"])
        spelled = {each: f"{each} {names.get(each) or ''}".lower() for each in players}
        expected = {each for each in players if text in spelled[each] and not hidden.get(each)}
        assert set(teams(league.get("rankings", search=text))) == expected


def test_names_tells_a_known_team_from_a_near_miss(league):
    league.post(
        league.game(1, "Ana", "Anastasia", status="scheduled"),
        league.event("team", team="u7", name="Ben", aliases=["Benny"]),
    )

    def found(text):
        answer = league.get("names", text=text)
        return [[each["team"] for each in answer[kind]] for kind in ("exact", "partial", "similar")]

    assert found("Ana") == [["Ana"], ["Anastasia"], []]
    assert found("Aan") == found("Anna") == [[], [], ["Ana"]]
    assert found("Ben") == found(" Benny") == [["u7"], [], []]
    league.post(league.event("team", team="u7", name="Bo"))
    assert (found("Bo")[0], found("Ben")[0]) == (["u7"], [])


def test_no_answer_names_a_hidden_player_and_the_export_keeps_them(league):
    def names_them(text):
        return any(word in text.lower() for word in ("mallory", "zed", "smurf"))

    sides = [{"team": team, "place": n} for n, team in enumerate(["A", "Mallory", "B"])]
    league.post(
        league.event("league", settings={"methods": ["elo", "skill", "massey"]}),
        league.event("team", team="Mallory", name="Zed", aliases=["smurf"]),
        league.game("mallory-1", "Mallory", "A"),
        league.game("2", ["smurf", "A"], ["B", "C"], day=2),
        league.game("SMURF 3", "B", "smurf", day=3, status="in_progress", fraction_played=0.5),
        league.game("4", "Mallory", "C", day=9, status="scheduled"),
        league.event("game", game_id="race of mallory", played_at="2024-01-04", sides=sides),
        league.event("game", game_id="mallory-6", status="void"),
    )
    earlier, others = league.get("rankings", limit=1), league.ratings()
    with league.subscribe() as events:
        league.post(league.game("7", "Mallory", "B", day=8, status="scheduled"))
        league.post(league.event("team", team="Mallory", hidden=True))
        update = next(d for kind, _, d in events if kind == "update" and d["teams"])
        assert [(each["team"], each["rating"]) for each in update["teams"]] == [("Mallory", None)]
        league.post(league.game("mallory-1", "Mallory", "A", revision=1, stage="cup"))
        assert not names_them(json.dumps([first(events, k) for k in ("game", "update", "ranking")]))
    with league.subscribe(after=earlier["version"]) as events:
        kind, _, data = next(events)
        assert kind == "ranking" and not names_them(json.dumps(data))

    del others["Mallory"]
    assert league.ratings() == others
    assert [entry["rank"] for entry in league.get("rankings")["rankings"]] == [1, 2, 3]
    assert league.http.get(league.path).json()["teams"] == 3
    detail(league.ask("rankings", version=earlier["version"]), 410)
    ids = [game["game_id"] for game in league.get("games")["games"]]
    assert sum(each.startswith("hidden-game-") for each in ids) == 4
    routes = [
        *(f"games/{each}" for each in ids),
        *(f"rankings?method={each}&other=true" for each in ("elo", "skill", "massey")),
        *("standings", "simulation?runs=10"),
        *("games", "teams/A", "teams/B", "rankings?before=2024-01-03", "rankings?min_rating=0"),
        *("rankings?search=l", "rankings?search=zed", "rankings?search=smurf", "names?text=Malory"),
    ]
    for route in routes:
        assert not names_them(league.http.get(f"{league.path}/{route}").raise_for_status().text)
    for route in ("teams/Malory", "teams/Ze", "games/malory-1", "rankings?method=bradley-terry"):
        assert not names_them(league.http.get(f"{league.path}/{route}").text), route
    for name in ("Mallory", "Zed", "smurf"):
        for route in ("teams/", "rankings?team=", "rankings?around=", "games?team="):
            detail(league.http.get(f"{league.path}/{route}{name}"), 404)
        detail(league.ask("forecast", home="A", away=name), 404)
        detail(league.ask("rankings", team=["A", name], newcomers=True), 404)
    detail(league.ask("games/mallory-1"), 404)
    assert '"home":"Mallory"' in league.ask("export").text
    assert False not in [check["agrees"] for check in league.get("verify")["checks"]]

    league.post(league.event("team", team="Mallory", hidden=False))
    assert league.get("games/mallory-1")["home"]["name"] == "Zed"


def test_a_hidden_players_game_is_voided_by_its_real_id_and_never_by_the_opaque_one(league):
    league.post(
        league.game("mallory-1", "Mallory"), league.event("team", team="Mallory", hidden=True)
    )
    void = league.event("game", game_id="hidden-game-0", status="void", revision=1)
    answer = league.post(void, league.game(2, "C", "D"))
    assert (answer["accepted"], "real id" in answer["rejected"][0]["reason"]) == (1, True)
    real = league.get("games/hidden-game-0", event=True)["event"]["game_id"]
    league.post(void | {"game_id": real})
    assert league.ratings() == {"C": 1516, "D": 1484}


def test_posts_that_wait_together_each_get_their_own_answer(league):
    def post(number):
        events = [league.game(number, f"h{number}", f"a{number}"), league.game("same", "X", "Y")]
        events.insert(number % 3, league.game("bad", "X", "X"))
        if number % 4 == 0:
            empty = league.http.post("/v1/events", headers={"Content-Type": "application/json"})
            assert "empty" in detail(empty, 400)
        answer = post_for_games(league, *events)
        assert [each["index"] for each in answer["rejected"]] == [number % 3]
        return [game["home"]["team"] for game in answer["games"]], answer["repeats"]

    with ThreadPoolExecutor(16) as threads:
        homes, repeats = zip(*threads.map(post, range(64)), strict=True)
    assert list(homes) == [[f"h{number}", "X"] for number in range(64)]
    assert sorted(repeats) == [0, *[1] * 63]
