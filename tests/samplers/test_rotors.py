import json
import signal
import threading

import dimod
import numpy as np
import pytest

from pyqboost.samplers import TreeDecompositionSolver
from pyqboost.samplers.rotors import RotorModelAnnealingSampler

ANGLES = np.arange(256) * np.pi / 128
PAIR = dimod.BQM({0: -0.3, 1: 0.2}, {(0, 1): 0.8}, 1, "SPIN")
READS = 20_000
sample = RotorModelAnnealingSampler(seed=0, project_states=(False, False)).sample


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    "rule", ["MetropolisUniform", "MetropolisTF", "MetropolisNonErgodic", "GibbsNonErgodic"]
)
def test_a_constant_schedule_samples_the_boltzmann_distribution(rule, shuffled):
    beta, driver, fields = 1.5, 0.7, [2, 0.5]
    angles = ANGLES[::128] if "NonErgodic" in rule else ANGLES
    a, b = np.meshgrid(angles, angles)

    def observables(a, b):
        z, w = np.cos(a), np.cos(b)
        return np.array([z, w, z * w, abs(np.sin(a)), abs(np.sin(b))]).reshape(5, -1)

    table = observables(a, b)
    weights = np.exp(-beta * ([-0.3, 0.2, 0.8] @ table[:3]) + driver * (fields @ table[3:]))
    expected = table @ weights / weights.sum()
    samples = sample(
        PAIR,
        num_reads=READS,
        Hp_field=[beta],
        Hd_field=[driver],
        num_sweeps_per_beta=150,
        trans_fields=fields,
        proposal_acceptance_criteria=rule,
        randomize_order=shuffled,
    )
    found, error = observables(*ANGLES[samples.info["rotor_states"]].T), 4 / READS**0.5
    np.testing.assert_allclose(found.mean(axis=1), expected, atol=0.7 * error)
    np.testing.assert_allclose(samples.record.sample.mean(axis=0), expected[:2], atol=error)
    np.testing.assert_allclose(samples.info["rotor_energies"], 1 + [-0.3, 0.2, 0.8] @ found[:3])
    np.testing.assert_allclose(samples.record.energy, PAIR.energies(samples))


@pytest.mark.parametrize("reach", [0, 0.3, 1, 5, 64, 128, 500])
def test_nearby_turns_have_the_reach_of_the_field(reach):
    samples = sample(
        dimod.BQM(READS, "SPIN"),
        initial_states=np.zeros((1, READS), np.uint8),
        Hp_field=[128],
        Hd_field=[reach],
        trans_fields=0,
        proposal_acceptance_criteria="MetropolisTF",
    )
    turns, reach = samples.info["rotor_states"].view(np.int8).astype(int), min(reach, 128)
    assert abs(turns).max() == np.ceil(reach)
    assert abs(turns).mean() == pytest.approx(reach / 2, rel=0.06)
    assert abs(turns.mean()) <= 0.04 * reach


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_the_default_finds_a_ground_state_at_any_scale(vartype, scale):
    model = (dimod.generators.ran_r(5, 18, seed=0) * scale).change_vartype(vartype, False)
    found = sample(model, num_reads=30)
    assert found.first.energy == pytest.approx(TreeDecompositionSolver().sample(model).first.energy)


def test_an_infinite_beta_only_descends():
    fields = np.random.default_rng(0).normal(size=200)
    model = dimod.BQM.from_ising(fields.tolist(), {})
    found = sample(model, Hp_field=[np.inf], proposal_acceptance_criteria="GibbsNonErgodic")
    assert found.record.sample[0].tolist() == (-np.sign(fields)).tolist()


def test_threads_and_an_interrupt_leave_each_read_as_it_was():
    model, calls = dimod.generators.ran_r(1, 30, seed=0), iter([False, False, True])
    whole, threaded, cut = (
        sample(model, num_reads=40, **own).info["rotor_states"]
        for own in ({}, {"n_jobs": 2}, {"interrupt_function": calls.__next__})
    )
    np.testing.assert_array_equal(threaded, whole)
    np.testing.assert_array_equal(cut, whole[:3])


def test_snapshots_follow_the_first_step_of_each_whole_interval():
    found = sample(
        dimod.BQM(2, "SPIN"),
        initial_states=np.array([[5, 200], [0, 1]], np.uint8),
        Hp_field=[1] * 7,
        schedule_sample_interval=3,
        proposal_acceptance_criteria="MetropolisNonErgodic",
        make_info_json_serializable=True,
    )
    info = json.loads(json.dumps(found.info))
    assert info["statistics"] == [[[133, 72], [5, 200]], [[128, 129], [0, 1]]]
    assert info["rotor_states"] == [[133, 72], [128, 129]]


def test_no_sweeps_leave_the_initial_states_or_measure_them():
    assert sample(PAIR, num_sweeps=0, initial_states={0: 1, 1: 1}).first.sample == {0: 1, 1: 1}
    tilted = np.full((READS, 2), 32, np.uint8)
    found = sample(PAIR, num_sweeps=0, initial_states=tilted, project_states=(True, False))
    assert set(found.info["rotor_states"].ravel()) == {0, 128}
    assert found.record.sample.mean() == pytest.approx(0.5**0.5, abs=0.02)


@pytest.mark.parametrize(("h", "energy"), [({}, 2), ({0: 0}, 2), ({0: 3}, -1)])
def test_the_smallest_models_get_a_schedule(h, energy):
    found = sample(dimod.BQM(h, {}, 2, "SPIN"))
    hot, cold = found.info["beta_range"]
    assert found.first.energy == energy and 0 < hot < cold < np.inf


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_an_endless_anneal(n_jobs):
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        sample(PAIR, Hp_field=[1] * 999, num_sweeps_per_beta=10**9, num_reads=9, n_jobs=n_jobs)
    timer.join()


@pytest.mark.parametrize(
    "wrong",
    [
        {"Hp_field": [1, np.nan]},
        {"Hd_field": [1]},
        {"num_sweeps": 3, "Hp_field": [1]},
        {"num_sweeps": 3, "num_sweeps_per_beta": 2},
        {"beta_schedule_type": "custom"},
        {"beta_range": (0, 1)},
        {"trans_fields": [1]},
        {"proposal_acceptance_criteria": "Gibbs"},
        {"schedule_sample_interval": 101},
        {"project_states": True},
        {"initial_states": np.zeros((1, 3), np.uint8)},
    ],
)
def test_a_wrong_keyword_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        sample(PAIR, **wrong)
