"""Where the patches of an image lie, and how their codes are pooled and painted back."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pyqboost._arguments import check_integer
from pyqboost._types import Array, Floats

Pair = tuple[int, int]


def check_pair(name: str, value: Any) -> Pair:
    values = list(value) if np.iterable(value) else [value, value]
    if len(values) != 2:
        raise ValueError(f"{name} must be one number, or rows and columns, not {value!r}")
    return check_integer(name, values[0], 1), check_integer(name, values[1], 1)


@dataclass(frozen=True)
class Grid:
    """Images have the shape (count, height, width, channels)."""

    image: tuple[int, ...]  # height, width and perhaps channels
    patch: Pair
    stride: Pair
    block: Pair  # of patches that are pooled

    def __post_init__(self) -> None:
        if self.patch[0] > self.image[0] or self.patch[1] > self.image[1]:
            raise ValueError(
                f"a patch of {self.patch[0]} by {self.patch[1]} is larger than the image, which is "
                f"{self.image[0]} by {self.image[1]}"
            )

    @property
    def shape(self) -> Pair:
        rows, columns = ((self.image[k] - self.patch[k]) // self.stride[k] + 1 for k in (0, 1))
        return rows, columns

    @property
    def pooled_shape(self) -> Pair:
        return -(-self.shape[0] // self.block[0]), -(-self.shape[1] // self.block[1])

    def patches(self, images: Array) -> Array:
        """A view: images by rows by columns of patches, each laid out as an image is."""
        windows = sliding_window_view(images, self.patch, axis=(1, 2))
        return np.moveaxis(windows[:, :: self.stride[0], :: self.stride[1]], 3, -1)

    def parts(self, count: int, most: int) -> Iterator[tuple[slice, slice]]:
        """Images and rows of about `most` patches: many small images, or bands of a large one."""
        images = max(1, most // prod(self.shape))
        rows = max(1, most // (self.shape[1] * self.block[0])) * self.block[0]
        rows = self.shape[0] if most >= prod(self.shape) else rows
        for first, top in product(range(0, count, images), range(0, self.shape[0], rows)):
            yield slice(first, first + images), slice(top, top + rows)

    def pooled(self, codes: Array, how: str) -> Array:
        """Blocks at the far edges may hold fewer patches."""
        if self.block == (1, 1):
            return codes
        down, across = self.block
        pooled = codes[:, ::down, ::across].astype(codes.dtype if how == "max" else np.float32)
        counts = np.ones((*pooled.shape[1:3], 1), dtype=np.float32)
        for row, column in list(np.ndindex(*np.minimum(self.block, codes.shape[1:3])))[1:]:
            part = codes[:, row::down, column::across]
            held = pooled[:, : part.shape[1], : part.shape[2]]
            (np.maximum if how == "max" else np.add)(held, part, out=held)
            counts[: part.shape[1], : part.shape[2]] += 1
        return pooled if how == "max" else pooled / counts

    def paint(self, images: Floats, top: int, patches: Floats) -> None:
        """Add patches to the images, starting at row `top` of the grid."""
        patches = patches.reshape(*patches.shape[:3], *self.patch, -1)
        down, across = self.stride
        for row, column in np.ndindex(self.patch):
            pixels = images[:, top * down + row :: down, column::across]
            pixels[:, : patches.shape[1], : patches.shape[2]] += patches[:, :, :, row, column]

    def coverage(self) -> Floats:
        """How many patches hold each pixel, and at least 1."""
        counts = np.zeros((1, *self.image[:2], 1))
        self.paint(counts, 0, np.broadcast_to(1.0, (1, *self.shape, *self.patch)))
        return np.maximum(counts, 1)
