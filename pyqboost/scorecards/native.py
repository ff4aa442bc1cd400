"""Encoded columns as the C library reads them, copying only what must be."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._types import Array
from pyqboost.tables.frames import is_sparse

_NATIVE_TYPES = {np.dtype(code) for code in ("f8", "f4", "i8", "i4", "i2", "i1", "u1")}


def native(values: Array) -> Array:
    if values.dtype == bool:
        return values.view(np.uint8)
    if values.dtype in _NATIVE_TYPES and values.flags.aligned:
        return values
    return values.astype(np.float32 if values.itemsize <= 2 else np.float64)


def as_table(encoded: Any, picked: Sequence[int], num_rows: int) -> _core.Table:
    """From what `Schema.encode` gave for the picked columns, which must rise."""
    table = _core.Table(num_rows)
    if isinstance(encoded, list):
        for values in encoded:
            table.add_dense(native(values)[:, None], [0])
    elif is_sparse(encoded):
        matrix = (encoded if len(picked) == encoded.shape[1] else encoded[:, picked]).tocsc()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        table.add_sparse(native(matrix.data), matrix.indices, matrix.indptr)
    elif encoded.dtype in _NATIVE_TYPES or len(picked) == encoded.shape[1]:
        table.add_dense(native(encoded), picked)
    else:
        table.add_dense(native(encoded[:, picked]), range(len(picked)))
    return table
