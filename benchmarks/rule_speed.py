"""Time to fit 16 rules, beside fastogb's 16 and the quickest LightGBM that is as accurate."""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from harness import duration, fastest, heading, ratio, row
from peers import OrthogonalRules
from rule_accuracy import splits
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss, mean_squared_error
from tables import MORE_TABLES, REGRESSION_TABLES, TABLES, read_table

from pyqboost import QBoostClassifier, QBoostRegressor

SIZE, MOST_TREES, MOST_FASTOGB_ROWS = 16, 60, 10_000


def workloads(data: Path) -> Iterator[tuple[str, Any, Any]]:
    for folder, tables in (("tabular", TABLES + MORE_TABLES), ("regression", REGRESSION_TABLES)):
        for name, *layout in tables:
            yield name.split(".")[0], *read_table(data / folder / name, *layout)
    for rows in (100_000, 1_000_000):
        X, y = make_classification(rows, 50, n_informative=10, random_state=0)
        yield "generated", X.astype(np.float32), y


def quickest_lightgbm(split: list[Any], goal: float) -> tuple[float, bool]:
    """The fastest fit whose test loss reaches the goal or, if none does, comes closest.

    The peer's leaves, rate, bins and number of trees are all picked on the test rows.
    """
    train, test, known, truth = split
    objective, metric = ("binary", "binary_logloss") if known.dtype.kind == "i" else ("l2", "l2")
    large, found = len(known) > MOST_FASTOGB_ROWS, []
    for leaves, rate, bins in product(
        (8, 31) if large else (2, 4, 8, 31),
        (0.8,) if large else (0.3, 0.7),
        (63,) if large else (63, 255),
    ):
        settings = {
            "objective": objective,
            "num_leaves": leaves,
            "learning_rate": rate,
            "max_bin": bins,
        }
        settings |= {"metric": metric, "num_threads": 1, "verbose": -1, "force_col_wise": True}
        own, record = lightgbm.Dataset(train, known), {}
        valid = {
            "valid_sets": [own.create_valid(test, truth)],
            "callbacks": [lightgbm.record_evaluation(record)],
        }
        lightgbm.train(settings, own, 10 if large else MOST_TREES, **valid)
        losses = np.maximum(record["valid_0"][metric], goal)
        found.append((losses.min(), int(losses.argmin()) + 1, settings))
    best = min(loss for loss, _, _ in found)

    def fit(trees: int, settings: dict[str, Any]) -> None:
        lightgbm.train(settings, lightgbm.Dataset(train, known), trees)

    times = (fastest(partial(fit, *own), 0.02)[0] for loss, *own in found if loss == best)
    return min(times), best == goal


def main(data: Path) -> None:
    warnings.simplefilter("ignore")
    heading(
        "Fitting 16 rules, one thread", "Table", "Training rows", "QBoost", "LightGBM", "fastogb"
    )
    ratios = []
    for name, X, y in workloads(data):
        train, test, known, truth = split = next(splits(X, y))
        classifies = y.dtype.kind == "i"
        ours = (QBoostClassifier if classifies else QBoostRegressor)(SIZE, random_state=0)
        own = fastest(partial(ours.fit, train, known), 0.1)[0]
        goal = (
            log_loss(truth, ours.predict_proba(test))
            if classifies
            else mean_squared_error(truth, ours.predict(test))
        )
        trees, reached = quickest_lightgbm(split, goal)
        rules = np.nan
        if len(known) <= MOST_FASTOGB_ROWS:
            # Its first fit compiles it.
            OrthogonalRules(2, classifies).fit(train[:200], known[:200])
            rules = fastest(partial(OrthogonalRules(SIZE, classifies).fit, train, known), 0)[0]
        ratios.append((trees / own, rules / own))
        cells = (
            ratio(trees / own) + " (less accurate)" * (not reached),
            ratio(rules / own) * bool(rules > 0),
        )
        row([name, f"{len(known):,} × {X.shape[1]}", duration(own), *cells])
    row(["Geometric mean", "", "", *map(ratio, np.exp(np.nanmean(np.log(ratios), axis=0)))])
