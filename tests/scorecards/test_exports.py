import numpy as np
import pandas as pd
import pytest
from customers import SPEND, TOWN, customers
from exported import DATABASES, RUNNERS, assert_agrees, in_postgresql, in_sqlite, with_hard_rows

from pyqboost import QBoostClassifier, QBoostRegressor

X, y = customers()
VISITS = X.pop("visits") + 3 * (y == "stay") * (X[SPEND] > 20)
MODELS = {
    "two classes": (QBoostClassifier(16), y),
    "the first class is positive": (QBoostClassifier(16, pos_label=min(y)), y),
    "three classes": (QBoostClassifier(16), customers(classes=3)[1]),
    "histograms and integers": (QBoostClassifier(16, weak_learner="histogram"), 5 * (y == "stay")),
    "ties and booleans": (QBoostClassifier(2, algorithm="paper"), y == "stay"),
    "no rules": (QBoostClassifier(), np.arange(len(y)) % 7 == 0),
    "amounts": (QBoostRegressor(16), VISITS * 1e4),
    "counts": (QBoostRegressor(16, "poisson"), VISITS),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    estimator, target = MODELS[request.param]
    estimator.set_params(random_state=0).fit(X, target)
    assert bool(estimator.n_learners_) == (request.param != "no rules")
    assert request.param != "amounts" or estimator.n_conditions_ > estimator.n_learners_
    return estimator


@pytest.mark.parametrize("run", RUNNERS)
def test_exports_predict_as_the_library_does(run, model, tmp_path):
    rows = with_hard_rows(model, X)
    assert_agrees(model, rows, run(model, rows, tmp_path))


@pytest.mark.xdist_group("postgresql")
def test_postgresql_predicts_as_the_library_does(postgresql, model, tmp_path):
    rows = with_hard_rows(model, X)
    for table in (rows, rows.astype(str)):
        assert_agrees(model, rows, in_postgresql(postgresql, model, table, tmp_path))


@pytest.mark.parametrize("cell", ["lots", "1-2", "1,2", "12%", "inf", "1.2.3"])
def test_sql_never_scores_a_cell_that_is_no_number(cell, tmp_path):
    rows = pd.DataFrame({"debt": np.arange(100)})
    model = QBoostClassifier().fit(rows, rows.debt > 50)
    table = pd.DataFrame({"debt": ["70", cell]})
    assert in_sqlite(model, table, tmp_path)[0] == [1, None]
    assert DATABASES[-1](model, table, tmp_path)[0] == [True, None]


@pytest.mark.parametrize("run", RUNNERS)
def test_thousands_of_categories_in_another_alphabet(run, tmp_path):
    letters = list("абвгдежзийклмнопрстуфхцчшщъыьэюя")
    names = np.array([f"{a}{b} {b}" for a in letters for b in letters])
    rows = pd.DataFrame({"place": names.repeat(12)})
    model = QBoostClassifier().fit(rows, np.arange(len(rows)) // 12 % 2)
    loud = pd.DataFrame({"place": np.char.upper(names)})
    assert list(run(model, loud, tmp_path)[0]) == [0, 1] * 512


@pytest.mark.parametrize(
    ("dialect", "name", "text"),
    [("mysql", "`a``b\\`", r"'l\'haÿ'"), ("bigquery", r"`a\`b\\`", r"'a\\b'")],
)
def test_the_quoting_of_the_untested_dialects(dialect, name, text, tmp_path):
    rows = pd.DataFrame({"a`b\\": ["L'Haÿ", "a\\b", "c", "d", "e"] * 20})
    QBoostClassifier().fit(rows, [1, 1, 0, 0, 0] * 20).export(tmp_path / "m.sql", dialect=dialect)
    assert name in (source := (tmp_path / "m.sql").read_text()) and text in source


@pytest.mark.parametrize(
    ("rows", "arguments", "cause"),
    [
        (X, ("model.txt",), "one of c, sql, onnx"),
        (X, ("model.c", None, "a-b"), "C identifier"),
        (X, ("model.sql", None, None, "oracle"), "dialect must be one of"),
        (X.rename(columns={SPEND: "a\0"}), ("model.sql",), "NUL"),
        (X.rename(columns={SPEND: "a", TOWN: "A"}), ("model.sql",), "cannot tell"),
    ],
)
def test_what_cannot_be_exported(rows, arguments, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        QBoostClassifier(12).fit(rows, y).export(tmp_path / arguments[0], *arguments[1:])
    assert not list(tmp_path.iterdir())
