"""The second-order model of the logistic loss, and the QUBOs made from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyqboost import _core
from pyqboost._types import Array, Flags, Floats, Integers
from pyqboost.problems import QuboBatch


@dataclass(frozen=True)
class Quadratic:
    """The sum over outputs of ``w @ hessian @ w / 2 - target @ w``, for the learners' weights w."""

    hessians: Floats  # outputs x learners x learners
    targets: Floats  # outputs x learners
    one_sided: bool

    @classmethod
    def around(
        cls, weights: Floats, grams: Floats, gradients: Floats, ridge: float, one_sided: bool
    ) -> Self:
        """Expand the loss at `weights`, from moments whose last learner is the constant.

        The intercept is at its best for every w, which centres the learners.
        """
        means = grams[:, -1, :-1] / np.maximum(grams[:, -1, -1:], 1e-12)
        hessians = grams[:, :-1, :-1] - means[:, :, None] * grams[:, -1:, :-1]
        targets = (
            gradients[:, :-1] - means * gradients[:, -1:] + np.vecdot(hessians, weights[:, None])
        )
        np.einsum("cii->ci", hessians)[:] += ridge
        return cls(hessians, targets, one_sided)

    def restricted(self, picked: Integers) -> Self:
        """With every other learner's weight at zero."""
        hessians = self.hessians.take(picked, axis=1).take(picked, axis=2)
        return type(self)(hessians, self.targets[:, picked], self.one_sided)

    def given(self, picked: Integers, weights: Floats) -> Self:
        """In the picked learners' changes from `weights`."""
        moved = self.targets - np.vecdot(self.hessians, weights[:, None])
        return type(self)(self.hessians, moved, self.one_sided).restricted(picked)

    def refitting(self, picked: Integers, free: Integers) -> Self:
        """With the `free` learners' weights at their best for each choice of the picked ones."""
        model = self.restricted(picked)
        if not len(free):
            return model
        rows = self.hessians.take(free, axis=1)
        cross = rows.take(picked, axis=2)
        responses = np.linalg.solve(rows.take(free, axis=2), cross).mT
        targets = model.targets - np.vecdot(responses, self.targets[:, None, free])
        return type(self)(model.hessians - responses @ cross, targets, self.one_sided)

    def values(self, weights: Floats) -> Floats:
        """For weights of shape (models, outputs, learners)."""
        slopes = (weights[:, :, None] @ self.hessians)[:, :, 0] / 2 - self.targets
        return np.vecdot(slopes, weights).sum(axis=1)

    def extend(self, members: int, budget: int, penalty: float) -> tuple[Integers, Floats, Floats]:
        """Rivals, worth and weights, as qb_extend_support describes them."""
        return _core.extend_support(
            self.hessians, self.targets, self.one_sided, members, budget, penalty
        )

    def refit(self, supports: Flags, budget: int, penalty: float) -> tuple[Floats, Floats]:
        """Weights and values, as qb_refit_supports describes them."""
        return _core.refit_supports(
            self.hessians, self.targets, self.one_sided, supports, budget, penalty
        )

    def qubo(self, steps: Floats) -> Floats:
        """The model in bits, where bit (b, i) adds ``steps[:, b, i]`` to learner i's weights."""
        _, bits, size = steps.shape
        half = np.einsum("cbi,cij->cbij", steps / 2, self.hessians)
        matrix = np.einsum("cbij,cdj->bidj", half, steps).reshape(bits * size, bits * size)
        np.einsum("ii->i", matrix)[:] -= np.einsum("cbi,ci->bi", steps, self.targets).ravel()
        return matrix

    def rounding_qubos(
        self, block: slice, points: Floats, scales: Floats, initial: Flags
    ) -> QuboBatch:
        """A QUBO for each model and output, whose bits add one to the points in the block."""
        weights = points * scales
        slopes = np.vecdot(self.hessians[:, block], weights[:, :, None]) - self.targets[:, block]
        matrices = scales[..., None] ** 2 / 2 * self.hessians[:, block, block]
        size = slopes.shape[2]
        linear = (scales * slopes).reshape(-1, size)
        return QuboBatch(matrices.reshape(-1, size, size), linear, initial.reshape(-1, size))

    def trimmed(self, weights: Floats, budget: int) -> Floats:
        """For one output: zero the cheapest weights of each row, until it is within the budget."""
        hessian = self.hessians[0]
        while len(over := np.flatnonzero(np.count_nonzero(weights, axis=1) > budget)):
            w = weights[over]
            costs = w * (self.targets - w @ hessian + w * hessian.diagonal() / 2)
            weights[over, np.where(w != 0, costs, np.inf).argmin(axis=1)] = 0
        return weights


def with_size_penalties(matrices: Floats, size: int, penalties: Array) -> Floats:
    """Charge problem k `penalties[k]` for each of its `size` learners that has a bit set.

    With one bit u that is u, and with two it is u + v - uv.
    """
    charged = np.array(np.broadcast_to(matrices, (len(penalties), *matrices.shape[-2:])))
    np.einsum("kii->ki", charged)[:] += penalties[:, None]
    if charged.shape[1] > size:
        np.einsum("kii->ki", charged[:, :size, size:])[:] -= penalties[:, None]
    return charged
