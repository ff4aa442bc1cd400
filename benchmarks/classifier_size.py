"""Additive models on ten public tables: one-hot encoded, three stratified 70/30 splits each."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import heading, row
from imodels import FastRiskScoreClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from tables import read_tables

from pyqboost import QBoostClassifier

RATES = (0.5, 0.7, 1.0)


def lightgbm_stumps(count: int, rate: float, threads: int = 1) -> LGBMClassifier:
    return LGBMClassifier(
        n_estimators=count,
        num_leaves=2,
        learning_rate=rate,
        max_delta_step=2,
        force_col_wise=True,
        n_jobs=threads,
        verbose=-1,
    )


def contenders() -> Iterator[tuple[str, Any]]:
    additive = partial(QBoostClassifier, max_conditions=1, random_state=0)
    for size in (8, 16, 32):
        yield f"QBoost, {size}", additive(size)
    yield "QBoost, default size", additive()
    for bits in (1, 2):
        yield f"QBoost, 16 of {bits} bit", additive(16, weight_bits=bits)
    yield "QBoost, the paper's algorithm", QBoostClassifier(algorithm="paper", random_state=0)
    for size in (16, 64):
        yield f"AdaBoost, {size}", AdaBoostClassifier(n_estimators=size, random_state=0)
    for size in (16, 32):
        for rate in RATES:
            yield f"LightGBM stumps, {size} at rate {rate}", lightgbm_stumps(size, rate)
    for cuts in (9, 99):
        peer = FastRiskScoreClassifier(k=16, n_thresholds=cuts)
        yield f"FastRiskScore, 16 from {cuts} thresholds", peer


def distinct_tests(model: Any) -> float:
    if isinstance(model, QBoostClassifier):
        return model.n_learners_
    if isinstance(model, AdaBoostClassifier):
        return len(
            {(stump.tree_.feature[0], stump.tree_.threshold[0]) for stump in model.estimators_}
        )
    if isinstance(model, LGBMClassifier):
        splits = model.booster_.trees_to_dataframe().dropna(subset="threshold")
        return len(splits.drop_duplicates(["split_feature", "threshold"]))
    return len(model.points_)


def main(data: Path) -> None:
    warnings.simplefilter("ignore")
    results = defaultdict(list)
    for X, y in read_tables(data / "tabular"):
        for seed in range(3):
            train, test, known, truth = train_test_split(
                X, y, test_size=0.3, random_state=seed, stratify=y
            )
            for title, model in contenders():
                chances = model.fit(train, known).predict_proba(test)[:, 1]
                error = np.mean((chances > 0.5) != truth)
                scores = distinct_tests(model), 100 * error, 100 * roc_auc_score(truth, chances)
                results[title].append(scores)
    heading("Accuracy by size", "Model", "Distinct tests", "Test error, %", "AUC, %")
    for title, scores in results.items():
        size, error, auc = np.mean(scores, axis=0)
        row([title, f"{size:.1f}", f"{error:.2f}", f"{auc:.2f}"])
