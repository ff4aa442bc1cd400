"""A small table with every awkward thing in it: gaps, markup, quotes and an identifier."""

import numpy as np
import pandas as pd

AGE, TOWN, SPEND = 'age "*/ \\', "<b>town</b>; ??/", "points"
TOWNS = ["L'Haÿ", '"); DROP TABLE data; --', "<script>alert(1)</script>", "=1+1", "a\nb", "50%"]


def customers(rows=1200, seed=0, classes=2):
    random = np.random.default_rng(seed)
    age, spend = random.integers(18, 90, rows), random.lognormal(3, 1, rows).round(2)
    town = random.integers(len(TOWNS) + 1, size=rows)
    gaps = random.random(rows) < 0.1
    odds = np.where(gaps, 2, (age - 50) / 15) + np.sin(2 * np.log(spend)) + 1.5 * (town % 3 - 1)
    X = pd.DataFrame(
        {
            AGE: np.where(gaps, np.nan, age),
            TOWN: np.array([*TOWNS, None])[town],
            SPEND: spend,
            "visits": random.poisson(3, rows),
        }
    )
    cuts = [0] if classes == 2 else [-1.5, 1.5]
    labels = np.array(["stay", "<i>it's gone", "unsure"])
    return X, labels[np.searchsorted(cuts, odds + random.logistic(size=rows))]
