"""The annealers sample the distributions that they claim to."""

from functools import reduce

import dimod
import dwave.graphs
import numpy as np
import pytest
from oracles import all_states, energies_of

from pyqboost.problems import Problem
from pyqboost.samplers import PathIntegralAnnealingSampler, SimulatedAnnealingSampler


def random_matrix(n, seed):
    return np.triu(np.random.default_rng(seed).uniform(-1, 1, (n, n)))


def assert_drawn_from(samples, chances, allowance):
    """Pearson's statistic is within five deviations, after an allowance for known bias."""
    numbers = (samples > 0) @ 2 ** np.arange(samples.shape[1])
    counts, expected = np.bincount(numbers, minlength=len(chances)), chances * len(samples)
    statistic = ((counts - expected) ** 2 / (expected + 1)).sum()
    assert statistic < len(chances) + 5 * np.sqrt(2 * len(chances)) + allowance * len(samples)


@pytest.mark.parametrize("spin", [True, False])
@pytest.mark.parametrize("beta", [0.02, 1])
@pytest.mark.parametrize(
    ("rule", "spare", "huge"),
    [
        ("Metropolis", 0, 0),
        ("Metropolis", 30, 0),
        ("Metropolis", 1, 1e4),
        ("Metropolis", 30, 1e4),
        ("Gibbs", 0, 0),
    ],
    ids=["lanes", "sparse lanes", "chain", "sparse chain", "heat bath"],
)
def test_a_constant_schedule_samples_boltzmann(isa, spin, beta, rule, spare, huge):
    """Spare variables make the storage sparse, and a huge bias on one rules out 16 bits."""
    matrix = random_matrix(5, 0)
    padded = np.pad(matrix, (0, spare))
    padded[-1, -1] += huge
    found = SimulatedAnnealingSampler().sample(
        Problem.from_matrix(padded, vartype="SPIN" if spin else "BINARY"),
        beta_schedule=[beta],
        num_sweeps_per_beta=60,
        proposal_acceptance_criteria=rule,
        num_reads=20000,
        seed=0,
    )
    weights = np.exp(-beta * energies_of(matrix, all_states(5, spin)))
    assert_drawn_from(found.record.sample[:, :5], weights / weights.sum(), 0)


def test_reads_in_one_vector_are_independent():
    found = SimulatedAnnealingSampler().sample(
        Problem.from_matrix(0.5 * np.eye(4000), vartype="SPIN"),
        beta_schedule=[1] * 30,
        num_reads=64,
        seed=0,
    )
    assert np.abs(np.corrcoef(found.record.sample) - np.eye(64)).max() < 5 / np.sqrt(4000)


def diagonalised(matrix, beta, field):
    """The diagonal of exp(-beta (H - field sum X)), normalised."""
    n = len(matrix)
    flips = sum(
        reduce(np.kron, [np.eye(2)[::-1] if i == k else np.eye(2) for i in range(n)])
        for k in range(n)
    )
    levels, vectors = np.linalg.eigh(
        np.diag(energies_of(matrix, all_states(n, True))) - field * flips
    )
    weights = vectors**2 @ np.exp(-beta * (levels - levels[0]))
    return weights / weights.sum()


@pytest.mark.parametrize(
    ("n", "beta", "field", "slices"),
    [
        (2, 0.5, 1, 5),
        (3, 0.7, 1, 16),
        (4, 2, 0.5, 32),
        (4, 2, 1.5, 50),
        (8, 1, 1.5, None),
        (3, 3, 0.3, 128),
    ],
)
def test_the_path_integral_matches_exact_diagonalisation(isa, n, beta, field, slices):
    matrix = random_matrix(n, n)
    found = PathIntegralAnnealingSampler().sample(
        Problem.from_matrix(matrix, vartype="SPIN"),
        beta=beta,
        transverse_field=field,
        fixed_field=True,
        num_slices=slices,
        num_sweeps=120,
        num_reads=6000,
        seed=0,
    )
    assert_drawn_from(found.record.sample, diagonalised(matrix, beta, field), 0.001)


@pytest.mark.parametrize(("field", "mean"), [(2, -np.tanh(5**0.5) / 5**0.5), (0, -np.tanh(1))])
def test_one_spin_at_a_fixed_field(field, mean):
    found = PathIntegralAnnealingSampler().sample_ising(
        {0: 1},
        {},
        Hp_field=[1] * 50,
        Hd_field=[field] * 50,
        beta_schedule_type="custom",
        num_reads=40000,
        seed=0,
    )
    assert found.record.sample.mean() == pytest.approx(mean, abs=0.015)


def test_the_default_is_quantum_and_follows_the_scale():
    def anneal(scale, **settings):
        problem = Problem.from_matrix(random_matrix(60, 0) * scale, vartype="SPIN")
        return PathIntegralAnnealingSampler().sample(problem, num_reads=32, seed=0, **settings)

    plain, scaled = anneal(1), anneal(2.0**-30)
    assert plain.info["transverse_field"] * plain.info["beta_range"][1] > 5
    np.testing.assert_array_equal(plain.record.sample, scaled.record.sample)
    assert plain.record.energy.mean() < anneal(1, transverse_field=0).record.energy.mean()


def test_dwaves_schedule_keywords():
    problem = Problem.from_matrix(random_matrix(40, 0), vartype="SPIN")

    def samples(**settings):
        return (
            SimulatedAnnealingSampler(seed=0, num_reads=3).sample(problem, **settings).record.sample
        )

    ranged = samples(
        beta_range=(0.1, 0.4), num_sweeps=8, num_sweeps_per_beta=2, beta_schedule_type="linear"
    )
    np.testing.assert_array_equal(ranged, samples(beta_schedule=np.linspace(0.1, 0.4, 4).repeat(2)))
    assert len(samples(interrupt_function=iter([False, True]).__next__)) == 2
    for wrong in (
        {"beta_range": (0, 1)},
        {"beta_schedule": [np.nan]},
        {"beta_schedule_type": "custom"},
    ):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            samples(**wrong)


@pytest.mark.parametrize("kind", [SimulatedAnnealingSampler, PathIntegralAnnealingSampler])
def test_a_million_variables(kind):
    n = 10**6
    chain = Problem.from_terms(
        np.zeros(n), np.arange(n - 1), np.arange(1, n), np.ones(n - 1), 0, "SPIN"
    )
    assert kind().sample(chain, num_sweeps=16, seed=0).record.energy[0] < -0.8 * n


@pytest.mark.parametrize("kind", [SimulatedAnnealingSampler, PathIntegralAnnealingSampler])
class TestTimeLimits:
    @pytest.mark.parametrize("reads", [1, 32])
    def test_an_anneal_that_is_too_long_still_ends_cold(self, kind, reads):
        model = dimod.generators.ran_r(1, dwave.graphs.chimera_graph(8), seed=0)
        short = kind().sample(model, num_reads=32, num_sweeps=10, seed=0).record.energy.mean()
        found = kind().sample(model, num_reads=reads, num_sweeps=10**9, time_limit=0.2, seed=0)
        assert found.info["timed_out"] and found.first.energy < short - 20

    def test_an_interrupt_function_that_never_fires_leaves_the_time_to_be_used(self, kind):
        model, calls = dimod.generators.ran_r(1, 10, seed=0), []
        found = kind().sample(model, time_limit=0.2, interrupt_function=lambda: calls.append(1))
        assert len(found) >= len(calls) > 1
        assert len(kind().sample(model, time_limit=600, interrupt_function=lambda: True)) <= 32
