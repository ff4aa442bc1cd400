"""Accuracy by size beside the peers and the controls, on sixteen and on eight public tables."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from controls import BestSingleExchange, Greedy, GrowingGreedy, IdleSolver, with_loop
from digits import read_mnist
from harness import heading, row
from imodels import FIGSClassifier, FIGSRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from peers import OrthogonalRules
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance, r2_score, roc_auc_score
from sklearn.model_selection import KFold, train_test_split
from sklearn.preprocessing import SplineTransformer, StandardScaler
from tables import MORE_TABLES, REGRESSION_TABLES, TABLES, read_tables

from pyqboost import QBoostClassifier, QBoostRegressor

SIZES = 8, 16, 32
FULL_TREES = {"n_estimators": 200, "learning_rate": 0.05, "n_jobs": 1, "verbose": -1}
Maker = Callable[[int | None], Any]


def splits(X: Any, y: Any) -> Iterator[list[Any]]:
    """Four 70/30 splits, or two above 3,000 rows."""
    strata = y if y.dtype.kind == "i" else None
    for seed in range(2 if len(y) > 3000 else 4):
        yield train_test_split(X, y, test_size=0.3, random_state=seed, stratify=strata)


def scores(model: Any, train: Any, test: Any, known: Any, truth: Any) -> list[float]:
    """Error and AUC, or R², in percent; and then the rules and the conditions."""
    model.fit(train, known)
    size = getattr(model, "complexity_", np.nan)
    sizes = [getattr(model, name, size) for name in ("n_learners_", "n_conditions_")]
    if truth.dtype.kind == "f":
        return [100 * r2_score(truth, model.predict(test)), *sizes]
    risks = model.predict_proba(test)[:, 1]
    return [100 * np.mean((risks > 0.5) != truth), 100 * roc_auc_score(truth, risks), *sizes]


def mean_scores(tables: list[Any], make: Callable[[], Any]) -> Any:
    each = [np.mean([scores(make(), *split) for split in splits(*own)], axis=0) for own in tables]
    return np.mean(each, axis=0)


def cell(means: Any) -> str:
    *figures, _, conditions = means
    return " / ".join(f"{own:.2f}" for own in figures) + f" ({conditions:.0f})" * bool(
        conditions > 0
    )


class WithinConditions:
    """Our largest model that has at most this many conditions in all."""

    def __init__(self, estimator: Any, most: int) -> None:
        self.estimator, self.most = estimator, most

    def fit(self, X: Any, y: Any) -> None:
        for size in range(self.most, 0, -1):
            self.model = self.estimator(size, random_state=0).fit(X, y)
            if self.model.n_conditions_ <= self.most:
                return

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)


def ours(estimator: Any) -> Iterator[tuple[str, Maker]]:
    seeded = partial(estimator, random_state=0)
    yield "QBoost", seeded
    yield "QBoost, `max_conditions=1`", partial(seeded, max_conditions=1)
    yield "Control: a solver that returns its start", partial(seeded, solver=IdleSolver())
    yield "Control: greedy", partial(with_loop(estimator, Greedy), solver=IdleSolver())
    yield "Control: greedy, growing each new rule", with_loop(estimator, GrowingGreedy)
    yield (
        "Control: a solver that takes the best single exchange",
        partial(seeded, solver=BestSingleExchange()),
    )
    yield "QBoost, the size counting conditions", partial(WithinConditions, estimator)


def compare(title: str, tables: list[Any], estimator: Any, figs: Any, boosting: Any) -> None:
    heading(title, "Model", *map(str, SIZES))
    for name, make in ours(estimator):
        row([name, *(cell(mean_scores(tables, partial(make, size))) for size in SIZES)])
    row(
        [
            "FIGS, the size counting splits",
            *(cell(mean_scores(tables, partial(figs, k))) for k in SIZES),
        ]
    )
    rules = partial(OrthogonalRules, 16, estimator is QBoostClassifier)
    row(["fastogb", "", cell(mean_scores(tables, rules)), ""])
    default = mean_scores(tables, partial(estimator, random_state=0))
    print(f"\nQBoost at its default size: {cell(default)}, with {default[-2]:.0f} rules.")
    print(f"FIGS with 64 splits: {cell(mean_scores(tables, partial(figs, 64)))}.")
    trees = mean_scores(tables, partial(boosting, **FULL_TREES))
    print(f"LightGBM with 200 full trees: {cell(trees)}.")


def counts(path: Path) -> None:
    frame = pd.read_csv(path).query("duration > 0").drop(columns=["rownames", "skadkost"])
    exposure = frame.pop("duration").to_numpy()
    rates, X = frame.pop("antskad").to_numpy() / exposure, pd.get_dummies(frame).to_numpy(float)
    plain, smooth = StandardScaler().fit_transform(X), SplineTransformer().fit_transform(X)
    trees = partial(HistGradientBoostingRegressor, loss="poisson", random_state=0)
    heading("Claims of motorcycle insurance", "Model", "Held-out Poisson deviance")
    for name, model, inputs in (
        ("QBoost, 8 rules", QBoostRegressor(8, "poisson", random_state=0), X),
        ("QBoost, default size", QBoostRegressor(loss="poisson", random_state=0), X),
        ("Poisson GLM", PoissonRegressor(alpha=1e-5, solver="newton-cholesky"), plain),
        ("Poisson GLM on splines", PoissonRegressor(alpha=1e-5, solver="newton-cholesky"), smooth),
        ("Gradient boosting, default", trees(), X),
        ("Gradient boosting, 4 leaves", trees(max_leaf_nodes=4, early_stopping=False), X),
    ):
        predicted = np.empty(len(rates))
        for train, test in KFold(5, shuffle=True, random_state=0).split(X):
            model.fit(inputs[train], rates[train], sample_weight=exposure[train])
            predicted[test] = model.predict(inputs[test])
        size = (
            f" ({model.n_learners_} rules, {model.n_conditions_} conditions)"
            if "QB" in name
            else ""
        )
        row([name + size, f"{mean_poisson_deviance(rates, predicted, sample_weight=exposure):.5f}"])


def digits(folder: Path) -> None:
    X, y, T, t = read_mnist(folder)
    X, T = (images.reshape(-1, 784).astype(np.float32) for images in (X, T))
    model = QBoostClassifier(32, random_state=0).fit(X, y % 2)
    print(f"MNIST, even against odd: {model.score(T, t % 2):.1%} ({model.n_conditions_}).")


def main(data: Path) -> None:
    warnings.simplefilter("ignore")
    tables = read_tables(data / "tabular", TABLES + MORE_TABLES)
    compare("Error / AUC, %", tables, QBoostClassifier, FIGSClassifier, LGBMClassifier)
    digits(data / "mnist")
    tables = read_tables(data / "regression", REGRESSION_TABLES)
    compare("R², %", tables, QBoostRegressor, FIGSRegressor, LGBMRegressor)
    counts(data / "counts" / "dataOhlsson.csv")
