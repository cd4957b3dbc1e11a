"""Dates are the reader's own where games have times of day, and else the same in every zone."""

import re

from playwright.sync_api import expect

from tests.web.games import expect_table, game, post


def test_midnight_utc_is_the_evening_before_in_chicago(page, embedded, league, address):
    post(
        embedded,
        league,
        game(1, "A", "B", 1, 0, played_at="2024-03-02T00:00:00Z"),
        game(2, "C", "A", 1, 0, played_at="2024-03-02T18:00:00Z"),
        game(3, "A", "B", status="scheduled", played_at="2024-03-09T01:30:00Z"),
    )
    page.goto(address)
    times = page.locator(".game header bdi")
    expect(times).to_have_text([re.compile(r"Mar 8, 2024, 7:30\sPM"), "Mar 2, 2024", "Mar 1, 2024"])
    page.get_by_label("As of").fill("2024-03-01")
    expect_table(page, {"A": 1516, "B": 1484})
    expect(page.locator(".facts")).to_have_text("As of Mar 1, 2024 · 2 teams")
    expect(page.locator(".pill")).to_have_count(0)


def test_bare_dates_are_the_same_in_every_zone(new_page, embedded, league, address):
    post(embedded, league, game(1, "A", "B", 1, 0), game(2, "C", "A", 1, 0))
    for zone in ("America/Chicago", "Pacific/Auckland"):
        page = new_page(timezone_id=zone)
        page.goto(address)
        expect(page.locator(".game header bdi")).to_have_text(["Mar 2, 2024", "Mar 1, 2024"])
        page.get_by_label("As of").fill("2024-03-01")
        expect_table(page, {"A": 1516, "B": 1484})


def test_games_with_no_dates_are_not_put_in_1970(page, embedded, league, address):
    post(embedded, league, game(1, "A", "B", 1, 0, played_at="1970-01-01"))
    views = {
        address: ".results .game",
        f"{address}/team?id=A": ".chart svg",
        f"{embedded.url}/#/?search={league}": ".league",
    }
    for view, ready in views.items():
        page.goto(view)
        expect(page.locator(ready)).to_be_visible()
        expect(page.locator("body")).not_to_contain_text(re.compile(", 19(69|70)"))
