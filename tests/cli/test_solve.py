import json
from pathlib import Path

import pytest

PENTAGON = "5 5\n1 2 1\n2 3 1\n3 4 1\n4 5 1\n5 1 1\n"


@pytest.mark.parametrize("solver", ["anneal", "tabu", "quantum", "exact"])
def test_the_state_has_the_printed_objective(run, solver):
    Path("ring").write_text(PENTAGON)
    found = json.loads(run(f"solve ring --format gset --solver {solver} --json"))
    cut = sum(found["state"][i] != found["state"][i - 1] for i in range(5))
    assert (cut, found["objective"], found["proven"]) == (4, 4, solver == "exact")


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
