"""`pyqboost explain`."""

from argparse import Namespace

import numpy as np

from pyqboost._text import printable
from pyqboost._types import Integers
from pyqboost.cli.inputs import Inputs, stopping_at_mismatches
from pyqboost.scorecards.card import Card, figure
from pyqboost.scorecards.scorecard import class_indices


def _verdict(card: Card, totals: Integers) -> str:
    [prediction] = card.scorecard.predictions(totals)
    if not card.classes:
        return f"predicted {figure(prediction)}"
    [best] = class_indices(card.scorecard.scores(totals))
    scored = card.positive if card.binary else best
    risk = f"the probability of {card.classes[scored]} is {prediction[scored]:.1%}"
    return f"predicted {card.classes[best]}; {risk}"


def run(options: Namespace) -> None:
    inputs = Inputs(options, options.id)
    card, (frame, identifiers) = inputs.card, inputs.with_identifiers(options.id)
    rows = [number - 1 for number in options.row] if options.row else range(frame.shape[0])
    if not 0 <= min(rows) <= max(rows) < frame.shape[0]:
        raise ValueError(f"--row must be from 1 to {frame.shape[0]}")
    with stopping_at_mismatches(options):
        holding = card.predictor.holding(frame)
    points = np.array([rule.points for rule in card.scorecard.rules], int).reshape(
        -1, len(card.outputs)
    )
    for row in rows:
        names = "".join(f", {own.name} {own.iloc[row]}" for own in identifiers)
        print(printable(f"Row {row + 1}{names}: {_verdict(card, holding[row, None] @ points)}"))
        print(f"{card.text(holding[row])}\n")
