"""Learners that look up their vote from the bin of one column."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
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
    rows = tables.reshape(-1).view(f"V{prod(tables.shape[1:])}")
    return list(zip(columns.tolist(), rows.tolist(), strict=True))


def unpack(learners: Sequence[Lookup]) -> tuple[Integers, States]:
    """Columns, and tables of shape (learners, 1 or outputs, codes)."""
    columns, tables = zip(*learners, strict=True) if learners else ((), ())
    shape = len(learners), len(tables[0]) // _core.CODES if learners else 1, _core.CODES
    return np.array(columns, np.int32), np.ndarray(shape, np.int8, b"".join(tables))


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
        each = (tables[:, output] for output in range(tables.shape[1]))
        return [self.bins.votes(columns, own, self.room, self.threads) for own in each]

    def describe(
        self, learners: Sequence[Lookup], points: Integers, scales: Floats, masses: Integers
    ) -> Described:
        if self._first_masses is None:
            self._first_masses = np.add(*self.histograms(masses)[0].T)
        columns, tables = unpack(learners)
        sizes, codes = np.diff(self.starts)[columns, None], np.arange(_core.CODES)
        places = self.starts[columns, None] + np.minimum(codes, sizes - 1)
        mass = self._first_masses[places] * (codes < sizes)
        by_code = tables * points.T[:, :, None]
        turns = (by_code[:, :, 1:] != by_code[:, :, :-1]).any(axis=1) & (codes[1:] < sizes - 1)
        rules, offsets = [], np.zeros((len(columns), len(points)), dtype=np.int64)
        for k, (column, size, weights) in enumerate(
            zip(columns.tolist(), sizes[:, 0].tolist(), points.T.tolist(), strict=True)
        ):
            own = by_code[k, :, :size].T
            if column in self.edges.categories:
                rule, offsets[k] = self._category_rule(column, weights, own)
            else:
                changes = turns[k].nonzero()[0].tolist()
                rule, offsets[k] = self._threshold_rule(column, weights, own, changes, mass[k])
            rules.append(rule)
        importances = np.zeros(len(self.starts) - 1)
        used, spreads = _spreads(columns, by_code * scales[:, None], mass)
        importances[used] = spreads
        return Described(rules, offsets.sum(axis=0), importances)

    def _category_rule(
        self, column: int, weights: list[int], by_code: Integers
    ) -> tuple[Rule, Integers]:
        names: list[str | None] = [*self.edges.categories[column]]
        relative = by_code[[*range(1, len(names) + 1), -1]] - by_code[0]
        listed = np.flatnonzero(relative.any(axis=1))
        categories = [[*names, None][k] for k in listed]
        return Rule(column, weights, relative[listed].tolist(), categories=categories), by_code[0]

    def _threshold_rule(
        self, column: int, weights: list[int], by_code: Integers, changes: list[int], mass: Integers
    ) -> tuple[Rule, Integers]:
        """`changes` are the edges at which the vote turns."""
        firsts, missing = [0, *(edge + 1 for edge in changes)], len(by_code) - 1
        if not mass[missing] and not self.fixed_missing:
            missing = firsts[np.add.reduceat(mass, firsts).argmax()]
        edges = self.edges.values[self.edges.offsets[column] :]
        points = (by_code.take(firsts, axis=0) - by_code[missing]).tolist()
        return Rule(column, weights, points, list(map(edges.item, changes))), by_code[missing]


def _spreads(columns: Integers, effects: Floats, mass: Integers) -> tuple[Integers, Floats]:
    """The columns in use, and the standard deviation of the log-odds that each one gives."""
    used, firsts, places = np.unique(columns, return_index=True, return_inverse=True)
    totals = np.zeros((len(used), *effects.shape[1:]))
    for place, effect in zip(places.tolist(), effects, strict=True):
        totals[place] += effect
    shares = mass[firsts, None] / mass[:1].sum()
    totals -= np.vecdot(totals, shares)[:, :, None]
    return used, np.sqrt(np.vecdot(totals**2, shares).sum(axis=1))
