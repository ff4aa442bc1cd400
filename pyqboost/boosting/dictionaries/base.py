"""What the training loops need from a family of weak learners."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from pyqboost._types import Floats, Integers, States
from pyqboost.boosting.scorecard import Rule

L = TypeVar("L")


class Request(NamedTuple, Generic[L]):
    """The state of Newton training, from which a dictionary proposes learners."""

    pairs: Integers  # outputs x rows x (minus the gradient, curvature), in fixed point
    unit: float  # the real value of a fixed-point 1
    members: Sequence[L]
    weights: Floats  # outputs x members
    ridge: float
    count: int  # type: ignore[assignment]


class Described(NamedTuple):
    """Learners as rules."""

    rules: list[Rule]
    offsets: Integers  # for each output, the vote's total minus the rules' total
    importances: Floats  # for each input column


class Dictionary(ABC, Generic[L]):
    """Proposes learners for weighted rows, and evaluates them on those rows.

    Votes are small integers, so that every sum over rows is exact.
    """

    # The vote that stands for 1, the most that a vote can be, and its usual size.
    full_vote = 1
    largest_vote = 1
    typical_vote = 1
    # Whether a learner may take only positive weights.
    one_sided = False
    # How many learners to rank for each one wanted, since some will vote alike.
    spares = 2

    @abstractmethod
    def propose(self, request: Request[L]) -> list[L]:
        """About `request.count` learners that could lower the logistic loss, best first."""

    @abstractmethod
    def rank(self, pairs: Integers, output: int, count: int) -> list[L]:
        """The learners of lowest weighted error, from the pairs (weight * label, weight)."""

    @abstractmethod
    def votes(self, learners: Sequence[L]) -> Sequence[States]:
        """A learners by rows array for each output, or just one if the outputs share it."""


class TableDictionary(Dictionary[L]):
    """Learners on the columns of a table."""

    @abstractmethod
    def describe(
        self, learners: Sequence[L], points: Integers, scales: Floats, masses: Integers
    ) -> Described:
        """Write the learners as rules. `masses` are `Rows.first_masses`."""

    def ensemble(self, learners: Sequence[L]) -> Any:
        """What turns X into the columns that the rules read, or None if they read X itself."""
        return None
