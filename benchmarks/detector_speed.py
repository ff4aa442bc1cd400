"""Scanning speed and recall beside OpenCV's HOG detector, trained on the same UIUC images."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import uiuc
from harness import duration, fastest, heading, ratio, row
from sklearn.svm import LinearSVC

from pyqboost import CascadeDetector
from pyqboost.detection.cascade import DEFAULT_MIN_SCALE, LEVELS_AN_OCTAVE

SHAPE = 96, 40


class Hog:
    """Dalal and Triggs's detector: 8-pixel cells, a linear SVM, two rounds of hard negatives."""

    def __init__(self, cars: uiuc.Cars, cost: float, stride: int) -> None:
        self.hog, self.stride = cv2.HOGDescriptor(SHAPE, (16, 16), (8, 8), (8, 8), 9), stride
        positives, negatives = (
            [self.hog.compute(image[:, 2:98][:, ::way].copy()) for image in own for way in (1, -1)]
            for own in (cars.positives, cars.negatives)
        )
        random = np.random.default_rng(0)
        for _ in range(3):
            labels = [1] * len(positives) + [0] * len(negatives)
            svm = LinearSVC(C=cost, random_state=0).fit(positives + negatives, labels)
            self.hog.setSVMDetector(np.append(svm.coef_, svm.intercept_).astype(np.float32))
            for zoom in 2 ** random.uniform(-1, 0.7, 30):
                scene = np.block([list(line) for line in random.choice(cars.negatives, (10, 6))])
                scene = cv2.resize(scene, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
                corners, _ = self.hog.detect(scene, hitThreshold=-0.7, winStride=(8, 8))
                negatives += [
                    self.hog.compute(scene[y : y + 40, x : x + 96].copy()) for x, y in corners
                ]

    def scan(self, image: Any, single: bool, threshold: float = 0.0) -> tuple[Any, Any]:
        """Our stride, overhang and ladder of scales."""
        zoom = 1 if single else 1 / DEFAULT_MIN_SCALE
        boxes, scores = self.hog.detectMultiScale(
            cv2.resize(image, None, fx=zoom, fy=zoom),
            hitThreshold=threshold,
            winStride=(self.stride, self.stride),
            padding=(24, 8),
            scale=1 if single else 2 ** (1 / LEVELS_AN_OCTAVE),
            groupThreshold=0,
        )
        return np.reshape(boxes, (-1, 4))[:, [1, 0, 3, 2]] / zoom, np.ravel(scores)

    def detect(self, image: Any, min_scale: Any, max_scale: Any, threshold: float) -> Any:
        """With our rule for overlaps, which serves it better than OpenCV's grouping."""
        boxes, scores = self.scan(image, max_scale == 1, -0.8)
        # OpenCV clips boxes to the image.
        sizes = np.maximum(boxes[:, 2] / 40, boxes[:, 3] / 96)[:, None] * [40, 96]
        corners = np.where(boxes[:, :2] > 0, boxes[:, :2], boxes[:, 2:] - sizes) - sizes * [
            0,
            1 / 48,
        ]
        left = np.column_stack([corners, sizes * [1, 100 / 96], scores])[np.argsort(-scores)]
        kept = []
        while len(left):
            kept.append(best := left[0])
            ends = np.minimum(left[:, :2] + left[:, 2:4], best[:2] + best[2:4])
            shared = (ends - np.maximum(left[:, :2], best[:2])).clip(0).prod(axis=1)
            left = left[shared <= 0.4 * np.minimum(left[:, 2:4].prod(axis=1), best[2:4].prod())]
        return np.reshape(kept, (-1, 5))


def frame(cars: uiuc.Cars, height: int, width: int) -> Any:
    """Test images, side by side."""
    tiles = [cv2.resize(image, (160, 120)) for image in cars.single_scale.images]
    grid = np.resize(np.array(tiles), (-(-height // 120), -(-width // 160), 120, 160))
    return np.block([list(line) for line in grid])[:height, :width].copy()


def main(data: Path) -> None:
    cv2.setNumThreads(1)
    cars = uiuc.read(data / "cars")
    ours = CascadeDetector(n_jobs=-1, random_state=0).fit(cars.positives, cars.negatives)
    ours.set_params(n_jobs=1)
    scenes = cars.single_scale, cars.multi_scale or cars.single_scale.rescaled(0)
    peers = {
        f"HOG, C = {cost}, stride {s}": Hog(cars, cost, s) for cost in (0.01, 0.1) for s in (4, 8)
    }
    heading("Recall at equal error on UIUC, %", "Detector", "Single scale", "Multi-scale")
    for name, detector in {"pyqboost, stride 4": ours, **peers}.items():
        row([name, *(f"{own.searched_by(detector).at_equal_error:.1f}" for own in scenes)])

    columns = (
        "Image",
        "pyqboost",
        "Second thread",
        "HOG, stride 4",
        "Ratio",
        "HOG, stride 8",
        "Ratio",
    )
    heading("Scanning at all scales, one thread", *columns)
    for height, width in (120, 160), (480, 640), (1080, 1920), (3000, 4000):
        image = frame(cars, height, width)
        one, two = (
            fastest(lambda j=j, i=image: ours.set_params(n_jobs=j).detect(i))[0] for j in (1, 2)
        )
        times = [
            fastest(lambda p=p, i=image: p.scan(i, False))[0] for p in list(peers.values())[:2]
        ]
        cells = [cell for time in times for cell in (duration(time), ratio(time / one))]
        row([f"{width} × {height}", duration(one), ratio(one / two), *cells])
