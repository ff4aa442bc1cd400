"""`pyqboost show`."""

from argparse import Namespace

from pyqboost._documents import read_body, read_document, read_envelope
from pyqboost.boosting.saved import KIND, SavedClassifier
from pyqboost.boosting.wording import scorecard_text
from pyqboost.detection import saved as detectors


def run(options: Namespace) -> None:
    envelope = read_envelope(options.model)
    if envelope.kind == detectors.KIND:
        print(read_body(options.model, envelope, detectors.SavedDetector).trained().describe())
        return
    saved = read_document(options.model, KIND, SavedClassifier)
    print(scorecard_text(saved.scorecard, saved.names, saved.classes.values))
