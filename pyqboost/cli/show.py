"""`pyqboost show`."""

from argparse import Namespace

from pyqboost._documents import read_document
from pyqboost.boosting.saved import KIND, SavedClassifier
from pyqboost.boosting.wording import scorecard_text


def run(options: Namespace) -> None:
    saved = read_document(options.model, KIND, SavedClassifier)
    print(scorecard_text(saved.scorecard, saved.names, saved.classes.values))
