"""Tokens and shared links: who is shown a form, and where a token may and may not go."""

import re

import pytest
from playwright.sync_api import expect

from tests.servers import Embedded
from tests.web.conftest import PHONE
from tests.web.games import expect_table, expect_to_fit, fill_in, game, post, press, said
from tests.web.proxy import tls_proxy

TOKEN = "a-long-enough-secret-token"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """A gateway that anybody may read."""
    with Embedded(tmp_path_factory.mktemp("secured") / "data", token=TOKEN) as gateway:
        yield gateway


def test_a_private_gateway_asks_for_its_token_and_keeps_it_out_of_urls(page, tmp_path):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    with Embedded(tmp_path / "data", token=TOKEN, private_reads="true") as gateway:
        page.goto(gateway.url)
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.get_by_text("rankwire feed results.csv")).to_be_visible()

        post(gateway, "cup", game(1, "A", "B", 1, 0), token=TOKEN)
        page.get_by_role("link", name="cup").click()
        expect_table(page, {"A": 1516, "B": 1484})
        expect(page.locator(".pill")).to_have_text("Live")
        post(gateway, "cup", game(1, "A", "B", 0, 1), token=TOKEN)
        expect_table(page, {"B": 1516, "A": 1484})
        press(page, "Sign out")
        expect(page.get_by_role("alert")).to_contain_text("This gateway is private")
    assert [url for url in urls if TOKEN in url or not url.startswith(gateway.url)] == []


def test_a_reader_sees_no_form_and_a_wrong_token_is_refused_in_words(phone, secured, league):
    post(secured, league, game(1, "A", "B", 1, 0), token=TOKEN)
    address = f"{secured.url}/#/leagues/{league}"
    for view, title, ready in [
        (f"{secured.url}/#/new", "New league", "You may only read"),
        (f"{address}/enter", "Enter a result", "You may only read"),
        (f"{address}/manage", "Manage", "You may only read"),
        (f"{address}/team?id=A", "A", "Elo after each game"),
        (f"{address}/game?id=1", "Game", "game 1"),
    ]:
        phone.goto(view)
        expect(phone).to_have_title(re.compile(f"^{title} · "))
        expect(phone.get_by_text(ready)).to_be_visible()
        expect(phone.locator("form, main button, .actions a")).to_have_count(0)

    phone.goto(f"{address}/game?id=1&token=wrong%E2%80%A6")
    expect(phone.locator("#refusal")).to_contain_text("not accepted")
    phone.get_by_role("link", name="Sign in").click()
    fill_in(phone, Token="wrong")
    press(phone, "Sign in")
    expect(said(phone)).to_contain_text("That token was not accepted")
    fill_in(phone, Token=TOKEN)
    press(phone, "Sign in")
    expect(phone.get_by_role("button", name="Correct")).to_be_visible()


def test_a_shared_link_lets_a_member_enter_results_behind_a_tls_proxy(
    new_page, secured, league, tmp_path
):
    organiser, member = (new_page(**PHONE, ignore_https_errors=True) for _ in range(2))
    post(secured, league, game(1, "Ana", "Ben", 1, 1), token=TOKEN)
    post(secured, f"other-{league}", game(1, "A", "B", 1, 1), token=TOKEN)
    with tls_proxy(secured, tmp_path) as proxy:
        organiser.goto(f"{proxy.url}/#/?token={TOKEN}")
        expect(organiser).to_have_url(f"{proxy.url}/#/")
        organiser.goto(f"{proxy.url}/#/leagues/{league}/manage")
        press(organiser, "Make a link")
        link = organiser.get_by_label("Link", exact=True).input_value()
        assert link.startswith(f"{proxy.url}/#/leagues/{league}/enter?token=")
        expect(organiser.get_by_role("img", name="QR code")).to_be_in_viewport()
        expect_to_fit(organiser)
        organiser.get_by_role("link", name="Leaderboard").click()

        member.goto(link)
        fill_in(member, Home="Ben", Away="Ana", Home_score=11, Away_score=7)
        assert "token" not in member.url
        press(member, "Save")
        expect(said(member)).to_contain_text("Saved.")
        expect_table(organiser, {"Ben": 1516, "Ana": 1484})
        expect(member.get_by_role("link", name="Manage")).to_have_count(0)
        post(secured, league, {"type": "team", "team": "Ana", "hidden": True}, token=TOKEN)
        press(member, "Undo")
        expect(said(member)).to_contain_text("only the organiser can change it")

        # The link is needed only once on a device, and opens no other league.
        member = member.context.new_page()
        member.goto(f"{proxy.url}/#/leagues/other-{league}/enter")
        expect(member.get_by_text("You may only read")).to_be_visible()
        member.goto(f"{proxy.url}/#/leagues/{league}/enter")
        expect(member.get_by_role("button", name="Save")).to_be_visible()
        press(member, "Sign out")
        expect(member.get_by_text("You may only read")).to_be_visible()
        assert member.evaluate("localStorage.length + sessionStorage.length") == 0

    paths, referrers = zip(*proxy.log, strict=True)
    assert set(referrers) == {None}
    for token in (TOKEN, link.partition("token=")[2]):
        assert token not in "".join(paths) + secured.output()
