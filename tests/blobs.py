"""Small images for the detector's tests: a bright ring among noise and bars."""

import numpy as np
from scipy.ndimage import gaussian_filter, zoom

SIDE = 24


def scenery(random, shape=(64, 80)):
    image = 110 + 90 * gaussian_filter(random.normal(size=shape), 1.5)
    for top, left in random.integers(shape, size=(shape[0] * shape[1] // 900, 2)):
        image[top : top + random.integers(2, 14), left : left + random.integers(2, 14)] += 50
    return image.clip(0, 255).astype(np.uint8)


def with_ring(image, top, left, scale=1):
    radii = np.hypot(*np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2)
    ring = zoom(np.where(radii < 5, -60.0, np.where(radii < 9, 100.0, 0)), scale, order=1)
    canvas = np.pad(image.astype(float), 60)
    canvas[60 + top :, 60 + left :][: len(ring), : len(ring)] += ring
    return canvas[60:-60, 60:-60].clip(0, 255).astype(np.uint8)


def training_images():
    random = np.random.default_rng(0)
    positives = [with_ring(scenery(random, (SIDE, SIDE)), 0, 0) for _ in range(40)]
    return positives, [scenery(random) for _ in range(12)]
