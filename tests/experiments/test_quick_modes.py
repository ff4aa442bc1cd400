"""Each experiment's quick mode runs, and writes its tables and figures."""

import subprocess
import sys
from pathlib import Path

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


def run(name, folder):
    """The cells of each table row, by its first cell; and the names of the figures."""
    command = [sys.executable, EXPERIMENTS / f"{name}.py", "--quick", "-o", folder]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    rows = [line.strip("| ").split(" | ") for line in printed.splitlines() if line[:1] == "|"]
    return {first: rest for first, *rest in rows}, {path.stem for path in folder.glob("*.png")}


def test_sparse_coding(tmp_path):
    rows, figures = run("sparse_coding", tmp_path)
    assert float(rows["Binary codes, linear SVM"][1]) > 85
    assert float(rows["learned"][1]) < float(rows["imprinted"][1]) / 2
    assert "Simulated D-Wave 2X, with chains" in rows
    assert figures == {"coding-digits", "coding-accuracy", "atoms-imprinted", "atoms-learned"}


def test_cars(tmp_path):
    rows, figures = run("cars", tmp_path)
    assert float(rows["QBoost, run 1"][1]) >= 90
    assert figures == {"cars-detections", "cars-recall"}
