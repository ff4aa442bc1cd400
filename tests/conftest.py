import os
import signal

import pytest
from hypothesis import HealthCheck, settings

# scikit-learn skips its array API check without this, and SciPy reads it on import.
os.environ.setdefault("SCIPY_ARRAY_API", "1")

import pyqboost
from pyqboost import _julia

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
