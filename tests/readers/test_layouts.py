"""Results and contests as people and programs write them, read with no options."""

import json

import pytest

from tests.readers.samples import events_of, reading_of, told


def dumped(*rows):
    return json.dumps(rows)


def football_data(status, full, **score):
    sides = {"homeTeam": {"name": "A"}, "awayTeam": {"name": "B"}}
    score = {name: dict(zip(("home", "away"), each, strict=True)) if name != "winner" else each
             for name, each in (score | {"fullTime": full}).items()}  # fmt: skip
    return dumped(
        {"id": 1, "utcDate": "2024-07-01T19:00:00Z", "status": status, **sides, "score": score}
    )


def lichess(status, black=None, **fields):
    players = {"white": {"user": {"name": "A"}}, "black": black or {"user": {"name": "B"}}}
    return {"createdAt": 1_700_000_000_000, "status": status, "players": players, **fields}


RETROSHEET = '"20190328","{}","Thu","BOS","AL",1,"TBA","AL",1,{},54,"D","","{}","","STP01"\n'

KNOWN = {
    "extra time is counted once": (
        football_data("FINISHED", (2, 2), extraTime=(1, 1), penalties=(None, None)),
        ["A 2-2 B"],
    ),
    "the second leg of a tie": (
        football_data("FINISHED", (4, 4), penalties=(3, 4), winner="AWAY_TEAM"),
        ["A 1-0 B"],
    ),
    "a fixture": (football_data("TIMED", (None, None)), ["A ? B scheduled"]),
    "API-Football's shoot-out": (
        json.dumps(
            {
                "errors": [],
                "paging": {"total": 1},
                "response": [
                    {
                        "fixture": {
                            "id": 1,
                            "date": "2023-08-11T17:30:00+00:00",
                            "status": {"short": "PEN"},
                        },
                        "teams": {"home": {"name": "A"}, "away": {"name": "B"}},
                        "goals": {"home": 2, "away": 2},
                        "score": {
                            "extratime": {"home": 1, "away": 1},
                            "penalty": {"home": 3, "away": 4},
                        },
                    }
                ],
            }
        ),
        ["A 2-2< B"],
    ),
    "openfootball's rounds": (
        json.dumps(
            {
                "name": "Cup",
                "rounds": [
                    {
                        "name": "Final",
                        "matches": [
                            {
                                "date": "2018-07-01",
                                "team1": {"name": "A"},
                                "team2": {"name": "B"},
                                "score1": 1,
                                "score2": 1,
                                "score1i": 0,
                                "score2i": 1,
                                "score1et": 2,
                                "score2et": 2,
                                "score1p": 3,
                                "score2p": 4,
                                "goals1": [{"name": "Ann"}],
                                "goals2": [],
                            }
                        ],
                    }
                ],
            }
        ),
        ["A 2-2< B"],
    ),
    "openfootball's bare scores": (
        dumped(
            {"team1": "A", "team2": "B", "score": {"ft": [1, 0]}},
            {"team1": "B", "team2": "A", "score": [0, 0]},
            {"team1": "N. N.", "team2": "N. N."},
        ),
        ["A 1-0 B", "B 0-0 A"],
    ),
    "lichess": (
        dumped(
            lichess("outoftime"),
            lichess("noStart", winner="black"),
            lichess("aborted"),
            lichess("started"),
            lichess("mate", {"aiLevel": 3}, winner="white"),
        ),
        ["A = B", "A < B forfeit", "A ? B void", "A ? B in_progress"],
    ),
    "chess.com": (
        dumped(
            *(
                {
                    "end_time": 1_700_000_000,
                    "white": {"username": "A", "result": white},
                    "black": {"username": "B", "result": black},
                }
                for white, black in (("resigned", "win"), ("agreed", "agreed"))
            )
        ),
        ["A < B", "A = B"],
    ),
    "Retrosheet": (
        RETROSHEET.format(2, "3,1", "")
        + RETROSHEET.format(1, "0,2", "")
        + RETROSHEET.format(3, "1,2", "V"),
        ["TBA 2-0 BOS", "TBA 1-3 BOS", "TBA 2-1< BOS forfeit"],
    ),
    "Sackmann's doubles": (
        "tourney_date,score,round,winner1_name,winner2_name,loser1_name,loser2_name\n"
        "20200106,5-7 7-6(5) (10-5),F,A,B,C,D\n20200106,6-3 1-1 RET,R32,A,B,E,F",
        ["A+B > E+F", "C+D 1-2 A+B"],
    ),
    "votes in a column each": (
        "id,model_a,model_b,winner_model_a,winner_model_b,winner_tie\n1,A,B,0,1,0\n1,A,B,0,0,1",
        ["A < B", "A = B"],
    ),
}

LANGUAGES = {
    "German": ("Datum;Heim;Gast;Ergebnis\n3. März 2024;A;B;2:1 (1:0) n.V.", ["A 2-1 B"]),
    "German goals": ("Heimmannschaft;Gastmannschaft;Tore Heim;Tore Gast\nA;B;2;1", ["A 2-1 B"]),
    "Spanish": (
        "Fecha,Equipo local,Equipo visitante,Goles local,Goles visitante\n"
        "3 de enero de 2024,A,B,2,1",
        ["A 2-1 B"],
    ),
    "Spanish fixtures": (
        "Local,Goles Local,Goles Visita,Visita,Jugado\nA,0,0,B,False",
        ["A ? B scheduled"],
    ),
    "Portuguese": (
        "Local,Mandante,Visitante,Vencedor,Gols Mandante,Gols Visitante\nRio,A,B,-,1,1",
        ["A 1-1 B"],
    ),
    "French": ("Joueur 1;Joueur 2;Vainqueur;Score\nA;B;B;4/6 3/6", ["A 0-2 B"]),
    "Italian": ("Data,Casa,Ospite,Risultato\n13/01/2024,A,B,0-0", ["A 0-0 B"]),
}

RESULTS = {
    "a tie-break in full": ("p1,p2,score\nA,B,7-6(7-5) 3-6 [8-10]", ["A 1-2 B"]),
    "a lone set among sets": (
        "p1,p2,score\nA,B,6-4 6-4\nA,B,3-6\nA,B,2-1",
        ["A 2-0 B", "A 0-1 B", "A 2-1 B"],
    ),
    "sets without dashes": ("winner,loser,score\nA,B,64 67(5) 61", ["A 2-1 B"]),
    "sets as lists": (dumped({"p1": "A", "p2": "B", "score": [[6, 4], [6, 2]]}), ["A 2-0 B"]),
    "two columns a set": (
        "p1,p2,p1_set1,p2_set1,p1_set2,p2_set2,p1_set3,p2_set3\nA,B,4,6,5,7,,",
        ["A 0-2 B"],
    ),
    "the winner's games by set": ("Winner,Loser,W1,L1,W2,L2\nA,B,6,4,7,5", ["A 2-0 B"]),
    "a tie-break that decides no match": ("p1,p2,set1,set2,tiebreak\nA,B,7-6,6-3,7-5", ["A 2-0 B"]),
    "periods": ('home,away,score\nA,B,"5:2 (1:0, 2:2, 2:0)"\nA,B,6:1', ["A 5-2 B", "A 6-1 B"]),
    "a retirement by the leader": ("p1,p2,score,winner\nA,B,6-1 3-0 ret.,B", ["A < B"]),
    "a retirement with no winner": ("p1,p2,score\nA,B,6-1 3-0 ret.", ["A ? B void"]),
    "a default in play and before it": (
        "winner,loser,score\nA,B,4-6 1-0 DEF\nA,B,DEF",
        ["A > B", "A > B forfeit"],
    ),
    "a disqualification in a fight": (
        "Red,Blue,Winner,Method\nA,B,Blue,DQ\nA,B,Draw,Decision",
        ["A < B", "A = B"],
    ),
    "-1 for a side that is absent": ("p1,p2,score1,score2,winner\nA,B,-1,0,B", ["A < B forfeit"]),
    "a winner with no score": ("winner,loser,score\nA,B,3-1\nA,B,", ["A 3-1 B", "A > B"]),
    "a winner, and how": ("winner,loser,result\nA,B,KO\nA,B,draw", ["A > B", "A = B"]),
    "cricket": (
        "team1,team2,result,winner\nA,B,runs,B\nA,B,tie,A\nA,B,no result,NA\nA,B,tie,",
        ["A < B", "A > B", "A ? B void", "A = B"],
    ),
    "a winner beside the owner's result": (
        "white,black,winner,result\nA,B,white,win\nB,A,black,win\nB,A,white,loss",
        ["A > B", "B < A", "B > A"],
    ),
    "a winner beside a score called result": ("p1,p2,result,winner\nA,B,1-1,B", ["A 1-1< B"]),
    "the winner's score first": (
        "p1,p2,winner,score\nA,B,B,21-9\nA,B,B,21-8\nA,B,A,21-7",
        ["A 9-21 B", "A 8-21 B", "A 21-7 B"],
    ),
    "the winner's and the loser's scores": (
        "p1,p2,winner,winner_score,loser_score\nA,B,B,3,1",
        ["A 1-3 B"],
    ),
    "extra time and penalties in a cell each": (
        "Team 1,FT,ET,P,Team 2\nA,1-1,2-1,,B\nA,0-0,0-0,2-4,B",
        ["A 2-1 B", "A 0-0< B"],
    ),
    "only the goals of extra time": (
        "home,away,home_score,away_score,home_et,away_et\nA,B,2,2,0,1",
        ["A 2-3 B"],
    ),
    "kicks in brackets": ("home,away,home_score,away_score\nA,B,1 (4),1 (3)", ["A 1-1> B"]),
    "kicks first": (
        "home,away,score\nA,B,3-4 pen. 1-1 a.e.t.\nA,B,0-0 (pens 5-4)",
        ["A 1-1< B", "A 0-0> B"],
    ),
    "penalties that are fouls": (
        "home,away,home_score,away_score,home_penalties,away_penalties\n"
        "A,B,20,20,7,3\nA,B,30,7,5,6\nA,B,3,7,4,2",
        ["A 20-20 B", "A 30-7 B", "A 3-7 B"],
    ),
    "a shoot-out's winner": (
        "home,away,score,shootout_winner\nA,B,1-1,B\nA,B,2-1,",
        ["A 1-1< B", "A 2-1 B"],
    ),
    "sides named by their scores' columns": ("Us,Them,Us Score,Them Score\nA,B,3,1", ["A 3-1 B"]),
    "both names in one cell": (
        "Match,Score\nAsh - Town vs Elm,2-1\nOak - Fir,0-0",
        ["Ash - Town 2-1 Elm", "Oak 0-0 Fir"],
    ),
    "a visit in one cell": ("Game,Away Score,Home Score\nAsh @ Elm,2,1", ["Elm 1-2 Ash"]),
    "a win in one cell": ("Result,Score\nAna def. Ben,6-4 6-4", ["Ana 2-0 Ben"]),
    "a result in a sentence": ("team1,team2,result\nAsh,Elm,Elm won by 5 wickets", ["Ash < Elm"]),
    "a count of sets": ("p1,p2,winner,sets,score\nA,B,B,3,7", ["A < B"]),
    "a bout": ("Bout,Outcome\nAna vs. Ben,L/W\nAna vs. Cho,NC/NC", ["Ana < Ben", "Ana ? Cho void"]),
    "a half-point bye": ("white,black,result\nA,BYE,1/2-1/2\nA,B,0-1", ["A 0-1 B"]),
    "a team called Bye": ("white,black,result\nA,Bye,0-1\nB,Bye,1-0", ["A 0-1 Bye", "B 1-0 Bye"]),
}

CONTESTS = {
    "players of each team": (
        "Team 1 Player 1,Team 1 Player 2,Team 2 Player 1,Team 2 Player 2,Winner\n"
        "A,B,C,D,Team 2\nA,,C,,A\nA,B,C,D,D & C",
        ["A+B < C+D", "A > C", "A+B < C+D"],
    ),
    "positions": ("WO,WD,LO,LD\nA,B,C,D\nA,A,C,C", ["C+D < A+B", "A > C"]),
    "partners": ("winner,winner_partner,loser,loser_partner\nA,B,C,D", ["C+D < A+B"]),
    "numbers for names": (
        "red1,red2,blue1,blue2,red_score,blue_score\n1,2,3,4,9,5",
        ["1+2 9-5 3+4"],
    ),
    "pairs with a slash": ("home,away,winner\nA/B,C/D,B/A", ["A+B > C+D"]),
    "pairs with a comma": (
        'home,away,score\n"A, B","C, D",1-0\n"B, C","D, A",1-0',
        ["A+B 1-0 C+D", "B+C 1-0 A+D"],
    ),
    "clubs and their states": ("home,away,score\nSantos/SP,Remo/PA,1-0", ["Santos/SP 1-0 Remo/PA"]),
    "positions on the field": ("id,player,position,result\n1,A,F,W\n1,B,G,L", ["A > B"]),
    "surnames first": ('white,black,result\n"Lee, Ann","Li, Bo",1-0', ["Lee, Ann 1-0 Li, Bo"]),
    "lists as pandas writes them": ("home,away,score\n\"['A', 'B']\",['C'],1-0", ["A+B 1-0 C"]),
    "players as objects": (
        dumped({"home": [{"name": "A"}, {"name": "B"}], "away": ["C"], "result": "H"}),
        ["A+B > C"],
    ),
    "fewer players on some rows": (
        "p1,score1,p2,score2,p3,score3\nA,1,B,2,C,3\nA,5,B,2,,",
        ["C:3 B:2 A:1", "A 5-2 B"],
    ),
    "one winner of four": (
        "player1,player2,player3,player4,winner\nA,B,C,D,C",
        ["C:1 A:2 B:2 D:2"],
    ),
    "a winner on a tie-break": (
        "p1,p2,p3,score1,score2,score3,winner\nA,B,C,9,9,4,B",
        ["B:1 A:2 C:3"],
    ),
    "a place for each": (
        "player1,player2,player3,place1,place2,place3\nA,B,C,3,1,2",
        ["B:1 C:2 A:3"],
    ),
    "an empty third column": ("player1,player2,player3,score\nA,B,,2-1", ["A 2-1 B"]),
    "a column for each place": ("date,1st,2nd,3rd\n2024-01-01,C,A,B", ["C:1 A:2 B:3"]),
    "everyone in one cell": ('game,players,winner\nGo,"A, B, C",B', ["B:1 A:2 C:2"]),
    "a mark on the winner's row": ("game,player,winner\n1,A,\n1,B,yes\n1,C,", ["B:1 A:2 C:2"]),
    "the winner's name on each row": (
        "game,player,score,winner\n1,A,1,B\n1,B,9,B\n1,C,5,B",
        ["B:9 C:5 A:1"],
    ),
    "teams beside their players": (
        "Home Team,Away Team,Home Player 1,Home Player 2,Away Player 1,Away Player 2,Winner\n"
        "X,Y,A,B,C,D,home",
        ["X > Y"],
    ),
    "results within races": (
        json.dumps(
            {
                "Data": {
                    "total": 1,
                    "Table": {
                        "Races": [
                            {
                                "date": "2023-03-05",
                                "Results": [
                                    {"position": n, "Driver": {"driverId": name}}
                                    for n, name in enumerate("CAB", 1)
                                ],
                            }
                        ]
                    },
                }
            }
        ),
        ["C:1 A:2 B:3"],
    ),
    "an order in one cell": ("date,finish\n2024-01-01,C > A > B", ["C:1 A:2 B:3"]),
    "each finisher's own id, time and status": (
        "resultId,id,raceId,driverId,positionText,points,time,status\n"
        "1,1,7,A,1,10,1:34:50,Finished\n2,2,7,B,R,0,,Retired\n"
        "3,3,7,C,2,8,+5.4,Finished\n4,4,7,D,W,0,,Ill",
        ["A:1 C:2 B:3"],
    ),
    "a track in two years": (
        "Year,Track,Pos,Driver\n2020,N,1,A\n2020,N,2,B\n2021,N,1,B\n2021,N,2,A",
        ["A > B", "A < B"],
    ),
    "rows of totals among players": (
        "gameid,side,position,playername,teamname,result\n1,Blue,top,A,X,1\n1,Blue,mid,B,X,1\n"
        "1,Red,top,C,Y,0\n1,Red,mid,D,Y,0\n1,Blue,team,,X,1\n1,Red,team,,Y,0",
        ["A+B > C+D"],
    ),
    "players within games": (
        dumped(
            {
                "id": 1,
                "date": "2024-01-01",
                "players": [{"id": n, "name": name, "score": n} for n, name in enumerate("ABC")],
            }
        ),
        ["C:2 B:1 A:0"],
    ),
    "a row a team, with no opponent": (
        "GAME_ID,TEAM_NAME,MATCHUP,WL,PTS\n1,A,AAA @ BBB,W,99\n1,B,BBB vs. AAA,L,90",
        ["B 90-99< A"],
    ),
    "a row a team, with no id": (
        "date,team,opponent,venue,gf,ga\n2024-01-01,A,B,Away,2,0\n2024-01-01,C,D,Home,1,1\n"
        "2024-01-01,B,A,Home,0,2\n2024-01-01,D,C,Away,1,1",
        ["B 0-2 A", "C 1-1 D"],
    ),
    "a double-header from both sides": (
        "date,team,opp,result\n" + "2024-01-01,A,B,W 3-1\n" * 2 + "2024-01-01,B,A,L 3-1\n" * 2,
        ["A 3-1 B"] * 2,
    ),
    "an opponent's short name": (
        "date,team,opponent,gf,ga\n2024-01-01,Ash,Elm Utd,2,0\n2024-01-01,Elm United,Ash,0,2",
        ["Ash 2-0 Elm United"],
    ),
}
LAYOUTS = KNOWN | LANGUAGES | RESULTS | CONTESTS


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_table_is_read_as_its_writer_meant_it(name):
    text, expected = LAYOUTS[name]
    assert told(text) == expected


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("p1,p2,result,winner\nA,B,2-1,B", 'winner is "B", but the score is 2-1'),
        ("home,away,score,p,winner\nA,B,1-1,4-3,B", 'winner is "B", but'),
        ("p1,p2,p3,winner\nA,B,C,A\nA,B,C,A\nA,B,C,D", "not one of the game's players"),
        ("home,away,score\nA,B,1-1 0-1", "not a score"),
        ("id,team,opp,result\n1,A,B,W\n1,B,A,W", 'the row of "B" has another result'),
        ("match,score\nAna vs Ben,1-0\nAna vs Cho,1-0\nAna,1-0", 'match is "Ana", not two teams'),
    ],
)
def test_cells_that_disagree_are_named(text, problem):
    assert problem in "".join(map(str, reading_of(text).problems))


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("winner,loser,score\nA,B,4-6 4-6", "the sets go against the winner"),
        ("home,away,score\nA & B,C & D,1-0\nA,C,1-0\nB & A,D & C,1-0", '--partners "&"'),
        ("home,away,score,player3\nA,B,1-0,C", 'may bear on the result: "player3"'),
        ("home,away,score\nA,B,0-0\nC,D,0-0", "--unplayed-zeros"),
        ("p1,p2,score,winner\n" + "A,B,70-72,A\n" * 2 + "A,B,75-71,B", "low_score_wins=true"),
    ],
)
def test_nothing_that_bears_on_the_result_is_ignored_in_silence(text, notice):
    reading = reading_of(text)
    assert notice in "".join(reading.notices) and not reading.problems


@pytest.mark.parametrize(
    ("column", "good"),
    [
        ("time", "20:30"),
        ("season", "2024"),
        ("neutral", "yes"),
        ("sequence", "1"),
        ("stage", "Cup"),
    ],
)
def test_a_row_is_never_dropped_for_an_optional_cell(column, good):
    text = (
        f"date,home,away,score,{column}\n2024-01-01,A,B,1-0,{good}\n2024-01-02,A,B,2-0,{'x' * 300}"
    )
    assert len(events_of(text)) == 2 and "kept without it: line 3" in reading_of(text).notices[0]


def test_the_user_may_say_who_played_together():
    text = "Player 1,Player 2,Player 3,Player 4,Score\nA,B,C,D,10-4"
    columns = {"home": "Player 1+Player 3", "away": ["Player 2", "4"]}
    assert told(text, columns=columns) == ["A+C 10-4 B+D"]
    assert told(text, columns={"others": ""}) == ["A 10-4 B"]
    assert told("home,away,score\nA & B,C,1-0", partners="&") == ["A+B 1-0 C"]
    assert told("home,away,score\nA & B,C & D,1-0", partners="") == ["A & B 1-0 C & D"]
