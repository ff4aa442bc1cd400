"""Columns that would leak the answer in training and mean nothing later: identifiers and dates."""

import datetime
import re

import numpy as np
import pandas as pd

from pyqboost.tables.numerals import marks_of

_FEWEST_ROWS, _SAMPLED_ROWS = 50, 8192
_IDENTIFIER = re.compile(
    r"(?i:(^|[^a-z])(id|uid|uuid|key)$|^id[\W_]|^(row ?names|index)$)|[a-z]I[dD]$"
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"""( (19|20)\d\d ([-/.]) [01]?\d (\3 [0-3]?\d)?
         | [0-3]?\d ([-/.]) [0-3]?\d \5 (\d\d)?\d\d
         | [01]?\d / (19|20)\d\d
         | ([a-z]+,?\ )? ([0-3]?\d [-\ ])? {_MONTH} [-\ .]+ ([0-3]?\d,?\ )? (\d\d)?\d\d
         ) ([t\ ,]+ \d\d?:\d\d .*)?""",
    re.IGNORECASE | re.VERBOSE,
)


def _is_date(value: object) -> bool:
    return isinstance(value, datetime.date | datetime.time | datetime.timedelta) or bool(
        _DATE.fullmatch(str(value).strip())
    )


def _are_compact_dates(numbers: np.ndarray) -> bool:
    """Such as 20240131."""
    years, months, days = numbers // 10_000, numbers // 100 % 100, numbers % 100
    return bool(((abs(years - 2000) < 100) & (abs(months - 6.5) < 6) & (abs(days - 16) < 16)).all())


def _number_role(name: str, column: pd.Series) -> str | None:
    sample = column.iloc[:: -(-len(column) // _SAMPLED_ROWS)].dropna().to_numpy(dtype=float)
    if len(sample) < _FEWEST_ROWS or not (np.isfinite(sample) & (sample == sample.round())).all():
        return None
    if _are_compact_dates(sample):
        return "dates"
    distinct = len(pd.unique(sample)) / len(sample)
    if _IDENTIFIER.search(name) and distinct > 0.5:
        return "identifiers"
    steps = np.diff(sample)
    in_order = (steps > 0).all() or (steps < 0).all()
    numbering = in_order or np.ptp(sample) < 3 * len(column)
    return "identifiers" if distinct == 1 and numbering and column.dropna().is_unique else None


def role_of(name: str, column: pd.Series) -> str | None:
    """ "dates", "identifiers", or None for an ordinary feature."""
    if column.dtype.kind in "mM":
        return "dates"
    if column.dtype.kind in "biuf":
        return _number_role(name, column)
    values = pd.Series(column.dropna().unique())
    if len(values) and np.mean([_is_date(value) for value in values[:200]]) > 0.9:
        return "dates"
    amounts = [marks_of(str(own)) and not str(own).strip().isdecimal() for own in values[:200]]
    if 2 * sum(map(bool, amounts)) > len(amounts):
        return None
    return "identifiers" if len(values) > max(_FEWEST_ROWS, 0.9 * len(column)) else None
