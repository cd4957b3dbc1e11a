"""What team events say: names, aliases, groups, set ratings, and who is hidden."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import UNSET

from rankwire.columns.arrays import Bools, Numbers, Rows
from rankwire.columns.names import ABSENT, Names
from rankwire.columns.texts import Texts
from rankwire.league.events import Stamp, TeamEvent
from rankwire.league.fields import NO_SEASON

NO_GROUP, SAME_GROUP = 0, -1
ASSIGNMENT = np.dtype(
    [("season", "i4"), ("team", "i4"), ("group", "i4"), ("rating", "f8")], align=True
)
"""A team's group or rating from a season's start. SAME_GROUP and NaN leave them as they are."""
NO_ASSIGNMENTS = np.empty(0, ASSIGNMENT)

_FIELDS = ("name", "aliases", "group", "rating", "hidden")
_BY_SEASON = ("group", "rating")


class Roster:
    """For each field of each team, the value with the latest stamp."""

    def __init__(self) -> None:
        self._fields: dict[str, dict[tuple[str, int | None], tuple[Stamp, Any]]] = {
            field: {} for field in ("team", *_FIELDS)
        }
        self.renamed: list[str] = []
        """For each change of a display name, in turn, the team's id."""
        self._by_name: dict[str | None, list[str]] | None = None
        """The teams with each display name. It is built when it is first needed."""

    def __len__(self) -> int:
        return sum(map(len, self._fields.values()))

    def merge(self, stamp: Stamp, event: TeamEvent) -> tuple[set[str], bool]:
        """Return the fields whose value changed, and whether a later event overrides any."""
        changed, overridden = set(), False
        carried = [field for field in _FIELDS if getattr(event, field) is not UNSET]
        for field in carried or ["team"]:
            key = str(event.team), event.season if field in _BY_SEASON else None
            value = getattr(event, field)
            held = self._fields[field].get(key)
            if held and held[0] > stamp:
                overridden |= held[1] != value
                continue
            self._fields[field][key] = stamp, value
            if field == "name" and self._by_name is not None:
                if held:
                    self._by_name[held[1]].remove(key[0])
                self._by_name.setdefault(value, []).append(key[0])
            # The same aliases, claimed again, may take one back from another team.
            if not held or held[1] != value or (field == "aliases" and held[0] != stamp):
                changed.add(field)
        if "name" in changed:
            self.renamed.append(str(event.team))
        return changed, overridden

    def events(self, league: str) -> Iterator[tuple[Stamp, TeamEvent]]:
        """Events that rebuild the roster."""
        for field, values in self._fields.items():
            for (team, season), (stamp, value) in values.items():
                yield stamp, TeamEvent(league, **{"team": team, field: value}, season=season)

    def name(self, team: str) -> str:
        _, name = self._fields["name"].get((team, None), (None, None))
        return name or team

    def called(self, name: str) -> list[str]:
        """The teams that have this display name."""
        if self._by_name is None:
            by_name: dict[str | None, list[str]] = {}
            for (team, _), (_, shown) in self._fields["name"].items():
                by_name.setdefault(shown, []).append(team)
            self._by_name = by_name
        return sorted(self._by_name.get(name, ()))

    def aliases(self, team: str) -> list[str]:
        """Those that the team's own record claims. A later claim may have taken some."""
        _, aliases = self._fields["aliases"].get((team, None), (None, None))
        return list(aliases or ())

    def hidden_ids(self) -> list[str]:
        """The ids whose own record hides them."""
        return [team for (team, _), (_, hidden) in self._fields["hidden"].items() if hidden]

    def groups(self, season: int) -> dict[str, str]:
        """The group that each team is in during a season, if it has one."""
        entries = sorted(self._fields["group"].items(), key=lambda e: _first_season(e[0][1]))
        held = {
            team: group for (team, start), (_, group) in entries if _first_season(start) <= season
        }
        return {team: group for team, group in held.items() if group is not None}

    def hidden(self, teams: Names, canonical: Numbers) -> Bools:
        """By team number, whether it is hidden. Hiding one of a team's ids hides them all."""
        ids = self.hidden_ids()
        numbers = teams.find(Texts.of(ids))
        size = max(len(canonical), numbers.max() + 1) if ids else 0
        owners = np.append(canonical, np.arange(len(canonical), size))[:size].astype(np.int64)
        owners_hidden = np.isin(owners, owners[numbers[numbers != ABSENT]])
        hidden = np.zeros(max(size, owners.max(initial=-1) + 1), np.bool_)
        hidden[:size], hidden[owners[owners_hidden]] = owners_hidden, True
        return hidden

    def canonical(self, teams: Names) -> Numbers:
        """By team number, the team that its games count for. Past the end, each is its own."""
        owners: dict[str, str] = {}
        claims = sorted(self._fields["aliases"].items(), key=lambda claim: claim[1][0])
        for (team, _), (_, aliases) in claims:
            owners.update(dict.fromkeys(aliases or (), team))
        roots: dict[str, str] = {}
        for alias in owners:
            chain: dict[str, int] = {}
            while alias in owners and alias not in roots and alias not in chain:
                chain[alias] = len(chain)
                alias = owners[alias]
            root = min(list(chain)[chain[alias] :]) if alias in chain else roots.get(alias, alias)
            roots.update(dict.fromkeys(chain, root))
        sources, targets = (teams.find(Texts.of(list(side))) for side in (roots, roots.values()))
        known = (sources != ABSENT) & (targets != ABSENT)
        canonical = np.arange(sources.max(initial=-1) + 1, dtype=np.int32)
        canonical[sources[known]] = targets[known]
        return canonical

    def assignments(self, teams: Names) -> Rows:
        """The groups and ratings that team events set, as ASSIGNMENT rows in order of season."""
        groups: dict[str | None, int] = {None: NO_GROUP}
        entries = [
            (*key, groups.setdefault(group, len(groups)), np.nan)
            for key, (_, group) in self._fields["group"].items()
        ] + [
            (*key, SAME_GROUP, rating)
            for key, (_, rating) in self._fields["rating"].items()
            if rating is not None
        ]
        assignments = np.array(
            [(_first_season(season), 0, *rest) for _, season, *rest in entries],
            ASSIGNMENT,
        )
        assignments["team"] = teams.find(Texts.of([entry[0] for entry in entries]))
        known: Rows = assignments[assignments["team"] != ABSENT]
        return known.take(np.argsort(known["season"], kind="stable"))


def _first_season(season: int | None) -> int:
    """A team event without a season holds from the start."""
    return NO_SEASON if season is None else season
