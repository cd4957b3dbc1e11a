"""`rankwire rate`: a ranking straight from files."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Option

from rankwire.errors import RankwireError
from rankwire_services.cli.inputs import Inputs, reads_files
from rankwire_services.cli.options import (
    BeforeOption,
    Format,
    FormatOption,
    MethodOption,
    PlotOption,
    TeamsOption,
    TopOption,
)

DryRunOption = Annotated[
    bool, Option("--dry-run", help="Only show how the files are read, and their first events.")
]
_PREVIEWED = 5


@reads_files
def rate(
    inputs: Inputs,
    method: MethodOption = None,
    before: BeforeOption = None,
    form: FormatOption = Format.table,
    top: TopOption = 25,
    plot: PlotOption = None,
    teams_shown: TeamsOption = None,
    dry_run: DryRunOption = False,
) -> None:
    """Rank the teams in files of games, with no server."""
    if teams_shown and not plot:
        raise RankwireError("--team goes with --plot.")
    if dry_run:
        preview(inputs)
        return
    with without_collecting():
        from rankwire.columns.times import parse_time
        from rankwire.ratings.ranking import unsorted
        from rankwire_services.cli.output import print_ranking

        time = None if before is None else parse_time(before)
        league = inputs.load()
        ranking = unsorted(league, method, time).sorted(top if form == Format.table else None)
        print_ranking(ranking.document(), form)
    if plot:
        from rankwire.forecasts.plots import plot_ratings

        plot_ratings(league, teams_shown or (), plot, method, time)


@contextmanager
def without_collecting() -> Iterator[None]:
    """Searching numba's and polars' objects for garbage, then and at exit, only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def preview(inputs: Inputs) -> None:
    """Print the first events of each file."""
    import numpy as np

    from rankwire.league.games import Batch
    from rankwire.wire.encoding import encode
    from rankwire_services.cli.output import printable

    reading = inputs.read()
    for batch in reading.batches:
        games = batch.games.take(np.arange(min(_PREVIEWED, len(batch.games))))
        first = Batch(games, batch.directives[:_PREVIEWED])
        for event in encode(inputs.league or reading.league or "league", first):
            print(printable(event.decode()))
