"""Headless browsers, in which any script error or breach of the page's policy fails the test.

Each test runs in Chromium, and in Firefox too where that is installed.
"""

import secrets
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

# A busy gateway may first have to compile a method. Only a test that fails waits this long.
PATIENCE_MS = 90_000
# For what must take only seconds. A request that nothing cuts short takes 30.
SOON_MS = 25_000
expect.set_options(timeout=PATIENCE_MS)

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
USUAL = {
    "locale": "en-US",
    "timezone_id": "America/Chicago",
    # Playwright would otherwise set these, with a command that Firefox ESR lacks.
    **dict.fromkeys(["color_scheme", "reduced_motion", "forced_colors", "contrast"], "null"),
}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True}


# Not for the whole session: Playwright's event loop would be in the way of `asyncio.run`.
@pytest.fixture(scope="module", params=["chromium", "firefox"] if FIREFOX else ["chromium"])
def browser(request):
    with sync_playwright() as playwright:
        if request.param == "firefox":
            # This channel drives an ordinary Firefox, by WebDriver BiDi.
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
        else:
            yield playwright.chromium.launch(executable_path=request.getfixturevalue("chromium"))


@pytest.fixture
def new_page(browser):
    """Opens a page that shares nothing with the others. It takes the options of a context."""
    faults = []

    def open_page(**options):
        context = contexts.enter_context(browser.new_context(**USUAL | options))
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security" in line.text and faults.append(line.text))
        return page

    with ExitStack() as contexts:
        yield open_page
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def phone(new_page):
    return new_page(**PHONE)


@pytest.fixture
def league():
    return f"web-{secrets.token_hex(4)}"


@pytest.fixture
def address(embedded, league):
    """That of the league's leaderboard."""
    return f"{embedded.url}/#/leagues/{league}"
