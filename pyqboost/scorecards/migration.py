"""Opens a classifier's or a regressor's file of any format.

In formats 1 and 2, a rule was one learner, with points for each case of one column, and nothing
recorded the columns' types. Format 2 only added optional keys to format 1.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, Literal

import msgspec

from pyqboost._documents import Envelope, read_body, read_envelope
from pyqboost._files import PathLike
from pyqboost.scorecards.saved import Labels, Parameters, SavedModel, Sized, Step
from pyqboost.scorecards.scorecard import (
    Coefficient,
    Condition,
    Index,
    Learner,
    Points,
    Rule,
    Scorecard,
)
from pyqboost.tables.frames import default_names
from pyqboost.tables.schema import Column, Layout, Schema
from pyqboost.tables.spellings import category_key

KINDS = "classifier", "regressor"


class _OldRule(msgspec.Struct, forbid_unknown_fields=True):
    column: Index
    weights: tuple[Points, ...]
    points: list[tuple[Points, ...]]
    thresholds: list[float] = msgspec.field(default_factory=list)
    categories: list[str | None] | None = None

    def cases(self) -> Iterator[Rule]:
        if self.categories is None:
            ends = [None, *self.thresholds], [*self.thresholds, None]
            for points, low, high in zip(self.points, *ends, strict=True):
                yield Rule((Condition(self.column, low, high),), points)
            return
        listed = sorted(zip(self.points, self.categories, strict=True), key=lambda case: case[0])
        for points, group in groupby(listed, key=lambda case: case[0]):
            values = [value for _, value in group]
            texts = tuple(value for value in values if value is not None)
            yield Rule((Condition(self.column, categories=texts, missing=None in values),), points)


class _OldScorecard(msgspec.Struct, forbid_unknown_fields=True):
    rules: list[_OldRule]
    scales: list[Coefficient]
    intercepts: list[Coefficient]

    def migrated(self) -> Scorecard:
        rules = [case for rule in self.rules for case in rule.cases() if any(case.points)]
        learners = [Learner(rule.column, rule.weights) for rule in self.rules]
        return Scorecard(rules, self.scales, self.intercepts, learners=learners)


class _OldSized(msgspec.Struct, forbid_unknown_fields=True):
    scorecard: _OldScorecard
    feature_importances: list[float]


class _OldClassifier(msgspec.Struct, forbid_unknown_fields=True):
    parameters: dict[str, Any]
    classes: Labels
    feature_names: list[str] | None
    scorecard: _OldScorecard
    feature_importances: list[float]
    history: list[Step]
    layout: Layout | None = None
    positive: Literal[0, 1] = 1
    sizes: list[_OldSized] = msgspec.field(default_factory=list)

    def _column(self, name: str, categories: list[str] | None) -> Column:
        """The commands dropped percent signs and ignored letter case. Python compared exactly."""
        if categories is None:
            return Column(name, gaps=True, percent=1)
        listed = tuple(sorted(set(categories)))
        # A lone letter kept its case in the commands too.
        letters = all(len(text) == 1 for text in listed)
        exact = not self.layout or letters or len(set(map(category_key, listed))) < len(listed)
        return Column(name, "category", gaps=True, categories=listed, exact=exact, unlisted=1)

    def migrated(self) -> SavedModel:
        categories: dict[int, list[str]] = defaultdict(list)
        for scorecard in (self.scorecard, *(own.scorecard for own in self.sizes)):
            for rule in scorecard.rules:
                if rule.categories is not None:
                    categories[rule.column] += [t for t in rule.categories if t is not None]
        names = self.feature_names or default_names(len(self.feature_importances))
        columns = [self._column(name, categories.get(index)) for index, name in enumerate(names)]
        return SavedModel(
            msgspec.convert(self.parameters | {"max_conditions": 1}, Parameters),
            self.classes,
            Schema(columns, self.feature_names is not None, self.layout),
            self.scorecard.migrated(),
            self.feature_importances,
            self.history,
            self.positive,
            [Sized(own.scorecard.migrated(), own.feature_importances) for own in self.sizes],
        )


def model_in(path: PathLike, envelope: Envelope) -> SavedModel:
    if envelope.kind not in KINDS:
        raise ValueError(f"{path} holds a {envelope.kind!r}, not a classifier or a regressor")
    if envelope.version >= 3:
        return read_body(path, envelope, SavedModel)
    old = read_body(path, envelope, _OldClassifier)
    try:
        return old.migrated()
    except ValueError as error:
        raise ValueError(f"{path} is a damaged model file: {error}") from None


def read_model(path: PathLike) -> SavedModel:
    return model_in(path, read_envelope(path))
