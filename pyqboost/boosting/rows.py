"""The training rows, which the Newton loop sees only through exact sums."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._types import Flags, Floats, Integers, States
from pyqboost.boosting.dictionaries.base import Dictionary, Request
from pyqboost.boosting.vote import Learner, Vote

# Curvatures are rounded to about this fraction of the mean loss, which keeps Gram matrices cheap.
_CURVATURE_STEPS = 2**12


class Rows:
    """Labels, weights and the votes of the current pool of learners.

    Parameters
    ----------
    masses : array of shape (outputs, rows, 2)
        Each row's positive and negative weight, in fixed point.
    unit : float
        The real value of a fixed-point 1.
    """

    def __init__(
        self, dictionary: Dictionary[Any], masses: Integers, unit: float, threads: int
    ) -> None:
        self.dictionary, self.masses, self.unit, self.threads = dictionary, masses, unit, threads
        self.held_out: Integers | None = None
        self._votes: Sequence[States] = []
        self._pairs = masses
        self.mass = int(masses[0].sum()) * unit

    @classmethod
    def of(
        cls, dictionary: Dictionary[Any], labels: Integers, weights: Floats, threads: int
    ) -> "Rows":
        """Two classes make one output. More make one each, against the rest."""
        # A power of two keeps whole-number weights exact.
        unit = 2.0 ** int(np.ceil(np.log2(weights.max()))) / _core.MAX_WEIGHT
        fixed = np.rint(weights / unit).astype(np.int32)
        num_classes = labels.max() + 1
        positives = [1] if num_classes == 2 else range(num_classes)
        masses = np.empty((len(positives), len(labels), 2), dtype=np.int32)
        for own, positive in zip(masses, positives, strict=True):
            own[:, 0] = fixed * (labels == positive)
            own[:, 1] = fixed - own[:, 0]
        return cls(dictionary, masses, unit, threads)

    def holding_out(self, held_out: Flags) -> "Rows":
        """The same rows, with some of them moved to validation."""
        kept = self.masses * held_out[:, None]
        rows = Rows(self.dictionary, self.masses - kept, self.unit, self.threads)
        rows.held_out = kept
        return rows

    def near_boundary(self, vote: Vote) -> "Rows":
        """The same rows, each weighted by 4 p (1 - p) for the vote's probability p."""
        self.expand_at(vote)
        masses = np.where(self.masses > 0, 4 * self._pairs[:, :, 1:], 0)
        return Rows(self.dictionary, masses, self.unit, self.threads)

    @property
    def num_outputs(self) -> int:
        return len(self.masses)

    def _votes_for(self, output: int) -> States:
        return self._votes[output if len(self._votes) > 1 else 0]

    def cast(self, pool: Sequence[Learner]) -> None:
        """Evaluate the learners that the next sums are about."""
        self._votes = []  # frees the last pool's memory first
        self._votes = self.dictionary.votes(pool)

    def totals(self, points: Integers, output: int) -> Integers:
        largest = self.dictionary.largest_vote
        return _core.totals(self._votes_for(output), largest, points, self.threads)

    def all_totals(self, vote: Vote) -> Integers:
        """Outputs by rows."""
        self.cast(vote.learners)
        return np.array([self.totals(own, output) for output, own in enumerate(vote.points)])

    def expand_at(self, vote: Vote) -> float:
        """Take each row's gradient and curvature under this vote, and return the mean curvature."""
        totals = self.all_totals(vote)
        mean_loss = max(vote.loss / (self.mass * self.num_outputs), 1e-6)
        step = 2.0 ** int(np.log2(mean_loss / _CURVATURE_STEPS))
        self._pairs = _core.newton_pairs(
            totals, self.masses, vote.links, step, self.unit, self.threads
        )
        return float(self._pairs[:, :, 1].sum() * self.unit / (self.mass * self.num_outputs))

    def propose(self, vote: Vote, ridge: float, count: int) -> list[Learner]:
        request = Request(self._pairs, self.unit, vote.learners, vote.weights, ridge, count)
        return self.dictionary.propose(request)

    def moments_of(self, pairs: Integers, output: int) -> tuple[Integers, Integers]:
        """The pool's Gram matrix and gradient, in fixed point. A constant learner comes last."""
        return _core.gram(
            self._votes_for(output), self.dictionary.largest_vote, pairs, self.threads
        )

    def moments(self) -> tuple[Integers, Integers]:
        """`moments_of` the Newton pairs, for every output."""
        grams, gradients = zip(
            *map(self.moments_of, self._pairs, range(self.num_outputs)), strict=True
        )
        return np.array(grams), np.array(gradients)

    def tally(self, points: Integers, output: int, held_out: bool = False) -> Integers:
        """For each row of points, the masses by total: models by (2 * reach + 1) by 2."""
        masses = self.held_out if held_out and self.held_out is not None else self.masses
        largest = self.dictionary.largest_vote
        reach = int(np.abs(points).sum(axis=1).max()) * largest
        votes = self._votes_for(output)
        return _core.tally(votes, largest, points, reach, masses[output], self.threads)


def distinct_learners(grams: Integers, one_sided: bool) -> Flags:
    """Flag the learners that vote neither as a constant nor as an earlier learner does.

    By Cauchy and Schwarz, only equal votes have a product as large as both their squares.
    """
    squares = grams.diagonal(axis1=1, axis2=2)
    products = grams if one_sided else np.abs(grams)
    alike = (products >= np.maximum(squares[:, :, None], squares[:, None, :])).all(axis=0)
    constant = (np.abs(grams[:, -1]) >= np.maximum(squares, squares[:, -1:])).all(axis=0)
    return ((alike.argmax(axis=1) == np.arange(grams.shape[1])) & ~constant)[:-1]
