"""`rankwire.connect`, against a real gateway, and through a proxy that loses its answers."""

import socket
import threading
import uuid
from datetime import UTC, datetime
from inspect import signature

import pytest

import rankwire
from rankwire.answers.responses import GameChange, RankingPage
from rankwire.client.client import LeagueClient, Update
from rankwire.league.fields import FIELDS
from tests.servers import free_port


@pytest.fixture
def ladder(embedded, league):
    with rankwire.connect(embedded.url) as client:
        ladder = client.league(league.id)
        ladder.send({"type": "league", "preset": "ladder"})
        yield ladder


@pytest.fixture
def lossy(embedded):
    """The URL of a proxy to the gateway that cuts its first connection in place of the answer."""

    def relay(source, target, cut=False):
        try:
            while (data := source.recv(65536)) and not cut:
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass

    def serve():
        while True:
            try:
                near = listener.accept()[0]
            except OSError:
                return
            far = socket.create_connection(("127.0.0.1", embedded.port))
            for way in ((near, far), (far, near, not opened)):
                threading.Thread(target=relay, args=way, daemon=True).start()
            opened.extend([near, far])

    opened = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)
    for each in opened:
        each.close()


def test_it_sends_and_reads_typed_answers(ladder):
    ended = datetime(2024, 1, 2, 19, 30, tzinfo=UTC)
    game = ladder.record("a/..", ended, home=["A", "B"], away=[3, "D"], result="home", stage="cup")
    assert (game, game.played_at) == (ladder.game("a/.."), "2024-01-02T19:30:00Z")
    skill = {each.team: each.after for each in game.ratings if each.method == "skill"}
    lobby = ladder.rankings(team=["A", 3, "new"], newcomers=True)
    assert {e.team: e.rating for e in lobby.rankings} == {"A": skill["A"], "3": skill["3"]}
    assert lobby.unrated == ["new"] and lobby.rankings[0].deviation > 0
    assert ladder.rankings(min_rating=1501).matches == 2
    assert ladder.rankings(before=ended).total == 0
    assert ladder.team("A").skill.rating == skill["A"]
    assert ladder.games(team=["A", "D"], status="final").total == 1
    assert ladder.forecast(["A", "B"], "D", neutral=True).home_win > 0.5
    assert ladder.forecast(["A", "new"], "D", newcomers=True).home_players[1].team == "new"
    assert [row.points for row in ladder.standings(stage="cup").standings] == [3, 3, 0, 0]
    assert ladder.simulation(runs=10).open_games == 0
    assert ladder.describe().settings.methods == ("skill", "elo")
    assert b'"stage":"cup"' in b"".join(ladder.export())


def test_a_fault_is_an_error_of_its_own_kind(ladder):
    with pytest.raises(rankwire.RejectedError, match="home_score"):
        ladder.record(1, "2024-01-01", home="A", away="B", home_score=-1, away_score=0)
    assert [each.index for each in ladder.send([{}, {}]).rejected] == [0, 1]
    with pytest.raises(rankwire.NotFoundError, match="nobody"):
        ladder.team("nobody")
    with pytest.raises(rankwire.RankwireError, match="JSON"):
        ladder.send({"game_id": object()})
    with pytest.raises(rankwire.UnavailableError, match="Cannot reach"):
        rankwire.connect(f"http://127.0.0.1:{free_port()}", retry_seconds=0.2).leagues()
    with pytest.raises(rankwire.RankwireError, match="URL"):
        rankwire.connect("localhost:7400")


def test_it_never_asks_another_question_than_it_was_given(ladder):
    player = uuid.UUID(int=1)
    ladder.record(player, "2024-01-01", home=player, away="B", result="home")
    assert ladder.rankings(team=player).matches == ladder.games(team=player).total == 1
    with pytest.raises(rankwire.RankwireError, match="team is an empty list"):
        ladder.games(team=[])
    with pytest.raises(rankwire.RankwireError, match="too long"):
        ladder.rankings(team=["x" * 100] * 1000)
    with pytest.raises(TypeError, match="nuetral"):
        ladder.record(2, "2024-01-01", home="A", away="B", result="home", nuetral=True)


def test_record_takes_every_field_of_a_game():
    assert set(signature(LeagueClient.record).parameters) == {
        "self",
        *(each.name for each in FIELDS),
    }


def test_a_game_whose_answer_was_lost_is_sent_again_and_counts_once(league, lossy):
    with rankwire.connect(lossy) as client:
        receipt = client.send(league.game(1), games=True)
    assert (receipt.repeats, receipt.games[0].home.elo_after) == (1, 1516)
    assert league.ratings() == {"A": 1516, "B": 1484}


def test_a_delete_that_may_have_arrived_is_not_sent_again(league, lossy):
    with rankwire.connect(lossy) as client, pytest.raises(rankwire.UnavailableError):
        client.send(league.event("delete"))


def test_it_waits_as_long_as_a_proxy_asks(site):
    site.replies.append((429, {"Retry-After": "1"}, b""))
    site.body = b'{"total":0,"leagues":[]}'
    assert rankwire.connect(site.url).leagues().total == 0
    assert site.times[1] - site.times[0] >= 1


def test_the_environments_token_goes_only_to_the_environments_url(site, monkeypatch):
    site.body = lambda request: (
        200,
        {},
        b'"%b"' % request.headers.get("Authorization", "").encode(),
    )
    monkeypatch.setenv("RANKWIRE_URL", site.url)
    monkeypatch.setenv("RANKWIRE_TOKEN", "s3cret")
    assert rankwire.connect().get("/") == "Bearer s3cret"
    assert rankwire.connect(site.url).get("/") == ""


def test_it_subscribes(ladder):
    events = ladder.subscribe(limit=1)
    assert isinstance(next(events), RankingPage)
    ladder.record(1, "2024-01-01", home="A", away="B", result="away")
    game, update, ranking = (next(events) for _ in range(3))
    assert isinstance(game, GameChange) and isinstance(update, Update)
    assert update.teams[0].keys() == {"team", "rating", "skill", "deviation"}
    assert [entry.team for entry in ranking.rankings] == ["B"]
    events.close()
