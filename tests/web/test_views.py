"""Each view shows the right figures, at an address of its own."""

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.web.games import box, expect_table, expect_to_fit, fill_in, game, post, press, read, tap

ODD_NAMES = ["<img src=x onerror=alert(1)>", "=1+1", "a/b?c#d&e%20", "..", "東京 FC", "W" * 120]


@pytest.fixture
def cup(embedded, league):
    """A's win, and B's larger one three weeks later."""
    names = {"type": "team", "team": "A", "name": "Athletic"}
    post(embedded, league, names, game(1, "A", "B", 1, 0), game(22, "B", "A", 5, 0))
    return f"{embedded.url}/#/leagues/{league}"


def test_the_table_has_both_methods_and_the_movement(page, cup):
    page.goto(cup)
    first = page.locator(".board tbody tr").first.locator("td")
    expect(first).to_have_text(["1▲1", "B", "1501", "+17", "+1.00#1", "2", "1–0–1"])
    page.get_by_role("link", name="Massey").click()
    expect_table(page, {"B": "+1.00", "Athletic": "−1.00"})
    page.go_back()
    expect_table(page, {"B": 1501, "Athletic": 1499})


def test_a_past_table_includes_the_games_of_its_day(page, cup):
    page.goto(cup)
    page.get_by_label("As of").fill("2024-03-01")
    expect_table(page, {"Athletic": 1516, "B": 1484})
    page.reload()
    expect(page.locator(".past")).to_contain_text("Mar 1, 2024")
    expect_table(page, {"Athletic": 1516, "B": 1484})
    page.get_by_label("As of").fill("2024-02-29")
    expect(page.locator(".board")).to_have_text("No final games by then")


def test_a_long_table_is_paged_and_searched(page, embedded, league):
    games = [game(n, f"w{n:03}", f"l{n:03}", 1, 0, played_at="2024-03-01") for n in range(60)]
    post(embedded, league, *games)
    page.goto(f"{embedded.url}/#/leagues/{league}")
    page.get_by_role("link", name="Last").click()
    expect(page.locator(".pager span")).to_have_text("101–120 of 120")
    expect(page.locator(".board td.name").first).to_have_text("l040")
    page.get_by_label("Find a team").press_sequentially("L007")
    expect_table(page, {"l007": 1484})
    page.get_by_title("Show in the table").click()
    expect(page.locator("tr[aria-current] .name")).to_have_text("l007")
    expect(page.locator("tr[aria-current]")).to_be_in_viewport()


def test_a_team_page_has_each_games_effect_and_a_chart_that_keys_can_read(page, cup):
    page.goto(cup)
    page.locator(".board").get_by_role("link", name="Athletic").press("Enter")
    expect(page.locator("tbody td")).to_have_text(
        [
            *("Mar 22, 2024", "B", "Away", "L0–5", "1484", "−17.5", "1499"),
            *("Mar 1, 2024", "B", "Home", "W1–0", "1500", "+16.0", "1516"),
        ]
    )
    page.locator(".chart").press("End")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".tip > *")).to_have_text(["1516", "Mar 1, 2024", "win 1–0 v B"])


def test_head_to_head_shows_the_gateways_forecast(page, embedded, league, cup):
    post(embedded, league, game(23, "C", "B", 0, 4))
    page.goto(f"{cup}/forecast")
    expect(page.get_by_label("Home", exact=True)).to_have_value("B")
    page.get_by_label("Away", exact=True).fill("nobody")
    page.keyboard.press("Enter")
    expect(page.locator(".empty")).to_contain_text("nobody")
    page.get_by_label("Away", exact=True).fill("athletic")
    page.keyboard.press("Enter")
    expect(page.locator(".contender .team")).to_have_text(["B", "Athletic"])
    page.get_by_role("button", name="Swap").click()
    expect(page.locator(".contender .team")).to_have_text(["Athletic", "B"])
    path = f"/v1/leagues/{league}/forecast?home=A&away=B"
    odds = httpx.get(embedded.url + path, trust_env=False).json()
    assert odds["home_win"] < 0.49
    shares = [f"{odds[side]:.0%}" for side in ("home_win", "away_win")]
    expect(page.locator(".contender > b")).to_have_text(shares)


def test_odd_names_stay_text_and_every_view_fits_a_phone(page, embedded, league):
    games = [game(n + 1, name, "Plain", 1, 0) for n, name in enumerate(ODD_NAMES)]
    live = game(9, ODD_NAMES[0], ODD_NAMES[-1], 0, 0, status="in_progress", stage=ODD_NAMES[0])
    post(embedded, league, *games, live, {"game_id": 10, "status": "void"})
    page.set_viewport_size({"width": 360, "height": 700})

    def expect_plain(ready):
        expect(page.locator(ready).first).to_be_visible()
        expect(page.locator("main img")).to_have_count(0)
        expect_to_fit(page)

    home = f"{embedded.url}/#/leagues/{league}"
    for name in ODD_NAMES:
        page.goto(home)
        expect_plain(".board table")
        page.locator(".board").get_by_role("link", name=name, exact=True).click()
        expect(page.locator(".profile h2")).to_have_text(name)
        expect_plain(".chart svg")
    page.locator(".profile").get_by_role("link", name="Head to head").click()
    expect_plain(".matchup")
    for view, ready in {
        "games": ".game.in_progress",
        "games?status=void": ".game.void",
        "game?id=1": ".changes",
        "standings": ".standings table",
        "enter": ".regulars",
    }.items():
        page.goto(f"{home}/{view}")
        expect_plain(ready)


def test_two_teams_meetings_are_listed_below_their_forecast(page, embedded, league, cup):
    post(embedded, league, game(23, "C", "B", 0, 4))
    page.goto(f"{cup}/forecast?home=A&away=B")
    expect(page.locator(".games .score")).to_have_text(["5", "0", "1", "0"])
    page.goto(f"{cup}/forecast?home=A&away=C")
    expect(page.locator(".heading")).to_contain_text("They have not met")


def test_standings_have_the_simulations_title_and_relegation_odds(page, embedded, league):
    played = [game(1, "A", "B", 2, 0), game(2, "B", "C", 1, 1)]
    earlier = game(9, "C", "A", 1, 0, played_at="2023-03-01", season=2023)
    post(embedded, league, earlier, *(each | {"season": 2024} for each in played))
    page.goto(f"{embedded.url}/#/leagues/{league}/standings")
    expect(page.locator("td.name")).to_have_text(["A", "C", "B"])
    expect(page.locator("td.rating")).to_have_text(["3", "1", "1"])
    expect(page.locator(".chance")).to_have_count(0)

    page.get_by_role("link", name="twice").click()
    teams = read(embedded, league, "simulation", round_robin=2)["teams"]
    places = next(team["places"] for team in teams if team["team"] == "A")
    odds = page.locator("tbody tr").first.locator(".chance")
    expect(odds).to_have_text([f"{places[0]:.0%}", f"{places[-1]:.0%}"])
    page.get_by_label("Places relegated").select_option("2")
    expect(odds.last).to_have_text(f"{sum(places[-2:]):.0%}")
    page.get_by_role("link", name="Use only the stored fixtures").click()
    page.get_by_label("Season").select_option("2023")
    expect(page.locator("td.name")).to_have_text(["C", "A"])


def test_a_live_games_chances_say_whether_they_know_the_score(page, embedded, league, cup):
    live = game(23, "A", "B", 2, 0, status="in_progress")
    post(embedded, league, live)
    page.goto(f"{cup}/team?id=A")
    card = page.locator(".game.in_progress")
    expect(card.locator(".caption")).to_have_text("Chances before the game")
    expect(card).to_be_in_viewport()
    assert box(card)["y"] < box(page.locator(".profile"))["y"]

    post(embedded, league, live | {"fraction_played": 0.6})
    expect(card.locator(".caption")).to_have_text("Chances now, with 60% played")
    [now] = read(embedded, league, "games", status="in_progress")["games"]
    shown = int(card.locator(".key b").first.inner_text().strip("<>%"))
    assert shown == pytest.approx(100 * now["live"]["home_win"], abs=2)
    assert shown > 100 * now["forecast"]["home_win"] + 5


def test_a_card_names_the_winner_where_the_scores_do_not(page, embedded, league):
    post(
        embedded,
        league,
        {"type": "league", "settings": {"low_score_wins": True}},
        game(1, "A", "B", status="forfeit", result="away"),
        game(2, "A", "B", 70, 70, result="home"),
        game(3, "A", "B", 68, 72),
        game(4, "A", "B", 68, 72, result="away"),
        game(5, "A", "B", result="draw"),
    )
    page.goto(f"{embedded.url}/#/leagues/{league}/games?status=forfeit")
    expect(page.locator(".remark")).to_have_text("B won by forfeit")
    page.get_by_role("link", name="Results").click()
    expect(page.locator(".remark")).to_have_text(["Drawn", "B won", "A won"])
    expect(page.locator(".lost .team")).to_have_text(["A", "B", "B"])


def test_the_chart_reaches_a_teams_first_game(page, embedded, league):
    games = [game(n, "A", "B", n % 3, 1, played_at="2024-03-02") for n in range(2, 10_050)]
    post(embedded, league, game(1, "A", "First", 1, 0), *games)
    page.goto(f"{embedded.url}/#/leagues/{league}/team?id=A")
    page.get_by_role("link", name="All", exact=True).click()
    expect(page.locator(".chart text", has_text="Before")).to_have_text("Before Mar 1, 2024")
    page.locator(".chart").press("Home")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".tip")).to_contain_text("win 1–0 v First")


def test_a_phone_tells_long_names_apart_and_a_tap_reads_the_chart(phone, embedded, league):
    first, second = "Christopher Alexander Hamilton", "Christopher Alexander Hamill"
    settings = {"type": "league", "preset": "ladder"}
    post(embedded, league, settings, game(1, first, second, 1, 0), game(2, first, "Missouri", 0, 1))
    phone.goto(f"{embedded.url}/#/leagues/{league}")
    expect(phone.locator("td.further").first).to_be_visible()
    expect_to_fit(phone)
    tap(phone.locator(".board").get_by_role("link", name=first))
    name = phone.locator("td.name bdi").first
    expect(name).to_have_text("Missouri")
    assert box(name)["height"] < 20
    expect_to_fit(phone)
    tap(phone.locator(".chart"))
    expect(phone.locator(".tip")).to_contain_text(f"win 1–0 v {second}")
    phone.get_by_role("link", name="Enter a result").click()
    for each in (first, second):
        press(phone, each)
    expect(phone.locator(".whole-name:visible")).to_have_text([first, second])


def test_head_to_head_never_takes_a_longer_name_for_the_one_typed(page, embedded, league):
    coming = game(3, "Georgia", "Duke", status="scheduled")
    post(
        embedded,
        league,
        game(1, "Georgia Tech", "Duke", 1, 0),
        game(2, "Yale", "Duke", 1, 1),
        coming,
    )
    page.goto(f"{embedded.url}/#/leagues/{league}/forecast?home=Yale&away=Duke")
    contenders = page.locator(".contender .team")
    expect(contenders).to_have_text(["Yale", "Duke"])
    fill_in(page, Home="Georgia")
    press(page, "Swap")
    expect(contenders).to_have_text(["Duke", "Georgia"])
    fill_in(page, Away="Tech")
    page.keyboard.press("Enter")
    expect(page.locator(".empty")).to_contain_text("No forecast")


def test_percentages_sum_to_100_and_are_never_certain(page, embedded):
    random = np.random.default_rng(0)
    shares = np.concatenate([random.dirichlet([spread] * 3, 200) for spread in (0.05, 1, 20)])
    forecasts = [{"home_win": h, "draw": d, "away_win": a} for h, d, a in shares.tolist()]
    page.goto(embedded.url)
    script = "async all => all.map((await import('./static/chances.js')).outcomes)"
    for outcomes in page.evaluate(script, forecasts):
        points = [int(each["text"].strip("<>%")) for each in outcomes.values()]
        assert sum(points) == 100
        assert 0 < min(points) <= max(points) < 100
        assert points == pytest.approx([100 * each["share"] for each in outcomes.values()], abs=2)
