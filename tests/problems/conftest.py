import pytest

from pyqboost.problems import read_problems


@pytest.fixture
def read(tmp_path):
    def reading(content, format=None, name="problem"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_problems(tmp_path / name, format)

    return reading
