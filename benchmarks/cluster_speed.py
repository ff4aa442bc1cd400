"""Training from Parquet on two local workers, beside LightGBM's Dask estimator."""

import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client
from harness import duration, heading, memory, row
from lightgbm import DaskLGBMClassifier

from pyqboost.distributed import DaskQBoostClassifier

PARTITIONS, ROWS_A_PARTITION, COLUMNS = 80, 250_000, 50


def partition(number: int) -> pd.DataFrame:
    """Twenty columns matter, through slopes and bends of falling strength."""
    random = np.random.default_rng(number)
    X = random.standard_normal((ROWS_A_PARTITION, COLUMNS), dtype=np.float32)
    odds = np.hstack([X[:, :10], np.abs(X[:, 10:20]) - 0.8]) @ np.tile(
        1.5 * 0.75 ** np.arange(10), 2
    )
    return pd.DataFrame(X).add_prefix("x").assign(y=(odds > random.logistic(size=len(X))) * 1)


def trained(model: Any, folder: str, cap: str, test: pd.DataFrame) -> tuple[float, float, float]:
    """Seconds, accuracy, and the larger worker's peak in GB."""
    with Client(
        n_workers=2, threads_per_worker=1, memory_limit=cap, dashboard_address=None
    ) as client:
        start = time.perf_counter()
        frame = dd.read_parquet(folder)
        # Without this, LightGBM finds fewer partitions in y than in X.
        with dask.config.set({"optimization.tune.active": False}):
            model.fit(frame.drop(columns="y"), frame.y)
        seconds = time.perf_counter() - start
        peaks = client.run(memory)
    accuracy = model.to_local().score(test.drop(columns="y"), test.y)
    return seconds, 100 * accuracy, max(peaks.values()) / 1e9


def main(data: Path) -> None:
    stumps = {"num_leaves": 2, "learning_rate": 1.0, "max_delta_step": 2, "verbose": -1}
    lightgbm = {"max_bin": 63, "force_col_wise": True, **stumps}
    additive = partial(DaskQBoostClassifier, max_conditions=1, random_state=0)
    runs = {
        "QBoost, 32 learners": (additive(32), "2GB"),
        "QBoost, default size": (additive(), "2GB"),
        "LightGBM, 32 stumps": (DaskLGBMClassifier(n_estimators=32, **lightgbm), "10GB"),
        "LightGBM, 40 stumps": (DaskLGBMClassifier(n_estimators=40, **lightgbm), "10GB"),
    }
    with tempfile.TemporaryDirectory() as folder:
        for number in range(PARTITIONS):
            partition(number).to_parquet(f"{folder}/{number:03}.parquet", use_dictionary=False)
        test = partition(PARTITIONS)
        title = f"{PARTITIONS * ROWS_A_PARTITION:,} rows by {COLUMNS} columns, two workers"
        heading(title, "Model", "A worker's cap", "Its peak", "Time", "Accuracy, %")
        for name, (model, cap) in runs.items():
            seconds, accuracy, peak = trained(model, folder, cap, test)
            row([name, cap, f"{peak:.1f} GB", duration(seconds), f"{accuracy:.2f}"])
