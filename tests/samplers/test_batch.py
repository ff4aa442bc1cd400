import dimod
import numpy as np
import pytest
from hypothesis import given
from oracles import all_states, energies_of, matrices, tolerance

from pyqboost.problems import QuboBatch
from pyqboost.samplers import SolverError, TabuSampler, TreeDecompositionSolver, solve_batch

NATIVE = ["tabu", "anneal", "quantum", "exact", "auto"]


@pytest.mark.parametrize("solver", NATIVE)
@given(matrix=matrices(least=1))
def test_batches_reach_brute_force(isa, solver, matrix):
    linear = np.array([np.zeros(len(matrix)), matrix[0], -matrix[-1]])
    own = matrix + linear[:, None] * np.eye(len(matrix))
    lowest = [energies_of(each, all_states(len(matrix))).min() for each in own]
    for batch in (QuboBatch(matrix, linear), QuboBatch(own)):
        assert solve_batch(batch, solver, seed=1)[1] == pytest.approx(lowest, abs=tolerance(own))


@pytest.mark.parametrize(
    "solver",
    [*NATIVE, "neal", dimod.ExactSolver(), TreeDecompositionSolver(), TabuSampler(num_reads=3)],
)
def test_every_kind_of_solver_answers_in_order(solver):
    linear = np.random.default_rng(0).normal(size=(7, 5))
    states, _ = solve_batch(QuboBatch(np.zeros((5, 5)), linear), solver, seed=0, n_jobs=2)
    np.testing.assert_array_equal(states, linear < 0)


class Answering:
    def __init__(self, answer):
        self.sample = answer


def sample_set(sample, vartype="BINARY"):
    return dimod.SampleSet.from_samples(sample, vartype, energy=[-1e9] * bool(sample))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda bqm: 1 / 0, "division by zero"),
        (lambda bqm: None, "not a dimod.SampleSet"),
        (lambda bqm: sample_set([]), "no samples"),
        (lambda bqm: sample_set({0: 1}), r"lack the variables \[1\]"),
        (lambda bqm: sample_set({0: 1, 1: 7}), "the value 7"),
        (lambda bqm: sample_set({0: 1, 1: np.nan}), "the value nan"),
    ],
)
def test_a_broken_sampler_is_named(answer, words):
    with pytest.raises(SolverError, match=f"Answering failed.*{words}"):
        solve_batch(QuboBatch(np.eye(2)), Answering(answer))


def test_reported_energies_and_column_order_are_not_trusted():
    samples = dimod.SampleSet.from_samples(
        ([[1, 1], [1, -1]], [1, 0]), "SPIN", energy=[-9, 9], sort_labels=False
    )
    states, energies = solve_batch(QuboBatch(np.diag([1, -1])), Answering(lambda bqm: samples))
    assert (states.tolist(), energies.tolist()) == ([[0, 1]], [-1])


def test_batches_go_by_protocol():
    class Arrays:
        def sample(self, bqm):
            raise AssertionError("it takes batches")

        def sample_batch(self, batch, seed):
            return np.ones(batch.shape, dtype=np.int8)

    class Models(TabuSampler):
        def sample(self, bqm, **parameters):
            return sample_set({0: 1, 1: 0})

    batch = QuboBatch(np.eye(2))
    assert solve_batch(batch, Arrays())[0].tolist() == [[1, 1]]
    assert solve_batch(batch, Models())[0].tolist() == [[1, 0]]
