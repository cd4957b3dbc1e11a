"""What every method must do. A method is held to these rules by being in the registry."""

from random import Random

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankwire.answers.responses import RankingPage
from rankwire.columns.times import DAY
from rankwire.errors import UnsupportedError
from rankwire.forecasts.backtest import backtest
from rankwire.forecasts.forecaster import Forecaster
from rankwire.methods.kinds import EVERY_METHOD, FORECASTING, SEQUENTIAL
from rankwire.ratings import live
from rankwire.ratings.league import League
from rankwire.ratings.ranking import rank
from rankwire.settings import resolve
from rankwire_services.worker.publisher import _document
from tests.core import feeds, reference
from tests.core.feeds import S, clean_replay, contest, game, ratings
from tests.core.logs import deliveries, logs, two_sided_logs
from tests.core.reference_skill import skill
from tests.models.leagues import league_of, simulated

REFERENCES = {
    "elo": reference.elo,
    "massey": reference.massey,
    "skill": skill,
    "bradley-terry": reference.bradley_terry,
}
every_method = pytest.mark.parametrize("method", EVERY_METHOD)
seeds = st.integers(0, 2**32)


def logs_for(method):
    race = clean_replay([contest(1, "A", "B", "C")])
    return logs if race.now.method(method).supports(race.history) else two_sided_logs


def same(found, expected, method):
    return found == pytest.approx(expected, abs=EVERY_METHOD[method].tolerance, rel=0)


def test_every_method_has_a_plain_reference():
    assert REFERENCES.keys() == EVERY_METHOD.keys()


@every_method
@settings(max_examples=120)
@given(st.data(), seeds)
def test_any_delivery_ends_in_the_ratings_of_the_plain_reference(method, data, seed):
    events = data.draw(logs_for(method))
    held = reference.replay(events)[0]
    events.append(feeds.settings(**held, massey={"window": "all"}))
    league = League("x")
    for delivery in deliveries(events, Random(seed)):
        league.apply(delivery)
        rank(league, method)  # So that there is work to undo.
    assert ratings(league, method) == pytest.approx(REFERENCES[method](events), abs=1e-6)
    assert same(ratings(league, method), ratings(clean_replay(events), method), method)


@every_method
@settings(max_examples=40)
@given(st.data(), seeds)
def test_the_order_of_sides_and_players_changes_no_bit(method, data, seed):
    events, random = data.draw(logs_for(method)), Random(seed)

    def shuffled(value):
        if isinstance(value, dict):
            return {
                n: shuffled(v) if n in ("home", "away", "sides", "team") else v
                for n, v in value.items()
            }
        return (
            random.sample(list(map(shuffled, value)), len(value))
            if isinstance(value, list)
            else value
        )

    one, other = clean_replay(events), clean_replay(list(map(shuffled, events)))
    assert rank(one, method).document() == rank(other, method).document()


@every_method
def test_a_correction_deep_in_a_long_history_leaves_no_trace(method):
    random = Random(1)
    events = [
        game(n, *random.sample(range(40), 2), *random.choices(range(5), k=2), day=n // 3)
        for n in range(1500)
    ]
    league = clean_replay(events)
    for number in (1499, 1290, 1024, 700, 3):
        rank(league, method)
        events.append(game(number, 1, 2, 9, 0, day=number // 3))
        league.apply(feeds.batch(events[-1:], [len(events)]))
        assert same(ratings(league, method), ratings(clean_replay(events), method), method)


@every_method
def test_a_ranking_has_the_fields_that_the_method_declares(method):
    document = rank(clean_replay(S), method).document()
    assert list(document["rankings"][0])[9:] == list(EVERY_METHOD[method].columns)
    assert msgspec.to_builtins(msgspec.convert(document, RankingPage)) == document
    assert rank(League(), method).document()["rankings"] == []


@every_method
def test_the_stronger_teams_come_first(method):
    league = league_of(**simulated(600, 10, noise=3))
    found, margins = ratings(league, method), ratings(league, "massey")
    assert np.corrcoef([found[team] for team in margins], list(margins.values()))[0, 1] > 0.9


@every_method
def test_a_race_is_rated_or_refused_with_a_reason(method):
    league = clean_replay([contest(1, "A", "B", "C")])
    if league.now.method(method).supports(league.history):
        assert list(ratings(league, method)) == ["A", "B", "C"]
    else:
        with pytest.raises(UnsupportedError, match=r"over two sides, and the game at .* has 3"):
            rank(league, method)


@pytest.mark.parametrize("method", SEQUENTIAL)
@settings(max_examples=40)
@given(logs)
def test_a_game_moves_only_its_players_and_never_lowers_a_winner(method, events):
    league = clean_replay([each for each in events if each.get("type") != "league"] or S)
    history, rater = league.history, league.now.method(method)
    for place, played in enumerate(
        reference.played([e for e in events if e.get("type") != "league"] or S)
    ):
        before, after = rater.seat_ratings(history, np.array([place]))
        teams = history.teams.take(history.lineups(np.array([place])).teams).tolist()
        best, second, *_ = sorted(played["sides"], key=lambda side: side.place)
        assert sorted(teams) == sorted(played["players"])
        for team, gain in zip(teams, after - before, strict=True):
            assert gain >= 0 or team not in best.players or best.place == second.place


@pytest.mark.parametrize("method", FORECASTING)
def test_a_backtest_forecasts_as_the_league_would_have_and_beats_a_coin(method):
    league = league_of(**simulated(600, 10) | {"season": 1}, settings={"methods": [method]})
    scored = backtest(league).models
    assert max(scored[name].means()["log_loss"] for name in (method, "blend")) < 0.65
    then = Forecaster(league, before=100 * DAY)
    live = then.odds(league.history.lineups(np.array([500])), model=method)
    assert scored[method].odds["expected"][500] == pytest.approx(live["expected"][0], abs=0.03)


@pytest.mark.parametrize("method", FORECASTING)
def test_all_that_tuning_may_try_is_a_valid_setting(method):
    league = league_of(**simulated(600))
    searches = league.now.method(method).searches(league.history)
    assert searches
    for start, ladders in searches:
        for name, ladder in ladders.items():
            for rung in (ladder[0], ladder[-1]):
                resolve(None, {method: msgspec.to_builtins(start) | {name: rung}})


@pytest.mark.parametrize("method", SEQUENTIAL)
def test_a_worker_publishes_the_same_whether_it_sorts_all_or_moves_a_few(method, monkeypatch):
    monkeypatch.setattr(live, "LARGE_TEAMS", -np.inf)
    league, random = League("x"), Random(1)
    for offset in range(60):
        event = game(random.randrange(40), *random.sample(range(30), 2))
        league.apply(
            feeds.batch(
                [event, feeds.team(offset % 30, hidden=offset < 5)], [2 * offset, 2 * offset + 1]
            )
        )
        assert _document(league, method) == rank(league, method).document()
