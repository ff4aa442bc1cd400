"""A scorecard in the user's own names."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from pyqboost._text import printable
from pyqboost._types import Flags, Floats, Integers
from pyqboost.scorecards.predictor import Predictor, bounds, passing_codes
from pyqboost.scorecards.scorecard import Condition, Rule, Scorecard, class_indices
from pyqboost.tables.frames import Frame
from pyqboost.tables.schema import Column, Schema

_SHOWN_TOTALS = 11
_LONGEST_SPAN = 2**25
# Totals whose log-odds are beyond this all read as 0% or 100%.
_CERTAIN = 7


def _outcomes(conditions: list[Condition], column: Column) -> Flags:
    """Conditions by the kinds of value that they tell apart, all on one column."""
    if column.type == "category":
        return np.array([passing_codes(own, column) for own in conditions])
    lows, highs = np.array([bounds(own) for own in conditions]).T[:, :, None]
    probes = np.append(lows, highs).clip(-np.finfo(float).max, np.finfo(float).max)
    missing = [own.missing for own in conditions]
    return np.column_stack([(lows < probes) & (probes <= highs), missing])


def figure(value: float) -> str:
    """About four digits, and no exponent for sizes that people write in full."""
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"


@dataclass(frozen=True)
class Card:
    """With two classes, more points mean more risk of ``classes[positive]``.

    A regression has no classes.
    """

    schema: Schema
    scorecard: Scorecard
    classes: Sequence[Any] = ()
    positive: int = 1

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def single(self) -> bool:
        """Whether a rule has just one number of points."""
        return len(self.classes) <= 2

    @property
    def sign(self) -> int:
        return 1 if self.positive else -1

    @property
    def target(self) -> str | None:
        return self.schema.layout.target if self.schema.layout else None

    @property
    def outputs(self) -> Sequence[Any]:
        """What each output scores."""
        if self.binary:
            return [self.classes[self.positive]]
        return self.classes or [self.target or "the target"]

    @property
    def intercepts_and_scales(self) -> list[tuple[float, float]]:
        pairs = zip(self.scorecard.intercepts, self.scorecard.scales, strict=True)
        return [(self.sign * intercept, scale) for intercept, scale in pairs]

    @cached_property
    def rules(self) -> list[Rule]:
        """With the points as they are printed."""
        rules = self.scorecard.rules
        return [Rule(own.conditions, tuple(self.sign * p for p in own.points)) for own in rules]

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.schema, self.scorecard.rules, len(self.scorecard.scales))

    @property
    def point_names(self) -> list[str]:
        return ["points"] if self.single else [f"points_{label}" for label in self.classes]

    @property
    def probability_names(self) -> list[str]:
        return [f"probability_{label}" for label in self.classes]

    def predictions(self, frame: Frame, warn: bool = True) -> Floats:
        return self.scorecard.predictions(self.predictor.totals(frame, warn=warn))

    def rule_text(self, rule: Rule) -> str:
        return rule.text(self.schema.columns)

    def span(self) -> tuple[int, int]:
        """Bounds on the first output's total, exact if each rule has one condition."""
        groups = defaultdict(list)
        for index, rule in enumerate(self.scorecard.rules):
            groups[rule.conditions[0].column if len(rule.conditions) == 1 else ~index].append(rule)
        low = high = 0
        for column, rules in groups.items():
            points = np.array([rule.points[0] for rule in rules])
            if column >= 0:
                conditions = [rule.conditions[0] for rule in rules]
                points = points @ _outcomes(conditions, self.schema.columns[column])
            low, high = low + int(points.min(initial=0)), high + int(points.max(initial=0))
        if high - low > _LONGEST_SPAN:
            raise ValueError(
                f"the totals span {high - low:,} points; the limit is {_LONGEST_SPAN:,}"
            )
        return low, high

    def _totals(self) -> tuple[Integers, Integers]:
        """The printed totals from the least to the greatest, and the scorecard's own for them."""
        if not self.single:
            raise ValueError("with more than two classes, risk depends on every class's points")
        low, high = self.span()
        totals = np.arange(low, high + 1)[:: self.sign]
        return self.sign * totals, totals[:, None]

    @property
    def cut(self) -> int:
        """The least total at which the positive class is predicted."""
        totals, own = self._totals()
        predicted = class_indices(self.scorecard.scores(own))
        return int(totals[0] + np.count_nonzero(predicted != self.positive))

    def by_total(self) -> pd.DataFrame:
        totals, own = self._totals()
        predictions = self.scorecard.predictions(own)
        if self.binary:
            return pd.DataFrame({"points": totals, "risk": predictions[:, self.positive]})
        return pd.DataFrame({"points": totals, "prediction": predictions})

    def some_totals(self) -> list[tuple[int, str]]:
        """A line's worth of round totals, with their risks or predictions as text."""
        totals, own = self._totals()
        values = self.by_total().iloc[:, 1].to_numpy()
        unsure = (np.abs(self.scorecard.scores(own)[:, 0]) < _CERTAIN) | (not self.binary)
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        choices = ((totals % step == 0) & (unsure | (unsure.sum() < 2)) for step in steps)
        shown = next(flags for flags in choices if flags.sum() <= _SHOWN_TOTALS)
        texts = (f"{value:.1%}" if self.binary else figure(value) for value in values[shown])
        return list(zip(totals[shown].tolist(), texts, strict=True))

    def formulas(self) -> list[str]:
        """How each output's total becomes a prediction."""
        link = self.scorecard.link
        form = {"identity": "{} = {}", "log": "{} = exp({})"}.get(link, "softmax score of {} = {}")
        return [
            ("log-odds of {} = {}" if self.binary else form).format(
                printable(label), f"{figure(intercept)} + {figure(scale)} * total points"
            )
            for label, (intercept, scale) in zip(
                self.outputs, self.intercepts_and_scales, strict=True
            )
        ]

    def frame(self) -> pd.DataFrame:
        names = self.schema.names
        rows = [
            (self.rule_text(own), ", ".join(names[c.column] for c in own.conditions), *own.points)
            for own in self.rules
        ]
        frame = pd.DataFrame(rows, columns=["rule", "feature", *self.point_names])
        return frame.astype(dict.fromkeys(self.point_names, int))

    def text(self, shown: Flags | None = None) -> str:
        """Every rule with the link and some totals, or only the rules `shown` and their total."""
        rules = self.rules if shown is None else [self.rules[k] for k in np.flatnonzero(shown)]
        table = [[*(["points"] if self.single else map(printable, self.classes)), "rule"]]
        for rule in rules:
            cells = [f"{points:+d}" if points else "." for points in rule.points]
            table.append([*cells, printable(self.rule_text(rule))])
        if shown is not None:
            totals = [sum(rule.points[k] for rule in rules) for k in range(len(self.outputs))]
            return aligned([*table, [*map(str, totals), "in all"]])
        constant = "the class frequencies" if self.classes else "the mean"
        parts = [aligned(table) if rules else f"No rule does better than {constant}."]
        parts.append("\n".join(self.formulas()))
        if self.single and rules:
            listed, values = zip(*self.some_totals(), strict=True)
            title = "risk" if self.binary else "prediction"
            parts.append(aligned([["total", *map(str, listed), ""], [title, *values, ""]]))
        return "\n\n".join(parts)


def aligned(table: list[list[str]]) -> str:
    """Columns are set to the right, but for the last."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)][:-1]
    return "\n".join("  ".join([*map(str.rjust, row, widths), row[-1]]).rstrip() for row in table)
