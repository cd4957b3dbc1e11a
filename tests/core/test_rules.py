"""Small cases that rating systems are known to get wrong."""

from itertools import permutations

import pytest

from rankwire.errors import NotFoundError, RankwireError
from rankwire.league.ledger import OUTCOMES
from rankwire.ratings.league import League
from rankwire.ratings.ranking import rank
from rankwire.settings import resolve
from tests.core.feeds import DELETE, S, batch, game, league_of, ratings, settings, team, void


def near(**expected):
    return pytest.approx(expected, abs=5e-5)


def column(league, *fields, method="elo"):
    return [tuple(entry[field] for field in fields) for entry in rank(league, method).entries()]


@pytest.mark.parametrize("order", list(permutations(S)))
def test_the_order_of_play_counts_and_not_the_order_of_arrival(order):
    assert ratings(league_of(*order)) == near(A=1498.4969, B=1500.7363, C=1500.7668)


def test_a_game_sent_again_with_another_winner_is_a_correction():
    league = league_of(*S, game(1, "A", "B", 0, 1))
    assert ratings(league) == near(A=1468.0339, B=1531.2637, C=1500.7024)


def test_a_voided_game_never_happened():
    assert ratings(league_of(*S, void(1))) == near(A=1483.2637, B=1516, C=1500.7363)


def test_a_team_whose_only_game_is_voided_leaves_the_ranking():
    league = league_of(*S, game(4, "D", "A"), void(4))
    for method in ("elo", "massey"):
        assert rank(league, method).document()["total"] == 3
        assert sorted(column(league, "team", "games", method=method)) == [(t, 2) for t in "ABC"]


def test_games_at_one_instant_have_one_answer():
    first, second = game(9, "A", "B", day=1), game(10, "B", "A", day=1)
    assert ratings(league_of(first, second)) == ratings(league_of(second, first))
    assert ratings(league_of(first, second))["B"] > 1500  # 9 comes before 10.
    assert ratings(league_of(first | {"sequence": 1}, second))["A"] > 1500


def test_a_stale_revision_changes_nothing():
    one, two = game(1, "A", "B", 3, 0, revision=1), game(1, "A", "B", 3, 2, revision=2)
    league = League("x")
    outcomes = league.apply(batch([one, two, one, two])).outcomes
    assert [OUTCOMES[each] for each in outcomes] == ["applied", "corrected", "stale", "repeat"]
    assert ratings(league, "massey") == near(A=0.5, B=-0.5)


def test_a_late_live_score_does_not_reopen_a_final_game():
    league = league_of(game(1, "A", "B"), game(1, "A", "B", 0, 0, status="in_progress"))
    assert ratings(league) == {"A": 1516, "B": 1484}


def test_a_draw_between_unequal_teams_moves_both():
    league = league_of(team("A", rating=1700), game(1, "A", "B", 1, 1))
    assert ratings(league) == near(A=1691.6881, B=1508.3119)


@pytest.mark.parametrize("status", ["forfeit", "scheduled", "in_progress", "void"])
def test_only_a_final_game_moves_ratings(status):
    assert ratings(league_of(*S, game(4, "A", "B", 3, 0, status=status))) == ratings(league_of(*S))


def test_a_shoot_out_is_a_win_for_elo_and_level_for_massey():
    league = league_of(game(1, "A", "B", 2, 2, result="away"))
    assert ratings(league) == {"B": 1516, "A": 1484}
    assert ratings(league, "massey") == {"A": 0, "B": 0}


def test_taking_an_alias_away_brings_the_earlier_ratings_back():
    games = [*S, game(4, "X", "B"), game(5, "X", "A")]
    merged = league_of(*games, team("A", aliases=["X"]))
    assert ratings(merged) == ratings(league_of(*S, game(4, "A", "B")))
    assert merged.team("X") == merged.team("A")
    split = league_of(*games, team("A", aliases=["X"]), team("A", aliases=None))
    assert ratings(split) == ratings(league_of(*games))


def test_a_cycle_of_aliases_resolves_to_its_smallest_id():
    league = league_of(game(1, "Z", "B"), team("Z", aliases=["Y"]), team("Y", aliases=["Z"]))
    assert ratings(league) == {"Y": 1516, "B": 1484}


def test_ids_are_compared_as_text_after_trimming_and_nfc():
    league = league_of(
        game(7, " Cafe\u0301\t", 12),
        game("7", "Caf\u00e9", "12", day=7),
        game(8, "12\u00a0", "Café"),
    )
    assert sorted(column(league, "team", "games")) == [("12", 2), ("Caf\u00e9", 2)]


def test_any_character_may_stand_in_an_id():
    names = ["a\0b", "a", "\0", "a/b c", "東京"]
    league = league_of(*(game(n, name, "B", game_id=name) for n, name in enumerate(names)))
    assert set(ratings(league)) == {*names, "B"}


def test_massey_ranks_within_each_component():
    league = league_of(game(1, "A", "B", 3, 1), game(2, "B", "C", 2, 1), game(3, "X", "Y", 9, 0))
    assert ratings(league, "massey") == near(A=1.6667, B=-0.3333, C=-1.3333, X=4.5, Y=-4.5)
    assert column(league, "rank", "team", "component", method="massey") == [
        (1, "A", 1), (2, "B", 1), (3, "C", 1), (1, "X", 2), (2, "Y", 2),
    ]  # fmt: skip


def test_one_goalless_game_gives_both_teams_zero_and_first_place():
    league = league_of(game(1, "B", "A", 0, 0))
    assert column(league, "rank", "team", "rating", method="massey") == [(1, "A", 0), (1, "B", 0)]


def test_the_six_sec_teams():
    scores = [
        ("Bama", "LSU", 42, 13), ("Bama", "USC", 27, 25), ("Bama", "Mizzou", 34, 0),
        ("LSU", "USC", 36, 33), ("LSU", "A&M", 23, 38), ("LSU", "Ole Miss", 29, 26),
        ("USC", "A&M", 44, 20), ("USC", "Ole Miss", 3, 27), ("USC", "Mizzou", 34, 30),
        ("A&M", "Mizzou", 41, 10),
    ]  # fmt: skip
    league = league_of(*(game(number, *score) for number, score in enumerate(scores)))
    expected = {
        "Bama": 14.175676, "Ole Miss": 8.454955, "A&M": -0.157658, "USC": -0.166667,
        "LSU": -3.923423, "Mizzou": -18.382883,
    }  # fmt: skip
    assert ratings(league, "massey") == pytest.approx(expected, abs=1e-6)
    assert list(ratings(league, "massey")) == list(expected)


def test_equal_ratings_share_a_rank_and_are_listed_by_id():
    league = league_of(game(1, "b", "d"), game(2, "aa", "c"), game(3, "e", "f", 0, 0))
    assert column(league, "rank", "team") == [
        (1, "aa"), (1, "b"), (3, "e"), (3, "f"), (5, "c"), (5, "d"),
    ]  # fmt: skip


def test_provisional_and_inactive_teams_follow_without_a_rank():
    old = [game(n, "Old", "B", season=2020) for n in (1, 2)]
    recent = [game(3, "A", "B", season=2021), game(4, "A", "B", season=2022), game(5, "New", "B")]
    league = league_of(*old, *recent, settings(min_games=2))
    assert column(league, "rank", "team", "status") == [
        (1, "A", "ranked"), (2, "B", "ranked"),
        (None, "Old", "inactive"), (None, "New", "provisional"),
    ]  # fmt: skip
    assert sorted(ratings(league, "massey")) == ["A", "B", "New"]


def test_inactive_days_count_back_from_the_leagues_last_game():
    league = league_of(*S, game(12, "A", "B"), settings(inactive_days=8))
    assert dict(column(league, "team", "status"))["C"] == "inactive"
    league = league_of(*S, game(12, "A", "B"), settings(inactive_days=9))
    assert dict(column(league, "team", "status"))["C"] == "ranked"


@pytest.mark.parametrize(("place", "first"), [(1, 0), (5, 3), (9, 5)])
def test_a_page_around_a_team_is_full_even_at_the_ends(place, first):
    league = league_of(*(game(n, f"t{n}", f"t{n + 1}") for n in range(9)))
    assert rank(league).offset_around(place, 5) == first


def test_a_delete_discards_settings_and_teams_too():
    league = league_of(settings(elo={"k": 10}), team("A", rating=1), *S, DELETE)
    assert not league.exists
    league.apply(batch([game(1, "A", "B")], [99]))
    assert ratings(league) == {"A": 1516, "B": 1484}


def test_a_misspelt_team_gets_a_suggestion_and_is_not_created():
    league = league_of(game(1, "Arsenal", "Chelsea"))
    with pytest.raises(NotFoundError, match='Did you mean "Arsenal"'):
        league.team("arsnal")
    assert len(league.ledger.teams) == 2


@pytest.mark.parametrize(
    ("preset", "values", "message"),
    [
        ("ncaa-clasic", {}, 'Did you mean "ncaa-classic"'),
        (None, {"elo": {"regres": 1}}, 'Did you mean "elo.regress"'),
        (None, {"elo.regress": 2}, "a number from 0 to 1"),
        (None, {"elo.k": float("nan")}, "a number from 0 to 10,000"),
        (None, {"elo": {"k": 10**30}, "elo.k": 20}, "twice"),
        (None, {"elo.margin": "nhl"}, "one of"),
        (None, {"season_start": "02-29"}, "MM-DD"),
    ],
)
def test_a_bad_setting_says_what_would_be_right(preset, values, message):
    with pytest.raises(RankwireError, match=message):
        resolve(preset, values)
