"""Entering, correcting and voiding results, on a phone."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.servers import eventually
from tests.web.conftest import PHONE
from tests.web.games import expect_to_fit, fill_in, game, post, press, race, read, said, stored, tap

EVENTS = "**/v1/events?*"


@pytest.fixture
def club(embedded, league, address):
    """A drawn game of doubles, and then one of singles."""
    names = {"type": "team", "team": "p1", "name": "Ana"}
    doubles = game(1, ["p1", "Cho"], ["Ben", "Dev"], 5, 5)
    post(embedded, league, names, doubles, game(2, "p1", "Ben", 3, 3))
    return address


def today():
    return datetime.now(ZoneInfo("America/Chicago")).date()


def scores(embedded, league, id):
    found = read(embedded, league, "game", id=id)
    return found["status"], found["home"]["score"], found["away"]["score"]


def test_a_result_takes_a_few_taps_shows_its_effect_and_can_be_undone(
    phone, embedded, league, club
):
    days = {today()}
    phone.goto(club)
    tap(phone.get_by_role("link", name="Enter a result"))
    press(phone, "Ana")
    press(phone, "Ben")
    fill_in(phone, Home_score=11, Away_score=7)
    phone.get_by_role("button", name="Save").dblclick()
    expect(phone.locator(".changes td")).to_have_text(["Ana", "1516 +16", "Ben", "1484 −16"])
    expect(phone.locator(".changes")).to_be_in_viewport()
    expect(phone.get_by_label("Home", exact=True)).to_be_empty()
    expect_to_fit(phone)
    new, *older = stored(embedded, league)
    assert (new["home"]["team"], len(older)) == ("p1", 2)
    # The league has bare dates, and keeps to them.
    assert new["played_at"][:19] in {f"{day}T00:00:00" for day in days | {today()}}

    press(phone, "Undo")
    expect(said(phone)).to_contain_text("Undone")
    assert scores(embedded, league, new["game_id"]) == ("void", 11, 7)


def test_doubles_with_sets_can_be_entered_by_keyboard_alone(phone, embedded, league, club):
    phone.goto(f"{club}/enter")
    phone.get_by_label("Singles").press("ArrowRight")
    # Past the four recent players, then each field in turn. Add a set moves on to its first score.
    keys = "\t\t\t\t\tAna\tDev\tBen\tCho\t11\t7\t\n9\t11\t\n12\t10"
    for key in keys:
        phone.keyboard.press({"\t": "Tab", "\n": "Enter"}.get(key, key))
    expect(phone.get_by_text("It is saved as 2–1 in sets.")).to_be_visible()
    phone.keyboard.press("Enter")
    expect(said(phone).locator(".game .team")).to_have_text(["Ana", "Dev", "Ben", "Cho"])
    expect(said(phone).locator(".score")).to_have_text(["2", "1"])
    expect(said(phone)).to_be_focused()


def test_a_finishing_order_takes_ties_and_line_ups(phone, embedded, league, club):
    phone.goto(f"{club}/enter")
    phone.get_by_label("Finishing order").check()
    for name in ("Dev", "Ben"):
        press(phone, name)
    fill_in(phone, Finisher_3="Ana & Cho")
    phone.keyboard.press("Tab")
    fill_in(phone, **{"Finisher 4": "Xiomara", "Finisher 4: place": 3})
    expect_to_fit(phone)
    press(phone, "Save")
    expect(said(phone).locator(".place")).to_have_text(["1st", "2nd", "3rd", "3rd"])
    places = {side["name"]: side["place"] for side in stored(embedded, league)[0]["sides"]}
    assert places == {"Dev": 1, "Ben": 2, "Ana & Cho": 3, "Xiomara": 3}


def test_a_near_miss_asks_before_it_makes_a_new_player(phone, embedded, league, club):
    phone.goto(f"{club}/enter")
    fill_in(phone, Home="Anna", Away="Benn", Home_score=1, Away_score=0)
    press(phone, "Save")
    expect(said(phone)).to_contain_text("“Anna” is new here")
    assert len(stored(embedded, league)) == 2
    said(phone).get_by_role("button", name="Ana", exact=True).click()
    press(phone, "No, add Benn")
    expect(said(phone).locator(".game .team")).to_have_text(["Ana", "Benn"])

    fill_in(phone, Home="Kim & Lou", Away="Rhythm & Blues", Home_score=1, Away_score=0)
    for answer in ("Save", "2 players", "One team"):
        press(phone, answer)
    expect(said(phone).locator(".game .team")).to_have_text(["Kim", "Lou", "Rhythm & Blues"])


def test_a_game_that_makes_no_sense_is_not_sent(phone, embedded, league, club):
    phone.goto(f"{club}/enter")
    for fields, objection in [
        ({"Home": "Ana", "Away": "p1"}, "Give the score, or say who won."),
        ({"Home_score": 1}, "Give a score for both sides."),
        ({"Away_score": 0}, "is in this game twice."),
        ({"Away": "Ben", "Home_score": 2_000_000}, "Not saved. The gateway says: home_score must"),
    ]:
        fill_in(phone, **fields)
        press(phone, "Save")
        expect(said(phone)).to_contain_text(objection)
    assert len(stored(embedded, league)) == 2


def test_a_save_whose_answer_is_lost_keeps_the_form_and_makes_one_game(
    phone, embedded, league, club
):
    def lose_the_answer(route):
        post(embedded, league, sent())
        route.abort()

    def sent():
        return phone.evaluate("JSON.parse(lastBody)")

    # Not every browser tells Playwright the body of a request.
    phone.add_init_script("""{
        const send = fetch;
        window.fetch = (url, options) => {
            window.lastBody = options.body ?? window.lastBody;
            return send(url, options);
        };
    }""")
    phone.goto(f"{club}/enter")
    phone.route(EVENTS, lose_the_answer)
    fill_in(phone, Home="Ana", Away="Ben", Home_score=11, Away_score=7)
    press(phone, "Save")
    expect(said(phone)).to_contain_text("It is safe to try again")
    expect(said(phone)).to_be_in_viewport()
    expect(phone.get_by_label("Home score")).to_have_value("11")
    first_attempt = sent()

    phone.unroute(EVENTS)
    fill_in(phone, Away_score=8)
    press(phone, "Save")
    expect(said(phone)).to_contain_text("Saved.")
    post(embedded, league, first_attempt)
    assert [each["away"]["score"] for each in stored(embedded, league)] == [8, 3, 5]


def test_a_correction_and_a_void_can_each_be_undone(phone, embedded, league, club):
    sent = game(3, "Benny", "Cho", 1, 2, stage="cup", game_weight=2, revision=7)
    post(embedded, league, {"type": "team", "team": "Ben", "aliases": ["Benny"]}, sent)
    original = read(embedded, league, "game", id=3, event=True)["event"]
    phone.goto(club)
    phone.get_by_role("link", name="Final").first.click()
    press(phone, "Correct")
    fill_in(phone, Home_score=4)
    press(phone, "Save")
    expect(phone.locator(".score")).to_have_text(["4", "2"])
    corrected = read(embedded, league, "game", id=3, event=True)["event"]
    assert corrected == original | {"home_score": 4, "revision": 9}

    press(phone, "Undo")
    expect(phone.locator(".score")).to_have_text(["1", "2"])
    press(phone, "Void")
    expect(phone.locator(".game .status")).to_have_text("Void")
    expect(said(phone)).to_contain_text("The game is void.")
    press(phone, "Undo")
    expect(phone.locator(".game .status")).to_have_text("Final")
    assert read(embedded, league, "game", id=3, event=True)["event"] == original | {"revision": 15}


def test_a_race_is_corrected_and_a_coming_game_is_played_early(phone, embedded, league, club):
    post(
        embedded,
        league,
        race(3, "Cho", ["p1", "Ben"], "Dev"),
        game(4, "Cho", "Dev", status="scheduled", played_at="2999-01-01"),
    )
    phone.goto(f"{club}/game?id=3")
    press(phone, "Correct")
    fill_in(phone, **{"Finisher 1: place": 4})
    press(phone, "Save")
    expect(said(phone)).to_contain_text("Corrected.")
    expect(phone.locator(".game .team")).to_have_text(["Ana", "Ben", "Dev", "Cho"])

    phone.goto(f"{club}/game?id=4")
    press(phone, "Enter the result")
    phone.get_by_text("Date, season and more").click()
    phone.get_by_label("Status").select_option("Scheduled")
    expect(phone.get_by_label("Date, if not now")).to_have_value("2999-01-01")
    phone.get_by_label("Status").select_option("Final")
    phone.get_by_label("Winner").select_option("Away won")
    press(phone, "Save")
    expect(phone.locator(".changes")).to_be_visible()
    played = read(embedded, league, "game", id=4)
    assert played["result"] == "away"
    assert played["played_at"][:10] <= today().isoformat()


def test_of_two_edits_at_one_instant_the_first_stands_and_the_other_is_told(
    new_page, embedded, league, club
):
    first, second = editors = [new_page(**PHONE) for _ in range(2)]
    held = []
    for score, editor in enumerate(editors, 8):
        editor.goto(f"{club}/game?id=2")
        press(editor, "Correct")
        fill_in(editor, Home_score=score)
    # The second has found the game unchanged, but what it then sends is slow to arrive.
    second.route(EVENTS, lambda route: held.append(route), times=1)
    press(second, "Save")
    eventually(lambda: second.evaluate("true") and held)
    press(first, "Save")
    expect(said(first)).to_contain_text("Corrected.")
    first.close()
    held[0].continue_()
    expect(said(second)).to_contain_text("yours is not saved")
    expect(second.locator(".score")).to_have_text(["8", "3"])
    expect(second.get_by_label("Home score")).to_have_value("9")
    assert scores(embedded, league, 2) == ("final", 8, 3)

    press(second, "Save")
    expect(said(second)).to_contain_text("Corrected.")
    assert scores(embedded, league, 2) == ("final", 9, 3)


def test_however_many_edits_race_only_the_one_that_stands_is_called_saved(
    page, embedded, league, club
):
    race_to_edit = """async (id) => {
        const { Conflict, readGame, revise } = await import("./static/league/saving.js");
        const league = { id, path: (route) => `leagues/${id}/${route}`, reload() {} };
        const { event } = await readGame(league, "2");
        const attempt = (home_score) => revise(league, event, { ...event, home_score }).then(
            () => [home_score],
            (error) => (error instanceof Conflict ? [] : Promise.reject(error)),
        );
        return (await Promise.all([1, 2, 3, 4].map((n) => attempt(event.home_score + n)))).flat();
    }"""
    page.goto(embedded.url)
    # However busy the machine, no claim may look abandoned.
    page.evaluate("() => { performance.now = () => 0 }")
    for _ in range(5):
        assert page.evaluate(race_to_edit, league) == [scores(embedded, league, 2)[1]]


def test_an_edit_that_is_cut_off_halfway_can_be_saved_again(phone, embedded, league, club):
    def lose_the_second(route):
        posts.append(route)
        route.abort() if len(posts) == 2 else route.continue_()

    posts = []
    # Time passes faster, for the wait until the first attempt counts as abandoned.
    phone.add_init_script("{ const now = Date.now; performance.now = () => 20 * now() }")
    phone.route(EVENTS, lose_the_second)
    phone.goto(f"{club}/game?id=2")
    press(phone, "Correct")
    fill_in(phone, Home_score=9)
    press(phone, "Save")
    expect(said(phone)).to_contain_text("It is safe to try again")
    assert scores(embedded, league, 2) == ("final", 3, 3)
    press(phone, "Save")
    expect(said(phone)).to_contain_text("Corrected.")
    assert scores(embedded, league, 2) == ("final", 9, 3)


def test_an_editor_is_told_of_a_programs_edit_whenever_it_comes(phone, embedded, league, club):
    def theirs(score, revision):
        post(embedded, league, game(2, "p1", "Ben", score, 3, revision=revision))

    phone.goto(f"{club}/game?id=2")
    press(phone, "Correct")
    fill_in(phone, Home_score=9)

    # It comes while this form is open.
    theirs(4, revision=1)
    press(phone, "Save")
    expect(said(phone)).to_contain_text("Somebody else has changed this game")
    expect(phone.locator(".score")).to_have_text(["4", "3"])

    # It comes between this form's check and its own event.
    phone.route(EVENTS, lambda route: (theirs(5, revision=3), route.continue_()), times=1)
    press(phone, "Save")
    expect(phone.locator(".score")).to_have_text(["5", "3"])
    expect(said(phone)).to_contain_text("yours is not saved")
    assert scores(embedded, league, 2) == ("final", 5, 3)

    # It comes a moment later, with the same revision.
    press(phone, "Save")
    expect(said(phone)).to_contain_text("Corrected.")
    theirs(6, revision=read(embedded, league, "game", id=2)["revision"])
    expect(said(phone)).to_contain_text("Somebody else has changed this game since")
