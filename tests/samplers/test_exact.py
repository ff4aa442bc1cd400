import _thread
import threading

import dimod
import dwave.samplers
import networkx as nx
import numpy as np
import pytest
from dwave.graphs import chimera_graph
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_states, energies_of, matrices, seeds, tolerance
from scipy.special import logsumexp

from pyqboost.problems import Problem
from pyqboost.samplers import (
    BranchAndBoundSolver,
    ExactSolver,
    TabuSampler,
    TreeDecompositionSampler,
    TreeDecompositionSolver,
)


def glass(graph, seed=0, draw="normal"):
    """On the graph with its labels shuffled."""
    random = np.random.default_rng(seed)
    graph = nx.relabel_nodes(
        graph, dict(zip(graph, random.permutation(len(graph)).tolist(), strict=True))
    )
    value = random.normal if draw == "normal" else lambda: random.choice([-1, 1])
    return dimod.BQM({v: value() for v in graph}, {e: value() for e in graph.edges}, 0.5, "SPIN")


@given(matrices(13), st.booleans(), st.integers(1, 300))
def test_the_lowest_states(isa, matrix, spin, count):
    problem = Problem.from_matrix(matrix, vartype="SPIN" if spin else "BINARY")
    found = TreeDecompositionSolver().sample(problem, num_reads=count).record
    lowest = np.sort(energies_of(matrix, all_states(len(matrix), spin)))[:count]
    assert found.energy == pytest.approx(lowest, abs=tolerance(matrix))
    assert len({row.tobytes() for row in found.sample}) == len(found)


@given(matrices(13, 1), st.booleans(), st.sampled_from([0, 1, 500]))
def test_log_z_and_marginals(isa, matrix, spin, beta):
    beta /= np.abs(matrix).max() or 1
    problem = Problem.from_matrix(matrix, matrix.sum(), "SPIN" if spin else "BINARY")
    info = TreeDecompositionSampler().sample(problem, beta=beta).info
    states = all_states(len(matrix), spin)
    logs = -beta * energies_of(matrix, states, matrix.sum())
    assert info["log_partition_function"] == pytest.approx(logsumexp(logs), rel=1e-12, abs=1e-9)
    chances = np.exp(logs - logsumexp(logs))
    assert list(info["variable_marginals"].values()) == pytest.approx(
        chances @ (states > 0), abs=1e-9
    )
    for (i, j), table in info["interaction_marginals"].items():
        for (a, b), chance in table.items():
            assert chance == pytest.approx(
                chances @ ((states[:, i] == a) & (states[:, j] == b)), abs=1e-9
            )


def test_samples_follow_the_marginals_and_log_z_matches_dwave(isa):
    model = glass(chimera_graph(3))
    found = TreeDecompositionSampler().sample(model, beta=0.6, num_reads=20000, seed=0, n_jobs=2)
    peer = dwave.samplers.TreeDecompositionSampler().sample(model, beta=0.6).info
    expected = [peer["variable_marginals"][v] for v in found.variables]
    assert (found.record.sample > 0).mean(axis=0) == pytest.approx(expected, abs=0.016)
    assert found.info["variable_marginals"] == pytest.approx(peer["variable_marginals"])
    assert found.info["log_partition_function"] == pytest.approx(peer["log_partition_function"])


@pytest.mark.parametrize("kind", [TreeDecompositionSolver, BranchAndBoundSolver])
@given(matrix=matrices(10, 2), seed=seeds)
def test_exact_means_double_precision(kind, matrix, seed):
    """Ties are broken by fields that single precision would lose."""
    n = len(matrix)
    matrix = np.sign(np.triu(matrix, 1)) + np.diag(
        np.random.default_rng(seed).normal(size=n) * 1e-11
    )
    found = kind().sample(Problem.from_matrix(matrix, vartype="SPIN")).first.energy
    assert found == pytest.approx(energies_of(matrix, all_states(n, True)).min(), abs=2e-13)


def width_of(graph, seed=0):
    with pytest.raises(ValueError, match="width") as refusal:
        TreeDecompositionSolver().sample(glass(graph, seed), max_memory=0)
    return int(str(refusal.value).split("width ")[1].split()[0])


@pytest.mark.parametrize(
    ("rows", "columns"), [(1, 1), (2, 2), (3, 3), (4, 4), (6, 6), (3, 9), (9, 4), (16, 16)]
)
def test_chimera_gets_its_treewidth_whatever_the_labels(rows, columns):
    assert width_of(chimera_graph(rows, columns)) == 4 * min(rows, columns)


@pytest.mark.parametrize("size", [4, 6])
@pytest.mark.parametrize(
    ("dead_qubits", "dead_couplers"),
    [(0.03, 0), (0.15, 0), (0, 0.1), (0, 0.3), (0.1, 0.15), (0.5, 0)],
)
def test_chimeras_subgraphs_do_no_worse(size, dead_qubits, dead_couplers):
    for seed in range(5):
        random, graph = np.random.default_rng(seed), chimera_graph(size)
        graph.remove_nodes_from([v for v in graph if random.random() < dead_qubits])
        graph.remove_edges_from([e for e in graph.edges if random.random() < dead_couplers])
        assert width_of(graph, seed) <= 4 * size


def test_other_graphs_get_good_orders():
    assert width_of(nx.grid_2d_graph(18, 18)) <= 19
    assert width_of(nx.star_graph(20000)) == 1
    graph = nx.random_regular_graph(3, 100, seed=0)
    assert width_of(graph) <= nx.approximation.treewidth_min_fill_in(graph)[0] + 2


def test_a_given_order_and_threads_agree_with_dwave():
    model = glass(chimera_graph(3))
    expected = dwave.samplers.TreeDecompositionSolver().sample(model, num_reads=5).record.energy
    assert TreeDecompositionSolver().sample(model, num_reads=5).record.energy == pytest.approx(
        np.sort(expected)
    )
    wide = glass(nx.complete_graph(21))
    found = TreeDecompositionSolver().sample(wide, elimination_order=range(21), n_jobs=2)
    assert found.first.energy == pytest.approx(TabuSampler().sample(wide, num_reads=4).first.energy)
    with pytest.raises(ValueError, match="each variable once"):
        TreeDecompositionSolver().sample(wide, elimination_order=[0, 1])


def test_refusals_give_the_size():
    with pytest.raises(ValueError, match=r"width 32 and needs \d+ GiB"):
        TreeDecompositionSolver().sample(glass(chimera_graph(8)))
    with pytest.raises(ValueError, match="width at least"):
        ExactSolver().sample(glass(nx.gnm_random_graph(3000, 15000, seed=0)))
    with pytest.raises(ValueError, match="at most 64 variables, not 65"):
        BranchAndBoundSolver().sample(glass(nx.path_graph(65)))


def test_ctrl_c_stops_dynamic_programming():
    model = glass(chimera_graph(5, 40))
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        TreeDecompositionSolver().sample(model, n_jobs=2)


@pytest.mark.parametrize("draw", ["normal", "signs"])
@pytest.mark.parametrize("seed", range(3))
def test_branch_and_bound_agrees_with_the_tree_on_64_variables(isa, draw, seed):
    model = glass(chimera_graph(2, 4), seed, draw)
    found = BranchAndBoundSolver().sample(model, n_jobs=2)
    assert found.info["proven"]
    assert found.first.energy == pytest.approx(TreeDecompositionSolver().sample(model).first.energy)


def test_branch_and_bound_proves_a_dense_glass_and_skips_ties():
    model = glass(nx.complete_graph(52))
    found = BranchAndBoundSolver().sample(model, max_nodes=1e7)
    assert found.info["proven"]
    assert found.first.energy <= TabuSampler().sample(model, num_reads=20).first.energy + 1e-9
    clique = dict.fromkeys(nx.complete_graph(64).edges, 0.3)
    assert BranchAndBoundSolver().sample_ising({}, clique, max_nodes=1e5).info["proven"]
