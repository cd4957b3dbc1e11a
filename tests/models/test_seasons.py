"""Standings, simulated seasons, brackets and lists of games, against plain references."""

import itertools
import math
from collections import Counter, defaultdict
from random import Random
from statistics import NormalDist

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankwire.answers.simulation import Sampling, simulator
from rankwire.errors import NotFoundError, RankwireError
from rankwire.forecasts import remainder
from rankwire.forecasts.season import Scope
from rankwire.library.ratings import NoFixturesWarning, Ratings
from rankwire.wire.decoding import decode_at

PAIRS = list(itertools.permutations("ABCD", 2))
SCORES = [
    (2, 0),
    (1, 1),
    (0, 1),
    (3, 1),
    (0, 0),
    (2, 1),
    (1, 2),
    (1, 0),
    (2, 2),
    (4, 0),
    (0, 3),
    (1, 1),
]


def game(number, home, away, score=None, **fields):
    state = {"home_score": score[0], "away_score": score[1]} if score else {"status": "scheduled"}
    day = {"played_at": f"2024-{1 + number // 28:02}-{1 + number % 28:02}"}
    return {"game_id": number, "home": home, "away": away} | day | state | fields


def race(number, sides, **fields):
    sides = [{"team": team, "place": place} for team, place in sides]
    return {"game_id": number, "played_at": f"2024-01-{1 + number:02}", "sides": sides} | fields


def league(games, **settings):
    ratings = Ratings(settings=settings)
    if games:
        records = [orjson.dumps({"league": "league"} | each) for each in games]
        decoded = decode_at(records, 2e9)
        assert not decoded.rejects
        ratings._league.add(decoded.batches["league"])
    return ratings


def season(played):
    """Four teams, home and away, of whose twelve games the first few have been played."""
    return [game(n, *pair, SCORES[n] if n < played else None) for n, pair in enumerate(PAIRS)]


def by_team(document, field, key="teams"):
    return {row["team"]: row[field] for row in document[key]}


def plain_standings(games, points, sign):
    rows = defaultdict(Counter)
    for each in (each for each in games if each.get("status") != "void"):
        for own, other in (("home", "away"), ("away", "home")):
            for team in each[own]:
                row = rows[team]
                if each.get("status") in ("scheduled", "in_progress"):
                    continue
                scored, conceded = each[f"{own}_score"], each[f"{other}_score"]
                result = 1 - int(np.sign(sign * (scored - conceded)))
                row.update(games=1, scored=scored, conceded=conceded, points=points[result])
                row[("wins", "draws", "losses")[result]] += 1
    merit = {
        team: (round(r["points"], 6), sign * (r["scored"] - r["conceded"]), sign * r["scored"])
        for team, r in rows.items()
    }
    for team, row in rows.items():
        row["rank"] = 1 + sum(other > merit[team] for other in merit.values())
    return sorted(rows.items(), key=lambda each: (each[1]["rank"], each[0]))


@settings(max_examples=30)
@given(st.integers(0, 999), st.sampled_from([(3, 1, 0), (0.3, 0.1, -0.1)]), st.booleans())
def test_standings_are_a_plain_count(seed, points, low_score_wins):
    dice, games = Random(seed), []
    for number in range(dice.randrange(25)):
        players, size = dice.sample("ABCDEFG", 4), dice.choice([1, 1, 2])
        status = dice.choice(["final"] * 4 + ["forfeit", "void", "in_progress"])
        score = dice.randrange(3), dice.randrange(3)
        fields = {"status": status, "stage": dice.choice("xy"), "game_weight": 2}
        games.append(game(number, players[:size], players[-size:], score, **fields))
    rules = {"points": points, "low_score_wins": low_score_wins, "stage_weights": {"x": 0}}
    found = league(games, **rules).standings()["standings"]
    expected = plain_standings(games, points, -1 if low_score_wins else 1)
    assert [row["team"] for row in found] == [team for team, _ in expected]
    for row, (_, counts) in zip(found, expected, strict=True):
        assert {name: row[name] for name in counts} == pytest.approx(dict(counts))


def test_standings_are_for_one_season_stage_and_time():
    ratings = league(
        [
            game(0, "A", "Relegated", (1, 0), season=2023),
            game(1, "A", "B", (0, 1), season=2024, stage="league"),
            game(2, "A", "B", (1, 1), result="home", stage="cup"),
            game(3, "A", "Promoted", season=2025),
        ]
    )

    def points(*season, **scope):
        return by_team(ratings.standings(*season, **scope), "points", "standings")

    assert (points(), points(stages="league")) == ({"A": 3, "B": 3}, {"B": 3, "A": 0})
    assert points(2023) == points(before="2024-01-02") == {"A": 3, "Relegated": 0}
    assert points(2025) == {"A": 0, "Promoted": 0}
    assert ratings.standings()["seasons"] == [2023, 2024, 2025]
    assert ratings.simulate(10)["season"] == 2025
    with pytest.raises(NotFoundError, match="from 2023 to 2025"):
        ratings.standings(1999)
    with pytest.raises(NotFoundError, match='mean "cup"'):
        ratings.standings(stages=["cups"])


def test_years_of_games_without_seasons_are_pointed_out():
    ratings = league([game(0, "A", "B", (1, 0)), game(1, "A", "B", (1, 0), played_at="2020-01-01")])
    assert "season_start" in ratings.standings()["notices"][0]
    with pytest.raises(NotFoundError, match="season_start"):
        ratings.standings(2024)
    assert ratings.configure(settings={"season_start": "01-01"}).standings()["notices"] == []


def test_groups_are_ranked_apart_and_hidden_teams_leave_no_gap():
    ratings = league(season(9))
    before = by_team(ratings.standings(), "points", "standings")
    ratings.set_team("B", hidden=True).set_team("D", group="East", name="Dee")
    rows = ratings.standings()["standings"]
    assert [(r["group"], r["name"], r["rank"]) for r in rows] == [
        ("East", "Dee", 1),
        (None, "A", 1),
        (None, "C", 2),
    ]
    assert all(row["points"] == before[row["team"]] for row in rows)
    places = by_team(ratings.simulate(500), "places")
    assert (places.keys(), places["D"]) == ({"A", "C", "D"}, [1])
    assert np.add(places["A"], places["C"]) == pytest.approx([1, 1])


def test_an_alias_joins_two_rows_and_a_game_against_oneself_counts_for_nothing():
    ratings = league(
        [game(0, "A", "B", (1, 0)), game(1, "a2", "B", (1, 0)), game(2, "A", "a2", (5, 0))]
    )
    ratings.set_team("A", aliases=["a2"])
    assert by_team(ratings.standings(), "games", "standings") == {"A": 2, "B": 2}


def result_chances(ratings, each):
    found = ratings.forecast(each["home"], each["away"])
    return found.home_win, found.draw, found.away_win


@pytest.mark.parametrize("error", [0, 1.2])
def test_a_season_with_three_games_left_matches_enumeration(monkeypatch, error):
    """The three are all of D's, so given the sides' errors they are independent."""
    monkeypatch.setattr(remainder, "rating_errors", lambda *_: np.array([0, 0, 0, 1.7 * error]))
    games = season(9)
    # Points of 3 and 1 can end level, so these bonuses to the score difference settle every tie.
    games += [game(20 + n, team, "D", (100 * n + 100, 0)) for n, team in enumerate("ABC")]
    games += [game(30 + n, "D", team, (1, 0)) for n, team in enumerate("ABCABC")]
    ratings, left = league(games), games[9:12]
    width, normal = math.hypot(1, error), NormalDist()
    errors = [error * normal.inv_cdf((n + 0.5) / 200) for n in range(200)]
    odds = [result_chances(ratings, each) for each in left]
    table = ratings.standings()["standings"]
    places, totals = defaultdict(lambda: np.zeros(4)), defaultdict(Counter)
    for results in itertools.product(range(3), repeat=3):
        chance = np.ones(len(errors))
        merits = {row["team"]: [row["points"], row["scored"] - row["conceded"]] for row in table}
        for each, (win, _, loss), result in zip(left, odds, results, strict=True):
            wins, losses = (
                np.array([normal.cdf(width * normal.inv_cdf(p) + sign * e) for e in errors])
                for p, sign in ((win, 1), (loss, -1))
            )
            chance *= (wins, 1 - wins - losses, losses)[result]
            merits["D"][0] += (3, 1, 0)[result]
            merits[each["away"]][0] += (0, 1, 3)[result]
        for place, team in enumerate(sorted(merits, key=merits.get, reverse=True)):
            places[team][place] += chance.mean()
            totals[team][merits[team][0]] += chance.mean()

    # The margins above would make each simulated one huge too.
    forecaster = ratings._forecaster(None)
    forecaster.scoring = type(forecaster.scoring)(total=1)
    monkeypatch.setattr(forecaster.calibrations["blend"], "points", 0)
    for row in ratings.simulate(200_000)["teams"]:
        points, chances = zip(*sorted(totals[row["team"]].items()), strict=True)
        low, high = (points[np.searchsorted(np.cumsum(chances), share)] for share in (0.1, 0.9))
        assert row["places"] == pytest.approx(places[row["team"]], abs=0.005)
        assert row["expected_points"] == pytest.approx(np.dot(points, chances), abs=0.03)
        assert (row["points_low"], row["points_high"]) == (low, high)


def test_a_game_under_way_starts_from_its_score():
    state = {"status": "in_progress", "fraction_played": 0.8}
    ratings = league([*season(11)[:11], game(11, "D", "C", (2, 0), **state)])
    odds = ratings.forecast("D", "C", home_score=2, away_score=0, fraction_played=0.8)
    found = ratings.simulate(100_000)
    gain = by_team(found, "expected_points")["D"] - by_team(found, "points")["D"]
    assert gain == pytest.approx(3 * odds.home_win + odds.draw, abs=0.01)
    assert gain > 2.7
    assert "half played" in ratings.correct(11, fraction_played=None).simulate()["notices"][-1]


def test_a_tie_on_points_goes_by_the_simulated_score_difference():
    """A win puts B level with A, whose difference is 1 better. Then any win is enough."""
    games = [game(0, "A", "C", (1, 0)), game(1, "B", "D", (5, 5)), game(2, "A", "D", (0, 0))]
    ratings = league([*games, game(3, "B", "C")])
    first = by_team(ratings.simulate(50_000), "places")["B"][0]
    assert first == pytest.approx(ratings.forecast("B", "C").home_win, abs=0.01)
    ratings.correct(0, home_score=40)
    assert by_team(ratings.simulate(), "places")["B"][0] < 0.2


def test_teams_that_are_wholly_level_draw_lots():
    with pytest.warns(NoFixturesWarning):
        found = league([game(0, "A", "B", (1, 1))]).simulate()
    assert found["teams"][0]["places"] == pytest.approx([0.5, 0.5], abs=0.02)


def test_line_ups_and_races_keep_their_odds():
    past = [race(n, zip("ABCD", (1, 2, 3, 4), strict=True)) for n in range(5)]
    doubles = game(9, ["A", "B"], ["C", "D"])
    ratings = league([*past, doubles], methods=["skill"], points=[1, 0, 0])
    gain = by_team(ratings.simulate(100_000), "expected_points")["B"]
    assert gain == pytest.approx(ratings.forecast(["A", "B"], ["C", "D"]).home_win, abs=0.005)

    to_come = race(9, [("B", None), (["C", "A"], None), ("D", None)], status="scheduled")
    ratings = league([*past, to_come], methods=["skill"], points=[1, 0, 0])
    gains = by_team(ratings.simulate(), "expected_points")
    assert gains["A"] - 5 == pytest.approx(gains["C"])
    assert gains["B"] + gains["C"] + gains["D"] == pytest.approx(1, abs=0.001)
    assert 0 < gains["D"] < min(gains["B"], gains["C"])
    with pytest.raises(RankwireError, match="two single teams"):
        ratings.simulate(round_robin=1)


def test_a_races_winner_is_the_last_one_left_when_places_are_drawn_from_the_bottom(monkeypatch):
    """That is Plackett-Luce, with each side last in proportion to its weakness."""
    monkeypatch.setattr(remainder, "rating_errors", lambda *_: np.zeros(4))
    past = [race(n, zip("ABCD", (1, 2, 3, 4), strict=True)) for n in range(8)]
    ratings = league([*past, race(9, [(team, None) for team in "ABCD"], status="scheduled")])
    weakness = {team: 10 ** (-elo / 400) for team, elo in ratings.ratings().items()}
    expected = Counter()
    for order in itertools.permutations(weakness):
        shares = [weakness[team] for team in order]
        expected[order[0]] += np.prod(shares / np.cumsum(shares))
    for row in ratings.simulate(50_000)["teams"]:
        wins = (row["expected_points"] - row["points"]) / 3
        assert wins == pytest.approx(expected[row["team"]], abs=0.015)


def test_one_seed_gives_one_answer_in_any_order_of_arrival():
    first = league(season(6)).simulate(300, seed=5)
    assert league(season(6)[::-1]).simulate(300, seed=5) == first
    assert league(season(6)).simulate(300, seed=6)["teams"] != first["teams"]


def test_a_simulation_is_kept_for_its_version_only():
    ratings = league(season(6))

    def simulation():
        return simulator(ratings._league, Scope(), Sampling(100), ratings._forecaster).run()

    first = simulation()
    assert simulation() is first
    ratings.correct(0, home_score=0)
    assert simulation().teams != first.teams


def test_a_later_result_changes_no_earlier_table_simulation_bracket_or_pick():
    games = [each | {"neutral": True} for each in season(12)]
    changed = [
        each | {"home": each["away"], "away": each["home"], "home_score": 9, "status": status}
        for each, status in zip(
            games[8:], ["final", "forfeit", "in_progress", "final"], strict=True
        )
    ]
    games[2] = game(2, "A", "D")  # It was postponed.

    def answers(ratings):
        before = {"before": "2024-01-09"}
        found = ratings.standings(**before), ratings.simulate(500, **before)
        return *found, ratings.bracket(list("ABCD"), **before), ratings.games(**before)

    assert answers(league(games)) == answers(league(games[:8] + changed))


def test_missing_fixtures_are_pointed_out_and_can_be_completed():
    ratings = league(season(7)[:7])
    with pytest.warns(NoFixturesWarning, match="round_robin=2"):
        found = ratings.simulate()
    assert (found["open_games"], found["missing_games"]) == (0, 5)
    assert "4 short" in league(season(7)[:8]).simulate()["notices"][0]
    assert ratings.simulate(round_robin=1)["open_games"] == 1

    ratings.configure(settings={"elo.home_advantage": 200})
    completed = ratings.simulate(50_000, round_robin=2)
    listed = league(season(7), elo={"home_advantage": 200}).simulate(50_000)
    assert (completed["open_games"], completed["notices"], listed["notices"]) == (5, [], [])
    expected = by_team(listed, "expected_points")
    assert by_team(completed, "expected_points") == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    "options", [{"runs": 0}, {"runs": 1.5}, {"runs": 10**7}, {"seed": -1}, {"round_robin": 0}]
)
def test_a_bad_option_of_a_simulation_is_named(options):
    with pytest.raises(RankwireError, match=f"{next(iter(options))} is"):
        league(season(6)).simulate(**options)


def test_a_season_past_the_limits_is_refused():
    games = [game(0, n, n + 1) | {"game_id": n} for n in range(1000)]
    with pytest.raises(RankwireError, match="1,001 teams"):
        league(games).simulate()
    with pytest.raises(RankwireError, match=r"at most [\d,]+ runs"):
        league(games[:500]).simulate(10**6)


def test_an_empty_league_has_empty_answers():
    with pytest.warns(NoFixturesWarning):
        assert Ratings().simulate()["teams"] == []
    assert Ratings().standings()["standings"] == Ratings().games()["games"] == []


def enumerate_bracket(ratings, draw):
    """Play out every way that each game can go."""
    won = defaultdict(lambda: np.zeros(len(draw).bit_length() - 1))

    def play(field, chance, level):
        options = []
        for one, other in zip(field[::2], field[1::2], strict=True):
            odds = one and other and ratings.forecast(one, other, neutral=True)
            share = odds and odds.home_win + odds.draw / 2
            options.append([(one, share), (other, 1 - share)] if odds else [(one or other, 1)])
        for outcome in itertools.product(*options):
            winners, shares = zip(*outcome, strict=True)
            for winner in filter(None, winners):
                won[" & ".join(winner)][level] += chance * math.prod(shares)
            if len(winners) > 1:
                play(winners, chance * math.prod(shares), level + 1)

    play(draw, 1, 0)
    return won


@pytest.mark.parametrize(
    "draw",
    [
        ["A", "D", "B", "C"],
        ["A", None, "B", "C"],
        [None, None, "A", None, "B", "C", None, "D"],
        [["A", "B"], None, "C", "D"],
    ],
)
def test_a_bracket_matches_enumeration(draw):
    ratings = league(season(12))
    found, expected = ratings.bracket(draw)["teams"], enumerate_bracket(ratings, draw)
    assert [row["name"] for row in found] == sorted(expected, key=lambda team: -expected[team][-1])
    for row in found:
        assert row["rounds"] == pytest.approx(expected[row["name"]], abs=1e-12)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (["A", "B", "C"], "has 3 lines"),
        (["A", "B", "C", "A"], "twice"),
        (["A", "Bb"], "Unknown team"),
        ([None, "Bye"], "only byes"),
        (None, "needs a draw"),
        (2024, "season=YEAR"),
        ({"A", "B"}, "in order"),
        ([[], "A"], "1 to 100 players"),
    ],
)
def test_a_bad_draw_is_explained(draw, message):
    with pytest.raises(RankwireError, match=message):
        league(season(12)).bracket(draw)


def test_each_listed_game_has_the_forecast_and_the_ratings_from_before_it():
    ratings = league(season(9), methods=["elo", "skill"])
    games = ratings.games()["games"]
    assert [each["result"] for each in games[:3]] == ["home", "draw", "away"]
    for each in games[2], games[5], games[10]:
        sides, day = (each["home"]["team"], each["away"]["team"]), each["played_at"]
        before = ratings.forecast(*sides, before=day)
        assert each["forecast"] == pytest.approx({n: getattr(before, n) for n in each["forecast"]})
        changes = {(c["team"], c["method"]): c["before"] for c in each["ratings"]}
        assert changes[sides[0], "skill"] == ratings.ratings("skill", day)[sides[0]]
    picks = ratings.set_team("A", name="Ana").games(statuses="scheduled", teams=["Ana", "B"])
    assert [each["game_id"] for each in picks["games"]] == ["9", "10"]
    assert (
        ratings.games(start="2024-01-06", before="2024-01-07")["games"][0]["forecast"]
        == games[5]["forecast"]
    )


def test_times_seasons_and_lists_are_taken_as_a_frame_gives_them_or_refused_by_name():
    ratings = league([each | {"season": 2024} for each in season(9)])
    plain = ratings.standings(2024, before="2024-01-05")
    for year in (np.int64(2024), 2024.0):
        assert ratings.standings(year, stages=None, before=np.datetime64("2024-01-05")) == plain
    assert ratings.forecast(iter("AB"), np.array(["C"])) == ratings.forecast(["A", "B"], "C")
    for options, message in [
        ({"season": "2024"}, "season is '2024'"),
        ({"season": 2024.5}, "whole number"),
        ({"season": 10**30}, "whole number"),
        ({"before": 2024}, "not a time"),
        ({"newcomers": "no"}, "newcomers is 'no'"),
    ]:
        with pytest.raises(RankwireError, match=message):
            ratings.forecast("A", "B", **options)


def test_a_forfeit_with_no_winner_is_listed_and_earns_no_points():
    ratings = league([game(0, "A", "B", (1, 0)), game(1, "A", "B", status="forfeit")])
    assert [each["result"] for each in ratings.games()["games"]] == ["home", None]
    assert [row["points"] for row in ratings.standings()["standings"]] == [3, 0]


def test_a_simulation_says_that_it_starts_a_race_under_way_afresh():
    sides = [{"team": team, "score": score} for score, team in enumerate("ABC")]
    race = {"game_id": 0, "played_at": "2024-01-02", "status": "in_progress", "sides": sides}
    ratings = league([race])
    assert "from the start: 1" in ratings.simulate(10)["notices"][0]
    assert not ratings.simulate(10, before="2024-01-01")["notices"]
