"""A sheet of an Excel or OpenDocument workbook, as CSV text."""

import io
import warnings
from argparse import Namespace
from collections.abc import Collection

import pandas as pd
from python_calamine import CalamineError

from pyqboost.cli.tables.cells import fold

_HEADER_ROWS = 20


def sheet_text(options: Namespace, raw: bytes, known: Collection[str]) -> str:
    """The sheet that was named, or the only one with cells, or the only one with a known name."""
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            sheets = pd.read_excel(
                io.BytesIO(raw), None, header=None, dtype=object, na_filter=False, engine="calamine"
            )
    except CalamineError as error:
        raise ValueError(f"cannot read {options.data} as a workbook: {error}") from None
    names = [name for name, sheet in sheets.items() if sheet.size]
    if options.sheet is not None:
        fitting = [name for name in names if fold(name) == fold(options.sheet)]
    elif len(names) > 1:
        tops = ({fold(str(cell)) for cell in sheets[n].values[:_HEADER_ROWS].flat} for n in names)
        fitting = [n for n, top in zip(names, tops, strict=True) if top & set(map(fold, known))]
    elif not (fitting := names):
        return ""
    if len(fitting) != 1:
        raise ValueError(f"{options.data} has the sheets {names}: name one with --sheet")
    sheet = sheets[fitting[0]]
    return str(
        sheet.loc[:, sheet.ne("").any()].to_csv(header=False, index=False, lineterminator="\n")
    )
