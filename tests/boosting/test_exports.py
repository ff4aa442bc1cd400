import numpy as np
import pytest
from customers import SPEND, TOWN, customers
from exported import RUNNERS, with_hard_rows

from pyqboost import QBoostClassifier

X, y = customers()
MODELS = {
    "two classes": ({}, y),
    "the first class is positive": ({"pos_label": min(y)}, y),
    "three classes": ({}, customers(classes=3)[1]),
    "histograms and integers": ({"weak_learner": "histogram"}, 5 * (y == "stay")),
    "ties and booleans": ({"algorithm": "paper", "max_learners": 2}, y == "stay"),
    "no rules": ({"max_learners": None}, np.arange(len(y)) % 7 == 0),
}


@pytest.mark.parametrize("run", RUNNERS)
@pytest.mark.parametrize("kind", MODELS)
def test_exports_predict_as_the_library_does(run, kind, tmp_path):
    settings, labels = MODELS[kind]
    model = QBoostClassifier(16, random_state=0).set_params(**settings).fit(X, labels)
    assert bool(model.n_learners_) == (kind != "no rules")
    rows = with_hard_rows(model, X)
    predictions, chances = run(model, rows, tmp_path)
    assert list(predictions) == model.predict(rows).tolist()
    assert chances == pytest.approx(model.predict_proba(rows), abs=1e-12)


@pytest.mark.parametrize(
    ("rows", "arguments", "cause"),
    [
        (X, ("model.txt",), "one of c, sql, onnx"),
        (X, ("model.c", None, "a-b"), "C identifier"),
        (X.rename(columns={SPEND: "a\0"}), ("model.sql",), "NUL"),
        (X.rename(columns={SPEND: "a", TOWN: "A"}), ("model.sql",), "cannot tell"),
    ],
)
def test_what_cannot_be_exported(rows, arguments, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        QBoostClassifier(12).fit(rows, y).export(tmp_path / arguments[0], *arguments[1:])
    assert not list(tmp_path.iterdir())
