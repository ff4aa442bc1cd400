"""Finds the table in a delimited text file, as people save them."""

import csv
import io
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from pyqboost.boosting.columns import default_names
from pyqboost.cli.tables.base import Table
from pyqboost.cli.tables.cells import NOT_A_NUMBER, decimal_mark, fold, is_number

# In order of trust: a comma may be a decimal mark, and a space may be inside a cell.
_SEPARATORS = "\t;|, "
_SAMPLED_BYTES, _SAMPLED_ROWS, _SAMPLED_CELLS = 2**22, 200, 20_000
_BLOCK_BYTES = 2**23
_NO_NUMBER = [case(text) for text in NOT_A_NUMBER for case in (str.lower, str.upper, str.title)]
_END = "\0"  # which no decoded text holds


class _Record(NamedTuple):
    start: int  # in the text
    line: int
    cells: list[str]


def _records(text: str, separator: str) -> Iterator[_Record]:
    """The rows that are neither empty nor a ruled line."""
    stream = io.StringIO(text)
    lines = iter(stream.readline, "")
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cell.strip("-") or cell == "-" for cell in cells):
            yield _Record(start, reader.line_num, cells)
        start = stream.tell()


def _usual_width(records: Sequence[_Record]) -> tuple[int, int]:
    widths = Counter(len(record.cells) for record in records)
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _sample(text: str, separator: str) -> list[_Record]:
    return list(islice(_records(text, separator), _SAMPLED_ROWS))


def _find_separator(text: str) -> str:
    """The first that cuts most rows into equally many cells."""
    for separator in _SEPARATORS:
        try:
            records = _sample(text, separator)
        except csv.Error:
            continue
        width, count = _usual_width(records)
        needed = len(records) * (0.9 if separator == " " else 0.5)
        if width > 1 and count >= needed and len(records[-1].cells) > 1:
            return separator
    return ","


def as_utf8(options: Namespace, raw: bytes) -> bytes:
    """With each line ended by a line feed. A large file that is so already is not copied."""
    try:
        if options.encoding != "utf-8-sig" or not raw.isascii() or b"\r" in raw:
            raw = io.TextIOWrapper(io.BytesIO(raw), options.encoding).read().encode()
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"cannot read {options.data} as text ({error}): give --encoding") from None
    if _END.encode() in raw:
        raise ValueError(f"{options.data} is not text in this encoding: give --encoding")
    return raw


def _is_header(first: Sequence[str], below: Sequence[_Record], known: Collection[str]) -> bool:
    """Whether the first row holds names rather than data."""
    names = {fold(name) for name in known if not is_number(name)}
    numbered = [str(k) for k in range(len(first) + 1)]
    if names.intersection(map(fold, first)) or (len(first) > 3 and first == numbered[:-1]):
        return True
    repeats, above_numbers = False, []
    for place, cell in enumerate(first):
        column = {record.cells[place] for record in below if len(record.cells) == len(first)}
        repeats |= cell in column
        filled = [other for other in column if other.casefold() not in NOT_A_NUMBER]
        if len(filled) > 1 and all(map(is_number, filled)) and cell.casefold() not in NOT_A_NUMBER:
            above_numbers.append(is_number(cell))
    if above_numbers:
        return 2 * sum(above_numbers) < len(above_numbers)
    return not repeats and not any(map(is_number, first)) and bool(below)


class TextTable(Table):
    """A file's layout. `known` are column names that a header may hold."""

    def __init__(self, options: Namespace, utf8: bytes, known: Collection[str]) -> None:
        self.path, self._utf8, self._threaded = options.data, utf8, options.jobs != 1
        self._top = utf8[:_SAMPLED_BYTES].decode(errors="ignore")
        given = {"tab": "\t", "\\t": "\t"}.get(options.separator, options.separator)
        if given is not None and len(given) != 1:
            raise ValueError("--separator must be one character, or 'tab'")
        self._separator = given or _find_separator(self._top)
        try:
            self._locate(_sample(self._top, self._separator), options, known)
        except csv.Error as error:
            raise ValueError(f"cannot split {self.path} into cells: {error}") from None

    def _locate(self, records: list[_Record], options: Namespace, known: Collection[str]) -> None:
        width, _ = _usual_width(records)
        # A title is a narrow line of words above the table, perhaps padded with empty cells.
        while len(records) > 1 and width > 1:
            cells = records[0].cells
            filled = [cell for cell in cells if cell]
            narrow = len(cells) != width and len(filled) <= max(1, width // 2)
            padded = filled == cells[:1] and all(records[1].cells[:2])
            if is_number(filled[0]) or not (narrow or padded):
                break
            print(f"pyqboost: skipped line {records.pop(0).line} as a title", file=sys.stderr)
        if not records:
            raise ValueError(f"{self.path} is empty")
        first = records[0].cells
        self.has_header = options.header
        if self.has_header is None:
            self.has_header = _is_header(first, records[1:], known)
        body = records[self.has_header :]
        if not body:
            raise ValueError(f"{self.path} has a header but no rows")
        self._start, self.width = body[0].start, width
        # Separators at the ends of lines make columns with neither a name nor a value.
        size = max(k + 1 for record in records for k, cell in enumerate(record.cells) if cell)
        self.names = default_names(width - (size < width and len(body) > 1))
        if self.has_header:
            if len(first) < min(size, width) or any(first[width:]):
                raise ValueError(f"the header has {len(first)} cells, but most rows have {width}")
            named = enumerate(first[:width])
            self.names = [c or self.names[k] for k, c in named if c or k < size]
            if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
                raise ValueError(f"the header names two columns {repeated[0]!r}")
        self.has_index = self.has_header and not first[0]
        sampled = islice((cell for record in body for cell in record.cells), _SAMPLED_CELLS)
        self.decimal = options.decimal or decimal_mark(set(sampled), self._separator)
        # Arrow would take some of these for dates, and respell them.
        columns = zip_longest(*(record.cells for record in body), fillvalue="")
        self._wordy = {k for k, own in enumerate(columns) if not any(map(is_number, set(own)))}

    def _is_plain(self, body: memoryview) -> bool:
        """Whether Arrow, which is strict, would cut the text into the same cells as `_records`."""
        text, separator = self._utf8, self._separator
        empty_row = rf'\n[-" \t{re.escape(separator)}]+(\n|$)'.encode()
        odd_quotes = b'"' in text and (text.count(b'"') % 2 or b' "' in text)
        unusual = separator == " " or not separator.isascii()
        return not (unusual or odd_quotes or re.search(empty_row, body))

    def _tidied(self) -> bytes:
        """The rows as plain CSV."""
        text, tidy = f"{self._utf8.decode()}\n{_END}", io.StringIO()
        writer = csv.writer(tidy, lineterminator="\n")
        for start, line, cells in _records(text, self._separator):
            if start < self._start or cells == [_END]:
                continue
            if cells[-1].endswith(_END):
                line = text.count("\n", 0, start) + 1
                raise ValueError(f"line {line} of {self.path} opens a quote that is never closed")
            if len(cells) < len(self.names) or any(cells[self.width :]):
                raise ValueError(
                    f"line {line} of {self.path} has {len(cells)} cells, not {self.width}"
                )
            writer.writerow([*cells, ""][: self.width])
        return tidy.getvalue().encode()

    def _parsed(self, body: Any, separator: str, places: set[int], as_text: set[int]) -> pa.Table:
        words = pa.dictionary(pa.int32(), pa.string())
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(
                use_threads=self._threaded,
                block_size=_BLOCK_BYTES,
                column_names=list(map(str, range(self.width))),
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in self._utf8),
            pyarrow.csv.ConvertOptions(
                include_columns=list(map(str, places)),
                column_types={str(k): words for k in places if k in as_text or k in self._wordy},
                null_values=_NO_NUMBER,
                true_values=[],
                false_values=[],
                decimal_point=self.decimal,
            ),
        )

    def cells(self, places: set[int], as_text: set[int]) -> dict[int, pd.Series]:
        table, body = None, memoryview(self._utf8)[len(self._top[: self._start].encode()) :]
        if self._is_plain(body):
            # It fails on a row of another length, which tidying mends or names.
            with suppress(pa.ArrowInvalid):
                table = self._parsed(body, self._separator, places, as_text)
        try:
            if table is None:
                table = self._parsed(self._tidied(), ",", places, as_text)
        except (csv.Error, pa.ArrowInvalid) as error:
            raise ValueError(f"cannot read {self.path}: {error}") from None
        return {place: table[str(place)].to_pandas() for place in places}
