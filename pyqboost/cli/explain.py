"""`pyqboost explain`."""

from argparse import Namespace

from pyqboost._text import printable
from pyqboost.boosting.scorecard import class_numbers, probabilities
from pyqboost.cli.inputs import read_inputs


def run(options: Namespace) -> None:
    _, card, X, identifiers = read_inputs(options)
    rows = [number - 1 for number in options.row] if options.row else list(range(len(X)))
    if not 0 <= min(rows) <= max(rows) < len(X):
        raise ValueError(f"--row must be from 1 to {len(X)}")
    X = X.iloc[rows]
    scores = card.scorecard.scores(card.scorecard.totals(X, card.names))
    for row, fired, best, chances in zip(
        rows, card.fired(X), class_numbers(scores), probabilities(scores), strict=True
    ):
        names = "".join(f", {own.name} {own.iloc[row]}" for own in identifiers)
        scored = card.positive if card.binary else best
        risk = f"the probability of {card.classes[scored]} is {chances[scored]:.1%}"
        print(printable(f"Row {row + 1}{names}: predicted {card.classes[best]}; {risk}"))
        print(f"{card.text(fired)}\n")
