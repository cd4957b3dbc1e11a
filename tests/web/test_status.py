"""The status view says what is so, and soon."""

import re

import httpx
from playwright.sync_api import expect

from tests.servers import eventually
from tests.web.conftest import SOON_MS
from tests.web.games import game, post

HEIGHT = "line => line.getBBox().height"


def test_it_charts_the_feed_and_lists_what_was_rejected(page, embedded, league):
    page.goto(f"{embedded.url}/#/status")
    expect(page.locator(".chart .line")).to_have_count(4)
    events = game(1, "A", "B", 1, 0), game(2, "<b>A</b>", "B", -1, 0)
    receipt = post(embedded, league, *events)
    letter = page.locator(".letter", has_text=league).first
    expect(letter).to_contain_text(receipt["rejected"][0]["reason"])
    expect(letter).to_contain_text("<b>A</b>")

    def both_have_risen():
        # What is sent while a sample is late falls into a gap of the charts, so the feed goes on.
        post(embedded, league, *events)
        charts = (page.get_by_role("group", name=title) for title in ("Throughput", "Dead letters"))
        return all(chart.locator(".line").evaluate(HEIGHT) > 10 for chart in charts)

    eventually(both_have_risen, interval=0.5)


def test_older_dead_letters_can_be_reached(page, embedded, league):
    bad = [game(n, f"bad-{n}", "B", -1, 0) for n in range(1, 13)]
    post(embedded, league, game(13, "A", "B", 1, 0), *bad)
    page.goto(f"{embedded.url}/#/status")
    letters = page.locator(".letter", has_text=league)
    expect(letters).to_have_count(10)
    page.get_by_role("link", name="Older").click()
    expect(letters).to_contain_text(['"bad-2"', '"bad-1"'])
    page.get_by_role("link", name="Newest").click()
    expect(letters.first).to_contain_text('"bad-12"')


def test_a_stalled_gateway_gives_no_answer_and_a_gap_in_the_charts(page, embedded):
    page.goto(f"{embedded.url}/#/status")
    line = page.locator(".chart .line").first
    expect(line).to_be_attached()
    with embedded.frozen():
        expect(page.locator(".health")).to_have_text("No answer", timeout=SOON_MS)
    expect(page.locator(".health")).to_have_text("Ratings are up to date")
    expect(line).to_have_attribute("d", re.compile("M.*M"))


def test_a_stopped_processor_is_not_up_to_date(page, stack):
    processor = stack.serve("processor", wait=False)
    gateway = stack.serve("gateway")
    post(gateway, "cup", game(1, "A", "B", 1, 0))
    page.goto(f"{gateway.url}/#/status")
    expect(page.locator(".health")).to_have_text("Ratings are up to date")
    with processor.frozen():
        event = {"league": "cup"} | game(2, "A", "B", 1, 0)
        httpx.post(f"{gateway.url}/v1/events", json=event, trust_env=False).raise_for_status()
        expect(page.locator(".health")).to_contain_text("behind")
        expect(page.locator(".latest").nth(1)).to_have_text("1")
    expect(page.locator(".health")).to_have_text("Ratings are up to date")
