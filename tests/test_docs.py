"""The manual's examples run as they stand, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers.stack import RANKWIRE, Service, environment

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def servers(request, page):
    """The settings of a running Rankwire: on Kafka if the page speaks to it, else embedded."""
    if not any("RANKWIRE_KAFKA" in code for _, code in examples(page)):
        yield {"url": request.getfixturevalue("embedded").url}
        return
    stack = request.getfixturevalue("stack")
    stack.prefix = "rankwire"
    with Service(["up"], stack.directory / "up.log", stack.environment) as up:
        yield {"url": up.url, **stack.kafka.environment, **stack.redis.environment}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, servers, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run_examples(page, servers, tmp_path)


def run_examples(page, servers, folder):
    path = f"{RANKWIRE.parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in examples(page):
        done = subprocess.run(
            [*INTERPRETERS[language], code],
            cwd=folder,
            env=environment(PATH=path, **servers),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
