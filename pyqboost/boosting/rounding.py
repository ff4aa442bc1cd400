"""Turns real weights into integer points."""

from collections.abc import Sequence

import numpy as np

from pyqboost._types import Floats, Integers, States
from pyqboost.boosting.ensemble import Solve
from pyqboost.problems import QuboBatch


def point_sizes(weights: Floats, bits: int) -> Floats:
    """For each output, the weight of a point that gives its largest weight the most points."""
    return np.abs(weights).max(axis=1, keepdims=True, initial=1e-300) / (2**bits - 1)


def nearest_points(weights: Floats, bits: int) -> tuple[Integers, Floats]:
    """Outputs by one model by learners, and the weight of each output's point."""
    sizes = point_sizes(weights, bits)
    return np.rint(weights / sizes).astype(np.int32)[:, None], sizes


def joint_points(
    hessians: Floats,
    targets: Floats,
    weights: Floats,
    signs: States,
    bits: int,
    stretches: Sequence[float],
    window: int,
    solve: Solve,
) -> Integers:
    """Outputs by stretches by learners. QUBOs decide jointly which weights round up.

    The loss is ``w @ hessian @ w / 2 - target @ w``, and each bit adds one to a weight's floor.
    """
    most, count = 2**bits - 1, weights.shape[1]
    sizes = (point_sizes(weights, bits) * stretches)[:, :, None]
    low, high = np.where(signs > 0, 0, -most), np.where(signs < 0, 0, most)
    points = (weights[:, None] / sizes).clip(low, high)
    for first in range(0, count, window):
        block = slice(first, first + window)
        floors = np.minimum(np.floor(points[..., block]), high[block] - 1)
        nearest = points[..., block] - floors > 0.5
        points[..., block] = floors
        slopes = ((sizes * points)[:, :, None] * hessians[:, None, block]).sum(axis=-1)
        linear = sizes * (slopes - targets[:, None, block])
        matrices = sizes[..., None] ** 2 / 2 * hessians[:, None, block, block]
        flat = (own.reshape(-1, *own.shape[2:]) for own in (matrices, linear, nearest))
        points[..., block] += solve(QuboBatch(*flat)).reshape(floors.shape) > 0
    return points.astype(np.int32)
