"""What the training loops need from a family of weak learners."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyqboost._types import Floats, Integers, States
from pyqboost.boosting.ensemble import Ensemble
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.boosting.tuning import Tuning
from pyqboost.scorecards.scorecard import Learner, Rule
from pyqboost.tables.schema import Schema


class Request(NamedTuple):
    """The state of Newton training, from which a dictionary proposes learners."""

    ensemble: Ensemble
    ridge: float
    room: int  # how many more learners the budget allows
    explore: bool  # whether growth has stalled, so that a wider search is worth its time


class Dictionary(ABC):
    """Proposes learners. Their votes are small integers, so that every sum over rows is exact."""

    # The vote that stands for 1, and the usual size of a vote.
    full_vote = 1
    typical_vote = 1
    # The sign that weights must have, or 0 for either.
    sign = 0
    # How many learners to rank for each one wanted, since some will vote alike.
    spares = 2
    # About how many unrelated learners a search picks the best of.
    num_candidates = 1.0
    tuning = Tuning()

    @abstractmethod
    def propose(self, sums: Sums, request: Request) -> list[Any]:
        """Learners that could lower the loss, best first."""

    @abstractmethod
    def rank(self, rows: Rows, pairs: Integers, output: int, count: int) -> list[Any]:
        """The learners of lowest weighted error, from the pairs (weight * label, weight)."""

    def penalties(self, learners: Sequence[Any], nat: float) -> tuple[Floats, States]:
        """Each learner's L0 penalty, and the sign that its weights must have."""
        count = len(learners)
        return np.full(count, nat * self.tuning.rule_penalty), np.full(count, self.sign, np.int8)

    def num_conditions(self, learners: Sequence[Any]) -> int:
        return len(learners)

    def num_proposals(self, request: Request) -> int:
        return self.tuning.stumps + 2 * max(request.room, 0)


class Described(NamedTuple):
    """An ensemble as rules."""

    rules: list[Rule]
    learners: list[Learner] | None
    offsets: Integers  # for each output, the votes' total minus the rules' total
    importances: Floats  # for each column
    members: Any = None  # what turns X into the columns that the rules read, if they do not read X


class TableDictionary(Dictionary):
    """Learners on the columns of a table."""

    schema: Schema

    @abstractmethod
    def describe(self, sums: Sums, ensemble: Ensemble) -> Described: ...


def spreads(
    grams: Integers, weights: Floats, columns: Sequence[Sequence[int]], width: int
) -> Floats:
    """The standard deviation of the scores that each column gives.

    `grams` are over the rows' weights. A learner is shared equally among its columns.
    """
    used = sorted({column for own in columns for column in own})
    shares = np.zeros((len(used), len(columns)))
    for learner, own in enumerate(columns):
        shares[np.searchsorted(used, own), learner] = 1 / len(own)
    moments = grams / grams[0, -1, -1]
    covariances = moments[:, :-1, :-1] - moments[:, :-1, -1:] * moments[:, -1:, :-1]
    effects = shares * weights[:, None]
    importances = np.zeros(width)
    importances[used] = np.sqrt(np.vecdot(effects @ covariances, effects).sum(axis=0).clip(0))
    return importances
