"""A progress bar on standard error, for a terminal and for work that takes a while."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_QUIET_SECONDS = 0.5
_REFRESH_SECONDS = 0.1


@dataclass
class Bar:
    description: str
    total: int | None
    done: int = 0

    def describe(self, description: str) -> None:
        self.description = description


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Bar]:
    """Show the bar as it changes. With no `total`, it only shows that work goes on."""
    bar, finished = Bar(description, total), threading.Event()
    painter = threading.Thread(target=_paint, args=(bar, finished), daemon=True)
    if sys.stderr.isatty():
        painter.start()
    try:
        yield bar
    finally:
        finished.set()
        if painter.is_alive():
            painter.join()


def _paint(bar: Bar, finished: threading.Event) -> None:
    if finished.wait(_QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    from rankwire_services.cli.output import printable

    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as shown:
        task = shown.add_task(printable(bar.description), total=bar.total)
        while not finished.wait(_REFRESH_SECONDS):
            shown.update(task, description=printable(bar.description), completed=bar.done)
