"""What every sampler promises."""

import _thread
import multiprocessing
import pickle
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import dimod
import dimod.testing
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_states, energies_of, matrices, tolerance

import pyqboost
from pyqboost import samplers
from pyqboost.problems import Problem
from pyqboost.samplers import (
    AutoSampler,
    BranchAndBoundSolver,
    ExactSolver,
    PathIntegralAnnealingSampler,
    SimulatedAnnealingSampler,
    TabuSampler,
    TreeDecompositionSampler,
    TreeDecompositionSolver,
)

HEURISTICS = [SimulatedAnnealingSampler, PathIntegralAnnealingSampler, TabuSampler]
EXACT = [TreeDecompositionSolver, BranchAndBoundSolver, ExactSolver, AutoSampler]
EVERY = [*HEURISTICS, *EXACT, TreeDecompositionSampler]
ENDLESS = {
    SimulatedAnnealingSampler: {"num_sweeps": 10**14},
    PathIntegralAnnealingSampler: {"num_sweeps": 10**14},
    TabuSampler: {"num_restarts": 10**14},
}

for kind in EVERY:
    name = f"TestDimod{kind.__name__}"
    globals()[name] = dimod.testing.load_sampler_bqm_tests(kind)(
        type(name, (unittest.TestCase,), {})
    )


def reads(kind, count):
    return {"num_reads": count} if "num_reads" in kind.keywords else {}


def glass(n, share, seed=0):
    random = np.random.default_rng(seed)
    matrix = np.triu(random.normal(size=(n, n)) * (random.random((n, n)) < share))
    return Problem.from_matrix(matrix, vartype="SPIN")


@pytest.mark.parametrize("kind", HEURISTICS + EXACT)
@given(matrix=matrices(12), spin=st.booleans(), count=st.sampled_from([13, 40]))
def test_brute_force(isa, kind, matrix, spin, count):
    problem = Problem.from_matrix(matrix, matrix.sum(), "SPIN" if spin else "BINARY")
    found = kind().sample(problem, seed=1, **reads(kind, count)).record
    close = {"abs": tolerance(matrix)}
    assert found.energy == pytest.approx(energies_of(matrix, found.sample, matrix.sum()), **close)
    lowest = energies_of(matrix, all_states(len(matrix), spin), matrix.sum()).min()
    assert found.energy.min() == pytest.approx(lowest, **close)


@pytest.mark.parametrize("kind", EVERY)
class TestEverySampler:
    def test_dimods_interface(self, kind):
        dimod.testing.assert_sampler_api(kind())
        assert kind.__name__ in samplers.__all__
        assert pickle.loads(pickle.dumps(kind(seed=3))).defaults == {"seed": 3}

    def test_no_variables(self, kind):
        assert kind().sample(dimod.BQM({}, {}, 3, "SPIN")).record.energy.tolist() == [3]

    @pytest.mark.parametrize("seed", [2**31, 2**32 - 1])
    def test_large_seeds(self, kind, seed):
        assert kind().sample_ising({0: 99}, {}, seed=seed).first.energy == -99

    def test_errors_name_the_culprit(self, kind):
        with pytest.raises(ValueError, match="variable 'b' is nan"):
            kind().sample_ising({"a": 1, "b": np.nan}, {})
        with pytest.raises(ValueError, match=r"coupling \('.', '.'\) is inf"):
            kind().sample_ising({}, {"ab": np.inf})
        with pytest.raises(ValueError, match="seed"):
            kind().sample_ising({0: 1}, {}, seed=-1)
        with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning, match="num_raeds"):
            kind().sample_ising({0: 1}, {}, num_raeds=2)

    @pytest.mark.parametrize("label", [int, str, lambda k: k if k % 2 else ("v", k)])
    def test_the_order_of_building_changes_nothing(self, kind, label):
        random = np.random.default_rng(0)
        terms = [
            (label(i), label((i + k) % 30), random.choice([-1, 1]))
            for i in range(30)
            for k in (1, 4)
        ]
        found = []
        for listed in (terms, terms[::-1]):
            model = dimod.BQM("SPIN")
            model.add_quadratic_from(listed)
            found.append(kind().sample(model, seed=5, **reads(kind, 10)))
        assert list(found[0].variables) == list(found[1].variables)
        np.testing.assert_array_equal(found[0].record.sample, found[1].record.sample)
        dimod.testing.assert_sampleset_energies(found[1], model)
        assert len(found[0]) == 1 or len(found[0].aggregate()) > 1

    def test_threads_paths_concurrency_and_fork_change_nothing(self, kind, monkeypatch):
        problem = glass(50, 0.14)
        settings = {
            "seed": 9,
            **reads(kind, 70),
            **({"num_sweeps": 100} if "num_sweeps" in kind.keywords else {}),
        }

        def sample(jobs):
            return kind().sample(problem, n_jobs=jobs, **settings).record.sample.tobytes()

        expected = sample(1)
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(sample, [1, 2, 3])) == [expected] * 3
        for path in pyqboost.available_isas():
            monkeypatch.setenv("QBOOST_ISA", path)
            assert sample(2) == expected
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=lambda: sender.send(sample(2)))
        child.start()
        assert receiver.poll(60)
        assert receiver.recv() == expected
        child.join()


@pytest.mark.parametrize("kind", HEURISTICS + EXACT)
class TestOptimisers:
    def test_tiny_fields(self, kind):
        fields = {i: (-1) ** i * 1e-6 for i in range(8)}
        assert kind().sample_ising(fields, {}).first.energy == pytest.approx(-8e-6)

    def test_a_small_qubo(self, kind):
        qubo = {(0, 0): -0.3, (1, 1): -0.2, (0, 1): 0.6}
        best = kind().sample_qubo(qubo, seed=0, **reads(kind, 4)).first
        assert (best.sample, best.energy) == ({0: 1, 1: 0}, -0.3)


@pytest.mark.parametrize("kind", HEURISTICS)
class TestHeuristics:
    @pytest.mark.parametrize("each", [1, 100])
    def test_a_ferromagnetic_ring(self, kind, each):
        ring = {(i, (i + 1) % 16): -1 for i in range(16)}
        calls = [kind().sample_ising({}, ring, num_reads=each, seed=k) for k in range(100 // each)]
        assert np.mean([call.record.energy == -16 for call in calls]) >= 0.97

    def test_rounding_residue_does_not_set_the_schedule(self, kind):
        model = dimod.generators.ran_r(1, 40, seed=0)
        plain = kind().sample(model, num_reads=200, seed=0)
        model.add_linear(0, 1e-16)
        residue = kind().sample(model, num_reads=200, seed=0)
        rates = [np.mean(s.record.energy < plain.first.energy + 0.1) for s in (plain, residue)]
        assert rates[0] > 0.5
        assert rates[1] == pytest.approx(rates[0], abs=0.1)

    def test_a_weak_part_beside_a_strong_one(self, kind):
        ring = {(i, (i + 1) % 16): -1e-2 for i in range(16)} | {("a", "b"): 1e3}
        assert kind().sample_ising({}, ring, num_reads=32, seed=0).first.energy == pytest.approx(
            -1000.16, abs=1e-6
        )

    @pytest.mark.parametrize("count", [1, 1000])
    def test_a_target_includes_the_offset(self, kind, count):
        model = dimod.BQM({0: -1, 1: -1}, {(0, 1): 3}, -10, "BINARY")
        found = kind().sample(
            model, target_energy=-11, num_reads=count, time_limit=60, **ENDLESS[kind]
        )
        assert (found.first.energy, found.info["timed_out"]) == (-11, False)

    def test_a_time_limit_gives_an_answer(self, kind):
        problem = glass(200, 0.1)
        found = kind().sample(problem, time_limit=0.02, num_reads=500, n_jobs=2, **ENDLESS[kind])
        assert found.info["timed_out"]
        assert found.record.energy == pytest.approx(problem.energies(found.record.sample))
        small = glass(30, 1)
        lowest = ExactSolver().sample(small).first.energy
        alone = kind().sample(small, time_limit=600, target_energy=lowest)
        assert alone.first.energy == pytest.approx(lowest)

    def test_initial_states(self, kind):
        idle = {"num_restarts": 0, "patience": 0} if kind is TabuSampler else {"num_sweeps": 0}
        model = dimod.BQM({}, {"ab": -1, "bc": -1, "cd": -1}, 0, "SPIN")
        starts = [dict.fromkeys("dcba", 1), dict.fromkeys("abcd", -1)]
        found = kind().sample(
            model, initial_states=starts, initial_states_generator="tile", num_reads=40, **idle
        )
        assert found.record.sample.sum(axis=1).tolist() == [4, -4] * 20
        assert len(kind().sample(model, initial_states=found.change_vartype("BINARY"))) == 40
        for wrong, words in [(dict.fromkeys("abcd", 7), "the value 7"), ({"a": 1}, "lack .*'b'")]:
            with pytest.raises(ValueError, match=f"initial_states .*{words}"):
                kind().sample(model, initial_states=wrong)
        with pytest.raises(ValueError, match="too few"):
            kind().sample(
                model, initial_states=starts, initial_states_generator="none", num_reads=3
            )


def many_ties():
    """Choose half of 64, with nothing to tell the choices apart but a tiny field on one."""
    matrix = np.triu(np.ones((64, 64)), 1)
    matrix[0, 0] = 1e-9
    return Problem.from_matrix(matrix, vartype="SPIN")


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("kind", [*HEURISTICS, BranchAndBoundSolver])
def test_ctrl_c_stops_an_endless_call(kind, jobs):
    timer = threading.Timer(0.1, _thread.interrupt_main)
    timer.start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt) as caught:
        kind().sample(
            many_ties(), n_jobs=jobs, time_limit=60, **reads(kind, 64), **ENDLESS.get(kind, {})
        )
    timer.join()
    assert time.monotonic() - start < 30
    kept = caught.value.samples.record
    assert len(kept) and kept.energy == pytest.approx(many_ties().energies(kept.sample))


def test_branch_and_bound_says_when_it_is_unproven():
    for limit in ({"time_limit": 0.01}, {"max_nodes": 1e5}):
        found = BranchAndBoundSolver().sample(many_ties(), **limit)
        assert not found.info["proven"]
        assert found.first.energy == pytest.approx(-32)
