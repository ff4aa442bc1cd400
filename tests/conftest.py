import os
import shutil
import signal
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, settings

# scikit-learn skips its array API check without this, and SciPy reads it on import.
os.environ.setdefault("SCIPY_ARRAY_API", "1")

import pyqboost
from pyqboost import _julia
from pyqboost.cli import main

# A background job starts with Ctrl-C ignored, and several tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(params=pyqboost.available_isas())
def isa(request, monkeypatch):
    """Runs the test on each instruction set that this machine has."""
    monkeypatch.setenv("QBOOST_ISA", request.param)
    assert pyqboost.isa() == request.param
    return request.param


def pytest_configure(config):
    """Gets Julia before any worker starts. Only a platform with no build may go without it."""
    config.addinivalue_line("markers", "julia: needs Julia")
    if not hasattr(config, "workerinput"):
        try:
            _julia.find_or_install()
        except _julia.NoBuildError as error:
            os.environ["NO_JULIA"] = f"NO JULIA, SO ITS TESTS DID NOT RUN: {error}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("julia") and "NO_JULIA" in os.environ:
        pytest.skip(os.environ["NO_JULIA"])


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns its output or, if it fails, its message.

    `run.remarks` is the last command's standard error.
    """
    monkeypatch.chdir(tmp_path)

    def command(line, fails=False):
        status = main(line.split())
        output, errors = capsys.readouterr()
        assert status == fails, errors
        command.remarks = errors
        return errors if fails else output

    return command


@pytest.fixture(scope="session")
def postgresql():
    """A connection to a server of our own, which listens only on a socket in its own folder."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not (initdb := next(filter(None, found), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        # The server refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        call = partial(subprocess.run, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        call([initdb, "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C", "-N"])
        control = [Path(initdb).with_name("pg_ctl"), "-D", "data", "-l", "log", "-w"]
        options = "-c listen_addresses= -c fsync=off -c jit=off"
        call([*control, "-o", f"-k {folder} {options}", "start"])
        try:
            with psycopg.connect(
                host=folder, user="test", dbname="postgres", autocommit=True
            ) as own:
                yield own
        finally:
            call([*control, "-m", "immediate", "stop"])
