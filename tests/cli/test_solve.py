import _thread
import json
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy import io, sparse

from pyqboost.cli import main

PENTAGON = "5 5\n1 2 1\n2 3 1\n3 4 1\n4 5 1\n5 1 1\n"


@pytest.mark.parametrize("solver", ["auto", "anneal", "tabu", "quantum", "exact"])
def test_the_state_has_the_printed_objective(run, solver):
    Path("ring").write_text(PENTAGON)
    found = json.loads(run(f"solve ring --format gset --solver {solver} --json"))
    cut = sum(found["state"][i] != found["state"][i - 1] for i in range(5))
    assert (cut, found["objective"], found["proven"]) == (4, 4, solver in ("auto", "exact"))


def test_targets_are_in_the_files_own_terms(run):
    Path("ring").write_text(PENTAGON)
    assert "maximum: 4 (" in run("solve ring --format gset --target 4 --sweeps 1000000000000")


def test_maximizing_a_format_that_minimises(run):
    Path("small").write_text("p qubo 0 2 2 0\n0 0 3\n1 1 -2\n")
    assert "minimum: -2 " in run("solve small")
    assert "maximum: 3 " in run("solve small --maximize")


def test_choosing_among_problems_and_options(run):
    Path("two").write_text("2\n1 1\n1 1 5\n2 1\n1 2 4\n")
    assert run("solve two").count("maximum") == 2
    assert "maximum: 8 " in run("solve two --problem 2 --time-limit 0.01")
    assert "1 to 2" in run("solve two --problem 3", fails=True)
    assert "--sweeps" in run("solve two --solver tabu --sweeps 5", fails=True)
    Path("ring").write_text(PENTAGON)
    assert "--format" in run("solve ring", fails=True)


@pytest.mark.parametrize("name", ["mtx", "npy", "npz"])
def test_the_default_solver_proves_a_matrix_file(run, name):
    matrix = np.array([[-1.0, 3], [0, -2]])
    io.mmwrite("m.mtx", sparse.coo_array(matrix))
    np.save("m.npy", matrix)
    sparse.save_npz("m.npz", sparse.csr_array(matrix))
    assert "minimum: -2 (proven;" in run(f"solve m.{name} --format {name} --effort 1")


@pytest.mark.parametrize("solver", ["auto", "anneal", "tabu"])
def test_ctrl_c_prints_the_best_state_so_far(tmp_path, capsys, solver):
    matrix = np.random.default_rng(0).normal(size=(200, 200))
    np.save(path := tmp_path / "m.npy", matrix)
    arguments = ["solve", str(path), "--solver", solver, "--json", "--time-limit"]
    assert main([*arguments, "0"]) == 0  # so that the interrupt meets no import
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    assert main([*arguments, "600"]) == 130
    timer.join()
    found = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert found["interrupted"] and found["objective"] < -500
    assert found["objective"] == pytest.approx(found["state"] @ matrix @ found["state"])
