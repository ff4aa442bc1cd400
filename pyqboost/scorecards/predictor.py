"""Applies rules to rows. Python, the commands and Dask all score through this."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._types import Flags, Integers
from pyqboost.scorecards.native import as_table, native
from pyqboost.scorecards.scorecard import Condition, Rule
from pyqboost.tables.frames import Frame, is_sparse
from pyqboost.tables.schema import Column, Schema


def passing_codes(condition: Condition, column: Column) -> Flags:
    """For each code of a categorical column, whether the condition holds."""
    passing = np.full(column.missing_code + 1, condition.negated)
    passing[[column.code(text) for text in condition.categories or ()]] = not condition.negated
    passing[-1] = condition.missing
    return passing


def bounds(condition: Condition) -> tuple[float, float]:
    """The interval of a condition on numbers. It may be empty."""
    low = -np.inf if condition.low is None else condition.low
    return (
        np.inf if condition.negated else low,
        np.inf if condition.high is None else condition.high,
    )


class Predictor:
    """Rules as qb_predict takes them, over the columns that they read."""

    def __init__(self, schema: Schema, rules: Sequence[Rule], num_outputs: int) -> None:
        self.schema = schema
        distinct = dict.fromkeys(own for rule in rules for own in rule.conditions)
        conditions = sorted(distinct, key=lambda own: own.column)
        self.used = sorted({own.column for own in conditions})
        positions = {column: position for position, column in enumerate(self.used)}
        indices = {condition: index for index, condition in enumerate(conditions)}
        sets: list[Any] = [
            [] if own.categories is None else passing_codes(own, schema.columns[own.column])
            for own in conditions
        ]
        self._conditions = (
            np.array([positions[own.column] for own in conditions], dtype=np.int32),
            np.array([bounds(own) for own in conditions]).reshape(-1, 2),
            np.array([own.missing for own in conditions], dtype=np.uint8),
            np.cumsum([0, *map(len, sets)]),
            np.concatenate([[], *sets]).astype(np.uint8),
        )
        self._rules = (
            np.cumsum([0, *(len(rule.conditions) for rule in rules)], dtype=np.int32),
            np.array([indices[own] for rule in rules for own in rule.conditions], dtype=np.int32),
        )
        self._points = np.array([rule.points for rule in rules], np.int32).reshape(-1, num_outputs)

    def encode(self, frame: Frame, warn: bool = True) -> Any:
        """The columns that the rules read, from a frame that the schema has aligned."""
        encoded = self.schema.encode(frame, self.used)
        if warn:
            self.schema.warn_of_mismatches(encoded, self.used)
        return encoded

    def add_up(self, encoded: Any, num_rows: int, points: Integers, threads: int = 1) -> Integers:
        program = self._conditions, (*self._rules, points)
        if is_sparse(encoded) and encoded.format == "csr":
            rows = native(encoded.data), encoded.indices, encoded.indptr, encoded.shape[1]
            return _core.predict_rows(*rows, self.used, *program, threads)
        return _core.predict(as_table(encoded, self.used, num_rows), *program, threads)

    def _sums(self, frame: Frame, points: Integers, threads: int, warn: bool) -> Integers:
        encoded = self.encode(frame, warn)
        try:
            return self.add_up(encoded, frame.shape[0], points, threads)
        except ValueError:
            self.schema.refuse_infinities(frame, self.used)
            raise

    def totals(self, frame: Frame, threads: int = 1, warn: bool = True) -> Integers:
        """Each row's total points, rows by outputs."""
        return self._sums(frame, self._points, threads, warn)

    def holding(self, frame: Frame) -> Flags:
        """Rows by rules."""
        count = len(self._points)
        return (
            self._sums(frame, np.eye(count, max(count, 1), dtype=np.int32), 1, True)[:, :count] > 0
        )
