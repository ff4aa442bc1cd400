"""Each QUBO equals its loss, up to a constant, on every state."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_states, seeds

from pyqboost import QBoostClassifier, _core
from pyqboost.boosting import paper
from pyqboost.boosting.rounding import joint_points

RIDGE, MEMBERS, POOL = 0.7, 3, 8


class Pool:
    """The second-order loss, from the rows themselves. The first learners are the members."""

    def __init__(self, seed, outputs, rows=60):
        random = np.random.default_rng(seed)
        self.votes = random.choice([-1, 1], (POOL, rows))
        self.weights = random.normal(0, 0.3, (outputs, MEMBERS))
        self.penalties = random.uniform(0, 1e-5, POOL)
        pairs = random.integers([-99, 1], [99, 50], (outputs, rows, 2))
        self.g, self.h = pairs[..., 0] / 100, pairs[..., 1] / 100
        sums = zip(*(_core.Votes.stored(self.votes, 1).gram(own, 1) for own in pairs), strict=True)
        model = *map(np.array, sums), 0.01, self.weights, RIDGE, self.penalties, np.zeros(POOL)
        self.selection = _core.Selection(*model, 0, MEMBERS)

    def loss(self, support, weights):
        change = weights @ self.votes[support] - self.weights @ self.votes[:MEMBERS]
        change += ((self.g - self.h * change).sum(axis=1) / self.h.sum(axis=1))[:, None]
        return (self.h * change**2 / 2 - self.g * change).sum() + RIDGE * (weights**2).sum() / 2

    def refitted(self, support):
        """The weights from ridge regression, with a free intercept."""
        design = np.vstack([self.votes[support], np.ones(self.votes.shape[1])])
        scores, ridge = self.weights @ self.votes[:MEMBERS], np.diag([RIDGE] * len(support) + [0])
        each = zip(self.g, self.h, scores, strict=True)
        solved = [
            np.linalg.solve(design * h @ design.T + ridge, design @ (g + h * s)) for g, h, s in each
        ]
        return np.array(solved)[:, :-1]

    def value(self, support):
        return (
            self.loss(list(support), self.refitted(list(support)))
            + self.penalties[list(support)].sum()
        )


def assert_equal_but_for_a_constant(energies, losses):
    assert np.ptp(np.subtract(energies, losses)) < 1e-7


@given(seeds, st.integers(1, 3))
def test_one_or_two_exchanges_have_their_exact_change_as_energy(isa, seed, outputs):
    own = Pool(seed, outputs)
    start = own.selection.support()[0]
    changes = {n: [] for n in range(MEMBERS + 1)}
    for support in combinations(range(POOL), MEMBERS):
        changes[len(set(support) - set(start))].append(own.value(support) - own.value(start))
    qubo = own.selection.qubo(52)
    assert len(qubo) or min(changes[1]) > -1e-6
    for i, j in product(range(len(qubo)), repeat=2):
        if i == j:
            assert np.isclose(changes[1], qubo[i, i], atol=1e-7).any()
        elif i < j and (energy := qubo[i, i] + qubo[j, j] + qubo[i, j]) < min(
            qubo[i, i], qubo[j, j], 0
        ):
            assert np.isclose(changes[2], energy, atol=1e-7).any()


@given(seeds, st.integers(1, 3), st.integers(1, 12))
def test_no_answer_makes_a_support_worse_or_too_large(seed, outputs, window):
    own, random = Pool(seed, outputs), np.random.default_rng(seed)
    for _ in range(3):
        before, qubo = own.value(own.selection.support()[0]), own.selection.qubo(window)
        gain = own.selection.apply(random.integers(2, size=len(qubo)))
        support, weights = own.selection.support()
        assert len(qubo) <= window and len(support) <= MEMBERS and gain >= 0
        assert own.value(support) <= before - gain + 1e-7
        assert weights == pytest.approx(own.refitted(support))


def test_exchanges_nearly_always_reach_the_best_support_and_the_start_seldom_is():
    started = reached = 0
    for seed in range(40):
        own = Pool(seed, 1)
        best = list(min(combinations(range(POOL), MEMBERS), key=own.value))
        started += own.selection.support()[0] == best
        while len(qubo := own.selection.qubo(12)):
            states = all_states(len(qubo))
            own.selection.apply(states[np.vecdot(states @ qubo, states).argmin()])
        reached += own.selection.support()[0] == best
    assert started < 15 and reached >= 38


@given(seeds)
def test_rounding_the_least_squares_weights(seed):
    own, batches = Pool(seed, 1), []
    support, weights = own.selection.support()

    def solve(batch):
        batches.append(batch)
        return batch.initial_states

    points = joint_points(
        *own.selection.model(support), weights, np.zeros(len(support)), 4, [0.8], 52, solve
    )
    size, states = 0.8 * np.abs(weights).max() / 15, all_states(len(support))
    floors = np.floor(weights / size).clip(-15, 14)
    losses = [own.loss(support, size * (floors + state)) for state in states]
    assert_equal_but_for_a_constant(batches[0][0].energies(states), losses)
    assert (points[0] == np.rint(weights / size).clip(-15, 15)).all()


@pytest.mark.parametrize("bits", [1, 2])
def test_the_papers_qubos_are_equation_2(monkeypatch, bits):
    """Every QUBO of a real fit, in the outer loop too, against the loss from the rows."""
    choose, gram, seen, grams = paper._Output._choose, paper._Output._gram, [], []

    def recording(self, learners, signed):
        grams.append(learners)
        return gram(self, learners, signed)

    def checking(self, frozen, kept, weights):
        before, solve = self._totals(frozen) / self.most, self.paper.solve

        def check(batch):
            window = grams[-1][len(frozen) :]
            votes = np.array([self.rows.votes([own])[0].totals([1], 1) for own in window])
            states = all_states(batch.shape[1])
            w = 2 ** np.arange(bits) @ states.reshape(len(states), bits, -1) / self.most
            scores = (before + w @ votes) / (len(frozen) + self.slots)
            losses = (scores - self.labels) ** 2 @ (self.sample_weights * self.rows.unit)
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

    monkeypatch.setattr(paper._Output, "_gram", recording)
    monkeypatch.setattr(paper._Output, "_choose", checking)
    X = np.random.default_rng(0).normal(size=(400, 6))
    QBoostClassifier(algorithm="paper", window=6, weight_bits=bits, random_state=0).fit(
        X, X.sum(1) > 0
    )
    assert min(seen) == 0 < max(seen)
