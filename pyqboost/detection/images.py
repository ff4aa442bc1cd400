"""Images of any common kind, as grey levels from 0 to 255."""

import warnings
from os import PathLike
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageOps, UnidentifiedImageError

from pyqboost._types import Floats

MAX_PIXELS = 80_000_000

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
# Arrays do not say their range. It is taken to be the least of these that holds them.
_RANGES = 1, 255, 1023, 4095, 65535


def _check_size(height: int, width: int) -> None:
    if not 0 < height * width <= MAX_PIXELS:
        raise ValueError(
            f"the image is {width} by {height}; it must have 1 to {MAX_PIXELS:,} pixels"
        )


def open_image(path: Any) -> Image.Image:
    """The whole of an image file, turned upright. Too large a one is refused from its header."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            _check_size(image.height, image.width)
            image.load()
            return ImageOps.exif_transpose(image)
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except UnidentifiedImageError:
        raise ValueError(f"{path} is not an image") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None


def _pixels(image: Any) -> Any:
    if isinstance(image, str | PathLike):
        image = open_image(image)
    if not isinstance(image, Image.Image):
        return np.asarray(image)
    _check_size(image.height, image.width)
    image = ImageOps.exif_transpose(image)
    if image.mode[0] in "IF" or (image.mode == "L" and not image.has_transparency_data):
        return np.asarray(image)
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def as_grey(image: Any) -> Floats:
    """From a path, a Pillow image, or an array with any channels last. Clear pixels are white."""
    pixels = _pixels(image)
    if (
        pixels.dtype.kind not in "biuf"
        or pixels.shape[2:] not in ((), (1,), (2,), (3,), (4,))
        or pixels.ndim < 2
    ):
        raise ValueError(
            "an image must be numbers of shape (height, width), or with 1 to 4 channels last, not "
            f"{pixels.dtype} of shape {pixels.shape}"
        )
    _check_size(*pixels.shape[:2])
    full = 255.0
    if pixels.dtype != np.uint8:
        largest = max(float(pixels.max()), -float(pixels.min()))
        if not largest < 1e30:
            raise ValueError("the image holds NaN or infinity")
        # Filters overshoot a little.
        full = next((top for top in _RANGES if largest <= 1.5 * top), largest)
    layers = np.atleast_3d(pixels)
    colours = 3 if layers.shape[2] > 2 else 1
    grey = layers[:, :, 0] * np.float32((_LUMA[0] if colours == 3 else 1) * 255 / full)
    for colour in range(1, colours):
        grey += layers[:, :, colour] * np.float32(_LUMA[colour] * 255 / full)
    if layers.shape[2] > colours:
        grey = 255 + (grey - 255) * (layers[:, :, colours] / np.float32(full)).clip(0, 1)
    return np.ascontiguousarray(grey, dtype=np.float32)


def resized(grey: Floats, shape: tuple[int, int]) -> Floats:
    if grey.shape == shape:
        return grey
    return np.asarray(Image.fromarray(grey).resize(shape[::-1], Image.Resampling.BICUBIC))


def drawn(image: Any, boxes: Floats) -> Image.Image:
    """The image in RGB, with each box and its score."""
    if not isinstance(image, Image.Image) or image.mode[0] in "IF" or image.has_transparency_data:
        image = Image.fromarray(as_grey(image).clip(0, 255).astype(np.uint8))
    picture = image.convert("RGB")
    pen, line = ImageDraw.Draw(picture), 1 + max(picture.size) // 500
    for top, left, height, width, score in boxes.tolist():
        pen.rectangle((left, top, left + width - 1, top + height - 1), outline="lime", width=line)
        corner = max(left, 0) + 2 * line, max(top, 0) + line
        pen.text(
            corner,
            f"{score:.0f}",
            fill="lime",
            font_size=9 * line,
            stroke_width=1,
            stroke_fill="black",
        )
    return picture
