"""A Parquet file, or a folder of them."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from pyqboost.tables.files.base import FileOptions, TableFile
from pyqboost.tables.frames import from_arrow

# These are the unnamed indexes of pandas and Dask.
_HIDDEN = "__index_level_", "__null_dask_index__"


def read_part(part: Any, names: Sequence[str], threaded: bool = True) -> pa.Table:
    """One file, with the values that its folders' names give. An empty column has no type."""
    stored = [name for name in names if name in part.physical_schema.names]
    table = part.to_table(columns=stored, use_threads=threaded)
    keys, columns = ds.get_partition_keys(part.partition_expression), {}
    for name in names:
        if name not in stored and name not in keys:
            raise ValueError(f"{part.path} lacks the column {name!r}")
        column = table[name] if name in stored else pa.repeat(keys[name], table.num_rows)
        if pa.types.is_nested(column.type):
            raise ValueError(f"column {name!r} holds {column.type}: --drop it")
        columns[name] = pa.nulls(len(column)) if column.null_count == len(column) else column
    return pa.table(columns)


class ParquetFile(TableFile):
    declares_categories = True

    def __init__(self, path: str, options: FileOptions, raw: bytes | None = None) -> None:
        super().__init__(path, options)
        self._threaded = options.threaded
        try:
            if raw is None:
                dataset = ds.dataset(path, format="parquet", partitioning="hive")
                self.parts, schema = list(dataset.get_fragments()), dataset.schema
            else:
                self.parts = [ds.ParquetFileFormat().make_fragment(pa.py_buffer(raw))]
                schema = self.parts[0].physical_schema
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"cannot read {path} as Parquet: {error}") from None
        self._schema = schema
        self.names = [name for name in schema.names if not name.startswith(_HIDDEN)]
        self.width = len(self.names)
        if not self.names:
            raise ValueError(f"{path} holds no Parquet columns")

    def empty(self, names: Sequence[str]) -> pd.DataFrame:
        """A frame with no rows. A part whose column is empty may have stored it as any type."""
        schemas = [self._schema, *(part.physical_schema for part in self.parts)]
        columns = {}
        for name in names:
            types = [own.field(name).type for own in schemas if name in own.names]
            kind = min(types, key=lambda own: (pa.types.is_null(own), pa.types.is_floating(own)))
            columns[name] = from_arrow(pa.chunked_array([], kind))
        return pd.DataFrame(columns)

    def cells(self, indices: set[int], as_text: set[int]) -> dict[int, pd.Series]:
        names = [self.names[index] for index in indices]
        try:
            parts = [read_part(part, names, self._threaded) for part in self.parts]
            table = pa.concat_tables(parts, promote_options="permissive")
            if not table.num_rows:
                raise ValueError(f"{self.path} has no rows")
            return {k: from_arrow(table[self.names[k]], k in as_text) for k in indices}
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"cannot read {self.path} as Parquet: {error}") from None
