"""Seeded games, the records that carry them, and the ratings that they must lead to."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tests.servers import Kafka

Ratings = dict[tuple[str, str], float]
"""Elo by league and team."""

FIRST_GAME_MS = 1_262_304_000_000  # 2010-01-01
GAME_GAP_MS = 10_000
SLICE = 250_000


@dataclass(frozen=True)
class Feed:
    """`games` in the order of play, and `records` in the order of arrival, as event fields.

    The leagues take turns, so `n` of one league's games span `n * leagues` rows.
    """

    leagues: int
    games: pl.DataFrame
    records: pl.DataFrame

    @classmethod
    def clean(cls, games: int, leagues: int, teams: int, seed: int) -> "Feed":
        """Random pairings within each league, each game sent once and on time."""
        rng = np.random.default_rng(seed)
        number, league = np.divmod(np.arange(games), leagues)
        home = rng.integers(teams, size=games)
        away = (home + rng.integers(1, teams, size=games)) % teams
        strength = rng.normal(0, 4, (leagues, teams))
        edge = strength[league, home] - strength[league, away]
        table = pl.DataFrame({"league": league, "number": number, "home": home, "away": away})
        table = table.select(
            league=pl.format("league-{}", "league"),
            game_id=pl.format("game-{}", "number"),
            played_at=(FIRST_GAME_MS + GAME_GAP_MS * pl.col("number")).cast(pl.Datetime("ms")),
            home=pl.format("team-{}", "home"),
            away=pl.format("team-{}", "away"),
            home_score=rng.poisson(70 + edge),
            away_score=rng.poisson(70 - edge),
            status=pl.lit("final"),
            revision=0,
        )
        return cls(leagues, table, table)

    @classmethod
    def of_lineups(cls, games: int, leagues: int, players: int, seed: int) -> "Feed":
        """As `clean`, but five against five."""
        seats, margins = lineups(games, players, 5, seed)
        names = pl.Series([f"player-{number}" for number in range(players)])
        home, away = (
            names.gather(side.reshape(-1)).reshape((games, 5))
            for side in np.split(seats, 2, axis=1)
        )
        table = cls.clean(games, leagues, players, seed).games
        table = table.with_columns(home=home, away=away, home_score=70 + margins, away_score=70)
        return cls(leagues, table, table)

    def accented(self) -> "Feed":
        """The same games, with an accent in every team's name."""
        table = self.games.with_columns(pl.col("home", "away").str.replace("team", "équipe"))
        return replace(self, games=table, records=table)

    def disordered(self, seed: int, *, whole_history: bool = False) -> "Feed":
        """The same games, with 10% late, 5% repeated and 1% first sent with the scores swapped.

        Each delay is up to 1,000 of the league's games. With `whole_history`, a late game may
        instead arrive at any time up to the end of the feed.
        """
        rng = np.random.default_rng([seed, 1])
        count = len(self.games)
        place = np.arange(count)
        late = rng.random(count) < 0.1
        # Given a numpy array, `pl.when` would take each of its items for a condition of its own.
        repeated, corrected = (pl.Series(rng.random(count) < share) for share in (0.05, 0.01))

        def delay(reach: np.ndarray | int = 1_000 * self.leagues) -> np.ndarray:
            return rng.random(count) * reach

        arrival = place + late * (delay(count - place) if whole_history else delay())
        first = self.games.with_columns(
            home_score=pl.when(corrected).then("away_score").otherwise("home_score"),
            away_score=pl.when(corrected).then("home_score").otherwise("away_score"),
        )
        sendings = [
            first.with_columns(arrival=arrival),
            first.with_columns(arrival=arrival + delay()).filter(repeated),
            self.games.with_columns(arrival=arrival + delay(), revision=1).filter(corrected),
        ]
        return replace(self, records=pl.concat(sendings).sort("arrival").drop("arrival"))


def lineups(games: int, players: int, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A row of different players for each game, the home side first, and the margins, never 0."""
    rng = np.random.default_rng([seed, 3])
    steps = rng.integers(1, players // (2 * size), (games, 2 * size))
    seats = rng.permuted(
        (rng.integers(players, size=(games, 1)) + steps.cumsum(axis=1)) % players, axis=1
    )
    strength = rng.normal(0, 4, players)[seats]
    lead = (
        strength[:, :size].mean(axis=1) - strength[:, size:].mean(axis=1) + rng.normal(0, 6, games)
    )
    return seats, (np.sign(lead) * np.ceil(np.abs(lead))).astype(int)


def as_text(records: pl.DataFrame) -> pl.DataFrame:
    """Return the records with `played_at` in RFC 3339."""
    return records.with_columns(pl.col("played_at").dt.strftime("%Y-%m-%dT%H:%M:%SZ"))


def encode(records: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """Yield each record's key and JSON, with é escaped as Python's json module writes it."""
    for part in records.iter_slices(SLICE):
        values = as_text(part).write_ndjson().replace("é", r"\u00e9").splitlines()
        yield from zip(part["league"].to_list(), values, strict=True)


def produce(
    kafka: Kafka,
    topic: str,
    records: pl.DataFrame,
    first: Sequence[dict] = (),
    settings: Mapping | None = None,
) -> None:
    """Send one event a record, keyed by league and not compressed, and wait until all are held.

    The events in `first` go before the records, and `settings` are the producer's.
    """
    before = sum(kafka.end_offsets(topic).values()) + len(first)
    usual = {
        "partitioner": "murmur2_random",
        "linger.ms": 50,
        "queue.buffering.max.messages": SLICE + len(first),
    }
    producer = kafka.producer(usual | dict(settings or {}))
    for event in first:
        producer.produce(topic, json.dumps(event), event["league"])
    for part in records.iter_slices(SLICE):
        for key, value in encode(part):
            producer.produce(topic, value, key)
        producer.flush()
    if (held := sum(kafka.end_offsets(topic).values()) - before) != len(records):
        raise RuntimeError(f"{topic} took {held:,} of {len(records):,} records.")


def plain_elo(games: pl.DataFrame, first: Mapping[str, int] | None = None) -> Ratings:
    """Rate the games by the textbook loop; or only each league's `first` so many."""
    if first is not None:
        limit = pl.col("league").replace_strict(first, default=0)
        games = games.filter(pl.int_range(pl.len()).over("league") < limit)
    result = ((pl.col("home_score") - pl.col("away_score")).sign() + 1) / 2
    ratings = {}
    for (league,), played in games.group_by("league"):
        elo: dict[str, float] = {}
        for home, away, outcome in played.select("home", "away", result).iter_rows():
            home_elo, away_elo = elo.get(home, 1500.0), elo.get(away, 1500.0)
            gain = 32 * (outcome - 1 / (1 + 10 ** ((away_elo - home_elo) / 400)))
            elo[home], elo[away] = home_elo + gain, away_elo - gain
        ratings |= {(league, team): rating for team, rating in elo.items()}
    return ratings
