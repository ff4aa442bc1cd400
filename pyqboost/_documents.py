"""The envelope of every saved model: JSON that names its kind and its format version."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from pyqboost._files import PathLike, replacing

FORMAT = "pyqboost"
# Only classifiers differ between versions, and `scorecards.migration` converts those.
VERSION = 3
MAX_BYTES = 2**30

Body = TypeVar("Body")


class Envelope(msgspec.Struct):
    format: str
    version: int
    kind: str = ""
    model: msgspec.Raw = msgspec.Raw(b"null")


def plain(value: Any) -> Any:
    """NumPy's scalars as Python's."""
    return value.item() if isinstance(value, np.generic) else value


def plain_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """An estimator's arguments, with stand-ins for a solver object and a random generator."""
    values = {name: plain(value) for name, value in given.items()}
    if not isinstance(values["solver"], str):
        # No solver has this name, so a later call cannot quietly use another.
        values["solver"] = f"<{type(values['solver']).__name__}>"
    if not isinstance(values["random_state"], int):
        values["random_state"] = None
    return values


def write_document(path: PathLike, kind: str, model: msgspec.Struct) -> None:
    envelope = Envelope(FORMAT, VERSION, kind, msgspec.Raw(msgspec.json.encode(model)))
    text = msgspec.json.format(msgspec.json.encode(envelope), indent=1)
    with replacing(path) as stream:
        stream.write(text + b"\n")


def read_envelope(path: PathLike) -> Envelope:
    if Path(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the 1 GiB that a model file may be")
    text = Path(path).read_text(encoding="utf-8-sig", errors="surrogateescape")
    try:
        envelope = msgspec.json.decode(text, type=Envelope)
    except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
        raise ValueError(f"{path} is not a pyqboost model: {error}") from None
    except msgspec.DecodeError as error:
        raise ValueError(f"{path} is cut off, or is not a JSON model file: {error}") from None
    if envelope.format != FORMAT or envelope.version < 1:
        raise ValueError(f"{path} is not a pyqboost model")
    if envelope.version > VERSION:
        raise ValueError(
            f"{path} has format version {envelope.version}, which is newer than the version "
            f"{VERSION} that this release reads; upgrade pyqboost"
        )
    return envelope


def read_document(path: PathLike, kind: str, body: type[Body]) -> Body:
    envelope = read_envelope(path)
    if envelope.kind != kind:
        raise ValueError(f"{path} holds a model of kind {envelope.kind!r}, not a {kind}")
    return read_body(path, envelope, body)


def read_body(path: PathLike, envelope: Envelope, body: type[Body]) -> Body:
    try:
        return msgspec.json.decode(envelope.model, type=body)
    except msgspec.DecodeError as error:
        raise ValueError(f"{path} is a damaged model file: {error}") from None
