"""`pyqboost predict`. It needs only the scorecard, so it never loads scikit-learn."""

import sys
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pyqboost._arguments import thread_count
from pyqboost._documents import read_document
from pyqboost._files import refuse_to_overwrite, replacing
from pyqboost._text import csv_line
from pyqboost._types import Integers
from pyqboost.boosting.saved import KIND, SavedClassifier
from pyqboost.boosting.scorecard import class_numbers, probabilities
from pyqboost.cli.tables import TextTable

_ROWS_A_WRITE = 2**16


def _positions(table: TextTable, saved: SavedClassifier) -> list[int]:
    """Where each of the model's columns is in the file."""
    if not table.has_header:
        layouts = [saved.names]
        if saved.layout:
            whole = saved.layout.columns
            layouts += [whole, [name for name in whole if name != saved.layout.target]]
        # An empty last column may be a feature, or just a separator at the end of each line.
        widths = len(table.names), table.width
        fitting = [names for names in layouts if len(names) in widths]
        if len({tuple(map(names.index, saved.names)) for names in fitting}) != 1:
            raise ValueError(
                f"{table.path} has {len(table.names)} columns and no header, but the model was "
                f"trained on {len(saved.names)} features"
            )
        table.names = fitting[0]
    elif saved.feature_names is None and len(table.names) == len(saved.names):
        return list(range(len(saved.names)))
    found = {name: table.position(name) for name in saved.names}
    if missing := [name for name, place in found.items() if place is None]:
        raise ValueError(f"{table.path} lacks the columns {', '.join(map(repr, missing[:40]))}")
    return [place for place in found.values() if place is not None]


def _csv(saved: SavedClassifier, totals: Integers) -> Iterator[str]:
    """Totals take few values, so each distinct line is formatted once."""
    labels = [str(label) for label in saved.classes.values]
    yield csv_line(["prediction", *(f"probability_{label}" for label in labels)])
    distinct, rows = np.unique(
        totals.squeeze(1) if totals.shape[1] == 1 else totals, axis=0, return_inverse=True
    )
    scores = saved.scorecard.scores(distinct.reshape(len(distinct), -1))
    lines = np.array(
        [
            csv_line([labels[number], *(f"{chance:.6g}" for chance in chances)])
            for number, chances in zip(class_numbers(scores), probabilities(scores), strict=True)
        ],
        dtype=object,
    )
    for first in range(0, len(rows), _ROWS_A_WRITE):
        yield "".join(lines[rows[first : first + _ROWS_A_WRITE]])


def run(options: Namespace) -> None:
    saved = read_document(options.model, KIND, SavedClassifier)
    table = TextTable(options, known=saved.names)
    positions = _positions(table, saved)
    # Types follow the model, and columns that no rule reads are left as they are.
    numeric = {rule.column: rule.categories is None for rule in saved.scorecard.rules} or {0: False}
    columns = table.read({positions[k]: kind for k, kind in numeric.items()})
    X = pd.DataFrame(dict(zip(numeric, columns, strict=True))).reindex(
        columns=range(len(positions))
    )
    parts = _csv(saved, saved.scorecard.totals(X, saved.names, thread_count(options.jobs)))
    if options.output is None:
        sys.stdout.writelines(parts)
        return
    refuse_to_overwrite(options.output, options.data, options.model)
    with replacing(options.output) as stream:
        stream.writelines(part.encode() for part in parts)
