"""Penalties, encoded integers, and coefficients of very different sizes."""

from itertools import combinations

import dimod
import dwave.samplers as peers
import numpy as np
import pytest
from oracles import all_states, energies_of

from pyqboost.problems import Problem
from pyqboost.samplers import (
    AutoSampler,
    ExactSolver,
    PathIntegralAnnealingSampler,
    SimulatedAnnealingSampler,
    TabuSampler,
)

SEARCHES = [
    SimulatedAnnealingSampler(num_reads=32),
    PathIntegralAnnealingSampler(num_reads=16),
    TabuSampler(num_reads=2),
    AutoSampler(effort=0.01),
]


def least_squares(seed):
    """20 normal equations in ten 8-bit integers, whose lowest energy is 0."""
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(20, 10))
    bits, right = np.kron(matrix, 2.0 ** np.arange(8)), matrix @ random.integers(0, 256, 10)
    model = dimod.BQM(bits.T @ bits - 2 * np.diag(right @ bits), "BINARY")
    model.offset = right @ right
    return model


@pytest.mark.parametrize("seed", range(3))
def test_encoded_integers(seed):
    model = least_squares(seed)
    ours, peer = (
        np.median(kind().sample(model, num_reads=64, seed=0).record.energy)
        for kind in (SimulatedAnnealingSampler, peers.SimulatedAnnealingSampler)
    )
    assert ours < peer
    assert AutoSampler().sample(model, effort=0.02, seed=0).first.energy < 1e-6


@pytest.mark.parametrize("sampler", SEARCHES, ids=repr)
@pytest.mark.parametrize(("bias", "vartype"), [(1e10, "SPIN"), (-1e14, "BINARY"), (-1e30, "SPIN")])
def test_a_huge_bias_leaves_the_rest_alone(sampler, bias, vartype):
    edges = np.argwhere(np.triu(np.random.default_rng(0).random((40, 40)) < 0.2, 1))
    model = dimod.generators.ran_r(1, (range(40), edges.tolist()), seed=0)
    model.change_vartype(vartype)
    lowest = ExactSolver().sample(model).first.energy
    found = sampler.sample(model + dimod.BQM({"huge": bias}, {}, 0, vartype), seed=0)
    assert model.energies(found).min() == lowest
    assert {sample["huge"] == 1 for sample in found} == {bias < 0}


@pytest.mark.parametrize("sampler", [TabuSampler(), AutoSampler(effort=0.003)], ids=repr)
@pytest.mark.parametrize("penalty", [1e4, 1e7, 1e9])
def test_five_assets_under_a_large_penalty(sampler, penalty):
    returns = np.random.default_rng(0).normal(0.05, 0.2, (100, 24))
    matrix = np.cov(returns.T) - np.diag(returns.mean(axis=0))
    model = dimod.BQM(matrix, "BINARY")
    model.add_linear_equality_constraint([(v, 1) for v in range(24)], penalty, -5)
    choices = np.array(list(combinations(range(24), 5)))
    best = choices[matrix[choices[:, :, None], choices[:, None]].sum(axis=(1, 2)).argmin()]
    assert np.flatnonzero(sampler.sample(model, seed=0).record.sample).tolist() == best.tolist()


def ring(penalty):
    """Twelve bits, of which no two near neighbours may be set."""
    matrix = np.diag(np.random.default_rng(0).normal(-0.5, 1, 12))
    for distance in (1, 2):
        matrix += penalty * np.roll(np.eye(12), distance, axis=1)
    return matrix


@pytest.mark.parametrize("penalty", [1e9, 1e25])
@pytest.mark.parametrize(
    "sampler",
    [
        SimulatedAnnealingSampler(beta_schedule=[1] * 60),
        SimulatedAnnealingSampler(beta_schedule=[1] * 60, proposal_acceptance_criteria="Gibbs"),
        PathIntegralAnnealingSampler(
            beta=1, transverse_field=1e-3, fixed_field=True, num_sweeps=150, num_slices=2
        ),
    ],
    ids=["Metropolis", "Gibbs", "path integral"],
)
def test_marginals_beside_huge_penalties(isa, sampler, penalty):
    weights = np.exp(-energies_of(ring(penalty), all_states(12)))
    found = sampler.sample(Problem.from_matrix(ring(penalty)), num_reads=3000, seed=0)
    exact = weights @ all_states(12) / weights.sum()
    assert found.record.sample.mean(axis=0) == pytest.approx(exact, abs=0.035)


@pytest.mark.parametrize("sampler", [*SEARCHES, ExactSolver()], ids=repr)
def test_a_penalty_past_double_precision(sampler):
    matrix = ring(1e25) + 1e25 * (np.random.default_rng(0).random((12, 12)) < 0.1) * (
        1 - np.eye(12)
    )
    found = sampler.sample(Problem.from_matrix(matrix), seed=0)
    assert found.first.energy == pytest.approx(energies_of(matrix, all_states(12)).min())


@pytest.mark.parametrize("seed", range(3))
def test_tabu_packs_bins(seed):
    weights = np.random.default_rng(seed).integers(10, 60, 14)
    packing = dimod.generators.bin_packing(weights, 100)
    model, invert = dimod.cqm_to_bqm(packing)
    best = TabuSampler().sample(model, seed=0).first
    assert packing.check_feasible(invert(best.sample))
    assert best.energy <= np.ceil(weights.sum() / 100) + 2
