"""`rankwire presets`: the ready-made settings."""

from itertools import starmap
from textwrap import TextWrapper
from typing import Annotated

from typer import Argument, Option

from rankwire_services.cli.options import Format


def presets(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Show only this one.")] = None,
    form: Annotated[Format, Option("--format", help="How to print them.")] = Format.table,
) -> None:
    """Show each preset's settings, and where they come from."""
    import msgspec

    from rankwire import settings
    from rankwire_services.cli.output import print_csv, print_json

    settings.resolve(name)
    chosen = {each: preset for each, preset in settings.presets().items() if name in (None, each)}
    if form == Format.json:
        return print_json(msgspec.to_builtins(chosen))
    rows = [
        {"preset": each, "about": preset.about, "source": preset.source}
        | {"settings": " ".join(starmap(_assignment, settings.flatten(preset.settings).items()))}
        for each, preset in chosen.items()
    ]
    if form == Format.csv:
        return print_csv(rows)
    wrap = TextWrapper(80, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False).fill
    for row in rows:
        print(f"{row['preset']}: {row['about']}\n{wrap(row['source'])}\n{wrap(row['settings'])}\n")
    return None


def _assignment(setting: str, value: object) -> str:
    """As --set takes it."""
    return f"{setting}={','.join(map(str, value)) if isinstance(value, list) else value}".lower()
