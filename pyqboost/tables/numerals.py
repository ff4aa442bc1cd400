"""Numbers as people write them: 1,234.5 or 1.234,5, with a currency, in percent or in brackets."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyqboost._types import Flags, Floats
from pyqboost.tables.spellings import NOT_A_NUMBER, SPACES

Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = ".", ","

CURRENCIES = "$€£¥"
GAPS = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
GROUPERS = GAPS + "'’"
NEGATIVE = "-\N{MINUS SIGN}("
# All that may stand before or after a number's digits.
ORNAMENTS = f"{NEGATIVE})+%{CURRENCIES}{GAPS}"


def other_mark(mark: str) -> Mark:
    return "," if mark == "." else "."


def numeral_pattern(mark: Mark) -> str:
    """For lower-case text, in the syntax that Python, RE2 and PostgreSQL share."""
    sign, money, gap = "[-+\N{MINUS SIGN}]", f"[{CURRENCIES}]", f"[{GAPS}]?"
    group = f"[{other_mark(mark)}{GROUPERS}]"
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2}})*(?:{group}[0-9]{{3}})+"
    amount = (
        f"(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[-+]?[0-9]+|{gap}[%{CURRENCIES}])?"
    )
    signed = f"(?:{sign}{money}?{gap}|{money}{gap}{sign}?)?{amount}"
    return f"^(?:{signed}|{money}?{gap}[(]{money}?{amount}[)])$"


_PATTERNS = {mark: re.compile(numeral_pattern(mark)) for mark in MARKS}
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(NOT_A_NUMBER, np.nan)
_WORDS |= {
    sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")
}


def marks_of(text: str) -> set[Mark]:
    """The decimal marks under which one cell is a number."""
    bare = text.strip(SPACES).lower()
    return {mark for mark, pattern in _PATTERNS.items() if pattern.match(bare)}


def is_typed_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal | np.bool_)


def _flags(array: Any) -> Flags:
    return array.fill_null(False).to_numpy(zero_copy_only=False)


class Numerals:
    """Distinct values, read as numbers. A value that is a number already is never parsed."""

    def __init__(self, values: pd.Index) -> None:
        self.values, self._known = values, np.full(len(values), np.nan)
        self.typed = np.zeros(len(values), dtype=bool)
        texts: Any = values
        if values.inferred_type != "string":
            self.typed[:] = [is_typed_number(value) for value in values]
            self._known[self.typed] = values[self.typed].astype(float)
            texts = [None if typed else str(v) for v, typed in zip(values, self.typed, strict=True)]
        self.texts = pc.ascii_lower(pc.utf8_trim(pa.array(texts, pa.large_string()), SPACES))
        words = pc.index_in(self.texts, pa.array(list(_WORDS), pa.large_string()))
        self.worded = _flags(words.is_valid())
        self._known[self.worded] = np.take(list(_WORDS.values()), words.drop_null().to_numpy())
        self._fits: dict[Mark, Flags] = {}

    def _holding(self, character: str) -> Flags:
        return _flags(pc.match_substring(self.texts, character))

    def fits(self, mark: Mark) -> Flags:
        """Which texts are numerals under this decimal mark."""
        if mark not in self._fits:
            self._fits[mark] = _flags(pc.match_substring_regex(self.texts, numeral_pattern(mark)))
        return self._fits[mark]

    @property
    def blank(self) -> Flags:
        return np.isnan(self._known) & (self.typed | self.worded)

    @cached_property
    def percentages(self) -> Flags:
        return self._holding("%")

    def proven_mark(self) -> Mark | None:
        """The mark of most of the cells that allow only one."""
        points, commas = (
            np.count_nonzero(self.fits(mark) & ~self.fits(other_mark(mark))) for mark in MARKS
        )
        return "," if commas > points else "." if points else None

    def ambiguous(self) -> list[str]:
        """For each mark, the first cell that holds it and can be read both ways, as 1,234 can."""
        both = self.fits(".") & self.fits(",")
        found = (both & self._holding(mark) for mark in MARKS)
        return [self.values[flags.argmax()].strip() for flags in found if flags.any()]

    def read(self, mark: Mark, percent: float | None) -> tuple[Floats, Flags]:
        """The numbers, and which values are not numbers. `percent` is the value of "1%"."""
        fitting = self.fits(mark) & ~self.percentages if percent is None else self.fits(mark)
        texts = self.texts.filter(fitting)
        digits = pc.utf8_trim(texts, ORNAMENTS)
        present = digits.buffers()[2].to_pybytes() if len(digits) else b""
        for grouper in other_mark(mark) + GROUPERS:
            if grouper.encode() in present:
                digits = pc.replace_substring(digits, grouper, "")
        if mark == ",":
            digits = pc.replace_substring(digits, ",", ".")
        if percent != 1 and (signed := self.percentages[fitting]).any():
            # Dividing by 100 could miss the number that a spreadsheet stores by a last bit.
            exponents = pa.array(["", "e-2"], digits.type).take(signed.astype(np.int8))
            digits = pc.binary_join_element_wise(digits, exponents, pa.scalar("", digits.type))
        negative = _flags(pc.match_substring_regex(texts, f"^[{CURRENCIES}{GAPS}]*[{NEGATIVE}]"))
        numbers = self._known.copy()
        numbers[fitting] = digits.cast(pa.float64()).to_numpy() * np.where(negative, -1, 1)
        return numbers, ~(fitting | self.typed | self.worded)


@dataclass
class Convention:
    """What is known of how one table writes its numbers."""

    decimal: Mark | None = None  # as the user gave it
    separator: str | None = None  # of a text file
    as_in_training: bool = True  # whether the table is of the kind that the model learned from
    proven: set[Mark] = field(default_factory=set)  # by the cells of the columns being read

    def mark(self, name: str, numerals: Numerals, trained: Mark | None) -> Mark | None:
        """A column's decimal mark, or None if nothing shows it and no cell needs it."""
        if mark := self.decimal or numerals.proven_mark():
            return mark
        others = next(iter(self.proven)) if len(self.proven) == 1 else None
        if not (cells := numerals.ambiguous()):
            return others
        pointed = "," not in "".join(cells)
        if self.as_in_training and trained and self.proven <= {trained}:
            return trained
        # No other column may turn 4.979 into 4979.
        if others and (others == "." or "." not in "".join(cells)):
            return others
        if self.separator == "," and (pointed or not self.proven):
            return "."
        usual = self.separator is None or (pointed and self.separator != ";")
        if usual and not self.proven and trained != ",":
            return "."
        raise ValueError(
            f"in column {name!r}, {cells[-1]!r} could have a decimal point or a decimal comma: "
            "give --decimal . or --decimal , (in Python, read_table's decimal=)"
        )
