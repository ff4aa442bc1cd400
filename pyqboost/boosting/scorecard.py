"""A fitted model as plain data: rules with integer points, and a link to log-odds."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import gcd
from operator import floordiv, mul
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from pyqboost import _core
from pyqboost._types import Floats, Integers
from pyqboost.boosting.columns import as_table, is_sparse, naming_columns, native

_LONGEST_SPAN = 2**25

Points = Annotated[int, msgspec.Meta(ge=-(2**20), le=2**20)]
Coefficient = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]


class Rule(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One test on one column.

    `points` has a row for each case, and in it a number for each output. The cases are the listed
    categories, or else the intervals that the thresholds make, each closed above. Any other value
    gets no points, and neither does a missing one, unless None is among the categories. `weights`
    are the learner's own integer weights, which the points already include.
    """

    column: Annotated[int, msgspec.Meta(ge=0)]
    weights: list[Points]
    points: list[list[Points]]
    thresholds: list[float] = msgspec.field(default_factory=list)
    categories: list[str | None] | None = None

    def __post_init__(self) -> None:
        cases: Sequence[object] = range(len(self.thresholds) + 1)
        if self.categories is not None:
            cases = self.categories
        if not len(self.points) == len(cases) == len(set(cases)):
            raise ValueError("a rule needs one row of points for each of its distinct cases")
        if any(low >= high for low, high in pairwise(self.thresholds)):
            raise ValueError("a rule's thresholds must rise")


class _Steps(NamedTuple):
    """The rules as qb_predict takes them, over the columns in use."""

    used: list[int]
    categories: dict[int, list[str | None]]
    columns: Integers
    thresholds: Floats
    points: Integers


class Scorecard(msgspec.Struct, dict=True, forbid_unknown_fields=True):
    """Output c has the log-odds ``intercepts[c] + scales[c] * total points``.

    Two classes share one output, which is for the second class. More classes have one each, and
    their probabilities are the softmax.
    """

    rules: list[Rule]
    scales: list[Coefficient]
    intercepts: list[Coefficient]

    def __post_init__(self) -> None:
        outputs = len(self.scales)
        widths = {len(row) for rule in self.rules for row in (rule.weights, *rule.points)}
        if not outputs or widths | {len(self.intercepts)} != {outputs}:
            raise ValueError("scales, intercepts and points must have one entry for each output")
        if sum(abs(p) for rule in self.rules for row in rule.points for p in row) >= 2**30:
            raise ValueError("the points are too large to add up")
        kinds = {(rule.column, rule.categories is None) for rule in self.rules}
        if len(kinds) != len(dict(kinds)):
            raise ValueError("a column cannot be both numeric and categorical")

    def in_lowest_terms(self) -> "Scorecard":
        """The same scores, with any factor common to an output's points moved into its scale."""
        rows = [row for rule in self.rules for row in rule.points]
        factors = [gcd(*(row[c] for row in rows)) or 1 for c in range(len(self.scales))]
        if set(factors) == {1}:
            return self
        rules = [
            replace(rule, points=[list(map(floordiv, row, factors)) for row in rule.points])
            for rule in self.rules
        ]
        return Scorecard(rules, list(map(mul, self.scales, factors)), self.intercepts)

    @cached_property
    def _steps(self) -> _Steps:
        by_column = defaultdict(list)
        for rule in self.rules:
            by_column[rule.column].append(rule)
        used = sorted(by_column)
        categories = {}
        columns: list[int] = []
        thresholds: list[float] = []
        points = [np.zeros((0, len(self.scales)), dtype=np.int32)]
        for place, column in enumerate(used):
            rules = by_column[column]
            if rules[0].categories is None:
                cases = [([-np.inf, *rule.thresholds], np.array(rule.points)) for rule in rules]
            else:
                merged: dict[str | None, Any] = defaultdict(int)
                for rule in rules:
                    for category, row in zip(rule.categories or (), rule.points, strict=True):
                        merged[category] += np.array(row)
                categories[column] = list(merged)
                levels = np.reshape(list(merged.values()), (-1, len(self.scales)))
                cases = [([k + 0.5 for k in range(len(merged))], levels)]
            for lower_ends, levels in cases:
                columns += [place] * len(lower_ends)
                thresholds += lower_ends
                points.append(np.diff(levels, axis=0, prepend=0))
        return _Steps(
            used,
            categories,
            np.array(columns, dtype=np.int32),
            np.array(thresholds),
            np.concatenate(points).astype(np.int32),
        )

    def span(self) -> tuple[int, int]:
        """The least and the greatest total of the first output."""
        steps = self._steps
        low = high = 0
        for own in (steps.columns == place for place in range(len(steps.used))):
            _, ranks = np.unique(steps.thresholds[own], return_inverse=True)
            levels = np.bincount(ranks, steps.points[own, 0], 1).cumsum()
            low, high = low + int(levels.min(initial=0)), high + int(levels.max(initial=0))
        if high - low > _LONGEST_SPAN:
            raise ValueError(
                f"the totals span {high - low:,} points; the limit is {_LONGEST_SPAN:,}"
            )
        return low, high

    def totals(self, X: Any, names: Sequence[str], threads: int = 1) -> Integers:
        """Each row's total points, rows by outputs. Only the rules' columns are read."""
        used, categories, steps = *self._steps[:2], self._steps[2:]
        with naming_columns(used, names):
            if is_sparse(X) and X.format == "csr" and not categories:
                rows = native(X.data), X.indices, X.indptr, X.shape[1]
                return _core.predict_rows(*rows, used, *steps, threads)
            return _core.predict(as_table(X, used, categories, names), *steps, threads)

    def scores(self, totals: Integers) -> Floats:
        return totals * np.array(self.scales) + np.array(self.intercepts)


def probabilities(scores: Floats) -> Floats:
    """Class probabilities from scores, rows by outputs."""
    if scores.shape[1] == 1:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(scores * [1, -1]))
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def class_numbers(scores: Floats) -> Integers:
    """The likeliest class of each row."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)
