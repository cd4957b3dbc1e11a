"""Each real file, read with no options, against a plain reading of it and a plain Elo loop."""

import csv
import gzip
import json
from collections import defaultdict
from datetime import datetime, timedelta

import pytest

from rankwire.league.events import LeagueEvent
from rankwire.ratings.league import League
from rankwire.ratings.ranking import rank
from rankwire.readers import Draft, ReadOptions

ADVANTAGE = 50  # So that a wrong venue shows.


def text(path):
    data = path.read_bytes()
    data = gzip.decompress(data) if path.suffix == ".gz" else data
    return data.decode("utf-8-sig", errors="replace")


def rows(path):
    return csv.DictReader(text(path).splitlines())


# Each yields: what orders it, first team, second team, the first's lead, and the first's venue.
def internationals(path):
    for r in rows(path):
        lead = int(r["home_score"]) - int(r["away_score"])
        yield r["date"], r["home_team"], r["away_team"], lead, r["neutral"] == "FALSE"


def fivethirtyeight(path):
    for r in rows(path):
        yield (
            r["date"],
            r["team1"],
            r["team2"],
            int(r["score1"]) - int(r["score2"]),
            r["neutral"] == "0",
        )


def football_data(path):
    for r in filter(lambda r: r["Date"], rows(path)):
        day = r["Date"].replace("-", "/")
        day = datetime.strptime(day, "%d/%m/%y" if len(day) == 8 else "%d/%m/%Y")
        yield (
            (day, r.get("Time", "")),
            r["HomeTeam"],
            r["AwayTeam"],
            int(r["FTHG"]) - int(r["FTAG"]),
            1,
        )


def college(path):
    for r in filter(lambda r: r["home_points"], rows(path)):
        lead = float(r["home_points"]) - float(r["away_points"])
        yield r["start_date"], r["home_team"], r["away_team"], lead, r["neutral_site"] == "False"


def sports_reference(path):
    for r in rows(path):
        lead, venue = int(r["PtsW"]) - int(r["PtsL"]), {"": 1, "@": -1, "N": 0}[r[""]]
        yield r["Date"], r["Winner/tie"], r["Loser/tie"], lead, venue


def massey(path):
    names = {
        int(n): name for n, name in csv.reader(text(path.with_name("nflteams.txt")).splitlines())
    }
    for row in csv.reader(text(path).splitlines()):
        day, _, first, venue, scored, second, _, conceded = map(int, row)
        yield day, names[first].strip(), names[second].strip(), scored - conceded, venue


def kaggle(folder):
    zero = {
        r["Season"]: datetime.strptime(r["DayZero"], "%m/%d/%Y")
        for r in rows(folder / "MSeasons.csv")
    }
    for path in folder.glob("M*CompactResults.csv*"):
        for r in rows(path):
            day = zero[r["Season"]] + timedelta(int(r["DayNum"]))
            yield day, r["WTeamID"], r["LTeamID"], 1, {"H": 1, "A": -1, "N": 0}[r["WLoc"]]


def espn(path):
    for event in json.loads(text(path))["events"]:
        (game,) = event["competitions"]
        if game["status"]["type"]["completed"]:
            away, home = sorted(game["competitors"], key=lambda side: side["homeAway"])
            teams = home["team"]["id"], away["team"]["id"]
            yield (
                event["date"],
                *teams,
                home["winner"] - away["winner"],
                not game.get("neutralSite"),
            )


PLAIN = {
    "intl_football/results.csv.gz": internationals,
    "nfl_538/nfl_games.csv.gz": fivethirtyeight,
    "football_data/*.csv": football_data,
    "cfb/*.csv": college,
    "sportsref_nfl/*.csv": sports_reference,
    "masseyratings/nflscores.txt": massey,
    "ncaa_men": kaggle,
    "espn/*": espn,
}


def plain_elo(games):
    ratings = defaultdict(lambda: 1500.0)
    for _, first, second, lead, venue in sorted(games, key=lambda game: game[0]):
        first, second = (" ".join(team.lower().split()) for team in (first, second))
        gap = ratings[first] - ratings[second] + ADVANTAGE * venue
        gain = 32 * ((lead > 0) + (lead == 0) / 2 - 1 / (1 + 10 ** (-gap / 400)))
        ratings[first] += gain
        ratings[second] -= gain
    return dict(ratings)


@pytest.mark.parametrize("pattern", PLAIN)
def test_a_real_file_gives_the_games_and_ratings_of_a_plain_reading(data, pattern):
    paths = sorted(data.glob(pattern))
    assert paths
    for path in paths:
        teams = path.with_name("nflteams.txt") if "massey" in pattern else None
        settings = LeagueEvent("x", settings={"elo": {"home_advantage": ADVANTAGE}})
        reading = Draft.of_files([path], ReadOptions(teams=teams)).start(
            league := League(), settings
        )
        games = list(PLAIN[pattern](path))
        assert not reading.problems and len(league.plays) == len(games)
        ratings = {each["team"].lower(): each["rating"] for each in rank(league).entries()}
        assert ratings == pytest.approx(plain_elo(games), abs=1e-9, rel=0)
