"""Pictures of atoms and of reconstructions. They need matplotlib."""

from math import isqrt
from typing import Any

import numpy as np

from pyqboost._extras import optional
from pyqboost._types import Array
from pyqboost.coding.images import ImageCoder


def _as_pictures(values: Any, shape: tuple[int, ...] | None) -> Array:
    values = np.asarray(values, dtype=np.float64)
    if values.ndim == 2:
        side = isqrt(values.shape[1])
        shape = shape or ((side, side) if side * side == values.shape[1] else (1, -1))
        return values.reshape(len(values), *shape)
    return values


def _show(axes: Any, pictures: Array, columns: int, low: float, high: float, colours: str) -> None:
    """Draws the pictures side by side, a pixel apart."""
    if pictures.ndim == 4 and pictures.shape[3] != 3:
        pictures = pictures.mean(axis=3)
    shaded = ((pictures - low) / (high - low or 1)).clip(0, 1)
    if shaded.ndim == 3:
        shaded = optional("matplotlib", "plot", "plotting").colormaps[colours](shaded)[..., :3]
    padding = (0, -len(shaded) % columns), (1, 0), (1, 0), (0, 0)
    tiles = np.pad(shaded, padding, constant_values=0.6)
    sheet = np.vstack([np.hstack([*tiles[k : k + columns]]) for k in range(0, len(tiles), columns)])
    axes.imshow(np.pad(sheet, ((0, 1), (0, 1), (0, 0)), constant_values=0.6), interpolation="none")
    axes.set(xticks=[], yticks=[], frame_on=False)


def _figure(width: float, height: float) -> Any:
    pyplot = optional("matplotlib.pyplot", "plot", "plotting")
    return pyplot.figure(figsize=(width, height), layout="constrained")


def plot_atoms(coder: Any, shape: tuple[int, ...] | None = None, ax: Any = None) -> Any:
    """Draw a fitted coder's atoms on one scale, with zero in the middle, and return the figure.

    Parameters
    ----------
    coder : BinarySparseCoder, MatchingPursuit or ImageCoder
    shape : tuple, optional
        Of one atom. By default it is the patch, a square, or a strip.
    ax : matplotlib axes, optional
    """
    atoms = _as_pictures(
        coder.atoms_ if isinstance(coder, ImageCoder) else coder.components_, shape
    )
    columns = int(np.ceil(np.sqrt(2 * len(atoms) * atoms.shape[1] / atoms.shape[2])))
    axes, largest = ax or _figure(7, 3.8).subplots(), np.abs(atoms).max()
    _show(axes, atoms, min(columns, len(atoms)), -largest, largest, "RdBu_r")
    return axes.figure


def plot_reconstructions(
    coder: Any, X: Any, shape: tuple[int, ...] | None = None, above: dict[str, Any] | None = None
) -> Any:
    """Draw a few images over their reconstructions, and return the figure.

    Parameters
    ----------
    coder : BinarySparseCoder, MatchingPursuit or ImageCoder
    X : array
        As `transform` takes it. The first 12 are drawn.
    shape : tuple, optional
        Of one flat row.
    above : dict, optional
        Further rows of images to draw first, by title.
    """
    X = X[:12]
    if isinstance(coder, ImageCoder):
        rebuilt, shape = coder.reconstruct(X), coder.image_shape_
    else:
        rebuilt = coder.inverse_transform(coder.transform(X))
    rows = {**(above or {}), "input": X, "reconstructed": rebuilt}
    figure, values = _figure(0.7 * len(X) + 1.4, 0.75 * len(rows)), np.asarray(X)
    for axes, (title, images) in zip(figure.subplots(len(rows)), rows.items(), strict=True):
        _show(axes, _as_pictures(images[:12], shape), len(X), values.min(), values.max(), "gray_r")
        axes.set_ylabel(title, rotation=0, ha="right", va="center", parse_math=False)
    return figure
