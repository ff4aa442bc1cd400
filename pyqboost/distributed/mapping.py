"""Applies a fitted model to each partition."""

from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
from dask import delayed
from sklearn.utils.validation import check_is_fitted


def in_row_blocks(X: Any) -> Any:
    """Each block of an array holds whole rows."""
    return X.rechunk(dict.fromkeys(range(1, X.ndim), -1)) if isinstance(X, da.Array) else X


def unmerged() -> Any:
    """Dask would merge the small partitions of one column, which then match no others."""
    return dask.config.set({"optimization.tune.active": False})


def partitions(values: Any) -> list[Any]:
    with unmerged():
        return list(np.ravel(np.array(values.to_delayed(), dtype=object)))


def _apply(part: Any, method: Callable[[Any], Any], empty: Any) -> Any:
    return np.asarray(method(part), dtype=empty.dtype) if len(part) else empty


def mapped(method: Callable[[Any], Any], X: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    """A lazy array, with a result of this shape for each row."""
    X, empty, shared = (
        in_row_blocks(X),
        np.empty((0, *shape), dtype),
        delayed(method, traverse=False),
    )
    parts = partitions(X)
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(parts)
    return da.concatenate(
        [
            da.from_delayed(delayed(_apply)(part, shared, empty), (length, *shape), meta=empty)
            for part, length in zip(parts, lengths, strict=True)
        ]
    )


def encode(coder: Any, X: Any) -> Any:
    """The codes of a Dask array or frame, as a lazy array.

    Parameters
    ----------
    coder : BinarySparseCoder, MatchingPursuit or ImageCoder
        Fitted, usually on a sample. With its default solver, the codes are those of `transform`.
    X : Dask array or frame

    Examples
    --------
    >>> from pyqboost import BinarySparseCoder
    >>> signals = np.array([[1.0, 2], [3, 3]])
    >>> coder = BinarySparseCoder(dictionary=[[3, 3], [1, 0], [0, 2]], penalty=0.1).fit(signals)
    >>> encode(coder, da.from_array(signals, chunks=1)).compute(scheduler="sync").tolist()
    [[0.0, 1.0, 1.0], [1.0, 0.0, 0.0]]
    """
    check_is_fitted(coder)
    framed = isinstance(X, dd.DataFrame)
    blank = X._meta.reindex([0], fill_value=0) if framed else np.zeros((1, *X.shape[1:]), X.dtype)
    example = np.asarray(coder.transform(blank))
    return mapped(coder.transform, X, example.shape[1:], example.dtype)
