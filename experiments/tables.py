"""Public tables, one-hot encoded, and generated ones for runs that have no data."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.datasets import make_classification

# File, target (a name; or with no header a position, or None for the last column) and separator.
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
MORE_TABLES = [
    ("haberman.csv", None, ","),
    ("agaricus-lepiota.data", 0, ","),
    ("compas_two_year_clean.csv", "is_recid", ","),
    ("elec.csv", "class", ","),
    ("online_shoppers_intention.csv", "Revenue", ","),
    ("kr.vs.kp.arff", None, ","),
]
REGRESSION_TABLES = [
    ("concrete.csv", "strength", ","),
    ("abalone.csv", None, ","),
    ("energy.txt", None, r"\s+"),
    ("kin8nm.txt", None, r"\s+"),
    ("mpg.csv", "mpg", ","),
    ("Bikeshare.csv", "bikers", ","),
    ("insurance.csv", "charges", ","),
    ("california-housing.csv", "median_house_value", ","),
]
# Identifiers, and the parts that Bikeshare's target is the sum of.
LEFT_OUT = ["PassengerId", "Name", "Ticket", "Cabin", "name", "casual", "registered"]
MOST_ROWS = 8000


def read_table(path: Path, target: str | int | None, separator: str) -> tuple[Any, Any]:
    """A longer table is cut to a random sample."""
    header = 0 if isinstance(target, str) else None
    lines = [line for line in path.read_text().splitlines() if not line.startswith(("@", "%"))]
    frame = pd.read_csv(
        io.StringIO("\n".join(lines)), sep=separator, header=header, skipinitialspace=True
    )
    frame = frame.drop(columns=LEFT_OUT, errors="ignore")
    if len(frame) > MOST_ROWS:
        frame = frame.sample(MOST_ROWS, random_state=0)
    y = frame.pop(frame.columns[-1] if target is None else target)
    X = pd.get_dummies(frame).astype(float)
    return X.fillna(X.median()).to_numpy(), (y == y.max()).to_numpy(
        int
    ) if y.nunique() == 2 else y.to_numpy(float)


def read_tables(folder: Path, tables: Sequence[Any] = TABLES) -> list[tuple[Any, Any]]:
    return [read_table(folder / name, *layout) for name, *layout in tables]


def generated() -> list[tuple[Any, Any]]:
    return [make_classification(300, 12, n_informative=5, random_state=seed) for seed in range(2)]
