"""Ten public tables, one-hot encoded, and generated ones for runs that have no data."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.datasets import make_classification

# File, target (None: the last column, with no header) and separator.
TABLES = [
    ("sonar.csv", None, ","),
    ("pima-indians-diabetes.csv", None, ","),
    ("german.csv", None, ","),
    ("banknote_authentication.csv", None, ","),
    ("phoneme.csv", None, ","),
    ("adult-train.csv", None, ","),
    ("spambase.data", None, ","),
    ("titanic.csv", "Survived", ","),
    ("bank-additional.csv", "y", ";"),
    ("australian.dat", None, " "),
]
IDENTIFIERS = ["PassengerId", "Name", "Ticket", "Cabin"]
MOST_ROWS = 8000


def read_table(path: Path, target: str | None, separator: str) -> tuple[Any, Any]:
    frame = pd.read_csv(path, sep=separator, header=0 if target else None, skipinitialspace=True)
    frame = frame.drop(columns=IDENTIFIERS, errors="ignore")[:MOST_ROWS]
    labels = frame.pop(target or frame.columns[-1])
    X = pd.get_dummies(frame).astype(float)
    return X.fillna(X.median()).to_numpy(), (labels == labels.max()).to_numpy(int)


def read_tables(folder: Path) -> list[tuple[Any, Any]]:
    return [read_table(folder / name, *layout) for name, *layout in TABLES]


def generated() -> list[tuple[Any, Any]]:
    return [make_classification(300, 12, n_informative=5, random_state=seed) for seed in range(2)]
