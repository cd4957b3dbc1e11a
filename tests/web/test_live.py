"""The page follows the league with no reload."""

import re

from playwright.sync_api import expect

from tests.servers import Embedded, Redis, Stack, eventually
from tests.web.games import expect_table, game, post


def test_the_table_follows_a_result_a_correction_and_a_gateway_restart(page, stack):
    stack.serve("processor", wait=False)
    gateway = stack.serve("gateway")
    post(gateway, "cup", game(1, "Reds", "Blues", 1, 1))
    page.goto(f"{gateway.url}/#/leagues/cup")
    page.evaluate("window.neverReloaded = true")
    expect_table(page, {"Blues": 1500, "Reds": 1500})
    expect(page.locator(".pill")).to_have_text("Live")

    post(gateway, "cup", game(2, "Reds", "Blues", 2, 0))
    expect_table(page, {"Reds": 1516, "Blues": 1484})

    post(gateway, "cup", game(2, "Reds", "Blues", 0, 2, revision=1))
    expect_table(page, {"Blues": 1516, "Reds": 1484})

    gateway.kill()
    expect(page.locator(".pill")).to_have_text("Reconnecting")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    stack.send([{"league": "cup"} | game(3, "Greens", "Blues", 3, 0)])
    eventually(lambda: "Greens" in stack.elo("cup"))
    gateway.start()
    expect_table(page, {"Greens": 1517, "Blues": 1499, "Reds": 1484})
    expect(page.get_by_role("alert")).to_be_empty()

    expect(page.locator(".pill")).to_have_text("Live")
    post(gateway, "cup", {"game_id": 3, "status": "void"})
    expect_table(page, {"Blues": 1516, "Reds": 1484})
    assert page.evaluate("window.neverReloaded")


def test_a_game_in_progress_shows_what_is_at_stake_and_moves_no_rating(page, embedded, league):
    post(embedded, league, game(1, "A", "B", 1, 1), game(2, "A", "B", status="scheduled"))
    page.goto(f"{embedded.url}/#/leagues/{league}")
    card = page.locator(".strip .game")
    expect(card).to_contain_text("Scheduled")
    expect(card.locator(".key")).to_have_text(re.compile(r"Home (\d+)%.*Away \1%"))

    post(embedded, league, game(2, "A", "B", 0, 3, status="in_progress"))
    expect(card.locator(".score")).to_have_text(["0", "3"])
    expect(card.get_by_title("Elo if it ended now")).to_have_text(["1484 −16", "1516 +16"])
    expect_table(page, {"A": 1500, "B": 1500})

    page.locator(".board").get_by_role("link", name="B", exact=True).focus()
    post(embedded, league, game(2, "A", "B", 0, 3))
    expect(card).to_have_count(0)
    expect_table(page, {"B": 1516, "A": 1484})
    expect(page.locator(".board :focus")).to_have_text("B")


def test_a_league_appears_with_its_first_game_and_goes_when_deleted(page, embedded, league):
    page.goto(f"{embedded.url}/#/leagues/{league}")
    expect(page.get_by_role("alert")).to_contain_text("Not found")
    post(embedded, league, game(1, "A", "B", 1, 0))
    expect_table(page, {"A": 1516, "B": 1484})
    expect(page.locator(".pill")).to_have_text("Live")
    post(embedded, league, {"type": "delete"})
    expect(page.get_by_role("alert")).to_contain_text("This league is gone")
    expect(page.locator("#banner")).to_have_text(league)
    expect(page.locator(".board")).to_be_hidden()


def test_a_private_gateway_asks_for_its_token_and_keeps_it_out_of_urls(page, tmp_path):
    token, urls = "a-long-enough-secret-token", []
    page.on("request", lambda request: urls.append(request.url))
    with Embedded(tmp_path / "data", token=token, private_reads="true") as gateway:
        page.goto(gateway.url)
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not accepted")
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text("rankwire feed results.csv")).to_be_visible()

        post(gateway, "cup", game(1, "A", "B", 1, 0), token=token)
        page.get_by_role("link", name="cup").click()
        expect_table(page, {"A": 1516, "B": 1484})
        expect(page.locator(".pill")).to_have_text("Live")
        post(gateway, "cup", game(1, "A", "B", 0, 1), token=token)
        expect_table(page, {"B": 1516, "A": 1484})
    assert [url for url in urls if token in url or not url.startswith(gateway.url)] == []


def test_a_browsers_event_source_outlasts_an_outage(page, tmp_path, kafka):
    with Redis(tmp_path / "redis") as redis, Stack(tmp_path / "stack", kafka, redis) as stack:
        stack.serve("processor", wait=False)
        gateway = stack.serve("gateway")
        post(gateway, "cup", game(1, "Reds", "Blues", 1, 0))
        page.goto(f"{gateway.url}/healthz")
        redis.terminate()
        page.evaluate("""() => {
            const source = new EventSource("/v1/leagues/cup/stream");
            source.onerror = () => { document.title = "lost"; };
            source.addEventListener("ranking", () => { document.title = "ranked"; });
        }""")
        expect(page).to_have_title("lost")
        redis.start()
        expect(page).to_have_title("ranked")
