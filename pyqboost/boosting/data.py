"""Training data as parts, which may be here or spread over a cluster."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd

from pyqboost._types import Array, Floats, Integers
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.tables.frames import Frame, as_frame

T = TypeVar("T")


def _one_dimensional(y: Any) -> Any:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    if isinstance(y, list | tuple) and pd.isna(np.array(y, dtype=object)).any():
        y = np.array(y, dtype=object)  # NumPy would spell a NaN among strings as "nan"
    # Making Python's strings from a column of Arrow's takes longer than numbering them.
    values = y.array if isinstance(y, pd.Series) and y.dtype == "string" else np.asarray(y)
    if values.ndim != 1 or values.dtype.kind == "c":
        from sklearn.utils.validation import column_or_1d

        values = column_or_1d(values, warn=True)
    return values


def _refuse_gaps(missing: Array) -> None:
    if missing.any():
        count, first = np.count_nonzero(missing), missing.argmax()
        raise ValueError(f"the target y is missing (NaN) in {count} rows, first in row {first}")


def factorized(y: Any) -> tuple[Array, Integers]:
    """The sorted classes, and each row's index among them."""
    values = _one_dimensional(y)
    labels, classes = pd.factorize(values, sort=True)
    _refuse_gaps(labels < 0)
    return np.asarray(classes, np.asarray(values[:0]).dtype), labels


class Part:
    """Some rows of X, y and the weights. `index` counts the parts from 0."""

    def __init__(self, X: Any, y: Any, weights: Any = None, index: int = 0) -> None:
        self._X, self._y, self._weights, self.index = X, y, weights, index

    @cached_property
    def frame(self) -> Frame:
        frame = as_frame(self._X, allow_empty=True)
        if frame.shape[0] != len(self.y):
            raise ValueError(f"X has {frame.shape[0]} rows but y has {len(self.y)}")
        return frame

    @cached_property
    def y(self) -> Any:
        return _one_dimensional(self._y)

    @cached_property
    def labels(self) -> tuple[Array, Integers]:
        classes, labels = factorized(self.y)
        return classes, labels.astype(np.int16 if len(classes) < 2**15 else np.int32)

    @cached_property
    def numbers(self) -> Floats:
        _refuse_gaps(pd.isna(self.y))
        try:
            numbers = np.asarray(self.y, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"the target y must hold numbers: {error}") from None
        if np.isinf(numbers).any():
            raise ValueError(f"the target y contains infinity in row {np.isinf(numbers).argmax()}")
        return numbers

    @cached_property
    def weights(self) -> Floats:
        """Read-only."""
        given = np.asarray(1 if self._weights is None else self._weights, dtype=np.float64)
        if given.shape not in ((), (len(self.y),)):
            raise ValueError(f"sample_weight has shape {given.shape}, not {(len(self.y),)}")
        if not (np.isfinite(given) & (given >= 0)).all():
            raise ValueError("sample_weight must be finite and not negative")
        return np.broadcast_to(given, len(self.y))

    @property
    def weighted(self) -> bool:
        return self._weights is not None


class Data(Protocol):
    """`template` has the table's names and types, and perhaps no rows."""

    template: Frame
    is_local: bool

    def map(self, function: Callable[[Part], T], columns: Sequence[int] | None = None) -> list[T]:
        """The function's result on each part. Only these columns need be read."""

    def load(self, function: Callable[[Part], Rows]) -> Sums:
        """Turn each part into rows, which stay where they are."""


class LocalData:
    is_local = True

    def __init__(self, X: Any, y: Any, weights: Any = None) -> None:
        self.template = as_frame(X)
        self.part = Part(self.template, y, weights)

    def map(self, function: Callable[[Part], T], columns: Sequence[int] | None = None) -> list[T]:
        return [function(self.part)]

    def load(self, function: Callable[[Part], Rows]) -> Sums:
        return function(self.part)
