"""Fixtures that every test may use. The servers behind them are in `tests.servers`."""

import http.server
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.servers import Embedded, Kafka, Process, Redis, Stack

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


def pytest_sessionstart(session):
    """Compile the usual kernels once, on two cores. Each worker and server would do it again."""
    programs = [
        "from rankwire_services.runtime.warm_up import warm_up; warm_up()",
        "import rankwire, rankwire.wire.scanner as scanner; scanner.load()\n"
        "rankwire.elo([1], [2], result=[1]); rankwire.rate('examples/season.csv').backtest()",
    ]
    if session.config.getoption("numprocesses", None):
        for each in [subprocess.Popen([sys.executable, "-c", code], cwd=ROOT) for code in programs]:
            each.wait()


@pytest.fixture(scope="session")
def data():
    """The folder of real results, which are read in place and never committed."""
    folder = Path(os.environ.get("RANKWIRE_DATA") or ROOT.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.skip(f"No real results at {folder}. Set RANKWIRE_DATA to their folder.")
    return folder.resolve()


@pytest.fixture(scope="session")
def chromium():
    """The path of a Chromium. The headless shell opens a page for under half the CPU."""
    names = ["chromium-headless-shell", "chromium", "chromium-browser"]
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip("No chromium on the PATH.")


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """A broker that all tests share. A test that stops it must start it again."""
    broker = Kafka(tmp_path_factory.mktemp("kafka")).start()
    yield broker
    broker.kill()


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    """A Redis that all tests share. A test that wipes or reconfigures Redis starts its own."""
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def stack(tmp_path, kafka, redis_server):
    """A prefix of the test's own on the shared servers, with no service started."""
    with Stack(tmp_path / "stack", kafka, redis_server) as stack:
        yield stack


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """One running `rankwire up` that all tests share, each with league names of its own."""
    with Embedded(tmp_path_factory.mktemp("embedded") / "data") as server:
        yield server


@pytest.fixture
def site():
    """A web server that gives each of `replies` once, and then `body`.

    That may be a function from the request to a status, headers and a body.
    """

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.times.append(time.monotonic())
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            usual = server.body(self) if callable(server.body) else (200, {}, server.body)
            status, headers, body = server.replies.pop(0) if server.replies else usual
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.times, server.body = [], [], b""
        server.url = f"http://127.0.0.1:{server.server_port}/scores"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        for fixture in getattr(item, "funcargs", {}).values():
            for process in fixture.services if isinstance(fixture, Stack) else [fixture]:
                if isinstance(process, Process) and process.log.exists():
                    lines = 5 if isinstance(process, Kafka) else 60
                    report.sections.append((f"Log {process.log}", process.tail(lines)))
    return _without_skips_in_ci(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skips_in_ci((yield))


def _without_skips_in_ci(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI must run every test. {report.longrepr[2]}"
    return report
