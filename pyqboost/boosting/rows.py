"""The training rows, which the Newton loop sees only through exact sums."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import log2
from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._types import Floats, Integers, States
from pyqboost.boosting.dictionaries.base import Dictionary, Request
from pyqboost.boosting.folds import Strata
from pyqboost.boosting.vote import Learner, Vote

# Curvatures are rounded to about this fraction of the mean loss, which keeps Gram matrices cheap.
_CURVATURE_STEPS = 2**12
_SOFTMAX_ROWS = 2**14


def unit_for(largest_weight: float) -> float:
    """The real value of a fixed-point 1. A power of two keeps whole-number weights exact."""
    return 2.0 ** int(np.ceil(np.log2(largest_weight))) / _core.MAX_WEIGHT


class Sums(ABC):
    """All that the Newton loop knows of the rows, wherever they are.

    Attributes
    ----------
    unit : float
        The real value of a fixed-point 1.
    mass : float
        The weight of the training rows.
    counts : array
        The rows of any weight in each class.
    first_masses : array
        What the dictionary sums to find how much weight each of its bins holds.
    """

    dictionary: Dictionary[Any]
    unit: float
    mass: float
    counts: Integers
    first_masses: Integers
    pairs: Integers

    @property
    def num_outputs(self) -> int:
        """Two classes make one output. More make one each, against the rest."""
        return 1 if len(self.counts) == 2 else len(self.counts)

    @abstractmethod
    def holding_out(self, seed: int, fold: int) -> "Sums":
        """The same rows, with one fold moved to validation."""

    @abstractmethod
    def near_boundary(self, vote: Vote) -> "Sums":
        """The same rows, each weighted by 4 p (1 - p) for the vote's probability p."""

    @abstractmethod
    def cast(self, pool: Sequence[Learner]) -> None:
        """Name the learners that the next sums are about."""

    @abstractmethod
    def expand(self, vote: Vote, step: float) -> int:
        """Take each row's gradient and curvature, as qb_newton_pairs does. Sums the curvatures."""

    @abstractmethod
    def moments(self) -> tuple[Integers, Integers]:
        """Each output's Gram matrix and gradient, in fixed point. A constant learner comes last."""

    @abstractmethod
    def tally(self, points: Integers, output: int, held_out: bool = False) -> Integers:
        """For each row of points, the masses by total: models by (2 * reach + 1) by 2."""

    @abstractmethod
    def softmax_sums(self, vote: Vote, factors: Floats) -> tuple[float, Floats, Floats]:
        """The loss, gradient and Hessian in a slope and a shift on each of the vote's scores."""

    def step_for(self, vote: Vote) -> float:
        mean_loss = max(vote.loss / (self.mass * self.num_outputs), 1e-6)
        return 2.0 ** int(log2(mean_loss / _CURVATURE_STEPS))

    def expand_at(self, vote: Vote) -> float:
        """Expand the loss at this vote, and return the mean curvature."""
        return self.expand(vote, self.step_for(vote)) * self.unit / (self.mass * self.num_outputs)

    def propose(self, vote: Vote, ridge: float, count: int) -> list[Learner]:
        request = Request(self.pairs, self.unit, vote.learners, vote.weights, ridge, count)
        return self.dictionary.propose(request)


class Rows(Sums):
    """Rows in this process, and the votes of the current pool of learners on them.

    Parameters
    ----------
    masses : array of shape (outputs, rows, 2)
        Each row's positive and negative weight, in fixed point.
    """

    def __init__(
        self,
        dictionary: Dictionary[Any],
        strata: Strata,
        masses: Integers,
        unit: float,
        threads: int,
    ) -> None:
        self.dictionary, self.masses, self.unit, self.threads = dictionary, masses, unit, threads
        self.strata, self.counts, self.first_masses = strata, strata.counts, masses[:1]
        self.held_out: Integers | None = None
        self._votes: Sequence[States] = []
        self._pool: Sequence[Learner] | None = None
        self._scored: tuple[Vote, Floats] | None = None
        self._expanded: tuple[Any, int] = None, 0
        self.pairs = masses
        self.fixed_mass = int(masses[0].sum())
        self.mass = self.fixed_mass * unit

    @classmethod
    def of(
        cls, dictionary: Dictionary[Any], labels: Integers, weights: Floats, threads: int
    ) -> "Rows":
        """A whole table."""
        strata = Strata.of(labels, weights > 0)
        return cls.part(dictionary, strata, weights, unit_for(weights.max()), threads)

    @classmethod
    def part(
        cls, dictionary: Dictionary[Any], strata: Strata, weights: Floats, unit: float, threads: int
    ) -> "Rows":
        fixed = np.rint(weights / unit).astype(np.int32)
        positives = [1] if len(strata.counts) == 2 else range(len(strata.counts))
        masses = np.empty((len(positives), len(weights), 2), dtype=np.int32)
        for own, positive in zip(masses, positives, strict=True):
            own[:, 0] = fixed * (strata.labels == positive)
            own[:, 1] = fixed - own[:, 0]
        return cls(dictionary, strata, masses, unit, threads)

    def weighing(self, masses: Integers) -> "Rows":
        return Rows(self.dictionary, self.strata, masses, self.unit, self.threads)

    def holding_out(self, seed: int, fold: int) -> "Rows":
        kept = self.masses * (self.strata.folds(seed) == fold)[:, None]
        rows = self.weighing(self.masses - kept)
        rows.held_out = kept
        return rows

    def by_curvature(self, vote: Vote, step: float) -> "Rows":
        self.expand(vote, step)
        return self.weighing(np.where(self.masses > 0, 4 * self.pairs[:, :, 1:], 0))

    def near_boundary(self, vote: Vote) -> "Rows":
        return self.by_curvature(vote, self.step_for(vote))

    def _votes_for(self, output: int) -> States:
        return self._votes[output if len(self._votes) > 1 else 0]

    def cast(self, pool: Sequence[Learner]) -> None:
        if pool != self._pool:
            self.release()
            self._votes, self._pool = self.dictionary.votes(pool), list(pool)

    def release(self) -> None:
        """Free the votes."""
        self._votes, self._pool, self._scored = [], None, None

    def totals(self, points: Integers, output: int) -> Integers:
        largest = self.dictionary.largest_vote
        return _core.totals(self._votes_for(output), largest, points, self.threads)

    def expand(self, vote: Vote, step: float) -> int:
        key = list(vote.learners), vote.points.tobytes(), vote.links.tobytes(), step
        if key == self._expanded[0]:
            return self._expanded[1]
        self.cast(vote.learners)
        # The pairs are rewritten in place, since fresh memory costs as much as the sums do.
        self._expanded, curvature = (None, 0), 0
        if self.pairs is self.masses:
            self.pairs = np.empty_like(self.masses, dtype=np.int32, order="C")
        for k, link in enumerate(vote.links.tolist()):
            totals = self.totals(vote.points[k], k)
            curvature += _core.newton_pairs(
                totals, self.masses[k], link, step, self.unit, self.threads, self.pairs[k]
            )
        self._expanded = key, curvature
        return self._expanded[1]

    def moments_of(self, pairs: Integers, output: int) -> tuple[Integers, Integers]:
        """As `moments` does, for one output and any pairs."""
        return _core.gram(
            self._votes_for(output), self.dictionary.largest_vote, pairs, self.threads
        )

    def moments(self) -> tuple[Integers, Integers]:
        each = [self.moments_of(self.pairs[k], k) for k in range(self.num_outputs)]
        grams, gradients = zip(*each, strict=True)
        return np.array(grams), np.array(gradients)

    def tally(self, points: Integers, output: int, held_out: bool = False) -> Integers:
        masses = self.held_out if held_out and self.held_out is not None else self.masses
        votes, largest = self._votes_for(output), self.dictionary.largest_vote
        return _core.tally(votes, largest, points, masses[output], self.threads)

    def softmax_sums(self, vote: Vote, factors: Floats) -> tuple[float, Floats, Floats]:
        if not self._scored or self._scored[0] is not vote:
            self.cast(vote.learners)
            totals = np.array([self.totals(own, k) for k, own in enumerate(vote.points)])
            self._scored = vote, totals * vote.links[:, :1] + vote.links[:, 1:]
        scores = self._scored[1]
        classes = self.num_outputs
        loss, gradient, hessian = 0.0, np.zeros(2 * classes), np.zeros((2, classes, 2, classes))
        for first in range(0, scores.shape[1], _SOFTMAX_ROWS):
            part = slice(first, first + _SOFTMAX_ROWS)
            observed = self.masses[:, part, 0] * self.unit
            mass = observed.sum(axis=0)
            inputs = np.array([scores[:, part], np.ones_like(observed)])
            logs = factors[0][:, None] * inputs[0] + factors[1][:, None]
            logs -= logs.max(axis=0)
            chances = np.exp(logs)
            total = chances.sum(axis=0)
            chances /= total
            loss += mass @ np.log(total) - np.vdot(observed, logs)
            gradient += np.vecdot(inputs, mass * chances - observed).ravel()
            spread = (inputs * (chances * np.sqrt(mass))).reshape(2 * classes, -1)
            hessian -= (spread @ spread.T).reshape(hessian.shape)
            np.einsum("acbc->abc", hessian)[:] += np.vecdot(
                inputs[:, None], inputs * (mass * chances)
            )
        return loss, gradient, hessian.reshape(2 * classes, -1)
