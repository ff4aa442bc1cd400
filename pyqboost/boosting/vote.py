"""A model during training."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from pyqboost._types import Floats, Integers

Learner = Hashable


@dataclass(frozen=True)
class Vote:
    """Output c has the log-odds ``intercept[c] + scale[c] * sum_i points[c, i] * vote_i(x)``."""

    learners: Sequence[Learner]
    points: Integers  # outputs x learners
    links: Floats  # outputs x (scale, intercept)
    loss: float  # logistic, summed over the training rows and the outputs
    errors: float = np.nan  # the weight of the rows that the best cut of the totals gets wrong

    @classmethod
    def of(
        cls,
        pool: Sequence[Learner],
        points: Integers,
        links: Floats,
        loss: float,
        errors: float = np.nan,
    ) -> Self:
        """Keep only the learners of the pool that have points."""
        used = np.flatnonzero(points.any(axis=0))
        return cls(
            [pool[i] for i in used.tolist()],
            points[:, used].astype(np.int32),
            links,
            float(loss),
            errors,
        )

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
