"""Turns arrays, frames and sparse matrices into tables of numbers, copying only what it must."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from pyqboost import _core
from pyqboost._types import Array, Floats, Integers

# A categorical column's values, as text. None stands for a missing value.
Categories = Sequence[str | None]

_NATIVE_TYPES = {np.dtype(code) for code in ("f8", "f4", "i8", "i4", "i2", "i1", "u1")}
_SAMPLED_ROWS = 8192


def default_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def sampled_rows(count: int) -> Integers:
    """One row from each of equal runs. The golden ratio keeps the picks off any period."""
    runs = np.arange(min(count, _SAMPLED_ROWS))
    if count == len(runs):
        return runs
    return ((runs + runs * 0.6180339887498949 % 1) * (count / len(runs))).astype(np.intp)


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsc")


def is_numeric(X: Any) -> bool:
    """Whether X is one array or sparse matrix of numbers."""
    return not isinstance(X, pd.DataFrame) and X.dtype.kind in "biuf"


def category_text(value: Any) -> str:
    """One spelling for 1, 1.0 and "1", since a column's type changes from file to file."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def native(values: Array) -> Array:
    if values.dtype == bool:
        return values.view(np.uint8)
    if values.dtype in _NATIVE_TYPES and values.flags.aligned:
        return values
    return values.astype(np.float32 if values.itemsize <= 2 else np.float64)


def column_of(X: Any, index: int) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, index]
    return X[:, [index]].toarray()[:, 0] if is_sparse(X) else X[:, index]


def factorize(column: Any) -> tuple[Array, Array]:
    """Each row's number among the distinct values, or -1 if it is missing. Some may not occur."""
    if isinstance(column.dtype, pd.CategoricalDtype) and len(column.dtype.categories) < len(column):
        return column.array.codes, np.asarray(column.dtype.categories, dtype=object)
    try:
        codes, values = pd.factorize(column)
    except TypeError as error:
        raise TypeError(f"each argument must be a string or a number: {error}") from None
    return codes, np.asarray(values, dtype=object)


def parse_numbers(values: Array) -> Floats:
    return np.array([np.nan if str(v).isspace() or v == "" else float(v) for v in values])


def _encode(column: Any, categories: Categories) -> Array:
    """Number the categories from 1. Others are 0, and missing is NaN unless None is listed."""
    if not categories:
        return np.where(pd.isna(column), np.float32(np.nan), np.float32(0))
    numbers = {text: number for number, text in enumerate(categories, 1)}
    codes, values = factorize(column)
    lookup = [*(numbers.get(category_text(v), 0) for v in values), numbers.get(None, np.nan)]
    return np.array(lookup, dtype=np.float32).take(codes)


def _numbers(column: Any, name: str) -> Array:
    if column.dtype.kind in "biuf":
        if isinstance(column.dtype, np.dtype):
            return native(np.asarray(column))
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.remove_unused_categories()
    codes, values = factorize(column)
    try:
        return np.append(parse_numbers(values), np.nan)[codes]
    except (TypeError, ValueError) as error:
        raise ValueError(f"column {name!r} must hold numbers: {error}") from None


def _arrays(
    X: Any, picked: Sequence[int], categories: dict[int, Any], names: Sequence[str]
) -> Iterator[Array]:
    for index in picked:
        column = column_of(X, index)
        if index in categories:
            yield _encode(column, categories[index])
        else:
            yield _numbers(column, names[index])


def as_table(
    X: Any, picked: Sequence[int], categories: dict[int, Any], names: Sequence[str]
) -> _core.Table:
    """The picked columns of X, which must rise, as the C library reads them."""
    table = _core.Table(X.shape[0])
    if categories or not is_numeric(X):
        for values in _arrays(X, picked, categories, names):
            table.add_dense(values[:, None], [0])
    elif is_sparse(X):
        matrix = (X if len(picked) == X.shape[1] else X[:, picked]).tocsc()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        table.add_sparse(native(matrix.data), matrix.indices, matrix.indptr)
    elif X.dtype in _NATIVE_TYPES or len(picked) == X.shape[1]:
        table.add_dense(native(X), picked)
    else:
        table.add_dense(native(X[:, picked]), range(len(picked)))
    return table


def as_matrix(X: Any, categories: dict[int, Any], names: Sequence[str]) -> Any:
    """All of X as numbers, for a scikit-learn estimator."""
    if is_numeric(X):
        return X.tocsr() if is_sparse(X) else X
    return np.column_stack(list(_arrays(X, range(X.shape[1]), categories, names)))


@contextmanager
def naming_columns(picked: Sequence[int], names: Sequence[str]) -> Iterator[None]:
    """Put the user's name in an error from the C library, which knows only column numbers."""
    try:
        yield
    except ValueError as error:
        match = re.match(r"column (\d+) (.*)", str(error))
        if not match:
            raise
        raise ValueError(f"column {names[picked[int(match[1])]]!r} {match[2]}") from None


def _from_polars(column: Any) -> Any:
    return column.to_numpy() if column.dtype.is_numeric() else column.to_pandas()


def as_data(X: Any) -> Any:
    """A pandas frame, a 2-D array or a sparse matrix, with the cells as they were."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        return X
    if hasattr(X, "get_columns"):
        X = pd.DataFrame({column.name: _from_polars(column) for column in X.get_columns()})
    if isinstance(X, pd.DataFrame):
        if not X.size:
            raise ValueError(f"X is empty: it has {X.shape[0]} rows and {X.shape[1]} columns")
        return X
    from sklearn.utils import check_array  # Slow to import, and the command line never gets here.

    if isinstance(X, np.ma.MaskedArray):
        X = np.where(X.mask, np.nan, X.data if X.dtype.kind in "biuf" else X.data.astype(object))
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # keeps the numbers among the text
    formats = ["csc", "csr"] if is_sparse(X) else False
    return check_array(X, accept_sparse=formats, dtype=None, ensure_all_finite=False)


def by_name(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The named columns, in this order."""
    if frame.columns.tolist() == names:
        return frame
    if missing := [name for name in names if name not in frame.columns]:
        raise ValueError(f"X lacks the columns {', '.join(map(repr, missing[:40]))}")
    if (picked := frame[names]).shape[1] != len(names):
        raise ValueError(
            f"X has two columns named {picked.columns[picked.columns.duplicated()][0]!r}"
        )
    return picked
