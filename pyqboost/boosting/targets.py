"""Targets and sample weights, checked and put in fixed point alike in every part of the data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pyqboost import _core
from pyqboost._types import Array, Floats, Integers
from pyqboost.boosting.data import Data, Part, factorized
from pyqboost.boosting.losses import TARGET_STEP, LogisticLoss, Loss, PoissonLoss, SquaredLoss
from pyqboost.boosting.sums import Evaluator, Rows, unit_for

MAX_CLASSES = 1000
_MOST_CLASS_ROWS = 2 * 10**9
_MOST_FRACTIONAL_CLASSES = 10


def check_breadth(classes: int, count: int, most: int, what: str) -> None:
    if classes > 2 and classes * count > most:
        raise ValueError(f"{classes} classes times {count:,} {what} is past the limit of {most:,}")


def _weight_factor(total: float, rows: int) -> float:
    """A weight of k means k rows, but weights that average under 1 are scaled up to it."""
    if not rows:
        raise ValueError("every sample weight is zero")
    if not 1e-250 < total < 1e30:
        raise ValueError(f"the sample weights add up to {total:g}, which is no number of rows")
    # Rounding hides the order in which the parts were added.
    return max(1, float(f"{rows / total:.12g}"))


def _power_of_two(value: float) -> float:
    return float(2.0 ** np.ceil(np.log2(value or 1)))


@dataclass(frozen=True)
class Target(ABC):
    """What every part needs to know of the others' targets and weights.

    Attributes
    ----------
    counts : array of shape (parts, strata)
        The rows of any weight. A stratum is a class, or for counts the zeros and the rest.
    factor : float
        What multiplies the sample weights.
    """

    loss: Loss
    counts: Integers
    factor: float
    unit: float

    @property
    def classes(self) -> Array | None:
        return None

    @abstractmethod
    def strata(self, part: Part) -> Integers:
        """Each row's stratum, or -1 if it has no weight."""

    @abstractmethod
    def pairs(self, part: Part) -> Integers:
        """Outputs by rows by (weight times target, weight), in fixed point."""

    def in_own_units(self, scales: Floats, intercepts: Floats) -> tuple[Floats, Floats]:
        """Undo any scaling of the targets."""
        return scales, intercepts

    def mean_loss(self, loss: float, weight: float) -> float:
        return loss / weight

    def rows(self, evaluator: Evaluator, part: Part, threads: int) -> Rows:
        return Rows(evaluator, self.pairs(part), self.loss, self.unit, threads)


def class_pairs(labels: Integers, num_classes: int, weights: Floats, unit: float) -> Integers:
    """Two classes make one output. More make one each, against the rest."""
    positives = [1] if num_classes == 2 else range(num_classes)
    pairs = np.empty((len(positives), len(labels), 2), dtype=np.int32)
    pairs[:, :, 1] = np.rint(weights / unit)
    for own, positive in zip(pairs, positives, strict=True):
        np.multiply(own[:, 1], labels == positive, out=own[:, 0])
    return pairs


def _check_classes(classes: Array) -> None:
    if classes.dtype.kind == "f":
        if np.isinf(classes).any():
            raise ValueError("the target y contains infinity")
        if len(classes) > _MOST_FRACTIONAL_CLASSES and (classes % 1).any():
            raise ValueError("Unknown label type: continuous. For such a y, use QBoostRegressor")
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"the target has {len(classes)} classes; the limit is {MAX_CLASSES}")


def _by_class(part: Part) -> tuple[Array, Floats]:
    """The classes, and for each its weight, its rows that have any, and its largest weight."""
    classes, labels = part.labels
    _check_classes(classes)
    if not part.weighted:
        counts = np.bincount(labels, minlength=len(classes))
        return classes, np.array([counts, counts, counts > 0], dtype=float)
    largest = np.zeros(len(classes))
    np.maximum.at(largest, labels, part.weights)
    sums = (np.bincount(labels, own, len(classes)) for own in (part.weights, part.weights > 0))
    return classes, np.array([*sums, largest])


def _class_factors(classes: Array, totals: Floats, class_weight: Any) -> Floats:
    """What multiplies the weights of each class, whose sums are `totals`. The whole is kept."""
    factors: Floats = np.ones(len(classes))
    if class_weight is not None:
        from sklearn.utils.class_weight import compute_class_weight

        factors = compute_class_weight(
            class_weight, classes=classes, y=classes, sample_weight=totals + 1e-300 * totals.sum()
        )
        if not (np.isfinite(factors) & (factors >= 0)).all():
            raise ValueError("class weights must be finite and not negative")
        factors = factors * (totals > 0) * (totals.sum() / max(totals @ factors, 1e-200))
    weighed = classes[totals * factors > 0]
    if len(weighed) < 2:
        where = "in y" if len(classes) < 2 else "with any weight"
        raise ValueError(f"there is only one class {where}, {weighed.tolist()}; two are needed")
    return factors


def _indices(own: Array, classes: Array) -> Integers:
    return np.arange(len(own)) if len(own) == len(classes) else pd.Index(classes).get_indexer(own)


@dataclass(frozen=True)
class ClassTarget(Target):
    sorted_classes: Array
    class_factors: Floats

    @classmethod
    def of(cls, data: Data, class_weight: Any) -> Self:
        surveys = data.map(_by_class, ())
        if not (found := [own for own, _ in surveys if len(own)]):
            raise ValueError("X is empty")
        classes = found[0] if len(found) == 1 else factorized(np.concatenate(found))[0]
        _check_classes(classes)
        totals, counts, largest = sums = np.zeros((3, len(surveys), len(classes)))
        for index, (own, theirs) in enumerate(surveys):
            sums[:, index, _indices(own, classes)] = theirs
        check_breadth(len(classes), int(counts.sum()), _MOST_CLASS_ROWS, "rows")
        factor = _weight_factor(totals.sum(), int(counts.sum()))
        factors = factor * _class_factors(classes, factor * totals.sum(axis=0), class_weight)
        weighed = (counts * (factors > 0)).astype(np.int64)
        unit = unit_for((largest * factors).max())
        return cls(LogisticLoss(), weighed, factor, unit, classes, factors)

    @property
    def classes(self) -> Array:
        return self.sorted_classes

    def labels(self, part: Part) -> Integers:
        own, labels = part.labels
        return labels if len(own) == len(self.classes) else _indices(own, self.classes)[labels]

    def strata(self, part: Part) -> Integers:
        labels = self.labels(part)
        if not part.weighted and self.class_factors.all():
            return labels
        return np.where((part.weights > 0) & (self.class_factors > 0)[labels], labels, -1)

    def pairs(self, part: Part) -> Integers:
        labels, factors = self.labels(part), self.class_factors
        alike = not part.weighted and (factors == factors[0]).all()
        weights = factors[:1] if alike else part.weights * factors[labels]
        return class_pairs(labels, len(self.classes), weights, self.unit)


def _by_number(part: Part) -> list[float]:
    """Sums, and then maxima, over the rows that have any weight."""
    active = part.weights > 0
    y, weights = (part.numbers[active], part.weights[active])
    events = weights * y
    maxima = (weights, y, -y, events, -events[events > 0])
    sums = map(float, (weights.sum(), np.count_nonzero(y == 0), np.count_nonzero(y)))
    return [*sums, *(own.max(initial=-np.inf) for own in maxima)]


@dataclass(frozen=True)
class NumberTarget(Target):
    """Training sees ``(y - centre) / scale``, rounded to a multiple of `step`."""

    centre: float
    scale: float
    step: float

    @classmethod
    def of(cls, data: Data, loss: str) -> Self:
        surveys = np.array(data.map(_by_number, ()))
        counts = surveys[:, 1:3].astype(np.int64)
        factor = _weight_factor(surveys[:, 0].sum(), int(counts.sum()))
        weight, high, low, most, fewest = surveys[:, 3:].max(axis=0) * [1, 1, -1, 1, -1]
        unit = unit_for(weight * factor)
        if max(high, -low) > 1e150:
            raise ValueError("the target y must be within ±1e150")
        if loss == "squared_error":
            counts = counts.sum(axis=1, keepdims=True)
            scale = _power_of_two((high - low) / 2)
            return cls(SquaredLoss(), counts, factor, unit, low / 2 + high / 2, scale, TARGET_STEP)
        if low < 0 or not high:
            raise ValueError("for loss='poisson', y must not be negative, or all zero")
        scale = _power_of_two(most * factor / (unit * _core.MAX_WEIGHT))
        poisson = PoissonLoss(factor * min(1, fewest) / scale)
        return cls(
            poisson,
            counts,
            factor,
            unit,
            0,
            scale,
            TARGET_STEP * min(1, _power_of_two(high) / scale),
        )

    def strata(self, part: Part) -> Integers:
        own = (part.numbers > 0) & (self.loss.link == "log")
        return np.where(part.weights > 0, own, np.int8(-1))

    def pairs(self, part: Part) -> Integers:
        pairs = np.empty((1, len(part.y), 2), dtype=np.int32)
        pairs[0, :, 1] = np.rint(part.weights * (self.factor / self.unit))
        steps = np.rint((part.numbers - self.centre) / (self.scale * self.step))
        steps *= self.step
        steps *= pairs[0, :, 1]
        pairs[0, :, 0] = np.rint(steps, out=steps)
        return pairs

    def in_own_units(self, scales: Floats, intercepts: Floats) -> tuple[Floats, Floats]:
        if self.loss.link == "log":
            return scales, intercepts + np.log(self.scale)
        return scales * self.scale, intercepts * self.scale + self.centre

    def mean_loss(self, loss: float, weight: float) -> float:
        return loss / weight * self.scale ** (1 if self.loss.link == "log" else 2)


def positive_index(classes: Array | None, pos_label: Any) -> int:
    """Which of two classes the scorecard speaks of."""
    if pos_label is None or classes is None:
        return 1
    if len(classes) != 2 or pos_label not in classes.tolist():
        raise ValueError(
            f"the positive class must be one of two, but it is {pos_label!r} and the classes are "
            f"{classes.tolist()[:20]}"
        )
    return int(classes.tolist().index(pos_label))
