"""A column as its distinct values, so that each is examined once."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pyqboost._types import Array, Flags, Integers
from pyqboost.tables.remarks import CellError


def row_name(index: pd.Index, row: int) -> str:
    """Frames read from files name their index "data row", and count from 1."""
    return f"{index.name or 'row'} {index[row]}"


class Cells(NamedTuple):
    codes: Integers  # each row's index in `values`, or -1 if it is null
    values: pd.Index  # some may occur in no row
    rows: pd.Index

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        dtype = column.dtype
        if isinstance(dtype, pd.CategoricalDtype) and len(dtype.categories) <= len(column):
            return cls(column.array.codes, dtype.categories, column.index)
        try:
            codes, values = pd.factorize(column)
        except TypeError as error:
            raise TypeError(f"each argument must be a string or a number: {error}") from None
        if isinstance(values, pd.CategoricalIndex):
            values = values.astype(dtype.categories.dtype)
        return cls(codes, values, column.index)

    def counts(self, weights: Array | None = None) -> pd.Series:
        """How many rows hold each value that occurs."""
        shifted = np.add(self.codes, 1, dtype=np.intp)
        counts = np.bincount(shifted, weights, len(self.values) + 1)[1:].round(6)
        return pd.Series(counts[counts > 0], self.values[counts > 0])

    def spread(self, by_value: Array, if_null: float | bool) -> Array:
        """A result for each row, from one for each value."""
        return np.append(by_value, by_value.dtype.type(if_null)).take(self.codes)

    def refuse(self, strays: Flags, complaint: str) -> None:
        """Raise an error that names the first row with one of the flagged values."""
        if strays.any() and (rows := self.spread(strays, False)).any():
            row = int(rows.argmax())
            value = self.values[self.codes[row] :][:1].tolist()[0]
            raise CellError(f"{complaint}, but {row_name(self.rows, row)} has {value!r}")
