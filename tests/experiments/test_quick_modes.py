"""Each experiment's quick mode runs, and writes its tables and figures."""

import subprocess
import sys
from pathlib import Path

import pytest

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


def test_the_square(tmp_path):
    rows, figures = run("square", tmp_path)
    stumps, _, error, _ = rows["QBoost, newton, 4 at most, in 2"]
    assert stumps == "4.0" and float(error) < 1
    assert float(rows["QBoost, newton, in 2"][2]) < 1 and float(rows["QBoost, rules, in 2"][2]) < 1
    assert figures == {"square-regions", "square-dimensions", "label-noise"}


@pytest.mark.julia
def test_embeddings(tmp_path):
    rows, figures = run("embeddings", tmp_path)
    assert float(rows["normal, anneal"][1].split()[0]) >= 1
    assert figures == {"graphs", "embeddings"}


@pytest.mark.julia
def test_more_samples_never_widen_the_chips_gap(tmp_path):
    rows, figures = run("chip_gap", tmp_path)
    gaps = [float(cell.split()[0]) for cell in rows["`paper`, sparse"][1:]]
    assert gaps == sorted(gaps, reverse=True) and gaps[-1] >= 0
    assert figures == {"chip-gap"}


@pytest.mark.julia
def test_cascade_solvers(tmp_path):
    rows, figures = run("cascade_solvers", tmp_path)
    assert float(rows["`newton`, full-graph tabu"][0]) >= 1
    assert "`paper`, simulated chip" in rows
    assert figures == {"cascade-solvers"}


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        pytest.param("optima", "newton, dense exact", marks=pytest.mark.julia),
        ("losses", "all rows, zero-one"),
        pytest.param("mappings", "newton, chained", marks=pytest.mark.julia),
        ("windows", "newton, Q = 8"),
        ("bits", "newton, stump, 2-bit"),
        ("sizes", "4 stumps, LightGBM"),
    ],
)
def test_each_question_compares_models_that_beat_chance(name, setting, tmp_path):
    rows, figures = run(name, tmp_path)
    assert float(rows[setting][1]) < 40
    assert figures == {name}


def test_annealers(tmp_path):
    rows, figures = run("annealers", tmp_path)
    assert float(rows["`newton`, Q = 52"][2].split()[0]) > 0
    assert figures == {"annealers"}
