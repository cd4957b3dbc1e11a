"""Games to post, and ways to work the page and read it."""

import httpx
from playwright.sync_api import expect

from tests.servers import eventually

# Shared, as making a client costs far more than a request.
_CLIENT = httpx.Client(trust_env=False, timeout=120, headers={"Connection": "close"})


def game(number, home, away, home_score=None, away_score=None, **fields):
    """Game `number` is played on that day of March 2024, unless `played_at` says otherwise."""
    return {
        "game_id": number,
        "played_at": f"2024-03-{number:02}",
        "home": home,
        "away": away,
        "home_score": home_score,
        "away_score": away_score,
    } | fields


def race(number, *finishers):
    """A game of many sides, the winner first."""
    sides = [{"team": team, "place": place} for place, team in enumerate(finishers, 1)]
    return game(number, None, None, sides=sides)


def stored(gateway, league):
    """Every game of a league, the latest first."""
    return read(gateway, league, "games")["games"]


def read(gateway, league, route="", **parameters):
    url = f"{gateway.url}/v1/leagues/{league}/{route}".rstrip("/")
    return _CLIENT.get(url, params=parameters).raise_for_status().json()


def post(gateway, league, *events, token=None):
    response = _CLIENT.post(
        f"{gateway.url}/v1/events?wait=true",
        json=[{"league": league} | event for event in events],
        headers={"Authorization": f"Bearer {token}"} if token else {},
    )
    return response.raise_for_status().json()


def expect_table(page, ratings):
    expect(page.locator(".board td.name")).to_have_text(list(ratings))
    expect(page.locator(".board td.rating")).to_have_text(list(map(str, ratings.values())))


def fill_in(page, **fields):
    """Fill the fields with these labels. `Home_score` stands for "Home score"."""
    for label, value in fields.items():
        # In Firefox, Playwright's `fill` adds to a number that is there.
        page.get_by_label(label.replace("_", " "), exact=True).press("ControlOrMeta+a")
        page.keyboard.type(str(value))


def tap(locator):
    """Playwright cannot touch an ordinary Firefox, so there it is a click."""
    is_firefox = locator.page.context.browser.browser_type.name == "firefox"
    (locator.click if is_firefox else locator.tap)()


def press(page, name):
    """A form ignores its buttons while it is at work, though the page may show its effect."""
    expect(page.locator(".working")).to_have_count(0)
    page.get_by_role("button", name=name, exact=True).click()


def said(page):
    """What the page's forms have to say."""
    return page.locator(".said:not(:empty)")


def box(locator):
    """Where an element stands. One that the page has just drawn anew is looked for again."""
    return eventually(locator.bounding_box)


def expect_to_fit(page):
    """Nothing is wider than the window, and no name is cut short."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    overflowing = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1)"
    found = page.locator("main :is(.card, .game, .team bdi)").evaluate_all(
        f"{overflowing}.map(each => each.textContent)"
    )
    assert found == [], f"{page.url} cuts off {found}"


def without_long_timers(page):
    """Leave out what the page does only after many seconds, which a busy machine may take."""
    page.add_init_script("""{
        const usual = setTimeout;
        window.setTimeout = (action, ms, ...rest) => (ms > 10_000 ? 0 : usual(action, ms, ...rest));
    }""")
