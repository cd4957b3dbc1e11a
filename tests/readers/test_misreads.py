"""Ordinary files that could be read in a wrong way without any error."""

import json
from contextlib import suppress

import pytest

from rankwire.errors import RankwireError
from tests.readers.samples import events_of, games, reading_of, told

A_WINS_AT_HOME = ("A", "B", 3, 1)


def game(text, **options):
    return games(events_of(text, **options))[0][1:]


@pytest.mark.parametrize(
    "text",
    [
        "Away,Home,Score1,Score2\nB,A,1,3",
        "Away,Score 1,Home,Score 2\nB,1,A,3",
        "Home,Away,Score2,Score1\nA,B,1,3",
        "Away,Home,Score,Winner\nB,A,3-1,A",
        '[{"away": "B", "home": "A", "score": "3-1"}]',
        "Team A,Team B,Home Team,Score A,Score B\nB,A,A,1,3",
        "team1,team2,home,score\nB,A,A,1-3",
        "team1,team2,home,score\nB,A,away,1-3",
        "winner,loser,home_team,score\nA,B,A,3-1",
    ],
)
def test_each_score_and_the_home_ground_go_to_the_right_team(text):
    (event,) = events_of(text)
    assert game(text) == A_WINS_AT_HOME and "neutral" not in event


def test_scores_follow_teams_that_the_user_has_turned_round():
    columns = {"home": "team2", "away": "team1"}
    assert game("team1,team2,score1,score2\nB,A,1,3", columns=columns) == A_WINS_AT_HOME


@pytest.mark.parametrize("name", ["Score", "Result"])
def test_one_score_after_the_visitor_needs_its_order_said(name):
    text = f"Visitor,Home,{name}\nB,A,1-3\nB,A,1-1 (2-4 pens)"
    with pytest.raises(RankwireError, match=f'line 2: .*--column "reversed_score={name}"'):
        reading_of(text)
    assert game(text, columns={"score": name}) == ("A", "B", 1, 3)
    assert game(text, columns={"reversed_score": name}) == A_WINS_AT_HOME
    assert events_of(text, columns={"reversed_score": name})[1]["result"] == "home"


@pytest.mark.parametrize(
    "text",
    [
        "Home,Away,Score,Home Pts,Away Pts\nA,B,3-1,2,0",
        "Home,Pts,Result,Away,Pts\nA,2,3-1,B,0",
        "Home Team,Away Team,Score,Home,Draw,Away\nA,B,3-1,2.10,3.40,3.75",
        "Home,Away,Home Sets,Away Sets,Home Points,Away Points\nA,B,3,1,88,90",
        "Winner,Loser,WPts,LPts,Wsets,Lsets\nA,B,900,4000,3,1",
        "Home,Away,Home Pts,Away Pts,Result\nA,B,3,1,1-0",
        "Home,Away,Score (HT),Score (FT)\nA,B,0-1,3-1",
        "Home,Away,Home Score (HT),Away Score (HT),Home Goals,Away Goals\nA,B,0,1,3,1",
    ],
)
def test_points_odds_and_half_time_are_not_the_score(text):
    assert game(text) == A_WINS_AT_HOME


def test_two_scores_that_differ_only_in_a_hint_need_a_choice():
    with pytest.raises(RankwireError, match="--column score=3"):
        reading_of("Home,Away,Score (tip),Score (actual)\nA,B,0-1,3-1")


def test_a_winner_with_a_level_score_is_pointed_out():
    assert "a draw: line 2" in reading_of("winner,loser,wsets,lsets\nA,B,1,1").notices[0]


def test_a_table_of_numbers_is_not_taken_for_a_massey_list():
    rows = ["1,20240301,7,1,8,2,1,900", "2,20240302,8,0,9,0,0,400", "3,20240303,9,4,7,2,0,700"]
    text = "\n".join(["id,date,home,home_score,away,away_score,overtime,crowd", *rows])
    assert game(text) == ("7", "8", 1, 2)


@pytest.mark.parametrize(("score", "result"), [("1-1 (3-4)", "away"), ("2-2 (0-1)", None)])
def test_brackets_hold_a_shoot_out_if_they_cannot_hold_half_time(score, result):
    assert events_of(f"home,away,score\nA,B,{score}")[0].get("result") == result


def test_a_walkover_among_sets_is_a_forfeit():
    found = events_of("winner,loser,score\nA,B,6-4 6-3\nA,C,W/O")
    assert [event.get("status") for event in found] == [None, "forfeit"]


def test_a_draw_flag_counts_beside_a_blank_winner():
    found = events_of("player1,player2,winner,draw\nA,B,A,no\nA,B,,yes")
    assert [event["result"] for event in found] == ["home", "draw"]


def test_a_bye_or_a_placeholder_is_not_a_team():
    reading = reading_of("white,black,result\nA,B,1-0\nC,BYE,1-0\nTBD,TBD,")
    assert len(reading.batches[0].games) == 1 and not reading.problems
    assert "lines 3, 4" in reading.notices[0]


def test_a_score_that_a_status_sets_aside_is_pointed_out():
    assert "not rated: line 2" in reading_of("home,away,score,status\nA,B,2-1,P").notices[0]


def test_a_neutral_site_counts_however_far_down_the_first_is():
    text = "home,away,score,location\n" + "A,B,1-0,\n" * 150
    assert events_of(f"{text}A,B,1-0,N")[-1]["neutral"]
    assert "venue" not in reading_of(text).summaries[0]


def test_an_unknown_venue_does_not_put_the_winner_at_home():
    found = events_of("winner,loser,wloc\nB,A,H\nB,A,")
    assert [(event["home"], "neutral" in event) for event in found] == [("B", False), ("A", True)]


def test_a_team_number_saved_as_a_float_is_the_same_team():
    found = events_of("home,away,score\n7,8.0,1-0\n8,7.0,1-0")
    assert (found[0]["home"], found[0]["away"]) == (found[1]["away"], found[1]["home"])


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    def dated(*days):
        return "date,home,away,score\n" + "".join(f"{day},A,B,1-0\n" for day in days)

    swapped = dated("2024-02-09 00:00:00", "2024-09-09 00:00:00", "16/09/2024", "23/09/2024")
    with pytest.raises(RankwireError, match=r"line 2: .*swapped its day and month"):
        reading_of(swapped)
    assert len(events_of(swapped, date_order="dmy")) == 4
    assert len(events_of(dated("2024-09-02", "2024-09-09", "16/09/2024"))) == 3


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("id,home,away,score", "1,A,B,1-0", "1,C,D,1-0"),
        ("id,date,home,away,score", "1,2024-03-01,A,B,1-0", "1,2024-03-01,C,D,1-0"),
        ("id,date,home,away,score", "1,2023-03-01,A,B,1-0", "1,2024-03-01,A,B,0-2"),
    ],
)
def test_files_that_each_number_from_1_overwrite_nothing(header, first, second):
    with pytest.raises(RankwireError, match=r"a\.csv line 2 and b\.csv line 2.*--column id="):
        reading_of(f"{header}\n{first}", f"{header}\n{second}")


def test_a_series_under_one_id_is_pointed_out():
    text = "match_id,date,home,away,score\n7,2024-03-01,A,B,16-9\n7,2024-03-01,A,B,4-16"
    assert "only the later counts" in reading_of(text).notices[0]


def places_of(text):
    return [{side["team"]: side["place"] for side in game["sides"]} for game in events_of(text)]


def test_finishers_who_share_a_time_stay_in_one_race():
    header = "Date,Pos,Rider,Time\n"
    rows = ["1,A,4:01:10", "2,B,4:01:10", "3,C,4:01:10", "4,D,4:02:00", "5,E,4:02:00", "DNF,F,"]
    stage = header + "".join(f"2024-07-01,{row}\n" for row in rows)
    assert places_of(stage) == [dict(zip("ABCDEF", range(1, 7), strict=True))]

    heats = [(time, n, name) for time in ("18:00", "19:00") for n, name in enumerate("ABC", 1)]
    evening = header + "".join(f"2024-07-01,{n},{name},{time}\n" for time, n, name in heats)
    assert places_of(evening) == [{"A": 1, "B": 2, "C": 3}] * 2


@pytest.mark.parametrize(("won", "lost"), [("x", ""), ("✓", ""), ("Y", "N")])
def test_a_mark_names_the_winner(won, lost):
    text = f"Game,Player,Winner\n1,A,{lost}\n1,B,{won}\n1,C,{lost}"
    assert places_of(text) == [{"A": 2, "B": 1, "C": 2}]


@pytest.mark.parametrize("name", ["(3) Ash", "Ash [1]", "Ash (WC)"])
def test_a_team_that_a_seed_splits_in_two_is_pointed_out(name):
    text = f"date,winner,loser\n2024-01-02,{name},Elm\n"
    assert not reading_of(text).notices
    assert "seed or a rank" in reading_of(text + "2024-01-03,Ash,Elm").notices[0]


def test_goals_that_are_only_part_of_the_score_are_pointed_out():
    text = "Home,Away,Home Goals,Home Behinds,Away Goals,Away Behinds\nA,B,10,15,11,2"
    assert "Home Behinds" in reading_of(text).notices[0]


def test_a_result_that_is_an_ordinal_is_a_place():
    assert places_of("Game,Player,Result\n1,A,2nd\n1,B,1st\n1,C,DNF") == [{"A": 2, "B": 1, "C": 3}]


def test_classes_that_are_placed_apart_are_pointed_out():
    rows = ["M,1,A", "M,2,B", "M,3,C", "F,1,D", "F,2,E", "F,3,F"]
    text = "Date,Race,Class,Pos,Name\n" + "".join(f"2024-01-02,5k,{row}\n" for row in rows)
    assert "event=Race+Class" in reading_of(text).notices[0]
    assert len(events_of(text, columns={"event": "Race+Class", "id": ""})) == 2


def test_two_teams_that_are_rated_as_single_players_are_pointed_out():
    text = "Game,Team,Player,Goals\n1,Red,A,2\n1,Red,B,2\n1,Blue,C,3\n1,Blue,D,0"
    assert "rated alone" in reading_of(text).notices[0]


SCORES = "home,away,home_score,away_score"
ONE_UNPLAYED = ["A 2-1 B", "B ? A scheduled"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{SCORES},estado\nA,B,2,1,finalizado\nB,A,0,0,programado", ONE_UNPLAYED),
        (f"{SCORES},game_state\nA,B,2,1,post\nB,A,0,0,pre", ONE_UNPLAYED),
        (f"{SCORES},note\nA,B,2,1,postponed\nB,A,0,0,postponed", ONE_UNPLAYED),
        ("home,away,result\nA,B,2:1\nB,A,20:45", ONE_UNPLAYED),
        ("home,away,result\nA,B,27:24\nB,A,20:30", ["A 27-24 B", "B 20-30 A"]),
        (f"{SCORES},event_status\nA,B,1,0,inplay", ["A 1-0 B in_progress"]),
        (f"{SCORES},state\nA,B,2,1,IN", ["A 2-1 B"]),
        (f"{SCORES},deleted\nA,B,2,1,no\nB,A,3,0,yes", ["A 2-1 B", "B 3-0 A void"]),
    ],
)
def test_a_game_that_any_column_marks_as_unfinished_is_not_final(text, expected):
    assert told(text) == expected


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (f"{SCORES}\nA,B,2,1\nB,A,0,0\nC,A,0,0\nB,C,0,0", "--unplayed-zeros"),
        (f"{SCORES},notes\nA,B,1,1,B won on penalties", "B won on penalties"),
        (f"{SCORES},advanced\nA,B,1,1,B", "advanced"),
        ("player1,team1,player2,team2,score\nAnn,Ash,Bo,Elm,2-1", "player1"),
        ("winner,loser,count\nA,B,15", "count"),
        ('team1,team2,score\n"Ann, Bo","Cy, Di",2-1', "--partners"),
    ],
)
def test_what_may_bear_on_the_result_and_is_not_used_is_pointed_out(text, named):
    assert named in "".join(reading_of(text).notices)


def test_a_column_that_could_only_decide_a_draw_needs_no_notice_without_one():
    assert not reading_of(f"date,{SCORES},advanced\n2024-01-02,A,B,1,0,A").notices


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("blue,red,score\nA,B,10-4", ["A 10-4 B"]),
        ("blue_team,red_team,result\nC,D,1\nC,D,0", ["C > D", "C < D"]),
        ("blue,red,winner\nC,D,B\nC,D,R", ["C > D", "C < D"]),
        ("black,white,result\nA,B,1-0", ["B 1-0 A"]),
        ("local,visitante,resultado\nA,B,L\nA,B,E\nA,B,V", ["A > B", "A = B", "A < B"]),
        ("PlayerX,PlayerO,Winner\nA,B,X\nA,B,O\nA,B,Draw", ["A > B", "A < B", "A = B"]),
        ("left,right,winner\nC,D,L\nC,D,R", ["C > D", "C < D"]),
        ("local,visitante,resultado\nA,B,W\nA,B,L", ["A > B", "A < B"]),
        ("home,away,score\nA,B,1-1 p 3-4\nA,B,3-4 p 1-1\nA,B,1(3)-1(4)", ["A 1-1< B"] * 3),
        ("player1,player2,opponent1,opponent2,result\nA,B,C,D,L", ["A+B < C+D"]),
        ("player,partner,opponent1,opponent2,score\nA,B,C,D,3-10", ["A+B 3-10 C+D"]),
    ],
)
def test_the_win_goes_to_the_side_that_the_table_means(text, expected):
    assert told(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "p1,p2,p1_wins,p2_wins\nA,B,2,1\nA,B,1,2\nA,C,0,2",
        "p1,p2,p1_wins,p2_wins\n" + "A,B,1,0\n" * 100 + "A,B,2,1",
        "team1,team2,score1,score2\nA,B,150/4,151/9",
        "team1,team2,score1,score2\nA,B,12.10 (82),11.19 (85)",
        "black,white,score\nA,B,40-24",
        "team,opponent,result\nA,B,V\nA,C,D",
        "home,away,winner_id\nA,B,2\nB,A,2",
    ],
)
def test_an_outcome_that_only_looks_like_a_known_kind_is_an_error(text):
    with suppress(RankwireError):
        assert reading_of(text).problems


def test_a_place_of_0_is_last_unless_every_game_has_one():
    header, first = "race,driver,pos\n", "1,A,1\n1,B,0\n1,C,2\n"
    assert places_of(header + first)[0] == {"B": 0, "A": 1, "C": 2}
    assert places_of(header + first + "2,A,1\n2,B,2\n2,C,3")[0] == {"A": 1, "C": 2, "B": 3}


FIRST, SECOND = ([{"home": "A", "away": away, "score": "1-0"}] for away in "BC")


@pytest.mark.parametrize(
    "document",
    [
        {"weeks": {"1": FIRST, "2": SECOND}},
        {"teams": [{"name": "A" * 99}], "groups": FIRST, "knockout": SECOND},
        {"matches": FIRST, "playoffs": {"matches": SECOND}},
        {"meta": {"page": 1}, "data": {"history": FIRST + SECOND}},
    ],
)
def test_games_in_several_lists_of_a_document_are_all_read(document):
    assert told(json.dumps(document)) == ["A 1-0 B", "A 1-0 C"]


def test_another_list_of_games_beside_one_of_a_usual_name_is_pointed_out():
    text = json.dumps({"predictions": SECOND, "matches": FIRST})
    assert told(text) == ["A 1-0 B"]
    assert '"predictions"' in reading_of(text).notices[0]


@pytest.mark.parametrize(
    ("header", "cells", "played_at"),
    [
        ("Spieldatum,Uhrzeit", "Sa. 13.01.2024,17:15 Uhr", "2024-01-13T17:15"),
        ("fecha,dia,hora", "3,sábado 13 de enero de 2024,17h", "2024-01-13T17:00"),
        ("fecha_partido", "2024-01-13", "2024-01-13"),
    ],
)
def test_dates_are_found_and_read_in_other_languages(header, cells, played_at):
    assert events_of(f"home,away,score,{header}\nA,B,1-0,{cells}")[0]["played_at"].startswith(
        played_at
    )


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("cup,xx one,xx two,at,end\nUp,Ann,Bo,17:00,2-1", "'home=xx one' 'away=xx two' score=end"),
        ("visitor,vg,rival,rg\nAnn,1,Bo,2\nBo,1,Ann,0", "home=rival away=visitor home_score=rg"),
        ("player1,player2,loser\nAnn,Bo,Ann", ""),
        ("team1,team2,team2_win\nAnn,Bo,1", ""),
        ("rival,ground,end\n" + "".join(f"T{n},Park,2-1\n" for n in range(12)), ""),
    ],
)
def test_a_refusal_suggests_no_command_that_would_misread(text, advice):
    with pytest.raises(RankwireError) as refusal:
        reading_of(text)
    command = str(refusal.value).partition("Try: rankwire rate a.csv ")[2].replace("--column ", "")
    assert command.startswith(advice) and bool(command) == bool(advice)
