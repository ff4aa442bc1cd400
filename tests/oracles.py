"""Answers by definition, and the random problems to ask about."""

import numpy as np
from hypothesis import strategies as st

seeds = st.integers(0, 2**32 - 1)


def all_states(n, spin=False):
    bits = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(np.int8)
    return 2 * bits - 1 if spin else bits


def energies_of(matrix, states, offset=0.0):
    states = np.asarray(states, dtype=float)
    linear = np.diag(matrix)
    return ((states @ (matrix - np.diag(linear))) * states).sum(axis=1) + states @ linear + offset


@st.composite
def matrices(draw, most=11, least=0):
    """Dense or sparse, real or full of ties, at any scale."""
    n = draw(st.integers(least, most))
    random = np.random.default_rng(draw(seeds))
    matrix = random.normal(size=(n, n)) * 2
    if draw(st.booleans()):
        matrix = matrix.round()
    kept = random.random((n, n)) < draw(st.sampled_from([0.08, 0.3, 1]))
    if draw(st.booleans()):
        np.fill_diagonal(kept, True)
    return matrix * kept * draw(st.sampled_from([1, 1, 1e-7, 1e9]))


def tolerance(matrix):
    return 1e-11 * np.abs(matrix).sum() + 1e-300
