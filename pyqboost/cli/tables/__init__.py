"""Reads a table as people save them: delimited text, Excel or Parquet."""

import sys
from argparse import Namespace
from collections.abc import Collection
from pathlib import Path

from pyqboost.cli.tables.base import Table
from pyqboost.cli.tables.text import TextTable, as_utf8

_PARQUET = b"PAR1"
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def _start_of(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(len(_PARQUET))


def open_table(options: Namespace, known: Collection[str]) -> Table:
    """The first bytes tell the format. `known` are column names that a header may hold."""
    path = Path(options.data)
    raw = sys.stdin.buffer.read() if options.data == "-" else None
    if raw is None and not path.is_dir():
        # Only the wanted columns of a Parquet file are read.
        raw = None if path.is_file() and _start_of(path) == _PARQUET else path.read_bytes()
    if raw is None or raw.startswith(_PARQUET):
        from pyqboost.cli.tables.parquet import ParquetTable

        return ParquetTable(options, raw)
    if raw.startswith(_WORKBOOKS):
        from pyqboost.cli.tables.workbooks import sheet_text

        as_csv = Namespace(**{**vars(options), "separator": ","})
        return TextTable(as_csv, sheet_text(options, raw, known).encode(), known)
    return TextTable(options, as_utf8(options, raw), known)
