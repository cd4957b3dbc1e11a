"""Paging, going back, and addresses that fail: the reader keeps their place and is told why."""

import re

import pytest
from playwright.sync_api import expect

from tests.servers import eventually
from tests.web.games import expect_table, game, post

PLAYERS = 160


@pytest.fixture
def long_table(embedded, league, address):
    pairs = range(PLAYERS // 2)
    games = [game(n, f"w{n:03}", f"l{n:03}", 1, 0, played_at="2024-03-01") for n in pairs]
    post(embedded, league, *games)
    return address


def test_paging_lists_each_player_once_while_results_arrive(page, embedded, league, long_table):
    page.goto(long_table)
    seen = []
    for number, first in enumerate(range(1, PLAYERS, 50), 100):
        if first > 1:
            page.get_by_role("link", name="Next").click()
        expect(page.locator(".pager span")).to_contain_text(f"{first}–")
        seen += page.locator(".board td.name").all_inner_texts()
        # A player who is yet to be seen climbs to a page that has been.
        climber = f"l{number - 30:03}"
        wins = [
            game(f"{number}-{n}", climber, f"w00{n}", 1, 0, played_at="2024-03-02") for n in (1, 2)
        ]
        if first > 1:
            post(embedded, league, *wins)
            expect(page.locator(".past")).to_contain_text("The table is held still")
    assert len(seen) == len(set(seen)) == PLAYERS
    page.get_by_role("link", name="Bring it up to date").click()
    expect(page.locator(".past")).to_have_count(0)

    page.goto(f"{long_table}?offset=50&version=999999999")
    expect(page.locator(".past")).to_contain_text("teams may have moved between pages")


def test_back_next_and_the_tabs_keep_the_readers_place(phone, long_table):
    phone.goto(f"{long_table}?method=massey")
    link = phone.locator(".board td.name a").nth(40)
    link.scroll_into_view_if_needed()
    place = phone.evaluate("scrollY")
    link.press("Enter")
    expect(phone.locator(".profile h2")).to_be_in_viewport()
    phone.go_back()
    eventually(lambda: phone.evaluate("scrollY") == place > 1000)

    phone.get_by_role("link", name="Next").press("Enter")
    expect(phone.locator(".pager span")).to_contain_text("51–100")
    expect(phone.locator(".board td.name").first).to_be_in_viewport()
    phone.keyboard.press("Tab")
    expect(phone.locator(":focus")).to_be_in_viewport()

    phone.get_by_role("link", name="Games", exact=True).click()
    expect(phone.get_by_role("heading", name="Results")).to_be_visible()
    phone.get_by_role("link", name="Leaderboard").click()
    expect(phone.get_by_role("table", name="Massey ranking")).to_be_visible()


def test_a_failed_read_is_told_in_view_and_leaves_the_controls_as_they_were(phone, long_table):
    phone.goto(long_table)
    expect(phone.locator(".pill")).to_have_text("Live")
    expect(phone.locator(".pager span")).to_contain_text("1–50")
    phone.route("**/rankings?*", lambda route: route.abort())
    for control in ("Next", "Massey"):
        phone.get_by_role("link", name=control).click()
        expect(phone.locator(".notice")).to_be_in_viewport(ratio=1)
        expect(phone.locator(".choices [aria-current]")).to_have_text("Elo")
        expect(phone.locator(".pager span")).to_contain_text("1–50")
    phone.unroute("**/rankings?*")
    expect(phone.get_by_role("table", name="Massey ranking")).to_be_visible()
    expect(phone.locator(".choices [aria-current]")).to_have_text("Massey")
    expect(phone.get_by_role("alert")).to_be_empty()


def test_the_table_stays_when_the_highlighted_player_leaves_it(page, embedded, league, address):
    post(embedded, league, game(1, "A", "B", 1, 0), game(2, "C", "D", 1, 1))
    page.goto(f"{address}?around=C")
    expect(page.locator("tr[aria-current] .name")).to_have_text("C")
    post(embedded, league, {"game_id": 2, "status": "void"})
    expect_table(page, {"A": 1516, "B": 1484})
    expect(page.get_by_role("alert")).to_be_empty()


def test_a_bad_address_is_explained_in_plain_words(page, embedded, league, address):
    post(embedded, league, game(1, "A", "B", 1, 0))
    for ending, reason in {
        "?offset=-1": "Its offset cannot be “-1”.",
        "?method=astrology": "Its method cannot be “astrology”.",
        "?date=2024-02-30": "Its date cannot be “2024-02-30”.",
        "/games?status=constructor": "Its status cannot be “constructor”.",
        "/team": "It gives no team.",
        "/team?id=A&span=0": "Its span cannot be “0”.",
        "/nowhere": "This address names no view.",
    }.items():
        page.goto(address + ending)
        expect(page.get_by_role("alert")).to_contain_text(reason)
        expect(page.locator("#view")).to_be_hidden()
    page.get_by_role("link", name="See the leaderboard").click()
    expect_table(page, {"A": 1516, "B": 1484})
    page.goto(f"{address}/team?id=A&span=1000&offset=0")
    expect(page.locator("td.result")).to_have_text(re.compile("1–0"))
