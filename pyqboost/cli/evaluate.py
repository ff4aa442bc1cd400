"""`pyqboost evaluate`."""

from argparse import Namespace
from pathlib import Path

import msgspec

from pyqboost._files import refuse_to_overwrite
from pyqboost._types import Floats
from pyqboost.boosting.cards.evaluation import class_places, evaluation_of
from pyqboost.cli.inputs import read_inputs
from pyqboost.cli.tables.cells import as_labels


def run(options: Namespace) -> None:
    saved, card, X, (labels, *_) = read_inputs(options, labelled=True)
    truth = class_places(as_labels(labels), card.classes)

    def chances(size: int | None) -> Floats:
        return (card if size is None else saved.card(size)).chances(X)

    scores = evaluation_of(truth, chances, saved.every_size, f"rows of {Path(options.data).name}")
    if options.report:
        from pyqboost.boosting.cards.report import write_report

        refuse_to_overwrite(options.report, options.data, options.model)
        write_report(options.report, card, scores)
    if options.json:
        figures = {name: getattr(scores, name) for name in ("accuracy", "auc", "log_loss")}
        counts = {
            "rows": len(truth),
            "classes": card.classes,
            "confusion": scores.confusion.tolist(),
        }
        print(msgspec.json.encode(figures | counts).decode())
        return
    print(f"Accuracy {scores.summary()}\n\n{scores.by_class(card.classes)}")
    if scores.sizes:
        print(f"\n{scores.by_size()}")
