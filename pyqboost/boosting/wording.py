"""A scorecard as text, in the user's own names."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from pyqboost._text import printable
from pyqboost.boosting.scorecard import Rule, Scorecard


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


def _interval(name: str, low: float | None, high: float | None) -> str:
    if low is None:
        return f"{name} is not missing" if high is None else f"{name} <= {_number(high)}"
    if high is None:
        return f"{name} > {_number(low)}"
    return f"{_number(low)} < {name} <= {_number(high)}"


def _membership(name: str, categories: Sequence[str | None]) -> str:
    texts = [repr(text) for text in categories if text is not None]
    if not texts:
        return f"{name} is missing"
    test = f"{name} is {texts[0]}" if len(texts) == 1 else f"{name} in ({', '.join(texts)})"
    return f"{test} or missing" if None in categories else test


def cases(rule: Rule, name: str) -> Iterator[tuple[str, list[int]]]:
    """Each condition under which the rule gives points, with those points."""
    if rule.categories is None:
        lows, highs = [None, *rule.thresholds], [*rule.thresholds, None]
        for low, high, points in zip(lows, highs, rule.points, strict=True):
            if any(points):
                yield _interval(name, low, high), points
        return
    listed = sorted(zip(rule.points, rule.categories, strict=True), key=lambda case: case[0])
    for points, group in groupby(listed, key=lambda case: case[0]):
        if any(points):
            yield _membership(name, [category for _, category in group]), points


def scorecard_text(scorecard: Scorecard, names: Sequence[str], classes: Sequence[Any]) -> str:
    labels = [printable(label) for label in classes]
    single = len(scorecard.scales) == 1
    heads = ["points"] if single else labels
    table = [(heads, "rule")]
    for rule in scorecard.rules:
        for condition, points in cases(rule, printable(names[rule.column])):
            table.append(([f"{p:+d}" if p else "." for p in points], condition))
    widths = [max(len(cells[k]) for cells, _ in table) for k in range(len(heads))]
    lines = ["  ".join([*map(str.rjust, cells, widths), text]) for cells, text in table]
    if not scorecard.rules:
        lines = ["No rule does better than the class frequencies."]
    lines.append("")
    links = zip(labels[single:], scorecard.intercepts, scorecard.scales, strict=True)
    for label, intercept, scale in links:
        quantity = "log-odds" if single else "softmax score"
        lines.append(f"{quantity} of {label} = {intercept:.4g} + {scale:.4g} * total points")
    return "\n".join(lines)
