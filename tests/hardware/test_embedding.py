"""The bridge to Julia."""

import _thread
import itertools
import multiprocessing
import os
import select
import subprocess
import sys
import threading

import networkx as nx
import numpy as np
import pytest
from dwave.graphs import chimera_graph
from hypothesis import given
from hypothesis import strategies as st
from joblib import Parallel, delayed
from oracles import matrices

from pyqboost.hardware import bridge, embed, quadratic_assignment

pytestmark = pytest.mark.julia

J = np.random.default_rng(0).normal(size=(32, 32))
J += J.T
GRAPH = chimera_graph(2, coordinates=True)


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)


@pytest.mark.parametrize("method", ["greedy", "anneal", "tabu"])
def test_the_reported_share_is_what_the_edges_keep(method):
    found = embed(J, GRAPH, method, seed=1)
    pairs = list(itertools.combinations(range(32), 2))
    kept = sum(abs(J[i, j]) for i, j in pairs if GRAPH.has_edge(found.qubits[i], found.qubits[j]))
    assert sorted(found.qubits) == sorted(GRAPH)
    assert found.retained == pytest.approx(kept / sum(abs(J[pair]) for pair in pairs))
    assert found == embed(J, GRAPH, method, seed=1)
    assert method == "greedy" or found.retained > 1.02 * embed(J, GRAPH).retained


@given(matrices(5), st.integers(0, 99))
def test_asymmetric_assignment_against_brute_force(flows, seed):
    distances = np.random.default_rng(seed).normal(size=flows.shape)

    def cost(places):
        return (flows * distances[np.ix_(places, places)]).sum()

    found = quadratic_assignment(flows, distances, seed=0)
    lowest = min(map(cost, itertools.permutations(range(len(flows)))))
    assert cost(found.places) == pytest.approx(found.cost) == lowest


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((np.triu(J), GRAPH), "symmetric"),
        ((J * np.nan, GRAPH), "finite"),
        ((J[1:], GRAPH), "square"),
        ((J, nx.path_graph(5)), "32 variables do not fit on 5"),
        ((J, GRAPH, "best"), "method"),
        ((J, GRAPH, "tabu", -1), "time_limit"),
    ],
)
def test_bad_input_names_the_cause(arguments, words):
    with pytest.raises(ValueError, match=words):
        embed(*arguments)


def test_the_child_is_replaced_after_a_death_or_an_interrupt():
    expected = embed(J, GRAPH)
    first = bridge._child.process
    first.kill()
    assert embed(J, GRAPH) == expected
    assert bridge._child.process is not first
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        embed(J, GRAPH, "anneal", time_limit=30)
    assert bridge._child is None
    assert embed(J, GRAPH) == expected


@pytest.mark.parametrize("backend", ["threading", "loky", multiprocessing.get_context("fork")])
def test_joblibs_threads_and_processes(backend):
    expected = [embed(J, GRAPH, "anneal", seed=k) for k in range(4)]
    assert (
        Parallel(2, backend)(delayed(embed)(J, GRAPH, "anneal", seed=k) for k in range(4))
        == expected
    )
    assert embed(J, GRAPH, "anneal", seed=0) == expected[0]


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="needs Linux to watch a grandchild")
@pytest.mark.parametrize("then", ["time.sleep(600)", "embed(J, G, 'tabu', time_limit=600)"])
def test_julia_never_outlives_a_killed_python(then):
    code = f"""if True:
        import threading, time, networkx as nx
        from pyqboost.hardware import bridge, embed
        J, G = [[0, 1], [1, 0]], nx.path_graph(3)
        embed(J, G)
        threading.Timer(0.3, print, [bridge._child.process.pid], {{"flush": True}}).start()
        {then}"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        julia = os.pidfd_open(int(parent.stdout.readline()))
        parent.kill()
    assert select.select([julia], [], [], 60)[0]
    os.close(julia)


def test_only_embedding_needs_julia_and_the_error_says_how_to_get_it(tmp_path):
    code = """if True:
        import sys, networkx as nx, pyqboost
        from pyqboost.hardware import SimulatedChip, embed
        for solver in "tabu", SimulatedChip.dwave_2x():
            model = pyqboost.QBoostClassifier(window=8, solver=solver)
            model.fit([[0], [1]] * 9, [0, 1] * 9).save("m")
        print(pyqboost.load("m").predict([[1]]), {"juliacall", "dwave.cloud"} & set(sys.modules))
        embed([[0]], nx.path_graph(1))"""
    done = python(code, cwd=tmp_path, env={"PATH": "", "PYQBOOST_HOME": str(tmp_path)})
    assert done.stdout == "[1] set()\n"
    assert done.stderr.endswith("-m pyqboost install-julia\n")


def test_a_julia_that_cannot_start_is_quoted(tmp_path):
    (tmp_path / "julia").write_text("#!/bin/sh\necho 'no sysimage' >&2\n")
    (tmp_path / "julia").chmod(0o755)
    code = "import networkx, pyqboost.hardware as h; h.embed([[0]], networkx.path_graph(1))"
    assert "It said:\nno sysimage" in python(code, env={"PATH": str(tmp_path)}).stderr
