"""Live chances, brackets and simulated seasons, scored on real results. Also for benchmarks."""

import os
from pathlib import Path

import numpy as np
import polars as pl

import rankwire
from rankwire.forecasts.calibration import log_losses

FOLDER = Path(os.environ.get("RANKWIRE_DATA") or Path(__file__).parents[3] / "shared" / "data")
SCORED_SEASONS = range(2004, 2012)
_HELD = 0.005, 0.995


def nfl_playoffs(data, since="2000"):
    """Log losses over every play, with each chance held within 0.005 and 0.995."""
    ratings = rankwire.rate(data / "nfl_538/nfl_games.csv.gz", preset="nfl")
    plays = pl.read_csv(data / "in_game/nfl_playoffs.csv.gz").filter(pl.col("date") >= since)
    chances = {"pre-game": [], "live": [], "nflscrapR": plays["nflscrapr_home_win"].to_numpy()}
    for play in plays.iter_rows(named=True):
        game = {"neutral": bool(play["neutral"]), "before": play["date"]}
        state = {name: play[name] for name in ("home_score", "away_score", "fraction_played")}
        for name, known in (("pre-game", game), ("live", game | state)):
            odds = ratings.forecast(play["home"], play["away"], **known)
            chances[name].append(odds.home_win + odds.draw / 2)
    won = plays["home_won"].to_numpy()
    return {name: log_losses(np.clip(each, *_HELD), won).mean() for name, each in chances.items()}


def half_times(data, seasons=SCORED_SEASONS):
    """Three-way log losses of Premier League games, before them and from the half-time score."""
    ratings, losses = premier_league(data), {"pre-game": [], "live": []}
    for season in seasons:
        columns = ["Date", "HomeTeam", "AwayTeam", "HTHG", "HTAG", "FTR"]
        games = pl.read_csv(
            _file(data, season), columns=columns, encoding="utf8-lossy", truncate_ragged_lines=True
        )
        listed = ratings.games(season=season)["games"]
        days = {(game["home"]["name"], game["away"]["name"]): game["played_at"] for game in listed}
        for _, home, away, *score, result in games.drop_nulls().iter_rows():
            game = {"before": days[home, away], "season": season}
            state = {"home_score": score[0], "away_score": score[1], "fraction_played": 0.5}
            for name, known in (("pre-game", game), ("live", game | state)):
                odds = ratings.forecast(home, away, **known)
                losses[name].append(
                    -np.log({"H": odds.home_win, "D": odds.draw, "A": odds.away_win}[result])
                )
    return {name: np.mean(each) for name, each in losses.items()}


def tournaments(data, ratings):
    """Log losses over each team and round of the tournaments that FiveThirtyEight forecast."""
    theirs = pl.read_csv(data / "forecasts_538/march_madness_rounds_men.csv")
    rounds = {
        (season, int(team["team"])): team["rounds"]
        for season in theirs["season"].unique()
        for team in ratings.bracket(season=season)["teams"]
    }
    ours = [rounds[season, team][number - 1] for season, team, number, *_ in theirs.iter_rows()]
    return {
        name: log_losses(np.clip(chances, 1e-6, 1 - 1e-6), theirs["happened"].to_numpy()).mean()
        for name, chances in (("rankwire", ours), ("FiveThirtyEight", theirs["chance"].to_numpy()))
    }


def season_coverage(data, played, seasons=SCORED_SEASONS, *, alone=False):
    """How often a club's final points lay within the interval from the day of a game so far in.

    If `alone`, each season is read by itself, with no settings.
    """
    whole, held = None if alone else premier_league(data), []
    for season in seasons:
        ratings, scope = (
            (rankwire.rate(_file(data, season)), {}) if alone else (whole, {"season": season})
        )
        day = ratings.games(**scope)["games"][played]["played_at"]
        final = {row["team"]: row["points"] for row in ratings.standings(**scope)["standings"]}
        teams = ratings.simulate(before=day, **scope)["teams"]
        held += [each["points_low"] <= final[each["team"]] <= each["points_high"] for each in teams]
    return np.mean(held)


def premier_league(data):
    return rankwire.rate([_file(data, season) for season in range(2000, 2012)], preset="soccer")


def _file(data, season):
    return data / f"football_data/epl{season % 100:02}{(season + 1) % 100:02}.csv"
