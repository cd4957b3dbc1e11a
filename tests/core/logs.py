"""Made-up logs of every kind of event, and the ways in which a log may be delivered."""

from hypothesis import strategies as st

from tests.core import feeds
from tests.core.feeds import batch

teams = st.sampled_from("ABCDE")
seasons = st.integers(2022, 2025)


def some(**fields):
    return st.fixed_dictionaries({}, optional=fields)


def _lineups(players, sizes):
    lineups = [players[sum(sizes[:n]) :][:size] for n, size in enumerate(sizes)]
    return [each[0] if len(each) == 1 else each for each in lineups if each]


def _sides(lineups, places, scores, decided_by):
    sides = [{"team": team} for team in lineups]
    for number, side in enumerate(sides):
        if "place" in decided_by:
            side["place"] = places[number]
        if "every score" in decided_by or ("some scores" in decided_by and number % 2 == 0):
            side["score"] = scores[number]
    return {"sides": sides}


def lineups(most):
    sizes = st.lists(st.sampled_from([1, 1, 2, 3]), min_size=2, max_size=most)
    return st.builds(_lineups, st.permutations("ABCDEFG"), sizes)


scores = st.integers(0, 3)
few_numbers = st.lists(scores, min_size=5, max_size=5)
results = some(result=st.sampled_from(["home", "away", "draw"]), neutral=st.booleans())


def two_sides(pairs):
    names = ("home", "away", "home_score", "away_score")
    return st.builds(
        lambda pair, home, away, rest: dict(zip(names, (*pair, home, away), strict=True)) | rest,
        *(pairs, scores, scores, results),
    )


def listed_sides(most):
    decided_by = st.sampled_from(
        ["place", "every score", "place, every score", "place, some scores"]
    )
    return st.builds(_sides, lineups(most), few_numbers, few_numbers, decided_by)


def games_of(sides):
    return st.builds(
        lambda number, day, sides, extra: (
            {n: feeds.game(number, 0, 1, day=day)[n] for n in ("league", "game_id", "played_at")}
            | sides
            | extra
        ),
        st.sampled_from([1, 2, 3, 4, 5, 6, 9, 10, "10", "a", "b", "é"]),
        st.sampled_from([-20_000, 1, 2, 3, 4, 200, 400]),
        sides,
        some(
            revision=st.integers(0, 2),
            status=st.sampled_from(
                ["final", "final", "scheduled", "in_progress", "forfeit", "void"]
            ),
            season=seasons,
            sequence=st.integers(-1, 1),
            stage=st.sampled_from(["regular", "cup", "friendly"]),
            game_weight=st.sampled_from([0.5, 3]),
            fraction_played=st.just(0.5),
        ),
    )


duels = games_of(two_sides(st.lists(teams, min_size=2, max_size=2, unique=True)))
team_games = games_of(two_sides(lineups(2)) | listed_sides(2))
races = games_of(listed_sides(5))
team_events = st.builds(
    lambda name, fields: feeds.team(name, **fields),
    teams,
    some(
        aliases=st.none() | st.lists(teams, max_size=2),
        season=seasons,
        group=st.sampled_from([None, "east", "west"]),
        rating=st.sampled_from([None, 1300.0, 1700.0]),
        name=st.sampled_from([None, "Reds"]),
    ),
)
league_events = st.builds(
    lambda elo, rest: feeds.settings(elo=elo, **rest),
    some(
        k=st.just(20),
        newcomer=st.just(1200),
        home_advantage=st.just(65),
        regress=st.just(0.5),
        regress_to=st.sampled_from(["league", "group", 1505]),
    ),
    some(
        season_start=st.just("01-03"),
        stage_weights=st.just({"cup": 2, "friendly": 0}),
        low_score_wins=st.booleans(),
        methods=st.just(["skill", "elo"]),
    ),
)
voids = st.builds(lambda n, r: feeds.void(n, revision=r), st.integers(1, 6), st.integers(0, 2))


def logs_of(*games):
    kinds = [*games] * (12 // len(games)) + [team_events] * 4 + [league_events] * 2
    kinds += [voids, st.just(feeds.DELETE)]
    events = st.integers(0, len(kinds) - 1).flatmap(kinds.__getitem__)
    return st.integers(1, 30).flatmap(lambda size: st.lists(events, min_size=size, max_size=size))


two_sided_logs = logs_of(duels) | logs_of(duels, team_games)
logs = logs_of(duels) | logs_of(duels, team_games, races)


def deliveries(events, random):
    """The log's events, shuffled and repeated under their own stamps, in batches of any size."""
    offsets = list(range(len(events)))
    offsets += random.choices(offsets, k=len(events) // 3)
    if random.random() < 0.7:
        random.shuffle(offsets)
    while offsets:
        size = random.choice([1, 1, 2, 5, 20])
        part, offsets = sorted(set(offsets[:size])), offsets[size:]
        yield batch([events[offset] for offset in part], part)
