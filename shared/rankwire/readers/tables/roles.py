"""Which column plays which role, going by one row's names and the cells below them."""

import re

from rankwire.errors import RankwireError
from rankwire.readers.report import quoted
from rankwire.readers.tables.header import DATE, NAME, NUMBER, SCORE_LINE, Chosen, Header
from rankwire.readers.tables.layout import TEAM_ROLES, Layout, pair
from rankwire.readers.tables.sides import (
    SIDES,
    Sides,
    named_after_columns,
    numbered_columns,
    place_finishers,
    place_other_players,
    place_teams,
)
from rankwire.readers.tables.spelling import ANY_SEPARATOR
from rankwire.readers.tables.vocabulary import VOCABULARY, WORDS, any_of, key, words

VERSUS = rf"\s+({any_of(word for each in WORDS['versus'].values() for word in each)})\s+"
_COLUMNS, _NAMES = VOCABULARY["columns"], VOCABULARY["names"]
_SHAPES = dict.fromkeys(("extra_time", "penalties", "tiebreak"), SCORE_LINE)
_NOT_OF_OTHERS = {"round": rf"(?!(?:{DATE})$).*", "date": r"(?![0-9]{1,2}$).*"}
"""A matchday or a "fecha" may be a date or the number of a round."""
_OF_TWO_SIDES = {"score", "reversed_score", "result", "draw", "venue", "host", "neutral", *_SHAPES}
_OUTCOMES = {"home_score", "score", "reversed_score", "sets", "home_sets", "result", "home_result"}
_OUTCOMES |= {"status", "sides", "places"}
_IN_ONE_ROW = {"matchup", "players", "finishers"}
_VENUES = words("venue", home=0, away=0, neutral=0)
_OWN_RESULT = any_of(words("own_result", win=0, draw=0, loss=0))
_STATUS = any_of(word for each in WORDS["status"].values() for word in each if len(word) > 2)
"""Shorter words are no sign of a status: a column named state may hold IN or NC."""
_PLAIN_SCORE = re.compile(r"\s*([0-9]{1,7}) ?[-–:] ?([0-9]{1,7})\s*")
_NO_NUMBER = rf"\[.*|{SCORE_LINE}"
"""A list of scorers, or the score of one set."""


def layout_of(header: Header, chosen: Chosen) -> Layout | None:
    """None unless the columns say both who played and how it ended."""
    if any(name and not header.places_of(role, name) for role, name in chosen.items()):
        return None
    layout = Layout(header.names, header.row + 1, {})
    if not chosen.keys() & {"player", *_IN_ONE_ROW}:
        sides = place_teams(header, chosen)
        # A box score names a team and its opponent too, but on the row of each player.
        is_box_score = sides is SIDES["own"] and header.free(
            _filled(header, ["player", "playername"])
        )
        if sides and not is_box_score:
            return _of_two_sides(header, sides, chosen, layout)
    if chosen.keys() & set(TEAM_ROLES):
        return None
    if not chosen.keys() & _IN_ONE_ROW and _place_entrants(header, chosen):
        layout.places = header.places
        return layout
    header.start_with(chosen)
    header.take("finishers", _filled(header, _NAMES["matchup"]), r".+ > .+")
    if "finishers" in header.places or _place_players(header) or place_finishers(header):
        _singles(header, dict.fromkeys(_OF_TWO_SIDES, "") | dict(chosen))
        layout.places = header.places
        return layout
    header.start_with(chosen)
    header.take("matchup", _filled(header, _NAMES["matchup"]), rf"\d*[^\W\d].*{VERSUS}.*[^\W\d].*")
    return _of_matchups(header, chosen, layout) if "matchup" in header.places else None


def _place_players(header: Header) -> bool:
    """Place a column that lists everyone in a game, and one that names its winner."""
    before, listed = dict(header.places), rf"(?!.*{VERSUS})[^\d].*{ANY_SEPARATOR}.+"
    header.take("players", _filled(header, _NAMES["players"]), listed)
    header.take("result", _NAMES["winner"], NAME)
    if not (found := header.places.keys() >= {"players", "result"}):
        header.places = before
    return found


def _filled(header: Header, names: list[str]) -> list[str]:
    return [name for name in names if any(map(header.cells, header.by_key.get(name, ())))]


def _of_matchups(header: Header, chosen: Chosen, layout: Layout) -> Layout | None:
    place = header.places["matchup"]
    header.places |= {"home": place, "away": place}
    has_winner = header.holds(place, rf".+ {any_of(WORDS['versus']['won'])} .+")
    found = _of_two_sides(header, SIDES["winner" if has_winner else "home"], chosen, layout)
    if found:
        del found.places["home"], found.places["away"]
    return found


def _of_two_sides(header: Header, sides: Sides, chosen: Chosen, layout: Layout) -> Layout | None:
    _scores(header, sides, chosen)
    place_other_players(header, sides, chosen)
    _results(header, sides, chosen)
    for kind in ("extra_time", "penalties", "group"):
        _borrowing_pair(header, kind, sides, chosen)
    _singles(header, chosen)
    if not header.places.keys() & {"home_score", "score", "reversed_score"}:
        _sets(header, sides, chosen)
        if "result" in header.places and not chosen.keys() & {"home_score", "score"}:
            layout.scores_by_winner = _pair(header, "score", SIDES["winner"], chosen)
    if not header.places.keys() & {"sets", "home_sets"}:
        header.places.pop("tiebreak", None)
    if sides.name != "home" and "host" not in chosen:
        header.take("host", _COLUMNS["host"])

    places = header.places
    has_unused = sum(map(bool, header.names)) > len(set(places.values()))
    if ("home_score" in places) != ("away_score" in places):
        return None
    is_fixture_list = not has_unused and sides.name in ("home", "colours", "numbered")
    if not (_OUTCOMES & {*places, *chosen} or sides.name == "winner" or is_fixture_list):
        return None
    _refuse_twins(header, chosen)
    own = named_after_columns(header)
    layout.places, layout.traits = places, sides.traits
    marks = sides.marks if sides.unordered else ((), ())
    layout.labels = [(*sides.labels(side), *own.words[side], *marks[side]) for side in range(2)]
    layout.winner_first = sides.name == "winner"
    if sides.name == "home":
        layout.seated = not chosen.keys() & {"home", "away", "venue"}
    if sides.name not in ("winner", "own"):
        layout.score_unclear = header.is_reversed("home", "away") and not chosen.get("score")
    return layout


def _place_entrants(header: Header, chosen: Chosen) -> bool:
    """Place the columns of a table that has `sides`, or else a row for each player."""
    header.start_with(chosen)
    header.take("sides", _COLUMNS["sides"])
    for role, names in VOCABULARY["entrants"].items():
        if role not in chosen and "sides" not in header.places:
            names = _filled(header, names) or names if role == "player" else names
            header.put(role, header.free(names)[: None if role == "event" else 1])
    _singles(header, dict.fromkeys(_OF_TWO_SIDES, "") | dict(chosen))
    found = header.places
    if (
        "player" in found
        and not found.keys() & {"date", "day", "season"}
        and "season" not in chosen
    ):
        header.take("season", _COLUMNS["year"])
    # With only dates, rows that each name an opponent would be gathered into one game a day.
    has_dates = found.keys() & {"date", "day"} and not header.mentioned(["opp"])
    has_games = has_dates or {*found, *chosen} & {"id", "event", "round", "tournament"}
    has_outcomes = found.keys() & {"place", "own_result", "points"}
    return "sides" in found or bool("player" in found and has_games and has_outcomes)


def _scores(header: Header, sides: Sides, chosen: Chosen) -> None:
    if chosen.get("score") or chosen.get("reversed_score") or chosen.get("home_score") == "":
        return
    without, roles = dict(header.places), pair("score")
    _borrowing_pair(header, "score", sides, chosen)
    for name in _NAMES["points"]:
        # A spreadsheet or pandas may have numbered the second: "PTS", "PTS.1".
        twins = header.free([name, f"{name}1", f"{name}2"])
        if len(twins) == 2 and not header.places.keys() & roles:
            in_order = twins[:: -1 if header.is_reversed("home", "away") else 1]
            header.places.update(zip(roles, in_order, strict=True))
    if not chosen.keys() & roles and header.places.keys() >= set(roles) and _are_no_scores(header):
        header.places = without


def _are_no_scores(header: Header) -> bool:
    """Whether the pair holds lists or sets, or the like of odds, going by a 3-1 beside it."""
    places = [header.places[role] for role in pair("score")]
    if all(header.holds(place, _NO_NUMBER) for place in places):
        return True
    if re.search("score|goal|sets|^ft", header.keys[places[0]]):
        return False
    differs = []
    for place in header.free([*_COLUMNS["score"], "result"])[:1]:
        for row in (row for row in header.below if len(row) > max(place, *places)):
            line = _PLAIN_SCORE.fullmatch(row[place])
            if line and set(line.groups()) != {"0", "1"}:  # That may only say who won.
                cells = {row[each].strip().removesuffix(".0") for each in places}
                differs.append(cells != set(line.groups()))
    return 2 * sum(differs) > len(differs)


def _borrowing_pair(header: Header, kind: str, sides: Sides, chosen: Chosen) -> None:
    without = dict(header.places)
    if _pair(header, kind, sides, chosen):
        return
    for name in sides.borrows:
        if _pair(header, kind, SIDES[name], chosen):
            # Only their order ties "Score 1" and "Score 2" to "Away" and "Home".
            if header.is_reversed(*pair(kind)) != header.is_reversed("home", "away"):
                first, second = pair(kind)
                if kind == "score" or name != "numbered":
                    header.places = dict(without)
                else:
                    header.places |= {first: header.places[second], second: header.places[first]}
            else:
                return
    if "home_score" not in header.places and kind == "score":
        _pair(header, kind, named_after_columns(header), chosen)


def _pair(
    header: Header, kind: str, sides: Sides, chosen: Chosen, shape: str | None = None
) -> bool:
    """Place a column for each side, or for neither."""
    before = dict(header.places)
    for side, role in enumerate(pair(kind)):
        if role not in chosen:
            names = sides.names(header, kind, side)
            if kind == "score":  # A side's word alone, such as Local, may be the stadium.
                labels = sides.labels(side)
                names = [
                    name for name in names if name not in labels or header.free([name], NUMBER)
                ]
                names += sides.scores[side]
            header.take(role, names, shape)
    if not (found := header.places.keys() >= set(pair(kind))):
        header.places = before
    return found


def _sets(header: Header, sides: Sides, chosen: Chosen) -> None:
    """Place a column for each set, or two: one for each side."""
    if chosen.keys() & {"sets", "home_sets", "score"}:
        return
    for pattern in VOCABULARY["patterns"]["set"]:
        if places := numbered_columns(header, pattern.format("#"), SCORE_LINE):
            header.put("sets", places)
            return
    by_side = (sides.names(header, "sets", side) for side in range(2))
    home, away = (
        next(filter(None, (numbered_columns(header, name, NUMBER) for name in names)), [])
        for names in by_side
    )
    if len(home) == len(away) > 1:
        header.put("home_sets", home)
        header.put("away_sets", away)


def _results(header: Header, sides: Sides, chosen: Chosen) -> None:
    """A winner's name or label is surer than a result, which may be anyone's W or L."""
    if "result" in chosen or "result" in header.places:
        return
    if sides.name != "winner":
        header.take("result", _NAMES["winner"])
    if "result" in header.places:
        if "other_result" not in chosen:
            header.take("other_result", (name for name in _COLUMNS["result"] if name != "homewin"))
        return
    if "home_score" in header.places and header.free(["result", "ftr"]):
        return
    own = [sides.names(header, "result", side) for side in range(2)]
    # Columns such as "home wins" may count the games of a series, or of the season so far.
    are_counts = _holds_counts(header, [*own[0], *own[1]])
    if are_counts or not _pair(header, "result", sides, chosen, _OWN_RESULT):
        header.take("result", [*_COLUMNS["result"], *sides.results])
        header.take("result", [] if are_counts else _filled(header, own[0]), _OWN_RESULT)


def _holds_counts(header: Header, names: list[str]) -> bool:
    """Whether a column of these names has a number that is too high to mean a win."""
    cells = (cell for place in header.free(names) for cell in header.cells(place))
    return any(re.fullmatch(NUMBER, cell) and float(cell.replace(",", ".")) > 1 for cell in cells)


def _singles(header: Header, chosen: Chosen) -> None:
    """Place the roles that have one column for the whole game."""
    if "status" not in chosen:
        header.take("status", _COLUMNS["status"])
        header.take(
            "status",
            _filled(header, header.matching(_NAMES["stating"])),
            _STATUS.replace(" ", "[ _]"),
        )
    for role, names in _COLUMNS.items():
        if role not in chosen and role not in ("venue", "host"):
            header.take(role, names, (_SHAPES | _NOT_OF_OTHERS).get(role))
    places = header.places
    if "score" not in chosen:
        header.take("score", _filled(header, _NAMES["loose_score"]), SCORE_LINE)
    if "venue" not in chosen:
        _venue(header)
    if "date" in places or not {"year", "month", "day"} <= places.keys():
        for part in ("year", "month", "day"):
            places.pop(part, None)
    if "date" not in chosen and "day" not in places:
        header.take("date", header.matching("(?!.*birth)(date.*|.*(?<!up)date)"))
        if "time" not in places or not header.holds(places["time"], DATE):
            header.take("date", _NAMES["loose_date"], DATE)
            header.take("date", _filled(header, header.matching(_NAMES["dated"])), DATE)
    if "tournament" not in chosen and ("round" in places or "player" in places):
        header.take("tournament", _NAMES["tournament"])
    if places.keys() & {"home_score", "reversed_score"}:
        places.pop("score", None)


def _venue(header: Header) -> None:
    unnamed = header.matching(r"(unnamed\d+)?")
    named, blank = header.free(_COLUMNS["venue"]), []
    for place in named + header.free(unnamed):
        cells = {row[place].strip().lower() for row in header.below if place < len(row)}
        cells -= {"", header.names[place].strip().lower()}
        is_flag = header.keys[place] == "ishome"
        if is_flag or 2 * len(cells & _VENUES.keys()) > len(cells):
            header.places.setdefault("venue", place)
        elif not cells and place in named:
            blank.append(place)
    if blank:  # A season's first neutral site may come long after these rows.
        header.places.setdefault("venue", blank[0])


def _refuse_twins(header: Header, chosen: Chosen) -> None:
    taken = set(header.places.values())
    for role in ("home", "away", "home_score", "away_score", "score", "date"):
        if role in header.places and role not in chosen:
            name = header.names[place := header.places[role]]
            twins = header.free([key(name)])
            if "score" in role and "(" in name:
                name = name.partition("(")[0].strip()
                twins += [p for p in header.hinted.get(key(name), ()) if p not in taken]
            for twin in twins:
                if any(row[place : place + 1] != row[twin : twin + 1] for row in header.below):
                    raise RankwireError(
                        f"columns {place + 1} and {twin + 1} are both named {quoted(name)}. "
                        f"Choose one by its number, as in --column {role}={place + 1}."
                    )
