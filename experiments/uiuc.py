"""The UIUC car images (Agarwal, Awan and Roth, 2004), their scoring rules, and a stand-in."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

Array = NDArray[Any]
WINDOW = np.array([40, 100])


def fits_single_scale(box: Array, truths: Array) -> Array:
    """The official rule: the top left corners are within an ellipse of a quarter of the window."""
    return (((box[:2] - truths[:, :2]) / (WINDOW / 4)) ** 2).sum(axis=1) <= 1


def fits_multi_scale(box: Array, truths: Array) -> Array:
    """The official rule: centres and widths are within an ellipsoid of a quarter of the truth."""
    offsets = box[:2] + box[2:4] / 2 - truths[:, :2] - truths[:, 2:] / 2
    errors = np.column_stack([offsets, box[3] - truths[:, 3]]) / (truths[:, [2, 3, 3]] / 4)
    return (errors**2).sum(axis=1) <= 1


@dataclass(frozen=True)
class Curve:
    """Every detection of a test set, best first."""

    scores: Array
    correct: Array
    objects: int

    @property
    def recall(self) -> Array:
        return self.correct.cumsum() / self.objects

    @property
    def precision(self) -> Array:
        return self.correct.cumsum() / np.arange(1, len(self.correct) + 1)

    @property
    def at_equal_error(self) -> float:
        """Recall equals precision once there are as many detections as objects."""
        return 100 * self.correct[: self.objects].sum() / self.objects

    def above(self, threshold: float) -> tuple[int, int]:
        """The objects found, and the false detections."""
        kept = self.correct[self.scores >= threshold]
        return int(kept.sum()), int((~kept).sum())


@dataclass(frozen=True)
class Scenes:
    """Images, and for each the top, left, height and width of its objects."""

    images: Sequence[Array]
    truths: Sequence[Array]
    fits: Callable[[Array, Array], Array] = fits_single_scale

    def rescaled(self, seed: int) -> Self:
        """Objects from 0.8 to 2.2 times the window, under the multi-scale rule."""
        zooms = np.exp(np.random.default_rng(seed).uniform(*np.log([0.8, 2.2]), len(self.images)))
        images = [
            np.asarray(
                Image.fromarray(image).resize(
                    (round(image.shape[1] * zoom), round(image.shape[0] * zoom))
                )
            )
            for image, zoom in zip(self.images, zooms, strict=True)
        ]
        truths = [truth * zoom for truth, zoom in zip(self.truths, zooms, strict=True)]
        return replace(self, images=images, truths=truths, fits=fits_multi_scale)

    def score(self, detect: Callable[[Array], Array]) -> Curve:
        """Each detection, best first, takes the first free object that it fits."""
        found = []
        for image, truths in zip(self.images, self.truths, strict=True):
            free = np.ones(len(truths), dtype=bool)
            for box in detect(image):
                taken = np.flatnonzero(self.fits(box, truths) & free)[:1]
                free[taken] = False
                found.append((box[4], len(taken)))
        scores, correct = np.reshape(sorted(found, key=lambda pair: -pair[0]), (-1, 2)).T
        return Curve(scores, correct > 0, sum(map(len, self.truths)))

    def searched_by(self, detector: Any) -> Curve:
        scales = (1, 1) if self.fits is fits_single_scale else (None, None)
        return self.score(lambda image: detector.detect(image, *scales, threshold=-np.inf))


@dataclass(frozen=True)
class Cars:
    positives: Sequence[Array]
    negatives: Sequence[Array]
    single_scale: Scenes
    multi_scale: Scenes | None = None


def _numbered(folder: Path, prefix: str) -> list[Array]:
    paths = sorted(folder.glob(f"{prefix}-*.pgm"), key=lambda path: int(path.stem.split("-")[1]))
    if not paths:
        raise SystemExit(f"{folder} holds no {prefix}-N.pgm")
    return [np.array(Image.open(path)) for path in paths]


def _scenes(folder: Path, suffix: str, fits: Callable[[Array, Array], Array]) -> Scenes:
    truths = []
    for line in (folder / f"trueLocations{suffix}.txt").read_text().strip().splitlines():
        places = [
            [*map(int, cells.split(",")), WINDOW[1]] for cells in re.findall(r"\((.*?)\)", line)
        ]
        truths.append(np.array([[*p[:2], *(WINDOW * p[2] / WINDOW[1])] for p in places]))
    return Scenes(_numbered(folder / f"TestImages{suffix}", "test"), truths, fits)


def read(folder: Path) -> Cars:
    training, scaled = folder / "TrainImages", (folder / "TestImages_Scale").is_dir()
    return Cars(
        _numbered(training, "pos"),
        _numbered(training, "neg"),
        _scenes(folder, "", fits_single_scale),
        _scenes(folder, "_Scale", fits_multi_scale) if scaled else None,
    )


def _clutter(shape: Sequence[int], random: np.random.Generator) -> Image.Image:
    image = Image.fromarray(
        (128 + 150 * gaussian_filter(random.normal(size=shape), 3)).astype(np.uint8)
    )
    pen = ImageDraw.Draw(image)
    for _ in range(shape[0] * shape[1] // 700):
        corner = random.uniform(-20, shape[::-1])
        draw = pen.ellipse if random.random() < 0.5 else pen.rectangle
        draw([*corner, *(corner + random.uniform(4, 40, 2))], fill=int(random.integers(256)))
    return image


def _with_cart(image: Image.Image, top: int, left: int, random: np.random.Generator) -> Array:
    pen, paint = ImageDraw.Draw(image), int(random.integers(60, 256))
    body, cabin, rear, front = (
        random.normal([[6, 16, 94, 31], [28, 6, 70, 16], [16, 24, 30, 38], [70, 24, 84, 38]])
        + np.tile([left, top], 2)
    ).tolist()
    for part in (body, cabin):
        pen.rectangle(part, fill=paint)
    for part in (rear, front):
        pen.ellipse(part, fill=20)
    return np.asarray(image)


def generated(seed: int) -> Cars:
    """Drawn carts among drawn clutter, for runs that have no data."""
    random = np.random.default_rng(seed)
    corners = random.integers([50, 80], size=(20, 2))
    scenes = Scenes(
        [_with_cart(_clutter((90, 180), random), top, left, random) for top, left in corners],
        [np.array([[*corner, *WINDOW]]) for corner in corners],
    )
    return Cars(
        [_with_cart(_clutter(WINDOW, random), 0, 0, random) for _ in range(60)],
        [np.asarray(_clutter((80, 200), random)) for _ in range(30)],
        scenes,
    )


def validation(cars: Cars, fold: int, folds: int = 3) -> Cars:
    """A split of the training images. Each held-out positive is set among held-out negatives."""
    random = np.random.default_rng(fold)
    positives, negatives = np.array(cars.positives), np.array(cars.negatives)[:, :40, :100]
    # Neighbouring files may show the same car, so folds are runs of files.
    held, unseen = (
        np.arange(len(own)) * folds // len(own) == fold for own in (positives, negatives)
    )
    images = []
    for positive in positives[held]:
        pieces = random.choice(negatives[unseen], (3, 3))
        pieces[1, 1] = positive
        top, left = random.integers(8, size=2)
        images.append((np.block([list(row) for row in pieces])[top:, left:], WINDOW - [top, left]))
    scenes = Scenes(
        [image for image, _ in images], [np.array([[*corner, *WINDOW]]) for _, corner in images]
    )
    return Cars(list(positives[~held]), list(negatives[~unseen]), scenes)
