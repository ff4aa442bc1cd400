import pytest

from pyqboost.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns its output or, if it fails, its message."""
    monkeypatch.chdir(tmp_path)

    def command(line, fails=False):
        status = main(line.split())
        output, errors = capsys.readouterr()
        assert status == fails, errors
        return errors if fails else output

    return command
