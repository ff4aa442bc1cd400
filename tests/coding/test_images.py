import json
import tracemalloc
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import seeds
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from pyqboost import BinarySparseCoder, load
from pyqboost.coding import ImageCoder, MatchingPursuit, base, plot_atoms, plot_reconstructions

DIGITS = load_digits()
pairs = st.tuples(st.integers(1, 4), st.integers(1, 4))


def small(**options):
    return ImageCoder(
        BinarySparseCoder(12, dictionary="imprinted"),
        **{"patch_size": 4, "random_state": 0, **options},
    )


@given(seeds, pairs, pairs, pairs, st.sampled_from(["max", "mean"]), st.sampled_from([1, 2**20]))
def test_maps_and_reconstructions_match_a_loop(
    monkeypatch, seed, patch, stride, block, pool, chunk
):
    monkeypatch.setattr(base, "CHUNK_VALUES", chunk)
    images = np.random.default_rng(seed).integers(256, size=(2, 17, 14, 2), dtype=np.uint8)
    coder = small(patch_size=patch, stride=stride, pooling=block, pool=pool).fit(images)
    corners = [
        range(0, size - p + 1, s) for size, p, s in zip((17, 14), patch, stride, strict=True)
    ]
    places = [
        np.s_[k, r : r + patch[0], c : c + patch[1]]
        for k in (0, 1)
        for r in corners[0]
        for c in corners[1]
    ]
    codes = coder.coder_.transform([images[place].ravel() for place in places])
    sums, counts = np.zeros((2, *images.shape))
    for place, code in zip(places, codes, strict=True):
        sums[place] += np.tensordot(code, coder.atoms_, 1)
        counts[place] += 1
    np.testing.assert_allclose(coder.reconstruct(images), sums / counts.clip(1))

    maps, found = codes.reshape(2, *map(len, corners), 12), coder.feature_maps(images)
    assert found.shape[1:3] == (-(-maps.shape[1] // block[0]), -(-maps.shape[2] // block[1]))
    for r, c in np.ndindex(found.shape[1:3]):
        part = maps[:, r * block[0] :, c * block[1] :][:, : block[0], : block[1]]
        np.testing.assert_allclose(found[:, r, c], getattr(np, pool)(part, axis=(1, 2)), rtol=1e-6)


def test_flat_rows_in_a_pipeline():
    coder = ImageCoder(
        BinarySparseCoder(32, dictionary="imprinted"), patch_size=4, stride=1, random_state=0
    )
    pipeline = make_pipeline(coder, LinearSVC(C=0.05)).fit(DIGITS.data[::2], DIGITS.target[::2])
    assert pipeline.score(DIGITS.data[1::2], DIGITS.target[1::2]) > 0.96
    features = coder.transform(DIGITS.images[:9])
    assert coder.get_feature_names_out()[[0, -1]].tolist() == [
        "row0_column0_atom0",
        "row4_column4_atom31",
    ]
    np.testing.assert_allclose(
        coder.inverse_transform(features), coder.reconstruct(DIGITS.data[:9])
    )


def test_matching_pursuit_on_pixels_is_lossless():
    coder = ImageCoder(MatchingPursuit(np.eye(4), penalty=0), patch_size=2, stride=1)
    np.testing.assert_allclose(coder.fit(DIGITS.images).reconstruct(DIGITS.images), DIGITS.images)


def test_a_large_image_is_coded_in_bands():
    coder, image = small(stride=1, pooling=8).fit(DIGITS.images), np.ones((1, 1500, 1500), np.uint8)
    tracemalloc.start()
    assert coder.feature_maps(image).shape == (1, 188, 188, 12)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.size * 16 * 8 / 10


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: small(patch_size=9).fit(DIGITS.images), "9 by 9 is larger than the image"),
        (lambda: small().fit(DIGITS.data[:, 1:]), "image_shape"),
        (lambda: small().fit(DIGITS.images * np.nan), "NaN"),
        (lambda: small(stride=0).fit(DIGITS.images), "stride"),
        (lambda: small(pool="sum").fit(DIGITS.images), "pool"),
        (lambda: small().fit(DIGITS.images).transform(np.ones((1, 9, 8))), "feature_maps"),
        (lambda: small().fit(DIGITS.images).transform(np.ones((1, 8, 8, 3))), "3 channels"),
        (lambda: small(pooling=2).fit(DIGITS.images).inverse_transform([[1]]), "pooling"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_plots_show_the_atoms_and_the_images():
    coder = small().fit(DIGITS.images)
    assert plot_atoms(coder).axes[0].images[0].get_array().shape == (16, 26, 3)
    top, bottom = plot_reconstructions(coder, DIGITS.data[:3]).axes
    np.testing.assert_allclose(
        top.images[0].get_array()[1:9, 1:9, 0], 1 - DIGITS.images[0] / 16, atol=0.01
    )
    assert bottom.get_ylabel() == "reconstructed"
    plt.close("all")


@pytest.mark.parametrize("dictionary", ["learned", DIGITS.data[:5] / 3], ids=["learned", "given"])
def test_a_coder_comes_back_whole(tmp_path, dictionary):
    frame = pd.DataFrame(DIGITS.data).add_prefix("pixel ")
    coder = BinarySparseCoder(5, dictionary=dictionary, random_state=1).fit(frame)
    coder.save(path := tmp_path / "coder.json")
    np.testing.assert_equal(vars(load(path)), vars(coder))
    saved = json.loads(path.read_text())
    saved["model"]["atoms"][1].pop()
    path.write_text(json.dumps(saved))
    with pytest.raises(ValueError, match=r"damaged.*one length"):
        load(path)


def test_an_image_coder_comes_back(tmp_path):
    coder = small(pooling=2, pool="mean").fit(DIGITS.images)
    coder.save(path := tmp_path / "coder.json")
    np.testing.assert_array_equal(load(path).transform(DIGITS.data), coder.transform(DIGITS.data))


def test_released_files_still_open():
    fixtures = Path(__file__).parents[1] / "fixtures"
    assert load(fixtures / "coder-2.json").transform([[1, 2]]).tolist() == [[0, 1, 1]]
    image = np.array([[[1, 2, 0, 0, 3, 3]]])
    assert load(fixtures / "image-coder-2.json").transform(image).tolist() == [[0, 1, 1, 1, 0, 0]]
