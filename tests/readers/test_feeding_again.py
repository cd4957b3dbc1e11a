"""What feeding a file sends to a league that has games already."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankwire.feeding.mirror import ConflictError, Mirror, Policy
from rankwire.league.games import Batch
from rankwire.ratings.league import League
from tests.readers.samples import EVENTS, reading_of, scoreboard

HEADER = "date,home,away,score\n"
ROWS = ["2024-03-01,A,B,1-0\n", "2024-03-05,B,C,2-0\n", "2024-03-09,C,A,3-0\n"]
FILE = HEADER + "".join(ROWS)


@pytest.fixture
def mirror():
    return Mirror("x", reading_of(FILE).batches)


def feed(mirror, *contents, listed=None, **choices):
    changes = mirror.changes(
        reading_of(*contents, spellings=mirror.teams()), Policy(**choices), listed
    )
    return {kind: count for kind, count in changes.counts.items() if count}


def test_unchanged_rows_send_nothing(mirror):
    changes = mirror.changes(reading_of(FILE.lower(), spellings=mirror.teams()), Policy())
    assert len(Batch(changes.games, changes.directives)) == 0


def test_an_edited_row_is_a_correction_even_if_its_teams_change_places(mirror):
    assert feed(mirror, FILE.replace("B,C,2-0", "C,B,1-1")) == {"updated": 1, "unchanged": 2}


def test_overlapping_files_count_a_game_once(mirror):
    later = HEADER + ROWS[2] + "2024-03-12,A,B,1-0"
    assert feed(mirror, FILE, later) == {"new": 1, "unchanged": 3}


@pytest.mark.parametrize(
    ("old", "new"), [("03-05", "03-06"), ("B,C", "B,D"), ("03-09", "03-07"), ("03-01", "03-02")]
)
def test_a_changed_date_or_team_stops_until_the_user_chooses(old, new):
    def fed(**choices):
        return feed(Mirror("x", reading_of(FILE).batches), FILE.replace(old, new), **choices)

    with pytest.raises(ConflictError, match=r"(?s)1 game.*  2024-03-0.*--replace.*--add"):
        fed()
    assert fed(replacing=True) == {"new": 1, "voided": 1, "unchanged": 2}
    assert fed(adding=True) == {"new": 1, "unchanged": 2}


def test_a_name_corrected_in_every_row_stops_too():
    mirror = Mirror("x", reading_of(HEADER + ROWS[0] + ROWS[2]).batches)
    with pytest.raises(ConflictError):
        feed(mirror, HEADER + (ROWS[0] + ROWS[2]).replace("A", "Ann"))


def test_a_deleted_last_row_is_pointed_out_and_voided_if_the_file_is_the_whole_league(mirror):
    shorter = HEADER + ROWS[0] + ROWS[1]
    assert mirror.changes(reading_of(shorter), Policy(replacing=True)).later == 1
    assert feed(mirror, shorter, replacing=True, whole=True) == {"voided": 1, "unchanged": 2}


def test_other_games_within_the_same_dates_are_simply_added(mirror):
    assert feed(mirror, FILE.translate(str.maketrans("ABC", "XYZ"))) == {"new": 3}


def test_the_same_games_under_other_ids_stop(mirror):
    with pytest.raises(ConflictError):
        feed(mirror, f"id,{HEADER}7,{ROWS[0]}")


@pytest.mark.parametrize("row", [ROWS[1], "2024-03-01,C,D,1-0", "2025-03-01,A,B,0-2"])
def test_ids_that_start_again_in_a_new_file_overwrite_nothing(row):
    mirror = Mirror("x", reading_of(f"id,{HEADER}1,{ROWS[0]}").batches)
    with pytest.raises(ConflictError, match="--column id="):
        feed(mirror, f"id,{HEADER}1,{row}")


@pytest.mark.parametrize("row", ["2024-03-02,A,B,0-2", "2024-03-01,A,D,0-2", "2023-03-01,A,B,1-0"])
def test_an_edit_under_its_id_is_a_correction(row):
    mirror = Mirror("x", reading_of(f"id,{HEADER}1,{ROWS[0]}").batches)
    assert feed(mirror, f"id,{HEADER}1,{row}") == {"updated": 1}


def hours(*numbers):
    return HEADER + "".join(f"2024-03-01 {hour}:30,A,B,{hour}-0\n" for hour in numbers)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(10, 14), st.integers(1, 3)), min_size=2, max_size=3))
def test_files_that_each_hold_part_of_a_day_count_each_meeting_once(spans):
    parts = [range(start, start + size) for start, size in spans]
    files, expected = [hours(*part) for part in parts], sorted(set().union(*parts))
    assert reading_of(*files).add_to(League()).plays["margin"].tolist() == expected
    mirror, stored = Mirror("x", []), League()
    for file in files * 2:
        stored.add(Batch(mirror.changes(reading_of(file), Policy(adding=True)).games))
    assert stored.plays["margin"].tolist() == expected


def test_a_time_corrected_within_the_file_is_a_correction():
    mirror = Mirror("x", reading_of(hours(10, 12, 14)).batches)
    assert feed(mirror, hours(10, 13, 14)) == {"updated": 1, "unchanged": 2}


@pytest.mark.parametrize("days", [(3, 4, 5), (2, 3, 4)])
def test_replacing_keeps_the_games_before_the_file_however_alike(days):
    def ladder(*days):
        rows = (f"2024-03-0{day},A,B,{'AB'[day > 1]}\n" for day in days)
        return "date,player1,player2,winner\n" + "".join(rows)

    mirror = Mirror("x", reading_of(ladder(1, 2, 3)).batches)
    assert "voided" not in feed(mirror, ladder(*days), replacing=True)


def test_games_that_scroll_off_a_page_are_kept_and_edits_still_replace():
    rows = [f"2024-03-01,A,{team},1-0\n" for team in "BCDEFGH"]
    mirror, listed = Mirror("x", []), []

    def voided(*shown):
        reading = reading_of(HEADER + "".join(shown))
        changes = mirror.changes(reading, Policy(replacing=True, scrolling=True), listed)
        listed[:] = changes.listed.tolist()
        return changes.counts["voided"]

    assert [voided(*rows[:3]), voided(*rows[2:5]), voided(rows[2], rows[4])] == [0, 0, 1]
    assert voided(rows[2].replace("D", "Z"), rows[4]) == 1
    assert voided(*rows[5:]) == 0


def test_a_second_file_without_dates_overwrites_nothing():
    mirror = Mirror("x", reading_of("winner,loser\nA,B\nB,C").batches)
    with pytest.raises(ConflictError, match="Without dates"):
        feed(mirror, "winner,loser\nB,A", adding=True)


def test_a_typo_or_an_unreadable_file_voids_nothing(mirror):
    assert feed(mirror, FILE.replace("2-0", "2-o"), replacing=True) == {"unchanged": 2}
    with pytest.raises(ConflictError, match=r"b\.csv is unreadable"):
        feed(mirror, FILE.replace(ROWS[1], ""), "", replacing=True)


def test_only_replacing_takes_a_result_back_and_later_edits_still_count(mirror):
    blanked = FILE.replace("2-0", "")
    assert feed(mirror, blanked) == {"stale": 1, "unchanged": 2}
    assert feed(mirror, blanked, replacing=True) == {"updated": 1, "unchanged": 2}
    assert feed(mirror, FILE, replacing=True) == {"updated": 1, "unchanged": 2}
    assert feed(mirror, FILE) == {"unchanged": 3}


def test_a_delete_goes_first_and_only_what_follows_it_is_sent(mirror):
    first, *rest = EVENTS.splitlines()
    text = "\n".join([rest[-1], '{"type":"delete","league":"club"}', first, rest[-2]])
    changes = mirror.changes(reading_of(text), Policy())
    assert [type(event).__name__ for event in changes.directives] == ["DeleteEvent", "LeagueEvent"]
    assert len(changes.games) == 1


def test_a_scoreboard_sends_only_news_and_a_stale_reply_undoes_nothing():
    def live(clock, scores):
        return scoreboard("FIRST_HALF", "in", scores, period=1, clock=clock)

    mirror = Mirror("x", [])
    replies = [
        (live(60, "00"), "new"),
        (live(60, "00"), "unchanged"),
        (live(120, "00"), "updated"),
        (live(180, "10"), "updated"),
        (live(120, "00"), "stale"),
        (scoreboard(scores="21"), "updated"),
        (live(180, "10"), "stale"),
        (scoreboard(scores="22"), "updated"),
        (scoreboard(scores="21"), "stale"),
    ]
    assert [feed(mirror, reply) for reply, _ in replies] == [{kind: 1} for _, kind in replies]
    assert not mirror.changes(reading_of(scoreboard()), Policy()).directives


# Each file, and the options under which it is read as the first release read it.
READ_OTHERWISE = [
    ("date,home,away,score\n2024-03-01,A & B,C & D,1-0", {"partners": ""}),
    ("home,away,score\nA/B,C/D,1-0", {"partners": ""}),
    ("date,p1,p2,p3,score1,score2,score3\n2024-03-01,A,B,C,1,2,3", {"columns": {"others": ""}}),
    ("data,home,away,score\n2024-03-01,A,B,1-0\n2024-03-02,B,C,0-0", {"columns": {"date": ""}}),
    ("data,p1,p2,p3,p4,score\n2024-03-01,A,B,C,D,1-0", {"columns": {"date": "", "others": ""}}),
]


@pytest.mark.parametrize(("text", "options"), READ_OTHERWISE)
def test_a_file_that_is_now_read_otherwise_never_counts_twice(text, options):
    def fed(**choices):
        return feed(Mirror("x", reading_of(text, **options).batches), text, **choices)

    for choices in ({}, {"replacing": True, "own_only": True}):
        with pytest.raises(ConflictError, match=r"(?s)count twice.*--replace"):
            fed(**choices)
    assert fed(replacing=True) == dict.fromkeys(("new", "voided"), text.count("\n"))


def test_doubles_on_a_day_of_singles_are_added_when_the_players_differ(mirror):
    assert feed(mirror, HEADER + "2024-03-01,A & X,Y & Z,1-0") == {"new": 1}


def test_rounds_put_in_order_are_corrections():
    text = "date,round,winner,loser\n2024-03-01,F,B,A\n2024-03-01,RR,A,B\n2024-03-01,RR,A,C"
    mirror = Mirror("x", reading_of(text, columns={"round": ""}).batches)
    assert feed(mirror, text) == {"updated": 3}
