"""Each QUBO equals its loss, up to a constant, on every state."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import all_states, seeds

from pyqboost import QBoostClassifier, _core
from pyqboost.boosting import paper
from pyqboost.problems import QuboBatch

RIDGE, PENALTY, SIZE = 0.7, 1e-3, 4


class Round:
    """The second-order loss, from the rows themselves. Every learner is a member."""

    def __init__(self, seed, outputs, rows=30):
        random = np.random.default_rng(seed)
        self.votes = random.choice([-1, 1], (SIZE, rows))
        self.points = random.choice([-1, 1], (outputs, SIZE))
        self.links = random.uniform(0.1, 0.5, (outputs, 2))
        pairs = random.integers([-99, 1], [99, 50], (outputs, rows, 2))
        self.g, self.h = pairs[..., 0] / 100, pairs[..., 1] / 100
        self.sums = list(zip(*(_core.gram(self.votes, 1, own, 1) for own in pairs), strict=True))
        self.best = self.refitted(np.zeros((outputs, SIZE)), range(SIZE))

    def loss(self, weights):
        change = (weights - self.points * self.links[:, :1]) @ self.votes
        change += ((self.g - self.h * change).sum(axis=1) / self.h.sum(axis=1))[:, None]
        return (self.h * change**2 / 2 - self.g * change).sum() + RIDGE * (weights**2).sum() / 2

    def refitted(self, weights, free):
        """With these learners' weights, and the intercept, from ridge regression."""
        weights, free = np.array(weights), list(free)
        weights[:, free] = 0
        design = np.vstack([self.votes[free], np.ones(self.votes.shape[1])])
        now = self.points * self.links[:, :1]
        for own, before, g, h in zip(weights, now, self.g, self.h, strict=True):
            normal = design * h @ design.T + np.diag([RIDGE] * len(free) + [0])
            own[free] = np.linalg.solve(normal, design @ (g + h * ((before - own) @ self.votes)))[
                :-1
            ]
        return weights

    def play(self, bits, window, answer=None, budget=SIZE + 1):
        """The batches that the solver is given, and the candidates. It answers with its start."""
        batches = []

        def solve(*arrays):
            batches.append(QuboBatch(*arrays))
            return arrays[2] if answer is None else answer(batches[-1])

        moments, vote = (*self.sums, 0.01, False), (self.points, self.links)
        limits = budget, window, bits
        return batches, _core.choose_points(moments, vote, (RIDGE, PENALTY), limits, solve)


def assert_equal_but_for_a_constant(energies, losses):
    assert np.ptp(np.subtract(energies, losses)) < 1e-7


def spectrum(values):
    """What does not depend on a constant, or on the order of the variables."""
    return np.sort(values) - np.min(values)


@given(seeds, st.sampled_from([(1, 2), (3, 2), (2, 1)]), st.integers(2, SIZE))
def test_selection_with_its_price_and_the_other_members_refitted(seed, shape, capacity):
    outputs, bits = shape
    own, shares = Round(seed, outputs), [[1], [0.3, 0.7]][bits - 1]
    states = all_states(bits * capacity)

    def losses(window):
        for state in states.reshape(-1, bits, capacity):
            weights = np.zeros_like(own.best)
            weights[:, window] = own.best[:, window] * (shares @ state)
            weights = own.refitted(weights, set(range(SIZE)) - set(window))
            yield own.loss(weights) + PENALTY * state.any(axis=0).sum()

    found = spectrum(own.play(bits, bits * capacity)[0][0][0].energies(states))
    windows = map(list, combinations(range(SIZE), capacity))
    assert any(np.allclose(found, spectrum([*losses(w)]), rtol=0, atol=1e-7) for w in windows)


@given(seeds, st.integers(2, SIZE))
def test_a_plain_vote_with_the_other_members_held(seed, capacity):
    own, states = Round(seed, 1), all_states(capacity)

    def losses(window):
        for state in states:
            points = own.points.copy()
            points[:, window] = np.sign(own.best[:, window]) * state
            yield own.loss(np.abs(own.best).mean() * points) + PENALTY * state.sum()

    found = spectrum(own.play(1, capacity)[0][0][1].energies(states))
    windows = map(list, combinations(range(SIZE), capacity))
    assert any(np.allclose(found, spectrum([*losses(w)]), rtol=0, atol=1e-7) for w in windows)


@given(seeds)
def test_rounding_the_least_squares_weights(isa, seed):
    own, states = Round(seed, 1), all_states(SIZE)
    batches, candidates = own.play(4, 8)
    assume(batches[1].shape[1] == SIZE)
    scale = 0.8 * np.abs(own.best).max() / 15
    floors = np.floor(own.best / scale).clip(-15, 14)
    losses = [own.loss(scale * (floors + state)) for state in states]
    assert_equal_but_for_a_constant(batches[1][0].energies(states), losses)
    assert candidates[0].tolist() == own.points.tolist()


@given(seeds, st.integers(1, 3), st.integers(1, 4), st.integers(2, 8), st.integers(1, SIZE))
def test_any_answers_give_points_within_the_bits_and_the_budget(
    seed, outputs, bits, window, budget
):
    random = np.random.default_rng(seed)
    batches, candidates = Round(seed, outputs).play(
        bits, window, lambda batch: random.integers(2, size=batch.shape), budget
    )
    assert max(batch.shape[1] for batch in batches) <= window
    assert np.abs(candidates).max() < 2**bits
    assert candidates[int(outputs == 1) :].any(axis=1).sum(axis=1).max(initial=0) <= budget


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
