"""`pyqboost predict`. It needs only the scorecard, so it never loads scikit-learn."""

import sys
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pyqboost._arguments import thread_count
from pyqboost._files import refuse_to_overwrite, replacing
from pyqboost._text import csv_cell, csv_line
from pyqboost._types import Integers
from pyqboost.boosting.cards.card import Card
from pyqboost.boosting.scorecard import class_numbers, probabilities
from pyqboost.cli.inputs import read_inputs

_ROWS_A_WRITE = 2**16


def _csv(card: Card, totals: Integers, identifiers: list[pd.Series]) -> Iterator[str]:
    """Totals take few values, so each distinct line is formatted once."""
    labels = [str(label) for label in card.classes]
    yield csv_line([*(own.name for own in identifiers), "prediction", *card.chance_names])
    if card.binary:
        rows, distinct = pd.factorize(totals[:, 0])
    else:
        distinct, rows = np.unique(totals, axis=0, return_inverse=True)
    scores = card.scorecard.scores(distinct.reshape(len(distinct), -1))
    lines = np.array(
        [
            csv_line([labels[number], *(f"{chance:.6g}" for chance in chances)])
            for number, chances in zip(class_numbers(scores), probabilities(scores), strict=True)
        ],
        dtype=object,
    )
    for first in range(0, len(rows), _ROWS_A_WRITE):
        part = slice(first, first + _ROWS_A_WRITE)
        cells = [map(csv_cell, own.iloc[part].tolist()) for own in identifiers]
        yield "".join(map(",".join, zip(*cells, lines[rows[part]], strict=True)))


def run(options: Namespace) -> None:
    _, card, X, identifiers = read_inputs(options)
    totals = card.scorecard.totals(X, card.names, thread_count(options.jobs))
    parts = _csv(card, totals, identifiers)
    if options.output is None:
        sys.stdout.writelines(parts)
        return
    refuse_to_overwrite(options.output, options.data, options.model)
    with replacing(options.output) as stream:
        stream.writelines(part.encode() for part in parts)
