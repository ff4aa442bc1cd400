"""What the text in a table's cells means."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

# Missing wherever they stand, in any letter case.
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n"})
# Missing among numbers; among words they may be categories.
NOT_A_NUMBER = MISSING | {"-", "--", "–", "—", ".", "none", "nil", "n.a.", "missing", "unknown"}

# A column with this share of numbers, and this many distinct ones, is meant to be numeric.
_MOSTLY_NUMBERS, _MANY_NUMBERS = 0.95, 10

_UNITS = "$€£¥% \N{NO-BREAK SPACE}"
_SPACES = " '’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_PATTERNS = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"(e[-+]?\d+)?|[-+]?inf(inity)?",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", other + _SPACES) for mark, other in (".,", ",.")}


def number(text: str, decimal: str) -> float | None:
    """The cell's value, allowing for grouped thousands, a currency sign or a percent sign."""
    bare = re.sub(r"^([-+])[$€£¥]", r"\1", text.replace("\N{MINUS SIGN}", "-")).strip(_UNITS)
    return (
        float(bare.translate(_TO_PYTHON[decimal])) if _PATTERNS[decimal].fullmatch(bare) else None
    )


def is_number(text: str) -> bool:
    return number(text, ".") is not None or number(text, ",") is not None


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The mark that the cells prove. "1,234" alone proves neither."""
    readings = {
        cell: (number(cell, "."), number(cell, ",")) for cell in cells if not cell.isdigit()
    }
    points = sum(comma is None for point, comma in readings.values() if point is not None)
    commas = sum(point is None for point, comma in readings.values() if comma is not None)
    if points or commas:
        return "," if commas > points else "."
    for cell, (point, comma) in readings.items():
        if point != comma and separator != "," and ("," in cell or separator == ";"):
            raise ValueError(f"{cell!r} could be {point:g} or {comma:g}: give --decimal . or ,")
    return "."


def _word(text: str) -> str | None:
    folded = text.casefold()
    return None if folded in MISSING else {"true": "True", "false": "False"}.get(folded, text)


def typed(column: pd.Series, decimal: str, numeric: bool | None) -> pd.Series:
    """The column as numbers or as categories; `numeric` is None if its cells should decide."""
    if column.dtype.kind in "iuf":
        return column
    codes, distinct = pd.factorize(column)
    texts = [str(value).strip() for value in distinct]
    if numeric is not False:
        values = [np.nan if t.casefold() in NOT_A_NUMBER else number(t, decimal) for t in texts]
        numbers = np.array([*values, np.nan], dtype=np.float64)
        words = np.array([value is None for value in values] + [False])[codes]
        if not words.any():
            return pd.Series(numbers[codes], index=column.index, name=column.name)
        found = np.count_nonzero(~np.isnan(numbers[codes]))
        many = np.count_nonzero(~np.isnan(numbers)) > _MANY_NUMBERS
        if numeric or (many and found >= _MOSTLY_NUMBERS * (found + words.sum())):
            row = words.argmax()
            raise ValueError(
                f"column {column.name!r} holds numbers, but data row {row + 1} has "
                f"{texts[codes[row]]!r}"
            )
    merged, categories = pd.factorize(np.array([*map(_word, texts), None], dtype=object))
    values = pd.Categorical.from_codes(merged[codes], categories)
    return pd.Series(values, index=column.index, name=column.name)
