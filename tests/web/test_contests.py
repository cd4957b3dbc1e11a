"""Every method and every kind of game shows, though the page knows none of them by name."""

import re

import pytest
from playwright.sync_api import expect

from rankwire.methods.registry import ELO, METHODS
from rankwire_services.gateway.app import WEB
from tests.web.games import expect_table, game, post, race, read


@pytest.fixture
def ladder(embedded, league, address):
    """A singles game, a doubles game and a race of five."""
    post(
        embedded,
        league,
        {"type": "league", "settings": {"methods": ["skill", "elo", "bradley-terry"]}},
        game(1, "Ana", "Ben", 11, 7),
        game(2, ["Ana", "Cho"], ["Ben", "Dev"], 8, 10),
        race(3, "Cho", ["Ana", "Ben"], "Dev", "Eli", "Fay"),
    )
    return address


def test_no_script_names_a_method_but_the_one_in_every_game():
    names = re.compile("|".join(rf"\b{name}\b" for name in METHODS if name != ELO), re.IGNORECASE)
    assert [path.name for path in WEB.rglob("*.js") if names.search(path.read_text())] == []


def test_the_table_offers_the_leagues_methods_with_their_own_columns(
    page, embedded, league, ladder
):
    page.goto(ladder)
    expect(page.locator(".choices a")).to_have_text(["Skill", "Elo", "Bradley-Terry"])
    expect(page.locator(".board th")).to_contain_text(["Skill", "Deviation", "Elo"])
    entries = read(embedded, league, "rankings")["rankings"]
    expect_table(page, {entry["name"]: round(entry["rating"]) for entry in entries})
    expect(page.locator("td.further")).to_have_text([f"±{e['deviation']:.0f}" for e in entries])

    page.get_by_role("link", name="Bradley-Terry").click()
    expect(page.locator(".board")).to_contain_text("Bradley-Terry cannot rank this league")
    post(embedded, league, {"game_id": 3, "status": "void"})
    expect(page.locator(".board th")).to_contain_text(["95% interval", "Std. error", "ranks"])
    best = read(embedded, league, "rankings", method="bradley-terry")["rankings"][0]
    expect(page.locator("td.further").first).to_have_text(
        f"{best['low']:.0f} to {best['high']:.0f}"
    )
    post(embedded, league, race(4, "Ana", "Ben", "Cho"))
    expect(page.locator(".board")).to_contain_text("two sides")


def test_cards_and_a_players_games_show_line_ups_and_places(page, embedded, league, ladder):
    page.goto(ladder)
    cards = page.locator(".results .game")
    expect(cards.nth(1).locator(".team")).to_have_text(["Ana", "Cho", "Ben", "Dev"])
    expect(cards.first.locator(".place")).to_have_text(["1st", "2nd", "3rd", "4th"])
    cards.first.get_by_role("link", name="and 1 more").click()
    expect(page.locator(".game .place").last).to_have_text("5th")
    page.locator(".game").get_by_role("link", name="Ana").click()
    expect(page.locator("td.name")).to_have_text(["4 otherswith Ben", "BenDevwith Cho", "Ben"])
    expect(page.locator("td.result")).to_have_text(["L2nd", "L8–10", "W11–7"])
    expect(page.get_by_role("heading", name="Skill after each game")).to_be_visible()
    rating = read(embedded, league, "team", id="Ana")["skill"]["rating"]
    expect(page.locator("td.rating").first).to_have_text(f"{rating:.0f}")


def test_head_to_head_takes_line_ups(page, embedded, league, ladder):
    page.goto(f"{ladder}/forecast?home=Ana&home=Cho&away=Ben")
    expect(page.get_by_label("Home", exact=True)).to_have_value("Ana & Cho")
    page.get_by_label("Away", exact=True).fill("Ben & Dev")
    page.keyboard.press("Enter")
    expect(page.locator(".contender .team")).to_have_text(["Ana", "Cho", "Ben", "Dev"])
    expect(page.locator("td.name")).to_have_text(["Skill", "Elo", "Blend"])


def test_a_hidden_player_is_named_nowhere(page, embedded, league, ladder):
    page.goto(ladder)
    expect(page.locator("main")).to_contain_text("Ben")
    post(embedded, league, {"type": "team", "team": "Ben", "hidden": True})
    for view in ("", "/games", "/team?id=Ana"):
        page.goto(ladder + view)
        expect(page.locator("main .unnamed").first).to_have_text("Hidden player")
        expect(page.locator("main")).not_to_contain_text("Ben")
