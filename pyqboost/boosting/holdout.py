"""An honest score: all of training is repeated without the rows that are scored."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyqboost._types import Array, Floats, Integers
from pyqboost.boosting.folds import FOLDS, stratified_folds
from pyqboost.scorecards.evaluation import Evaluation, evaluate, label_indices
from pyqboost.scorecards.saved import SavedModel
from pyqboost.tables.frames import as_frame

_FEWEST_ROWS = 10
# Fewer folds are run once they would hold out this many rows beyond the commonest class.
_ENOUGH_ROWS = 1000
_SAMPLED_ROWS = 2000
# Rows are copies if they have this many kinds, and fewer than this many would be equal by chance.
_FEWEST_KINDS, _CHANCE_COPIES = 50, 0.05


def _equal_rows(X: pd.DataFrame) -> Integers:
    """The index of the first row that equals each."""
    rows, hashes = np.arange(len(X)), np.zeros(len(X), dtype=np.uint64)
    for count, (_, column) in enumerate(X.items(), 1):
        own = pd.util.hash_pandas_object(column.iloc[rows], index=False).to_numpy()
        hashes = hashes * np.uint64(1_000_003) + own
        if count.bit_count() == 1:
            repeated = pd.Series(hashes).duplicated(keep=False).to_numpy()
            rows, hashes = rows[repeated], hashes[repeated]
            if not len(rows):
                break
    firsts = np.arange(len(X))
    _, earliest, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    firsts[rows] = rows[earliest][kinds]
    return firsts


def originals(X: pd.DataFrame) -> Integers:
    """For each row, the row that it is a copy of, or else itself.

    Where columns have few values, rows are equal by chance, and new rows would be too.
    """
    firsts = _equal_rows(X)
    kinds = np.count_nonzero(firsts == np.arange(len(X)))
    if _FEWEST_KINDS <= kinds < len(X):
        sample = X.iloc[:: -(-len(X) // _SAMPLED_ROWS)]
        shares = (own.value_counts(normalize=True, dropna=False) for _, own in sample.items())
        if kinds * np.prod([own @ own for own in shares]) < _CHANCE_COPIES:
            return firsts
    return np.arange(len(X))


def held_out(
    model: SavedModel,
    train: Callable[[pd.DataFrame, Array, Floats | None], SavedModel],
    X: pd.DataFrame,
    y: Array,
    weights: Floats | None,
    seed: int,
) -> Evaluation | None:
    """Copies of a row are held out together. None if there are too few rows."""
    card = model.card()
    if card.classes:
        strata = label_indices(y, card.classes)
    else:
        strata = (y > 0).astype(np.intp) * (card.scorecard.link == "log")
    counts, firsts = np.bincount(strata), originals(X)
    folds = stratified_folds(np.where(firsts == np.arange(len(y)), strata, -1), seed)[firsts]
    # A class must keep a row to train on.
    for stratum in np.flatnonzero(counts < len(y) // 2 + 1):
        if len(np.unique(folds[strata == stratum])) == 1:
            folds[np.isin(firsts, firsts[strata == stratum])] = -1
    telling = len(y) - counts.max() or len(y)
    tested = [folds == k for k in range(min(FOLDS, -(-_ENOUGH_ROWS * FOLDS // telling)))]
    if len(y) < _FEWEST_ROWS or not (tested := [own for own in tested if own.any()]):
        return None

    def part(values: Any, rows: Any) -> Any:
        return None if values is None else values[rows]

    tests = [(train(X[~own], y[~own], part(weights, ~own)), as_frame(X[own])) for own in tested]

    def predict(size: int | None) -> Floats:
        return np.concatenate([own.card(size).predictions(rows, False) for own, rows in tests])

    least = max(min(own.every_size, default=0) for own, _ in tests)
    sizes = [size for size in model.every_size if size >= least]
    rows = np.concatenate(list(map(np.flatnonzero, tested)))
    source = "rows scored by models trained without them"
    source += " or their copies" * bool((firsts != np.arange(len(y))).any())
    return evaluate(card, y[rows], part(weights, rows), predict, sizes, source)
