"""The page follows the league with no reload."""

import re
from random import Random

from playwright.sync_api import expect

from tests.servers import Redis, Stack, eventually
from tests.web.conftest import SOON_MS
from tests.web.games import expect_table, game, post, read, without_long_timers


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


def test_the_page_draws_what_the_stream_sends_and_asks_for_little_else(page, embedded, league):
    without_long_timers(page)
    post(embedded, league, game(1, "A", "B", 1, 1))
    page.goto(f"{embedded.url}/#/leagues/{league}")
    expect(page.locator(".pill")).to_have_text("Live")
    expect(page.locator(".game")).to_have_count(1)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    for goals in range(3):
        post(embedded, league, game(2, "A", "B", goals, 0, status="in_progress"))
        expect(page.locator(".strip .score")).to_have_text([str(goals), "0"])
    assert asked == []
    post(embedded, league, game(2, "A", "B", 3, 0))
    expect_table(page, {"A": 1516, "B": 1484})
    expect(page.locator(".game .status")).to_have_text(["Final", "Final"])
    expect(page.locator(".facts")).to_contain_text("2 games")
    assert asked == [f"{embedded.url}/v1/leagues/{league}"]


def test_lists_that_follow_the_stream_are_those_that_a_fresh_read_gives(page, embedded, league):
    random, limits = Random(0), {"in_progress": 2, "scheduled": 3, "final": 3}
    post(embedded, league, game(1, "A", "B", 1, 0))
    without_long_timers(page)
    page.goto(embedded.url)
    page.evaluate(
        """async ([id, limits]) => {
            const { League } = await import("./static/league/league.js");
            const { latestGames } = await import("./static/league/latest-games.js");
            const league = new League(id, () => {});
            await new Promise((resume) => (league.onConnection = resume));
            window.listsAt = async (version) => {
                const heard = () => league.read("games", { limit: 1 }, (_, change) => change);
                while ((await heard()).version < version) await new Promise((go) => setTimeout(go));
                return (await latestGames(league, limits)).map(({ games }) => games);
            };
        }""",
        [league, limits],
    )

    def essence(games):
        return [(each["game_id"], each["revision"], each["home"]) for each in games]

    for revision in range(1, 40):
        status = random.choice([*limits, *limits, "void"])
        day = f"2024-03-{random.randint(1, 9):02}"
        sides = *random.sample("ABCD", 2), random.randint(0, 2), 1
        changed = game(random.randint(1, 14), *sides, status=status, played_at=day)
        post(embedded, league, changed | {"revision": revision})
        fresh = [read(embedded, league, "games", status=s, limit=n) for s, n in limits.items()]
        followed = page.evaluate("version => listsAt(version)", fresh[0]["version"])
        assert list(map(essence, followed)) == [essence(each["games"]) for each in fresh]


def test_a_stall_is_shown_and_the_page_goes_on_as_soon_as_it_ends(page, embedded, league):
    post(embedded, league, game(1, "A", "B", 1, 1))
    page.clock.install()
    page.goto(f"{embedded.url}/#/leagues/{league}")
    expect(page.locator(".pill")).to_have_text("Live")
    expect_table(page, {"A": 1500, "B": 1500})
    with embedded.frozen():
        page.clock.run_for(13_000)
        expect(page.locator(".pill")).to_have_text("Reconnecting", timeout=SOON_MS)
        page.clock.run_for(28_000)
    post(embedded, league, game(2, "A", "B", 1, 0))
    expect(page.locator(".board td.rating").first).to_have_text("1516", timeout=SOON_MS)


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
