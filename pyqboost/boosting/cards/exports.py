"""Writes a scorecard for another program to run."""

from pathlib import Path
from pkgutil import resolve_name

from pyqboost._files import PathLike, replacing
from pyqboost.boosting.cards.card import Card

FORMATS = "c", "sql", "onnx"


def exported(card: Card, form: str | None, name: str | None) -> bytes:
    if form not in FORMATS:
        raise ValueError(f"the format must be one of {', '.join(FORMATS)}, not {form!r}")
    write = resolve_name(f"pyqboost.boosting.cards.to_{form}:write")
    return bytes(write(card) if name is None else write(card, name))


def export(card: Card, path: PathLike, form: str | None, name: str | None) -> None:
    """The format follows the file's ending unless it is given."""
    ending = Path(path).suffix.lower().removeprefix(".")
    content = exported(card, form or {"h": "c"}.get(ending, ending), name)
    with replacing(path) as stream:
        stream.write(content)


def refuse_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character, which this format cannot")
    return text
