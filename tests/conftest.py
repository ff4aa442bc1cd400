import os

import pytest
from hypothesis import HealthCheck, settings

# scikit-learn skips its array API check without this, and SciPy reads it on import.
os.environ.setdefault("SCIPY_ARRAY_API", "1")

import pyqboost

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
