"""`pyqboost fit`."""

from argparse import Namespace

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from pyqboost._files import refuse_to_overwrite
from pyqboost._types import Array
from pyqboost.boosting.classifier import QBoostClassifier
from pyqboost.boosting.saved import Layout
from pyqboost.boosting.sizing import held_out_folds
from pyqboost.cli.cells import number
from pyqboost.cli.tables import TextTable

_FEWEST_ROWS = 10


def _find(table: TextTable, wanted: str) -> int:
    count = len(table.names)
    if (place := table.position(wanted)) is not None:
        return place
    if wanted.removeprefix("-").isdecimal() and -count <= int(wanted) < count:
        return int(wanted) % count
    if table.has_header:
        listed = ", ".join(map(repr, table.names[:40])) + ", ..." * (count > 40)
        raise ValueError(f"{table.path} has no column {wanted!r}; its columns are {listed}")
    raise ValueError(
        f"{table.path} has no header to find {wanted!r} in: give a position, 0 to {count - 1}"
    )


def _labels(column: pd.Series) -> Array:
    """The labels as written, or as integers if that loses nothing but a ".0"."""
    if column.isna().any():
        rows = np.flatnonzero(column.isna())
        raise ValueError(
            f"the target {column.name!r} is missing in {len(rows)} rows, first in data row "
            f"{rows[0] + 1}"
        )
    texts = column.cat.categories.tolist()
    values = [number(text, ".") for text in texts]
    if None not in values and len(values) > max(20, len(column) // 20):
        raise ValueError(f"the target {column.name!r} holds {len(values)} numbers, not classes")
    whole = [text.removesuffix(".0") for text in texts]
    if all(
        v is not None and abs(v) < 2**53 and t == str(int(v))
        for t, v in zip(whole, values, strict=True)
    ):
        return np.array(list(map(int, whole)))[column.cat.codes]
    return np.array(texts, dtype=object)[column.cat.codes]


def _held_out_score(model: QBoostClassifier, X: pd.DataFrame, y: Array, seed: int) -> str:
    """Repeats all of training, the choice of size included, without the rows that it scores."""
    if len(y) < _FEWEST_ROWS or len(model.classes_) == len(y):
        return "There are too few rows for a held-out score."
    labels = np.searchsorted(model.classes_, y)
    folds = list(held_out_folds(labels, np.ones(len(y), dtype=bool), np.random.default_rng(seed)))
    chances = np.concatenate(
        [
            clone(model).fit(X[~fold], y[~fold]).predict_proba(X[fold])
            for fold in folds
            if fold.any()
        ]
    )
    truth = np.concatenate([labels[fold] for fold in folds])
    accuracy = np.mean(chances.argmax(axis=1) == truth)
    error = np.sqrt(accuracy * (1 - accuracy) / len(truth))
    text = f"Held-out accuracy {accuracy:.1%} (standard error {error:.1%})"
    if chances.shape[1] == 2 and truth.min() < truth.max():
        text += f", AUC {roc_auc_score(truth, chances[:, 1]):.3f}"
    return (
        f"{text}, on {len(truth):,} rows scored by models trained without them.\n"
        f"Always naming the commonest class scores {np.bincount(truth).max() / len(truth):.1%}."
    )


def run(options: Namespace) -> None:
    refuse_to_overwrite(options.output, options.data)
    table = TextTable(options, known=[options.target])
    target = _find(table, options.target)
    unused = {target, *(_find(table, name) for name in options.drop), *[0] * table.has_index}
    features = [k for k in range(len(table.names)) if k not in unused]
    if not features:
        raise ValueError(f"{table.path} has no column but the target; is --separator needed?")
    *columns, labels = table.read({**dict.fromkeys(features), target: False})
    X, y = pd.concat(columns, axis=1), _labels(labels)

    model = QBoostClassifier(
        max_learners=options.max_learners,
        weight_bits=options.weight_bits,
        window=options.window,
        algorithm=options.algorithm,
        weak_learner=options.weak_learner,
        solver=options.solver,
        class_weight=options.class_weight,
        n_jobs=options.jobs,
        random_state=options.seed,
    ).fit(X, y)
    score = _held_out_score(model, X, y, options.seed)
    model._layout = Layout(table.names, table.names[target])
    model.save(options.output)
    print(f"{model.n_learners_} learners from {len(y):,} rows, saved in {options.output}\n")
    print(f"{model.describe()}\n\n{score}")
