"""Rules with integer points, and the link from their total to a prediction."""

from math import gcd
from operator import floordiv, mul
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from pyqboost._types import Floats, Integers
from pyqboost.tables.schema import Column

Index = Annotated[int, msgspec.Meta(ge=0)]
Points = Annotated[int, msgspec.Meta(ge=-(2**20), le=2**20)]
Coefficient = Annotated[float, msgspec.Meta(ge=-1e290, le=1e290)]
Link = Literal["logit", "identity", "log"]


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


class Condition(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A test of one column: ``low < value <= high``, or else being one of `categories`.

    `negated` reverses the test. A missing value passes exactly if `missing` is true. A Boolean is
    the number 0 or 1.
    """

    column: Index
    low: float | None = None
    high: float | None = None
    categories: tuple[str, ...] | None = None
    negated: bool = False
    missing: bool = False

    def __post_init__(self) -> None:
        if self.categories is not None and (self.low, self.high) != (None, None):
            raise ValueError("a condition cannot have both thresholds and categories")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("a condition's thresholds must rise")
        if self.negated and (self.low, self.high) != (None, None):
            raise ValueError("a condition with a threshold cannot be negated")

    @property
    def size(self) -> int:
        """A band has two thresholds, and counts as two conditions."""
        return 1 + (self.low is not None and self.high is not None)

    def _test(self, column: Column) -> str | None:
        """For values that are present. None if it holds for all of them, or for none."""
        name = column.name
        if self.categories:
            listed = ", ".join(map(repr, self.categories))
            if len(self.categories) == 1:
                return f"{name} is {'not ' * self.negated}{listed}"
            return f"{name} {'not ' * self.negated}in ({listed})"
        if self.low is None and self.high is None:
            return None
        if column.type == "boolean":
            return f"{name} is {'false' if self.low is None else 'true'}"
        if self.high is None:
            return f"{name} > {_number(self.low or 0)}"
        above = "" if self.low is None else f"{_number(self.low)} < "
        return f"{above}{name} <= {_number(self.high)}"

    def text(self, column: Column) -> str:
        missing = f"{column.blank!r} or missing" if column.blank else "missing"
        if (test := self._test(column)) is not None:
            return f"{test} or {missing}" if self.missing else test
        if self.negated == (self.categories is None):
            return f"{column.name} is {missing}" if self.missing else "never"
        return "always" if self.missing else f"{column.name} is not {missing}"


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A row gets the points, a number for each output, if all the conditions hold."""

    conditions: Annotated[tuple[Condition, ...], msgspec.Meta(min_length=1)]
    points: tuple[Points, ...]

    def text(self, columns: list[Column]) -> str:
        texts = [own.text(columns[own.column]) for own in self.conditions]
        if len(texts) == 1:
            return texts[0]
        return " and ".join(f"({t})" if t.endswith(" or missing") else t for t in texts)


class Learner(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A weak learner's first column, and its own weights, which the rules' points include."""

    column: Index
    weights: tuple[Points, ...]


class Scorecard(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Output c has the score ``intercepts[c] + scales[c] * total points``.

    Under the link "logit", two classes share one output, the log-odds of the second. More classes
    have one each, and their probabilities are the softmax. Under "identity" the score is the
    prediction, and under "log" it is the prediction's logarithm.

    `learners` is there if the rules are not the learners themselves: a histogram is one learner,
    with a rule for each bin.
    """

    rules: list[Rule]
    scales: list[Coefficient]
    intercepts: list[Coefficient]
    link: Link = "logit"
    learners: list[Learner] | None = None

    def __post_init__(self) -> None:
        outputs = len(self.scales)
        widths = {len(rule.points) for rule in self.rules} | {len(self.intercepts)}
        if not outputs or widths.union(len(own.weights) for own in self.learners or ()) != {
            outputs
        }:
            raise ValueError("scales, intercepts and points must have one entry for each output")
        if sum(abs(points) for rule in self.rules for points in rule.points) >= 2**30:
            raise ValueError("the points are too large to add up")

    @property
    def weak_learners(self) -> list[Learner]:
        if self.learners is not None:
            return self.learners
        return [Learner(rule.conditions[0].column, rule.points) for rule in self.rules]

    @property
    def size(self) -> int:
        return len(self.rules if self.learners is None else self.learners)

    @property
    def conditions(self) -> list[Condition]:
        return [condition for rule in self.rules for condition in rule.conditions]

    @property
    def num_conditions(self) -> int:
        return sum(condition.size for condition in self.conditions)

    def in_lowest_terms(self) -> "Scorecard":
        """The same scores, with any factor common to an output's points moved into its scale."""
        outputs = range(len(self.scales))
        factors = [gcd(*(rule.points[c] for rule in self.rules)) or 1 for c in outputs]
        if set(factors) == {1}:
            return self
        rules = [Rule(r.conditions, tuple(map(floordiv, r.points, factors))) for r in self.rules]
        return replace(self, rules=rules, scales=list(map(mul, self.scales, factors)))

    def scores(self, totals: Integers) -> Floats:
        return totals * np.array(self.scales) + np.array(self.intercepts)

    def predictions(self, totals: Integers) -> Floats:
        """Rows by classes of probabilities, or a number for each row."""
        scores = self.scores(totals)
        if self.link == "logit":
            return probabilities(scores)
        return scores[:, 0] if self.link == "identity" else np.exp(scores[:, 0])


def probabilities(scores: Floats) -> Floats:
    """Class probabilities from scores, rows by outputs."""
    if scores.shape[1] == 1:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(scores * [1, -1]))
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def class_indices(scores: Floats) -> Integers:
    """The likeliest class of each row."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)
