"""Tests that run the last release itself, taken from this repository's history.

They are not part of `make test`. `make test ARGS=tests/release` runs them.
"""

import subprocess
from pathlib import Path

import pytest

RELEASED = "d9b6ceb"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A folder with the release's files."""
    folder, root = tmp_path_factory.mktemp("released"), Path(__file__).parents[2]
    archive = subprocess.check_output(["git", "archive", RELEASED], cwd=root)
    subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def old_code(released):
    """The setting that makes a command run the release's code."""
    return {"PYTHONPATH": f"{released}/shared:{released}/services"}
