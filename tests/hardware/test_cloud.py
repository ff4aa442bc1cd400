"""The unmodified D-Wave client's sessions and coders, against a server on the loopback address."""

import logging
import pickle
import threading
import traceback

import dimod
import numpy as np
import pytest
from dwave.system import DWaveSampler, LeapHybridSampler
from leap import TOKEN, TRIANGLE, dwave, qpu
from oracles import all_states
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer

from pyqboost import BinarySparseCoder, QBoostClassifier
from pyqboost.hardware import BudgetError
from pyqboost.hardware.account import Account
from pyqboost.hardware.jobs import Limits
from pyqboost.hardware.service import Service
from pyqboost.problems import QuboBatch
from pyqboost.samplers import SolverError, solve_batch

X, y = load_breast_cancer(return_X_y=True)


def client_threads():
    return [t.name for t in threading.enumerate() if "_do_" in t.name or "Executor" in t.name]


@pytest.mark.parametrize("leap", ["pegasus", "zephyr"], indirect=True)
@pytest.mark.parametrize("mapping", ["chains", pytest.param("lossy", marks=pytest.mark.julia)])
def test_training_on_graphs_with_holes(leap, mapping):
    solver = dwave(leap, mapping)
    model = QBoostClassifier(6, window=16, solver=solver, random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.9
    assert {job["status"] for job in leap.jobs.values()} == {"COMPLETED"}
    assert solver.num_jobs == len(leap.jobs)
    assert solver.seconds_used == pytest.approx(leap.microseconds / 1e6)
    assert "connect" not in leap.events[2:]
    assert not client_threads()


def test_a_chain_holds_a_frustrated_triangle(leap):
    samples = dwave(leap).sample(TRIANGLE)
    assert (samples.first.energy, samples.first.chain_break_fraction) == (-1000, 0)
    assert samples.record.num_occurrences.sum() == 20


def test_more_problems_than_fit_are_packed_and_answered_in_order(leap):
    matrices = (
        np.random.default_rng(0).normal(size=(60, 8, 8))
        * np.geomspace(1e-3, 1e3, 60)[:, None, None]
    )
    batch = QuboBatch(matrices)
    _, energies = solve_batch(batch, dwave(leap, num_reads=50), seed=0)
    assert energies == pytest.approx([batch[k].energies(all_states(8)).min() for k in range(60)])
    assert 1 < len(leap.jobs) <= 6


def test_every_job_is_sent_before_any_wait(leap):
    leap.fates.extend(["endless"] * 9)
    with pytest.raises(SolverError, match=r"no answer within the timeout of 0\.5 s"):
        solve_batch(QuboBatch(np.ones((5, 4, 4))), dwave(leap, pack=False, timeout=0.5))
    assert [job["status"] for job in leap.jobs.values()] == ["CANCELLED"] * 5
    assert not client_threads()


def test_reads_are_split_to_meet_the_run_limit(leap):
    samples = dwave(leap, num_reads=1500, parameters={"annealing_time": 1000}).sample(TRIANGLE)
    assert (len(samples), len(leap.jobs)) == (1500, 2)


@pytest.mark.parametrize("algorithm", ["newton", "paper"])
@pytest.mark.parametrize(("fault", "words"), [(401, "token"), ("failed", "Internal trouble")])
def test_a_failure_in_mid_fit_carries_the_best_model(leap, algorithm, fault, words):
    queue = leap.fates if fault == "failed" else leap.faults["submit"]
    queue.extend([None] * (4 if algorithm == "newton" else 1) + [fault] * 9)
    model = QBoostClassifier(30, window=4, algorithm=algorithm, solver=dwave(leap), random_state=0)
    with pytest.raises(SolverError, match=words) as failure:
        model.fit(X, y)
    assert failure.value.model.score(X, y) > 0.85
    assert not hasattr(model, "classes_")
    assert len(queue) == 8


def test_clones_share_one_budget(leap):
    model = QBoostClassifier(window=8, solver=dwave(leap, budget=0.1), random_state=0)
    with pytest.raises(BudgetError, match=r"budget of 0\.1 s") as failure:
        clone(model).fit(X, y)
    assert failure.value.model.n_learners_ > 0
    jobs = len(leap.jobs)
    with pytest.raises(BudgetError) as failure:
        clone(model).fit(X, y)
    assert (len(leap.jobs), failure.value.model.n_learners_) == (jobs, 0)
    assert 0 < leap.microseconds / 1e6 <= 0.1


def test_fifty_fits_and_one_bad_token_leave_no_threads(leap):
    before, failures = set(threading.enumerate()), []
    for k in range(50):
        solver = dwave(leap, token="wrong" if k == 20 else TOKEN)
        try:
            QBoostClassifier(1, window=4, solver=solver).fit(X[:60], y[:60])
        except SolverError as error:
            failures.append((k, "token" in str(error)))
    assert failures == [(20, True)]
    assert all("process_request" in t.name for t in set(threading.enumerate()) - before)


def test_the_token_reaches_no_model_pickle_log_or_repr(leap, caplog, tmp_path):
    for name in ("dwave", "dwave.cloud", "urllib3"):
        caplog.set_level(logging.DEBUG, name)
    model = clone(QBoostClassifier(2, window=4, solver=dwave(leap)))
    assert not leap.events
    model.fit(X, y).save(tmp_path / "model.json")
    leap.faults["submit"].append(401)
    with model.solver, pytest.raises(SolverError) as failure:
        model.solver.sample(TRIANGLE)
    texts = [
        caplog.text,
        repr(model),
        repr(vars(model.solver)),
        (tmp_path / "model.json").read_text(),
    ]
    texts += [str(pickle.dumps(model)), "".join(traceback.format_exception(failure.value))]
    assert "dwave.cloud" in caplog.text
    assert [text for text in texts if TOKEN in text] == []
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict(X), model.predict(X))
    with pytest.raises(SolverError, match="token is missing"):
        copy.fit(X, y)


def test_a_token_that_is_no_header_is_not_shown(leap):
    with pytest.raises(SolverError, match="token is missing or was refused") as failure:
        dwave(leap, token=f" {TOKEN}\n").sample(TRIANGLE)
    assert TOKEN not in "".join(traceback.format_exception(failure.value))


@pytest.mark.parametrize("leap", ["pegasus", "hybrid"], indirect=True)
def test_a_job_is_what_oceans_own_sampler_would_send(leap):
    hybrid = "qubits" not in leap.solver["properties"]
    if hybrid:
        model, settings = TRIANGLE, {"time_limit": np.float32(3)}
    else:
        u, v = leap.solver["properties"]["couplers"][7]
        model = dimod.BQM({u: 0.5, v: 0}, {(v, u): -1}, 0, "SPIN")
        settings = {"num_reads": 5, "annealing_time": np.int64(30)}
    service = Service(hybrid, leap.config, Account(), Limits(9, 9, 0, 0))
    (ours,) = service.sample_all([model], {**settings, "label": "trial"})
    service.close()
    with (LeapHybridSampler if hybrid else DWaveSampler)(**leap.config) as sampler:
        theirs = sampler.sample(model, **settings)
        assert list(theirs.data()) == list(ours.data())
    sent, expected = leap.submitted
    assert sent.pop("label").startswith("trial ")
    if hybrid:
        assert leap.uploads[sent["data"].pop("data")] == leap.uploads[expected["data"].pop("data")]
    assert sent == expected


def test_a_changed_working_graph_gets_a_new_embedding(leap):
    for seed in (1, 2):
        leap.solver = qpu("pegasus", seed)
        chains = dwave(leap).sample(dimod.generators.ran_r(1, 24, seed=0)).info["embedding"]
        assert {q for chain in chains for q in chain} <= set(leap.solver["properties"]["qubits"])


@pytest.mark.parametrize("leap", ["hybrid"], indirect=True)
def test_the_hybrid_solver_is_charged_its_time_limit(leap):
    solver = dwave(leap, "hybrid", budget=2.5)
    states, _ = solve_batch(QuboBatch(np.zeros((2, 2)), [[1, -1], [-1, 1]]), solver)
    assert states.tolist() == [[0, 1], [1, 0]]
    assert solver.seconds_used == pytest.approx(2, abs=0.01)
    with pytest.raises(BudgetError):
        solver.sample(TRIANGLE)


def test_a_parameter_that_the_solver_lacks_is_named(leap):
    with pytest.raises(ValueError, match="no parameter 'speed'"):
        dwave(leap).sample(TRIANGLE, speed=3)


def test_several_signals_share_a_coding_job(leap):
    solver = dwave(leap)
    coder = BinarySparseCoder(dictionary=[[3, 3], [1, 0], [0, 2]], penalty=0.1, solver=solver)
    assert coder.fit_transform([[1, 2], [3, 3]] * 6).tolist() == [[0, 1, 1], [1, 0, 0]] * 6
    assert 0 < len(leap.jobs) <= 3
    assert not client_threads()
