"""What each heuristic is worth: the accuracy tables again, with one turned off at a time."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from harness import heading, row
from rule_accuracy import splits
from sklearn.metrics import log_loss, r2_score
from tables import MORE_TABLES, REGRESSION_TABLES, TABLES, read_tables

from pyqboost import QBoostClassifier, QBoostRegressor
from pyqboost.boosting.tuning import TUNINGS

TURNED_OFF = {
    "Nothing": {},
    "The ridge": {"ridge_rows": 1},
    "The penalty on a rule": {"rule_penalty": 0},
    "The penalty on a condition": {"condition_penalty": 0},
    "The penalty on a fine threshold": {"fine_penalty": 0},
    "Refitting the last scale": {"scale_rounds": 0},
    "Extensions": {"extensions": -(10**6)},
    "Exchanges": {"qubos": 0},
    "Rounds at the last budget": {"last_rounds": 0},
}


def mean_score(tables: list, make: partial) -> float:
    """Test log loss times 100, or R² in percent."""

    def score(train: np.ndarray, test: np.ndarray, known: np.ndarray, truth: np.ndarray) -> float:
        model = make().fit(train, known)
        if truth.dtype.kind == "f":
            return r2_score(truth, model.predict(test))
        return log_loss(truth, model.predict_proba(test))

    return 100 * np.mean([np.mean([score(*split) for split in splits(*own)]) for own in tables])


def main(data: Path) -> None:
    kinds = (
        (read_tables(data / "tabular", TABLES + MORE_TABLES), QBoostClassifier),
        (read_tables(data / "regression", REGRESSION_TABLES), QBoostRegressor),
    )
    columns = "Log loss × 100, 8 rules", "Default size", "R², 8 rules", "Default size"
    heading("Each heuristic turned off", "Turned off", *columns)
    for name, changes in TURNED_OFF.items():
        with patch.dict(TUNINGS, {loss: replace(own, **changes) for loss, own in TUNINGS.items()}):
            makers = [
                (own, partial(kind, k, random_state=0)) for own, kind in kinds for k in (8, None)
            ]
            row([name, *(f"{mean_score(*own):.1f}" for own in makers)])
