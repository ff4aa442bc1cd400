"""What training minimises. The C library holds each loss's formula, and these say what it means."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log2
from typing import ClassVar, NamedTuple, Protocol

from pyqboost import _core
from pyqboost._types import Integers
from pyqboost.scorecards.scorecard import Link

# Hessians are rounded to this share of their mean, which keeps Gram matrices cheap.
_HESSIAN_STEP = 2**-10
# Targets keep this share of their range, and means are rounded no more coarsely.
TARGET_STEP = 2**-20
# Separated classes have no Hessian left, and their weights would grow for ever.
_LEAST_HESSIAN = 1e-4
# Integer points alone leave about this share of the variance.
_ROUNDING_ERROR = 2e-4


class Scaling(NamedTuple):
    """The best scale and intercept for one output's totals, as qb_scaling describes them."""

    scale: float
    intercept: float
    loss: float
    hessian: float
    squares: float
    errors: float


class Fit(Protocol):
    """How well an ensemble fits."""

    @property
    def mean_hessian(self) -> float: ...

    @property
    def dispersion(self) -> float: ...


class Loss(ABC):
    """The negative log-likelihood of an exponential family, under its canonical link."""

    code: ClassVar[int]
    link: ClassVar[Link]
    is_quadratic = False

    def fit_scale(
        self, histogram: Integers, unit: float, ridge: float, guess: float = 0
    ) -> Scaling:
        """From the targets' sums by total. The ridge is on the scale."""
        return Scaling(*_core.fit_scale(self.code, histogram, unit, ridge, guess))

    def write_gradients(
        self,
        totals: Integers,
        targets: Integers,
        scaling: Scaling,
        mean_hessian: float,
        unit: float,
        threads: int,
        out: Integers,
    ) -> None:
        """Minus each row's gradient, and its Hessian, in fixed point."""
        size = 2.0 ** floor(log2(max(mean_hessian, 1e-15)))
        steps = min(TARGET_STEP, size * _HESSIAN_STEP), size * _HESSIAN_STEP
        expansion = scaling.scale, scaling.intercept, *steps, unit
        _core.write_gradients(self.code, expansion, totals, targets, threads, out)

    def value(self, scaling: Scaling, squared_targets: float) -> float:
        return scaling.loss

    def is_perfect(self, scalings: Sequence[Scaling], loss: float, empty_loss: float) -> bool:
        return False

    @abstractmethod
    def ridge_hessian(self, fit: Fit, empty: Fit, power: float) -> float:
        """The Hessian of each of the rows that the ridge stands for."""

    @abstractmethod
    def dispersion(self, scalings: Sequence[Scaling], squared_targets: float) -> float:
        """How much of the loss makes one nat."""


class LogisticLoss(Loss):
    code, link = _core.LOGISTIC, "logit"

    def ridge_hessian(self, fit: Fit, empty: Fit, power: float) -> float:
        """It fades as the labels become predictable, but less so because a class is rare."""
        return max(fit.mean_hessian / (4 * empty.mean_hessian) ** power, _LEAST_HESSIAN)

    def dispersion(self, scalings: Sequence[Scaling], squared_targets: float) -> float:
        """Fitting k classes each against the rest counts their evidence k / (k - 1) times."""
        return len(scalings) / max(len(scalings) - 1, 1)

    def is_perfect(self, scalings: Sequence[Scaling], loss: float, empty_loss: float) -> bool:
        """Whether a cut of each output's totals gets every row's class right."""
        return all(own.errors == 0 for own in scalings)


class SquaredLoss(Loss):
    code, link = _core.SQUARED, "identity"
    is_quadratic = True

    def ridge_hessian(self, fit: Fit, empty: Fit, power: float) -> float:
        """It fades with the share of the variance that is left."""
        return (fit.dispersion / empty.dispersion) ** power

    def is_perfect(self, scalings: Sequence[Scaling], loss: float, empty_loss: float) -> bool:
        return loss <= _ROUNDING_ERROR * empty_loss

    def value(self, scaling: Scaling, squared_targets: float) -> float:
        return max(scaling.squares + squared_targets, 0) / 2

    def dispersion(self, scalings: Sequence[Scaling], squared_targets: float) -> float:
        """The variance of the residuals, which cannot be known finer than the targets are."""
        return max(
            (scalings[0].squares + squared_targets) / scalings[0].hessian, (4 * TARGET_STEP) ** 2
        )


@dataclass(frozen=True)
class PoissonLoss(Loss):
    """`one_event` is what a count of 1 became when the targets were scaled."""

    one_event: float = 1

    code, link = _core.POISSON, "log"

    def ridge_hessian(self, fit: Fit, empty: Fit, power: float) -> float:
        """A prior on the logarithms of the rates, whatever their size."""
        return fit.dispersion / 4

    def dispersion(self, scalings: Sequence[Scaling], squared_targets: float) -> float:
        """The variance over the mean. Counts are taken to vary at least as Poisson's do."""
        return max((scalings[0].squares + squared_targets) / scalings[0].hessian, self.one_event)
