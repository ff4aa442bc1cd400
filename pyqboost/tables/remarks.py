"""The warnings and errors that a table can cause."""

import warnings
from inspect import currentframe
from pathlib import Path
from types import FrameType

_PACKAGE = str(Path(__file__).parents[1])


class TableWarning(UserWarning):
    """A row or a column was treated in a way that its owner should know of."""


class MismatchWarning(TableWarning):
    """A column as a whole is unlike the one that the model was trained on."""


class CellError(ValueError):
    """A cell does not fit its column's type."""


def remark(message: str, category: type[TableWarning] = TableWarning) -> None:
    """Warn, pointing at the caller's own line."""
    frame: FrameType | None = currentframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
