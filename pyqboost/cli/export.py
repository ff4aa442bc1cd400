"""`pyqboost export`."""

import sys
from argparse import Namespace

from pyqboost._documents import read_document
from pyqboost._files import refuse_to_overwrite
from pyqboost.boosting.cards.exports import export, exported
from pyqboost.boosting.saved import KIND, SavedClassifier


def run(options: Namespace) -> None:
    card = read_document(options.model, KIND, SavedClassifier).card(options.size)
    if options.output is not None:
        refuse_to_overwrite(options.output, options.model)
        export(card, options.output, options.format, options.name)
    elif options.format is None or (options.format == "onnx" and sys.stdout.isatty()):
        raise ValueError("name a file with -o, or give --format c or --format sql")
    else:
        sys.stdout.buffer.write(exported(card, options.format, options.name))
