"""The order of rounds, picking rows, seasons, and what a refusal tells the user to do."""

import gzip
import io
import random
import shlex

import pandas as pd
import polars as pl
import pytest
from typer.testing import CliRunner

import rankwire
from rankwire.errors import RankwireError
from rankwire.readers.formats.sources import as_utf8
from rankwire_services.cli.main import app
from tests.readers.samples import EVENTS, PGN, reading_of, told

ROUNDS = [
    ["Q1", "Q2", "R128", "R64", "R32", "R16", "QF", "SF", "BR", "F"],
    ["1st Round", "2nd Round", "Quarterfinals", "Semifinals", "The Final"],
    ["RR", "Round of 16", "1/4", "Halbfinale", "Finale"],
    ["1.1", "1.2", "2.1", "10.1"],
    [f"R{number}" for number in range(1, 18)],
]


@pytest.mark.parametrize("rounds", ROUNDS, ids=lambda rounds: rounds[0])
@pytest.mark.parametrize("days", [[""], ["2024-01-08", "2024-02-05"], ["2024-02-05", "2024-01-08"]])
def test_games_of_one_time_are_played_in_the_order_of_their_rounds(rounds, days):
    rows = [
        f"{day},{name},A,B{name.partition('.')[0]},{number}-0\n"
        for day in days
        for number, name in random.Random(1).sample(list(enumerate(rounds, 1)), len(rounds))
    ]
    scores = [game.split()[1] for game in told("date,round,home,away,score\n" + "".join(rows))]
    assert scores == [f"{number + 1}-0" for number in range(len(rounds))] * len(days)


def test_pgn_is_ordered_by_round_within_each_event():
    def game(event, number, black):
        tags = {"Event": event, "Round": number, "White": "A", "Black": black, "Result": "1-0"}
        return "".join(f'[{tag} "{value}"]\n' for tag, value in tags.items()) + "1-0\n"

    text = game("x", 2, "C") + game("x", 1, "B") + game("y", 1, "D")
    assert [line[-1] for line in told(text)] == ["B", "C", "D"]


def test_rounds_that_start_again_or_are_unknown_keep_the_order_of_the_rows():
    text = "round,home,away,score\n1,A,B,1-0\n2,A,C,1-0\n1,A,D,1-0"
    assert [line[-1] for line in told(text)] == ["B", "C", "D"]
    text = "round,home,away,score\nWinners 2,A,B,1-0\nLosers 1,A,C,1-0"
    assert '"Losers 1", "Winners 2" have no known order' in reading_of(text).notices[0]


SURFACES = "surface,stage,home,away,score\nClay,1,A,B,1-0\nHard,1,A,C,oops\nGrass,2,A,D,1-0"


def test_where_picks_rows_before_any_is_judged():
    assert told(SURFACES, where={"Surface": "clay"}) == ["A 1-0 B"]
    assert told(SURFACES, where={"surface": ["Clay", "Grass"], "stage": 2}) == ["A 1-0 D"]
    assert len(told(PGN, where={"event": "Club"})) == 2


def test_a_file_in_which_where_picks_nothing_is_no_fault_beside_another():
    reading = reading_of(SURFACES.replace("Clay", "Sand"), SURFACES, where={"surface": "Clay"})
    assert not reading.problems and "a.csv: no row is left" in reading.notices[-1]


@pytest.mark.parametrize(
    ("text", "where", "message"),
    [
        (SURFACES, {"surfce": "Clay"}, 'Did you mean "surface"'),
        (SURFACES, {"surface": "Ice"}, 'has "Clay", "Grass", "Hard"'),
        (EVENTS, {"stage": "cup"}, "holds events"),
    ],
)
def test_a_where_that_cannot_apply_is_refused(text, where, message):
    with pytest.raises(RankwireError, match=message):
        reading_of(text, where=where)


def run(*arguments):
    return CliRunner().invoke(app, [*arguments, "--format", "csv"], catch_exceptions=False)


def test_the_command_and_the_library_take_where(tmp_path):
    (path := tmp_path / "games.csv").write_text(SURFACES)
    result = run("rate", str(path), "--where", "surface=Clay", "--where", "surface=Grass")
    assert result.exit_code == 0 and len(result.stdout.splitlines()) == 4
    ratings = rankwire.rate(pl.read_csv(path), where={"surface": "Clay"}).ratings()
    assert ratings == {"A": 1516, "B": 1484}


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("Who won,Who didn't\nAna,Ben\nAna,Cho\nBen,Cho", ["winner", "loser"]),
        (
            "Day,Us,Them,For,Against\n2024-01-01,Ben,Ana,1,3",
            ["home", "away", "home_score", "away_score", "date"],
        ),
        (
            "x,y,big,small\nAna,Ben,9,1\nAna,Cho,9,2\nBen,Cho,9,3",
            ["winner", "loser", "winner_score", "loser_score"],
        ),
        ("2024-01-01,Ben,Ana,1-3\n2024-01-02,Cho,Ana,0-1", ["home", "away", "score", "date"]),
        ("home,away,champ\nBen,Ana,Ana", ["home", "away", "result"]),
        ("w,x,y,z\nAna,Ben,Cho,Dev\nCho,Ana,Dev,Ben", ["winner", "loser"]),
    ],
)
def test_a_refusal_gives_a_command_that_reads_the_file(tmp_path, text, roles):
    (path := tmp_path / "our games.csv").write_text(text)
    with pytest.raises(RankwireError) as raised:
        run("rate", str(path))
    _, *command = shlex.split(str(raised.value).partition("Try: ")[2])
    assert [word.partition("=")[0] for word in command[3::2]] == roles
    result = run(*command)
    assert result.exit_code == 0 and result.stdout.splitlines()[1].split(",")[1] == "Ana"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Player 1,Player 2,Player 3,Score\nA,B,C,2-1", "3 players a row.*--column"),
        ("first,second,winner\nA,B,B", "--column home=first --column away=second"),
        ("Team,Won,Lost\nA,3,1\nB,1,3", "cannot tell"),
        ("Pos,Team,Pts\n1,A,30\n2,B,20", "cannot tell"),
        (
            "date,team,result\n" + "".join(f"2024-01-01,{n},{'WL'[n % 2]}\n" for n in range(4)),
            "several games",
        ),
        ("Ana beat Ben\nBen beat Cho\nCho beat Ana", "a format that is not read"),
        ("id,BOS201904090\nversion,2\ninfo,visteam,TOR", "Retrosheet event file"),
    ],
)
def test_what_is_no_list_of_games_is_not_rated(text, message):
    with pytest.raises(RankwireError, match=message):
        reading_of(text)


def test_a_season_start_amid_play_is_named_with_the_day_that_mends_it():
    days = ["2019-08-09", "2020-03-09", "2020-06-30", "2020-07-02"]
    games = {"date": days, "home": "A", "away": "B", "result": 1}
    assert "season_start=08-09" in rankwire.rate(games, preset="soccer").notices[-1]
    mended = rankwire.rate(games, preset="soccer", settings={"season_start": "08-09"})
    seasoned = rankwire.rate(games | {"season": 2019}, preset="soccer")
    assert mended.ratings() == seasoned.ratings()
    assert len(mended.notices) == len(seasoned.notices) == 1


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_a_list_in_a_frame_is_a_lineup(frame):
    columns = {"home": [["a", "b"], ["a"]], "away": [["c", "d"], ["c"]], "winner": ["b", "a"]}
    assert list(rankwire.rate(frame(columns)).ratings()) == ["a", "b", "d", "c"]


@pytest.mark.parametrize("teams", [50, 80_000])
def test_long_lists_are_read_as_a_frame_of_them_is(teams):
    chance, names = random.Random(1), [None, *(f"t{number}" for number in range(teams))]
    home = names[1:] + chance.choices(names[1:], k=12_000)
    columns = {
        "home": home,
        "away": ["x"] * len(home),
        "result": chance.choices([1, 0.5, 0], k=len(home)),
    }
    columns["id"] = list(range(len(home)))
    as_text = pl.DataFrame(columns, strict=False).cast(pl.String)
    assert rankwire.rate(columns).ratings() == rankwire.rate(as_text).ratings()


def test_an_id_that_repeats_far_down_is_still_a_correction():
    rows = "".join(f"g{number},A,B,1-0\n" for number in range(150))
    assert (
        "only the later counts" in reading_of(f"id,home,away,score\n{rows} g7 ,A,B,0-1").notices[-1]
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("names", ["$%^&,+++", "½,€", "北京,🙂", "José,Müller"])
def test_unicode_keeps_its_letters_however_odd_they_look(encoding, names):
    text = f"home,away,score\n{names},1-0\n"
    assert as_utf8(text.encode(encoding))[0].decode() == text


def test_a_file_may_unpack_to_no_more_than_the_caller_allows():
    text = "home,away,score\n" + "A,B,1-0\n" * 200_000
    buffer = io.BytesIO()
    pl.read_csv(text.encode()).write_parquet(buffer)
    for content in (gzip.compress(text.encode()), buffer.getvalue()):
        with pytest.raises(RankwireError, match="over 1 MB"):
            reading_of(content, max_bytes=1 << 20)
