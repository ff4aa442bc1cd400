import pickle

import dimod
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_states, energies_of, matrices, tolerance
from scipy import sparse

import pyqboost
from pyqboost.problems import Problem, QuboBatch


@given(matrices(8), st.booleans())
def test_energies_survive_storage_conversion_and_pickle(isa, matrix, spin):
    vartype, other = ("SPIN", "BINARY") if spin else ("BINARY", "SPIN")
    states, offset = all_states(len(matrix), spin), matrix.sum()
    expected = pytest.approx(energies_of(matrix, states, offset), abs=tolerance(matrix))
    problem = Problem.from_matrix(matrix, offset, vartype)
    assert problem.energies(states) == expected
    assert (
        Problem.from_matrix(sparse.csr_array(matrix), offset, vartype).energies(states) == expected
    )
    assert problem.convert(other).energies(all_states(len(matrix), not spin)) == expected
    assert pickle.loads(pickle.dumps(problem)).energies(states) == expected


def test_conversion_matches_dimod():
    model = dimod.generators.gnp_random_bqm(40, 0.1, "BINARY", random_state=0)
    linear, couplings, offset = model.to_numpy_vectors(range(40))
    ours = Problem.from_terms(linear, *couplings, offset).convert("SPIN")
    linear, *couplings = ours.terms()
    converted = dimod.BQM.from_numpy_vectors(linear, couplings, ours.offset, "SPIN")
    assert converted.is_almost_equal(model.change_vartype("SPIN", inplace=False))


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: Problem.from_matrix([[0, np.nan], [0, 0]]), r"coupling \(0, 1\) is nan"),
        (lambda: Problem.from_matrix([[0, 0], [0, np.inf]]), "variable 1 is inf"),
        (lambda: Problem.from_matrix(np.zeros((2, 3))), "shape"),
        (lambda: Problem.from_matrix([[1]], vartype="ISING"), "vartype"),
        (lambda: Problem.from_matrix([[1]]).energies([[257]]), "257"),
        (lambda: Problem.from_terms([0, 0], [0], [2], [1.0]), "0 and 2"),
        (lambda: Problem.from_terms([0, 0], [0], [2**32 + 1], [1.0]), "variable numbers"),
        (lambda: QuboBatch(np.zeros((2, 3, 3)), np.zeros((3, 3))), "linear"),
    ],
)
def test_bad_input_names_the_cause(build, words):
    with pytest.raises(ValueError, match=words):
        build()


def test_an_unknown_instruction_set_is_an_error(monkeypatch):
    monkeypatch.setenv("QBOOST_ISA", "mmx")
    with pytest.raises(ValueError, match="mmx"):
        pyqboost.isa()
