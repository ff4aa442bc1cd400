"""Which spellings are one value. The exports repeat `category_key` in their own languages."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

SPACES = " \t\r\n\N{NO-BREAK SPACE}"

# These are missing in any column. They include all that pandas reads as missing by default.
MISSING = ("", "?", "na", "n/a", "#n/a", "#na", "nan", "-nan", "null", "none", "<na>", "\\n")
# These are missing among numbers, but may be categories among words.
NOT_A_NUMBER = (*MISSING, "-", "--", "–", "—", ".", "nil", "n.a.", "missing", "unknown")
# These are missing, but may mean more to a reader, so a rule prints them.
MEANINGFUL_MISSING = ("none", "na")

TRUE, FALSE = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")

_GAP = re.compile(f"[{SPACES}]+")
DECIMAL_CODE = re.compile(r"[-0-9]*\.[0-9]*")
UNSIGNED_CODE = re.compile(r"[.0-9]+")


def text_of(value: Any) -> str:
    """A cell as text, with whole numbers written as integers."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def in_any_case(texts: Iterable[str]) -> list[str]:
    """The usual ways to capitalise each text."""
    cased = (case(text) for text in texts for case in (str.lower, str.upper, str.title))
    return list(dict.fromkeys([*cased, "NaN"]))


@cache
def fold_letter(letter: str) -> str:
    """Lower case, a letter for a letter, so that both forms of sigma meet."""
    upper = letter.upper()
    return (upper if len(upper) == 1 else letter).lower()[0]


def category_key(text: str, exact: bool = False) -> str:
    """Spellings with one key are one category.

    An exact key ignores only the spaces around the text. Any other also ignores letter case,
    repeated spaces, the Unicode form of accents, last full stops, and the zeros that pad a number.
    """
    text = text.strip(SPACES)
    if exact:
        return text
    if text.isascii():
        text = text.lower()
    else:
        text = "".join(map(fold_letter, unicodedata.normalize("NFC", text)))
    if text.isalpha():
        return text
    text = _GAP.sub(" ", text)
    text = (text.rstrip("0") if DECIMAL_CODE.fullmatch(text) else text).rstrip(".")
    return (text.lstrip("0") or "0") if UNSIGNED_CODE.fullmatch(text) else text


def letter_variants(texts: Iterable[str]) -> dict[str, str]:
    """The other forms of these texts' letters beyond ASCII, longest first, each with its key."""
    letters = {c for text in texts for c in unicodedata.normalize("NFC", text) if not c.isascii()}
    variants: dict[str, str] = {}
    for letter in sorted(letters - set(SPACES)):
        key = fold_letter(letter)
        for cased in (letter, letter.upper(), letter.lower()):
            if len(cased) == 1 and fold_letter(cased) == key:
                variants |= {cased: key, unicodedata.normalize("NFD", cased): key}
    ordered = sorted(variants, key=len, reverse=True)
    return {form: variants[form] for form in ordered if form != variants[form]}


def name_key(name: str) -> str:
    """Column names match in any case, with or without spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).replace("_", "")
