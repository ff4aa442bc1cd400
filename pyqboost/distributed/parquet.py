"""Parquet files that every worker can reach, read there as the commands read them here."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client

from pyqboost.distributed.data import ClusterData
from pyqboost.tables.files.base import FileOptions
from pyqboost.tables.files.parquet import ParquetFile, read_part
from pyqboost.tables.frames import from_arrow
from pyqboost.tables.labels import class_labels, is_quantity

_PARTITION_ROWS = 2**20
_HEAD_ROWS = 8192


def _read(part: Any, columns: Sequence[str]) -> pd.DataFrame:
    table = read_part(part, columns, threaded=False)
    return pd.DataFrame({name: from_arrow(table[name]) for name in columns}, copy=False)


def _relabelled(column: pd.Series, labels: dict[Any, Any]) -> pd.Series:
    return column.astype(object).map(labels)


def _rates(counts: pd.Series, exposures: pd.Series) -> pd.Series:
    return (counts / exposures).where(exposures != 0, 0)


class ClusterTable(ExitStack):
    """Within its `with` block, it is connected to the scheduler."""

    def __init__(self, path: str, scheduler: str) -> None:
        super().__init__()
        # A worker has its own working folder.
        self.table = ParquetFile(
            os.path.abspath(path) if os.path.exists(path) else path, FileOptions()
        )
        self._parts = [
            own
            for part in self.table.parts
            for own in (
                part.split_by_row_group() if part.count_rows() > _PARTITION_ROWS else [part]
            )
        ]
        self._client = self.enter_context(Client(scheduler))

    def _frame(self, indices: Sequence[int]) -> Any:
        names = [self.table.names[index] for index in indices]
        return dd.from_map(
            _read, self._parts, columns=names, meta=self.table.empty(names), enforce_metadata=False
        )

    def head(self, indices: Sequence[int]) -> dict[int, pd.Series]:
        """Enough of the first rows to tell identifiers and dates by."""
        enough = (
            np.searchsorted(np.cumsum([own.count_rows() for own in self._parts]), _HEAD_ROWS) + 1
        )
        names = [self.table.names[index] for index in indices]
        frame = pd.concat([_read(own, names) for own in self._parts[:enough]], ignore_index=True)
        return {
            index: frame[name].infer_objects() for index, name in zip(indices, names, strict=True)
        }

    def is_quantity(self, index: int) -> bool:
        return is_quantity(pd.Index(self.head([index])[index].dropna().unique()))

    def class_labels(self, index: int) -> dict[Any, Any]:
        name = self.table.names[index]
        return class_labels(name, self._frame([index])[name].value_counts().compute())

    def data(
        self,
        features: Sequence[int],
        categories: Sequence[int],
        target: int,
        labels: dict[Any, Any],
        weight: int | None,
        exposure: bool,
    ) -> ClusterData:
        names = self.table.names
        X = self._frame(features).astype(
            {names[k]: "category" for k in categories if k in features}
        )
        y = self._frame([target])[names[target]]
        weights = None if weight is None else self._frame([weight])[names[weight]]
        if labels:
            y = y.map_partitions(_relabelled, labels, meta=(y.name, object), enforce_metadata=False)
        elif exposure:
            y = dd.map_partitions(_rates, y, weights, meta=(y.name, float), align_dataframes=False)
        return self.enter_context(closing(ClusterData(self._client, X, y, weights)))
