"""Loads, or on the first run compiles, the kernels, so that no user's event waits for that."""

import orjson

from rankwire.decoding import decode_at
from rankwire.ratings.league import League
from rankwire.ratings.ranking import METHODS, rank


def warm_up() -> None:
    game = {"league": "a", "played_at": "1970-01-01", "home": 0, "result": "home"}
    records = [orjson.dumps(game | {"game_id": n, "away": n}) for n in range(1, 20)]
    league = League()
    league.add(decode_at(records, now=0).batches["a"])
    league.changes()
    for method in METHODS:
        rank(league, method).document()
