import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))


def pytest_addoption(parser):
    parser.addoption("--prefix", required=True, type=Path, help="where libqboost is installed")


@pytest.fixture(scope="session")
def prefix(request):
    return request.config.getoption("--prefix")
