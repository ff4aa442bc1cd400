"""A model during training."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from pyqboost._types import Floats, Integers, States
from pyqboost.problems import QuboBatch

Learner = Hashable
Solve = Callable[[QuboBatch], States]


@dataclass(frozen=True)
class Vote:
    """Output c has the log-odds ``intercept[c] + scale[c] * sum_i points[c, i] * vote_i(x)``."""

    learners: Sequence[Learner]
    points: Integers  # outputs x learners
    links: Floats  # outputs x (scale, intercept)
    loss: float  # logistic, summed over the training rows and the outputs
    errors: float = np.nan  # the weight of the rows that the best cut of the totals gets wrong
    squares: float = np.nan  # the sum of the squared weights

    @property
    def weights(self) -> Floats:
        return self.points * self.links[:, :1]

    def __len__(self) -> int:
        return len(self.learners)


class Step(msgspec.Struct, forbid_unknown_fields=True):
    """One entry of the training history. Losses are means over the rows."""

    n_learners: int
    training_loss: float
    validation_loss: float | None = None
