"""Three passes over a Dask table: its classes and categories, its bin edges, and then its bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
import pandas as pd
from dask import compute, delayed

from pyqboost import _core
from pyqboost._types import Array, Floats, Integers
from pyqboost.boosting.categories import counted, identifiers, worth_rules
from pyqboost.boosting.columns import as_table, column_of, naming_columns, sampled_rows
from pyqboost.boosting.dictionaries.binned import Edges
from pyqboost.boosting.folds import Strata
from pyqboost.boosting.rows import unit_for
from pyqboost.boosting.targets import class_factors, in_rows, number_labels
from pyqboost.distributed.mapping import partitions, unmerged
from pyqboost.distributed.shards import Shard

# A partition reports only its commonest values of a column.
_MOST_VALUES = 4096


def _places(y: Any, classes: Array) -> Integers:
    return pd.Index(classes).get_indexer(np.asarray(y).ravel()).astype(np.int16)


def _by_class(y: Any, weights: Any) -> tuple[Array, Floats]:
    """The classes, and for each its weight, its rows that have any, and its largest weight."""
    if np.ndim(weights) and len(weights) != len(y):
        raise ValueError(f"a partition has {len(y)} rows in y, but {len(weights)} weights")
    if not len(y):
        return np.asarray(y).ravel(), np.zeros((3, 0))
    classes, labels = number_labels(y)
    weights, largest = np.full(len(y), weights), np.zeros(len(classes))
    np.maximum.at(largest, labels, weights)
    return classes, np.array(
        [*(np.bincount(labels, own) for own in (weights, weights > 0)), largest]
    )


def _commonest(X: Any, columns: Sequence[int], names: Sequence[str]) -> list[pd.Series]:
    found = (counted(column_of(X, place), names[place]) for place in columns)
    return [pd.Series(n, pd.Index(v, dtype=object)).nlargest(_MOST_VALUES) for v, n in found]


@dataclass(frozen=True)
class Labelling:
    """What every partition needs to know of the others' labels and weights."""

    classes: Array
    factors: Floats
    counts: Integers  # partitions by classes: the rows that have any weight
    unit: float

    def rows(self, number: int, X: Any, y: Any, weights: Any) -> tuple[Strata, Floats]:
        if len(X) != len(y):
            raise ValueError(f"partition {number} has {len(X)} rows in X, but {len(y)} in y")
        labels = _places(y, self.classes)
        weights = weights * self.factors[labels]
        before = self.counts[:number].sum(axis=0)
        return Strata(np.where(weights > 0, labels, -1), self.counts.sum(axis=0), before), weights


class Part(NamedTuple):
    """Delayed."""

    X: Any
    y: Any
    weights: Any


def _weights(ys: list[Any], sample_weight: Any) -> list[Any]:
    if sample_weight is None:
        return [1.0] * len(ys)
    if not isinstance(sample_weight, da.Array):
        with unmerged():
            sample_weight = sample_weight.to_dask_array(lengths=True)
    return partitions(in_rows(sample_weight.astype(np.float64)))


def labelled(X: Any, y: Any, sample_weight: Any, class_weight: Any) -> tuple[list[Part], Labelling]:
    Xs, ys = partitions(X), partitions(y)
    weights = _weights(ys, sample_weight)
    if not len(Xs) == len(ys) == len(weights):
        raise ValueError(
            f"X has {len(Xs)} partitions, y {len(ys)} and the weights {len(weights)}: "
            "split them alike"
        )
    reports = compute(*map(delayed(_by_class), ys, weights))
    if not (found := [own for own, _ in reports if len(own)]):
        raise ValueError("X is empty")
    classes = number_labels(np.concatenate(found))[0]
    totals, counts, largest = sums = np.zeros((3, len(ys), len(classes)))
    for number, (own, theirs) in enumerate(reports):
        sums[:, number, _places(own, classes)] = theirs
    factors = class_factors(classes, totals.sum(axis=0), class_weight)
    weighed = (counts * (factors > 0)).astype(np.int64)
    labelling = Labelling(classes, factors, weighed, unit_for((largest * factors).max()))
    return list(map(Part, Xs, ys, weights)), labelling


def categories_of(X: Any, names: Sequence[str]) -> dict[int, list[str]]:
    framed = not isinstance(X, da.Array)
    types = list(X.dtypes) if framed else [X.dtype] * len(names)
    columns = [place for place, dtype in enumerate(types) if dtype.kind not in "biuf"]
    if not columns:
        return {}
    parts = partitions(X.iloc[:, columns] if framed else X)
    theirs = [names[place] for place in columns]
    reports = compute(*(delayed(_commonest)(part, range(len(columns)), theirs) for part in parts))
    merged = (
        pd.concat(own).groupby(level=0, sort=False).sum() for own in zip(*reports, strict=True)
    )
    found = {
        place: worth_rules(own.index.to_numpy(), own.to_numpy(), types[place])
        for place, own in zip(columns, merged, strict=True)
    }
    return {place: listed for place, listed in found.items() if listed is not None}


@dataclass(frozen=True)
class Binning:
    names: Sequence[str]
    categories: dict[int, list[str]]
    labelling: Labelling

    def sample(self, number: int, X: Any, y: Any, weights: Any) -> pd.DataFrame:
        """The numbers in the rows that a local fit would sample, with each column sorted apart."""
        active = np.flatnonzero(self.labelling.rows(number, X, y, weights)[1])
        counts = self.labelling.counts.sum(axis=1)
        picks = sampled_rows(int(counts.sum())) - counts[:number].sum()
        rows = active[picks[(picks >= 0) & (picks < len(active))]]
        frame = X.iloc[rows] if isinstance(X, pd.DataFrame) else pd.DataFrame(X[rows])
        columns = [
            np.zeros(len(rows)) if place in self.categories else column.dropna().sort_values().array
            for place, (_, column) in enumerate(frame.items())
        ]
        return pd.DataFrame(
            dict(zip(frame.columns, map(pd.Series, columns), strict=True)), range(len(rows))
        )

    def edges(self, *samples: pd.DataFrame) -> Edges:
        sample, width = pd.concat([own for own in samples if len(own)]), len(self.names)
        ignored = identifiers(sample, int(self.labelling.counts.sum()))
        categories: dict[int, list[str]] = self.categories | {place: [] for place in ignored}
        table = as_table(sample, range(width), {}, self.names)
        return Edges.find(table, width, categories, np.arange(len(sample)), _core.MAX_EDGES + 1, 1)

    def shard(self, edges: Edges, number: int, X: Any, y: Any, weights: Any) -> Shard:
        every = range(len(self.names))
        strata, weights = self.labelling.rows(number, X, y, weights)
        with naming_columns(every, self.names):
            table = as_table(X, every, edges.categories, self.names)
            return Shard.of(table, edges, strata, weights, self.labelling.unit)
