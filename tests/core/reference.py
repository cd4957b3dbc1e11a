"""The rules, written plainly and slowly, to hold the fast code against."""

import math
from datetime import UTC, datetime

import numpy as np

SETTLED = ("final", "forfeit", "void")


def time_of(game):
    moment = datetime.fromisoformat(game["played_at"])
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def replay(events):
    """Return the settings, the team fields and each game's winning event, from events in order."""
    settings, fields, games = {}, {}, {}
    for event in events:
        kind = event.get("type", "game")
        if kind == "delete":
            settings, fields, games = {}, {}, {}
        elif kind == "league":
            settings = event.get("settings", {})
        elif kind == "team":
            for field in ("aliases", "group", "rating"):
                if field in event:
                    key = field, event["team"], None if field == "aliases" else event.get("season")
                    fields.pop(key, None)  # So that the latest claim stands last.
                    fields[key] = event[field]
        else:
            held = games.get(str(event["game_id"]))
            if held is None or claim(event) >= claim(held):
                games[str(event["game_id"])] = event
    return settings, fields, games


def claim(game):
    return game.get("revision", 0), game.get("status", "final") in SETTLED


def resolver(fields):
    owners = {
        alias: team
        for (field, team, _), aliases in fields.items()
        if field == "aliases"
        for alias in aliases or ()
    }

    def resolve(team):
        seen = []
        while team in owners and team not in seen:
            seen.append(team)
            team = owners[team]
        return min(seen[seen.index(team) :]) if team in seen else team

    return resolve


def played(events):
    """The rated games in the order of play, with aliases resolved."""
    _, fields, games = replay(events)
    resolve = resolver(fields)
    finals = [
        game | {"home": resolve(str(game["home"])), "away": resolve(str(game["away"])), "id": key}
        for key, game in games.items()
        if game.get("status", "final") == "final"
    ]
    finals.sort(key=lambda g: (time_of(g), g.get("sequence", 0), len(g["id"].encode()), g["id"]))
    return [game for game in finals if game["home"] != game["away"]]


def outcome(game):
    if "result" in game:
        return {"home": 1, "draw": 0.5, "away": 0}[game["result"]]
    margin = game["home_score"] - game["away_score"]
    return 1 if margin > 0 else 0.5 if margin == 0 else 0


def season_of(game, settings):
    if "season" in game or not settings.get("season_start"):
        return game.get("season")
    day = time_of(game).astimezone(UTC)
    return day.year - (f"{day:%m-%d}" < settings["season_start"])


def elo(events):
    """Each team's Elo after the events."""
    settings, fields, _ = replay(events)
    rules = settings.get("elo", {})
    initial = rules.get("initial", 1500)

    def latest(field, team, up_to, after=-math.inf):
        values = [
            (-1e18 if season is None else season, value)
            for (name, owner, season), value in fields.items()
            if (name, owner) == (field, team) and (value is not None or field == "group")
        ]
        due = [pair for pair in values if after < pair[0] <= up_to]
        return max(due, key=lambda pair: pair[0])[1] if due else None

    ratings, active, running, default = {}, set(), -1e17, initial
    for game in played(events):
        season = season_of(game, settings)
        if season is not None and season > running:
            if running > -1e17:
                groups = {team: latest("group", team, running) for team in active}
                ratings |= regressed(ratings, groups, rules)
                active, default = set(), rules.get("newcomer", initial)
            for team in ratings:
                if (rating := latest("rating", team, season, after=running)) is not None:
                    ratings[team] = rating
            running = season
        home, away = game["home"], game["away"]
        for team in (home, away):
            if team not in ratings:
                start = latest("rating", team, running)
                ratings[team] = default if start is None else start
            active.add(team)
        lead = ratings[home] - ratings[away]
        lead += 0 if game.get("neutral") else rules.get("home_advantage", 0)
        gain = rules.get("k", 32) * (outcome(game) - 1 / (1 + 10 ** (-lead / 400)))
        ratings[home] += gain
        ratings[away] -= gain
    return ratings


def regressed(ratings, groups, rules):
    def target(team):
        toward = rules.get("regress_to", "league")
        if not isinstance(toward, str):
            return toward
        by_group = toward == "group" and groups[team] is not None
        peers = [peer for peer in groups if not by_group or groups[peer] == groups[team]]
        return sum(ratings[peer] for peer in peers) / len(peers)

    share = rules.get("regress", 0)
    return {team: ratings[team] + share * (target(team) - ratings[team]) for team in groups}


def massey(events):
    """Dense least squares over all the games. The least-norm answer sums to zero by component."""
    games = played(events)
    teams = sorted({game[side] for game in games for side in ("home", "away")})
    column = {team: number for number, team in enumerate(teams)}
    design = np.zeros((len(games), len(teams)))
    for row, game in enumerate(games):
        design[row, column[game["home"]]], design[row, column[game["away"]]] = 1, -1
    margins = [game["home_score"] - game["away_score"] for game in games]
    return dict(zip(teams, np.linalg.lstsq(design, margins, rcond=1e-9)[0], strict=True))
