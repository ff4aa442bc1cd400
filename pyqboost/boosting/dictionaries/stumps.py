"""Ranks stumps by their weighted error, as the paper's algorithm does."""

import numpy as np

from pyqboost._types import Integers
from pyqboost.boosting.dictionaries.conditions import Conditions, Slot


def ranked_stumps(
    conditions: Conditions, histogram: Integers, directions: Integers, count: int
) -> list[Slot]:
    """Every threshold and every single category competes, with either sign.

    `histogram` sums (weight * label, weight) by bin.
    """
    signed, weights = histogram.T
    starts = conditions.binning.starts
    columns = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    codes, last = np.arange(len(signed)) - starts[columns], starts[1:][columns] - 1
    running = np.append(0, np.cumsum(signed))
    total = running[starts[1]]

    # Bin b stands for "code b or above", or for "code b" if that is a category or missing.
    single = np.isin(columns, conditions.binning.schema.categorical) | (
        last == np.arange(len(last))
    )
    upper = running[last] - running[:-1]
    # The missing rows of a threshold take whichever vote suits them.
    forward = np.where(single, 2 * signed - total, 2 * upper - total + signed[last])
    margins = np.abs(forward) + np.where(single, 0, np.abs(signed[last]))
    margins[(codes == 0) | (single & (weights == 0))] = -1
    margins[~single & (directions[columns] == np.where(forward < 0, 1, -1))] = -1

    stumps = []
    for b in np.argsort(-margins, kind="stable")[:count].tolist():
        own, missing = 1 << int(codes[b]), 1 << int(codes[last[b]])
        if not single[b]:
            own = (
                missing - own + missing * bool(signed[last[b]] * (1 if forward[b] >= 0 else -1) > 0)
            )
        slot = Slot(int(columns[b]), own)
        stumps += [slot if forward[b] >= 0 else conditions.opposite(slot)] * bool(margins[b] > 0)
    return stumps
