"""What fitting decided about each column. Every way of scoring rows obeys it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from pyqboost._types import Array, Floats
from pyqboost.tables.cells import Cells, row_name
from pyqboost.tables.frames import Frame
from pyqboost.tables.numerals import Convention, Mark, Numerals
from pyqboost.tables.remarks import CellError, MismatchWarning, remark
from pyqboost.tables.spellings import (
    FALSE,
    MISSING,
    TRUE,
    category_key,
    in_any_case,
    name_key,
    text_of,
)

# A chance below this, that all of a batch's categories are rare ones, is cause for doubt.
_UNLIKELY = 1e-6
_SHOWN_NAMES = 40


class Column(
    msgspec.Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True
):
    """One column's type, and how its cells are read.

    Attributes
    ----------
    name : str
    type : {"number", "boolean", "category"}
    gaps : bool
        Whether any training row was missing.
    decimal : {".", ","} or None
        The decimal mark of the training cells, if they showed one.
    percent : float or None
        The value of the cell ``1%``. None refuses percent signs, whose meaning is then uncertain.
    largest : float or None
        The largest size of a training value, if they were written as percentages.
    categories : tuple of str
        Each in its commonest spelling. Any other value is unknown.
    exact : bool
        Whether categories are compared in their exact letter case and with their padding zeros.
    unlisted : float
        The share of the training values whose categories were too rare to be listed.
    blank : str or None
        A word such as ``None`` that counts as missing, and that rules print beside "missing".
    """

    name: str
    type: Literal["number", "boolean", "category"] = "number"
    gaps: bool = False
    decimal: Mark | None = None
    percent: float | None = None
    largest: float | None = None
    categories: tuple[str, ...] = ()
    exact: bool = False
    unlisted: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0
    blank: str | None = None

    def __post_init__(self) -> None:
        if self.percent not in (None, 0.01, 1):
            raise ValueError("a column's percent must be 0.01, 1 or null")

    @property
    def missing_code(self) -> int:
        return len(self.categories) + 1

    @cached_property
    def codes(self) -> dict[str, int]:
        """By key: the categories' codes from 1, and then `missing_code`. Unknown keys get 0."""
        own = {category_key(text, self.exact): k for k, text in enumerate(self.categories, 1)}
        codes = dict.fromkeys(in_any_case(MISSING) if self.exact else MISSING, self.missing_code)
        # Programs pass Booleans as 0 and 1, and pandas writes 1.0 for 1 beside a gap.
        for word, digit in (("true", "1"), ("false", "0")):
            alike = [word, word.title(), word.upper(), digit] if self.exact else [word, digit]
            if code := next((own[key] for key in alike if key in own), None):
                codes |= dict.fromkeys(alike, code)
        if self.exact:
            whole = (codes | own).items()
            codes |= {f"{key}.0": code for key, code in whole if key.removeprefix("-").isdecimal()}
        return codes | own

    def code(self, value: Any) -> int:
        return self.codes.get(category_key(text_of(value), self.exact), 0)

    @cached_property
    def _spelt_codes(self) -> dict[str, int]:
        """Spares working out the keys of the usual spellings."""
        return {text: self.code(text) for text in self.categories}

    def _category_codes(self, cells: Cells) -> Array:
        known = self._spelt_codes
        codes = [known.get(value) or self.code(value) for value in cells.values.tolist()]
        dtype = np.uint8 if self.missing_code < 2**8 else np.int32
        return cells.spread(np.array(codes, dtype=dtype), self.missing_code)

    def _booleans(self, cells: Cells) -> Floats:
        meanings = dict.fromkeys(MISSING, np.nan) | dict.fromkeys(TRUE, 1) | dict.fromkeys(FALSE, 0)
        keys = (category_key(text_of(value)) for value in cells.values.tolist())
        values = np.array([meanings.get(key, -1) for key in keys], dtype=np.float32)
        cells.refuse(values < 0, f"column {self.name!r} must be true or false")
        return cells.spread(values, np.nan)

    def parse(self, cells: Cells, numerals: Numerals, mark: Mark | None) -> Floats:
        """The numbers in cells that may be text."""
        numbers, strays = numerals.read(mark or ".", self.percent)
        if self.percent is None:
            unsure = f"column {self.name!r} was trained on plain numbers, which were not shares"
            cells.refuse(strays & numerals.fits(mark or "."), unsure)
        cells.refuse(strays, f"column {self.name!r} must hold numbers")
        return cells.spread(numbers, np.nan)

    def encode(self, frame: Frame, index: int) -> Array:
        """A column of the frame as numbers: its own, 0 and 1, or the codes of its categories."""
        if self.type == "category":
            return self._category_codes(frame.cells(index))
        column = frame.column(index)
        if column.dtype.kind in ("b" if self.type == "boolean" else "biuf"):
            if isinstance(column.dtype, np.dtype):
                return np.asarray(column.array)
            if column.dtype.kind in "iu" and not column.hasnans:
                return column.to_numpy(dtype=column.dtype.numpy_dtype)
            return column.to_numpy(dtype=np.float64, na_value=np.nan)
        cells = frame.cells(index)
        if self.type == "boolean":
            return self._booleans(cells)
        numerals = Numerals(cells.values)
        return self.parse(cells, numerals, Convention().mark(self.name, numerals, self.decimal))

    def mismatch(self, values: Array) -> str | None:
        """How the encoded values, taken together, are unlike the training rows."""
        if self.type == "category":
            if 0 < values[0] < self.missing_code:
                return None
            blank = values == self.missing_code
            if not (blank.all() or values[~blank].any()):
                doubtful = self.unlisted ** np.count_nonzero(~blank) < _UNLIKELY
                return "matches none of its known categories" if doubtful else None
        elif self.largest is None and values[0] == values[0]:
            return None
        else:
            blank = np.isnan(values)
        if blank.all():
            return None if self.gaps else "is blank in every row, but had no gaps in training"
        if self.largest and np.median(np.abs(values[~blank])) > 2 * max(1, self.largest):
            return "was trained on percentages, where 51% is 0.51, but now holds far larger numbers"
        return None


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The file that a command trained on, by which later files with no header are read."""

    columns: list[str]
    target: str
    identifiers: list[str] = msgspec.field(default_factory=list)
    weight: str | None = None
    exposure: bool = False  # whether the weight is one, so that the model predicts a rate
    separator: str | None = None
    header: bool = True


class Names:
    """Finds columns by their names or, failing that, by the only names that are alike."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._exact = defaultdict(list)
        for index, name in enumerate(names):
            self._exact[name].append(index)

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        alike = defaultdict(list)
        for index, name in enumerate(self._names):
            alike[name_key(name)].append(index)
        return alike

    def find(self, name: str) -> int | None:
        if len(self._exact.get(name, ())) > 1:
            raise ValueError(f"the table has two columns named {name!r}")
        found = self._exact.get(name) or self._alike.get(name_key(name), [])
        return found[0] if len(found) == 1 else None


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:_SHOWN_NAMES])) + ", ..." * (len(names) > _SHOWN_NAMES)


class Schema(
    msgspec.Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True
):
    """The columns that a model was trained on, in order.

    Attributes
    ----------
    columns : list of Column
    named : bool
        Whether they had names. If not, they are called x0, x1 and so on, and match by position.
    layout : Layout or None
        The training file's own columns, if a command trained the model.

    Examples
    --------
    >>> import pandas as pd
    >>> from pyqboost import QBoostClassifier
    >>> X = pd.DataFrame({"plan": ["Basic", " basic", "Plus"] * 9, "fee": ["$1,200", "?", "9"] * 9})
    >>> plan, fee = QBoostClassifier().fit(X, [0, 0, 1] * 9).schema_.columns
    >>> plan.categories, fee.type
    (('Basic', 'Plus'), 'number')
    """

    columns: list[Column]
    named: bool = True
    layout: Layout | None = None

    def __post_init__(self) -> None:
        layout = self.layout
        if layout and not set(self.names) <= set(layout.columns) - {layout.target}:
            raise ValueError("the layout does not hold the model's columns")

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def categorical(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.type == "category"]

    def by_name(self, names: Sequence[str], source: str = "X") -> list[int]:
        """Where each of the model's columns is among these."""
        finder = Names(names)
        found = {name: finder.find(name) for name in self.names}
        owners = {index: name for name, index in found.items() if index is not None}
        owners |= {index: name for index, name in enumerate(names) if name in found}
        if missing := [name for name, k in found.items() if k is None or owners[k] != name]:
            raise ValueError(f"{source} lacks the columns {listed(missing)}")
        return [index for index in found.values() if index is not None]

    def names_by_width(self, widths: Iterable[int]) -> list[str] | None:
        """The names of unnamed columns: the model's, or the training file's less any target."""
        options = [self.names]
        if layout := self.layout:
            options += [layout.columns, [name for name in layout.columns if name != layout.target]]
        fitting = [names for width in widths for names in options if len(names) == width]
        agreed = len({tuple(self.by_name(names)) for names in fitting}) == 1
        return fitting[0] if agreed else None

    def aligned(self, frame: Frame) -> Frame:
        """The frame with the model's columns, in order."""
        names = frame.names if self.named else None
        if names is None and frame.shape[1] != len(self.columns):
            names = self.names_by_width([frame.shape[1]])
            if names is None:
                raise ValueError(f"X has {frame.shape[1]} columns, not {len(self.columns)}")
        return frame if names in (None, self.names) else frame.select(self.by_name(names))

    def encode(self, frame: Frame, picked: Sequence[int]) -> Any:
        """The frame's whole matrix if that will do, and otherwise a list of the picked columns."""
        if frame.matrix is not None and all(self.columns[k].type == "number" for k in picked):
            return frame.matrix
        for index in picked:
            if index not in frame.encoded or frame.encoded[index][0] is not self.columns[index]:
                frame.encoded[index] = self.columns[index], self.columns[index].encode(frame, index)
        return [frame.encoded[index][1] for index in picked]

    def warn_of_mismatches(self, encoded: Any, picked: Sequence[int]) -> None:
        if isinstance(encoded, np.ndarray):
            first = encoded[0].take(picked).tolist()
            doubtful = zip(picked, first, strict=True)
            picked = [k for k, value in doubtful if value != value or self.columns[k].largest]
            encoded = [encoded[:, index] for index in picked]
        for index, values in zip(
            picked, encoded if isinstance(encoded, list) else (), strict=False
        ):
            if complaint := self.columns[index].mismatch(values):
                remark(f"column {self.columns[index].name!r} {complaint}", MismatchWarning)

    def refuse_infinities(self, frame: Frame, picked: Sequence[int]) -> None:
        """Name the first infinite cell. The kernels find them, but know no names."""
        for index in picked:
            if (infinite := np.isinf(self.columns[index].encode(frame, index))).any():
                row = row_name(frame.column(index).index, int(infinite.argmax()))
                raise CellError(
                    f"column {self.names[index]!r} contains infinity in {row}"
                ) from None
