"""Learners that look up their vote from the bin of one column."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import prod
from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._types import Integers, States
from pyqboost.boosting.binning import Binning
from pyqboost.boosting.data import Data, Part
from pyqboost.boosting.dictionaries.base import Described, TableDictionary, spreads
from pyqboost.boosting.dictionaries.conditions import Conditions, Slot
from pyqboost.boosting.ensemble import Ensemble
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.boosting.targets import Target
from pyqboost.scorecards.scorecard import Learner, Rule

# A column, and the vote for each code: one table, or one for each output.
Lookup = tuple[int, bytes]


def pack(columns: Integers, tables: States) -> list[Lookup]:
    rows = tables.reshape(-1).view(f"V{prod(tables.shape[1:])}")
    return list(zip(columns.tolist(), rows.tolist(), strict=True))


def unpack(learners: Sequence[Any]) -> tuple[Integers, States]:
    """Columns, and tables of shape (learners, 1 or outputs, codes)."""
    columns, tables = zip(*learners, strict=True) if learners else ((), ())
    shape = len(learners), len(tables[0]) // _core.CODES if learners else 1, _core.CODES
    return np.array(columns, np.int32), np.ndarray(shape, np.int8, b"".join(tables))


@dataclass(frozen=True)
class LookupRows:
    bins: _core.Bins
    largest_vote: int
    threads: int

    def votes(self, learners: Sequence[Any]) -> Sequence[_core.Votes]:
        columns, tables = unpack(learners)
        each = (self.bins.look_up(columns, own, self.threads) for own in tables.swapaxes(0, 1))
        return [_core.Votes.stored(votes, self.largest_vote) for votes in each]

    def histograms(self, pairs: Integers, focus: None) -> Integers:
        return self.bins.histograms(pairs, self.threads)


class Lookups(TableDictionary):
    """Subclasses search the histograms of the bins."""

    largest_vote = 1
    # Whether a learner's vote on a missing value stands, even if training saw none.
    fixed_missing = False

    def load(self, data: Data, binning: Binning, target: Target, threads: int) -> Sums:
        def rows(part: Part) -> Rows:
            evaluator = LookupRows(binning.bins(part, threads), self.largest_vote, threads)
            return target.rows(evaluator, part, threads)

        sums = data.load(rows)
        binning.check_breadth(sums.num_outputs)
        self.binning, self._weights = binning, sums.histograms(None)[0, :, 1]
        self.schema = binning.completed_schema(self._weights)
        self.num_candidates = len(self.schema.columns)
        return sums

    def _rules(self, column: int, by_code: Integers) -> tuple[list[Rule], Integers]:
        """A rule for each run of bins or set of categories, and the points of all other values."""
        starts = self.binning.starts
        weights = self._weights[starts[column] : starts[column + 1]]
        points = [tuple(own) for own in by_code[: len(weights)].tolist()]
        codes = range(len(points) - 1)
        if categorical := self.schema.columns[column].type == "category":
            codes = sorted(codes, key=points.__getitem__)  # type: ignore[assignment]
        runs = [list(run) for _, run in groupby(codes, key=points.__getitem__)]
        if categorical or weights[-1] or self.fixed_missing:
            usual = 0 if categorical else -1
        else:
            usual = max(runs, key=lambda run: weights[run].sum())[0]
        conditions = Conditions(self.binning, self._weights > 0)
        rules = [
            Rule(
                (conditions.condition(Slot(column, sum(1 << code for code in run)), alone=True),),
                tuple((by_code[run[0]] - by_code[usual]).tolist()),
            )
            for run in runs
        ]
        return [rule for rule in rules if any(rule.points)], by_code[usual]

    def describe(self, sums: Sums, ensemble: Ensemble) -> Described:
        columns, tables = unpack(ensemble.learners)
        rules, learners, offsets = [], [], np.zeros(sums.num_outputs, dtype=np.int64)
        for column, table, points in zip(columns.tolist(), tables, ensemble.points.T, strict=True):
            own, offset = self._rules(column, table.T * points)
            rules += own
            offsets += offset
            learners.append(Learner(column, tuple(points.tolist())))
        grams, _ = sums.gram(None, ensemble.learners)
        importances = spreads(
            grams, ensemble.weights, columns[:, None].tolist(), len(self.schema.columns)
        )
        return Described(rules, learners, offsets, importances)
