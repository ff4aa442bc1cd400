"""`pyqboost export`."""

import sys
from argparse import Namespace

from pyqboost._files import refuse_to_overwrite
from pyqboost.scorecards.exports import export, exported
from pyqboost.scorecards.migration import read_model


def run(options: Namespace) -> None:
    card = read_model(options.model).card(options.size)
    form = options.format, options.name, options.dialect
    if options.output is not None:
        refuse_to_overwrite(options.output, options.model)
        export(card, options.output, *form)
    elif options.format is None or (options.format == "onnx" and sys.stdout.isatty()):
        raise ValueError("name a file with -o, or give --format c or --format sql")
    else:
        sys.stdout.buffer.write(exported(card, *form))
