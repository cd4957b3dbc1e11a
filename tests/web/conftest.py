"""A headless browser, in which any script error or breach of the page's policy fails the test."""

import secrets

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


# Not for the whole session: Playwright's event loop would be in the way of `asyncio.run`.
@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_context(locale="en-US", timezone_id="America/Los_Angeles") as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []


@pytest.fixture
def league():
    return f"web-{secrets.token_hex(4)}"
