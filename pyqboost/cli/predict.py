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
from pyqboost.cli.inputs import Inputs, stopping_at_mismatches
from pyqboost.scorecards.card import Card
from pyqboost.scorecards.scorecard import class_indices

_ROWS_A_WRITE = 2**16


def _lines(card: Card, totals: Integers) -> list[str]:
    predictions = card.scorecard.predictions(totals).tolist()
    if not card.classes:
        return [f"{own!r}\n" for own in predictions]
    best = class_indices(card.scorecard.scores(totals))
    return [
        csv_line([str(card.classes[index]), *(f"{own:.6g}" for own in probabilities)])
        for index, probabilities in zip(best, predictions, strict=True)
    ]


def _csv(card: Card, totals: Integers, identifiers: list[pd.Series]) -> Iterator[str]:
    """Totals take few values, so each distinct line is formatted once."""
    yield csv_line([*(own.name for own in identifiers), "prediction", *card.probability_names])
    if card.single:
        rows, distinct = pd.factorize(totals[:, 0])
    else:
        distinct, rows = np.unique(totals, axis=0, return_inverse=True)
    lines = np.array(_lines(card, distinct.reshape(len(distinct), -1)), dtype=object)
    for first in range(0, len(rows), _ROWS_A_WRITE):
        part = slice(first, first + _ROWS_A_WRITE)
        cells = [map(csv_cell, own.iloc[part].tolist()) for own in identifiers]
        yield "".join(map(",".join, zip(*cells, lines[rows[part]], strict=True)))


def run(options: Namespace) -> None:
    if options.output is not None:
        refuse_to_overwrite(options.output, options.data, options.model)
    inputs = Inputs(options, options.id)
    frame, identifiers = inputs.with_identifiers(options.id)
    with stopping_at_mismatches(options):
        totals = inputs.card.predictor.totals(frame, thread_count(options.jobs))
    parts = _csv(inputs.card, totals, identifiers)
    if options.output is None:
        sys.stdout.writelines(parts)
        return
    with replacing(options.output) as stream:
        stream.writelines(part.encode() for part in parts)
