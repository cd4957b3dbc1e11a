"""Mutates event records. Each must be taken or rejected with a reason, and never raise.

`python -m tests.fuzz.events --seconds 600 --seed 1`
"""

import argparse
import copy
import math
import time
from random import Random

import orjson

from rankwire.methods.registry import METHODS, method_class
from rankwire.ratings.league import League
from rankwire.ratings.ranking import rank
from rankwire.wire.encoding import export
from rankwire_services.log.dead_letters import dead_letters
from rankwire_services.log.messages import arrays
from rankwire_services.store import chunks
from tests.core import feeds

SEEDS = [
    *feeds.S,
    feeds.game(
        4, "D", 7, 2.5, 0, result="away", revision=3, neutral=True, season=2024, stage="cup"
    ),
    feeds.game(5, "A", "D", played_at="2024-09-05T20:20:00.5-04:00", sequence=2, status="final"),
    feeds.game(6, ["A", "Zoë"], ["B", 7], 8, 10.25, game_weight=2, note="😀"),
    feeds.game(7, "C", ["A"], status="in_progress", fraction_played=0.5, type="game"),
    feeds.contest(8, "C", (["A", "B"], 2), ("D", 2), played_at="2024-02-29 23:59:59"),
    feeds.contest(9, "A", "B") | {"sides": [{"team": "A", "score": 3}, {"team": 7, "score": 0}]},
    feeds.void(2),
    feeds.team("A", name="Reds", aliases=["D", 7], season=2024, group="east", rating=1600),
    feeds.settings(
        elo={"k": 20, "scale": 400, "margin": "nba", "regress": 0.5, "regress_to": "group"},
        massey={"window": 30, "half_life_days": 9, "ridge": 1, "carryover": 0.5, "margin_cap": 9},
        season_start="08-01",
        inactive_days=5,
        min_games=1,
    )
    | {"preset": "ncaa-classic"},
    feeds.settings(massey={"home_advantage": True, "half_life_days": 1, "window": "all"}),
    feeds.settings(methods=["skill"], stage_weights={"cup": 2}, low_score_wins=True),
    feeds.DELETE,
]
VALUES = [
    None, True, 0, -1, 1, 0.001, 1e-300, 1e6, 1e308, 2**31 - 1, -(2**31) + 1, 2**63 - 1, -(2**63),
    "", " ", "\0", "A", "\u0344" * 128, "x" * 257, "NaN", [], {}, [[]], {"elo": {}}, "game", "team",
    "0001-01-01T00:00:00+23:59", "0001-01-01", "9999-12-31T23:59:60Z", "2024-W01-1", "12-31",
]  # fmt: skip
BYTES = [b'"', b"\\", b"\\ud800", b"\xff", b"[", b"]", b"{", b"}", b",", b"e999", b"9" * 30, b"\0"]


def _any_key(random, value):
    return random.choice(list(value)) if isinstance(value, dict) else random.randrange(len(value))


def mutated_event(random):
    event = copy.deepcopy(random.choice(SEEDS))
    for _ in range(random.choice([0, 1, 1, 2])):
        inner = event
        while isinstance(inner[key := _any_key(random, inner)], dict | list) and inner[key]:
            if random.random() < 0.2:
                break
            inner = inner[key]
        inner[key] = copy.deepcopy(random.choice(VALUES))
    return event


def mutated_record(random):
    events = [mutated_event(random) for _ in range(random.randrange(1, 5))]
    record = bytearray(orjson.dumps(events if random.random() < 0.3 else events[0]))
    for _ in range(random.choice([0, 0, 0, 1, 3])):
        at = random.randrange(len(record) + 1)
        record[at : at + random.randrange(4)] = random.choice([*BYTES, random.randbytes(1), b""])
    return bytes(record)


def check(records):
    """Take the records as a service would, down to the published documents."""
    decoded = feeds.decoded(records)
    for letter in dead_letters(decoded, decoded.rejects, None, lambda _: {}):
        assert 0 < len(letter.headers["reason"]) < 4000
    for name, batch in decoded.batches.items():
        forwarded = [array for _, array in arrays(decoded.originals(batch.stamps()[:, 1]))]
        assert len(feeds.batch(forwarded, league=name)) == len(batch)
        league, copied = League(name), League(name)
        league.apply(batch)
        for packed in chunks.Packer(league.snapshot(3)).finish(0, 0):
            copied.restore(chunks.unpack(packed))
        copied.settle()
        assert feeds.ratings(copied) == feeds.ratings(league)
        assert feeds.decoded(b"".join(export(league)).splitlines()).rejects == []
        for method in METHODS:
            if not method_class(method)(league.settings.of(method)).supports(league.history):
                continue
            assert all(math.isfinite(entry["rating"]) for entry in rank(league, method).entries())


def run(seed, keep_going):
    random, count = Random(seed), 0
    while keep_going(count):
        # Few, too: a column is read another way when all of its values are alike.
        records = [mutated_record(random) for _ in range(random.choice([1, 1, 2, 20]))]
        try:
            check(records)
        except Exception as error:
            error.add_note(f"The records: {records}")
            raise
        count += len(records)
    return count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds
    print(f"{run(arguments.seed, lambda _: time.monotonic() < deadline):,} records, no fault")
