import os

import dimod
import numpy as np
import pandas as pd
import pytest

from pyqboost import QBoostClassifier, load

FRAME = pd.DataFrame(
    {
        "size": np.where(np.arange(300) % 11, np.arange(300) % 37 / 3, np.nan),
        'naïve "kind"': np.array(["a", "b", None, "=c"], dtype=object)[np.arange(300) % 4],
    }
)
CLASS = (FRAME["size"] > 5).to_numpy() + (np.arange(300) % 4 == 2).astype(int)


@pytest.fixture
def path(tmp_path):
    QBoostClassifier(5, random_state=0).fit(FRAME, CLASS).save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    "labels",
    [
        CLASS,
        CLASS > 0,
        CLASS.astype("f4"),
        CLASS.astype("datetime64[D]"),
        CLASS.astype(str),
        CLASS.astype(str).astype(object),
        CLASS.astype(bytes),
    ],
    ids=lambda labels: str(labels.dtype),
)
@pytest.mark.parametrize(
    "options", [{}, {"algorithm": "paper"}, {"weak_learner": "histogram"}], ids=str
)
def test_a_model_comes_back_whole(path, labels, options):
    model = QBoostClassifier(random_state=np.int64(3), **options).fit(FRAME, labels)
    model.save(path)
    public = [{k: v for k, v in vars(own).items() if k[0] != "_"} for own in (load(path), model)]
    np.testing.assert_equal(*public)
    np.testing.assert_array_equal(load(path).predict_proba(FRAME), model.predict_proba(FRAME))
    assert load(path).predict(FRAME).dtype.type == labels.dtype.type


def test_class_weights_are_kept_and_a_sampler_is_not_replaced(path):
    model = QBoostClassifier(2, window=6, solver=dimod.ExactSolver(), class_weight={0: 2, 2: 0.5})
    model.fit(FRAME, CLASS).save(path)
    assert load(path).class_weight == {0: 2, 2: 0.5}
    with pytest.raises(ValueError, match="does not hold its solver, <ExactSolver>"):
        load(path).fit(FRAME, CLASS)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: "", "cut off"),
        (lambda text: "[1, 2]", "not a pyqboost model"),
        (lambda text: text.replace('"version": 3', '"version": 99'), "version 99, which is newer"),
        (lambda text: text.replace('"column": 0', '"column": 9'), "column that the model does not"),
        (lambda text: text.replace('"int64"', '"U999999999"'), "dtype"),
        (lambda text: text.replace('"scales": [', '"scales": [1,'), "one entry for each output"),
        (lambda text: text.replace('"classifier"', '"toaster"'), "toaster"),
    ],
)
def test_a_bad_file_names_the_cause(path, change, words):
    path.write_text(change(path.read_text()))
    with pytest.raises(ValueError, match=words):
        load(path)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def full(_):
        raise OSError("no space left")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        QBoostClassifier(1).fit(FRAME, CLASS).save(path)
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, ["model.json"])
