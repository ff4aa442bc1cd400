"""Time to fit and to predict, beside LightGBM's and AdaBoost's stumps."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from classifier_size import lightgbm_stumps
from digits import read_mnist
from harness import duration, extra_memory, fastest, heading, ratio, row
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier

from pyqboost import QBoostClassifier

additive = partial(QBoostClassifier, max_conditions=1, random_state=0)


def generated(rows: int, columns: int) -> tuple[Any, ...]:
    X, y = make_classification(rows + 10_000, columns, n_informative=10, random_state=0)
    X = X.astype(np.float32)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def workloads(data: Path) -> Iterator[tuple[str, int, tuple[Any, ...]]]:
    X, y, T, t = read_mnist(data / "mnist")
    X, T = (images.reshape(-1, 784).astype(np.float32) for images in (X, T))
    yield "MNIST, even against odd", 32, (X, y % 2, T, t % 2)
    yield (
        "The same, as a sparse matrix",
        32,
        (sparse.csr_matrix(X), y % 2, sparse.csr_matrix(T), t % 2),
    )
    yield "MNIST, ten classes (LightGBM: 32 a class)", 32, (X, y, T, t)
    yield "1,000 × 20", 16, generated(1000, 20)
    yield "2,000 × 5,000", 32, generated(2000, 5000)
    for rows in (100_000, 1_000_000):
        yield f"{rows:,} × 100", 32, generated(rows, 100)
    adult = pd.read_csv(data / "tabular" / "adult-train.csv", header=None).add_prefix("x")
    labels = adult.pop("x14")
    adult = adult.astype(dict.fromkeys(adult.select_dtypes(exclude="number"), "category"))
    yield (
        "Adult, with categories",
        32,
        (adult[:26000], labels[:26000], adult[26000:], labels[26000:]),
    )


def peak_memory() -> None:
    X, y, *_ = generated(1_000_000, 100)
    heading("Memory on top of a million rows by 100 float32 columns", "Fit", "Share of the input")
    for title, cap in (("32 learners", 32), ("default size", None)):
        row([title, f"{extra_memory(partial(QBoostClassifier(cap).fit, X, y)) / X.nbytes:.2f}"])


def main(data: Path) -> None:
    peak_memory()
    heading(
        "Fitting and predicting, one thread",
        *("Data", "Learners", "Fit", "LightGBM", "Ratio", "Second thread"),
        *("Predict", "LightGBM", "Ratio", "Accuracy, %", "LightGBM"),
    )
    for title, size, (X, y, T, t) in workloads(data):
        ours, peer = additive(size), lightgbm_stumps(size, 0.7)
        threaded = fastest(partial(additive(size, n_jobs=2).fit, X, y))[0]
        fits = [fastest(partial(model.fit, X, y))[0] for model in (ours, peer)]
        uses = [fastest(partial(model.predict_proba, X), 0.5)[0] for model in (ours, peer)]
        row(
            [
                *(title, size, *map(duration, fits), ratio(fits[1] / fits[0])),
                *(ratio(fits[0] / threaded), *map(duration, uses), ratio(uses[1] / uses[0])),
                *(f"{100 * model.score(T, t):.1f}" for model in (ours, peer)),
            ]
        )
    heading("1,000 × 20, beside AdaBoost's 64 stumps", "QBoost", "Fit", "AdaBoost", "Ratio")
    X, y, *_ = generated(1000, 20)
    slow = fastest(partial(AdaBoostClassifier(n_estimators=64).fit, X, y))[0]
    for title, cap in (("16 learners", 16), ("default size", None)):
        fast = fastest(partial(additive(cap).fit, X, y))[0]
        row([title, duration(fast), duration(slow), ratio(slow / fast)])
