import dimod
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import seeds
from scipy.spatial import Delaunay

from pyqboost import _core
from pyqboost.samplers import TreeDecompositionSolver
from pyqboost.samplers.planar import PlanarGraphSolver


def glass(edges, random, ties):
    values = random.normal(size=len(edges))
    return dimod.BQM(
        {}, dict(zip(edges, np.sign(values) if ties else values, strict=True)), 1, "SPIN"
    )


def lowest(model):
    return TreeDecompositionSolver().sample(model).first.energy


@settings(max_examples=200)
@given(seeds, st.integers(1, 16), st.sampled_from([0.15, 0.3, 1]), st.sampled_from([2, 5, 1000]))
def test_matchings_weigh_what_networkx_finds(seed, pairs, density, heaviest):
    graph = nx.gnp_random_graph(2 * pairs, density, seed)
    ends = np.array(graph.edges, int).reshape(-1, 2)
    weights = np.random.default_rng(seed).integers(heaviest, size=len(ends))
    graph.add_weighted_edges_from(np.c_[ends, weights].tolist())
    best = nx.min_weight_matching(graph)
    if len(best) < pairs:
        with pytest.raises(ValueError, match="no perfect matching"):
            _core.perfect_matching(len(graph), ends, weights)
        return
    matched = _core.perfect_matching(len(graph), ends, weights)
    assert sorted(ends[matched].ravel()) == list(graph)
    assert weights[matched].sum() == sum(graph.edges[edge]["weight"] for edge in best)


@settings(max_examples=150)
@given(seeds, st.integers(3, 120), st.sampled_from([0.3, 0.6, 1]), st.booleans(), st.booleans())
def test_ground_states_of_graphs_with_bridges_holes_and_islands(seed, size, kept, ties, drawn):
    random = np.random.default_rng(seed)
    points = random.random((size, 2))
    graph = nx.empty_graph(size)
    for triangle in Delaunay(points).simplices.tolist():
        nx.add_cycle(graph, triangle)
    model = glass([edge for edge in graph.edges if random.random() < kept], random, ties)
    model.add_linear_from((v, 0) for v in graph)
    model.change_vartype(random.choice(["SPIN", "BINARY"]))
    found = PlanarGraphSolver().sample(model, dict(enumerate(points)) if drawn else None)
    assert found.first.energy == pytest.approx(lowest(model), abs=1e-9)
    assert found.first.energy == pytest.approx(model.energy(found.first.sample))


@pytest.mark.parametrize("ties", [False, True])
def test_a_long_strip(ties):
    grid = nx.grid_2d_graph(12, 400)
    model = glass(list(grid.edges), np.random.default_rng(0), ties)
    found = PlanarGraphSolver().sample(model, {v: v for v in grid})
    assert found.first.energy == pytest.approx(lowest(model), rel=1e-13)


def test_a_huge_coupling_erases_no_other():
    model = glass(list(nx.grid_2d_graph(8, 8).edges), np.random.default_rng(0), False)
    expected = lowest(model)
    model.add_quadratic((0, 0), (-1, -1), 1e12)
    state = PlanarGraphSolver().sample(model).first.sample
    model.remove_variable((-1, -1))
    assert model.energy(state) == pytest.approx(expected)


def test_a_drawing_with_crossings_does_not_change_the_answer():
    random, grid = np.random.default_rng(0), nx.grid_2d_graph(6, 6)
    model = glass(list(grid.edges), random, False)
    for pos in ({v: random.random(2) for v in grid}, dict.fromkeys(grid, (0, 0))):
        assert PlanarGraphSolver().sample(model, pos).first.energy == pytest.approx(lowest(model))
    with pytest.raises(ValueError, match=r"pos must give each variable .*\(0, 1\)"):
        PlanarGraphSolver().sample(model, {(0, 0): (0, 0)})


def test_fields_are_solved_on_the_border_and_refused_throughout():
    random, grid = np.random.default_rng(0), nx.grid_2d_graph(6, 6)
    model = glass(list(grid.edges), random, False)
    model.add_linear_from((v, random.normal()) for v in grid if grid.degree(v) < 4)
    found = PlanarGraphSolver().sample(model, {v: v for v in grid})
    assert found.first.energy == pytest.approx(lowest(model))
    model.add_linear((2, 2), 1e-30)
    with pytest.raises(NotImplementedError, match="linear biases"):
        PlanarGraphSolver().sample(model)


@pytest.mark.parametrize("graph", [nx.complete_graph(9), nx.complete_bipartite_graph(3, 3)])
def test_a_graph_that_is_not_planar_is_refused(graph):
    with pytest.raises(ValueError, match="not planar"):
        PlanarGraphSolver().sample_ising(
            {}, dict.fromkeys(graph.edges, 1), pos=nx.circular_layout(graph)
        )


@pytest.mark.parametrize(("h", "J", "energy"), [({}, {}, 0), ({0: 2}, {}, -2), ({}, {"ab": 3}, -3)])
def test_the_smallest_models(h, J, energy):
    assert PlanarGraphSolver().sample_ising(h, J).first.energy == energy
