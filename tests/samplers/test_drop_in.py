"""What programs written for dwave-samplers rely on."""

import inspect

import dimod
import dwave.samplers as peers
import numpy as np
import pytest
from scipy import sparse

from pyqboost import samplers
from pyqboost.samplers import SimulatedAnnealingSampler, TabuSampler, TreeDecompositionSampler

SHARED = [
    *("SimulatedAnnealingSampler", "PathIntegralAnnealingSampler", "TabuSampler"),
    *("TreeDecompositionSolver", "TreeDecompositionSampler"),
]
MODEL = dimod.generators.ran_r(1, 20, seed=0)


def test_every_class_exists():
    assert {name for name, _ in inspect.getmembers(peers, inspect.isclass)} <= {*samplers.__all__}


@pytest.mark.parametrize("name", SHARED)
def test_positions_and_properties_match(name):
    ours, peer = getattr(samplers, name)(), getattr(peers, name)()
    listed = list(inspect.signature(peer.sample).parameters.values())[1:]
    assert ours.positional == tuple(p.name for p in listed if p.kind is p.POSITIONAL_OR_KEYWORD)
    assert ours.properties == peer.properties
    assert all(ours.parameters[key] == value for key, value in peer.parameters.items())


def test_arguments_by_position():
    found = SimulatedAnnealingSampler().sample(MODEL, (0.1, 3), 7, 10, 1, "linear")
    assert (len(found), found.info["beta_range"]) == (7, [0.1, 3])
    assert found.info["beta_schedule_type"] == "linear"
    with pytest.raises(TypeError, match="two values for 'num_reads'"):
        SimulatedAnnealingSampler().sample(MODEL, None, 7, num_reads=7)
    with pytest.raises(TypeError, match="0 arguments by position"):
        samplers.ExactSolver().sample(MODEL, 7)


def test_a_threshold_ends_each_read_but_not_the_call():
    found = TabuSampler().sample(MODEL, num_reads=100, energy_threshold=-30, num_restarts=10**12)
    assert len(found) == 100 and (found.record.energy <= -30).all()


def test_restarts_are_counted():
    found = TabuSampler().sample(MODEL, num_reads=3, num_restarts=17, timeout=-1)
    assert found.record.num_restarts.tolist() == [17] * 3


def test_pair_marginals_answer_to_the_peers_keys():
    model = dimod.BQM({"c": 1, "b": -0.3, "a": 0.2}, {"cb": 0.5, "ab": -1}, 0, "SPIN")
    ours, peer = (
        kind().sample(model).info["interaction_marginals"]
        for kind in (TreeDecompositionSampler, peers.TreeDecompositionSampler)
    )
    assert len(ours) == len(peer) == 2
    assert all(ours[pair] == pytest.approx(peer[pair]) for pair in peer)
    with pytest.raises(KeyError):
        ours["a", "c"]


@pytest.mark.parametrize(
    "form", [np.asarray, sparse.csr_array, sparse.coo_matrix, sparse.dok_array]
)
def test_a_qubo_may_be_a_matrix(form):
    best = TabuSampler().sample_qubo(form(np.array([[-1.0, 3], [0, -2]]))).first
    assert (best.sample, best.energy) == ({0: 0, 1: 1}, -2)
