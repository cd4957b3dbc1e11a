"""Massey against dense least squares."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rankwire
from rankwire.columns.times import DAY
from rankwire.errors import RankwireError
from rankwire.methods.massey import solver
from rankwire.methods.massey.method import Massey
from rankwire.ratings.league import League
from rankwire.ratings.ranking import rank
from tests.models.leagues import league_of, simulated

FADING = {"massey": {"window": "all", "half_life_days": 10, "home_advantage": True}}


def fitted(league):
    return Massey(league.settings.massey).rate(league.history)


def least_squares(rows, targets, weights, ridge, priors):
    """The solution of least norm, and the matrix whose rows it fits."""
    root, penalty = np.sqrt(weights), np.sqrt(ridge) * np.eye(len(priors), rows.shape[1])
    matrix = np.vstack([rows * root[:, None], penalty])
    sides = np.r_[targets * root, np.sqrt(ridge) * priors]
    return np.linalg.lstsq(matrix, sides, rcond=1e-11)[0], matrix


def dense(plays, count, options, priors, totals):
    """Every figure of a fit, straight from its definition."""
    home, away = np.eye(count)[plays["home"]], np.eye(count)[plays["away"]]
    ages = (plays["played_at"][-1] - plays["played_at"]) / DAY
    weights = 0.5 ** (ages / (options.half_life_days or np.inf))
    cap = options.margin_cap or np.inf
    margins, rows = np.clip(plays["margin"], -cap, cap), home - away
    if options.home_advantage:
        wider, rank_of = np.c_[rows, ~plays["neutral"]], np.linalg.matrix_rank
        if wider[:, -1].any() if options.ridge else rank_of(wider) > rank_of(rows):
            rows = wider
    values, matrix = least_squares(rows, margins, weights, options.ridge, priors)
    rating = values[:count]

    mean = np.average(totals, weights=weights)
    scoring, sums = least_squares(
        home + away, totals, weights, options.ridge, priors * 0 + mean / 2
    )
    scoring[np.diag(np.linalg.pinv(sums, 1e-11) @ sums) < 1 - 1e-9] = np.nan

    covariance = np.linalg.pinv(matrix, 1e-11) @ np.linalg.pinv(matrix, 1e-11).T
    freedom = weights @ (1 - weights * np.diag(rows @ covariance @ rows.T))
    noise = weights @ (margins - rows @ values) ** 2 / freedom if freedom > 1e-6 else np.nan
    centre = np.linalg.pinv(home - away, 1e-11) @ (home - away)
    with np.errstate(invalid="ignore"):
        return values[count:], {
            "rating": rating,
            "offence": (rating + scoring) / 2,
            "defence": (rating - scoring) / 2,
            "schedule": (weights * (away @ rating) @ home + weights * (home @ rating) @ away)
            / (weights @ (home + away)),
            "standard_error": np.sqrt(
                noise * np.diag(centre @ covariance[:count, :count] @ centre)
            ),
        }


@st.composite
def schedules(draw):
    """Pairs of teams, in up to three parts that never meet."""
    pairs = []
    for part in range(draw(st.integers(1, 3))):
        size, shape = draw(st.integers(2, 7)), draw(st.sampled_from(["tree", "bipartite", "any"]))
        if shape == "tree":
            found = [(team, draw(st.integers(0, team - 1))) for team in range(1, size)]
        else:
            allowed = [
                (a, b) for a in range(size) for b in range(a) if shape == "any" or (a - b) % 2
            ]
            found = draw(st.lists(st.sampled_from(allowed), min_size=1, max_size=14))
        pairs += [(7 * part + a, 7 * part + b)[:: draw(st.sampled_from([1, -1]))] for a, b in found]
    return draw(st.permutations(pairs))


OPTIONS = st.fixed_dictionaries(
    {
        "window": st.sampled_from(["season", "all", 9]),
        "home_advantage": st.booleans(),
        "margin_cap": st.sampled_from([None, 7]),
        "half_life_days": st.sampled_from([None, 3, 30]),
        "ridge": st.sampled_from([0, 0, 0.01, 4]),
        "carryover": st.sampled_from([0, 0.6]),
    }
)


@settings(max_examples=400)
@given(schedules(), OPTIONS, st.integers(0, 1000), st.integers(1, 3))
def test_every_mix_of_options_agrees_with_dense_least_squares(pairs, options, seed, seasons):
    random, size = np.random.default_rng(seed), len(pairs)
    scores = random.integers(0, 40, (2, size))
    league = league_of(
        *zip(*pairs, strict=True),
        *scores,
        settings={"massey": options},
        neutral=random.random(size) < 0.3,
        season=np.arange(size) * seasons // size,
    )
    plays, count, options = league.plays, len(league.ledger.teams), league.settings.massey
    totals, priors = scores.sum(axis=0), np.zeros(count)
    for season in np.unique(plays["season"])[:-1]:
        ended = plays["season"] == season
        rating = dense(plays[ended], count, options, priors, totals[ended])[1]["rating"]
        priors = options.carryover * rating
    window = {
        "season": plays["season"] == plays["season"][-1],
        "all": np.ones(size, bool),
        9: np.arange(size) >= size - 1 - 9,
    }[options.window]
    advantage, expected = dense(plays[window], count, options, priors, totals[window])

    fit = fitted(league)
    played = np.union1d(plays["home"][window], plays["away"][window])
    assert np.flatnonzero(~np.isnan(fit.rating)).tolist() == played.tolist()
    assert fit.facts["home_advantage"] == (
        pytest.approx(advantage[0], abs=1e-6) if len(advantage) else None
    )
    found = {"rating": fit.rating, **fit.details(None)}
    for name, column in expected.items():
        np.testing.assert_allclose(found[name][played], column[played], 1e-7, 1e-6, err_msg=name)


def test_teams_that_never_meet_are_ranked_apart():
    table = rank(league_of([0, 1, 3], [1, 2, 4], [3, 2, 9], [1, 1, 0]), "massey").table()
    assert table["rating"] == pytest.approx([5 / 3, -1 / 3, -4 / 3, 4.5, -4.5])
    assert table["component"] == [1, 1, 1, 2, 2]
    assert table["offence"] == table["standard_error"] == [None] * 5


def test_one_goalless_game_leaves_both_first_at_zero():
    table = rank(league_of([0], [1], [0], [0]), "massey").table()
    assert (table["rating"], table["rank"]) == ([0, 0], [1, 1])


def test_a_league_with_no_game_yet_has_an_empty_ranking():
    options = {"home_advantage": True, "half_life_days": 9, "ridge": 1, "carryover": 1}
    league = league_of([0], [1], [1], [0], settings={"massey": options})
    assert len(rank(league, "massey", before=0)) == 0


def test_six_sec_teams_get_their_known_ratings():
    league = league_of(
        [0, 0, 0, 1, 1, 1, 2, 2, 2, 4],
        [1, 2, 3, 2, 4, 5, 4, 5, 3, 3],
        [42, 27, 34, 36, 23, 29, 44, 3, 34, 41],
        [13, 25, 0, 33, 38, 26, 20, 27, 30, 10],
    )
    expected = [14.175676, 8.454955, -0.157658, -0.166667, -3.923423, -18.382883]
    assert rank(league, "massey").table()["rating"] == pytest.approx(expected, abs=1e-6)


def test_games_without_scores_give_no_offence():
    nothing = [np.nan] * 3
    table = rank(league_of([0, 1, 0], [1, 2, 2], nothing, nothing, result=1), "massey").table()
    assert table["rating"] == pytest.approx([2 / 3, 0, -2 / 3])
    assert table["offence"] == [None] * 3


@pytest.mark.parametrize(("teams", "most"), [(20_000, 30), (300, 1_000_000)])
def test_a_long_chain_is_solved_to_a_millionth(teams, most):
    random = np.random.default_rng(1)
    margins, home = random.integers(0, most, teams - 1), random.permutation(teams - 1)
    league = league_of(home, home + 1, margins[home], 0 * home)
    expected = -np.r_[0, np.cumsum(margins)]
    rating = fitted(league).rating[[league.team(team) for team in range(teams)]]
    np.testing.assert_allclose(rating, expected - expected.mean(), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "options", [{}, {"ridge": 1e-4, "home_advantage": True}, {"half_life_days": 500}]
)
def test_a_ladder_beside_small_components_agrees_with_dense_least_squares(options):
    random = np.random.default_rng(2)
    home = np.r_[random.integers(0, 130, 500), np.arange(140, 180, 2)]
    away = home + np.r_[random.integers(1, 4, 500), [1] * 20]
    scores = random.integers(0, 40, (2, len(home)))
    league = league_of(home, away, *scores, settings={"massey": options})
    count = len(league.ledger.teams)
    _, expected = dense(league.plays, count, league.settings.massey, np.zeros(count), sum(scores))
    np.testing.assert_allclose(fitted(league).rating, expected["rating"], rtol=0, atol=1e-6)


def test_one_very_old_game_still_joins_two_groups_exactly():
    league = league_of(
        [0, 0, 0, 2, 2],
        [2, 1, 1, 3, 3],
        [10, 3, 4, 1, 8],
        [0] * 5,
        day=[0, 900, 900, 900, 900],
        settings={"massey.half_life_days": 10},
    )
    exact = np.array([0, Fraction(-7, 2), -10, Fraction(-29, 2)], float)
    rating = fitted(league).rating[[league.team(team) for team in range(4)]]
    np.testing.assert_allclose(rating, exact - exact.mean(), rtol=0, atol=1e-9)


def test_no_bit_depends_on_how_teams_are_numbered():
    league = league_of(**simulated())
    plays, numbers = league.plays.copy(), np.random.default_rng(3).permutation(20)
    plays["home"], plays["away"] = numbers[plays["home"]], numbers[plays["away"]]
    renumbered = Massey(league.settings.massey).rate(replace(league.history, plays=plays))
    assert renumbered.rating[numbers].tolist() == fitted(league).rating.tolist()


def test_a_solve_that_does_not_converge_raises(monkeypatch):
    monkeypatch.setattr(solver, "_MOST_ITERATIONS", 3)
    with pytest.raises(RankwireError, match="did not converge"):
        rank(league_of(**simulated()), "massey")


def test_iteration_agrees_with_elimination_when_weights_fade_to_almost_nothing(monkeypatch):
    league = league_of(**simulated(1500, 500), settings=FADING)
    eliminated = fitted(league)
    monkeypatch.setattr(solver, "_MOST_ELIMINATED", 0)
    iterated = fitted(league)
    assert eliminated.effort.iterations == 0 < iterated.effort.iterations < 1000
    np.testing.assert_allclose(iterated.rating, eliminated.rating, rtol=0, atol=1e-6)


@pytest.mark.parametrize("games", [[("A", "B", 3, 0), ("B", "C", 5, 4)], [("A", "B", 4, 4)]])
@pytest.mark.parametrize("ridge", [5e-324, 1e-200, 1e-30, 1e-13])
def test_a_tiny_ridge_gives_the_limit_of_small_ones(games, ridge):
    def figures(ridge):
        chosen = {"ridge": ridge, "home_advantage": True, "half_life_days": 10}
        league = rankwire.rate(games, settings={"massey": chosen})
        found = league.ratings("massey") | {"h": league.ranking("massey")["home_advantage"]}
        return found | {"forecast": league.forecast("A", "B").home_win}

    assert figures(ridge) == pytest.approx(figures(1e-8), abs=1e-6)


def test_an_unknown_method_is_refused():
    with pytest.raises(RankwireError, match='Unknown method "glicko"'):
        rank(League(), "glicko")
