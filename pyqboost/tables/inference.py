"""Decides each column's type from the training cells. Nothing is decided again afterwards."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from msgspec.structs import replace

from pyqboost._types import Array
from pyqboost.tables.frames import Frame, default_names
from pyqboost.tables.numerals import Convention, Numerals
from pyqboost.tables.schema import Column, Schema
from pyqboost.tables.spellings import MEANINGFUL_MISSING, MISSING, SPACES, category_key, text_of

MAX_CATEGORIES = 65_000
# Past a few categories, one needs this many rows to be named, so a model lists no one's name.
_FEW_CATEGORIES, _FEWEST_ROWS = 16, 5
_LARGEST_EXACT_INTEGER = 2**53

_DIGITS = re.compile(r"[\d.,]+")
# A number with a bound or a unit, such as "<35" or "12 kg".
_NEAR_NUMBER = r"^[<>≤≥~=]* ?[-+]?[0-9][0-9.,]*[^0-9]*$"
_PADDED_CODE = r"^0[0-9]+$"


def _meant_as_numbers(numerals: Numerals, counts: pd.Series) -> bool:
    """True also if a few cells are not numbers, so that reading them is an error.

    Such a column would otherwise become many categories, and make no useful rule.
    """
    numbers = (numerals.fits(".") | numerals.fits(",") | numerals.typed) & ~numerals.blank
    strays = ~numbers & ~numerals.blank
    if not strays.any() or (numbers.any() and numerals.worded[strays].all()):
        return bool(numbers.any())
    if pc.any(pc.match_substring_regex(numerals.texts, _PADDED_CODE)).as_py():
        return False
    near = pc.match_substring_regex(numerals.texts, _NEAR_NUMBER).fill_null(False)
    alike = numbers | near.to_numpy(zero_copy_only=False)
    if numbers.sum() <= 10 and alike.sum() <= 50:
        return False
    share = counts[alike].sum() / counts[alike | strays].sum()
    shapes = {_DIGITS.sub("", str(value)) for value in numerals.values[strays][:1000]}
    return bool(share >= 0.95 or (share >= 0.5 and len(shapes) <= 5))


def numerals_of(counts: pd.Series) -> Numerals | None:
    """The distinct values as numerals, if the column holds numbers."""
    first = [text_of(value) for value in counts.index[:100].tolist()]
    if not any(map(_DIGITS.search, first)):
        return None
    numerals = Numerals(counts.index)
    return numerals if _meant_as_numbers(numerals, counts) else None


def _differ_in_earnest(groups: Iterable[list[str]]) -> bool:
    """Whether spellings with one key are codes that differ: "Aa" and "aa", or "01" and "1"."""
    spellings = [{text.removesuffix(".0") for text in group} for group in groups]
    brief = all(len(text) <= 2 for group in spellings for text in group)
    return any(len(own) > 1 and (brief or _DIGITS.fullmatch(min(own))) for own in spellings)


def merge_spellings(counts: pd.Series) -> tuple[dict[str, str], Counter[str], bool]:
    """By key, the commonest spelling and the rows; and whether the keys had to be exact."""
    spelt: Counter[str] = Counter()
    for value, count in zip(counts.index.tolist(), counts.tolist(), strict=True):
        spelt[text_of(value).strip(SPACES)] += count
    groups = defaultdict(list)
    for text in sorted(spelt, key=lambda text: (-spelt[text], text)):
        groups[category_key(text)].append(text)
    exact = _differ_in_earnest(group for key, group in groups.items() if key not in MISSING)
    spellings: dict[str, str] = {}
    rows: Counter[str] = Counter()
    for key, group in groups.items():
        for text in group:
            whole = text.removesuffix(".0") if key.removeprefix("-").isdecimal() else text
            own = whole if exact and key not in MISSING else key
            spellings.setdefault(own, whole)
            rows[own] += spelt[text]
    return spellings, rows, exact


def word_column(name: str, counts: pd.Series) -> Column:
    """A column of Booleans or of categories."""
    # Spellings too rare to be named are not worth a key each, when there are a great many.
    skipped = len(counts) > MAX_CATEGORIES
    spellings, rows, exact = merge_spellings(counts[counts >= _FEWEST_ROWS] if skipped else counts)
    keys = [key for key in rows if key not in MISSING]
    if keys and set(keys) <= {"true", "false"}:
        return Column(name, "boolean")
    fewest = 1 if len(keys) <= _FEW_CATEGORIES else _FEWEST_ROWS
    common = sorted((key for key in keys if rows[key] >= fewest), key=lambda key: (-rows[key], key))
    listed = sum(rows[key] for key in common[:MAX_CATEGORIES])
    present = float(counts.sum()) - sum(rows[key] for key in MISSING)
    return Column(
        name,
        "category",
        categories=tuple(spellings[key] for key in sorted(common[:MAX_CATEGORIES])),
        exact=exact,
        unlisted=round(max(1 - listed / (present or 1), 0), 6),
        blank=next((spellings[key] for key in MEANINGFUL_MISSING if key in rows), None),
    )


def number_column(name: str, numerals: Numerals, convention: Convention) -> Column:
    column = Column(name, decimal=convention.mark(name, numerals, None))
    if not numerals.percentages.any():
        return column
    sizes = np.abs(numerals.read(column.decimal or ".", 0.01)[0])
    return replace(column, percent=0.01, largest=float(sizes[np.isfinite(sizes)].max(initial=0)))


def refuse_merged_integers(name: str, values: Array) -> None:
    """Thresholds are doubles, which cannot tell all large integers apart."""
    if values.dtype.kind not in "iu" or values.itemsize < 8:
        return
    if max(-int(values.min()), int(values.max())) > _LARGEST_EXACT_INTEGER:
        distinct = pd.unique(values)
        if len(pd.unique(distinct.astype(float))) < len(distinct):
            raise ValueError(
                f"column {name!r} holds integers past 2**53 that are too close to be told apart: "
                "subtract a constant from them"
            )


class Survey(NamedTuple):
    """What one part of a table holds in a column that is not of a numeric type."""

    counts: pd.Series
    declared: bool  # as a category, by its type


def survey(frame: Frame, index: int, weights: Array | None) -> Survey:
    declared = isinstance(frame.column(index).dtype, pd.CategoricalDtype)
    return Survey(frame.cells(index).counts(weights), declared)


def columns_to_survey(frame: Frame) -> list[int]:
    if frame.matrix is not None:
        return []
    types = [frame.column(index).dtype for index in range(frame.shape[1])]
    for name, dtype in zip(frame.names or default_names(len(types)), types, strict=True):
        if dtype.kind in "cmM":
            raise ValueError(f"column {name!r} has type {dtype}: turn it into numbers first")
    return [index for index, dtype in enumerate(types) if dtype.kind not in "biuf"]


def _merged(parts: Sequence[Survey]) -> Survey:
    if len(parts) == 1:
        return parts[0]
    counts = pd.concat([part.counts.set_axis(part.counts.index.astype(object)) for part in parts])
    return Survey(counts.groupby(level=0, sort=False).sum(), any(part.declared for part in parts))


def infer_schema(frame: Frame, surveys: Mapping[int, Sequence[Survey]]) -> Schema:
    """From a frame with the table's names and types, and each part's surveys of its words."""
    names = frame.names or default_names(frame.shape[1])
    if len(set(names)) < len(names):
        raise ValueError(f"X has two columns named {Counter(names).most_common(1)[0][0]!r}")
    if frame.matrix is not None:
        return Schema(list(map(Column, names)), named=False)
    merged = {index: _merged(parts) for index, parts in surveys.items()}
    found = {k: numerals_of(own.counts) for k, own in merged.items() if not own.declared}
    numerals = {index: own for index, own in found.items() if own is not None}
    convention = Convention(proven={m for own in numerals.values() if (m := own.proven_mark())})
    columns = []
    for index, name in enumerate(names):
        if index in numerals:
            columns.append(number_column(name, numerals[index], convention))
        elif index in merged:
            columns.append(word_column(name, merged[index].counts))
        elif frame.column(index).dtype.kind == "b":
            columns.append(Column(name, "boolean"))
        else:
            columns.append(Column(name, **frame.formats.get(name, {})))
    return Schema(columns, named=frame.names is not None)
