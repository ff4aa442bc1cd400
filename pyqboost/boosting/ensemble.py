"""A model during training."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyqboost._types import Floats, Integers, States
from pyqboost.boosting.losses import Scaling
from pyqboost.problems import QuboBatch

Learner = Hashable
Solve = Callable[[QuboBatch], States]


@dataclass(frozen=True)
class Ensemble:
    """Output c has the score ``intercept[c] + scale[c] * sum_i points[c, i] * vote_i(x)``."""

    learners: Sequence[Learner]
    points: Integers  # outputs x learners
    scalings: Sequence[Scaling]  # for each output
    loss: float = np.nan  # summed over the training rows and the outputs
    mean_hessian: float = np.nan
    dispersion: float = 1  # how much of the loss makes one nat
    perfect: bool = False  # whether it leaves nothing in the training rows to get right

    @cached_property
    def weights(self) -> Floats:
        return self.points * np.array([[own.scale] for own in self.scalings])

    @cached_property
    def squared_norm(self) -> float:
        return float(np.vdot(self.weights, self.weights))

    def __len__(self) -> int:
        return len(self.learners)
