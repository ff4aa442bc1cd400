"""Delimited text. The first rows show its layout, and Arrow reads the rest."""

import csv
import io
from collections.abc import Collection, Iterator
from itertools import islice, zip_longest
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from pyqboost.tables.files import tidying
from pyqboost.tables.files.base import FileOptions, TableFile
from pyqboost.tables.files.headers import (
    SAMPLED_ROWS,
    Record,
    find_header,
    is_filled,
    total_label,
    usual_width,
)
from pyqboost.tables.numerals import Mark, marks_of
from pyqboost.tables.remarks import remark
from pyqboost.tables.spellings import NOT_A_NUMBER, in_any_case

# In order of trust: a comma may be a decimal mark, and a space may be inside a cell.
_SEPARATORS = "\t;|, "
_SAMPLED_BYTES, _BLOCK_BYTES = 2**22, 2**23
_NULLS = [
    f"{before}{text}{after}"
    for text in in_any_case(NOT_A_NUMBER)
    for before in ("", " ")
    for after in ("", " ")
]


def _records(text: str, separator: str, quotes: bool) -> Iterator[Record]:
    stream = io.StringIO(text)
    lines = iter(stream.readline, "")
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)
    start = 0
    for row in reader:
        yield Record(start, stream.tell(), reader.line_num, [cell.strip() for cell in row])
        start = stream.tell()


def _find_separator(text: str, quotes: bool) -> str:
    """The first that cuts most rows into equally many cells."""
    for separator in _SEPARATORS:
        filled = (own for own in _records(text, separator, quotes) if is_filled(own.cells))
        try:
            records = list(islice(filled, SAMPLED_ROWS))
        except csv.Error:
            continue
        width, count = usual_width(records)
        if width > 1 and count > (
            len(records) * 0.9 if separator == " " else (len(records) - 1) / 2
        ):
            return separator
    return ","


def _as_utf8(path: str, raw: bytes, encoding: str) -> bytes:
    """With each line ended by a line feed. A large file that is so already is not copied."""
    try:
        if encoding != "utf-8-sig" or not raw.isascii():
            raw = raw.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"cannot read {path} as text ({error}): give --encoding") from None
    if b"\0" in raw:
        raise ValueError(f"{path} is not text in this encoding: give --encoding")
    if b"\r" in raw:
        raw = raw.replace(b"\r", b"" if b"\n" in raw else b"\n")
    return raw


class DelimitedFile(TableFile):
    def __init__(self, path: str, options: FileOptions, raw: bytes, known: Collection[str]) -> None:
        super().__init__(path, options)
        self._options, self._text = options, _as_utf8(path, raw, options.encoding)
        top = self._text[:_SAMPLED_BYTES].decode(errors="ignore")
        given = {"tab": "\t", "\\t": "\t"}.get(options.separator or "", options.separator)
        if given is not None and (len(given) != 1 or not given.isascii() or given in '"\r\n'):
            raise ValueError("the separator must be one ASCII character, or 'tab'")
        self._separator = self.convention.separator = given or _find_separator(top, options.quotes)
        try:
            records = list(islice(self._split(top), 2 * SAMPLED_ROWS))
        except csv.Error as error:
            raise ValueError(f"cannot split {path} into cells: {error}") from None
        header = find_header(path, records, options.header, known)
        self.names, self.width, self.has_header, self.has_index = header[:4]
        self._start, self._end = len(top[: header.start].encode()), len(self._text)
        sampled = (record.cells for record in header.body[:SAMPLED_ROWS])
        self._sample = list(zip_longest(*sampled, fillvalue=""))
        self._leave_out_the_foot()

    def _split(self, text: str) -> Iterator[Record]:
        return _records(text, self._separator, self._options.quotes)

    def _leave_out_the_foot(self) -> None:
        """Empty rows at the end, and a last row of totals."""
        text, empty = self._text, 0
        while (start := text.rfind(b"\n", self._start, self._end - 1) + 1) > 0:
            line = text[start : self._end]
            cells = [cell.strip(' "\t\n') for cell in line.decode().split(self._separator)]
            label = total_label(cells)
            if line.count(b'"') % 2:
                break
            if label and text.find(label.encode(), self._start, start) < 0:
                remark(f"left out the last row, {label!r}, as a row of totals")
            elif is_filled(cells):
                break
            empty += not any(cells) and len(cells) >= self.width > 1
            self._end = start
        if empty:
            remark(f"left out {empty:,} empty rows at the end")

    def _skip_if_blank(self, row: Any) -> str:
        return "error" if row.text.strip(f'-" \t{self._separator}') else "skip"

    def _parse(self, body: Any, indices: set[int], as_text: set[int], mark: Mark) -> pa.Table:
        words = pa.dictionary(pa.int32(), pa.string())
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(
                use_threads=self._options.threaded,
                block_size=_BLOCK_BYTES,
                column_names=list(map(str, range(self.width))),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                quote_char='"' if self._options.quotes else False,
                newlines_in_values=self._multiline,
                # With one column, an empty line is how a spreadsheet writes an empty cell.
                ignore_empty_lines=self.width > 1,
                invalid_row_handler=self._skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=list(map(str, indices)),
                column_types={str(index): words for index in as_text & indices},
                null_values=_NULLS,
                true_values=[],
                false_values=[],
                decimal_point=mark,
            ),
        )

    def _line_at(self, offset: int) -> int:
        return self._text.count(b"\n", 0, offset) + 1

    def _body(self) -> Any:
        """The rows, as text that Arrow cuts into the same cells as `_records` does."""
        body: Any = memoryview(self._text)[self._start : self._end]
        quoted = self._options.quotes and self._text.find(b'"', self._start, self._end) >= 0
        if self._separator == " ":
            body = tidying.with_single_spaces(bytes(body))
        elif quoted and self._text.find(b' "', self._start, self._end) >= 0:
            body = tidying.without_spaces_before_quotes(body, self._separator)
        self._multiline = quoted and tidying.may_quote_a_line_end(body, self._separator)
        if self._multiline and (lone := tidying.lone_quote(body, self._separator, self.width)):
            line = self._line_at(self._start) + lone.lines_above
            raise ValueError(
                f"line {line} of {self.path} opens a quote that {lone.fault}: "
                "if quotes are part of the cells, give --no-quotes"
            )
        return body

    def _complaint(self, error: Exception) -> ValueError:
        """Arrow's threads do not know their line numbers."""
        first = self._line_at(self._start) - 1
        for _, _, line, cells in self._split(self._text[self._start : self._end].decode()):
            if is_filled(cells) and (len(cells) < len(self.names) or any(cells[self.width :])):
                count = f"{len(cells)} cells, not {self.width}"
                return ValueError(f"line {first + line} of {self.path} has {count}")
        return ValueError(f"cannot read {self.path}: {error}")

    def cells(self, indices: set[int], as_text: set[int]) -> dict[int, pd.Series]:
        as_text = set(as_text)
        for index in indices - as_text:
            sample = set(self._sample[index]) if index < len(self._sample) else set()
            numerals = (marks for marks in map(marks_of, sample) if marks)
            if proof := next((marks for marks in numerals if len(marks) == 1), None):
                self.formats[index] = proof.pop()
            elif not any(map(marks_of, sample)):
                as_text.add(index)
        marks = list(self.formats.values())
        mark = self.convention.decimal or ("," if marks.count(",") > marks.count(".") else ".")
        body = self._body()
        try:
            table = self._parse(body, indices, as_text, mark)
        except pa.ArrowInvalid:
            body = tidying.with_equal_rows(body, self._separator, self.width, len(self.names))
            try:
                table = self._parse(body, indices, as_text, mark)
            except pa.ArrowInvalid as error:
                raise self._complaint(error) from None
        columns = dict(zip(indices, table.columns, strict=True))
        if doubtful := {k for k in indices - as_text if not self._is_sure(k, columns[k], mark)}:
            again = self._parse(body, doubtful, doubtful, mark)
            columns |= zip(doubtful, again.columns, strict=True)
        self.formats = {k: mark for k in self.formats if pa.types.is_floating(columns[k].type)}
        self.convention.proven.update(self.formats.values())
        return {index: column.to_pandas() for index, column in columns.items()}

    def _is_sure(self, index: int, column: pa.ChunkedArray, mark: Mark) -> bool:
        """Whether Arrow's reading stands. It would respell dates, and 1.234 may be 1234."""
        if not pa.types.is_floating(column.type):
            return not pa.types.is_temporal(column.type)
        given = self.convention.decimal or self.formats.get(index)
        return given == mark or (self._separator, mark) == (",", ".")
