"""Programs come from the PATH, or else from conda-forge."""

import subprocess

import pytest

from rankwire_services.runtime import conda


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(conda, "user_cache_path", lambda name: tmp_path / name)


def test_a_program_on_the_path_is_used_as_it_is(tmp_path):
    (tmp_path / "redis-server").touch(0o755)
    assert conda.program("redis-server") == tmp_path / "redis-server"
    assert not (tmp_path / "rankwire").exists()


def test_a_missing_program_is_installed_once(monkeypatch):
    path = conda.program("redis-server")
    assert subprocess.check_output([path, "--version"]).startswith(b"Redis server")
    monkeypatch.delattr(conda, "_install")
    assert conda.program("redis-server") == path


def test_a_failed_install_says_what_to_do_and_is_tried_again():
    for _ in range(2):
        with pytest.raises(RuntimeError, match="install redis-server yourself"):
            conda.program("redis-server", "redis-server 99.*")
