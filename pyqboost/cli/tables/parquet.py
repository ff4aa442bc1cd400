"""A Parquet file, or a folder of them."""

from argparse import Namespace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pyqboost.cli.tables.base import Table


class ParquetTable(Table):
    def __init__(self, options: Namespace, raw: bytes | None) -> None:
        self.path, self.decimal = options.data, options.decimal or "."
        try:
            self._data = pq.ParquetDataset(self.path if raw is None else pa.BufferReader(raw))
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"cannot read {self.path} as Parquet: {error}") from None
        # These are unnamed indexes of pandas and Dask.
        hidden = "__index_level_", "__null_dask_index__"
        self.names = [name for name in self._data.schema.names if not name.startswith(hidden)]
        self.width = len(self.names)
        if not self.names:
            raise ValueError(f"{self.path} holds no Parquet columns")

    def cells(self, places: set[int], as_text: set[int]) -> dict[int, pd.Series]:
        try:
            table = self._data.read([self.names[place] for place in places])
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"cannot read {self.path} as Parquet: {error}") from None
        if not table.num_rows:
            raise ValueError(f"{self.path} has no rows")
        if nested := [field for field in table.schema if pa.types.is_nested(field.type)]:
            raise ValueError(f"column {nested[0].name!r} holds {nested[0].type}: --drop it")
        return {
            # An identifier with gaps would lose digits as a float.
            place: column.to_pandas(integer_object_nulls=place in as_text)
            for place, column in zip(places, table.columns, strict=True)
        }
