"""Small files in each format, and plain views of what is read from them."""

import io

import orjson
import polars as pl

from rankwire.readers import ReadOptions, read
from rankwire.readers.formats.sources import Source
from rankwire.wire.encoding import encode

CSV = """date,home,away,home_score,away_score
2024-03-01,José,Ann Lee,3,1
2024-03-14,Ann Lee,Müller,2,2
2024-03-14,Müller,José,0,4
"""
GAMES = [
    ("2024-03-01", "José", "Ann Lee", 3, 1),
    ("2024-03-14", "Ann Lee", "Müller", 2, 2),
    ("2024-03-14", "Müller", "José", 0, 4),
]
PGN = """[Event "Club"]
[Date "2024.03.01"]
[White "Lee, Ann"]
[Black "Bo \\"Rook\\" Li"]
[Result "1-0"]

1. e4 {[White "Not a tag"]} e5 ; [Black "Nor this"]
2. Qh5 1-0

[Event "Club"]
[Date "2024.03.02"]
[White "Bo \\"Rook\\" Li"]
[Black "Lee, Ann"]
[Result "1/2-1/2"]

1. d4 1/2-1/2

[Date "2024.04.??"]
[White "Lee, Ann"]
[Black "Chen"]
[Result "*"]

*
"""
GAME_LIST = "739311,20240301,  1, -1, 30,  2,  1, 20\n739312,20240302,  2,  0, 7,  3,  0, 3\n"
EVENTS = """{"type":"league","league":"club","settings":{"elo":{"k":20}}}
{"type":"team","league":"club","team":"A","name":"Ann","aliases":["Annie"],"rating":1600}
{"league":"club","game_id":1,"played_at":"2024-03-01T10:00:00.5Z","home":"Annie","away":"B","home_score":2.5,"away_score":1,"revision":4,"neutral":true,"season":2024,"stage":"cup"}
{"league":"club","game_id":2,"played_at":"2024-03-02","home":"B","away":"C","result":"draw"}
{"league":"club","game_id":3,"status":"void"}
"""


def frame():
    return pl.read_csv(CSV.encode(), try_parse_dates=True)


def written(write):
    """The bytes that a method such as `frame().write_parquet` writes."""
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def scoreboard(name="FINAL", state="post", scores=("2", "1"), uid="s:600~", home=None, **status):
    def side(place, team, score):
        return {
            "homeAway": place,
            "team": {"id": team, "displayName": f"Team {team}"},
            "score": score,
        }

    completed = state == "post" and name.startswith(("FINAL", "FULL", "FORFEIT"))
    kind = {"name": f"STATUS_{name}", "state": state, "completed": completed}
    sides = [side("away", "2", scores[1]), side("home", "1", scores[0]) | (home or {})]
    competition = {"competitors": sides, "status": {"type": kind, **status}}
    game = {"id": "9", "uid": uid, "date": "2024-03-01T20:00Z", "competitions": [competition]}
    return orjson.dumps({"leagues": [], "events": [game]})


def reading_of(*contents, **options):
    encoded = (each.encode() if isinstance(each, str) else each for each in contents)
    sources = [Source(f"{name}.csv", data) for name, data in zip("abc", encoded, strict=False)]
    return read(sources, ReadOptions(**options))


def events(reading):
    return [orjson.loads(event) for batch in reading.batches for event in encode("x", batch)]


def events_of(*contents, **options):
    """The events of files that have no bad row."""
    reading = reading_of(*contents, **options)
    assert not reading.problems
    return events(reading)


def games(found):
    """Day, teams and scores, in the order of play."""
    found = [event for event in found if "game_id" in event]
    found.sort(key=lambda event: (event["played_at"], event.get("sequence", 0)))
    fields = ("home", "away", "home_score", "away_score")
    return [(event["played_at"][:10], *map(event.get, fields)) for event in found]


def problems(reading):
    return "\n".join(map(str, reading.problems))


def told(*contents, **options):
    """Each game in the order of play, as a line such as `A+B 3-1 C+D`, `A > B` or `A ? B void`."""
    found = [event for event in events_of(*contents, **options) if "game_id" in event]
    found.sort(key=lambda event: (event["played_at"], event.get("sequence", 0)))
    return list(map(_line, found))


def _line(game):
    def name(side):
        return "+".join(side) if isinstance(side, list) else side

    if sides := game.get("sides"):
        sides = sorted(sides, key=lambda side: side.get("place", -side.get("score", 0)))
        return " ".join(f"{name(s['team'])}:{s.get('place', s.get('score'))}" for s in sides)
    score = f"{game['home_score']}-{game['away_score']}" if "home_score" in game else ""
    result = {"home": ">", "away": "<", "draw": "=", None: ""}[game.get("result")]
    words = [name(game["home"]), score + result or "?", name(game["away"]), game.get("status", "")]
    return " ".join(words).strip()
