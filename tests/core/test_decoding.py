"""Each record is judged alone, and a bad one says why."""

import json
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankwire.columns import json_text
from rankwire.columns.times import BAD_TIME, NO_TIME, parse_time, parse_times
from rankwire.league import ledger
from rankwire.limits import MAX_DEPTH, MAX_RECORD_BYTES
from rankwire.ratings.league import League
from rankwire_services.log.messages import arrays
from tests.core.feeds import (
    DELETE,
    NOW_MS,
    S,
    batch,
    contest,
    decoded,
    game,
    ratings,
    settings,
    team,
)
from tests.fuzz import events as fuzz

GOOD = game(1, "A", "B")
RACE = contest(1, "A", "B", "C")


def without(*names):
    return {name: value for name, value in GOOD.items() if name not in names}


def nested(depth):
    return orjson.dumps(GOOD)[:-1] + b',"x":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


def in_hours(hours):
    return datetime.fromtimestamp(NOW_MS / 1000 + hours * 3600, UTC).isoformat()


BAD = [
    (GOOD | {"home_score": 1e308}, "home_score must be a number from 0 to 1,000,000"),
    (GOOD | {"away_score": -1}, "away_score must be a number from 0"),
    (GOOD | {"home_score": "NaN"}, "home_score"),
    (GOOD | {"home_score": True}, "home_score"),
    (GOOD | {"away": " A"}, "the same team"),
    (GOOD | {"home": " "}, "home is missing"),
    (GOOD | {"home": "x" * 257}, "256 bytes"),
    (GOOD | {"game_id": ""}, "game_id"),
    (GOOD | {"league": "NFL"}, "a-z 0-9"),
    (GOOD | {"league": "x\n"}, "a-z 0-9"),
    (GOOD | {"played_at": "5/9/2024"}, "played_at is not RFC 3339"),
    (GOOD | {"played_at": "2023-02-29"}, "played_at is not RFC 3339"),
    (GOOD | {"played_at": in_hours(49)}, "48 hours"),
    (GOOD | {"revision": 2**63}, "revision"),
    (GOOD | {"season": 2**31}, "season"),
    (GOOD | {"status": "done"}, "status`; it must be one of scheduled"),
    (GOOD | {"type": "match"}, "type"),
    (without("league"), "league"),
    (without("played_at"), "played_at is missing"),
    (without("away_score"), "needs home_score and away_score"),
    (without("home_score", "away_score"), "or a result"),
    (GOOD | {"home": ["A", "C"], "away": ["C", "D"]}, 'a player stands twice in the game: "C"'),
    (GOOD | {"home": ["A", " A"]}, "a player stands twice"),
    (GOOD | {"home": []}, "home is missing or empty"),
    (GOOD | {"home": ["A", ""]}, "a player's id is empty"),
    (GOOD | {"home": list(range(101))}, "at most 100 players"),
    (GOOD | {"home": ["A", None]}, "home[1]"),
    (GOOD | {"game_weight": 0}, "game_weight must be a number above 0, up to 100"),
    (GOOD | {"status": "in_progress", "fraction_played": 1.5}, "fraction_played must be"),
    (GOOD | {"sides": RACE["sides"]}, "may not have home, away"),
    (RACE | {"home": ["A", "B"]}, "may not have home, away"),
    (RACE | {"result": "home"}, "their scores or a result"),
    (contest(1, "A"), "2 to 5,000 sides"),
    (contest(1, *range(5001)), "2 to 5,000 sides"),
    (contest(1, *(f"{n:0200}" for n in range(3000))), "500,000 bytes"),
    (contest(1, "A", "B", ("C", None)), "a place on every side"),
    (contest(1, "A", "B", ["C", "A"]), 'stands twice in the game: "A"'),
    (RACE | {"sides": [{"team": t, "score": -1} for t in "ABC"]}, "a side's score must be"),
    (RACE | {"sides": [{"place": 1}, {"place": 2}]}, "missing required field `team`"),
    (settings(methods=["elo", "glicko"]), "each is one of bradley-terry, elo, massey"),
    (team(""), "team must be"),
    (team("A", rating=1e300), "rating"),
    (settings(elo={"kk": 1}), 'Did you mean "elo.k"'),
    ({"type": "delete", "league": "*"}, "a-z 0-9"),
    (DELETE | {"team": "p1"}, "may not carry team. To take out one game, send"),
    (DELETE | {"game_id": 1, "name": None}, "may not carry game_id, name"),
    (orjson.dumps(GOOD).replace(b'"A"', rb'"A\ud83d"'), "half of a surrogate pair"),
    (nested(5000), "nested over"),
    (7, "Expected `object`"),
    (nested(MAX_DEPTH + 1), "nested over"),
]


@pytest.mark.parametrize(("event", "reason"), BAD, ids=lambda value: str(value)[-30:])
def test_a_bad_event_is_rejected_with_its_reason_and_the_rest_go_on(event, reason):
    raw = event if isinstance(event, bytes) else orjson.dumps(event)
    array = b"[%b, %b ,%b]" % (orjson.dumps(S[1]), raw, orjson.dumps(S[2]))
    result = decoded([S[0], raw, array])
    assert [(each.record, each.index) for each in result.rejects] == [(1, None), (2, 1)]
    assert all(reason in each.reason for each in result.rejects)
    assert [result.original(each) for each in result.rejects] == [raw, raw]
    assert {league: len(events) for league, events in result.batches.items()} == {"x": 3}


@pytest.mark.parametrize(
    "record", [b"", b"{", b"\xff\xfe", b'{"league":"\xff"}', b"[1,", b"[" * 100_000, b"{} {}"]
)
def test_a_record_that_is_not_json_is_rejected_whole(record):
    result = decoded([record, GOOD])
    assert [(each.record, each.index) for each in result.rejects] == [(0, None)]
    assert len(result.batches["x"]) == 1


def test_broken_records_do_not_fuse_into_a_valid_one():
    head, tail = orjson.dumps(GOOD).split(b",", 1)
    assert len(decoded([head, tail]).rejects) == 2


@pytest.mark.parametrize(
    "event",
    [
        GOOD | {"played_at": in_hours(47)},
        GOOD | {"played_at": in_hours(5000), "status": "scheduled"},
        GOOD | {"revision": NOW_MS, "home_score": 0.5, "extra": {"any": ["[{" * 500]}},
        GOOD | dict.fromkeys(["result", "status", "revision", "neutral", "season", "stage"]),
        without("home_score", "away_score") | {"result": "draw"},
        {"league": "x", "game_id": 1, "status": "void"},
        nested(MAX_DEPTH),
        orjson.dumps(GOOD)[:-1] + rb',"note":"Ana \ud83d \\ud83d \ude00 \ud83d\ude00"}',
    ],
    ids=range(8),
)
def test_events_at_the_edge_of_the_rules_are_taken(event):
    assert len(batch([event, [], b"[%b]" % (event if type(event) is bytes else b"")])) >= 1


@given(
    st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1)),
    st.integers(-1439, 1439).map(lambda minutes: timezone(timedelta(minutes=minutes))),
)
def test_a_time_means_the_same_however_it_is_written_and_whatever_stands_beside_it(moment, zone):
    def micros(value):
        return (value.replace(tzinfo=UTC) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(0, 0, 1)

    whole, day = moment.replace(microsecond=0), datetime(moment.year, moment.month, moment.day)
    spellings = {
        moment.replace(tzinfo=UTC).astimezone(zone).isoformat(): micros(moment),
        moment.isoformat(): micros(moment),
        moment.isoformat(" ") + "z": micros(moment),
        moment.isoformat(timespec="microseconds") + "499Z": micros(moment),
        whole.isoformat() + "Z": micros(whole),
        moment.date().isoformat(): micros(day),
    }
    for text, expected in spellings.items():
        assert parse_time(text) == expected
        for count in (1, 300):
            assert parse_times([text] * count).tolist() == [expected] * count
    mixed = parse_times([*spellings, None, "soon"] * 50).tolist()
    assert mixed == [*spellings.values(), NO_TIME, BAD_TIME] * 50


@pytest.mark.parametrize("text", ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-01:00"])
def test_a_time_that_its_zone_puts_out_of_range_is_rejected(text):
    result = decoded([GOOD | {"played_at": at} for at in (text, "2024-01-01T00:00:00Z")])
    assert [(each.record, "played_at is not" in each.reason) for each in result.rejects] == [(0, 1)]


def test_a_leap_second_is_the_next_minutes_first():
    assert parse_time("2016-12-31T23:59:60Z") == parse_time("2017-01-01")


def test_arrays_fit_a_record_whatever_their_events_carry():
    events = [game(n, "A", "B", note="x" * 90_000) for n in range(30)]
    events.append(game(30, " " * 2_000_000 + "C", "B", note="x" * 2_000_000))
    packed = [array for _, array in arrays(list(map(orjson.dumps, events)))]
    assert max(map(len, packed)) <= MAX_RECORD_BYTES
    league = League("x")
    league.apply(batch(packed))
    assert (len(league.plays), sorted(ratings(league))) == (31, ["A", "B", "C"])


def test_past_a_leagues_limits_only_what_is_new_is_refused(monkeypatch):
    monkeypatch.setattr(ledger, "MAX_GAMES", 3)
    monkeypatch.setattr(ledger, "MAX_TEAMS", 3)
    league = League("x")
    league.apply(batch(S[:2]))
    events = [game(8, "A", "D"), S[2], game(9, "A", "B"), game(1, "B", "A")]
    outcomes = league.apply(batch(events, range(2, 6))).outcomes
    assert [ledger.OUTCOMES[o] for o in outcomes] == [
        "rejected",
        "applied",
        "rejected",
        "corrected",
    ]


def test_mutated_records_are_taken_or_rejected_and_never_raise():
    assert fuzz.run(seed=1, keep_going=lambda count: count < 10_000) >= 10_000


def test_half_a_surrogate_pair_in_an_unread_field_changes_nothing():
    events = [game(1, "A", "B", note="Ana \ud83d"), team("A", name="😀", note="\ude00"), S[1]]
    result = decoded([json.dumps(events).encode()])
    assert not result.rejects and result.batches["x"].directives[0][1].name == "😀"
    kept = result.originals(np.sort(result.batches["x"].stamps()[:, 1]))
    assert [json.loads(bytes(each)) for each in kept] == events


JSON = st.recursive(
    st.none() | st.integers() | st.text('a",[{\\\ud83d\ude00'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("]},"), inner),
    max_leaves=8,
)


@given(st.lists(JSON), st.sampled_from([None, 1]))
def test_a_text_is_split_as_pythons_own_parser_reads_it(values, indent):
    text = json.dumps(values, indent=indent).encode()
    assert [json.loads(bytes(each)) for each in json_text.elements(text)] == json.loads(text)
    assert json_text.measure(text).events == len(values)
