"""The columns that say who played: two teams, two line-ups, or any number of players."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import Any

from rankwire.readers.tables.header import NAME, NUMBER, Chosen, Header
from rankwire.readers.tables.layout import TEAMS, Traits, several
from rankwire.readers.tables.vocabulary import VOCABULARY

_PATTERNS, _LABELS = VOCABULARY["patterns"], VOCABULARY["labels"]
_COUNTING = (list(map(str, range(1, 101))), list("abcdefgh"), ["one", "two", "three", "four"])

BySide = Sequence[Sequence[str]]


@dataclass(frozen=True, slots=True)
class Sides:
    """One way to call the two sides of a game. vocabulary.toml explains the fields."""

    name: str
    words: BySide = ((), ())
    loose: BySide = ((), ())
    marks: BySide = ((), ())
    scores: BySide = ((), ())
    results: Sequence[str] = ()
    borrows: Sequence[str] = ()
    unordered: bool = False
    traits: Traits = field(default_factory=Traits)

    @classmethod
    def of(cls, name: str, entry: dict[str, Any]) -> "Sides":
        fields: dict[str, Any] = entry | {"traits": Traits(**entry.get("traits", {}))}
        if nouns := fields.pop("nouns", None):
            fields["words"] = [
                [*words, *(noun + numbers[side] for noun in nouns for numbers in _COUNTING)]
                for side, words in enumerate(entry["words"])
            ]
        return cls(name, **fields)

    def turned(self) -> "Sides":
        return replace(self, words=self.words[::-1], loose=self.loose[::-1], marks=self.marks[::-1])

    def labels(self, side: int) -> list[str]:
        return [*self.words[side], *self.loose[side]]

    def names(self, header: Header, kind: str, side: int) -> list[str]:
        """What a side's column of this kind may be called, by the patterns."""
        return _names(header, _PATTERNS[kind], self.labels(side), self.marks[side])


SIDES = {name: Sides.of(name, entry) for name, entry in VOCABULARY["sides"].items()}


def place_teams(header: Header, chosen: Chosen) -> Sides | None:
    """Place the chosen columns and the teams, and return what the sides are called."""
    if chosen.keys() & set(TEAMS):
        renamed, ways = {"winner": "result"}, [SIDES[n] for n in ("home", "colours", "numbered")]
    elif chosen.keys() & {"winner", "loser"}:
        renamed, ways = {"winner": "home", "loser": "away"}, [SIDES["winner"]]
    else:
        # Red against Blue comes before a winner and a loser, whose cells may be those colours.
        *first, winner, own = SIDES.values()
        renamed, ways = {}, [*first, *_labelled(header), winner, own]
    given = {renamed.get(role, role): name for role, name in chosen.items()}
    header.start_with(given)
    if not given.keys() & set(TEAMS) and _place_own_lineups(header):
        return SIDES["own"]
    for sides in ways:
        if _place_sides(header, sides, given):
            if sides.unordered and header.is_reversed(*TEAMS):
                _place_sides(header, sides.turned(), given)
                return sides.turned()
            return sides
    return None


def _place_sides(header: Header, sides: Sides, given: Chosen) -> bool:
    is_open = not given.keys() & set(TEAMS)
    header.start_with(given)
    if _place_single_teams(header, sides):
        if is_open:
            _place_partners(header, sides)
        return True
    header.start_with(given)
    return is_open and _place_lineups(header, sides)


def _place_own_lineups(header: Header) -> bool:
    """Beside Opponent 1 and Opponent 2, Player 1 and Player 2 are partners."""
    theirs = _members(header, SIDES["own"].labels(1), (), may_be_numbers=False)
    ours = _members(header, ["player"], (), may_be_numbers=False)
    ours = ours or header.free(["player", "partner", "teammate"], NAME)
    if found := len(ours) == len(theirs) > 1:
        header.put("home", ours)
        header.put("away", theirs)
    return found


def named_after_columns(header: Header) -> Sides:
    """Sides that are called what their teams' columns are, as in Host and Host Score."""
    return Sides("columns", [[header.keys[header.places[role]] or "?"] for role in TEAMS])


def place_other_players(header: Header, sides: Sides, chosen: Chosen) -> None:
    """Place Player 3 and those after, with their scores or everyone's places."""
    if sides.name != "numbered" or chosen.keys() & {"others", *TEAMS} or "home 2" in header.places:
        return
    header.put("others", _continued(header, *(header.places[role] for role in TEAMS)))
    if "others" not in header.places:
        return
    if header.places.keys() >= {"home_score", "away_score"}:
        scores = _continued(header, header.places["home_score"], header.places["away_score"])
        header.put("other_scores", scores)
    first, second = (header.free(sides.names(header, "place", side)) for side in range(2))
    if first and second:
        header.put("places", [first[0], second[0], *_continued(header, first[0], second[0])])


def place_finishers(header: Header) -> bool:
    """Place columns such as 1st, 2nd and 3rd, which each name a player."""
    for ordinals in _LABELS["finishers"]:
        for pattern in _PATTERNS["finisher"]:
            found = list(
                takewhile(bool, (header.free([pattern.format(n)], NAME) for n in ordinals))
            )
            is_only_numbered = pattern.format(ordinals[0]).isdecimal()
            if len(found) >= 2 and not is_only_numbered and header.cells(found[1][0]):
                header.put("finishers", (places[0] for places in found))
                # Beside a winner or a score, First and Second only say who began.
                outcomes = [*VOCABULARY["names"]["winner"], "result", "outcome", "score", "score1"]
                return not header.free(outcomes)
    return False


def _names(
    header: Header, patterns: Sequence[str], words: Sequence[str], marks: Sequence[str] = ()
) -> list[str]:
    """A word may stand alone, and a mark only within a pattern."""
    words, marks = header.mentioned(words), header.mentioned(marks)
    return [
        pattern.format(word)
        for pattern in patterns
        for word in (words if pattern == "{}" else [*words, *marks])
    ]


def _labelled(header: Header) -> Iterator[Sides]:
    """Sides that are two colours, or any two words that each have a score column."""
    stems = [found[1] for name in header.keys if (found := re.fullmatch("(.+)score", name))]
    present = {}
    for label in [*header.mentioned(_LABELS["colours"]), *stems[:10]]:
        header.places = {}
        named = header.free(_names(header, _PATTERNS["team"], [label]), NAME)
        if places := named or _members(header, [label], (), may_be_numbers=True):
            present[label] = places[0]
    is_usual = any(
        label in SIDES[name].labels(0) for label in present for name in ("winner", "own")
    )
    if len(present) == 2 and not is_usual:
        labels = [[label] for label in sorted(present, key=present.__getitem__)]
        yield Sides("labels", loose=labels, borrows=["numbered"])


def _place_single_teams(header: Header, sides: Sides) -> bool:
    given, patterns = dict(header.places), _PATTERNS["team"]
    # A mark goes only with a mark: "Team A" is not the visitor of "Home Team".
    for with_words, with_marks in [(1, 1)] if given.keys() & set(TEAMS) else [(1, 0), (0, 1)]:
        header.places = dict(given)
        for side, role in enumerate(TEAMS):
            words, marks = sides.words[side] if with_words else (), sides.marks[side]
            header.take(role, _names(header, patterns, words, marks if with_marks else ()))
            if with_words:
                header.take(role, _names(header, patterns, sides.loose[side]), NAME)
        if header.places.keys() >= set(TEAMS):
            return True
    return False


def _place_partners(header: Header, sides: Sides) -> None:
    for side, role in enumerate(TEAMS):
        second = [header.keys[header.places[role]] + suffix for suffix in ("2", "b")]
        header.take(f"{role} 2", [*sides.names(header, "partner", side), *second], NAME)
    if len(partners := header.places.keys() & {"home 2", "away 2"}) == 1:
        del header.places[partners.pop()]


def _place_lineups(header: Header, sides: Sides) -> bool:
    for side, role in enumerate(TEAMS):
        header.put(
            role,
            _members(
                header, sides.labels(side), sides.marks[side], may_be_numbers=sides.name == "labels"
            ),
        )
    return all(len(several(role, header.places)) > 1 for role in TEAMS)


def _members(
    header: Header, words: Sequence[str], marks: Sequence[str], *, may_be_numbers: bool
) -> list[int]:
    """The columns of one side's players, such as red_1 and red_2."""
    for pattern in _PATTERNS["member"]:
        # Numbers are players only in columns that say so. W1 and W2 are the scores of sets.
        shape = None if may_be_numbers or re.search("player|id", pattern) else NAME
        for name in _names(header, [pattern], words, marks):
            places = header.free((name.replace("#", seat) for seat in _LABELS["seats"]), shape)
            if len(places) > 1 and header.cells(places[0]):
                return places
    return []


def _continued(header: Header, first: int, second: int) -> list[int]:
    """The columns that count on from these two, as Player 3 does from Player 1 and Player 2."""
    name, shape = header.keys[first], NUMBER if header.holds(first, NUMBER) else None
    for one, two, *more in _COUNTING:
        for at in (found.start() for found in re.finditer(one, name)):
            before, after = name[:at], name[at + len(one) :]
            if before + two + after == header.keys[second]:
                found = (header.free([before + each + after], shape) for each in more)
                return [places[0] for places in takewhile(bool, found)]
    return []


def numbered_columns(header: Header, name: str, shape: str) -> list[int]:
    """The free columns whose names have 1, 2, 3 and so on in place of the # in `name`."""
    found = (header.free([name.replace("#", str(number))], shape) for number in count(1))
    return [places[0] for places in takewhile(bool, found)]
