"""What the text in a table's cells means."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyqboost._types import Array, Floats, Integers
from pyqboost.boosting.columns import category_text

# What a column is read as: whatever its cells suggest, numbers, its own text, or categories, of
# which the model knows these.
Kind = Literal["any", "numbers", "verbatim"] | frozenset[str]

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


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _key(text: str) -> str:
    """Spellings with one key are one category. A lone letter's case may be all that it means."""
    return fold(text).removesuffix(".") if len(text) > 1 else text


def word(text: str) -> str | None:
    folded = text.casefold()
    return None if folded in MISSING else {"true": "True", "false": "False"}.get(folded, text)


def _respelt(texts: list[str], counts: Integers, known: Collection[str]) -> list[str | None]:
    """Each text as the model spells it, or else as most rows do."""
    words = list(map(word, texts))
    ranked = sorted((int(n), own) for n, own in zip(counts, words, strict=True) if own is not None)
    spellings = {_key(own): own for own in [*(own for _, own in ranked), *sorted(known)]}
    return [
        text if text in known else own and spellings[_key(own)]
        for text, own in zip(texts, words, strict=True)
    ]


def _as_numbers(
    column: pd.Series, codes: Integers, texts: list[str], decimal: str, sure: bool
) -> Floats | None:
    """None if the column is not meant to be numeric."""
    special = dict.fromkeys(NOT_A_NUMBER, np.nan) | ({"true": 1.0, "false": 0.0} if sure else {})
    values = [
        special[t.casefold()] if t.casefold() in special else number(t, decimal) for t in texts
    ]
    numbers = np.array([*values, np.nan], dtype=np.float64)
    words = np.array([value is None for value in values] + [False])[codes]
    if not words.any():
        return numbers[codes]
    found = np.count_nonzero(~np.isnan(numbers[codes]))
    many = np.count_nonzero(~np.isnan(numbers)) > _MANY_NUMBERS
    if sure or (many and found >= _MOSTLY_NUMBERS * (found + words.sum())):
        row = words.argmax()
        raise ValueError(
            f"column {column.name!r} holds numbers, but data row {row + 1} has "
            f"{texts[codes[row]]!r}"
        )
    return None


def typed(column: pd.Series, decimal: str, kind: Kind) -> pd.Series:
    """The column as numbers, categories or text."""
    if column.dtype.kind in "iuf" and kind in ("any", "numbers"):
        return column
    codes, distinct = pd.factorize(column)
    texts = [category_text(value).strip() for value in distinct.tolist()]
    values: Any = None
    if kind == "verbatim":
        values = np.array([*texts, ""], dtype=object)[codes]
    elif kind in ("any", "numbers"):
        values = _as_numbers(column, codes, texts, decimal, kind == "numbers")
    if values is None:
        counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
        spelt = _respelt(texts, counts, () if isinstance(kind, str) else kind)
        merged, categories = pd.factorize(np.array([*spelt, None], dtype=object))
        values = pd.Categorical.from_codes(merged[codes], categories)
    return pd.Series(values, index=column.index, name=column.name)


def as_labels(column: pd.Series) -> Array:
    """Categories as written, or as integers if that loses nothing but a ".0"."""
    # A mark such as "-" is no class among numbers, or if it stands once, as in a row of units.
    counts = column.value_counts()
    marks = [text for text in counts.index if text.casefold() in NOT_A_NUMBER]
    others = counts.index.difference(marks)
    if len(others) > 1:
        numeric = all(map(is_number, others))
        column = column.cat.remove_categories(
            [mark for mark in marks if numeric or (counts[mark] == 1 and not mark[0].isalpha())]
        )
    if column.isna().any():
        rows = np.flatnonzero(column.isna())
        raise ValueError(
            f"the target {column.name!r} is missing in {len(rows)} rows, first in data row "
            f"{rows[0] + 1}"
        )
    texts = column.cat.categories.tolist()
    values = [number(text, ".") for text in texts]
    if None not in values and len(values) > max(20, len(column) // 20):
        raise ValueError(f"the target {column.name!r} holds {len(values)} numbers, not classes")
    whole = [text.removesuffix(".0") for text in texts]
    if all(
        v is not None and abs(v) < 2**53 and t == str(int(v))
        for t, v in zip(whole, values, strict=True)
    ):
        return np.array(list(map(int, whole)))[column.cat.codes]
    return np.array(texts, dtype=object)[column.cat.codes]
