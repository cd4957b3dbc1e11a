"""`rankwire token`, and the token that `rankwire up` draws for itself."""

import os
import secrets
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rankwire.errors import RankwireError
from rankwire_services.cli.output import tell

_FILE = "token"
_SAFE_LENGTH = 16
"""A shorter secret may be found by trying them all."""

DataOption = Annotated[
    Path | None, Option(metavar="DIR", help="Where embedded data is kept. [default: your own]")
]


def token(
    league: Annotated[
        str, Argument(metavar="LEAGUE", help="A league's id, or a pattern such as 'title-*'.")
    ],
    days: Annotated[float, Option(help="How long it lasts.")] = 365,
    teams: Annotated[bool, Option("--teams", help="Also allow team events.")] = False,
    data: DataOption = None,
) -> None:
    """Print a token that can read a league and send it games, and nothing else.

    It is signed with RANKWIRE_TOKEN, or else with the token that `up --host` keeps with its data.
    Changing that revokes them all.
    """
    from rankwire_services import tokens

    grant = tokens.grant_for(league, days, teams=teams)
    secret = os.environ.get("RANKWIRE_TOKEN", "").strip() or _kept(data or data_folder())
    if not secret:
        raise RankwireError("Set RANKWIRE_TOKEN to the gateway's own, which signs league tokens.")
    if len(secret) < _SAFE_LENGTH:
        tell("RANKWIRE_TOKEN is short enough to be guessed from a league token. Use a longer one.")
    print(tokens.sign(grant, secret))


def data_folder(name: str = "data") -> Path:
    from platformdirs import user_data_path

    return user_data_path("rankwire") / name


def drawn_token(folder: Path) -> tuple[str, Path]:
    """The token that is kept in this folder, and its file. The first call draws it."""
    path, secret = folder / _FILE, _kept(folder) or secrets.token_urlsafe(32)
    try:
        # Only its owner can read a temporary file, and a crash leaves no half of a token in place.
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
            print(secret, file=file, flush=True)
            os.fsync(file.fileno())
        Path(file.name).replace(path)
    except OSError as error:
        raise RankwireError(f"Cannot keep a token in {folder}: {error.strerror}.") from None
    return secret, path


def _kept(folder: Path) -> str:
    try:
        return (folder / _FILE).read_text(errors="replace").strip()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise RankwireError(f"Cannot read the token in {folder}: {error.strerror}.") from None
