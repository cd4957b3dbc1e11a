"""Small invented files, each of which stands for a kind of fault met in people's own."""

import csv
import gzip
import io
import json
from pathlib import Path

import pytest

import rankwire
from rankwire.errors import RankwireError
from tests.readers.samples import events, reading_of

CASES = Path(__file__).with_name("cases")

# For each file: how many games are rated, and some teams' wins, draws and losses.
RECORDS = {
    "team-named-tba.csv": (4, {"TBA": "3-0-0"}),
    "three-players.csv": (1, {"Cho": "1-0-0", "Ana": "0-0-1", "Ben": "0-0-1"}),
    "four-players-one-score.csv": (1, {"Ana": "1-0-0", "Ben": "1-0-0", "Dev": "0-0-1"}),
    "pairs-in-one-cell.csv": (3, {"Ben": "3-0-0", "Ana": "2-0-1", "Cho": "0-0-3", "Dev": "1-0-2"}),
    "extra-time.json": (2, {"Ash": "1-0-0", "Oak": "1-0-0"}),
    "footballdata-v4-shootout.json": (1, {"Ash": "1-0-0"}),
    "level-with-result.csv": (2, {"Ash": "1-0-0", "Oak": "0-0-1"}),
    "pgn-double-forfeit.pgn": (1, {"Ana": "1-0-0", "Cho": None}),
    "final-listed-first.csv": (6, {"Ana": "2-0-1"}),
    "trailing-nul.json": (2, {"Ash": "2-0-0"}),
    "tennis-retired.csv": (3, {"Ana": "2-0-0", "Cho": "1-0-1"}),
    "set-scores.csv": (2, {"Ana": "1-0-0", "Ben": "1-0-1"}),
    "odd-times.csv": (3, {"Elm": "2-0-0"}),
    "dq-score.csv": (1, {"Ana": "1-0-0", "Cho": None}),
    "pgn-bye.pgn": (1, {"Ben": "0-0-1", "Cho": None}),
    "scorer-lists.json": (2, {"Elm": "1-1-0"}),
    "footballdata-v2.json": (1, {"Elm": "1-0-0"}),
    "api-football.json": (1, {"Elm": "1-0-0"}),
    "lichess.ndjson": (3, {"Ana": "2-1-0"}),
    "arena.jsonl": (4, {"alpha": "2-1-0"}),
    "left-right-votes.csv": (4, {"alpha": "2-0-1"}),
    "red-blue.csv": (2, {"Ana": "1-0-0", "Cho": "1-0-0"}),
    "won-def.csv": (2, {"Cho": "1-0-0"}),
    "headers-pt.csv": (2, {"Ash": "1-0-0"}),
    "headers-de-sets.csv": (2, {"Ana": "1-0-0", "Cho": "1-0-0"}),
    "row-per-team.csv": (2, {"Ash": "1-0-0", "Oak": "1-0-0"}),
    "doubles.csv": (2, {"Ana": "2-0-0", "Ben": "2-0-0"}),
    "races.csv": (2, {"Ana": "1-0-1", "Cho": "1-0-1"}),
    "ampersand-in-a-name.csv": (2, {"Brighton & Hove": "1-0-0", "Ash": "1-0-1", "Elm": "0-0-1"}),
    "pgn-rematch.pgn": (2, {"Ana": "2-0-0"}),
}
# One field of each game, in the order of the rows.
FIELDS = [
    ("extra-time.json", "home_score", [3, 0]),
    ("footballdata-v4-shootout.json", "home_score", [1]),
    ("footballdata-v2.json", "away_score", [3]),
    ("api-football.json", "away_score", [2]),
    ("set-scores.csv", "home_score", [2, 3]),
    ("set-scores.csv", "away_score", [1, 1]),
    ("pgn-double-forfeit.pgn", "status", [None, "forfeit"]),
    ("tennis-retired.csv", "status", [None, None, None, "forfeit"]),
    ("dq-score.csv", "status", [None, "forfeit", "forfeit", "forfeit"]),
    ("dq-score.csv", "result", [None, "home", "away", None]),
    (
        "odd-times.csv",
        "played_at",
        [f"2023-08-{at}:00Z" for at in ("11T00:00", "12T00:00", "13T19:45")],
    ),
    ("headers-pt.csv", "played_at", ["2024-04-14T00:00:00Z", "2024-04-21T00:00:00Z"]),
    ("lichess.ndjson", "played_at", [f"2023-11-14T22:{at}Z" for at in ("28:20", "21:40", "13:20")]),
]


def read_case(name):
    return reading_of((CASES / name).read_bytes())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", RECORDS)
def test_each_case_is_read_right_with_no_options(name):
    count, expected = RECORDS[name]
    table = rankwire.rate(CASES / name).to_polars().iter_rows(named=True)
    records = {row["team"]: "{wins}-{draws}-{losses}".format(**row) for row in table}
    assert {team: records.get(team) for team in expected} == expected
    assert sum("status" not in game for game in events(read_case(name))) == count


@pytest.mark.parametrize(("name", "field", "expected"), FIELDS)
def test_scores_statuses_and_dates_are_the_files_own(name, field, expected):
    assert [game.get(field) for game in events(read_case(name))] == expected


@pytest.mark.parametrize(
    ("name", "method", "expected"),
    [
        ("extra-time.json", "elo", {"Ash": 1516, "Oak": 1515.2637}),
        ("footballdata-v4-shootout.json", "massey", {"Ash": 0, "Elm": 0}),
        ("pgn-double-forfeit.pgn", "elo", {"Ana": 1516}),
        ("final-listed-first.csv", "elo", {"Ana": 1513.8035}),
    ],
)
def test_the_ratings_are_those_worked_out_beforehand(name, method, expected):
    ratings = rankwire.rate(CASES / name).ratings(method)
    assert {team: ratings[team] for team in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "notice"),
    [
        ("four-players-one-score.csv", "Player 1+Player 2 are taken to have played Player 3+"),
        ("level-with-result.csv", "its 0 is a loss"),
        ("odd-times.csv", 'Time is "20", not a time'),
    ],
)
def test_what_had_to_be_assumed_is_said(name, notice):
    assert notice in "".join(read_case(name).notices)


def test_a_rematch_is_not_called_a_repeat():
    assert not read_case("pgn-rematch.pgn").notices


def test_one_who_is_not_classified_is_last():
    assert events(read_case("races.csv"))[0]["sides"][-1] == {"team": "Cho", "place": 3}


def test_a_format_that_is_not_read_is_called_that():
    with pytest.raises(RankwireError, match=r"Football\.TXT, a format that is not read"):
        read_case("football-txt.txt")


def test_no_case_is_left_out():
    assert {path.name for path in CASES.iterdir()} == {*RECORDS, "football-txt.txt"}


def saved_again(name, text):
    """The file with other encodings, line ends and delimiters, several at a time."""
    texts = [text] * 3
    if name.endswith(".json"):
        texts[0] = json.dumps(json.loads(text), indent=2)
    for number, delimiter in enumerate(";\t|" if name.endswith(".csv") else ""):
        quoting, buffer = (csv.QUOTE_MINIMAL, csv.QUOTE_ALL)[number % 2], io.StringIO()
        writer = csv.writer(buffer, delimiter=delimiter, quoting=quoting, lineterminator="\n")
        writer.writerows(csv.reader(io.StringIO(text)))
        texts[number] = buffer.getvalue()
    yield texts[0].replace("\n", "\r\n").encode("cp1252")
    yield texts[1].replace("\n", "\r\n").encode("utf-16")
    yield gzip.compress(texts[2].replace("\n", "\r").encode("utf-8-sig"))


@pytest.mark.parametrize("name", RECORDS)
def test_a_file_saved_again_in_another_way_reads_the_same(name):
    text = (CASES / name).read_text().replace("Ana", "Inés").replace("Ash", "Köln")
    expected = events(reading_of(text))
    for content in saved_again(name, text):
        reading = reading_of(content)
        assert not reading.problems and events(reading) == expected
