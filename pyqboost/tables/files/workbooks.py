"""A sheet of an Excel or OpenDocument workbook. Its cells keep their types."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from pyqboost.tables.files.base import FileOptions, TableFile
from pyqboost.tables.files.headers import SAMPLED_ROWS, Record, find_header, total_label
from pyqboost.tables.remarks import CellError, remark
from pyqboost.tables.spellings import name_key, text_of

_HEADER_ROWS = 20
# Calamine reads both of these kinds of cell as empty.
_CELL, _FORMULA = rb'<c r="([A-Z]+)(\d+)"', rb"<f\b[^>]*(?:/>|>[^<]*</f>)"
_UNCOMPUTED = re.compile(_CELL + rb'(?![^>]*t="str")[^>]*>' + _FORMULA + rb"(<v ?/>|<v></v>)?</c>")
# #N/A is a missing value.
_FAULTY = re.compile(_CELL + rb'[^>]*t="e"[^>]*>(' + _FORMULA + rb")?<v>(?!#N/A)")


def _sheet_markup(raw: bytes, sheet: str) -> bytes:
    """Empty unless the workbook is xlsx."""
    if not zipfile.is_zipfile(io.BytesIO(raw)):
        return b""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return b""
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall(".//{*}sheet")
        own = next(entry for entry in sheets if entry.get("name") == sheet)
        link = next(value for key, value in own.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
        return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _valueless_cells(markup: bytes) -> Iterator[tuple[int, int, str]]:
    """The row, the column and the fault of each formula that has no value."""
    faults = (
        (b"<f", _UNCOMPUTED, "a formula with no stored value: open and save the workbook"),
        (b't="e"', _FAULTY, "a formula's error"),
    )
    for clue, pattern, fault in faults:
        for match in pattern.finditer(markup) if clue in markup else ():
            column = sum((letter - 64) * 26**k for k, letter in enumerate(match[1][::-1]))
            yield int(match[2]) - 1, column - 1, fault


def _choose_sheet(
    path: str, sheets: dict[str, Any], wanted: str | None, known: Collection[str]
) -> str:
    """The sheet that was named, or the only one with cells, or the only one with a known name."""
    fitting = names = [name for name, sheet in sheets.items() if sheet.height]
    if wanted is not None:
        fitting = [name for name in names if name_key(name) == name_key(wanted)]
    elif not names:
        raise ValueError(f"{path} is empty")
    elif len(names) > 1:
        keys = set(map(name_key, known))
        tops = {name: sheets[name].to_python(nrows=_HEADER_ROWS) for name in names}
        fitting = [n for n in names if any(name_key(str(c)) in keys for r in tops[n] for c in r)]
    if len(fitting) != 1:
        raise ValueError(f"{path} has the sheets {names}: name one with --sheet")
    return fitting[0]


class WorkbookFile(TableFile):
    def __init__(self, path: str, options: FileOptions, raw: bytes, known: Collection[str]) -> None:
        super().__init__(path, options)
        try:
            # Calamine announces a change to merged ranges, which nothing here reads.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
                sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
            name = _choose_sheet(path, sheets, options.sheet, known)
            grid = np.array(sheets[name].to_python(skip_empty_area=False), dtype=object)
        except CalamineError as error:
            raise ValueError(f"cannot read {path} as a workbook: {error}") from None
        self._faults = list(_valueless_cells(_sheet_markup(raw, name)))
        filled = grid != ""
        self._columns = np.flatnonzero(filled.any(axis=0)).tolist()
        grid, rows = grid[:, self._columns], np.flatnonzero(filled.any(axis=1))

        def texts(row: int) -> list[str]:
            return [text_of(cell).strip() for cell in grid[row]]

        top = [Record(row, row + 1, row + 1, texts(row)) for row in rows[:SAMPLED_ROWS].tolist()]
        header = find_header(path, top, options.header, known)
        self.names, self.width, self.has_header, self.has_index = header[:4]
        self._rows = range(header.start, rows[-1] + 1)
        label = total_label(texts(rows[-1]))
        if label and len(header.body) > 1 and np.count_nonzero(grid == label) == 1:
            remark(f"left out the last row, {label!r}, as a row of totals")
            self._rows = range(header.start, rows[-2] + 1)
        self._grid = grid[self._rows.start : self._rows.stop]

    def cells(self, indices: set[int], as_text: set[int]) -> dict[int, pd.Series]:
        names = {self._columns[index]: self.names[index] for index in indices}
        for row, column, fault in self._faults:
            if column in names and row in self._rows:
                raise CellError(
                    f"in column {names[column]!r}, the sheet's row {row + 1} has {fault}"
                )
        missing = np.array(None)
        columns = {k: np.where(self._grid[:, k] == "", missing, self._grid[:, k]) for k in indices}
        return {k: pd.Series(cells, dtype=object).infer_objects() for k, cells in columns.items()}
