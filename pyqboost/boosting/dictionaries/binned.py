"""Learners that look up their vote from the bin of one column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._types import Floats, Integers, States
from pyqboost.boosting.columns import sampled_rows
from pyqboost.boosting.dictionaries.base import Described, TableDictionary
from pyqboost.boosting.scorecard import Rule

# A column, and the vote for each code: one table, or one for each output.
Lookup = tuple[int, bytes]


@dataclass(frozen=True)
class Edges:
    """The bins of every column, laid out as qb_edges describes."""

    offsets: Integers
    values: Floats
    categories: dict[int, list[str]]

    @classmethod
    def find(
        cls,
        table: _core.Table,
        num_columns: int,
        categories: dict[int, list[str]],
        rows: Integers,
        max_bins: int,
        threads: int,
    ) -> "Edges":
        """Cut each column near the quantiles of a sample of `rows`."""
        counts = _category_counts(categories, num_columns)
        sampled = rows[sampled_rows(len(rows))]
        return cls(*_core.find_edges(table, sampled, max_bins, counts, threads), categories)

    def binned(self, table: _core.Table, threads: int) -> _core.Bins:
        return _core.Bins(table, self.offsets, self.values, threads)

    @property
    def category_counts(self) -> Integers:
        return _category_counts(self.categories, len(self.offsets) - 1)

    @property
    def starts(self) -> Integers:
        """Where each column's bins start in a histogram, and where the last one's end."""
        return self.offsets + 2 * np.arange(len(self.offsets))


def _category_counts(categories: dict[int, list[str]], num_columns: int) -> Integers:
    counts = np.zeros(num_columns, dtype=np.int32)
    counts[list(categories)] = [max(1, len(listed)) for listed in categories.values()]
    return counts


def pack(columns: Integers, tables: States) -> list[Lookup]:
    return list(zip(columns.tolist(), map(np.ndarray.tobytes, tables), strict=True))


def unpack(learners: Sequence[Lookup]) -> tuple[Integers, States]:
    """Columns, and tables of shape (learners, 1 or outputs, codes)."""
    columns = np.array([column for column, _ in learners], dtype=np.int32)
    tables = np.frombuffer(b"".join([table for _, table in learners]), dtype=np.int8)
    return columns, tables.reshape(len(learners), -1 if learners else 1, _core.CODES)


class BinnedDictionary(TableDictionary[Lookup]):
    """Holds the binned rows. Subclasses search their histograms."""

    # Whether a learner's vote on a missing value stands, even if training saw none.
    fixed_missing = False
    # Memory for one output's votes, lent by a caller that wants only the latest.
    room: States = np.empty(0, dtype=np.int8)

    def __init__(self, bins: Any, edges: Edges, threads: int) -> None:
        self.bins, self.edges, self.threads = bins, edges, threads
        self.starts = edges.starts
        self._first_masses: Integers | None = None

    def histograms(self, pairs: Integers) -> Integers:
        """Sums of the pairs: outputs by bins by 2."""
        return self.bins.histograms(pairs, self.threads)

    def votes(self, learners: Sequence[Lookup]) -> Sequence[States]:
        columns, tables = unpack(learners)
        return [
            self.bins.votes(columns, own, self.room, self.threads) for own in tables.swapaxes(0, 1)
        ]

    def describe(
        self, learners: Sequence[Lookup], points: Integers, scales: Floats, masses: Integers
    ) -> Described:
        if self._first_masses is None:
            self._first_masses = self.histograms(masses)[0]
        histogram = self._first_masses
        rules = []
        offsets = np.zeros(len(points), dtype=np.int64)
        effects: dict[int, Floats] = {}
        for column, table, weights in zip(*unpack(learners), points.T, strict=True):
            mass = histogram[self.starts[column] : self.starts[column + 1]].sum(axis=1)
            by_code = table.T[: len(mass)] * weights
            if int(column) in self.edges.categories:
                rule, offset = self._category_rule(int(column), weights, by_code)
            else:
                rule, offset = self._threshold_rule(int(column), weights, by_code, mass)
            rules.append(rule)
            offsets += offset
            shares = mass / mass.sum()
            spread = (by_code - shares @ by_code) * np.sqrt(shares)[:, None] * scales
            effects[column] = effects.get(column, 0) + spread
        importances = np.zeros(len(self.starts) - 1)
        importances[list(effects)] = [np.linalg.norm(effect) for effect in effects.values()]
        return Described(rules, offsets, importances)

    def _category_rule(
        self, column: int, weights: Integers, by_code: Integers
    ) -> tuple[Rule, Integers]:
        names: list[str | None] = [*self.edges.categories[column]]
        relative = by_code[[*range(1, len(names) + 1), -1]] - by_code[0]
        listed = np.flatnonzero(relative.any(axis=1))
        categories = [[*names, None][k] for k in listed]
        rule = Rule(column, weights.tolist(), relative[listed].tolist(), categories=categories)
        return rule, by_code[0]

    def _threshold_rule(
        self, column: int, weights: Integers, by_code: Integers, mass: Integers
    ) -> tuple[Rule, Integers]:
        present = by_code[:-1]
        changes = np.flatnonzero((present[1:] != present[:-1]).any(axis=1))
        firsts = np.append(0, changes + 1)
        missing = by_code[-1]
        if not mass[-1] and not self.fixed_missing:
            missing = present[firsts[np.add.reduceat(mass[:-1], firsts).argmax()]]
        thresholds = self.edges.values[self.edges.offsets[column] + changes].tolist()
        return Rule(
            column, weights.tolist(), (present[firsts] - missing).tolist(), thresholds
        ), missing
