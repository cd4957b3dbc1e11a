"""Tables as people save them give the same games, or an error that names the cause."""

import csv
import gzip
import io
import random
import re
from collections import Counter
from datetime import date, datetime
from itertools import pairwise

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from rankwire.columns import blocks
from rankwire.errors import RankwireError
from rankwire.ids import team_id
from rankwire.league.events import LeagueEvent
from rankwire.ratings.league import League
from rankwire.ratings.ranking import rank
from rankwire.readers import Draft, ReadOptions, read
from rankwire.readers.formats.sources import Source
from rankwire.readers.tables.spelling import folded, tidied
from rankwire.wire.encoding import export
from tests.readers.samples import (
    CSV,
    GAMES,
    events,
    events_of,
    frame,
    games,
    problems,
    reading_of,
    written,
)

HEADER, *ROWS = CSV.splitlines()
SAVED = {
    "semicolons": CSV.replace(",", ";"),
    "tabs": CSV.replace(",", "\t"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "bom": CSV.encode("utf-8-sig"),
    "cp1252": CSV.encode("cp1252"),
    "utf-16": CSV.encode("utf-16"),
    "gzip": gzip.compress(CSV.encode(), mtime=0),  # Its bytes appear in a test's name.
    "title": 'sep=,\n"Results, 2024"\n\n' + CSV,
    "empty rows": CSV.replace("\n", "\n\n,,,,\n"),
    "repeated header": "\n".join([HEADER, ROWS[0], "Playoffs", HEADER, *ROWS[1:], "Total,,,5,7"]),
    "padded": CSV.replace(",", " ,\u00a0 "),
    "quoted": re.sub("([^,\n]+)", r'"\1"', CSV),
    "padded quotes": re.sub("([^,\n]+)", r' "\1" ', CSV),
    "floats": re.sub(r",(\d)\b", r",\1.0", CSV),
    "newest first": "\n".join([HEADER, *ROWS[::-1]]),
    "markdown": "|" + "|\n|".join([HEADER, "---,---,---,---,---", *ROWS]).replace(",", "|") + "|",
    "other names": CSV.replace(HEADER, "Match Date (UTC),HOME TEAM,Visitor,Score (Home),away_pts"),
    "one score": re.sub(r"(\d),(\d)\n", r"\1–\2\n", CSV).replace("home_score,away_score", "Score"),
    "json": frame().write_json(),
    "json lines": frame().write_ndjson(),
    "wrapped json": f'{{"name": "cup", "matches": {frame().write_json()}}}',
    "parquet": written(frame().write_parquet),
    "xlsx": written(lambda file: frame().write_excel(file, position="B3")),
}


@pytest.mark.parametrize("form", SAVED)
def test_any_way_of_saving_gives_the_same_events(form):
    found = events_of(SAVED[form])
    assert games(found) == GAMES
    assert sorted(found, key=str) == sorted(events_of(CSV), key=str)


def test_a_frame_may_have_columns_of_any_type():
    table = pl.DataFrame({
        "date": pl.Series([datetime(2024, 1, 1, 9)]).dt.replace_time_zone("Asia/Tokyo"),
        "home": [7.0], "away": pl.Series(["B"], dtype=pl.Categorical), "neutral": [True],
        "home_score": [2.5], "away_score": [1],
    })  # fmt: skip
    assert events(Draft.of_frame(table, ReadOptions()).finished()) == [{
        "league": "x", "game_id": "2024-01-01:7:b:1", "played_at": "2024-01-01T00:00:00Z",
        "home": "7", "away": "B", "home_score": 2.5, "away_score": 1, "neutral": True,
    }]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("white,black,result\nA,B,1/2-1/2", {"home_score": 0.5, "away_score": 0.5}),
        ("white,black,result\nA,B,*", {"status": "scheduled"}),
        ("white,black,result\nA,B,+/-", {"result": "home", "status": "forfeit"}),
        ("home,away,result\nA,B,H", {"result": "home"}),
        ("home,away,result\nA,B,2", {"result": "away"}),
        ("team1,team2,result\nX,Y,A", {"result": "away"}),
        ("Team A,Team B,Winner\nX,Y,A", {"result": "home"}),
        ("Team A,Team B,Winner\nX,Y,Team B", {"result": "away"}),
        ("home,away,venue,result\nX,Y,Away,D", {"result": "draw"}),
        ("home,away,score,home_win\nA,B,1-1,0", {"home_score": 1, "away_score": 1}),
        ("home,away,score,result\nA,B,3-1,2", {"home_score": 3, "away_score": 1}),
        ("player1,player2,winner\nA,B,a", {"result": "home"}),
        ("home,away,score,winner\nA,B,1-1,B", {"home_score": 1, "away_score": 1, "result": "away"}),
        ("home,away,score\nA,B,1-1 (4-3 pens)",
         {"home_score": 1, "away_score": 1, "result": "home"}),
        ("home,away,score\nA,B,postponed", {"status": "scheduled"}),
        ("home,away,score,status\nA,B,0-0,Postponed", {"status": "scheduled"}),
        ("home,away,score,status\nA,B,,Cancelled", {"status": "void"}),
        ("home,away,home_score,away_score\nA,B,,", {"status": "scheduled"}),
        ("home;away;home_score;away_score\nA;B;2,5;1½", {"home_score": 2.5, "away_score": 1.5}),
        ("Visitor,PTS,Home,PTS\nB,1,A,2", {"home_score": 2, "away_score": 1}),
        ("winner,loser\nB,A", {"result": "away", "neutral": True}),
        ("winner,loser,score\nA,B,6-4 3-6 7-6(2)",
         {"home_score": 2, "away_score": 1, "neutral": True}),
        ("winner,,loser,ptsw,ptsl\nB,@,A,3,1", {"home_score": 1, "away_score": 3}),
        ("home,away,result,season,neutral\nA,B,D,2023/24,Y",
         {"result": "draw", "season": 2023, "neutral": True}),
    ],
)  # fmt: skip
def test_an_outcome_is_read_however_it_is_written(text, expected):
    (event,) = events_of(text)
    assert event["home"] in "AX" and event["away"] in "BY"
    assert {name: event[name] for name in list(event)[5:]} == expected


@pytest.mark.parametrize(
    ("written_as", "expected"),
    [
        *((day, "2024-09-25T00:00") for day in (
            "25/09/2024", "9/25/2024", "25.09.2024", "2024/9/25", "20240925", "25 Sept 2024",
            "Wed, September 25th, 2024", "25-Sep-24", "45560", "2024-09-25 00:00:00",
        )),
        *((time, "2024-09-25T20:30") for time in (
            "2024-09-25T16:30:00-04:00", "2024-09-25T20:30Z", "9/25/2024 8:30 PM", "1727296200",
            "1727296200000", "25/09/2024 22:30 CEST", "Sep 25, 2024 at 8:30pm",
        )),
        ("1872-11-30", "1872-11-30T00:00"),
        ("12/31/66 12:05 AM", "1966-12-31T00:05"),
    ],
)  # fmt: skip
def test_a_date_is_read_however_it_is_written(written_as, expected):
    (event,) = events_of(f"date;home;away;result\n{written_as};A;B;H")
    assert event["played_at"] == f"{expected}:00Z"


def dated(*days):
    return "date,home,away,score\n" + "".join(f"{day},A,B,1-0\n" for day in days)


def test_one_date_settles_the_order_of_all():
    assert games(events_of(dated("01/02/2024", "13/02/2024")))[0][0] == "2024-02-01"
    assert games(events_of(dated("01/02/2024", "02/13/2024")))[0][0] == "2024-01-02"
    assert games(events_of(dated("01/02/2024"), date_order="mdy"))[0][0] == "2024-01-02"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (dated("01/02/2024", "03/02/2024"), 'line 2: date is "01/02/2024".*--date-order dmy or'),
        (dated("24-09-05", "24-09-20"), "--date-order ymd"),
        (dated("13/02/2024", "02/14/2024"), "not all written one way.*line 2.*line 3"),
        ("Host,Rival,score\nA,B,1-0", 'columns are "Host", "Rival", "score".*--column home=NAME'),
        ("home,away,for,against\nA,B,1,0", "--column home_score=NAME"),
        ("home,away,score,score,score\nA,B,1-0,2-0,3-0", "--column score=3"),
        ("home,away,score\nA,B,1-0\naway,home,score\nA,B,1-0", "line 3 is a header"),
        ("id,home,away,score\n1,A,B,1-0\n1,C,D,1-0", "line 2 and a.csv line 3.*--column id="),
        ("player1,player2,winner\nA,B,0", "either team or a draw"),
        ("", "empty"),
        (HEADER, "no games"),
        (bytes(range(256)), "binary"),
        (SAVED["gzip"][:-9], "cut short"),
        (SAVED["xlsx"][:-99], "cut short"),
        (SAVED["parquet"][:-9], "cut short"),
        (SAVED["json"][:-9], "cut short"),
        ("[" * 1_000_000, "nested too deeply"),
        ("<!DOCTYPE html>", "web page"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unclear_file_gets_one_line_that_names_the_cause(content, message):
    with pytest.raises(RankwireError, match=message) as raised:
        reading_of(content)
    assert str(raised.value).startswith("a.csv") and "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-03-02,A,B,3-1,2", 'home_score is "3-1", not a number'),
        ("2024-03-02,A,B,-1,2", 'home_score is "-1"'),
        ("2024-03-02,A,B,3", "both scores or neither"),
        ("2024-02-30,A,B,1,2", 'date is "2024-02-30"'),
        ("2024-03-0", 'date is "2024-03-0"'),
        ("2924-03-02,A,B,1,2", "in the future"),
        ("2024-03-02,,B,1,2", "home is blank"),
        ("2024-03-02,A,a,1,2", "the same team"),
        ("2024-03-02,A,B,1,5,2", '"2" stands past the last column'),
        ('2024-03-02,"A,B,1,2', "a quote is opened and not closed"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_on(row, message):
    reading = reading_of("\n".join(["Title", HEADER, "", ROWS[0], row, *ROWS[1:]]))
    assert re.fullmatch(f"a.csv line 5: .*{message}.*", problems(reading))
    assert games(events(reading)) == GAMES


def test_lines_are_counted_through_a_cell_of_several():
    text = 'home,away,score,note\nA,B,1-0,"two\nlines"\nA,B,oops,\n'
    assert problems(reading_of(text)).startswith('a.csv line 4: score is "oops"')


def test_a_result_that_contradicts_the_score_is_a_bad_row():
    assert "but the score is 2-1" in problems(reading_of("home,away,score,result\nX,Y,2-1,A"))


def test_repeats_of_a_fault_are_summed_up():
    told = problems(reading_of(CSV + "2024-03-15,A,B,one,2\n" * 1000))
    assert told.count("\n") == 5 and told.endswith("and 995 more like that.")


def test_a_bad_file_does_not_stop_the_good_ones():
    reading = reading_of("", CSV)
    assert problems(reading) == "a.csv: it is empty." and games(events(reading)) == GAMES


def test_columns_can_be_named_or_numbered():
    renamed = CSV.replace("home,away", "Host,Rival")
    assert games(events_of(renamed, columns={"home": "host", "away": "Rival"})) == GAMES
    numbers = dict(zip(HEADER.split(","), "12345", strict=True))
    for text in (renamed, "\n".join(ROWS)):
        assert games(events_of(text, columns=numbers)) == GAMES


def test_names_that_differ_in_case_or_spacing_are_one_team_across_files():
    reading = reading_of(CSV, "date,home,away,score\n2024-04-01,ANN  LEE,Jose\u0301,1-0")
    assert games(events(reading))[-1] == ("2024-04-01", "Ann Lee", "José", 1, 0)
    assert '"Ann Lee" = "ANN LEE"' in reading.notices[0]


def test_files_without_dates_are_rated_in_row_order_and_lose_no_meeting():
    found = events_of("home,away,score\nB,A,1-0\nA,B,2-0", "home,away,score\nA,B,3-0")
    assert [game[3] for game in games(found)] == [1, 2, 3]
    assert len({event["game_id"] for event in found}) == 3


def test_a_goalless_game_among_high_scores_is_pointed_out():
    text = "home,away,score\nA,B,30-20\nB,C,0-0\nC,A,14-7"
    assert "1 game ended 0–0 (line 3)" in reading_of(text).notices[0]
    assert events_of(text, unplayed_zeros=True)[1]["status"] == "scheduled"
    assert not reading_of(CSV + "2024-03-15,A,B,0,0").notices


def test_one_game_under_two_ids_is_reported():
    text = "id,date,home,away,score\n7,2024-01-01,A,B,2-1\n8,2024-01-01,B,A,1-2"
    assert 'lines 2 and 3 (ids "7" and "8")' in reading_of(text).notices[0]


def test_a_conference_is_a_team_event_when_it_changes():
    rows = "\n".join(f"{year},A,B,1-0,{c},z" for year, c in ((2021, "x"), (2022, "x"), (2023, "y")))
    found = events_of(f"season,home,away,score,home_conference,away_conference\n{rows}")
    groups = [(each["team"], each["season"], each["group"]) for each in found if "team" in each]
    assert groups == [("A", 2021, "x"), ("A", 2023, "y"), ("B", 2021, "z")]


def test_a_workbook_is_read_from_the_one_sheet_that_holds_games():
    def book(*names):
        buffer = io.BytesIO()
        with xlsxwriter.Workbook(buffer) as workbook:
            workbook.add_worksheet("Notes").write(0, 0, "Rules")
            for name in names:
                frame().write_excel(workbook, name)
        return buffer.getvalue()

    assert games(events_of(book("Spring"))) == GAMES
    assert games(events_of(book("Spring", "Fall"), sheet="Fall")) == GAMES
    with pytest.raises(RankwireError, match=r'"Spring", "Fall" all hold games.*--sheet'):
        reading_of(book("Spring", "Fall"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(RankwireError, match=r"nope\.csv: no such file"):
        read(tmp_path / "nope.csv")


TEAMS = st.permutations(["A", "b:c", 'The "B", FC', "Ž" * 120]).map(lambda teams: teams[:2])


@settings(max_examples=40)
@given(st.lists(st.tuples(st.dates(date(1969, 12, 30), date(1970, 1, 2)), TEAMS), min_size=2))
def test_ids_and_sequences_match_a_plain_count(rows):
    days = [day for day, _ in rows]
    steps = Counter((b > a) - (b < a) for a, b in pairwise(days))
    text = io.StringIO()
    csv.writer(text).writerows([HEADER.split(","), *((day, *pair, 1, 0) for day, pair in rows)])
    found = events_of(text.getvalue())
    assert len({event["game_id"] for event in found}) == len(rows)
    seen = Counter()
    for (day, pair), event in list(zip(rows, found, strict=True))[
        :: -1 if steps[-1] > steps[1] else 1
    ]:
        assert [event["home"], event["away"], event.get("sequence", 0)] == [*pair, seen[day]]
        seen.update([day, (day, frozenset(pair))])
        assert re.fullmatch(f"{day}:.*:{seen[day, frozenset(pair)]}", event["game_id"])


@pytest.mark.parametrize("seed", range(6))
def test_elo_without_a_ledger_is_the_same_to_the_bit(seed, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 16)
    pick = random.Random(seed).choice
    days = [pick([f"202{n % 4}-0{pick('159')}-01"] * 9 + ["2999-01-01", "x"]) for n in range(200)]
    rows = [
        f"{day},{pick('ABCDE')},{pick('ABCDE')},{pick(['2-0', '1-1', '0-3', '', 'x'])},"
        f"{pick('YN')},{pick('pq')},{pick('pq')}\n"
        for day in (days, sorted(days), sorted(days)[::-1])[seed % 3]
    ]
    files = [Source("a", f"date,home,away,score,neutral,h_conf,a_conf\n{''.join(rows)}".encode())]
    elo = {"home_advantage": 60, "margin": "goals", "regress": 0.3, "regress_to": "group"}
    event = LeagueEvent("x", settings={"elo": elo, "season_start": "07-01"})
    told, expected = (
        Draft.of_files(files, ReadOptions()).start(quick := League(), event),
        read(files),
    )
    expected.configure(event)
    whole = expected.add_to(League())
    assert not told.batches, "It built no ledger."
    assert (told.summaries, told.problems) == (expected.summaries, expected.problems)
    for before in (None, 1_660_000_000_000_000):
        assert rank(quick, before=before).document() == rank(whole, before=before).document()
    assert list(export(quick)) == list(export(whole))


def test_a_word_processors_punctuation_makes_no_new_team_stage_or_id():
    header = "id,home,away,score,stage\n"
    found = events_of(f"{header}1,Nott'm,St,1-0,Cup\n2,Nott'm,St,1-0,Cup\n3.0,Nott’m,St.,1-0,cup")
    assert [found[2][name] for name in ("game_id", "home", "away", "stage")] == [
        "3", "Nott'm", "St", "Cup",
    ]  # fmt: skip


def test_a_json_object_that_is_no_game_is_named():
    reading = reading_of(SAVED["json lines"] + '{"team1": "A", "note": "late"}')
    assert problems(reading) == "a.csv line 4: home and away are missing."
    assert games(events(reading)) == GAMES


@pytest.mark.parametrize(
    ("team", "encoding", "options"),
    [("Спартак", "cp1251", {}), ("Łódź", "cp1250", {"encoding": "cp1250"})],
)
def test_other_windows_encodings_keep_their_letters(team, encoding, options):
    rows = "".join(f"{team},{team} {number},1-0\n" for number in range(10))
    found = events_of(f"home,away,score\n{rows}".encode(encoding), **options)
    assert found[0]["home"] == team


def test_a_tidied_name_is_already_a_team_id():
    spaces = [chr(code) for code in range(0x3001) if chr(code).isspace()]
    names = [f"{space}e\u200b\u0301{space}" for space in spaces]
    assert set(tidied(pl.Series(names))) == {team_id("e\u0301")}


def test_quotes_are_read_as_people_type_them_and_lines_keep_their_numbers():
    rows = [
        '"Lee, Ann" , 5" Nail,1,0,"two',
        "",
        'lines"',
        "",
        '"Ace" Bo,Cy "C" Day,2,0,',
        "A,B,x,1,",
    ]
    reading = reading_of("\n".join(["home,away,home_score,away_score,note", *rows]))
    names = [(event["home"], event["away"]) for event in events(reading)]
    assert names == [("Lee, Ann", '5" Nail'), ("Ace Bo", 'Cy "C" Day')]
    assert "line 7" in problems(reading)


@given(st.text("aB1 .-'_", max_size=6))
def test_a_name_is_tidied_and_compared_alike_whatever_names_stand_beside_it(name):
    for form in (tidied, folded):
        assert form(pl.Series([name]))[0] == form(pl.Series([name, "É"]))[0]
