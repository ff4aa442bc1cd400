"""The C kernels against NumPy."""

import numpy as np
import pytest
from blobs import scenery, with_ring
from hypothesis import given
from hypothesis import strategies as st

from pyqboost import _core
from pyqboost.detection.cascade import LOW, PLACE, STEP, VOTES, WEIGHTS, Window
from pyqboost.detection.shapes import FAMILIES, Shapes


def bins_of(record, channels):
    top, left, height, width, rows, columns = record[PLACE]
    part = channels[..., top : top + rows * height, left : left + columns * width].astype(int)
    cells = part.reshape(-1, 8, rows, height, columns, width).sum(axis=(3, 5))
    weights = np.reshape(record[WEIGHTS], (-1, 8))[: rows * columns]
    sums = np.einsum("wkc,ck->w", cells.reshape(len(cells), 8, -1), weights)
    return ((sums - record[LOW]) // record[STEP]).clip(0, 15)


@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(4, 12), st.integers(2, 70))
def test_bins_and_histograms(isa, seed, rows, columns, count):
    random = np.random.default_rng(seed)
    channels = random.integers(256, size=(count, 8, rows, columns), dtype=np.uint8)
    masses = random.uniform(0.1, 1, count) * (-1) ** np.arange(count)
    shapes = Shapes(Window(rows, columns, 2), random)
    windows = _core.Windows(channels)
    records, histograms = windows.fit(np.vstack([shapes.draw(f, 3) for f in FAMILIES]), masses, 2)
    for record, histogram, bins in zip(records, histograms, windows.bins(records, 2), strict=True):
        assert bins.tolist() == bins_of(record, channels).tolist()
        sums = [np.bincount(bins, (sign * masses).clip(0), 16) for sign in (1, -1)]
        assert pytest.approx(np.array(sums) / np.abs(masses).sum(), abs=1e-5) == histogram.T


def test_a_scan_is_the_cascade_at_every_window(detector, isa):
    cascade, window = detector.cascade_, detector.cascade_.window
    grey = with_ring(scenery(np.random.default_rng(1), (70, 150)), 20, 90).astype(np.float32)
    view = window.over(grey.shape, 1.0)
    slid = np.lib.stride_tricks.sliding_window_view(
        _core.channels(grey, view), (8, window.rows, window.columns)
    )[0]
    windows, passed, scores = slid.reshape(-1, *slid.shape[2:]), True, 0
    for stage in cascade.stages:
        total = sum(np.array(r[VOTES])[bins_of(r, windows)] for r in stage.rectangles)
        passed &= total >= stage.threshold
        scores += stage.scale * (total - stage.threshold) - stage.offset
    places = np.argwhere(passed.reshape(slid.shape[:2])) * window.tile + view[:2]
    boxes = cascade.scan(grey, [1.0], threads=2)
    boxes = boxes[np.lexsort(boxes[:, 1::-1].T)]
    assert len(places) and boxes[:, :2].tolist() == places.tolist()
    assert boxes[:, 4] == pytest.approx(scores[passed], rel=1e-4, abs=1e-3)


def test_orientation_channels_follow_the_edges(isa):
    stripes = np.tile(np.repeat([60, 180], 3), (48, 8)).astype(np.float32)
    upright, level = (
        _core.channels(image, (8, 8, 1, 4, 8, 8))[2:].mean(axis=(1, 2))
        for image in (stripes, stripes.T)
    )
    assert upright.max() > 20 and np.roll(upright, 3) == pytest.approx(level, abs=1)


def test_the_dictionary_is_counted_right_and_is_over_a_million():
    shapes = Shapes(Window(2, 3, 4), np.random.default_rng(0))
    for family in (0, 2):
        assert shapes.count(family) == len(np.unique(shapes.draw(family, 20_000), axis=0))
    assert sum(map(Shapes(Window(10, 25, 4), shapes.random).count, FAMILIES)) > 10**6
