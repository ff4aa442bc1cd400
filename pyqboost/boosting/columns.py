"""Turns arrays, frames and sparse matrices into tables of numbers, copying only what it must."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyqboost import _core
from pyqboost._types import Array, Floats

# A categorical column's values, as text. None stands for a missing value.
Categories = Sequence[str | None]

_NATIVE_TYPES = {np.dtype(code) for code in ("f8", "f4", "i8", "i4", "i2", "i1", "u1")}
_FEW_CATEGORIES = 16
_FEWEST_ROWS = 5
_MANY_NUMBERS = 50


def default_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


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


def _native(values: Array) -> Array:
    if values.dtype == bool:
        return values.view(np.uint8)
    if values.dtype in _NATIVE_TYPES and values.flags.aligned:
        return values
    return values.astype(np.float32 if values.itemsize <= 2 else np.float64)


def _column(X: Any, index: int) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, index]
    return X[:, [index]].toarray()[:, 0] if is_sparse(X) else X[:, index]


def _factorize(column: Any) -> tuple[Array, Array]:
    """Each row's number among the distinct values, or -1 if it is missing."""
    try:
        codes, values = pd.factorize(column)
    except TypeError as error:
        raise TypeError(f"each argument must be a string or a number: {error}") from None
    return codes, np.asarray(values, dtype=object)


def _parse(values: Array) -> Floats:
    return np.array([np.nan if str(v).isspace() or v == "" else float(v) for v in values])


def find_categories(column: Any, name: str) -> list[str] | None:
    """The categories worth a rule, sorted; None if the column is numeric."""
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    if column.dtype.kind in "biuf":
        return None
    if column.dtype.kind in "cmM":
        raise ValueError(f"column {name!r} has type {column.dtype}: turn it into numbers first")
    codes, values = _factorize(column)
    if not declared and all(isinstance(value, Real | np.bool_) for value in values):
        return None
    if not declared and len(values) > _MANY_NUMBERS:
        try:
            _parse(values)
            return None
        except (TypeError, ValueError):
            pass
    counts = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
    fewest = 1 if len(values) <= _FEW_CATEGORIES else _FEWEST_ROWS
    ranked = sorted(
        (-counts[k], category_text(values[k])) for k in np.flatnonzero(counts >= fewest)
    )
    return sorted({text for _, text in ranked[: _core.MAX_EDGES]})


def all_categories(X: Any, names: Sequence[str]) -> dict[int, list[str]]:
    """The categories of each column that is not numeric."""
    if is_numeric(X):
        return {}
    types = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype] * X.shape[1]
    found = {
        index: find_categories(_column(X, index), names[index])
        for index, dtype in enumerate(types)
        if dtype.kind not in "biuf"
    }
    return {index: listed for index, listed in found.items() if listed is not None}


def _encode(column: Any, categories: Categories) -> Array:
    """Number the categories from 1. Others are 0, and missing is NaN unless None is listed."""
    numbers = {text: number for number, text in enumerate(categories, 1)}
    codes, values = _factorize(column)
    lookup = [*(numbers.get(category_text(v), 0) for v in values), numbers.get(None, np.nan)]
    return np.array(lookup, dtype=np.float32)[codes]


def _numbers(column: Any, name: str) -> Array:
    if column.dtype.kind in "biuf":
        if isinstance(column.dtype, np.dtype):
            return _native(np.asarray(column))
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, values = _factorize(column)
    try:
        return np.append(_parse(values), np.nan)[codes]
    except (TypeError, ValueError) as error:
        raise ValueError(f"column {name!r} must hold numbers: {error}") from None


def _arrays(
    X: Any, picked: Sequence[int], categories: dict[int, Any], names: Sequence[str]
) -> Iterator[Array]:
    for index in picked:
        column = _column(X, index)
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
        table.add_sparse(_native(matrix.data), matrix.indices, matrix.indptr)
    elif X.dtype in _NATIVE_TYPES or len(picked) == X.shape[1]:
        table.add_dense(_native(X), picked)
    else:
        table.add_dense(_native(X[:, picked]), range(len(picked)))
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
