"""Rules of several conditions, sample weights, sizing, bins and many categories."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from customers import customers
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import seeds
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.metrics import log_loss, roc_auc_score

from pyqboost import QBoostClassifier, QBoostRegressor


def test_a_rule_prints_plainly():
    X = pd.DataFrame(product(range(18, 70), [True, False], "abc"), columns=["age", "owner", "plan"])
    model = QBoostClassifier().fit(X, (X.age > 30) & (X.age <= 45) & ~X.owner)
    assert model.rules().values.tolist() == [
        ["30.5 < age <= 45.5 and owner is false", "age, owner", 1]
    ]
    assert (model.n_learners_, model.n_conditions_) == (1, 3)


def test_missing_values_and_categories_in_one_rule():
    X = pd.DataFrame([*product([1, 2, 3, None], [*"abcdef", None])] * 9, columns=["debt", "plan"])
    y = ((X.debt > 2) | X.debt.isna()) & X.plan.notna() & (X.plan != "c")
    model = QBoostClassifier().fit(X, y)
    assert model.rules().rule.tolist() == ["(debt > 2.5 or missing) and plan is not 'c'"]
    assert model.score(X, y) == 1


@pytest.mark.parametrize("columns", [2, 30])
@pytest.mark.parametrize("values", [2, 20])
def test_the_exclusive_or_of_two_columns(columns, values):
    X = np.random.default_rng(0).integers(values, size=(4000, columns))
    y = (X[:, 0] >= values // 2) ^ (X[:, -1] >= values // 2)
    model = QBoostClassifier(random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) == 1 and model.n_learners_ <= 3


@settings(max_examples=15)
@given(seeds, st.integers(2, 4), st.sampled_from([2, 3]))
def test_no_condition_is_redundant(seed, most, classes):
    X, y = customers(1500, seed, classes)
    y = np.where((X.visits > 3) & (X.points > 20), y[0], y)
    model = QBoostClassifier(12, max_conditions=most, random_state=0).fit(X, y)
    X = X.set_axis(range(4), axis=1)

    def holds(own):
        cells = X[own.column]
        ends = -np.inf if own.low is None else own.low, own.high or np.inf
        passing = (
            cells.between(*ends, "right") if own.categories is None else cells.isin(own.categories)
        )
        return np.where(cells.isna(), own.missing, passing != own.negated)

    assert model.n_conditions_ > model.n_learners_
    for rule in model.scorecard_.rules:
        flags = np.array([holds(own) for own in rule.conditions])
        assert sum(own.size for own in rule.conditions) <= most
        assert all(
            np.delete(flags, k, axis=0).all(axis=0).sum() > flags.all(axis=0).sum()
            for k in range(len(flags))
        )


def test_noisy_additive_data_keeps_simple_rules():
    random = np.random.default_rng(0)
    X = random.normal(size=(700, 8))
    model = QBoostClassifier(16).fit(X, X[:, :4].sum(axis=1) / 2 + random.logistic(size=700) > 0)
    assert model.n_conditions_ <= 1.4 * model.n_learners_


@pytest.mark.parametrize(
    "model", [QBoostClassifier(), QBoostRegressor(), QBoostRegressor(loss="poisson")], ids=str
)
def test_weights_are_repeats(model):
    X, y = load_breast_cancer(return_X_y=True)
    counts, y = np.random.default_rng(0).integers(0, 4, len(y)), y * (1 + (X[:, 1] > 20))
    repeated = model.set_params(random_state=0).fit(X.repeat(counts, axis=0), y.repeat(counts))
    expected = repeated.scorecard_
    found = model.fit(X, y, counts).scorecard_
    assert found.rules == expected.rules and found.scales == pytest.approx(expected.scales)


def test_small_weights_are_scaled_up_and_one_tiny_weight_changes_little():
    X, y = make_classification(2500, 8, flip_y=0.3, random_state=0)

    def loss(weights):
        model = QBoostClassifier(random_state=0).fit(X[:500], y[:500], weights)
        return log_loss(y[500:], model.predict_proba(X[500:]))

    assert loss(np.full(500, 1e-6)) == pytest.approx(loss(None))
    assert loss(np.append(0.01, np.ones(499))) == pytest.approx(loss(None), abs=0.01)


def test_counts_in_the_thousands_as_weights():
    X, y = pd.DataFrame({"level": [f"L{k}" for k in range(30)] * 2}), np.repeat([0, 1], 30)
    rates, rows = np.tile([0.05, 0.3], 15), np.random.default_rng(0).integers(1000, 5000, 30)
    counts = np.append(rows * (1 - rates), rows * rates).round().astype(int)
    model = QBoostClassifier().fit(X, y, counts)
    assert (
        model.scorecard_
        == QBoostClassifier().fit(X.loc[X.index.repeat(counts)], y.repeat(counts)).scorecard_
    )
    assert model.predict_proba(X[:30])[:, 1] == pytest.approx(rates, abs=0.002)


def mushrooms(random):
    """One column all but tells the class, and three rare cases are the exceptions."""
    X = pd.DataFrame(random.choice([*"abcdefgh"], (8000, 12))).add_prefix("x")
    for column, share in (("x1", 0.008), ("x2", 0.004), ("x3", 0.001)):
        X.loc[random.random(8000) < share, column] = "z"
    return X, X.x0.isin([*"abcd"]) | (X == "z").any(axis=1)


@pytest.mark.parametrize("conditions", [1, 3])
def test_growth_goes_on_after_the_errors_fall_steeply(conditions):
    X, y = mushrooms(np.random.default_rng(0))
    model = QBoostClassifier(16, max_conditions=conditions, random_state=0).fit(X, y)
    assert model.score(X, y) == 1 and model.n_learners_ <= 4


@pytest.mark.parametrize(
    ("rows", "columns", "strength", "base", "cap"),
    [(245, 3, 0.55, -1.1, 16), (800, 20, 0.35, -1, None), (1500, 12, 0.7, -4.9, None)],
    ids=["few rows", "many weak columns", "rare events"],
)
def test_sizing_is_steady_on_weak_signals(rows, columns, strength, base, cap):
    for seed in range(4):
        random = np.random.default_rng(seed)
        X = random.normal(size=(rows + 20_000, columns)).round(1)
        odds = base + X @ (strength * np.geomspace(1.7, 0.2, columns))
        y = odds + random.logistic(size=len(X)) > 0
        models = [
            QBoostClassifier(k, random_state=s).fit(X[:rows], y[:rows])
            for k, s in ((8, 0), (cap, 0), (cap, 1))
        ]
        eight, *areas = (roc_auc_score(y[rows:], m.decision_function(X[rows:])) for m in models)
        assert min(areas) > max(eight - 0.02, roc_auc_score(y, odds) - 0.13)
        assert models[1].n_learners_ == pytest.approx(models[2].n_learners_, rel=0.2, abs=2)


@pytest.mark.parametrize("tail", [False, True])
@pytest.mark.parametrize("estimator", [QBoostClassifier, QBoostRegressor])
def test_a_rare_flag_or_a_far_tail_makes_one_perfect_rule(estimator, tail):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(400_000, 3)), np.zeros(400_000)
    y[random.choice(400_000, 40, replace=False)] = 1
    X[:, 1] = X[:, 1] - 1000 * y * random.uniform(1, 2, len(y)) if tail else y
    model = estimator().fit(X, y)
    assert model.n_learners_ == 1 and model.predict(X) == pytest.approx(y, abs=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_thousands_of_categories_are_used_but_not_overfitted(classes):
    random = np.random.default_rng(0)
    codes, signal = random.integers(1000, size=50_000), random.normal(size=50_000)
    X = pd.DataFrame({"shop": np.char.add("s", codes.astype(str)), "signal": signal})
    assert QBoostClassifier().fit(X[::2], codes[::2] % classes).score(X, codes % classes) == 1
    labels = np.digitize(signal + random.logistic(size=50_000), [0, 1][: classes - 1])
    assert QBoostClassifier().fit(X, labels).feature_importances_[0] == 0


def test_integers_that_doubles_would_merge_are_refused():
    X = 2**60 + np.arange(200)[:, None]
    for table in (X, pd.DataFrame(X, columns=["x0"])):
        with pytest.raises(ValueError, match="'x0' holds integers past"):
            QBoostClassifier().fit(table, np.arange(200) > 77)
