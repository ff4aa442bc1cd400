"""`pyqboost fit`. It trains as the estimator does, without loading scikit-learn."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyqboost._documents import write_document
from pyqboost._files import check_writable, refuse_to_overwrite
from pyqboost._types import Array, Floats
from pyqboost.boosting.cards.evaluation import Evaluation, evaluation_of
from pyqboost.boosting.folds import Strata, num_folds
from pyqboost.boosting.saved import KIND, Layout, Parameters, SavedClassifier
from pyqboost.boosting.settings import constrained, training_for
from pyqboost.boosting.targets import positive_place, read_targets
from pyqboost.cli.features import Roles, without_identifiers
from pyqboost.cli.tables import open_table
from pyqboost.cli.tables.base import Table
from pyqboost.cli.tables.cells import as_labels, fold

_FEWEST_ROWS = 10
_SHARED_NAMES = set(Parameters.__struct_fields__) - {"every_size"}


def _label(text: str | None, labels: Sequence[Any]) -> Any:
    """The label that the text spells or, if none does, the text for the classifier to refuse."""
    if text is None or text in labels:
        return text
    return next((own for own in labels if fold(str(own)) == fold(text).removesuffix(".0")), text)


def settings(options: Namespace, table: Table, roles: Roles, labels: Sequence[Any]) -> Parameters:
    return Parameters(
        **{name: own for name, own in vars(options).items() if name in _SHARED_NAMES},
        pos_label=_label(options.positive, labels),
        monotonic_cst={table.names[k]: own for k, own in roles.directions.items()} or None,
        every_size=options.every_size or options.report is not None,
        n_jobs=options.jobs,
        random_state=options.seed,
        verbose=None,
    )


def _trained(given: Parameters, X: pd.DataFrame, y: Array) -> SavedClassifier:
    training, names = training_for(given), X.columns.tolist()
    targets = read_targets(X, y, None, given.class_weight)
    training = constrained(training, given, targets.classes, names)
    outcome = training.run(training.rows_of(X, names, targets), len(names))
    if outcome.failure:
        raise outcome.failure
    positive = positive_place(targets.classes, given.pos_label)
    return SavedClassifier.of(given, outcome, targets.classes, names, positive)


def _held_out(model: SavedClassifier, X: pd.DataFrame, y: Array, seed: int) -> Evaluation | None:
    """Repeats all of training, the choice of size included, without the rows that it scores."""
    if len(y) < _FEWEST_ROWS or len(model.classes.values) == len(y):
        return None
    strata = Strata.of(pd.Index(model.classes.array()).get_indexer(y))
    numbers = strata.folds(seed)
    folds = [numbers == k for k in range(num_folds(strata.counts)) if k in numbers]
    tests = [(_trained(model.parameters, X[~own], y[~own]), X[own]) for own in folds]
    truth = np.concatenate([strata.labels[own] for own in folds])

    def chances(size: int | None) -> Floats:
        return np.concatenate([own.card(size).chances(rows) for own, rows in tests])

    least = max(min(own.every_size, default=0) for own, _ in tests)
    sizes = [size for size in model.every_size if size >= least]
    return evaluation_of(truth, chances, sizes, "rows scored by models trained without them")


def save(model: SavedClassifier, options: Namespace, table: Table, roles: Roles, rows: int) -> None:
    carried = [table.names[place] for place in roles.carried]
    model.layout = Layout(table.names, table.names[roles.target], carried)
    write_document(options.output, KIND, model)
    print(f"{len(model.scorecard.rules)} learners from {rows:,} rows, saved in {options.output}\n")
    print(f"{model.card().text()}\n")


def run(options: Namespace) -> None:
    for output in filter(None, (options.output, options.report)):
        refuse_to_overwrite(output, options.data)
        check_writable(output)
    if options.report and Path(options.report).resolve() == Path(options.output).resolve():
        raise ValueError("the report would overwrite the model")
    if options.scheduler:
        from pyqboost.cli.cluster import fit_on_cluster

        fit_on_cluster(options)
        return
    table = open_table(options, known=[options.target])
    roles = Roles.of(table, options)
    *columns, labels = table.read(
        [*((k, "any") for k in roles.features), (roles.target, frozenset())]
    )
    X, y = without_identifiers(table, roles, columns), as_labels(labels)
    del columns
    model = _trained(settings(options, table, roles, pd.unique(y).tolist()), X, y)
    scores = _held_out(model, X, y, options.seed)
    if options.report and scores is None:
        raise ValueError("there are too few rows to hold any out for a report")
    save(model, options, table, roles, len(y))
    if scores is None:
        print("There are too few rows for a held-out score.")
        return
    print(f"Held-out accuracy {scores.summary()}")
    if scores.sizes:
        print(f"\n{scores.by_size()}")
    if options.report:
        from pyqboost.boosting.cards.report import write_report

        write_report(options.report, model.card(), scores)
