"""Each QUBO equals its loss, up to a constant, on every state."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_states, energies_of, seeds

from pyqboost import QBoostClassifier, _core
from pyqboost.boosting import paper
from pyqboost.boosting.quadratic import Quadratic, with_size_penalties

RIDGE = 0.7


class Window:
    """The second-order loss, from the rows themselves."""

    def __init__(self, seed, outputs, size=5, rows=30):
        random = self.random = np.random.default_rng(seed)
        self.votes = random.choice([-1, 1], (size, rows))
        self.now = random.normal(size=(outputs, size)) / 3
        pairs = np.stack(
            [random.integers(-99, 99, (outputs, rows)), random.integers(1, 50, (outputs, rows))], -1
        )
        self.g, self.h = pairs[..., 0] / 100, pairs[..., 1] / 100
        grams, gradients = zip(*(_core.gram(self.votes, 1, own, 1) for own in pairs), strict=True)
        self.model = Quadratic.around(
            self.now, np.array(grams) / 100, np.array(gradients) / 100, RIDGE, False
        )

    def loss(self, weights):
        change = (weights - self.now) @ self.votes
        change += ((self.g - self.h * change).sum(axis=1) / self.h.sum(axis=1))[:, None]
        return (self.h * change**2 / 2 - self.g * change).sum() + RIDGE * (weights**2).sum() / 2


def assert_equal_but_for_a_constant(energies, losses):
    assert np.ptp(np.subtract(energies, losses)) < 1e-7


@given(seeds, st.integers(1, 3), st.integers(1, 2))
def test_selection_with_its_size_penalty(seed, outputs, bits):
    window = Window(seed, outputs, size=4)
    steps = window.random.normal(size=(outputs, bits, 4))
    matrix = with_size_penalties(window.model.qubo(steps), 4, np.array([1.3]))[0]
    states = all_states(4 * bits)
    losses = [
        window.loss((steps * state).sum(axis=1)) + 1.3 * state.any(axis=0).sum()
        for state in states.reshape(-1, bits, 4)
    ]
    assert_equal_but_for_a_constant(energies_of(matrix, states), losses)


@given(seeds)
def test_frozen_learners_held_or_refitted(seed):
    window = Window(seed, 1)
    picked, frozen = np.array([3, 0, 2]), np.array([1])
    steps, states = window.random.normal(size=(1, 1, 3)), all_states(3)

    def loss(state, weight):
        weights = np.zeros((1, 5))
        weights[0, picked], weights[0, frozen] = steps[0, 0] * state, weight
        return window.loss(weights)

    held = window.model.given(picked, np.array([[0, 0.4, 0, 0, 0]])).qubo(steps)
    assert_equal_but_for_a_constant(energies_of(held, states), [loss(s, 0.4) for s in states])
    parabolas = [np.polyfit([-1, 0, 1], [loss(s, w) for w in (-1, 0, 1)], 2) for s in states]
    refitted = window.model.refitting(picked, frozen).qubo(steps)
    lowest = [c - b * b / (4 * a) for a, b, c in parabolas]
    assert_equal_but_for_a_constant(energies_of(refitted, states), lowest)


@given(seeds)
def test_rounding(seed):
    window = Window(seed, 1)
    points = window.random.integers(-3, 3, (2, 1, 5)).astype(float)
    scales, states = np.array([0.2, 0.3])[:, None, None], all_states(3)
    batch = window.model.rounding_qubos(slice(1, 4), points, scales, np.zeros((2, 1, 3), bool))
    for k in range(2):
        losses = [window.loss(scales[k] * (points[k] + [0, *state, 0])) for state in states]
        assert_equal_but_for_a_constant(batch[k].energies(states), losses)


@given(seeds, st.integers(1, 2))
def test_refitting_a_support_is_least_squares(isa, seed, outputs):
    model = Window(seed, outputs).model
    support = np.array([True, False, True, True, False])
    weights, values = model.refit(support[None], 5, 0)
    part = model.restricted(np.flatnonzero(support))
    expected = np.linalg.solve(part.hessians, part.targets[..., None])[..., 0]
    assert weights[0][:, support] == pytest.approx(expected)
    assert values == pytest.approx(model.values(weights))


@pytest.mark.parametrize("bits", [1, 2])
def test_the_papers_qubos_are_equation_2(monkeypatch, bits):
    """Every QUBO of a real fit, in the outer loop too, against the loss from the rows."""
    choose, seen = paper._Output._choose, []

    def checking(self, frozen, kept, weights):
        before, solve = self._totals(frozen) / self.most, self.paper.solve

        def check(batch):
            votes = self.rows._votes[0][len(frozen) :]
            states = all_states(batch.shape[1])
            w = 2 ** np.arange(bits) @ states.reshape(len(states), bits, -1) / self.most
            scores = (before + w @ votes) / (len(frozen) + self.slots)
            losses = (scores - self.labels) ** 2 @ (self.masses * self.rows.unit)
            for k in (0, len(batch) // 2):
                penalty = batch.linear[k, 0] * self.most
                assert_equal_but_for_a_constant(
                    batch[k].energies(states), losses + penalty * w.sum(1)
                )
            seen.append(len(frozen))
            return solve(batch)

        object.__setattr__(self.paper, "solve", check)
        found = choose(self, frozen, kept, weights)
        object.__setattr__(self.paper, "solve", solve)
        return found

    monkeypatch.setattr(paper._Output, "_choose", checking)
    X = np.random.default_rng(0).normal(size=(400, 6))
    QBoostClassifier(algorithm="paper", window=6, weight_bits=bits, random_state=0).fit(
        X, X.sum(1) > 0
    )
    assert min(seen) == 0 < max(seen)
