"""Programs that Rankwire needs but PyPI does not carry, installed from conda-forge."""

import asyncio
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def program(name: str, *packages: str) -> Path:
    """Return the program from the PATH or, failing that, as `installed` does."""
    found = shutil.which(name)
    return Path(found) if found else installed(name, *packages)


def installed(name: str, *packages: str) -> Path:
    """Return conda-forge's build of the program, from the user's cache.

    `packages` are conda match specs, by default the program's name. The first call blocks
    while they download; callers in other processes wait for it. Raises RuntimeError if the
    program cannot be installed.
    """
    packages = packages or (name,)
    prefix = user_cache_path("rankwire") / "conda" / re.sub(r"[^\w.]+", "-", " ".join(packages))
    # Written last, so that an interrupted install is never taken for a whole one.
    complete = prefix / ".complete"
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not complete.exists():
                print(f"Installing {name} from conda-forge into {prefix}.", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                # On a thread of its own, as the caller may be inside an event loop.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(asyncio.run, _install(packages, prefix)).result()
                complete.touch()
    except Exception as error:  # Rattler's errors share no narrower base.
        raise RuntimeError(
            f"Could not install {name} from conda-forge: {str(error).strip()}\n"
            f"Check the network, or install {name} yourself and put it on the PATH."
        ) from error
    path = prefix / "bin" / name
    if not path.exists():
        raise RuntimeError(f"conda-forge's {', '.join(packages)} holds no program named {name}.")
    return path


async def _install(packages: tuple[str, ...], prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)
