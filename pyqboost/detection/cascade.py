"""A trained cascade as plain data, and the scan that applies it."""

from collections.abc import Callable
from functools import cached_property
from math import ceil, floor, log2
from typing import Annotated, Any

import msgspec
import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_real
from pyqboost._types import Floats, Integers
from pyqboost.detection.images import as_grey

MAX_STAGES = 24

# The parts of a rectangle's row of integers, which qb_rectangle describes.
PLACE = slice(0, 6)
WEIGHTS = slice(6, 6 + _core.MAX_CELLS * _core.CHANNELS)
LOW, STEP = WEIGHTS.stop, WEIGHTS.stop + 1
VOTES = slice(STEP + 1, STEP + 1 + _core.BINS)

LEVELS_AN_OCTAVE = 6
MIN_SCALE, DEFAULT_MIN_SCALE = 0.1, 0.8
# How far a window may hang over the image's edge, as a share of its size.
OVERHANG = 0.25
_OVERLAP = 0.4

View = tuple[float, float, float, int, int, int]
Small = Annotated[int, msgspec.Meta(ge=1, le=_core.MAX_TILES)]
Whole = Annotated[int, msgspec.Meta(ge=-(2**30), le=2**30)]
Record = Annotated[list[Whole], msgspec.Meta(min_length=VOTES.stop, max_length=VOTES.stop)]


class Window(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """So many square tiles, each `tile` pixels wide."""

    rows: Small
    columns: Small
    tile: Annotated[int, msgspec.Meta(ge=2, le=8)]

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows * self.tile, self.columns * self.tile

    def at(self, top: float, left: float, scale: float) -> View:
        return top, left, scale, self.tile, self.rows, self.columns

    def over(self, shape: tuple[int, ...], scale: float) -> View:
        """The tiles of a whole image, and of the margin that windows may hang into."""
        step = scale * self.tile
        down, across = int(OVERHANG * self.rows), int(OVERHANG * self.columns)
        rows, columns = round(shape[0] / step) + 2 * down, round(shape[1] / step) + 2 * across
        return -down * step, -across * step, scale, self.tile, max(rows, 1), max(columns, 1)


class Stage(msgspec.Struct, forbid_unknown_fields=True):
    """The two rates were measured on held-out positives, and on the stage's own negatives."""

    threshold: Whole
    scale: Annotated[float, msgspec.Meta(ge=0, le=1e12)]
    offset: float
    detection_rate: float
    false_positive_rate: float
    rectangles: list[Record]


def pyramid(low: float, high: float) -> list[float]:
    """Scales on a fixed ladder through 1, from the rung nearest `low` to the one nearest `high`."""
    rungs = range(
        ceil(LEVELS_AN_OCTAVE * log2(low) - 0.5), floor(LEVELS_AN_OCTAVE * log2(high) + 0.5) + 1
    )
    return sorted({min(max(2 ** (rung / LEVELS_AN_OCTAVE), low), high) for rung in rungs})


class Cascade(msgspec.Struct, dict=True, forbid_unknown_fields=True):
    """A window's score is the sum over the stages of ``scale * (total - threshold) - offset``."""

    window: Window
    stages: Annotated[list[Stage], msgspec.Meta(max_length=MAX_STAGES)]

    def __post_init__(self) -> None:
        self.scan(np.zeros((1, 1), dtype=np.float32), [])  # The library checks every rectangle.

    @cached_property
    def rectangles(self) -> Integers:
        rows = [record for stage in self.stages for record in stage.rectangles]
        return np.array(rows, dtype=np.int32).reshape(-1, VOTES.stop)

    def scan(
        self,
        grey: Floats,
        scales: list[float],
        threshold: float = -np.inf,
        overlap: float = 1,
        threads: int = 1,
    ) -> Floats:
        offset = sum(stage.offset for stage in self.stages)
        boxes = _core.detect(
            (self.window.rows, self.window.columns),
            [(len(stage.rectangles), stage.threshold, stage.scale) for stage in self.stages],
            self.rectangles,
            grey,
            [self.window.over(grey.shape, scale) for scale in scales],
            threshold + offset,
            overlap,
            threads,
        )
        boxes[:, 4] -= offset
        return boxes

    def searching(
        self,
        min_scale: float | None,
        max_scale: float | None,
        threshold: float | None,
        threads: int,
    ) -> Callable[[Any], Floats]:
        """Check the arguments of `CascadeDetector.detect`, and give the search of an image."""
        high = np.inf if max_scale is None else check_real("max_scale", max_scale, MIN_SCALE)
        low = (
            min(DEFAULT_MIN_SCALE, high)
            if min_scale is None
            else check_real("min_scale", min_scale, MIN_SCALE)
        )
        if low > high:
            raise ValueError(f"min_scale, {low:g}, is above max_scale, {high:g}")
        least = 0.0 if threshold is None else check_real("threshold", threshold, -np.inf)

        def search(image: Any) -> Floats:
            grey = as_grey(image)
            fitting = min(np.divide(grey.shape, self.window.shape))
            if fitting < (min(1, high) if min_scale is None else low):
                return np.zeros((0, 5))
            scales = pyramid(low, min(high, fitting * 2 ** (1 / LEVELS_AN_OCTAVE)))
            return self.scan(grey, scales, least, _OVERLAP, threads)

        return search

    def describe(self) -> str:
        height, width = self.window.shape
        lines = [
            f"{len(self.rectangles)} learners in {len(self.stages)} stages, "
            f"on a window {height} high and {width} wide",
            "",
            "stage  learners  held-out positives passed  negatives passed",
        ]
        for number, stage in enumerate(self.stages, 1):
            rates = f"{stage.detection_rate:25.1%}  {stage.false_positive_rate:16.1%}"
            lines.append(f"{number:5}  {len(stage.rectangles):8}  {rates}")
        return "\n".join(lines)
