"""PGN, masseyratings.com lists, Kaggle folders, scoreboards and our own events."""

import random

import pytest

from rankwire.errors import RankwireError
from rankwire.ratings.league import League
from rankwire.readers import ReadOptions, read
from rankwire.wire.encoding import export
from tests.fuzz import files
from tests.readers.samples import (
    EVENTS,
    GAME_LIST,
    PGN,
    events,
    events_of,
    games,
    problems,
    reading_of,
    scoreboard,
)


def test_pgn_gives_a_game_for_each_tag_section():
    assert games(events_of(PGN)) == [
        ("2024-03-01", "Lee, Ann", 'Bo "Rook" Li', 1, 0),
        ("2024-03-02", 'Bo "Rook" Li', "Lee, Ann", 0.5, 0.5),
        ("2024-04-01", "Lee, Ann", "Chen", None, None),
    ]


def test_a_pgn_game_that_is_cut_short_is_named():
    assert problems(reading_of(PGN[: PGN.index('[Result "1/2')])).startswith("a.csv line 10:")


def test_a_massey_list_takes_its_venues_and_names(tmp_path):
    (teams := tmp_path / "teams.txt").write_text("  1, Ajax\n  2, Bern\n  3, Cork\n")
    found = events_of(GAME_LIST, teams=teams)
    assert games(found) == [
        ("2024-03-01", "Bern", "Ajax", 20, 30),
        ("2024-03-02", "Bern", "Cork", 7, 3),
    ]
    assert [event.get("neutral") for event in found] == [None, True]
    teams.write_text("1, Ajax\n2, Bern\n")
    assert 'line 2: column 6 is "3", not a team in' in problems(reading_of(GAME_LIST, teams=teams))


def test_a_kaggle_folder_gives_one_division_with_its_stages_and_teams(tmp_path):
    results = "Season,DayNum,WTeamID,WScore,LTeamID,LScore,WLoc,NumOT\n"
    for name, text in {
        "MRegularSeasonCompactResults": results,
        "WRegularSeasonCompactResults": results + "2022,1,3,70,1,60,A,0",
        "WNCAATourneyCompactResults": results + "2022,137,1,70,2,60,N,0\n2022,138,3,70,1,60,H,0",
        "WNCAATourneySeeds": "Season,Seed,TeamID\n2022,W16a,1\n2022,W16b,2\n2022,W01,3",
        "WSeasons": "Season,DayZero\n2022,11/01/2021",
        "WTeams": "TeamID,TeamName\n3,Cork",
        "WTeamConferences": "Season,TeamID,ConfAbbrev\n2022,3,acc",
    }.items():
        (tmp_path / f"{name}.csv").write_text(text)
    with pytest.raises(RankwireError, match="--division"):
        read(tmp_path)
    found = events(read(tmp_path, ReadOptions(division="women")))
    assert games(found)[0] == ("2021-11-02", "1", "3", 60, 70)
    assert [e["stage"] for e in found if "stage" in e] == ["regular", "play-in", "tournament"]
    assert [e.get("name") or e["group"] for e in found if "team" in e] == ["Cork", "acc"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (scoreboard(), (None, 2, None)),
        (scoreboard("SCHEDULED", "pre", "00"), ("scheduled", None, None)),
        (scoreboard("POSTPONED", "post", "00"), ("scheduled", None, None)),
        (scoreboard("CANCELED", "post", "00"), ("void", None, None)),
        (scoreboard("FORFEIT"), ("forfeit", 2, None)),
        (scoreboard("HALFTIME", "in", period=1), ("in_progress", 2, None)),
        (scoreboard("FINAL_PEN", scores="11", home={"winner": True}), (None, 1, "home")),
        (scoreboard("FULL_TIME", scores="11", home={"winner": True}), (None, 1, None)),
    ],
    ids=range(8),
)
def test_a_scoreboard_gives_each_status(reply, expected):
    game, *teams = events_of(reply)
    assert (game.get("status"), game.get("home_score"), game.get("result")) == expected
    assert game["home"] == "1" and {team["name"] for team in teams} == {"Team 1", "Team 2"}


def test_a_game_with_a_placeholder_team_waits():
    placeholder = {"team": {"id": "5", "displayName": "Semifinal Winner", "isActive": False}}
    assert events_of(scoreboard("SCHEDULED", "pre", home=placeholder)) == []


@pytest.mark.parametrize(("uid", "clocks"), [("s:600~", (60, 2000)), ("s:20~", (800, 30))])
def test_a_scoreboards_revision_rises_through_the_game(uid, clocks):
    live = [
        scoreboard("IN_PROGRESS", "in", uid=uid, period=period, clock=clock)
        for period in (1, 2)
        for clock in clocks
    ]
    replies = [scoreboard("SCHEDULED", "pre"), *live, scoreboard()]
    revisions = [events_of(reply)[0].get("revision", 0) for reply in replies]
    assert revisions == sorted(set(revisions))


def test_an_export_reads_back_as_the_same_league():
    def exported(text):
        return b"".join(export(reading_of(text).add_to(League("club"))))

    once = exported(EVENTS)
    assert exported(once) == once
    assert all(part in once for part in (b'"k":20', b'["Annie"]', b'"revision":4', b'"void"'))


def test_a_bad_event_is_named_by_its_line():
    reading = reading_of(EVENTS + '\n{"league":"club","game_id":4,"home":"A"}\n{"league"')
    assert [line[:13] for line in problems(reading).split("\n")] == [
        "a.csv line 7:",
        "a.csv line 8:",
    ]
    assert len(events(reading)) == 5


def test_several_leagues_in_a_file_are_never_mixed():
    text = EVENTS + '{"league":"other","game_id":1,"status":"void"}'
    with pytest.raises(RankwireError, match=r"club, other.*--league"):
        reading_of(text)
    assert len(events_of(text, league="other")) == 1


def test_a_damaged_file_gives_valid_events_or_a_clear_error():
    chance, corpus = random.Random(0), files.seeds()
    assert all(map(files.check, corpus)), "Every undamaged file has rated games."
    rated = [files.check(files.mutated(chance.choice(corpus), chance)) for _ in range(150)]
    assert 40 < sum(map(bool, rated)) < 140, "Light damage leaves games to rate; heavy does not."


def test_half_a_surrogate_pair_spoils_no_row():
    rows = '[{"home":"A","away":"B","result":"home","note":"Ana \\ud83d"},'
    assert len(events_of(rows + '{"home":"B","away":"C","result":"home"}]')) == 2
