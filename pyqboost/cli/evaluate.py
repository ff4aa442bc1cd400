"""`pyqboost evaluate`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import msgspec

from pyqboost._files import refuse_to_overwrite
from pyqboost.boosting.cards.evaluation import Evaluation, class_places
from pyqboost.boosting.cards.report import write_report
from pyqboost.boosting.scorecard import Scorecard, probabilities
from pyqboost.cli.inputs import read_inputs
from pyqboost.cli.tables.cells import as_labels


def run(options: Namespace) -> None:
    saved, card, X, (labels, *_) = read_inputs(options, labelled=True)
    truth = class_places(as_labels(labels), card.classes)

    def scored(scorecard: Scorecard) -> Evaluation:
        chances = probabilities(scorecard.scores(scorecard.totals(X, card.names)))
        return Evaluation(truth, chances, f"rows of {Path(options.data).name}")

    sizes = {len(own.scorecard.rules): scored(own.scorecard).headline for own in saved.sizes}
    scores = replace(scored(card.scorecard), sizes=sizes)
    if options.report:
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
    if sizes:
        print(f"\n{scores.by_size()}")
