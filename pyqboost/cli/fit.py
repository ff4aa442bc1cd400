"""`pyqboost fit`. It trains as the estimators do, without loading scikit-learn."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from pyqboost._documents import write_document
from pyqboost._files import check_writable, refuse_to_overwrite
from pyqboost._types import Array, Floats
from pyqboost.boosting.data import Data, LocalData
from pyqboost.boosting.fitting import Fit, fit
from pyqboost.boosting.holdout import held_out
from pyqboost.cli.features import Roles
from pyqboost.cli.inputs import file_options, rates
from pyqboost.scorecards.evaluation import label_indices
from pyqboost.scorecards.saved import Parameters, SavedModel
from pyqboost.tables.files import open_table
from pyqboost.tables.reading import ColumnReader
from pyqboost.tables.remarks import remark

_SHARED_NAMES = set(Parameters.__struct_fields__) - {"every_size", "loss"}
_CLASSIFIER_OPTIONS = {
    "positive": None,
    "class_weight": None,
    "algorithm": "newton",
    "weak_learner": "stump",
}


def _loss(options: Namespace, name: str, is_quantity: bool) -> str:
    given = options.loss or ("poisson" if options.exposure else None)
    if given and options.task == "classification":
        raise ValueError("--loss and --exposure are for regression")
    if options.task is None and given is None and is_quantity:
        remark(f"{name!r} holds many numbers, so this is a regression (--task overrides)")
    if not given and not (options.task == "regression" if options.task else is_quantity):
        return "log_loss"
    for option, default in _CLASSIFIER_OPTIONS.items():
        if getattr(options, option) != default:
            raise ValueError(f"--{option.replace('_', '-')} is for classification")
    return given or "squared_error"


def _parameters(options: Namespace, roles: Roles, loss: str, classes: Sequence[Any]) -> Parameters:
    positive = options.positive
    if positive is not None and (index := label_indices([positive], classes, strict=False)[0]) >= 0:
        positive = classes[index]
    if options.task is None and len(classes) > 2 and not isinstance(classes[0], str):
        remark(f"the target's {len(classes)} numbers are taken as classes (--task overrides)")
    return Parameters(
        **{name: own for name, own in vars(options).items() if name in _SHARED_NAMES},
        loss=loss,
        pos_label=positive,
        monotonic_cst={roles.table.names[k]: own for k, own in roles.directions.items()} or None,
        every_size=options.every_size or options.report is not None,
        n_jobs=options.jobs,
        random_state=options.seed,
        verbose=None,
    )


def _fitted(data: Data, parameters: Parameters) -> Fit:
    result = fit(data, parameters.arguments())
    if result.failure:
        raise result.failure
    return result


def _saved(result: Fit, parameters: Parameters, roles: Roles) -> SavedModel:
    schema = msgspec.structs.replace(result.schema, layout=roles.layout())
    return replace(result, schema=schema).saved(parameters)


def _save(model: SavedModel, path: str, rows: int) -> None:
    write_document(path, model.kind, model)
    scorecard = model.scorecard
    learners = "rules" if scorecard.learners is None else "learners"
    size = f"{scorecard.size} {learners} ({scorecard.num_conditions} conditions)"
    print(f"{size} from {rows:,} rows, saved in {path}\n\n{model.card().text()}\n")


def _fit_on_cluster(options: Namespace) -> None:
    from pyqboost.distributed.parquet import ClusterTable

    if options.report:
        raise ValueError("on a cluster, make the report afterwards with evaluate --report")
    with ClusterTable(options.data, options.scheduler) as cluster:
        roles = Roles.of(cluster.table, options)
        used = roles.used(cluster.head(roles.features))
        loss = _loss(options, cluster.table.names[roles.target], cluster.is_quantity(roles.target))
        labels = cluster.class_labels(roles.target) if loss == "log_loss" else {}
        parameters = _parameters(options, roles, loss, list(dict.fromkeys(labels.values())))
        data = cluster.data(
            used, roles.categories, roles.target, labels, roles.weight, roles.exposure
        )
        result = _fitted(data, parameters)
    _save(_saved(result, parameters, roles), options.output, result.num_rows)
    print("To score it on rows that it has not seen, use pyqboost evaluate.")


def _read(options: Namespace) -> tuple[Roles, str, pd.DataFrame, Array, Floats | None]:
    table = open_table(options.data, file_options(options), known=[options.target])
    roles = Roles.of(table, options)
    reader = ColumnReader(table, roles.kinds(), keep_empty_rows=False)
    X = reader.frame(roles.used({index: reader.unparsed(index) for index in roles.features}))
    loss = _loss(options, table.names[roles.target], reader.is_quantity(roles.target))
    y = reader.classes(roles.target) if loss == "log_loss" else reader.quantities(roles.target)
    weights = None if roles.weight is None else reader.quantities(roles.weight)
    return roles, loss, X, rates(y, weights) if roles.exposure else y, weights


def run(options: Namespace) -> None:
    for output in filter(None, (options.output, options.report)):
        refuse_to_overwrite(output, options.data)
        check_writable(output)
    if options.report and Path(options.report).resolve() == Path(options.output).resolve():
        raise ValueError("the report would overwrite the model")
    if options.scheduler:
        _fit_on_cluster(options)
        return
    roles, loss, X, y, weights = _read(options)
    parameters = _parameters(
        options, roles, loss, pd.unique(y).tolist() if loss == "log_loss" else []
    )
    result = _fitted(LocalData(X, y, weights), parameters)
    model = _saved(result, parameters, roles)

    def train(*rows: Any) -> SavedModel:
        return _fitted(LocalData(*rows), parameters).saved(parameters)

    scores = held_out(model, train, X, y, weights, options.seed)
    # Files come before any output, because a closed pipe ends the command.
    if options.report:
        from pyqboost.scorecards.report import write_report

        if scores is None:
            raise ValueError("there are too few rows to hold any out for a report")
        write_report(options.report, model.card(), scores)
    _save(model, options.output, result.num_rows)
    if scores is None:
        print("There are too few rows for a held-out score.")
        return
    print(f"Held-out {scores.summary()}")
    if scores.sizes:
        print(f"\n{scores.by_size()}")
