"""What team events say: names, aliases, groups and set ratings."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import UNSET

from rankwire.events import Stamp, TeamEvent
from rankwire.ratings.arrays import Numbers, Rows
from rankwire.ratings.games import NO_SEASON
from rankwire.ratings.names import ABSENT, Names
from rankwire.ratings.texts import Texts

NO_GROUP, SAME_GROUP = 0, -1
DECREE = np.dtype([("season", "i4"), ("team", "i4"), ("group", "i4"), ("rating", "f8")], align=True)
"""A team's group or rating from a season's start. SAME_GROUP and NaN leave them as they are."""

_FIELDS = ("name", "aliases", "group", "rating")
_BY_SEASON = ("group", "rating")


class Roster:
    """For each field of each team, the value with the latest stamp."""

    def __init__(self) -> None:
        self._fields: dict[str, dict[tuple[str, int | None], tuple[Stamp, Any]]] = {
            field: {} for field in ("team", *_FIELDS)
        }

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
            # The same aliases, claimed again, may take one back from another team.
            if not held or held[1] != value or (field == "aliases" and held[0] != stamp):
                changed.add(field)
        return changed, overridden

    def events(self, league: str) -> Iterator[tuple[Stamp, TeamEvent]]:
        """Events that rebuild the roster."""
        for field, values in self._fields.items():
            for (team, season), (stamp, value) in values.items():
                yield stamp, TeamEvent(league, **{"team": team, field: value}, season=season)

    def name(self, team: str) -> str:
        _, name = self._fields["name"].get((team, None), (None, None))
        return name or team

    def names(self) -> dict[str, str]:
        """The display name of each team that was given one."""
        return {team: name for (team, _), (_, name) in self._fields["name"].items() if name}

    def canonical(self, teams: Names) -> Numbers:
        """By team number, the team that it counts for. Numbers past the end count as their own."""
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

    def decrees(self, teams: Names) -> Rows:
        """DECREE rows by season."""
        groups: dict[str | None, int] = {None: NO_GROUP}
        entries = [
            (*key, groups.setdefault(group, len(groups)), np.nan)
            for key, (_, group) in self._fields["group"].items()
        ] + [
            (*key, SAME_GROUP, rating)
            for key, (_, rating) in self._fields["rating"].items()
            if rating is not None
        ]
        decrees = np.array(
            [(NO_SEASON if season is None else season, 0, *rest) for _, season, *rest in entries],
            DECREE,
        )
        decrees["team"] = teams.find(Texts.of([entry[0] for entry in entries]))
        known: Rows = decrees[decrees["team"] != ABSENT]
        return known.take(np.argsort(known["season"], kind="stable"))
