import pickle

import dimod
import dimod.testing
import networkx as nx
import numpy as np
import pytest
from dwave.graphs import chimera_graph, pegasus_graph, zephyr_graph
from oracles import all_states
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer

from pyqboost import QBoostClassifier
from pyqboost.hardware import ChainComposite, LossyEmbeddingComposite, SimulatedChip
from pyqboost.problems import QuboBatch
from pyqboost.samplers import ExactSolver, solve_batch

LOSSY = pytest.param(LossyEmbeddingComposite, marks=pytest.mark.julia)


def dense(n, seed):
    random = np.random.default_rng(seed)
    return dimod.BQM(np.triu(random.normal(size=(n, n))), "SPIN")


def test_the_presets():
    old, new = SimulatedChip.chip_2009(), SimulatedChip.dwave_2x()
    dimod.testing.assert_sampler_api(old)
    dimod.testing.assert_structured_api(old)
    assert (len(old.nodelist), nx.is_connected(old.graph)) == (52, True)
    assert old.nodelist == SimulatedChip.chip_2009().nodelist != SimulatedChip.chip_2009(1).nodelist
    samples = ChainComposite(new, num_reads=2).sample(dense(47, 0), seed=0)
    assert len(samples.info["embedding"]) == 47
    assert (new.num_jobs, new.simulated_seconds) == (1, pytest.approx(1.1))
    with pytest.raises(ValueError, match="no room for 52"):
        ChainComposite(new).sample(dense(52, 0))


def test_temperature_is_in_units_of_the_range():
    chip = SimulatedChip(chimera_graph(1), temperature=0.5, h_range=(-2, 2))
    found = chip.sample_ising({0: 100, 1: -25}, {}, num_reads=40000, seed=0)
    assert found.record.sample.mean(axis=0) == pytest.approx(np.tanh([-4, 1]), abs=0.015)
    assert found.first.energy == -125


def test_each_programming_has_its_own_gaussian_errors():
    """A field of one deviation has the wrong sign 15.9% of the time."""
    chip = SimulatedChip(nx.empty_graph(3000), noise=0.1, temperature=0)
    model = dimod.BQM(dict.fromkeys(range(3000), 0.1), {}, 0, "SPIN")
    first, second = (chip.sample(model, 2, seed, auto_scale=False).record.sample for seed in (0, 1))
    assert (first == 1).mean() == pytest.approx(0.159, abs=0.02)
    assert (first[0] == first[1]).all() != (first == second).all()


def test_structure_and_ranges_are_enforced():
    chip = SimulatedChip(chimera_graph(1), dead_qubits=[3])
    for fields, couplings in (({3: 1}, {}), ({}, {(0, 1): 1})):
        with pytest.raises(dimod.exceptions.BinaryQuadraticModelStructureError):
            chip.sample_ising(fields, couplings)
    with pytest.raises(ValueError, match="3 times too large"):
        chip.sample_ising({0: 3}, {}, auto_scale=False)


@pytest.mark.parametrize(
    ("graph", "method"),
    [
        (chimera_graph(3), "exact"),
        (pegasus_graph(4), "path_integral"),
        (zephyr_graph(2), "path_integral"),
    ],
)
def test_wide_graphs_use_the_path_integral(graph, method):
    found = SimulatedChip(graph).sample_ising({}, dict.fromkeys(graph.edges, -1), seed=0)
    assert (found.info["method"], found.first.energy) == (method, -len(graph.edges))


@pytest.mark.parametrize("kind", [ChainComposite, LOSSY])
class TestMappings:
    def test_dimods_interface(self, kind):
        sampler = kind(SimulatedChip(chimera_graph(2)))
        dimod.testing.assert_composite_api(sampler)
        model = dense(5, 0).change_vartype("BINARY", False).relabel_variables({0: "a"}, False)
        found = sampler.sample(model, seed=0)
        dimod.testing.assert_sampleset_energies(found, model)
        assert (np.diff(found.record.energy) >= 0).all()
        assert found == sampler.sample(model, seed=0)
        assert sampler.sample(dimod.BQM({}, {}, 3, "SPIN")).first.energy == 3

    def test_any_structured_child(self, kind):
        graph = nx.relabel_nodes(nx.complete_graph(6), str)
        child = dimod.StructureComposite(dimod.ExactSolver(), list(graph), list(graph.edges))
        expected = ExactSolver().sample(dense(5, 1)).first.energy
        assert kind(child).sample(dense(5, 1)).first.energy == pytest.approx(expected)

    def test_explicit_zero_couplings_need_no_room(self, kind):
        qubo = {(i, j): -1 * (i == j) for i in range(8) for j in range(i + 1)}
        assert kind(SimulatedChip(chimera_graph(1))).sample_qubo(qubo, seed=0).first.energy == -8

    def test_more_problems_than_fit_are_packed_and_answered_in_order(self, kind):
        chip = SimulatedChip(chimera_graph(2), temperature=0.02)
        batch = QuboBatch(np.random.default_rng(0).normal(size=(30, 2, 2)))
        _, energies = solve_batch(batch, kind(chip), seed=0)
        assert energies == pytest.approx(
            [batch[k].energies(all_states(2)).min() for k in range(30)]
        )
        assert 1 < chip.num_jobs < 10


def test_a_chain_holds_a_frustrated_triangle_and_a_weak_one_is_reported():
    triangle = dict.fromkeys(["ab", "bc", "ca"], 1000)
    chip = SimulatedChip(chimera_graph(1), temperature=0.02)
    found = ChainComposite(chip).sample_ising({}, triangle, seed=0)
    assert (found.first.energy, found.info["chain_break_fraction"]) == (-1000, 0)
    assert max(map(len, found.info["embedding"])) > 1
    weak = ChainComposite(chip, chain_strength=1).sample_ising({}, triangle, seed=0)
    assert weak.info["chain_break_fraction"] > 0.2


@pytest.mark.julia
def test_folding_beats_as_many_plain_samples():
    chip, gaps = SimulatedChip.chip_2009(), np.zeros(2)
    for model in (dense(52, seed) for seed in range(5)):
        plain = LossyEmbeddingComposite(chip, folds=0).sample(model, num_reads=224, seed=0)
        folded = LossyEmbeddingComposite(chip, folds=6).sample(model, seed=0)
        assert 0.1 < plain.info["retained"] < 0.3
        gaps += (
            np.array([plain.first.energy, folded.first.energy])
            - ExactSolver().sample(model).first.energy
        )
    assert gaps[1] < gaps[0] / 2


@pytest.mark.parametrize("algorithm", ["newton", "paper"])
@pytest.mark.parametrize(
    ("preset", "window"), [pytest.param("chip_2009", 52, marks=pytest.mark.julia), ("dwave_2x", 10)]
)
def test_a_chip_is_one_argument_to_the_classifier(preset, window, algorithm):
    X, y = load_breast_cancer(return_X_y=True)
    chip = getattr(SimulatedChip, preset)()
    model = QBoostClassifier(8, window=window, algorithm=algorithm, solver=chip, random_state=0)
    model = pickle.loads(pickle.dumps(clone(model).fit(X[::2], y[::2])))
    assert model.score(X[1::2], y[1::2]) > 0.87
    assert model.solver.num_jobs > 0
