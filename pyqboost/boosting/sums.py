"""Sums over the training rows, which are all that the Newton rounds see of them.

Each is a plain function of its arguments. All but the softmax's are of integers, so no order of
threads or workers changes them.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from pyqboost import _core
from pyqboost._types import Floats, Integers
from pyqboost.boosting.ensemble import Ensemble, Learner
from pyqboost.boosting.losses import Loss

_SOFTMAX_ROWS = 2**14


def unit_for(largest: float) -> float:
    """The real value of a fixed-point 1. A power of two keeps whole-number weights exact."""
    return 2.0 ** int(np.ceil(np.log2(largest))) / _core.MAX_WEIGHT


class Evaluator(Protocol):
    """The half of a dictionary that stays with the rows."""

    def votes(self, learners: Sequence[Learner]) -> Sequence[_core.Votes]:
        """For each output, or just one if the outputs share it."""

    def histograms(self, pairs: Integers, focus: Any) -> Any:
        """The sums of pairs (outputs by rows by 2) that the dictionary searches."""


class Sums(ABC):
    """The rows, wherever they are.

    Attributes
    ----------
    unit : float
        The real value of a fixed-point 1.
    weight, squared_targets : float
        The rows' total weight, and their weighted sum of the first output's squared targets.
    """

    def __init__(self, loss: Loss, num_outputs: int, unit: float) -> None:
        self.loss, self.num_outputs, self.unit = loss, num_outputs, unit
        self.weight, self.squared_targets = (unit * own for own in self.fixed_totals())

    @abstractmethod
    def fixed_totals(self) -> tuple[int, int]:
        """`weight` and `squared_targets` in fixed point."""

    @abstractmethod
    def histograms(self, ensemble: Ensemble | None, focus: Any = None) -> Any:
        """The evaluator's sums of the gradients and Hessians, or for None of the targets."""

    @abstractmethod
    def gram(self, ensemble: Ensemble | None, pool: Sequence[Learner]) -> tuple[Integers, Integers]:
        """Each output's Gram matrix and gradient over the pool, with a constant learner last.

        For None, rows count by their weights instead of their Hessians.
        """

    @abstractmethod
    def score_histograms(
        self, learners: Sequence[Learner], points: Integers
    ) -> tuple[Integers, ...]:
        """Each output's targets, summed by total. `points` is outputs by models by learners."""

    @abstractmethod
    def softmax_sums(self, ensemble: Ensemble, factors: Floats) -> tuple[float, Floats, Floats]:
        """The loss, gradient and Hessian in a slope and a shift on each output's score."""


class Rows(Sums):
    """Rows in this process.

    Parameters
    ----------
    targets : array of shape (outputs, rows, 2)
        Each row's weight times its target, and its weight, in fixed point.
    """

    def __init__(
        self, evaluator: Evaluator, targets: Integers, loss: Loss, unit: float, threads: int
    ) -> None:
        self.evaluator, self.targets, self.threads = evaluator, targets, threads
        self._gradients: tuple[Any, Integers] | None = None
        super().__init__(loss, len(targets), unit)

    def fixed_totals(self) -> tuple[int, int]:
        weighted, weights = self.targets[0].T
        total = int(weights.sum())
        if self.loss.link == "logit":
            return total, int(weighted.sum())
        squares = np.square(weighted, dtype=np.float64)
        squares /= np.maximum(weights, 1)
        return total, int(np.rint(squares, out=squares).sum(dtype=np.int64))

    def votes(self, learners: Sequence[Learner]) -> Sequence[_core.Votes]:
        """For each output."""
        votes = self.evaluator.votes(learners)
        return votes if len(votes) > 1 else [votes[0]] * self.num_outputs

    def gradients(self, ensemble: Ensemble | None) -> Integers:
        """Outputs by rows by (minus the gradient, Hessian). The next call may overwrite them."""
        if ensemble is None:
            return self.targets
        key = ensemble.learners, ensemble.points.tobytes(), [own[:2] for own in ensemble.scalings]
        if self._gradients and self._gradients[0] == key:
            return self._gradients[1]
        # Fresh memory would cost as much as the sums do.
        pairs = self._gradients[1] if self._gradients else np.empty_like(self.targets)
        self._gradients, hessian = None, ensemble.mean_hessian
        each = (
            self.votes(ensemble.learners),
            ensemble.points,
            ensemble.scalings,
            self.targets,
            pairs,
        )
        for votes, points, scaling, targets, out in zip(*each, strict=True):
            totals = votes.totals(points, self.threads)
            self.loss.write_gradients(
                totals, targets, scaling, hessian, self.unit, self.threads, out
            )
        self._gradients = key, pairs
        return pairs

    def histograms(self, ensemble: Ensemble | None, focus: Any = None) -> Any:
        return self.evaluator.histograms(self.gradients(ensemble), focus)

    def gram(self, ensemble: Ensemble | None, pool: Sequence[Learner]) -> tuple[Integers, Integers]:
        pairs = zip(self.votes(pool), self.gradients(ensemble), strict=True)
        grams, gradients = zip(
            *(votes.gram(own, self.threads) for votes, own in pairs), strict=True
        )
        return np.array(grams), np.array(gradients)

    def score_histograms(
        self, learners: Sequence[Learner], points: Integers
    ) -> tuple[Integers, ...]:
        each = zip(self.votes(learners), points, self.targets, strict=True)
        return tuple(votes.score_histograms(own, pairs, self.threads) for votes, own, pairs in each)

    def softmax_sums(self, ensemble: Ensemble, factors: Floats) -> tuple[float, Floats, Floats]:
        each = zip(self.votes(ensemble.learners), ensemble.points, strict=True)
        totals = np.array([votes.totals(points, self.threads) for votes, points in each])
        scales, intercepts = np.array(ensemble.scalings)[:, :2].T[:, :, None]
        classes = self.num_outputs
        loss, gradient, hessian = 0.0, np.zeros(2 * classes), np.zeros((2, classes, 2, classes))
        for first in range(0, totals.shape[1], _SOFTMAX_ROWS):
            part = slice(first, first + _SOFTMAX_ROWS)
            observed = self.targets[:, part, 0] * self.unit
            weights = observed.sum(axis=0)
            inputs = np.array([totals[:, part] * scales + intercepts, np.ones_like(observed)])
            logs = factors[0][:, None] * inputs[0] + factors[1][:, None]
            logs -= logs.max(axis=0)
            probabilities = np.exp(logs)
            total = probabilities.sum(axis=0)
            probabilities /= total
            loss += weights @ np.log(total) - np.vdot(observed, logs)
            gradient += np.vecdot(inputs, weights * probabilities - observed).ravel()
            spread = (inputs * (probabilities * np.sqrt(weights))).reshape(2 * classes, -1)
            hessian -= (spread @ spread.T).reshape(hessian.shape)
            np.einsum("acbc->abc", hessian)[:] += np.vecdot(
                inputs[:, None], inputs * (weights * probabilities)
            )
        return loss, gradient, hessian.reshape(2 * classes, -1)
