"""Games to post, and the leaderboard as the page shows it."""

import httpx
from playwright.sync_api import expect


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


def post(gateway, league, *events, token=None):
    response = httpx.post(
        f"{gateway.url}/v1/events?wait=true",
        json=[{"league": league} | event for event in events],
        headers={"Authorization": f"Bearer {token}"} if token else {},
        trust_env=False,
        timeout=60,
    )
    return response.raise_for_status().json()


def expect_table(page, ratings):
    expect(page.locator(".board td.name")).to_have_text(list(ratings))
    expect(page.locator(".board td.rating")).to_have_text(list(map(str, ratings.values())))
