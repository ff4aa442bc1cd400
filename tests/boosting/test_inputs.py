import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import seeds
from scipy import sparse

from pyqboost import QBoostClassifier, load

random = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "age": random.integers(18, 80, 900),
        "town": random.choice(np.array([*"ABCDEF", None], dtype=object), 900),
        "name": [f"person {k}" for k in range(900)],
    }
)
LABELS = FRAME.town.isin(["B", "E"]).to_numpy() & (FRAME.age > 40).to_numpy()


def fit(X, y=LABELS, **options):
    return QBoostClassifier(6, random_state=0).fit(X, y, **options)


def test_categories_make_one_rule_and_identifiers_none():
    model = fit(FRAME)
    assert model.score(FRAME, LABELS) == 1
    assert model.rules().rule.tolist() == ["age > 40.5 and town in ('B', 'E')"]
    assert model.feature_importances_[2] == 0
    new = pd.DataFrame({"age": [60] * 3, "town": ["E", "unseen", None], "name": "x"})
    assert model.predict(new).tolist() == [True, False, False]


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f.astype({"town": "category"}),
        lambda f: f.astype(object),
        lambda f: f.convert_dtypes(),
        lambda f: f.astype({"age": str}),
        lambda f: pl.DataFrame(f.astype(object).where(f.notna(), None).to_dict("list")),
    ],
)
def test_column_types_do_not_change_the_model(convert):
    assert fit(convert(FRAME)).scorecard_ == fit(FRAME).scorecard_
    np.testing.assert_array_equal(fit(FRAME).predict(convert(FRAME)), LABELS)


def test_lists_of_mixed_cells():
    assert fit(FRAME.to_numpy().tolist()).scorecard_ == fit(FRAME).scorecard_


def test_number_codes_match_as_integers_floats_or_text():
    codes = pd.DataFrame({"code": pd.Categorical(np.arange(900) % 5)})
    model = fit(codes, np.arange(900) % 5 == 3)
    for values in ([3, 1], [3.0, np.nan], ["3", "x"]):
        assert model.predict(pd.DataFrame({"code": values})).tolist() == [True, False]


COUNTS = random.poisson(np.linspace(0.05, 2, 12), (20000, 12))
BUSY = COUNTS[:, [1, 4, 11]].sum(axis=1) + random.normal(size=20000) > 3


@pytest.mark.parametrize(
    "convert",
    [
        *(
            lambda X, t=t: X.astype(t)
            for t in ("f2", "f4", "f8", ">f8", "i1", "i2", "i4", "u1", "u8")
        ),
        np.asfortranarray,
        lambda X: X[::-1].copy()[::-1],
        lambda X: np.ma.masked_array(X, False),
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
    ],
)
def test_storage_does_not_change_the_model(isa, convert):
    expected, found = fit(COUNTS[:8000], BUSY[:8000]), fit(convert(COUNTS[:8000]), BUSY[:8000])
    assert found.scorecard_ == expected.scorecard_
    np.testing.assert_array_equal(found.predict(convert(COUNTS)), expected.predict(COUNTS))


def test_a_wide_sparse_matrix_is_never_made_dense():
    X = sparse.random_array((40000, 200000), density=2e-5, format="csc", rng=0)
    X = sparse.hstack([X, sparse.csc_array(np.arange(40000)[:, None] % 9 == 0)], format="csr")
    model = QBoostClassifier(2).fit(X, np.arange(40000) % 9 == 0)
    assert model.learner_features_.tolist() == [200000]


def test_sparse_rows_may_repeat_a_column_in_any_order():
    model, half = fit(COUNTS, BUSY), sparse.csr_array(COUNTS[:, ::-1] / 2)
    doubled = (half.data.repeat(2), 11 - half.indices.repeat(2), 2 * half.indptr)
    rows = sparse.csr_array(doubled, shape=COUNTS.shape)
    np.testing.assert_array_equal(model.predict_proba(rows), model.predict_proba(COUNTS))
    rows.data[rows.indices == 11] = np.inf
    with pytest.raises(ValueError, match="'x11' contains infinity"):
        model.predict(rows)


def test_close_numbers_are_told_apart_beside_an_outlier():
    """Their leading bits tie, which takes the sort to a second pass."""
    seconds = np.append(1_700_000_000 + np.random.default_rng(0).permutation(200), -0.5)[:, None]
    for cut in 1_700_000_000 + np.array([30, 77, 160]):
        assert fit(seconds, seconds[:, 0] > cut).score(seconds, seconds[:, 0] > cut) == 1


def test_large_close_numbers_are_told_apart():
    seconds = 1_700_000_000 + np.arange(200)[:, None]
    assert fit(seconds, np.arange(200) > 77).score(seconds, np.arange(200) > 77) == 1


@pytest.mark.parametrize("pair", [["no", "yes"], [-1, 1], [False, True], [0.5, 1.5], [b"a", b"b"]])
def test_any_label_type(pair):
    labels = np.array(pair)[LABELS.astype(int)]
    for form in (labels, labels.tolist(), pd.Series(labels).astype("category")):
        np.testing.assert_array_equal(fit(FRAME, form).predict(FRAME), labels)


@pytest.mark.parametrize(
    ("X", "y", "words"),
    [
        (FRAME, np.ones(900), "only one class"),
        (FRAME, None, "target y is None"),
        (FRAME, ["a", "b", np.nan] * 300, "missing .* 300 rows, first in row 2"),
        (FRAME, LABELS[1:], "900 rows but y has 899"),
        (FRAME, np.linspace(0, 1, 900), "continuous"),
        (FRAME.assign(age=np.inf), LABELS, "column 'age' contains infinity"),
        (FRAME.assign(age=pd.Timestamp(0)), LABELS, "column 'age' has type datetime"),
        (FRAME[:0], [], "empty"),
    ],
)
def test_bad_training_data_names_the_cause(X, y, words):
    with pytest.raises(ValueError, match=words):
        fit(X, y)


@pytest.mark.parametrize(
    ("X", "words"),
    [
        (FRAME.drop(columns="town"), "lacks the columns 'town'"),
        (FRAME.rename(columns={"age": "years"}), "lacks the columns 'age'"),
        (FRAME[["town", "age", "age", "name"]], "two columns named 'age'"),
        (FRAME.assign(age="old"), "column 'age' must hold numbers"),
        (FRAME.assign(age=-np.inf), "column 'age' contains infinity"),
    ],
)
def test_changed_columns_name_the_cause(X, words):
    with pytest.raises(ValueError, match=words):
        fit(FRAME).predict(X)


@settings(max_examples=300)
@given(
    seed=seeds,
    rows=st.sampled_from([2, 3, 7, 40, 41, 150]),
    classes=st.integers(2, 6),
    weighted=st.booleans(),
    options=st.fixed_dictionaries(
        {
            "max_learners": st.sampled_from([None, 1, 2, 5, 60]),
            "max_conditions": st.sampled_from([1, 3, 8]),
            "weight_bits": st.sampled_from([1, 2, 8]),
            "window": st.sampled_from([8, 52]),
            "algorithm": st.sampled_from(["newton", "newton", "paper"]),
            "weak_learner": st.sampled_from(["stump", "histogram"]),
            "class_weight": st.sampled_from([None, "balanced"]),
        }
    ),
)
def test_any_awkward_table_gives_a_sound_model(tmp_path, seed, rows, classes, weighted, options):
    random = np.random.default_rng(seed)
    y = np.append([0, 1], random.geometric(random.uniform(0.3, 0.98), rows - 2) % classes)
    X = pd.DataFrame(
        {
            "signal": np.where(random.random(rows) < 0.2, np.nan, y + random.normal(size=rows)),
            "constant": 1.0,
            "empty": np.nan,
            "wide": random.normal(size=rows) * 10.0 ** random.integers(-200, 200, rows),
            "text": pd.Categorical.from_codes(np.where(random.random(rows) < 0.5, y, -1), range(6)),
            "names": [f"n{k}" for k in range(rows)],
        }
    ).iloc[:, random.permutation(6)[: random.integers(1, 7)]]
    weights = np.append([1, 1], random.lognormal(0, 4, rows - 2) * (random.random(rows - 2) < 0.8))
    model = QBoostClassifier(random_state=0, **options).fit(X, y, weights if weighted else None)
    chances = model.predict_proba(X)
    assert all(len(rule.conditions) <= options["max_conditions"] for rule in model.scorecard_.rules)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert model.n_learners_ <= (options["max_learners"] or np.inf)
    assert np.isfinite(model.feature_importances_).all()
    model.save(tmp_path / "model.json")
    np.testing.assert_array_equal(load(tmp_path / "model.json").predict_proba(X), chances)
