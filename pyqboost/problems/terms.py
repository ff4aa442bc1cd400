"""Lines of "i j value", which most problem files are made of."""

import re
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from pyqboost._types import Flags, Floats, Integers

MAX_VARIABLES = 10_000_000
MAX_BYTES = 2**30
TOO_LARGE = "a problem file may hold 1 GiB at most, once it is unpacked"

_TERM = np.dtype([("i", np.int64), ("j", np.int64), ("value", np.float64)])
_VALUE = np.dtype([("value", np.float64)])
_REMARK = re.compile(r"^[ \t]*[cC]\b.*$|[#%].*$", re.MULTILINE)
_SEPARATORS = str.maketrans(',;"', "   ")


class Lines(NamedTuple):
    """The lines that are neither empty nor remarks, and their numbers in the file."""

    texts: Sequence[str]
    numbers: Sequence[int]

    @classmethod
    def of(cls, text: str) -> "Lines":
        if any(mark in text for mark in "cC#%"):
            text = _REMARK.sub("", text)
        every = text.translate(_SEPARATORS).split("\n")
        numbers = [number for number, line in enumerate(every, 1) if line and not line.isspace()]
        return cls([every[number - 1] for number in numbers], numbers)

    def part(self, start: int, stop: int | None = None) -> "Lines":
        return Lines(self.texts[start:stop], self.numbers[start:stop])

    def fail(self, place: int, cause: str) -> NoReturn:
        raise ValueError(f"line {self.numbers[place]}: {cause}: {self.texts[place].strip()[:60]!r}")

    def counts(self, place: int, pattern: str, form: str) -> list[int]:
        """The whole numbers of a header line."""
        if place >= len(self.texts):
            raise ValueError(f"the file ends where a line '{form}' should be")
        match = re.fullmatch(pattern, " ".join(self.texts[place].split()), re.IGNORECASE | re.ASCII)
        if not match:
            self.fail(place, f"expected '{form}'")
        return [int(count) for count in match.groups()]


class Terms(NamedTuple):
    """Variables are numbered from 0."""

    size: int
    rows: Integers
    columns: Integers
    values: Floats


def _parse(lines: Lines, fields: np.dtype[np.void]) -> np.typing.NDArray[np.void]:
    if not lines.texts:
        return np.zeros(0, fields)
    try:
        return np.loadtxt(lines.texts, fields, comments=None, ndmin=1)
    except ValueError:
        if len(lines.texts) == 1:
            form = "two variable numbers and a value" if fields is _TERM else "one value"
            lines.fail(0, f"expected {form}")
    # Halving finds the first bad line at the speed of the parser.
    middle = len(lines.texts) // 2
    return np.concatenate(
        [_parse(lines.part(0, middle), fields), _parse(lines.part(middle), fields)]
    )


def refuse(lines: Lines, wrong: Flags, cause: str) -> None:
    if wrong.any():
        lines.fail(int(wrong.argmax()), cause)


def check_size(size: int) -> int:
    if size > MAX_VARIABLES:
        raise ValueError(f"the header claims {size:,} variables; the limit is {MAX_VARIABLES:,}")
    return size


def check_square(shape: Sequence[int]) -> int:
    """The number of variables in a matrix of this shape."""
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"a problem's matrix must be square, not of shape {tuple(shape)}")
    return check_size(shape[0])


def _table(
    lines: Lines, fields: np.dtype[np.void], count: int | None
) -> np.typing.NDArray[np.void]:
    table = _parse(lines, fields)
    if count is not None and len(table) < count:
        raise ValueError(f"the header promises {count} terms, but the file ends after {len(table)}")
    if count is not None and len(table) > count:
        lines.fail(count, f"the header promises only {count} terms")
    refuse(lines, ~(np.abs(table["value"]) < 1e280), "the value must be finite")
    return table


def read_values(lines: Lines, count: int) -> Floats:
    return _table(lines, _VALUE, count)["value"]


def read_terms(
    lines: Lines, size: int | None, first: int, count: int | None, summed: bool = False
) -> Terms:
    """Check the lines against the header's `size` and `count`. Numbers start at `first`.

    A pair may stand only once, unless the format says that its terms are `summed`.
    """
    check_size(size or 0)
    table = _table(lines, _TERM, count)
    last = first + (MAX_VARIABLES if size is None else size) - 1
    low, high = np.minimum(table["i"], table["j"]), np.maximum(table["i"], table["j"])
    refuse(lines, (low < first) | (high > last), f"variables must be {first} to {last}")
    if summed:
        return Terms(size or 0, table["i"] - first, table["j"] - first, table["value"])
    # A pair given twice may be a symmetric matrix or a sum, and those differ by a factor of two.
    repeated = np.ones(len(table), dtype=bool)
    repeated[np.unique(low * (last + 1) + high, return_index=True)[1]] = False
    refuse(lines, repeated, "this pair was already given, and each may stand only once")
    return Terms(size or 0, low - first, high - first, table["value"])
