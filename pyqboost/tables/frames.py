"""One view of arrays, sparse matrices, and pandas, Polars and Arrow tables."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pyqboost.tables.cells import Cells


def default_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsc")


def from_arrow(column: Any, keep_digits: bool = False) -> pd.Series:
    """With `keep_digits`, integers beside nulls do not become floats."""
    if pa.types.is_decimal(column.type):
        # A direct cast is not always the nearest double.
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pandas(integer_object_nulls=keep_digits)


def _from_polars(column: Any) -> pd.Series:
    if column.dtype.is_float() or column.dtype.is_integer():
        return pd.Series(column.to_numpy(), copy=False)
    return from_arrow(column.to_arrow()) if column.dtype.is_decimal() else column.to_pandas()


class Frame:
    """Columns are fetched when they are first asked for, and never copied without need.

    Attributes
    ----------
    labels : list or None
        The columns' labels, of any type. An array has none.
    matrix : array, sparse matrix or None
        The whole table, if it is one matrix of numbers.
    formats : dict
        By name, how a file wrote the numbers of a frame that `read_table` made.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        fetch: Callable[[int], pd.Series],
        labels: list[Any] | None = None,
        matrix: Any = None,
        formats: dict[str, Any] | None = None,
    ) -> None:
        self.shape, self.labels, self.matrix, self.formats = shape, labels, matrix, formats or {}
        self._fetch = fetch
        self._columns: dict[int, pd.Series] = {}
        self._cells: dict[int, Cells] = {}
        # By index, the schema's column that last encoded it, and the result.
        self.encoded: dict[int, tuple[Any, Any]] = {}

    @cached_property
    def names(self) -> list[str] | None:
        """The labels, if they are text."""
        named = [isinstance(label, str) for label in self.labels or ()]
        if any(named) and not all(named):
            raise TypeError("the names of X's columns must all be text, or none of them")
        return self.labels if any(named) else None

    def column(self, index: int) -> pd.Series:
        if index not in self._columns:
            self._columns[index] = self._fetch(index)
        return self._columns[index]

    def cells(self, index: int) -> Cells:
        if index not in self._cells:
            self._cells[index] = Cells.of(self.column(index))
        return self._cells[index]

    def select(self, indices: Sequence[int]) -> "Frame":
        """These columns, in this order."""
        return Frame((self.shape[0], len(indices)), lambda k: self.column(indices[k]))


def _of_matrix(X: Any) -> Frame:
    def fetch(index: int) -> pd.Series:
        values = X[:, [index]].toarray()[:, 0] if is_sparse(X) else X[:, index]
        if values.dtype.kind in "biuf" and (not values.dtype.isnative or values.itemsize <= 2):
            values = values.astype(np.float64)
        return pd.Series(values, copy=False)

    return Frame(X.shape, fetch, matrix=X if X.dtype.kind in "biuf" else None)


def _checked_array(X: Any) -> Any:
    from sklearn.utils import check_array  # Slow to import, and the commands never get here.

    if isinstance(X, np.ma.MaskedArray):
        X = np.where(X.mask, np.nan, X.data if X.dtype.kind in "biuf" else X.data.astype(object))
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # keeps the numbers among the text
    formats = ["csc", "csr"] if is_sparse(X) else False
    return check_array(X, accept_sparse=formats, dtype=None, ensure_all_finite=False)


def as_frame(X: Any, allow_empty: bool = False) -> Frame:
    if isinstance(X, Frame):
        return X
    if type(X) is np.ndarray and X.ndim == 2 and (X.size or allow_empty) and X.dtype.kind != "c":
        return _of_matrix(X)
    if isinstance(X, pd.DataFrame):
        formats = X.attrs.get("number_formats")
        frame = Frame(X.shape, lambda k: X.iloc[:, k], X.columns.tolist(), formats=formats)
    elif isinstance(X, pa.Table | pa.RecordBatch):
        frame = Frame(X.shape, lambda k: from_arrow(X.column(k)), X.column_names)
    elif hasattr(X, "get_columns"):
        frame = Frame(X.shape, lambda k: _from_polars(X.to_series(k)), X.columns)
    else:
        return _of_matrix(_checked_array(X))
    if 0 in frame.shape and not allow_empty:
        raise ValueError(f"X is empty: it has {X.shape[0]} rows and {X.shape[1]} columns")
    return frame
