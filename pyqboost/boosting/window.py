"""One round's choice: QUBOs pick learners from a window, and then their points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pyqboost._types import Flags, Floats, Integers, States
from pyqboost.boosting.quadratic import Quadratic, with_size_penalties
from pyqboost.problems import QuboBatch

Solve = Callable[[QuboBatch], States]

# A learner's two bits give it these shares of its expected weights.
_SHARES = np.array([0.3, 0.7])
# The prices of a learner to try, against the worth of the weakest one that the budget admits.
_PRICES = np.array([0.3, 0.6, 1.0])
# The sizes of a point to try, against the one that gives the largest weight the most points.
_STRETCHES = np.array([0.8, 1.0, 1.25])
_PLAIN_STRETCHES = np.array([0.3, 0.45, 0.6, 0.8])
# For a plain vote: the sizes of a point against the mean weight, and bisections of the price.
_PLAIN_SCALES = np.array([0.7, 1.0, 1.3])
_BISECTIONS = 3


@dataclass(frozen=True)
class Selector:
    """Finds integer points that make a quadratic model low, within a budget of learners.

    `window` bounds the variables of every QUBO. `penalty` is the least that a learner must gain.
    """

    solve: Solve
    window: int
    weight_bits: int
    penalty: float

    @property
    def capacity(self) -> int:
        """Learners in a window. Each has two bits at most, or its price would not be quadratic."""
        return self.window // min(self.weight_bits, 2)

    def candidates(self, model: Quadratic, points: Integers, budget: int) -> Integers:
        """Sets of points worth scoring on the true loss: models by outputs by learners.

        The model's first learners are the members, which now have these points.
        """
        rivals, worth, weights = model.extend(points.shape[1], budget, self.penalty)
        chosen = rivals < 0
        if not chosen.any():
            return np.zeros((1, *weights.shape), dtype=np.int32)
        window = self._fill(rivals, worth, points.shape[1])
        price = worth[chosen].min() if chosen.sum() >= budget else 0.0
        if self.weight_bits == 1 and len(weights) == 1:
            return self._plain_votes(model, window, chosen, weights[0], points[0], price, budget)
        return self._round(model, self._select(model, window, chosen, weights, price, budget))

    def _fill(self, rivals: Integers, worth: Floats, members: int) -> Integers:
        """Newcomers, then the best challengers with the members that they would replace, and then
        the weakest of the other members."""
        ranked = np.argsort(-worth, kind="stable")
        chosen, challengers = ranked[rivals[ranked] < 0], ranked[rivals[ranked] >= 0]
        challengers = challengers[: max(self.capacity - len(chosen), self.capacity // 2)]
        duels = np.array([challengers, rivals[challengers]]).T.ravel()
        order = np.concatenate([chosen[chosen >= members], duels, chosen[::-1]])
        return np.array(list(dict.fromkeys(order.tolist()))[: self.capacity])

    def _select(
        self,
        model: Quadratic,
        window: Integers,
        chosen: Flags,
        weights: Floats,
        price: float,
        budget: int,
    ) -> Floats:
        """The best real weights on the best set of learners that a sweep of prices finds.

        Members outside the window stay, and their weights adapt.
        """
        frozen = chosen.copy()
        frozen[window] = False
        shares = _SHARES if self.weight_bits > 1 else np.ones(1)
        steps = weights[:, None, window] * shares[:, None]
        matrix = model.refitting(window, np.flatnonzero(frozen)).qubo(
            steps.clip(0) if model.one_sided else steps
        )
        prices = np.array(sorted(set(np.maximum(price * _PRICES, self.penalty).tolist())))
        start = np.tile(chosen[window], (len(prices), len(shares)))
        states = self.solve(
            QuboBatch(with_size_penalties(matrix, len(window), prices), None, start)
        )
        supports = np.tile(frozen, (len(prices), 1))
        supports[:, window] = states.reshape(len(prices), -1, len(window)).any(axis=1)
        refitted, values = model.refit(supports, budget, self.penalty)
        return refitted[values.argmin()]

    def _round(self, model: Quadratic, weights: Floats) -> Integers:
        """Round to points at several scales. QUBOs decide, jointly, which weights round up."""
        most = 2**self.weight_bits - 1
        stretches = _STRETCHES if most > 1 else _PLAIN_STRETCHES
        support = np.flatnonzero(weights.any(axis=0))
        model = model.restricted(support)
        largest = np.maximum(np.abs(weights).max(axis=1, keepdims=True), 1e-12)
        scales = stretches[:, None, None] * largest / most
        points = (weights[:, support] / scales).clip(0 if model.one_sided else -most, most)
        floors = np.minimum(np.floor(points), most - 1)
        for first in range(0, len(support), self.window):
            block = slice(first, first + self.window)
            nearest = points[:, :, block] - floors[:, :, block] > 0.5
            points[:, :, block] = floors[:, :, block]
            batch = model.rounding_qubos(block, points, scales, nearest)
            points[:, :, block] += self.solve(batch).reshape(nearest.shape)
        rounded = np.zeros((len(stretches), *weights.shape), dtype=np.int32)
        rounded[:, :, support] = points
        return rounded

    def _plain_votes(
        self,
        model: Quadratic,
        window: Integers,
        chosen: Flags,
        weights: Floats,
        points: Integers,
        price: float,
        budget: int,
    ) -> Integers:
        """Equal weights change which learners are best, so here the bits are the points themselves.

        Each scale has its own bisection for the price that meets the budget.
        """
        frozen = np.zeros_like(weights)
        frozen[: len(points)] = points
        frozen[window] = 0
        signs = np.where((weights[window] < 0) & (not model.one_sided), -1.0, 1.0)
        scales = _PLAIN_SCALES * np.abs(weights[chosen]).mean()
        matrices = np.array(
            [model.given(window, s * frozen[None]).qubo(s * signs[None, None]) for s in scales]
        )
        states = np.tile(chosen[window], (len(scales), 1)).astype(np.int8)
        prices = np.full(len(scales), max(0.7 * price, self.penalty))
        low, high = np.zeros_like(prices), np.full_like(prices, np.inf)
        found, values = [], []
        for _ in range(_BISECTIONS):
            problems = with_size_penalties(matrices, len(window), prices)
            states = self.solve(QuboBatch(problems, None, states))
            votes = np.tile(frozen, (len(scales), 1))
            votes[:, window] = states * signs
            sizes = np.count_nonzero(votes, axis=1)
            found.append(model.trimmed(votes * scales[:, None], budget))
            values.append(model.values(found[-1][:, None]))
            if ((sizes == budget) | ((sizes < budget) & (prices <= self.penalty))).all():
                break
            low, high = (
                np.where(sizes > budget, prices, low),
                np.where(sizes > budget, high, prices),
            )
            prices = np.maximum(np.where(np.isinf(high), 2 * low, (low + high) / 2), self.penalty)
        best = np.array(found)[np.argmin(values, axis=0), np.arange(len(scales))]
        return np.sign(best).astype(np.int32)[:, None]
