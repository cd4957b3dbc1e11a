"""The rules, written plainly and slowly, to hold the fast code against."""

import math
from collections import defaultdict
from datetime import UTC, datetime
from itertools import combinations, permutations
from statistics import fmean
from typing import NamedTuple

import numpy as np

SETTLED = ("final", "forfeit", "void")
ELO_POINTS = 400 / math.log(10)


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


class Side(NamedTuple):
    players: list
    place: float
    score: float | None
    """Signed so that more is better."""
    at_home: bool


def sides_of(game, settings, resolve):
    def side(team, place, score, at_home):
        players = [resolve(str(each)) for each in (team if isinstance(team, list) else [team])]
        score = None if score is None else -score if settings.get("low_score_wins") else score
        return Side(players, -score if place is None else place, score, at_home)

    if "sides" in game:
        return [side(s["team"], s.get("place"), s.get("score"), False) for s in game["sides"]]
    places = {"home": (1, 2), "draw": (1, 1), "away": (2, 1), None: (None, None)}[
        game.get("result")
    ]
    return [
        side(game["home"], places[0], game.get("home_score"), not game.get("neutral")),
        side(game["away"], places[1], game.get("away_score"), False),
    ]


def played(events):
    """The rated games in the order of play, each with its `weight` and its `sides`."""
    settings, fields, games = replay(events)
    resolve, finals = resolver(fields), []
    for key, game in games.items():
        if game.get("status", "final") == "final":
            weight = game.get("game_weight", 1) * settings.get("stage_weights", {}).get(
                game.get("stage"), 1
            )
            sides = sides_of(game, settings, resolve)
            players = [player for side in sides for player in side.players]
            if weight and len(set(players)) == len(players):
                finals.append(
                    game | {"id": key, "weight": weight, "sides": sides, "players": players}
                )
    return sorted(
        finals, key=lambda g: (time_of(g), g.get("sequence", 0), len(g["id"].encode()), g["id"])
    )


def outcome(side, rival):
    return 1 if side.place < rival.place else 0.5 if side.place == rival.place else 0


def records(events):
    """Each player's wins, draws and losses."""
    found = defaultdict(lambda: [0, 0, 0])
    for game in played(events):
        places = [side.place for side in game["sides"]]
        for side in game["sides"]:
            result = 2 if side.place > min(places) else int(places.count(side.place) > 1)
            for player in side.players:
                found[player][result] += 1
    return dict(found)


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
        for team in game["players"]:
            if team not in ratings:
                start = latest("rating", team, running)
                ratings[team] = default if start is None else start
            active.add(team)
        before, k = dict(ratings), rules.get("k", 32) * game["weight"] / (len(game["sides"]) - 1)
        for side, rival in permutations(game["sides"], 2):
            lead = fmean(map(before.get, side.players)) - fmean(map(before.get, rival.players))
            lead += (side.at_home - rival.at_home) * rules.get("home_advantage", 0)
            for team in side.players:
                ratings[team] += k * (outcome(side, rival) - 1 / (1 + 10 ** (-lead / 400)))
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


def pairs(events):
    """The teams, and for every pair of sides its row of the design, its weight and its sides."""
    games = played(events)
    teams = sorted({player for game in games for player in game["players"]})
    rows, weights, sides = [], [], []
    for game in games:
        for pair in combinations(game["sides"], 2):
            one, other = (np.isin(teams, side.players) / len(side.players) for side in pair)
            rows.append(one - other)
            weights.append(game["weight"] / (len(game["sides"]) - 1))
            sides.append(pair)
    return teams, np.reshape(rows, (len(rows), len(teams))), np.array(weights), sides


def massey(events):
    """Dense least squares over all the games. The least-norm answer sums to zero by component."""
    rules = replay(events)[0].get("massey", {})
    teams, rows, weights, sides = pairs(events)
    margins = [
        2 * outcome(a, b) - 1 if None in (a.score, b.score) else a.score - b.score for a, b in sides
    ]
    margins = np.clip(margins, -rules.get("margin_cap", np.inf), rules.get("margin_cap", np.inf))
    has_lineup = any(len(side.players) > 1 for pair in sides for side in pair)
    penalty = math.sqrt(max(rules.get("ridge", 0), has_lineup)) * np.eye(len(teams))
    matrix = np.vstack([rows * np.sqrt(weights)[:, None], penalty])
    targets = np.r_[margins * np.sqrt(weights), np.zeros(len(teams))]
    return dict(zip(teams, np.linalg.lstsq(matrix, targets, rcond=1e-9)[0], strict=True))


def bradley_terry(events, field="rating"):
    """Damped Newton steps on the dense likelihood. `field` may be `standard_error`."""
    rules = replay(events)[0].get("bradley_terry", {})
    teams, rows, weights, sides = pairs(events)
    results, hosted = np.array([outcome(*pair) for pair in sides]), [a.at_home for a, _ in sides]
    penalty = np.full(len(teams), rules.get("ridge", 0.1))
    design = rows
    if rules.get("home_advantage") and any(hosted):
        design, penalty = np.c_[rows, hosted], np.r_[penalty, 0]
    values = np.zeros(len(penalty))
    for _ in range(80):
        chances = 1 / (1 + np.exp(-design @ values))
        curvature = design.T * (weights * chances * (1 - chances)) @ design + np.diag(penalty)
        slope = design.T @ (weights * (results - chances)) - penalty * values
        values += np.linalg.solve(curvature, slope) / 2
    shown = 1500 + values[: len(teams)] * ELO_POINTS
    if field == "standard_error":
        covariance = np.linalg.inv(curvature)[: len(teams), : len(teams)]
        centre = np.eye(len(teams)) - 1 / len(teams)
        shown = np.sqrt(np.diag(centre @ covariance @ centre)) * ELO_POINTS
    return dict(zip(teams, shown, strict=True))
