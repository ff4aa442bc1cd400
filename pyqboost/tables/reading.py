"""A file's cells as typed columns."""

import os
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

import numpy as np
import pandas as pd

from pyqboost._types import Array, Flags, Floats
from pyqboost.tables.cells import Cells, row_name
from pyqboost.tables.files import open_table
from pyqboost.tables.files.base import FileOptions, TableFile
from pyqboost.tables.frames import as_frame
from pyqboost.tables.inference import MAX_CATEGORIES, merge_spellings, number_column, numerals_of
from pyqboost.tables.labels import class_labels, is_quantity
from pyqboost.tables.numerals import Mark, Numerals
from pyqboost.tables.remarks import CellError, remark
from pyqboost.tables.schema import Column, Schema
from pyqboost.tables.spellings import (
    MEANINGFUL_MISSING,
    MISSING,
    SPACES,
    text_of,
)

# How to read a column: as the model does, as its cells suggest, as categories, as written, or
# later, by `classes` or `quantities`.
Kind = Column | Literal["any", "category", "text", "target"]

_FEWEST_SUMMED = 10


def as_words(cells: Cells) -> pd.Series:
    """Booleans, or categories in their commonest spellings."""
    if len(cells.values) > MAX_CATEGORIES:
        return pd.Series(pd.Categorical.from_codes(cells.codes, cells.values), cells.rows)
    spellings, _, exact = merge_spellings(cells.counts())
    words = {k: own for k, own in spellings.items() if k not in MISSING or k in MEANINGFUL_MISSING}
    if set(words) - set(MISSING) in ({"true"}, {"false"}, {"true", "false"}):
        flags = Column("", "boolean").encode(as_frame(cells.values.to_frame()), 0)
        column = pd.Series(cells.spread(flags, np.nan), cells.rows)
        return column.astype("boolean" if column.hasnans else bool)
    column = Column("", "category", categories=tuple(words[k] for k in sorted(words)), exact=exact)
    codes = np.array([column.code(value) for value in cells.values.tolist()], dtype=np.int32)
    codes = cells.spread(codes % column.missing_code, 0) - 1
    return pd.Series(pd.Categorical.from_codes(codes, column.categories), cells.rows)


def _is_blank(column: pd.Series) -> Flags:
    if column.dtype.kind in "biuf":
        return column.isna().to_numpy()
    cells = Cells.of(column)
    blank = [not str(value).strip(SPACES) for value in cells.values.tolist()]
    return cells.spread(np.array(blank, dtype=bool), True)


def _empty_rows(columns: Iterable[pd.Series], count: int) -> Array:
    rows = np.arange(count)
    for column in sorted(columns, key=lambda column: column.dtype.kind not in "biuf"):
        if len(rows := rows[_is_blank(column if len(rows) == count else column.iloc[rows])]) == 0:
            break
    return rows


def _ends_in_sums(columns: Iterable[pd.Series]) -> bool:
    """Whether the last row holds the sums of most columns of numbers, whatever its label."""
    summed = []
    for column in columns:
        if column.dtype.kind in "iuf" and len(column) > _FEWEST_SUMMED:
            last, top = column.iloc[-1], column.iloc[:1000][:-1].abs().max()
            if pd.notna(last) and pd.notna(top):
                above = column.iloc[:-1]
                summed.append(abs(last) > 2 * top and np.isclose(last, above.sum(), rtol=1e-4))
    return bool(summed) and np.mean(summed) >= 0.5


class ColumnReader:
    """Types the columns of one file. Only the columns that are read affect one another."""

    def __init__(
        self,
        table: TableFile,
        kinds: Mapping[int, Kind],
        keep_empty_rows: bool,
        spelt: Collection[int] = (),
    ) -> None:
        """`spelt` are columns that are also wanted `as_written`."""
        self.table, self._kinds = table, kinds
        as_text = {
            index
            for index, kind in kinds.items()
            if (kind != "any" if isinstance(kind, str) else kind.type != "number")
        }
        raw = table.cells(set(kinds), {*as_text, *spelt})
        rows = pd.RangeIndex(1, len(next(iter(raw.values()))) + 1, name="data row")
        self._raw = {index: raw[index].set_axis(rows) for index in kinds}
        self._drop_rows(len(rows), keep_empty_rows)
        self.num_rows = len(next(iter(self._raw.values())))
        self._cells = {
            k: Cells.of(own)
            for k, own in self._raw.items()
            if k in as_text or own.dtype.kind not in "biufmM"
        }
        found = {k: self._numerals(k) for k in self._cells if k not in as_text}
        self._numerals_of = {index: own for index, own in found.items() if own is not None}
        proofs = (own.proven_mark() for own in self._numerals_of.values())
        table.convention.proven.update(mark for mark in proofs if mark)
        self.formats: dict[str, dict[str, Mark | float | None]] = {}

    def _drop_rows(self, count: int, keep_empty_rows: bool) -> None:
        dropped = _empty_rows(self._raw.values(), count)
        if len(dropped) and (len(self._raw) == len(self.table.names) or not keep_empty_rows):
            done = "kept" if keep_empty_rows else "left out"
            remark(f"{done} {len(dropped):,} empty rows, the first being data row {dropped[0] + 1}")
        dropped = dropped[: 0 if keep_empty_rows else None]
        if _ends_in_sums(self._raw.values()):
            remark(f"left out data row {count}, which holds the sums of the rows above it")
            dropped = np.append(dropped, count - 1)
        if len(dropped) == count:
            raise ValueError(f"{self.table.path} has only empty rows")
        if len(dropped):
            kept = np.delete(np.arange(count), dropped)
            self._raw = {index: column.iloc[kept] for index, column in self._raw.items()}

    def _numerals(self, index: int) -> Numerals | None:
        cells = self._cells[index]
        if isinstance(self._kinds[index], Column):
            return Numerals(cells.values)
        if self.table.declares_categories and self._raw[index].dtype == "category":
            return None
        if len(counts := cells.counts()) < len(cells.values):
            self._cells[index] = Cells.of(self._raw[index].cat.remove_unused_categories())
        return numerals_of(counts)

    def _numbers(self, index: int, name: str) -> pd.Series:
        kind, cells, numerals = self._kinds[index], self._cells[index], self._numerals_of[index]
        convention = self.table.convention
        if isinstance(kind, Column):
            mark = convention.mark(name, numerals, kind.decimal)
            return pd.Series(kind.parse(cells, numerals, mark), cells.rows)
        column = number_column(name, numerals, convention)
        self.formats[name] = {
            key: getattr(column, key) for key in ("decimal", "percent", "largest")
        }
        try:
            return pd.Series(column.parse(cells, numerals, column.decimal), cells.rows)
        except CellError as error:
            raise CellError(f"{error}: mend it, or give --categories {name!r}") from None

    def column(self, index: int) -> pd.Series:
        name, kind, raw = self.table.names[index], self._kinds[index], self._raw[index]
        if index in self._numerals_of:
            return self._numbers(index, name)
        if index not in self._cells:
            convention = self.table.convention
            if (
                kind == "any"
                and len(marks := {convention.decimal} - {None} or convention.proven) == 1
            ):
                self.formats[name] = {"decimal": next(iter(marks))}
            return raw
        return raw if isinstance(kind, Column) else as_words(self._cells[index])

    def unparsed(self, index: int) -> pd.Series:
        """Numbers where the reader could tell them at once, and otherwise the cells as written."""
        return self._raw[index]

    def as_written(self, index: int) -> pd.Series:
        cells = self._cells.get(index) or Cells.of(self._raw[index])
        texts = [text_of(value).strip(SPACES) for value in cells.values.tolist()]
        written = np.array([*texts, ""], dtype=object)[cells.codes]
        return pd.Series(written, cells.rows, object, self.table.names[index])

    def _refuse_gaps(self, index: int, missing: Flags) -> None:
        if missing.any():
            name = self.table.names[index]
            row = row_name(self._raw[index].index, int(missing.argmax()))
            raise CellError(f"{name!r} is missing in {missing.sum():,} rows, first in {row}")

    def is_quantity(self, index: int) -> bool:
        return is_quantity(self._cells[index].values)

    def quantities(self, index: int) -> Floats:
        """A target or the weights, which may have no gaps."""
        cells, name = self._cells[index], self.table.names[index]
        numerals = Numerals(cells.values)
        mark = self.table.convention.mark(name, numerals, None)
        numbers = Column(name, percent=0.01).parse(cells, numerals, mark)
        self._refuse_gaps(index, ~np.isfinite(numbers))
        return numbers

    def classes(self, index: int) -> Array:
        cells = self._cells[index]
        by_value = class_labels(self.table.names[index], cells.counts())
        labels = [by_value.get(value) for value in cells.values.tolist()]
        self._refuse_gaps(
            index, cells.spread(np.array([own is None for own in labels], bool), True)
        )
        filler = next(iter(by_value.values()))
        labels = [filler if own is None else own for own in labels]
        return np.array(labels, object if isinstance(filler, str) else None)[cells.codes]

    def frame(self, indices: Iterable[int]) -> pd.DataFrame:
        frame = pd.DataFrame({self.table.names[k]: self.column(k) for k in indices}, copy=False)
        # A point is assumed anyway, except where a semicolon hints at a comma.
        plain = {"decimal": "."} if self.table.convention.separator != ";" else None
        if formats := {name: own for name, own in self.formats.items() if own != plain}:
            frame.attrs["number_formats"] = formats
        return frame


def locate(table: TableFile, schema: Schema, others: Collection[int] = ()) -> list[int]:
    """Where each of the model's columns is in the file. `others` are known not to be features."""
    layout = schema.layout
    table.convention.as_in_training = bool(
        layout and layout.separator == table.convention.separator
    )
    rest = [index for index in range(len(table.names)) if index not in others]
    if not schema.named and len(rest) == len(schema.columns):
        return rest
    if not table.has_header:
        # An empty last column may be a feature, or just a separator at the end of each line.
        if (names := schema.names_by_width([len(table.names), table.width])) is None:
            raise ValueError(
                f"{table.path} has {len(table.names)} columns and no header, but the model was "
                f"trained on {len(schema.columns)} features"
            )
        table.rename(names)
    return schema.by_name(table.names, table.path)


def read_table(
    path: str | os.PathLike[str],
    *,
    schema: Schema | None = None,
    categories: Collection[str] = (),
    header: bool | None = None,
    separator: str | None = None,
    decimal: Mark | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
    quotes: bool = True,
) -> pd.DataFrame:
    """Read delimited text, a workbook or Parquet as the commands do.

    Parameters
    ----------
    path : str or path
        The first bytes tell the format. A folder holds Parquet files.
    schema : Schema, optional
        A model's `schema_`. The model's columns are then read as `pyqboost predict` reads them,
        and empty records are kept.
    categories : collection of str
        Columns that hold categories, even if they look like numbers.
    header : bool, optional
        Whether the first row names the columns. Without one, they are x0, x1 and so on.
    separator : str, optional
    decimal : {".", ","}, optional
        It is needed only if the cells leave it in doubt, which is an error.
    encoding : str, default="utf-8-sig"
    sheet : str, optional
    quotes : bool, default=True
        Whether a double quote at the start of a cell encloses it.

    Returns
    -------
    DataFrame
        Its columns hold numbers, Booleans, categories or times.

    Warns
    -----
    TableWarning
        If a title, an empty row or a row of totals is left out.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "loans.csv")
    >>> _ = path.write_text("debt;plan\\n51,5%;Basic\\n(2%); basic\\n?;Plus\\n")
    >>> read_table(path)
        debt   plan
    0  0.515  Basic
    1 -0.020  Basic
    2    NaN   Plus
    """
    options = FileOptions(header, separator, decimal, encoding, sheet, quotes)
    table = open_table(os.fspath(path), options, schema.names if schema else categories)
    modelled = dict(zip(locate(table, schema), schema.columns, strict=True)) if schema else {}
    kinds: dict[int, Kind] = dict.fromkeys(range(table.has_index, len(table.names)), "any")
    kinds |= dict.fromkeys(map(table.find, categories), "category")
    kinds |= modelled
    reader = ColumnReader(table, kinds, keep_empty_rows=schema is not None)
    return reader.frame(sorted(kinds)).reset_index(drop=True)
