"""`pyqboost show`."""

import sys
from argparse import Namespace

from pyqboost._documents import read_body, read_envelope
from pyqboost._text import csv_line
from pyqboost.detection import saved as detectors
from pyqboost.scorecards.migration import model_in


def run(options: Namespace) -> None:
    envelope = read_envelope(options.model)
    if envelope.kind == detectors.KIND:
        print(read_body(options.model, envelope, detectors.SavedDetector).trained().describe())
        return
    card = model_in(options.model, envelope).card(options.size)
    if options.csv:
        rules = card.frame()
        sys.stdout.writelines(csv_line(map(str, row)) for row in [rules.columns, *rules.values])
    else:
        print(card.text())
