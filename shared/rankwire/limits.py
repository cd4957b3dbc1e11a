"""The stated limits. Input past one is refused with a reason that names it."""

MAX_SCORE = 1_000_000
MAX_NAME_BYTES = 256
"""A game id, team id, team name, group or stage, in UTF-8."""
MAX_PLAYERS = 100
"""In one line-up."""
MAX_SIDES = 5000
"""In one game."""
MAX_CONTEST_BYTES = 500_000
"""The ids of all the players in one game, as JSON. It keeps the game within one record."""
MAX_GAME_WEIGHT = 100
MAX_ALIASES = 500
"""In one team event."""
MAX_FUTURE_HOURS = 48
"""How far a final game may be dated after its record. Further is a typo."""
MAX_RECORD_BYTES = 1_000_000
"""A record that Rankwire writes. It leaves room for headers under Kafka's default limit."""
MAX_READ_BYTES = 128 << 20
"""A record that Rankwire reads, once it is unpacked."""
MAX_LISTED_REJECTS = 1000
"""Of one record or request. Further rejected events share dead letters, and are only counted."""
MAX_DEPTH = 200
"""Nesting within one event, in fields that Rankwire ignores."""
MAX_ELEMENTS = 1 << 20
"""Events in one array or request, and values in one event."""
MAX_GAMES = 200_000_000
MAX_TEAMS = 50_000_000
MAX_LEAGUES = 100_000
"""In one shard. A deleted league counts, because the time of its deletion is kept."""
