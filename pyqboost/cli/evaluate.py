"""`pyqboost evaluate`."""

from argparse import Namespace
from pathlib import Path

import msgspec

from pyqboost._files import refuse_to_overwrite
from pyqboost._types import Floats
from pyqboost.cli.inputs import Inputs, rates, stopping_at_mismatches
from pyqboost.scorecards.evaluation import Classification, Evaluation, evaluate


def _scores(inputs: Inputs, options: Namespace) -> Evaluation:
    model, card, layout = inputs.model, inputs.card, inputs.layout
    if options.target is None and layout is None:
        raise ValueError("the model does not know the name of its target: give --target")
    target = inputs.table.find(
        layout.target if layout and options.target is None else options.target
    )
    weight = inputs.table.find(layout.weight) if layout and layout.weight else None
    cards = {None: card} | {size: model.card(size) for size in model.every_size}
    used = sorted({column for own in cards.values() for column in own.predictor.used})
    frame, reader = inputs.read(
        used, {k: "target" for k in (target, weight) if k is not None}, True
    )
    y = reader.classes(target) if card.classes else reader.quantities(target)
    weights = None if weight is None else reader.quantities(weight)
    y = rates(y, weights) if layout and layout.exposure else y

    def predict(size: int | None) -> Floats:
        return cards[size].predictions(frame)

    with stopping_at_mismatches(options):
        return evaluate(
            card, y, weights, predict, model.every_size, f"rows of {Path(options.data).name}"
        )


def run(options: Namespace) -> None:
    if options.report:
        refuse_to_overwrite(options.report, options.data, options.model)
    inputs = Inputs(options, [options.target] * (options.target is not None))
    card, scores = inputs.card, _scores(inputs, options)
    if options.report:
        from pyqboost.scorecards.report import write_report

        write_report(options.report, card, scores)
    if options.json:
        classes = {"classes": card.classes} if card.classes else {}
        print(msgspec.json.encode(scores.figures() | classes).decode())
        return
    summary = scores.summary()
    print(summary[0].upper() + summary[1:])
    if isinstance(scores, Classification):
        print(f"\n{scores.by_class(card.classes)}")
    if scores.sizes:
        print(f"\n{scores.by_size()}")
