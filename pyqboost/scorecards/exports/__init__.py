"""Writes a scorecard for another program to run."""

from pathlib import Path
from pkgutil import resolve_name

from pyqboost._files import PathLike, replacing
from pyqboost.scorecards.card import Card

FORMATS = "c", "sql", "onnx"


def exported(card: Card, form: str | None, name: str | None, dialect: str | None) -> bytes:
    if form not in FORMATS:
        raise ValueError(f"the format must be one of {', '.join(FORMATS)}, not {form!r}")
    if dialect is not None and form != "sql":
        raise ValueError("only SQL has dialects")
    given = {key: own for key, own in (("name", name), ("dialect", dialect)) if own is not None}
    return bytes(resolve_name(f"{__name__}.{form}:write")(card, **given))


def export(
    card: Card, path: PathLike, form: str | None, name: str | None, dialect: str | None
) -> None:
    """The format follows the file's ending unless it is given."""
    ending = Path(path).suffix.lower().removeprefix(".")
    content = exported(card, form or {"h": "c"}.get(ending, ending), name, dialect)
    with replacing(path) as stream:
        stream.write(content)
