"""The three families of rectangles, which are drawn from and never listed."""

from dataclasses import dataclass
from math import prod

import numpy as np

from pyqboost import _core
from pyqboost._types import Array, Integers
from pyqboost.detection.cascade import PLACE, STEP, VOTES, WEIGHTS, Window

# One channel's sum; cells of two channels in turn, against each other; every channel of every
# cell, with fitted weights.
SUM, CONTRAST, DISCRIMINANT = FAMILIES = range(3)

# Each grid's rows and columns of cells, and their weights in a contrast.
_GRIDS = np.array([[1, 1], [1, 2], [2, 1], [1, 3], [3, 1], [2, 2], [1, 4]])
_CONTRASTS = np.array(
    [
        [1, 0, 0, 0],
        [1, -1, 0, 0],
        [1, -1, 0, 0],
        [1, -2, 1, 0],
        [1, -2, 1, 0],
        [1, -1, -1, 1],
        [1, -1, 1, -1],
    ]
)


@dataclass(frozen=True)
class Shapes:
    """A shape is a rectangle before it is fitted. Weights of zero ask for a discriminant."""

    window: Window
    random: np.random.Generator

    @property
    def _room(self) -> Integers:
        return np.array([self.window.rows, self.window.columns])

    def _grids(self, family: int) -> Array:
        grids = np.flatnonzero((self._room >= _GRIDS).all(axis=1))
        return grids[:1] if family == SUM else grids[1:] if family == CONTRAST else grids

    def count(self, family: int) -> int:
        places = sum(
            prod(
                sum(range(room - cells + 1, 0, -cells))
                for room, cells in zip(self._room, grid, strict=True)
            )
            for grid in _GRIDS[self._grids(family)]
        )
        return int(places) * (_core.CHANNELS, _core.CHANNELS**2, 1)[family]

    def draw(self, family: int, count: int) -> Integers:
        """Small cells are the likeliest, as they are in the family itself."""
        random, grids = self.random, self.random.choice(self._grids(family), count)
        cells = _GRIDS[grids]
        sizes = 1 + (random.random((count, 2)) ** 1.5 * (self._room // cells)).astype(int)
        shapes = np.zeros((count, VOTES.stop), dtype=np.int32)
        shapes[:, PLACE] = np.hstack(
            [random.integers(self._room - sizes * cells + 1), sizes, cells]
        )
        shapes[:, STEP] = 1
        if family != DISCRIMINANT:
            first, second = random.integers(_core.CHANNELS, size=(2, count, 1))
            second = np.where(random.random((count, 1)) < 0.5, first, second)
            channels = np.where(_CONTRASTS[grids] > 0, first, second)
            places = np.arange(_core.MAX_CELLS) * _core.CHANNELS + channels
            np.put_along_axis(shapes[:, WEIGHTS], places, _CONTRASTS[grids], axis=1)
        return shapes

    def unfitted(self, rectangles: Integers) -> Integers:
        shapes = rectangles.copy()
        shapes[np.abs(shapes[:, WEIGHTS]).max(axis=1) > 2, WEIGHTS] = 0
        return shapes

    def nudged(self, rectangles: Integers) -> Integers:
        """Each one moved or resized by a tile or so."""
        shapes, random = self.unfitted(rectangles), self.random
        corners, sizes, cells = np.split(shapes[:, PLACE], 3, axis=1)
        growth, moves = random.choice([-1, 0, 0, 0, 1], (2, len(shapes), 2))
        sizes[:] = (sizes + growth).clip(1, self._room // cells)
        corners += moves - growth * random.integers(cells + 1)
        corners[:] = corners.clip(0, self._room - sizes * cells)
        return shapes
