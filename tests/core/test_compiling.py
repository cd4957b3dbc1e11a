"""Compiled code is cached, and never outlives the sources that it was made from."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import rankwire

PROGRAM = "import rankwire; print(rankwire.elo(['A'], ['B'], result=[1])['A'])"


def test_a_formula_that_changes_in_another_file_is_compiled_again(tmp_path):
    package = tmp_path / "rankwire"
    shutil.copytree(Path(rankwire.__file__).parent, package, ignore=lambda *_: ["__pycache__"])

    def rating():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return float(subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment))

    assert rating() == 1516
    assert any(package.rglob("*.nbc")), "It is cached."
    formula = "rule.k * multiplier"
    (source,) = (path for path in package.rglob("*.py") if formula in path.read_text())
    source.write_text(source.read_text().replace(formula, f"2 * {formula}"))
    assert rating() == 1532
