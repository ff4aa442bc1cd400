import os
import pickle
import signal
import threading

import dimod
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_states, seeds
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyqboost import BinarySparseCoder, available_isas
from pyqboost.coding import MatchingPursuit, coding_qubos
from pyqboost.hardware import SimulatedChip
from pyqboost.samplers import SolverError, TabuSampler

DIGITS = load_digits().data
ATOMS = [[3, 3], [1, 0], [0, 2]]


def objective(atoms, signals, codes, penalty):
    return ((signals - codes @ atoms) ** 2).sum(axis=-1) / 2 + penalty * codes.sum(axis=-1)


def error_of(coder, X):
    return ((X - coder.inverse_transform(coder.transform(X))) ** 2).sum() / (X**2).sum()


@st.composite
def problems(draw):
    """Atoms of mixed norms, some zero or repeated, at any scale."""
    random, count = np.random.default_rng(draw(seeds)), draw(st.integers(1, 10))
    atoms = random.normal(size=(count, draw(st.integers(1, 9))))
    if draw(st.booleans()):
        atoms = np.abs(atoms)
    atoms *= random.choice([0, 0.5, 1, 1, 2], (count, 1))
    atoms[random.integers(count)] = atoms[0]
    signals = (random.random((11, count)) < 0.4) @ atoms + random.normal(
        0, 0.3, (11, atoms.shape[1])
    )
    signals[0] = 0
    scale = draw(st.sampled_from([1, 1e-30, 1e30]))
    return scale * atoms, scale * signals, scale**2 * draw(st.sampled_from([0, 0.05, 1]))


@parametrize_with_checks([BinarySparseCoder(6), BinarySparseCoder(20, dictionary="imprinted")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@given(problems())
def test_the_qubo_is_the_objective(problem):
    atoms, signals, penalty = problem
    states, batch = all_states(len(atoms)), coding_qubos(atoms, signals, penalty)
    for k, x in enumerate(signals):
        expected = objective(atoms, x, states, penalty)
        found = batch[k].energies(states) + x @ x / 2
        np.testing.assert_allclose(found, expected, atol=1e-12 * expected.max())


@given(problems())
def test_the_kernel_finds_the_optimum(isa, problem):
    atoms, signals, penalty = problem
    codes = BinarySparseCoder(dictionary=atoms, penalty=penalty, effort=10).fit_transform(signals)
    every = objective(atoms, signals[:, None], all_states(len(atoms))[None], penalty)
    gaps = objective(atoms, signals, codes, penalty) - every.min(axis=1)
    assert gaps.max() <= 1e-5 * every.max()
    assert not codes[0].any()
    assert not codes[:, ~atoms.any(axis=1)].any()


@pytest.mark.parametrize(
    "solver",
    [
        *["tabu", "anneal", "quantum", "exact", "neal"],
        *[TabuSampler(), dimod.ExactSolver(), SimulatedChip.dwave_2x()],
    ],
    ids=lambda solver: solver if isinstance(solver, str) else type(solver).__name__,
)
def test_atoms_are_used_as_given(solver):
    coder = BinarySparseCoder(dictionary=ATOMS, penalty=0.1, solver=solver, random_state=0)
    for own in (coder, clone(coder), pickle.loads(pickle.dumps(coder))):
        codes = own.fit_transform([[1, 2], [0, 0]])
        assert codes.tolist() == [[0, 1, 1], [0, 0, 0]]
        assert objective(own.components_, [1, 2], codes[0], 0.1) == pytest.approx(0.2)


def test_default_effort_finds_proven_optima():
    coder = BinarySparseCoder(47, dictionary="imprinted", sparsity=0.13, random_state=0).fit(DIGITS)
    found, proven = (
        objective(
            coder.components_, DIGITS[:300], coder.set_params(solver=s).transform(DIGITS[:300]), 0
        )
        for s in ("tabu", "exact")
    )
    assert np.mean(found <= proven + 1e-6) >= 0.99


def test_one_huge_atom_does_not_blunt_the_others():
    coder = BinarySparseCoder(dictionary=[[1e9, 1e9], *ATOMS], penalty=0.1)
    assert coder.fit_transform([[1, 2], [1e9, 1e9]])[:, 0].tolist() == [0, 1]
    assert coder.transform([[1, 2]]).tolist() == [[0, 0, 1, 1]]


def test_a_huge_signal_takes_every_atom():
    coder = BinarySparseCoder(dictionary=ATOMS, penalty=0.1)
    assert coder.fit_transform([[1e100, 1e100]]).tolist() == [[1, 1, 1]]


def test_a_code_depends_on_its_signal_alone(monkeypatch):
    atoms = np.vstack([DIGITS[:35], DIGITS[:35]]) / 6
    coder = BinarySparseCoder(dictionary=atoms, penalty=1, effort=0.1, random_state=0).fit(DIGITS)
    codes = coder.transform(DIGITS)
    np.testing.assert_array_equal(coder.transform(DIGITS[::-3]), codes[::-3])
    np.testing.assert_array_equal(coder.transform(sparse.csr_array(DIGITS)), codes)
    for name in available_isas():
        monkeypatch.setenv("QBOOST_ISA", name)
        np.testing.assert_array_equal(coder.set_params(n_jobs=3).transform(DIGITS), codes)


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_defaults_suit_any_scale(scale):
    coder = BinarySparseCoder(random_state=0).fit(scale * DIGITS[::2])
    assert coder.transform(scale * DIGITS[1::2]).mean() == pytest.approx(0.125, abs=0.01)
    assert error_of(coder, scale * DIGITS[1::2]) < 0.06


@pytest.mark.parametrize("share", [0.04, 0.2])
@pytest.mark.parametrize("dictionary", ["learned", "imprinted", DIGITS[:40] / 12], ids=[1, 2, 3])
def test_the_share_is_met(dictionary, share):
    coder = BinarySparseCoder(40, dictionary=dictionary, sparsity=share, random_state=0)
    assert coder.fit_transform(DIGITS).mean() == pytest.approx(share, rel=0.03)


def test_a_share_out_of_reach_is_reported():
    with pytest.warns(ConvergenceWarning, match="smaller atoms"):
        BinarySparseCoder(dictionary=DIGITS[:40], sparsity=0.5).fit(DIGITS)


@pytest.mark.parametrize("dictionary", ["learned", "imprinted"])
def test_a_higher_penalty_thins_the_codes(dictionary):
    coders = [
        BinarySparseCoder(24, dictionary=dictionary, penalty=p, random_state=0)
        for p in (0, 200, 1e6)
    ]
    low, high, total = (coder.fit_transform(DIGITS).mean() for coder in coders)
    assert low > high > total == 0


def test_learning_halves_the_error_of_patches():
    patches = np.lib.stride_tricks.sliding_window_view(DIGITS.reshape(-1, 8, 8), (6, 6), (1, 2))
    test, training = np.split(patches.reshape(-1, 36), [2700])
    learned, imprinted = (
        error_of(
            BinarySparseCoder(47, dictionary=d, sparsity=0.13, random_state=0).fit(training), test
        )
        for d in ("learned", "imprinted")
    )
    assert learned < imprinted / 2


@pytest.mark.parametrize("dictionary", ["learned", "imprinted"])
def test_blank_and_scarce_data(dictionary):
    coder = BinarySparseCoder(8, dictionary=dictionary, random_state=0)
    assert not coder.fit_transform(np.zeros((5, 3))).any()
    assert error_of(coder.fit([[1, 2, 3]]), np.array([[1, 2, 3]])) < 0.2


def test_feature_names():
    frame = pd.DataFrame([[1, 2]], columns=["a", "b"])
    coder = BinarySparseCoder(dictionary=ATOMS, penalty=0.1).set_output(transform="pandas")
    assert coder.fit_transform(frame).columns[2] == "binarysparsecoder2"
    with pytest.raises(ValueError, match="feature names"):
        coder.transform(frame[["b", "a"]])


@pytest.mark.parametrize(
    ("options", "X", "words"),
    [
        ({}, [[np.nan, 1]], "NaN"),
        ({}, [[1e200, 1]], "rescale"),
        ({"dictionary": ATOMS}, [[1, 2, 3]], "3 features.*have 2"),
        ({"dictionary": [[np.inf, 1]]}, [[1, 2]], "dictionary contains infinity"),
        ({"dictionary": ATOMS, "n_components": 4}, [[1, 2]], "has 3 atoms"),
        ({"dictionary": "random"}, [[1, 2]], "'random'"),
        ({"penalty": -1}, [[1, 2]], "penalty"),
        ({"sparsity": 6}, [[1, 2]], "share"),
        ({"sparsity": 0.1, "penalty": 1}, [[1, 2]], "not both"),
        ({"n_components": 10**9}, [[1, 2]], "to 8192"),
        ({"effort": 0}, [[1, 2]], "effort"),
        ({"solver": "magic"}, [[1, 2]], "unknown solver"),
    ],
)
def test_bad_input(options, X, words):
    coder = BinarySparseCoder(**options)
    with pytest.raises(ValueError, match=words):
        coder.fit(X)
    assert not hasattr(coder, "n_features_in_")


def test_a_failed_solver_leaves_the_finished_codes():
    class Tiring(dimod.ExactSolver):
        calls = 0

        def sample(self, bqm):
            self.calls += 1
            assert self.calls <= 300
            return super().sample(bqm)

    coder = BinarySparseCoder(dictionary=ATOMS, penalty=0.1, solver=Tiring())
    with pytest.raises(SolverError) as raised:
        coder.fit_transform([[1, 2]] * 400)
    assert raised.value.codes.tolist() == [[0, 1, 1]] * 256


def test_ctrl_c_ends_coding():
    coder = BinarySparseCoder(128, dictionary="imprinted").fit(DIGITS).set_params(effort=1000)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        coder.transform(DIGITS)


def test_progress(capsys):
    BinarySparseCoder(8, verbose=True).fit_transform(DIGITS)
    assert "1797/1797" in capsys.readouterr().err


def test_matching_pursuit_follows_its_definition():
    atoms = DIGITS[:30] * np.arange(30)[:, None]
    pursuit = MatchingPursuit(atoms, sparsity=0.15).fit(DIGITS)
    codes = pursuit.transform(DIGITS)
    assert np.mean(codes != 0) == pytest.approx(0.15, rel=0.02)
    for rest, code in zip(DIGITS[100:110], codes[100:110], strict=True):
        expected = np.zeros(30)
        while True:
            steps = atoms @ rest / np.maximum(np.vecdot(atoms, atoms), 1)
            gains = steps * (atoms @ rest) / 2
            if gains[best := gains.argmax()] <= pursuit.penalty_:
                break
            expected[best] += steps[best]
            rest = rest - steps[best] * atoms[best]
        np.testing.assert_allclose(code, expected, atol=1e-9)
