"""Users' text, kept as text in a terminal or a spreadsheet."""

import re
from collections.abc import Iterable
from typing import Any

_SEPARATOR = re.compile(r'[,;"\t\r\n]')
_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]", re.IGNORECASE | re.ASCII)


def printable(text: Any) -> str:
    """Any control character is spelt out, so that a terminal cannot act on it."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def safe_for_spreadsheets(text: str) -> str:
    """A leading apostrophe keeps a cell that would be run as a formula as text."""
    risky = text.lstrip()[:1] in tuple("=+-@") and not _NUMBER.fullmatch(text)
    return f"'{text}" if risky else text


def csv_cell(text: str) -> str:
    """Quotes also cover the separators that a spreadsheet in another locale would split at."""
    if text.isalnum():
        return text
    safe = safe_for_spreadsheets(text)
    return '"' + safe.replace('"', '""') + '"' if _SEPARATOR.search(safe) else safe


def csv_line(cells: Iterable[str]) -> str:
    return ",".join(map(csv_cell, cells)) + "\n"
