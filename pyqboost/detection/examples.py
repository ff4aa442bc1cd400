"""Training windows: jittered positives, and negatives that the cascade so far accepts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._types import Array, Floats, Integers
from pyqboost.detection.cascade import LEVELS_AN_OCTAVE, OVERHANG, Cascade, Window
from pyqboost.detection.images import resized

POSITIVES, NEGATIVES = 4400, 4000

# A scan misses an object by up to half a tile and half a level, and labels are not exact either.
_SHIFT, _ZOOM = 0.7, 0.7 / LEVELS_AN_OCTAVE
_SHARE_CUT = _SHARE_OCCLUDED = 0.2
# The range of changes in contrast, in octaves.
_GAINS = -1.0, 0.3
# A scene has one of these shares of positives.
_POSITIVE_SHARES = 0, 0, 0.3
_SCENE_TILES = 80, 160
_SCENES, _FROM_A_SCENE = 1500, 40
# A window that overlaps a positive by less than this, over their union, is badly aligned.
_MISALIGNED = 0.35


def intersections_over_unions(first: Floats, second: Floats) -> Floats:
    """For each pair of boxes, given as rows that start with top, left, height and width."""
    a, b = first[:, None, :4], second[None, :, :4]
    lengths = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(
        a[..., :2], b[..., :2]
    )
    shared = lengths.clip(0).prod(axis=2)
    return shared / (a[..., 2:].prod(axis=2) + b[..., 2:].prod(axis=2) - shared)


@dataclass(frozen=True)
class Examples:
    """Positives have the window's shape. Negatives are at least that large."""

    window: Window
    positives: Sequence[Floats]
    negatives: Sequence[Floats]
    mirror: bool

    def _positive(self, index: Any, random: np.random.Generator) -> Floats:
        return self.positives[index][:, :: -1 if self.mirror and random.random() < 0.5 else 1]

    def _occlude(self, image: Floats, random: np.random.Generator) -> None:
        """Put a strip of scenery in front of the object."""
        width = 1 + int(random.uniform(0.05, 0.25) * image.shape[1])
        left, top = (
            random.integers(image.shape[1] - width + 1),
            random.integers(image.shape[0] // 2),
        )
        strip = image[top:, left : left + width]
        strip[:] = self._negative(image.shape, random)[top:, :width]

    def jittered(self, random: np.random.Generator) -> tuple[Array, Integers]:
        """Windows, and the positive that each came from. Some are cut as an image's edge cuts."""
        sources = np.resize(
            random.permutation(len(self.positives)),
            max(POSITIVES, min(len(self.positives), 4 * POSITIVES)),
        )
        shape, margin = np.array(self.window.shape), 4 * self.window.tile
        down, across = (np.pad(np.arange(size), margin, "symmetric") for size in shape)
        windows = []
        for source in sources:
            image = self._positive(source, random)[down][:, across]
            if random.random() < _SHARE_OCCLUDED:
                self._occlude(image[margin:-margin, margin:-margin], random)
            image *= 2 ** random.uniform(*_GAINS)
            scale = 2 ** random.uniform(-_ZOOM, _ZOOM)
            corner = (
                margin
                + shape * (1 - scale) / 2
                + self.window.tile * random.uniform(-_SHIFT, _SHIFT, 2)
            )
            if random.random() < _SHARE_CUT:
                axis = int(random.random() < shape[1] / shape.sum())
                cut = margin + int(random.uniform(0, OVERHANG) * shape[axis])
                kept = slice(cut, None) if random.random() < 0.5 else slice(0, -cut)
                image = image[:, kept] if axis else image[kept]
                corner[axis] -= kept.start
            windows.append(_core.channels(image, self.window.at(corner[0], corner[1], scale)))
        return np.array(windows), sources

    def _negative(self, room: tuple[int, ...], random: np.random.Generator) -> Floats:
        """Flipped, and if it is larger than the room, a part of it at any zoom that fits."""
        image = self.negatives[int(random.integers(len(self.negatives)))]
        if (image.shape > np.array(room)).any():
            shape = np.minimum(image.shape, room)
            part = shape * (image.shape / shape).min() ** random.random()
            top, left = random.integers(image.shape - part.astype(int) + 1)
            image = resized(
                image[top : top + int(part[0]), left : left + int(part[1])], tuple(shape)
            )
        flips = random.integers(8)
        return image[:: -1 if flips < 2 else 1, :: -1 if flips % 2 else 1]

    def _scene(self, random: np.random.Generator) -> tuple[Floats, Floats]:
        """A mosaic of negatives, perhaps with positives among them; and where those are."""
        height, width = (
            max(tiles * self.window.tile, 2 * size)
            for tiles, size in zip(_SCENE_TILES, self.window.shape, strict=True)
        )
        scene, objects = np.empty((height, width), dtype=np.float32), []
        share, top = random.choice(_POSITIVE_SHARES), 0
        while top < height:
            left, shelf = 0, height
            while left < width:
                if random.random() < share:
                    piece = self._positive(random.integers(len(self.positives)), random)
                    objects.append((top, left, *piece.shape))
                else:
                    piece = self._negative(scene.shape, random)
                space = scene[top : top + piece.shape[0], left : left + piece.shape[1]]
                space[:] = piece[: space.shape[0], : space.shape[1]]
                left, shelf = left + piece.shape[1], min(shelf, piece.shape[0])
            top += shelf
        return scene, np.reshape(objects, (-1, 4))

    def mined(self, cascade: Cascade, random: np.random.Generator, threads: int) -> Array:
        """Negatives that pass every stage. They are fewer than asked for once they run out."""
        windows: list[Array] = []
        for _ in range(_SCENES):
            (scene, objects), scale = self._scene(random), 2 ** random.uniform(-0.7, 1)
            boxes = cascade.scan(scene, [scale], threads=threads)
            boxes = boxes[
                random.choice(len(boxes), min(len(boxes), 4 * _FROM_A_SCENE), replace=False)
            ]
            wrong = (intersections_over_unions(boxes, objects) < _MISALIGNED).all(axis=1)
            for top, left in boxes[wrong][:_FROM_A_SCENE, :2].tolist():
                windows.append(_core.channels(scene, self.window.at(top, left, scale)))
            if len(windows) >= NEGATIVES:
                break
        return np.array(windows)
