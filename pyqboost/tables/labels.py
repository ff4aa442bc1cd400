"""A file's target column as classes or as numbers."""

from typing import Any

import pandas as pd

from pyqboost.tables.inference import merge_spellings
from pyqboost.tables.numerals import is_typed_number, marks_of
from pyqboost.tables.spellings import MISSING, NOT_A_NUMBER, SPACES, category_key, text_of

# A target with more distinct numbers than this is a quantity. With fractions, fewer will do.
MOST_NUMBERED_CLASSES, _MOST_FRACTIONAL_CLASSES = 20, 5


def _is_number(value: Any) -> bool:
    return not isinstance(value, bool) and (is_typed_number(value) or bool(marks_of(str(value))))


def is_quantity(values: pd.Index) -> bool:
    """Whether a target's distinct values are amounts, rather than the names of classes."""
    first = [own for own in values[:1000].tolist() if str(own).strip().lower() not in NOT_A_NUMBER]
    numbers = [text_of(own).strip().removesuffix(".0") for own in first if _is_number(own)]
    whole = all(text.lstrip("+-").isdecimal() for text in numbers)
    most = MOST_NUMBERED_CLASSES if whole else _MOST_FRACTIONAL_CLASSES
    return len(numbers) > max(most, 0.9 * len(first))


def _typed(texts: list[str]) -> list[Any]:
    """As Booleans or numbers, if that loses nothing of their spelling."""
    if {text.lower() for text in texts} <= {"true", "false"}:
        return [text.lower() == "true" for text in texts]
    for kind in (int, float):
        try:
            if all(text_of(kind(text)) == text and abs(kind(text)) < 2**53 for text in texts):
                return list(map(kind, texts))
        except ValueError:
            continue
    return texts


def class_labels(name: str, counts: pd.Series) -> dict[Any, Any]:
    """The class of each distinct value that is not missing."""
    texts = {value: text_of(value).strip(SPACES) for value in counts.index.tolist()}
    if (
        name in texts.values()
        and counts[[own == name for own in texts.values()]].sum() < counts.sum() / 100
    ):
        raise ValueError(f"the header is repeated among the rows: {name!r} is in its own column")
    # "None" may be a class. A mark such as "-" is not one among numbers, or if it stands once.
    marks = [value for value, text in texts.items() if text.lower() in NOT_A_NUMBER]
    others = [text for value, text in texts.items() if value not in marks]
    numeric = len(others) > 1 and all(map(marks_of, others))
    for value, count in counts[[value in marks for value in texts]].items():
        text = texts[value].lower()
        lone = count == 1 and len(others) > 1 and not text[:1].isalpha()
        if numeric or lone or (text in MISSING and text != "none"):
            del texts[value]
    spellings, _, exact = merge_spellings(
        counts[[value in texts for value in counts.index.tolist()]]
    )
    labels = dict(zip(spellings, _typed(list(spellings.values())), strict=True))
    keys = {value: category_key(text, exact) for value, text in texts.items()}
    return {
        value: next(
            labels[k] for k in (key, key.removesuffix(".0"), category_key(key)) if k in labels
        )
        for value, key in keys.items()
    }
