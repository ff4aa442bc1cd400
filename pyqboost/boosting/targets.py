"""Labels and row weights, checked and numbered."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyqboost._types import Array, Floats, Integers

MAX_CLASSES = 1000
_MOST_FRACTIONAL_CLASSES = 10
_MOST_REPEATS = 1000


class Targets(NamedTuple):
    classes: Array
    labels: Integers  # each row's place in `classes`
    weights: Floats  # in rows: the ridge and the penalties count against these


def number_labels(y: Any) -> tuple[Array, Integers]:
    if y is None:
        raise ValueError("QBoostClassifier requires y to be passed, but the target y is None")
    if isinstance(y, list | tuple) and pd.isna(np.array(y, dtype=object)).any():
        y = np.array(y, dtype=object)  # NumPy would spell a NaN among strings as "nan"
    # Making Python's strings from a column of Arrow's takes longer than numbering them.
    values = y.array if isinstance(y, pd.Series) and y.dtype == "string" else np.asarray(y)
    if values.ndim != 1 or values.dtype.kind == "c":
        from sklearn.utils.validation import column_or_1d

        values = column_or_1d(values, warn=True)
    labels, classes = pd.factorize(values, sort=True)
    if (labels < 0).any():
        rows = np.flatnonzero(labels < 0)
        raise ValueError(
            f"the target y is missing (NaN) in {len(rows)} rows, first in row {rows[0]}"
        )
    if classes.dtype.kind == "f":
        if np.isinf(classes).any():
            raise ValueError("the target y contains infinity")
        if len(classes) > _MOST_FRACTIONAL_CLASSES and (classes % 1).any():
            raise ValueError("Unknown label type: continuous. The target y must hold classes")
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"the target has {len(classes)} classes; the limit is {MAX_CLASSES}")
    return np.asarray(classes, np.asarray(values[:0]).dtype), labels.astype(np.int16)


def in_rows(weights: Any) -> Any:
    """Weights that are small multiples of the least are repeat counts. Others average one row.

    They may be a Dask array.
    """
    least, most = float(np.where(weights != 0, weights, np.inf).min()), float(weights.max())
    if not (least > 0 and np.isfinite(most)):
        raise ValueError("sample_weight must be finite and not negative")
    if not most:
        raise ValueError("every sample weight is zero")
    if most <= _MOST_REPEATS * least:
        counts = (weights / least).round()
        if np.allclose(weights / least, counts, rtol=1e-9):
            return counts
    return weights / most / float((weights / most).sum() / (weights > 0).sum())


def class_factors(classes: Array, totals: Floats, class_weight: Any) -> Floats:
    """What multiplies the weights of each class, whose sums are `totals`. The whole is kept."""
    factors: Floats = np.ones(len(classes))
    if class_weight is not None:
        from sklearn.utils.class_weight import compute_class_weight

        factors = compute_class_weight(
            class_weight, classes=classes, y=classes, sample_weight=totals + 1e-300 * totals.sum()
        )
        if not (np.isfinite(factors) & (factors >= 0)).all():
            raise ValueError("class weights must be finite and not negative")
        factors = factors * (totals > 0) * (totals.sum() / max(totals @ factors, 1e-200))
    weighed = classes[totals * factors > 0]
    if len(weighed) < 2:
        where = "in y" if len(classes) < 2 else "with any weight"
        raise ValueError(f"there is only one class {where}, {weighed.tolist()}; two are needed")
    return factors


def read_targets(X: Any, y: Any, sample_weight: Any, class_weight: Any) -> Targets:
    classes, labels = number_labels(y)
    if len(labels) != X.shape[0]:
        raise ValueError(f"X has {X.shape[0]} rows but y has {len(labels)}")
    weights: Floats = np.ones(len(labels))
    if sample_weight is not None:
        given = np.asarray(sample_weight, dtype=np.float64)
        if given.shape not in ((), labels.shape):
            raise ValueError(f"sample_weight has shape {given.shape}, not {labels.shape}")
        weights = in_rows(weights * given)
    factors = class_factors(classes, 1.0 * np.bincount(labels, weights), class_weight)
    return Targets(classes, labels, weights if class_weight is None else weights * factors[labels])


def positive_place(classes: Array, pos_label: Any) -> int:
    """Which of two classes the scorecard speaks of."""
    if pos_label is None:
        return 1
    if len(classes) != 2 or pos_label not in classes.tolist():
        raise ValueError(
            f"the positive class must be one of two, but it is {pos_label!r} and the classes are "
            f"{classes.tolist()[:20]}"
        )
    return int(classes.tolist().index(pos_label))
