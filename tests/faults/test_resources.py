"""Commands under caps on memory, time and disk, and commands that are stopped."""

import gc
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from customers import customers

from pyqboost import BinarySparseCoder, QBoostClassifier

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
DETECTOR = Path(__file__).parents[1] / "fixtures/detector-2.json"
FIT = ["fit", "data.csv", "--target", "left", "-o", "out", "--max-learners", "4"]


def capped(arguments, folder, disk=2**30):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        resource.setrlimit(resource.RLIMIT_FSIZE, (disk, disk))

    settings = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=settings, preexec_fn=cap, capture_output=True, text=True
    )


DENSE = "".join(f"{i} {j} 1\n" for i in range(90) for j in range(i))


@pytest.mark.parametrize(
    ("content", "command", "cause"),
    [
        ("1000000000 1\n1 2 1\n", ["solve", "file", "--format", "gset"], "limit"),
        ("p qubo 0 1000000000 1 0\n0 0 1\n", ["solve", "file"], "limit"),
        ("5 1000000000000\n1 1 1\n", ["solve", "file", "--format", "biqmac"], "terms"),
        (DENSE, ["solve", "file", "--format", "ising", "--solver", "exact"], "width"),
        (DENSE, ["solve", "file", "--format", "ising", "--reads", "2000000000"], "allocate|memory"),
        ("P5 100000 100000 255 ", ["detect", DETECTOR, "file"], "pixels"),
        (
            "x,y\n" + "".join(f"1,c{k}\n" for k in range(2000)),
            ["fit", "file", "--target", "y", "-o", "m"],
            "1000",
        ),
    ],
    ids=["gset", "qbsolv", "terms", "treewidth", "reads", "pixels", "classes"],
)
def test_refusals_are_quick_and_clear(tmp_path, content, command, cause):
    (tmp_path / "file").write_text(content)
    done = capped(["-m", "pyqboost", *command], tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert any(word in done.stderr for word in cause.split("|")), done.stderr


def test_too_many_classes_for_the_rows():
    labels = np.arange(2_100_000) % 1000
    with pytest.raises(ValueError, match="1000 classes times 2,100,000 rows"):
        QBoostClassifier().fit(labels[:, None], labels)


@pytest.fixture
def folder(tmp_path):
    X, y = customers()
    X.assign(left=y).to_csv(tmp_path / "data.csv", index=False)
    QBoostClassifier(4).fit(X, y).save(tmp_path / "model")
    (tmp_path / "out").write_text("precious")
    return tmp_path


def untouched(folder):
    names = sorted(path.name for path in folder.iterdir())
    return names == ["data.csv", "model", "out"] and (folder / "out").read_text() == "precious"


@pytest.mark.parametrize(
    "command",
    [
        FIT,
        ["predict", "model", "data.csv", "-o", "out"],
        ["export", "model", "--format", "c", "-o", "out"],
        ["evaluate", "model", "data.csv", "--target", "left", "--report", "out"],
    ],
    ids=lambda command: command[0],
)
def test_a_full_disk(folder, command):
    done = capped(["-m", "pyqboost", *command], folder, disk=300)
    assert done.returncode == 1 and "out: File too large" in done.stderr and untouched(folder)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_mid_write(folder, stop):
    killing = f"os.fsync = lambda _: os.kill(os.getpid(), {stop:d})"
    program = f"import os, pyqboost.cli; {killing}; exit(pyqboost.cli.main())"
    done = capped(["-c", program, "predict", "model", "data.csv", "-o", "out"], folder)
    if stop == signal.SIGKILL:
        next(folder.glob(".out.*.part")).unlink()
    assert (
        done.returncode in (128 + stop, -signal.SIGKILL) and not done.stderr and untouched(folder)
    )


def test_a_long_loop_of_fits_leaks_nothing():
    X, y = customers(300)

    def resident(rounds):
        for seed in range(rounds):
            QBoostClassifier(4, n_jobs=2, random_state=seed).fit(X, y).predict(X)
            BinarySparseCoder(dictionary=np.eye(9), penalty=0.1).fit_transform(np.ones((99, 9)))
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    before = resident(30)
    assert resident(300) - before < 2**21
