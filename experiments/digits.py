"""MNIST, and the reductions that Nguyen and Kenyon apply to it."""

import gzip
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import fetch_openml, load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

BOTTLENECK = 47


def read_mnist(folder: Path | None) -> tuple[Any, Any, Any, Any]:
    """Training images and labels, and test images and labels. With no folder, from OpenML."""
    if folder is None:
        X, y = fetch_openml("mnist_784", version=1, return_X_y=True, as_frame=False)
        images, labels = X.astype(np.uint8).reshape(-1, 28, 28), y.astype(np.uint8)
        return images[:60_000], labels[:60_000], images[60_000:], labels[60_000:]
    X, y, T, t = (
        np.frombuffer(gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes()), "u1")
        for part in ("train", "t10k")
        for name in ("images-idx3", "labels-idx1")
    )
    return X[16:].reshape(-1, 28, 28), y[8:], T[16:].reshape(-1, 28, 28), t[8:]


def small_digits() -> tuple[Any, Any, Any, Any]:
    """scikit-learn's 8 by 8 digits, blown up to MNIST's frame."""
    digits = load_digits()
    images = np.pad(np.kron(digits.images * 15.9, np.ones((3, 3))), ((0, 0), (2, 2), (2, 2)))
    images = images.astype(np.uint8)
    return images[:1500], digits.target[:1500], images[1500:], digits.target[1500:]


def reduced(images: Any) -> Any:
    """12 by 12, from 0 to 1: the middle 24 by 24 pixels, averaged in fours."""
    return images[:, 2:26, 2:26].reshape(-1, 12, 2, 12, 2).mean(axis=(2, 4), dtype="f4") / 255


def autoencoder(images: Any, seed: int, epochs: int = 30) -> Callable[[Any], Any]:
    """Trains on these images, and returns the function that passes others through."""
    rows = images.reshape(len(images), -1)
    layers = 256, BOTTLENECK, 256
    network = MLPRegressor(
        hidden_layer_sizes=layers,
        alpha=0,
        batch_size=128,
        max_iter=epochs,
        tol=0,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(rows, rows)
    return lambda others: (
        network.predict(others.reshape(len(others), -1)).clip(0, 1).reshape(others.shape)
    )
