"""Gives each column at most 256 bins, from a sample of the rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from pyqboost import _core
from pyqboost._types import Array, Floats, Integers
from pyqboost.boosting.data import Data, Part
from pyqboost.boosting.targets import Target, check_breadth
from pyqboost.scorecards.native import as_table
from pyqboost.tables.frames import is_sparse
from pyqboost.tables.inference import refuse_merged_integers
from pyqboost.tables.remarks import CellError
from pyqboost.tables.schema import Schema

MAX_BINS = _core.MAX_EDGES + 1
_SAMPLED_ROWS = 8192
# A categorical column also has a bin for unknown values, and one for missing ones.
MAX_GROUPS = MAX_BINS - 2
# Of more categories than that, the commonest keep bins of their own.
_UNGROUPED = 64
_MOST_CLASS_BINS = 2 * 10**8
# In a column that stays within this, a later cell of 51% can only mean 0.51.
_LARGEST_SHARE = 2


def sampled_rows(count: int) -> Integers:
    """One row from each of equal runs. The golden ratio keeps the picks off any period."""
    runs = np.arange(min(count, _SAMPLED_ROWS))
    if count == len(runs):
        return runs
    return ((runs + runs * 0.6180339887498949 % 1) * (count / len(runs))).astype(np.intp)


def category_groups(sums: Floats) -> Array:
    """The bin of each code, where categories of like effect share one.

    `sums` is outputs by codes by (weight times target, weight).
    """
    targets, weights = sums[:, 1:-1, 0], sums[0, 1:-1, 1]
    means = sums[:, :, 0].sum(axis=1, keepdims=True) / sums[0, :, 1].sum()
    effects = (targets - means * weights) / (weights + np.median(weights) + 1)
    kinds = effects.argmax(axis=0) if len(effects) > 1 else (effects[0] > 0).astype(int)
    common, rest = np.split(np.argsort(-weights, kind="stable"), [_UNGROUPED])
    rest = rest[np.lexsort((effects.max(axis=0)[rest], kinds[rest]))]
    room = MAX_GROUPS - _UNGROUPED
    runs = np.arange(len(rest)) * max(room - len(effects) - 1, 1) // len(rest)
    changes = (np.diff(runs, prepend=-1) > 0) | (np.diff(kinds[rest], prepend=-1) > 0)
    groups = np.zeros(sums.shape[1], dtype=np.uint8)
    groups[1 + common] = 1 + np.arange(_UNGROUPED)
    groups[1 + rest] = _UNGROUPED + np.minimum(changes.cumsum(), room)
    groups[-1] = groups.max() + 1
    return groups


@contextmanager
def _advising() -> Iterator[None]:
    try:
        yield
    except CellError as error:
        raise CellError(f"{error}: mend it, or give the column the type 'category'") from None


def _ranges(encoded: Any) -> Floats:
    """Columns by (least, greatest)."""
    if isinstance(encoded, list):
        return np.array([[np.fmin.reduce(own), np.fmax.reduce(own)] for own in encoded], float)
    return np.column_stack([np.fmin.reduce(encoded), np.fmax.reduce(encoded)]).astype(float)


class _Sample(NamedTuple):
    encoded: Any
    rows: Integers
    ranges: Floats | None
    category_sums: dict[int, Floats]


def _sample(schema: Schema, target: Target, is_local: bool, part: Part) -> _Sample | None:
    """Of several parts, each gives the rows that one whole table would, and no others."""
    counts = target.counts.sum(axis=1)
    if not counts[part.index]:
        return None
    with _advising():
        encoded = schema.encode(part.frame, range(len(schema.columns)))
    picks = sampled_rows(int(counts.sum())) - counts[: part.index].sum()
    rows = picks[(picks >= 0) & (picks < counts[part.index])]
    if counts[part.index] < len(part.y):
        active = np.flatnonzero(target.strata(part) >= 0)
        # Sparse columns are sampled by their stored values, so rows of no weight must go.
        encoded, rows = (encoded[active], rows) if is_sparse(encoded) else (encoded, active[rows])
    if is_sparse(encoded):
        return _Sample(encoded, rows, None, {})
    ranges = _ranges(encoded) if counts.sum() > _SAMPLED_ROWS else None
    columns = encoded if isinstance(encoded, list) else encoded.T
    if isinstance(encoded, list) or encoded.dtype.kind in "iu":
        for column, values in zip(schema.columns, columns, strict=True):
            refuse_merged_integers(column.name, values)
    grouped = [k for k, own in enumerate(schema.columns) if len(own.categories) > MAX_GROUPS]
    pairs = target.pairs(part).transpose(0, 2, 1) if grouped else ()
    sums = {
        k: np.array(
            [
                [np.bincount(columns[k], own, schema.columns[k].missing_code + 1) for own in two]
                for two in pairs
            ]
        ).transpose(0, 2, 1)
        for k in grouped
    }
    if not is_local:
        # Sorting each column apart keeps whole rows on their worker.
        encoded = np.sort(np.column_stack([own[rows].astype(float) for own in columns]), axis=0)
    return _Sample(encoded, rows, ranges, sums)


@dataclass(frozen=True)
class Binning:
    """The bins of every column, laid out as qb_edges describes.

    A categorical column's bins are its codes, or else their `groups`. Its last edge sets the
    missing values apart, so the bin that the kernels keep for NaN stays empty.
    """

    schema: Schema
    offsets: Integers
    edges: Floats
    groups: dict[int, Array]

    @classmethod
    def of(cls, data: Data, schema: Schema, target: Target, max_bins: int, threads: int) -> Self:
        samples = [
            own
            for own in data.map(partial(_sample, schema, target, data.is_local))
            if own is not None
        ]
        encoded, rows, ranges, sums = samples[0]
        if not data.is_local:
            encoded = np.concatenate([own.encoded for own in samples])
            rows = np.arange(len(encoded))
            if ranges is not None:
                ranges = _ranges(np.concatenate([np.asarray(own.ranges).T for own in samples]))
        groups = {
            k: category_groups(np.add.reduce([own.category_sums[k] for own in samples]))
            for k in sums
        }
        categories = np.zeros(len(schema.columns), dtype=np.int32)
        for k in schema.categorical:
            categories[k] = groups[k][-1] if k in groups else schema.columns[k].missing_code
        num_rows = len(encoded[0]) if isinstance(encoded, list) else encoded.shape[0]
        table = as_table(encoded, range(len(categories)), num_rows)
        return cls(
            schema, *_core.find_edges(table, rows, ranges, categories, max_bins, threads), groups
        )

    @cached_property
    def starts(self) -> Integers:
        """Where each column's bins start in a histogram, and where the last one's end."""
        return self.offsets + 2 * np.arange(len(self.offsets))

    def edges_of(self, column: int) -> Floats:
        return self.edges[self.offsets[column] : self.offsets[column + 1]]

    def bins_of_codes(self, column: int) -> Array:
        """For a categorical column."""
        return self.groups.get(column, np.arange(self.schema.columns[column].missing_code + 1))

    def bins(self, part: Part, threads: int) -> _core.Bins:
        every = range(len(self.schema.columns))
        encoded = self.schema.encode(part.frame, every)
        for column, groups in self.groups.items():
            encoded[column] = groups.take(encoded[column])
        table = as_table(encoded, every, part.frame.shape[0])
        try:
            return _core.Bins(table, self.offsets, self.edges, threads)
        except ValueError:
            self.schema.refuse_infinities(part.frame, every)
            raise

    def check_breadth(self, outputs: int) -> None:
        check_breadth(outputs, self.starts[-1], _MOST_CLASS_BINS, "bins")

    def completed_schema(self, weights: Integers) -> Schema:
        """With what the training weight in each bin shows: gaps, and columns of shares."""
        columns, missing = list(self.schema.columns), self.starts[1:] - 1
        missing[self.schema.categorical] -= 1
        for k in np.flatnonzero(weights[missing]).tolist():
            columns[k] = replace(columns[k], gaps=True)
        if self.schema.named:
            for k, column in enumerate(columns):
                edges = self.edges_of(k)
                shares = len(edges) and max(-edges[0], edges[-1]) <= _LARGEST_SHARE
                if shares and column.type == "number":
                    columns[k] = replace(column, percent=0.01)
        return replace(self.schema, columns=columns)
