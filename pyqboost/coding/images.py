"""Sparse codes of whole images, patch by patch."""

from collections.abc import Iterator
from math import isqrt, prod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from pyqboost._arguments import generator_of
from pyqboost._documents import plain, write_document
from pyqboost._files import PathLike
from pyqboost._progress import Progress
from pyqboost._types import Array, Floats
from pyqboost.coding.base import Coder, dense
from pyqboost.coding.coder import BinarySparseCoder
from pyqboost.coding.patches import Grid, check_pair
from pyqboost.coding.saved import SavedImageCoder

_TRAINING_PATCHES = 100_000


class ImageCoder(TransformerMixin, BaseEstimator):
    """Codes every patch of each image, a chunk at a time, and returns the feature maps.

    Images come as an array of shape (count, height, width), with or without a last axis of
    channels, or as flat rows.

    Parameters
    ----------
    coder : BinarySparseCoder or MatchingPursuit, optional
        A copy is fitted to a sample of the patches. The default is ``BinarySparseCoder()``.
    patch_size, stride : int or (int, int), default=6 and 2
        In pixels. Patches lie wholly inside the image.
    pooling : int or (int, int), optional
        Merges blocks of this many neighbouring patches.
    pool : {"max", "mean"}, default="max"
        The maximum keeps codes binary.
    image_shape : tuple, optional
        What a flat row holds. By default it is a square.
    random_state : int or RandomState, optional
        For the sample, and for a coder that has none of its own.

    Attributes
    ----------
    coder_ : the fitted coder
    image_shape_ : tuple
    atoms_ : ndarray
        The atoms, each shaped as a patch.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> images = load_digits().images[:100]
    >>> coder = ImageCoder(BinarySparseCoder(16), patch_size=4, stride=2).fit(images)
    >>> coder.feature_maps(images).shape, coder.transform(images).shape
    ((100, 3, 3, 16), (100, 144))
    """

    def __init__(
        self,
        coder: Coder | None = None,
        *,
        patch_size: Any = 6,
        stride: Any = 2,
        pooling: Any = None,
        pool: str = "max",
        image_shape: Any = None,
        random_state: Any = None,
    ) -> None:
        self.coder = coder
        self.patch_size = patch_size
        self.stride = stride
        self.pooling = pooling
        self.pool = pool
        self.image_shape = image_shape
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _grid(self, shape: tuple[int, ...]) -> Grid:
        if self.pool not in ("max", "mean"):
            raise ValueError(f"pool must be 'max' or 'mean', not {self.pool!r}")
        patch, stride = check_pair("patch_size", self.patch_size), check_pair("stride", self.stride)
        block = check_pair("pooling", 1 if self.pooling is None else self.pooling)
        return Grid(shape, patch, stride, block)

    def _read(self, X: Any, shape: Any) -> tuple[Array, Grid]:
        """Flat rows take `shape`. Other images may differ from it, but not in their channels."""
        images = check_array(X, allow_nd=True, input_name="X", estimator=self)
        if images.ndim == 2:
            shape = (isqrt(images.shape[1]),) * 2 if shape is None else tuple(shape)
            if prod(shape) != images.shape[1]:
                raise ValueError(
                    f"rows of {images.shape[1]} values are not images of shape {shape}: check "
                    "image_shape, and give one image as a stack of one"
                )
        else:
            shape = images.shape[1:]
        if len(shape) not in (2, 3):
            raise ValueError(f"an image has a height, a width and perhaps channels, not {shape}")
        return images.reshape(len(images), *shape[:2], -1), self._grid(tuple(map(int, shape)))

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a copy of the coder to at most 100,000 patches, drawn at random."""
        images, grid = self._read(X, self.image_shape)
        coder = BinarySparseCoder() if self.coder is None else self.coder
        if not isinstance(coder, Coder):
            raise TypeError(f"coder must be a BinarySparseCoder or MatchingPursuit, not {coder!r}")
        coder, random = clone(coder), generator_of(self.random_state)
        patches = grid.patches(images)
        total = prod(patches.shape[:3])
        picks = np.sort(random.choice(total, min(total, _TRAINING_PATCHES), replace=False))
        if coder.get_params().get("random_state", 0) is None:
            coder.set_params(random_state=int(random.integers(2**31)))
        coder.fit(patches[np.unravel_index(picks, patches.shape[:3])].reshape(len(picks), -1))
        self._adopt(coder, grid.image)
        return self

    def _adopt(self, coder: Any, shape: tuple[int, ...]) -> None:
        self.coder_, self.image_shape_, self.n_features_in_ = coder, shape, prod(shape)
        self.atoms_ = coder.components_.reshape(-1, *self._grid(shape).patch, *shape[2:])

    def _read_fitted(self, X: Any) -> tuple[Array, Grid]:
        check_is_fitted(self)
        images, grid = self._read(X, self.image_shape_)
        if images.shape[3] != (channels := prod(self.image_shape_[2:])):
            raise ValueError(f"the images have {images.shape[3]} channels, not {channels}")
        return images, grid

    def _codes(self, images: Array, grid: Grid) -> Iterator[tuple[slice, int, Array]]:
        """Some images, the first row of their patches, and the codes from that row on."""
        coder, patches = self.coder_, grid.patches(images)
        bar = Progress(coder.verbose, "Coding", prod(patches.shape[:3]), " patches")
        with bar, coder._encoding() as encode:
            for some, rows in grid.parts(len(images), coder._rows_a_chunk()):
                part = patches[some, rows]
                codes = encode(dense(part.reshape(-1, coder.n_features_in_)))
                yield some, rows.start, codes.reshape(*part.shape[:3], -1)
                bar.update(len(codes))

    def feature_maps(self, X: Any) -> Floats:
        """The pooled codes: images by rows by columns by atoms. Any size of image will do."""
        images, grid = self._read_fitted(X)
        maps = np.empty((len(images), *grid.pooled_shape, len(self.atoms_)), dtype=np.float32)
        for some, top, codes in self._codes(images, grid):
            pooled = grid.pooled(codes, self.pool)
            maps[some, top // grid.block[0] :][:, : pooled.shape[1]] = pooled
        return maps

    def transform(self, X: Any) -> Floats:
        """The feature maps, as a flat row for each image."""
        images, grid = self._read_fitted(X)
        if grid.image[:2] != self.image_shape_[:2]:
            raise ValueError(
                f"the images have the shape {grid.image}, not {self.image_shape_}; only "
                "feature_maps and reconstruct take other sizes"
            )
        return self.feature_maps(images).reshape(len(images), -1)

    def _painted(self, count: int, grid: Grid, parts: Iterator[tuple[slice, int, Array]]) -> Floats:
        images = np.zeros((count, *grid.image[:2], prod(grid.image[2:])))
        for some, top, codes in parts:
            patches = codes.reshape(-1, codes.shape[3]) @ self.coder_.components_
            grid.paint(images[some], top, patches.reshape(*codes.shape[:3], -1))
        images /= grid.coverage()
        return images.reshape(count, *grid.image)

    def reconstruct(self, X: Any) -> Floats:
        """The images as their codes give them. Overlaps are averaged; uncovered pixels are 0."""
        images, grid = self._read_fitted(X)
        return self._painted(len(images), grid, self._codes(images, grid))

    def inverse_transform(self, X: Any) -> Floats:
        """Images from the output of `transform`, which must not be pooled."""
        check_is_fitted(self)
        grid, features = self._grid(self.image_shape_), check_array(X, input_name="X")
        if grid.block != (1, 1):
            raise ValueError("pooling loses where each atom was: use reconstruct on the images")
        if features.shape[1] != (width := prod(grid.shape) * len(self.atoms_)):
            raise ValueError(f"the codes have {features.shape[1]} columns, not {width}")
        maps = features.reshape(len(features), *grid.shape, -1)
        parts = grid.parts(len(maps), self.coder_._rows_a_chunk())
        return self._painted(len(maps), grid, ((k, r.start, maps[k, r]) for k, r in parts))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Such as "row0_column2_atom5"."""
        check_is_fitted(self)
        places = np.ndindex(*self._grid(self.image_shape_).pooled_shape, len(self.atoms_))
        return np.array([f"row{r}_column{c}_atom{a}" for r, c, a in places], dtype=object)

    def save(self, path: PathLike) -> None:
        """Write it as JSON, which `pyqboost.load` opens. The write is atomic."""
        check_is_fitted(self)
        if not isinstance(self.coder_, BinarySparseCoder):
            raise ValueError("only binary codes can be saved as JSON; use pickle instead")
        grid, seed = self._grid(self.image_shape_), plain(self.random_state)
        saved = SavedImageCoder(
            grid.patch,
            grid.stride,
            None if self.pooling is None else grid.block,
            self.pool,
            list(grid.image),
            seed if isinstance(seed, int) else None,
            self.coder_._saved(),
        )
        write_document(path, "image coder", saved)

    @classmethod
    def _restore(cls, saved: SavedImageCoder) -> Self:
        coder, shape = BinarySparseCoder._restore(saved.coder), tuple(saved.image_shape)
        settings = "patch_size", "stride", "pooling", "pool", "random_state"
        model = cls(clone(coder), image_shape=shape, **{k: getattr(saved, k) for k in settings})
        model._adopt(coder, shape)
        return model
