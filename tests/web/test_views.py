"""Each view shows the right figures, at an address of its own."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.servers import eventually
from tests.web.games import expect_table, game, post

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

    def expect_to_fit(ready):
        expect(page.locator(ready).first).to_be_visible()
        expect(page.locator("main img")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    home = f"{embedded.url}/#/leagues/{league}"
    for name in ODD_NAMES:
        page.goto(home)
        expect_to_fit(".board table")
        page.locator(".board").get_by_role("link", name=name, exact=True).click()
        expect(page.locator(".profile h2")).to_have_text(name)
        expect_to_fit(".chart svg")
    page.locator(".profile").get_by_role("link", name="Head to head").click()
    expect_to_fit(".matchup")
    for view in ("games", "games?status=void"):
        page.goto(f"{home}/{view}")
        expect_to_fit(".game.void" if "void" in view else ".game.in_progress")


def test_the_status_view_charts_the_feed_and_lists_what_was_rejected(page, embedded, league):
    page.goto(f"{embedded.url}/#/status")
    expect(page.locator(".chart .line")).to_have_count(4)
    receipt = post(embedded, league, game(1, "A", "B", 1, 0), game(2, "<b>A</b>", "B", -1, 0))
    letter = page.locator(".letter", has_text=league)
    expect(letter).to_contain_text(receipt["rejected"][0]["reason"])
    expect(letter).to_contain_text("<b>A</b>")
    for title in ("Throughput", "Dead letters"):
        line = page.get_by_role("group", name=title).locator(".line")
        eventually(lambda line=line: line.evaluate("line => line.getBBox().height") > 10)
