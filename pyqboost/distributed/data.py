"""Dask collections as the parts that training maps its steps over."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from dask import compute, delayed
from distributed import Client

from pyqboost.boosting.data import Part, T
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.distributed.mapping import in_row_blocks, partitions
from pyqboost.distributed.shards import Shard, Shards
from pyqboost.distributed.sums import ClusterSums
from pyqboost.tables.frames import as_frame


def _on_part(
    function: Callable[[Part], T],
    positions: list[int] | None,
    X: Any,
    y: Any,
    weights: Any,
    index: int,
) -> T:
    """`positions` says where each of the table's columns is, if X holds only some."""
    if positions is not None:
        X = as_frame(X, allow_empty=True).select(positions)
    return function(Part(X, y, weights, index))


def _shard(function: Callable[[Part], Rows], part: Part) -> Shard:
    return Shard(function(part) if part.frame.shape[0] else None)


class ClusterData:
    """Close it to free the workers' memory."""

    is_local = False

    def __init__(self, client: Client, X: Any, y: Any, weights: Any = None) -> None:
        if X.ndim != 2:
            raise ValueError(f"X must have two dimensions, not {X.ndim}")
        self._client, self._X, self._y = client, in_row_blocks(X), partitions(y)
        self._framed, self._parts = hasattr(X, "iloc"), partitions(self._X)
        self._weights = [None] * len(self._y) if weights is None else partitions(weights)
        if not len(self._parts) == len(self._y) == len(self._weights):
            raise ValueError(
                f"X has {len(self._parts)} partitions, y {len(self._y)} and the weights "
                f"{len(self._weights)}: split them alike"
            )
        empty = X._meta if self._framed else X._meta.reshape(0, X.shape[1])
        self.template = as_frame(empty, allow_empty=True)
        self._futures: list[Any] = []

    def _tasks(self, function: Callable[[Part], Any], columns: Sequence[int] | None) -> list[Any]:
        parts, positions = self._parts, None
        if columns is not None and not columns:
            parts = [None] * len(parts)
        elif columns is not None and self._framed:
            parts, indices = (
                partitions(self._X.iloc[:, list(columns)]),
                {k: n for n, k in enumerate(columns)},
            )
            positions = [indices.get(k, 0) for k in range(self.template.shape[1])]
        task = delayed(partial(_on_part, function, positions), traverse=False)
        return list(map(task, parts, self._y, self._weights, range(len(parts))))

    def map(self, function: Callable[[Part], T], columns: Sequence[int] | None = None) -> list[T]:
        return list(compute(*self._tasks(function, columns)))

    def load(self, function: Callable[[Part], Rows]) -> Sums:
        self._futures = self._client.compute(self._tasks(partial(_shard, function), None))
        return ClusterSums(Shards(self._client, self._futures))

    def close(self) -> None:
        self._client.cancel(self._futures)
