"""What an organiser does, on a phone: leagues, files, seasons and players."""

from playwright.sync_api import expect

from tests.web.games import (
    expect_table,
    expect_to_fit,
    fill_in,
    game,
    post,
    press,
    read,
    said,
    stored,
)

FILE = """date,home,away,home_score,away_score
03/02/2024,Ana,Ben,11,7
04/02/2024,<b>Cho</b>,Ben,11,9
05/02/2024,Ana,Ana,11,2
"""
DROP = """(zone, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "results.csv"));
    zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_a_league_is_created_from_a_preset_but_never_over_another(phone, embedded, league):
    for preset in ("ladder", "chess"):
        phone.goto(f"{embedded.url}/#/new")
        fill_in(phone, Name=league.replace("-", " ").upper())
        phone.get_by_role("radio", name=preset).check()
        expect_to_fit(phone)
        press(phone, "Create")
        expect(
            phone.locator("h1", has_text=league).or_(said(phone).locator(".notice"))
        ).to_be_visible()
    expect(said(phone)).to_contain_text(f"There is already a league called {league}")
    assert read(embedded, league)["settings"]["methods"] == ["skill", "elo"]


def test_a_file_is_previewed_and_then_imported_as_it_was_shown(phone, embedded, league, address):
    post(embedded, league, {"type": "league"})
    phone.goto(f"{address}/manage")
    preview = phone.locator(".preview")
    nonsense = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Buy more balls."}
    phone.get_by_label("Drop a file").set_input_files(nonsense)
    expect(preview).to_contain_text("This file cannot be read.")
    expect(phone.get_by_role("button", name="Import")).to_be_hidden()

    phone.locator(".drop").evaluate(DROP, FILE)
    expect(preview).to_contain_text("day first or month first")
    phone.get_by_label("Order of dates").select_option("Day, month, year")
    expect(preview).to_contain_text("2 games among 3 teams, from Feb 3, 2024 to Feb 4, 2024")
    expect(preview.locator("td.name")).to_have_text(["Ana v Ben", "<b>Cho</b> v Ben"])
    expect(preview).to_contain_text("the same team")
    expect_to_fit(phone)
    assert stored(embedded, league) == []

    press(phone, "Import")
    expect(said(phone)).to_contain_text("Imported: 2 new games")
    days = [each["played_at"][:10] for each in stored(embedded, league)]
    assert days == ["2024-02-04", "2024-02-03"]


def test_a_new_season_goes_on_everybodys_later_games(phone, page, embedded, league, address):
    post(
        embedded,
        league,
        {"type": "league", "preset": "chess"},
        game(2, "A", "B", 1, 0, season=2023),
    )
    settings = read(embedded, league)["settings"]
    page.goto(f"{address}/enter")
    phone.goto(f"{address}/manage")
    press(phone, "Start the season")
    expect(phone.get_by_text("New games go into season 2024.")).to_be_visible()
    assert read(embedded, league)["settings"] == settings | {"entry_season": 2024}

    for score, date in ((2, "2024-03-01"), (3, ""), (4, "")):
        page.get_by_text("Date, season and more").click()
        fill_in(page, Home="A", Away="B", Home_score=score, Away_score=0)
        page.get_by_label("Date, if not now").fill(date)
        press(page, "Save")
        expect(said(page).locator(".score").first).to_have_text(str(score))
    assert [each["season"] for each in stored(embedded, league)] == [2024, 2024, 2023, None]


def test_a_leagues_first_new_season_starts_from_no_points(phone, embedded, league, address):
    post(embedded, league, *(game(number, "A", "B", 1, 0) for number in (1, 2, 3)))
    phone.goto(f"{address}/manage")
    press(phone, "Start the season")
    expect(said(phone)).to_contain_text("Season 2 starts")
    expect(phone.get_by_text("New games go into season 2.")).to_be_visible()
    phone.get_by_role("link", name="Enter a result").click()
    fill_in(phone, Home="A", Away="B", Home_score=0, Away_score=1)
    press(phone, "Save")
    expect(said(phone)).to_contain_text("Saved.")
    phone.get_by_role("link", name="Standings").click()
    expect(phone.locator("td.name, td.rating")).to_have_text(["B", "3", "A", "0"])
    phone.get_by_label("Season").select_option("1")
    expect(phone.locator("td.name, td.rating")).to_have_text(["A", "9", "B", "0"])


def test_a_player_is_renamed_merged_and_hidden_and_each_is_undone(phone, embedded, league, address):
    earlier_merge = {"type": "team", "team": "Ana", "aliases": ["A."]}
    post(embedded, league, earlier_merge, game(1, "A.", "Ben", 1, 1), game(2, "Anna", "Ben", 1, 1))
    phone.goto(f"{address}/team?id=Anna")
    name = phone.locator(".profile h2")
    phone.get_by_text("Rename, merge or hide").click()
    fill_in(phone, Name="Ben")
    press(phone, "Rename")
    expect(said(phone)).to_contain_text("Another player has that name")
    fill_in(phone, Name="Anna K")
    press(phone, "Rename")
    expect(name).to_have_text("Anna K")
    press(phone, "Undo")
    expect(name).to_have_text("Anna")

    phone.get_by_role("combobox", name="Merge into").fill("Ana")
    press(phone, "Merge")
    expect(name).to_have_text("Ana")
    expect(phone.locator("td.result")).to_have_count(2)
    expect_to_fit(phone)
    press(phone, "Undo")
    expect(name).to_have_text("Anna")
    assert read(embedded, league, "team", id="Ana")["aliases"] == ["A."]

    phone.get_by_role("combobox", name="Merge into").fill("Ben")
    press(phone, "Merge")
    expect(said(phone)).to_contain_text("leave out 1 game that both played in")
    expect(name).to_have_text("Ben")
    press(phone, "Undo")
    expect(name).to_have_text("Anna")

    press(phone, "Hide")
    expect(phone.get_by_role("button", name="Show Anna again")).to_be_in_viewport()
    assert read(embedded, league, "rankings")["total"] == 2
    press(phone, "Show Anna again")
    expect(said(phone)).to_have_text("Anna is shown again.")
    phone.get_by_role("link", name="Leaderboard").click()
    expect_table(phone, {"Ana": 1500, "Anna": 1500, "Ben": 1500})
