"""Finds the table in a file: delimited text, a workbook or Parquet."""

import sys
from collections.abc import Collection
from pathlib import Path

from pyqboost.tables.files.base import FileOptions, TableFile
from pyqboost.tables.files.delimited import DelimitedFile

_PARQUET = b"PAR1"
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def _start_of(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(len(_PARQUET))


def open_table(path: str, options: FileOptions, known: Collection[str] = ()) -> TableFile:
    """The first bytes tell the format. `known` are column names that a header may hold."""
    raw = sys.stdin.buffer.read() if path == "-" else None
    if raw is None and not (file := Path(path)).is_dir():
        # Only the wanted columns of a Parquet file are read.
        raw = None if file.is_file() and _start_of(file) == _PARQUET else file.read_bytes()
    if raw is None or raw.startswith(_PARQUET):
        from pyqboost.tables.files.parquet import ParquetFile

        return ParquetFile(path, options, raw)
    if raw.startswith(_WORKBOOKS):
        from pyqboost.tables.files.workbooks import WorkbookFile

        return WorkbookFile(path, options, raw, known)
    return DelimitedFile(path, options, raw, known)
