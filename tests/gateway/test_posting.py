import json
import socket

import pytest

from tests.gateway.api import League, detail

JSON = {"Content-Type": "application/json"}
LINES = {"Content-Type": "application/x-ndjson"}


def lines(events, end="\n", **options):
    return "".join(json.dumps(event, **options) + end for event in events)


def send(http, body, headers=JSON):
    return http.post("/v1/events?wait=true", content=body, headers=headers)


@pytest.mark.parametrize("headers", [JSON, LINES], ids=["json", "lines"])
@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lines,
        lambda events: json.dumps(events, indent=2),
        lambda events: lines(events, indent=2),
        lambda events: "\r\n" + lines(events, "\r\n \r\n"),
        lambda events: lines(events).encode("utf-8-sig"),
        lambda events: json.dumps(events, ensure_ascii=False).encode("utf-16"),
    ],
    ids=["array", "lines", "indented", "indented objects", "crlf", "bom", "utf-16"],
)
def test_a_body_may_be_laid_out_in_any_ordinary_way(league, write, headers):
    body = write([league.game(1, "Ç", "B"), league.game(2, "C", "D")])
    answer = send(league.http, body, headers)
    assert answer.json() == {"accepted": 2, "rejected": [], "repeats": 0, "stale": 0}
    assert league.ratings() == {"Ç": 1516, "C": 1516, "B": 1484, "D": 1484}


def test_without_wait_the_answer_is_202(league):
    answer = league.http.post("/v1/events", json=league.game(1))
    assert (answer.status_code, answer.json()) == (202, {"accepted": 1, "rejected": []})


@pytest.mark.parametrize("write", [json.dumps, lines])
def test_a_bad_event_is_named_and_kept_and_the_rest_go_on(league, write):
    bad = league.game(2, score=(-1, 0))
    answer = send(league.http, write([league.game(1), bad, league.game(3, "C", "D")])).json()
    (rejected,) = answer["rejected"]
    assert (answer["accepted"], rejected["index"]) == (2, 1)
    assert "home_score" in rejected["reason"]
    (letter,) = league.http.get("/v1/dead-letters?limit=1").json()["dead_letters"]
    assert (json.loads(letter["value"]), letter["reason"]) == (bad, rejected["reason"])


def test_a_broken_line_spoils_no_other(league):
    answer = send(league.http, '{"league":\n\n' + lines([league.game(1)]) + "oops").json()
    assert (answer["accepted"], [each["index"] for each in answer["rejected"]]) == (1, [0, 2])


def test_no_line_of_a_broken_array_is_taken_for_an_event(league):
    answer = send(league.http, "[\n" + lines([league.game(1)]))
    assert "not valid JSON" in detail(answer, 422)
    assert (answer.json()["accepted"], len(answer.json()["rejected"])) == (0, 1)
    detail(league.ask("rankings"), 404)


def test_repeats_and_stale_revisions_are_counted(league):
    league.post(league.game(1, revision=2), league.game(2))
    answer = league.post(league.game(1, revision=1), league.game(2), league.game(3))
    assert answer == {"accepted": 3, "rejected": [], "repeats": 1, "stale": 1}


def test_events_count_in_the_order_of_the_body(league):
    other = League(league.http)
    events = league.game(1), other.game(1), league.event("delete"), league.game(2, "C", "D")
    league.post(*events, league.game(2, "C", "D", (0, 1)))
    assert league.ratings() == {"D": 1516, "C": 1484}
    assert other.ratings() == {"A": 1516, "B": 1484}


@pytest.mark.parametrize("body", [b"", b" \n", b"\x0b"])
def test_an_empty_body_is_refused(http, body):
    assert "empty" in detail(send(http, body), 400)


def test_a_body_over_the_limit_is_refused_before_it_is_sent(embedded):
    with socket.create_connection(("127.0.0.1", embedded.port), timeout=10) as connection:
        connection.sendall(
            b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            b"Content-Length: 17000000\r\n\r\n["
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_unstated_length_has_the_same_limit(http):
    assert "16 MB" in detail(send(http, (b" " * 2**20 for _ in range(17))), 413)


def test_dead_letters_page_from_the_newest_and_keep_their_bytes(http):
    send(http, b"\n".join([*(b"bad %d" % n for n in range(60)), b"\xff"]), LINES)
    page = http.get("/v1/dead-letters?limit=31").json()
    rest = http.get(f"/v1/dead-letters?limit=30&cursor={page['next']}").json()
    newest, *others = page["dead_letters"] + rest["dead_letters"]
    assert newest["value_base64"] == "/w=="
    assert [letter["value"] for letter in others] == [f"bad {n}" for n in reversed(range(60))]


def test_a_page_of_dead_letters_is_bounded_in_bytes(http):
    send(http, b"\n".join(bytes([letter]) * 3_000_000 for letter in b"xyz"), LINES)
    page = http.get("/v1/dead-letters").json()
    assert [letter["value"][0] for letter in page["dead_letters"]] == ["z", "y"]
    (last,) = http.get(f"/v1/dead-letters?limit=1&cursor={page['next']}").json()["dead_letters"]
    assert last["value"][0] == "x"


@pytest.mark.parametrize("write", [json.dumps, lines, lambda events: lines(events, indent=1)])
def test_a_cut_emoji_spoils_no_event(league, write):
    body = write([league.game(1, note="Ana \ud83d"), league.game(2, "C", "D")])
    assert send(league.http, body).json()["accepted"] == 2
    assert len(league.ratings()) == 4
