"""The installed library, as a foreign caller sees it."""

import itertools
import math
import os
import random
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from qboost_cffi import open_library

N = 7
MATRIX = [random.Random(k).uniform(-1, 1) for k in range(N * N)]


def energy(state):
    return sum(MATRIX[i * N + j] * state[i] * state[j] for i in range(N) for j in range(N))


ENERGIES = sorted(map(energy, itertools.product((0, 1), repeat=N)))


@pytest.fixture
def api(prefix):
    return open_library(prefix)


def solve(ffi, lib, method, **fields):
    handle, options, error = (
        ffi.new("qb_problem **"),
        ffi.new("qb_options *"),
        ffi.new("qb_error *"),
    )
    assert lib.qb_problem_from_dense(lib.QB_BINARY, N, MATRIX, 0, handle, error) == lib.QB_OK
    lib.qb_options_defaults(options, getattr(lib, method))
    options.num_reads = 8
    for name, value in fields.items():
        setattr(options, name, value)
    states, energies = ffi.new("int8_t[]", 8 * N), ffi.new("double[]", 8)
    outcome = ffi.new("qb_outcome *")
    status = lib.qb_solve(handle[0], options, states, energies, outcome, error)
    lib.qb_problem_free(handle[0])
    if status != lib.QB_OK:
        raise RuntimeError(f"{status}: {ffi.string(error.message).decode()}")
    assert energy(states) == pytest.approx(energies[0])
    return list(energies)[: outcome.num_reads], outcome


def test_every_declared_function_is_exported(api, prefix):
    _, lib = api
    names = set(re.findall(r"\b(qb_\w+)\(", (prefix / "include" / "qboost.h").read_text()))
    assert len(names) > 15
    assert all(callable(getattr(lib, name)) for name in names)


def test_structs_have_the_librarys_layout(api):
    ffi, lib = api
    options = ffi.new("qb_options *")
    lib.qb_options_defaults(options, lib.QB_ANNEAL)
    assert (options.size, options.num_steps) == (ffi.sizeof("qb_options"), 1000)
    assert (options.max_nodes, options.read_target) == (math.inf, -math.inf)


@pytest.mark.parametrize(
    "method", ["QB_TABU", "QB_ANNEAL", "QB_PATH_INTEGRAL", "QB_BRANCH", "QB_EXACT", "QB_AUTO"]
)
def test_solvers_reach_brute_force(api, method):
    assert min(solve(*api, method)[0]) == pytest.approx(ENERGIES[0])


def test_lowest_states_and_log_z(api):
    assert solve(*api, "QB_TREE_LOWEST")[0] == pytest.approx(ENERGIES[:8])
    log_z = math.log(sum(math.exp(-2 * e) for e in ENERGIES))
    assert solve(*api, "QB_TREE_SAMPLE", beta=2)[1].log_partition == pytest.approx(log_z)


def test_improvements_reach_a_callback(api):
    ffi, lib = api
    heard = []

    @ffi.callback("int(void *, const int8_t *, double)")
    def listen(_, state, reported):
        heard.append((energy(state), reported))
        return 0

    assert solve(ffi, lib, "QB_AUTO", on_improvement=listen)[1].proven
    assert heard[-1] == pytest.approx((ENERGIES[0], ENERGIES[0]))


def test_errors_and_interrupts_cross_the_boundary(api):
    ffi, lib = api
    with pytest.raises(RuntimeError, match=f"{lib.QB_INVALID}: .*qb_options_defaults"):
        solve(ffi, lib, "QB_TABU", size=4)
    poll = ffi.callback("int(void *)", lambda _: 1)
    with pytest.raises(RuntimeError, match=f"{lib.QB_INTERRUPTED}: interrupted"):
        solve(ffi, lib, "QB_ANNEAL", num_steps=10**15, poll=poll)


def test_pkg_config_builds_the_example(prefix, tmp_path):
    folder = next(prefix.glob("lib*/**/qboost.pc")).parent
    query = ["pkg-config", "--cflags", "--libs", str(folder / "qboost.pc")]
    flags = shlex.split(subprocess.check_output(query, text=True))
    source = Path(__file__).parents[1] / "c_example" / "max_cut.c"
    strict = ["-std=c11", "-pedantic", "-Wall", "-Werror", f"-Wl,-rpath,{folder.parent}"]
    subprocess.check_call(
        [os.environ.get("CC", "cc"), source, *flags, *strict, "-o", tmp_path / "a"]
    )
    assert subprocess.check_output(tmp_path / "a", text=True).endswith("the most is 12\n")
