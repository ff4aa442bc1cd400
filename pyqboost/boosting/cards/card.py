"""A scorecard in the user's own names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyqboost._text import printable
from pyqboost._types import Flags, Floats, Integers
from pyqboost.boosting.scorecard import Rule, Scorecard, class_numbers, probabilities

_SHOWN_TOTALS = 11
# Totals whose log-odds are beyond this all read as 0% or 100%.
_CERTAIN = 7


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


class Case(NamedTuple):
    """Points for one of `categories` or, if that is None, for ``low < value <= high``."""

    column: int
    points: list[int]
    low: float | None = None
    high: float | None = None
    categories: list[str | None] | None = None

    @property
    def texts(self) -> list[str]:
        return [text for text in self.categories or () if text is not None]

    @property
    def if_missing(self) -> bool:
        return None in (self.categories or ())

    def condition(self, name: str) -> str:
        if self.categories is not None:
            texts = list(map(repr, self.texts))
            if not texts:
                return f"{name} is missing"
            test = f"{name} is {texts[0]}" if len(texts) == 1 else f"{name} in ({', '.join(texts)})"
            return f"{test} or missing" if self.if_missing else test
        if self.low is None:
            return (
                f"{name} is not missing" if self.high is None else f"{name} <= {_number(self.high)}"
            )
        if self.high is None:
            return f"{name} > {_number(self.low)}"
        return f"{_number(self.low)} < {name} <= {_number(self.high)}"

    def holds(self, X: Any, names: Sequence[str]) -> Flags:
        ends = [end for end in (self.low, self.high) if end is not None]
        points = [[0]] * (self.low is not None) + [[1]] + [[0]] * (self.high is not None)
        rule = Rule(self.column, [1], points * len(self.categories or [0]), ends, self.categories)
        return Scorecard([rule], [1], [0]).totals(X, names)[:, 0] > 0


def _cases(rule: Rule, sign: int) -> Iterator[Case]:
    rows = [[sign * point for point in row] for row in rule.points]
    if rule.categories is None:
        lows, highs = [None, *rule.thresholds], [*rule.thresholds, None]
        for points, low, high in zip(rows, lows, highs, strict=True):
            yield Case(rule.column, points, low, high)
        return
    listed = sorted(zip(rows, rule.categories, strict=True), key=lambda case: case[0])
    for points, group in groupby(listed, key=lambda case: case[0]):
        yield Case(rule.column, points, categories=[category for _, category in group])


@dataclass(frozen=True)
class Card:
    """With two classes, more points mean more risk of ``classes[positive]``."""

    scorecard: Scorecard
    names: Sequence[str]
    classes: Sequence[Any]
    positive: int = 1
    target: str | None = None  # the name of its column

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def sign(self) -> int:
        return 1 if self.positive else -1

    @property
    def outputs(self) -> Sequence[Any]:
        """The class of each output."""
        return [self.classes[self.positive]] if self.binary else self.classes

    @property
    def links(self) -> list[tuple[float, float]]:
        """Each output's intercept, and its score for a point."""
        pairs = zip(self.scorecard.intercepts, self.scorecard.scales, strict=True)
        return [(self.sign * intercept, scale) for intercept, scale in pairs]

    @cached_property
    def cases(self) -> list[Case]:
        found = (case for rule in self.scorecard.rules for case in _cases(rule, self.sign))
        return [case for case in found if any(case.points)]

    @property
    def point_names(self) -> list[str]:
        return ["points"] if self.binary else [f"points_{label}" for label in self.classes]

    @property
    def chance_names(self) -> list[str]:
        return [f"probability_{label}" for label in self.classes]

    def chances(self, X: Any) -> Floats:
        return probabilities(self.scorecard.scores(self.scorecard.totals(X, self.names)))

    def condition(self, case: Case) -> str:
        return case.condition(self.names[case.column])

    def _totals(self) -> tuple[Integers, Floats]:
        """Two classes' totals from the least to the greatest, and the model's scores for them."""
        if not self.binary:
            raise ValueError("with more than two classes, risk depends on every class's points")
        low, high = self.scorecard.span()
        totals = np.arange(low, high + 1)[:: self.sign]
        return self.sign * totals, self.scorecard.scores(totals[:, None])

    @property
    def cut(self) -> int:
        """The least total at which the positive class is predicted."""
        totals, scores = self._totals()
        return int(totals[0] + np.count_nonzero(class_numbers(scores) != self.positive))

    def risks(self) -> pd.DataFrame:
        totals, scores = self._totals()
        return pd.DataFrame({"points": totals, "risk": probabilities(scores)[:, self.positive]})

    def some_risks(self) -> list[tuple[int, str]]:
        """A line's worth of round totals, with their risks as text."""
        totals, scores = self._totals()
        risks, unsure = probabilities(scores)[:, self.positive], np.abs(scores[:, 0]) < _CERTAIN
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        choices = ((totals % step == 0) & (unsure | (unsure.sum() < 2)) for step in steps)
        shown = next(flags for flags in choices if flags.sum() <= _SHOWN_TOTALS)
        return [
            (int(t), f"{risk:.1%}") for t, risk in zip(totals[shown], risks[shown], strict=True)
        ]

    def frame(self) -> pd.DataFrame:
        rows = [(self.condition(c), self.names[c.column], *c.points) for c in self.cases]
        frame = pd.DataFrame(rows, columns=["rule", "feature", *self.point_names])
        return frame.astype(dict.fromkeys(self.point_names, int))

    def fired(self, X: Any) -> Flags:
        """Rows by cases."""
        flags = np.array([case.holds(X, self.names) for case in self.cases], dtype=bool)
        return flags.reshape(-1, X.shape[0]).T

    def text(self, shown: Flags | None = None) -> str:
        """Every case with the link and the risks, or only the cases `shown` and their total."""
        cases = self.cases if shown is None else [self.cases[k] for k in np.flatnonzero(shown)]
        labels = [printable(label) for label in self.outputs]
        table = [[*(["points"] if self.binary else labels), "rule"]]
        for case in cases:
            cells = [f"{points:+d}" if points else "." for points in case.points]
            table.append([*cells, printable(self.condition(case))])
        if shown is not None:
            totals = [sum(case.points[k] for case in cases) for k in range(len(labels))]
            return _aligned([*table, [*map(str, totals), "in all"]])
        parts = [_aligned(table) if cases else "No rule does better than the class frequencies."]
        quantity = "log-odds" if self.binary else "softmax score"
        parts.append(
            "\n".join(
                f"{quantity} of {label} = {intercept:.4g} + {scale:.4g} * total points"
                for label, (intercept, scale) in zip(labels, self.links, strict=True)
            )
        )
        if self.binary and cases:
            totals, risks = zip(*self.some_risks(), strict=True)  # type: ignore[assignment]
            parts.append(_aligned([["total", *map(str, totals), ""], ["risk", *risks, ""]]))
        return "\n\n".join(parts)


def _aligned(table: list[list[str]]) -> str:
    """Columns are set to the right, but for the last."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)][:-1]
    return "\n".join("  ".join([*map(str.rjust, row, widths), row[-1]]).rstrip() for row in table)
