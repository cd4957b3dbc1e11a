import random
import socket

from rankwire_services.gateway.stream_events import MAX_GAMES
from tests.gateway.api import first
from tests.servers import eventually


def test_a_result_arrives_as_its_game_then_an_update_then_a_ranking(league):
    league.post(league.game(1))
    with league.subscribe(limit=1, method="massey") as events:
        name, start, ranking = next(events)
        assert (name, ranking["version"], ranking["total"]) == ("ranking", start, 2)
        league.post(league.game(2, "C", "A", (9, 0), day=2))
        (_, game_id, game), (_, version, update), (_, _, ranking) = (next(events) for _ in "123")
    assert (game["game_id"], game["version"], game_id) == ("2", version, start)
    assert (update["previous"], update["version"]) == (start, version)
    assert {each["team"] for each in update["teams"]} == {"A", "C"}
    assert ranking == league.get("rankings", limit=1, method="massey")


def test_a_subscriber_that_applies_updates_holds_the_ratings(league):
    rng = random.Random(4)
    league.post(league.game(0))
    with league.subscribe() as events:
        _, version, ranking = next(events)
        held = {entry["team"]: entry["rating"] for entry in ranking["rankings"]}
        for _ in range(80):
            status = rng.choice(["final", "final", "void", "in_progress"])
            sides, day = rng.sample("ABCDEFGHIJ", 2), rng.randint(1, 9)
            game = league.game(rng.randrange(9), *sides, day=day, status=status)
            league.http.post("/v1/events", json=game)
        league.post(league.game("last"))
        end = league.get("rankings")["version"]
        while version < end:
            update = first(events, "update")
            assert update["previous"] == version
            held |= {each["team"]: each["rating"] for each in update["teams"]}
            version = update["version"]
    assert {team: elo for team, elo in held.items() if elo is not None} == league.ratings()


def test_a_subscriber_resumes_with_what_it_missed(league):
    league.post(league.game(1))
    with league.subscribe() as events:
        _, seen, _ = next(events)
    league.post(league.game(2, "C", "D"))
    with league.subscribe(after=seen) as events:
        (_, _, game), (_, _, update), (_, _, ranking) = (next(events) for _ in "123")
    assert (game["game_id"], update["previous"], ranking["total"]) == ("2", seen, 4)


def test_a_gap_that_is_not_held_gives_a_ranking(league):
    league.post(league.game(1))
    for unknown in (0, 10**15, "x", "9" * 5000):
        with league.subscribe(after=unknown) as events:
            assert next(events)[2] == league.get("rankings")


def test_a_live_score_arrives_with_its_forecast(league):
    league.post(league.game(1))
    with league.subscribe() as events:
        next(events)
        league.post(league.game(2, "new", "newer", (0, 2), status="in_progress"))
        game, update = first(events, "game"), first(events, "update")
    assert (game["away"]["elo_after"], game["forecast"]["home_win"]) == (1516, 0.5)
    assert update["teams"] == []


def test_a_bulk_load_says_to_reload_and_a_delete_empties_the_ranking(league):
    league.post(league.game(0))
    with league.subscribe() as events:
        next(events)
        league.post(*(league.game(n + 1, "C", "D") for n in range(MAX_GAMES + 1)))
        assert next(events)[2]["teams"] is None
        league.post(league.event("delete"))
        assert first(events, "ranking", total=0)["rankings"] == []
        league.post(league.game(1, "X", "Y"))
        assert first(events, "ranking", total=2)["rankings"][0]["team"] == "X"


def test_a_stalled_subscriber_holds_back_nobody_and_then_gets_a_ranking(league, embedded):
    resets = embedded.metric("rankwire_subscriber_resets_total")
    others = embedded.metric("rankwire_subscribers")  # Earlier tests share the server.
    home, away = "h" * 250, "a" * 250
    league.post(league.game(0))
    with socket.socket() as stalled, league.subscribe() as events:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.settimeout(30)
        stalled.connect(("127.0.0.1", embedded.port))
        stalled.sendall(f"GET {league.path}/stream HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        eventually(lambda: b"event: ranking" in stalled.recv(4096))
        for score in range(10):  # More than the history and the socket's buffers hold.
            league.post(*(league.game(n, home, away, (score, 0)) for n in range(MAX_GAMES)))
            assert len(first(events, "update")["teams"]) <= 4
        version, received = league.get("rankings")["version"], b""
        while b"event: ranking\nid: %d\n" % version not in received:
            received = received[-100:] + stalled.recv(1 << 20)
    assert embedded.metric("rankwire_subscriber_resets_total") > resets
    eventually(lambda: embedded.metric("rankwire_subscribers") <= others)


def test_a_quiet_stream_has_heartbeats(league):
    league.post(league.game(1))
    with league.http.stream("GET", f"{league.path}/stream") as response:
        assert ": heartbeat" in response.iter_lines()
