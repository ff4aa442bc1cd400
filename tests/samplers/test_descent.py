import dimod
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import energies_of, matrices, seeds, tolerance

from pyqboost.problems import Problem, QuboBatch
from pyqboost.samplers import solve_batch
from pyqboost.samplers.descent import SteepestDescentComposite, SteepestDescentSolver


def neighbours(state, spin):
    return np.where(np.eye(len(state), dtype=bool), (not spin) - state, state)


def descend_by_definition(matrix, state, spin):
    couplings = matrix + matrix.T - 2 * np.diag(np.diag(matrix))
    for steps in range(10**6):
        costs = ((not spin) - 2 * state) * (np.diag(matrix) + couplings @ state)
        if costs.min() >= 0:
            return state.tolist(), steps
        state = neighbours(state, spin)[costs.argmin()]


@pytest.mark.parametrize("spin", [False, True])
@pytest.mark.parametrize(("size", "density"), [(1, 1), (16, 1), (17, 0.1), (70, 1), (260, 0.01)])
def test_each_step_is_the_first_of_the_steepest(spin, size, density):
    random = np.random.default_rng(size)
    matrix = random.integers(-3, 4, (size, size)) * (random.random((size, size)) < density)
    matrix[0] = random.integers(-1, 2, size)
    starts = random.choice([-spin, 1], (2, size))
    problem = Problem.from_matrix(matrix, 5, "SPIN" if spin else "BINARY")
    record = SteepestDescentSolver().sample(problem, None, starts).record
    expected = [descend_by_definition(matrix, start, spin) for start in starts]
    assert list(zip(record.sample.tolist(), record.num_steps, strict=True)) == expected
    assert record.energy.tolist() == energies_of(matrix, record.sample, 5).tolist()


@given(matrices(least=1), st.booleans(), seeds)
def test_reads_are_local_minima_at_any_scale(matrix, spin, seed):
    problem = Problem.from_matrix(matrix, vartype="SPIN" if spin else "BINARY")
    for state, energy, *_ in SteepestDescentSolver().sample(problem, 3, seed=seed).record:
        assert energies_of(matrix, neighbours(state, spin)).min() >= energy - tolerance(matrix)


def test_a_descent_may_be_far_longer_than_the_problem():
    """Dominoes fall in turn. Every second one turns the hub, and the hub turns all its leaves."""
    length = 40
    matrix = np.zeros((2 * length + 1, 2 * length + 1))
    dominoes, hub = np.arange(length), length
    matrix[dominoes, dominoes] = 10**6 * (dominoes > 0)
    matrix[dominoes[:-1], dominoes[1:]] = -(10**6)
    # A domino gains just 1 by falling, with the hub as those before have left it.
    matrix[dominoes, hub] = np.resize([-1000, 0, 1000, 0], length)
    matrix[dominoes, dominoes] -= np.resize([1, 1, 1001, 1], length)
    matrix[hub, hub] = 700
    matrix[hub, hub + 1 :] = -10
    matrix[hub + 1 :, hub + 1 :] = 5 * np.eye(length)
    start = np.zeros(len(matrix), int)
    record = SteepestDescentSolver().sample(Problem.from_matrix(matrix), None, start).record
    state, steps = descend_by_definition(matrix, start, False)
    assert (record.sample[0].tolist(), record.num_steps[0]) == (state, steps)
    assert steps > 8 * len(matrix)


def test_a_seed_fixes_the_reads_for_any_threads():
    model = dimod.generators.ran_r(3, 60, seed=0)
    one, two, other = (
        SteepestDescentSolver(num_reads=300).sample(model, seed=seed, n_jobs=jobs).record
        for seed, jobs in [(1, 1), (1, 2), (2, 1)]
    )
    assert (one == two).all() and (one != other).any()


def test_given_states_come_first_and_must_fit():
    flat = dimod.BQM(dict.fromkeys("ab", 0), {}, 0, "BINARY")
    solver, start = SteepestDescentSolver(), {"b": 1, "a": -1}
    assert solver.sample(flat, 3, start, "tile").record.sample.tolist() == [[0, 1]] * 3
    padded = solver.sample(flat, 99, start, seed=0)
    assert (padded.record.sample[0].tolist(), len(padded.aggregate())) == ([0, 1], 4)
    for wrong, words in [({"a": 1}, "lack"), ({**start, "c": 1}, "that the model does not")]:
        with pytest.raises(ValueError, match=words):
            solver.sample(flat, initial_states=wrong)
    with pytest.raises(TypeError, match="no keyword 'sweeps'"):
        SteepestDescentSolver(sweeps=1)


def test_an_empty_model_has_its_offset():
    samples = SteepestDescentSolver().sample(dimod.BQM({}, {}, 2, "SPIN"), 2)
    assert samples.record.energy.tolist() == [2, 2]
    assert len(samples.info["timing"]) == 3


def test_it_solves_batches():
    batch = QuboBatch(np.zeros((2, 2)), [[1, -1], [-1, 1]])
    assert solve_batch(batch, SteepestDescentSolver(), seed=0)[0].tolist() == [[0, 1], [1, 0]]


def test_the_composite_keeps_counts_and_info():
    class Histogram(dimod.NullSampler):
        def sample(self, bqm, tag):
            rows = [{"a": 1, "b": 1}, {"a": -1, "b": 1}]
            return dimod.SampleSet.from_samples_bqm(rows, bqm, num_occurrences=[7, 2], info=tag)

    composite = SteepestDescentComposite(Histogram())
    dimod.testing.assert_composite_api(composite)
    found = composite.sample_ising({"a": 2, "b": 2}, {"ab": -1}, tag={"job": 1})
    assert found.record[["energy", "num_occurrences", "num_steps"]].tolist() == [
        (-5, 7, 2),
        (-5, 2, 1),
    ]
    assert found.info["job"] == 1
    assert not len(SteepestDescentComposite(dimod.NullSampler()).sample_ising({0: 1}, {}))
