"""Decides which columns are categorical, and which are identifiers that must make no rule."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyqboost import _core
from pyqboost._types import Array
from pyqboost.boosting.columns import (
    category_text,
    column_of,
    factorize,
    is_numeric,
    parse_numbers,
    sampled_rows,
)

_FEW_CATEGORIES = 16
_FEWEST_ROWS = 5
_MANY_NUMBERS = 50
_FEWEST_IDENTIFIERS = 50
_IDENTIFIER = re.compile(
    r"(?i:(^|[^a-z])(ids?|uid|key|pk|number|no|nr|idx|rowid|rownames|zip|phone)[\W\d]*$|^(id[\W_]|(row|index|unnamed)[\W\d]*$))"
    r"|[a-z](I[dD]|Key|Number|No)$"
)


def counted(column: Any, name: str) -> tuple[Array, Array]:
    """A column's distinct values, and how many rows hold each."""
    if column.dtype.kind in "cmM":
        raise ValueError(f"column {name!r} has type {column.dtype}: turn it into numbers first")
    codes, values = factorize(column)
    counts = np.bincount(np.add(codes, 1, dtype=np.intp), minlength=len(values) + 1)[1:]
    return values[counts > 0], counts[counts > 0]


def worth_rules(values: Array, counts: Array, dtype: Any) -> list[str] | None:
    """The categories worth a rule, sorted; None if the values are numbers after all."""
    declared = isinstance(dtype, pd.CategoricalDtype)
    if not declared and all(isinstance(value, Real | np.bool_) for value in values):
        return None
    if not declared and len(values) > _MANY_NUMBERS:
        try:
            parse_numbers(values)
            return None
        except (TypeError, ValueError):
            pass
    fewest = 1 if len(values) <= _FEW_CATEGORIES else _FEWEST_ROWS
    if len(values) > max(_FEWEST_IDENTIFIERS, counts.sum() / 2):
        # These are mostly names or tickets, and a few of those repeat.
        fewest = max(fewest, counts.sum() // 50)
    ranked = sorted(
        (-counts[k], category_text(values[k])) for k in np.flatnonzero(counts >= fewest)
    )
    return sorted({text for _, text in ranked[: _core.MAX_EDGES]})


def is_identifier(name: str, sample: Array, num_rows: int) -> bool:
    """Whole numbers that count the rows, or that seldom repeat and are named as identifiers are."""
    if len(sample) < _FEWEST_IDENTIFIERS:
        return False
    if _IDENTIFIER.search(name):
        return len(pd.unique(sample)) > len(sample) / 2
    span = float(sample.max()) - float(sample.min())
    return 0.9 * num_rows < span < 3 * num_rows and len(pd.unique(sample)) == len(sample)


def identifiers(frame: pd.DataFrame, num_rows: int) -> list[int]:
    """The places of the identifiers among a frame's named integer columns. A lone one is kept."""
    rows = sampled_rows(len(frame))
    return [
        index
        for index, (name, dtype) in enumerate(frame.dtypes.items())
        if dtype.kind in "iu" and isinstance(name, str) and frame.shape[1] > 1
        if is_identifier(name, np.asarray(frame.iloc[:, index].array.take(rows).dropna()), num_rows)
    ]


def all_categories(X: Any, names: Sequence[str]) -> dict[int, list[str]]:
    """The categories of each column that is not numeric. An identifier has none."""
    if is_numeric(X):
        return {}
    framed = isinstance(X, pd.DataFrame)
    found = {
        index: worth_rules(*counted(column_of(X, index), names[index]), dtype)
        for index, dtype in enumerate(X.dtypes if framed else [X.dtype] * X.shape[1])
        if dtype.kind not in "biuf"
    }
    if framed and any(dtype.kind in "iu" for dtype in X.dtypes):
        found |= {index: [] for index in identifiers(X, len(X))}
    return {index: listed for index, listed in found.items() if listed is not None}
