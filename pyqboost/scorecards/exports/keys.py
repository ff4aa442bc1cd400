"""A condition on categories as a set of keys, which each export works out in its own language."""

from typing import NamedTuple

from pyqboost.scorecards.predictor import passing_codes
from pyqboost.scorecards.scorecard import Condition
from pyqboost.tables.schema import Column


class KeyTest(NamedTuple):
    """The condition holds for these keys or, if `negated`, for all others. "" is a missing cell."""

    keys: list[str]
    negated: bool


def key_test(condition: Condition, column: Column) -> KeyTest:
    passing = passing_codes(condition, column)
    keys = [key for key, code in column.codes.items() if passing[code] != passing[0]]
    return KeyTest(sorted(keys), bool(passing[0]))


def refuse_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character, which this format cannot")
    return text
