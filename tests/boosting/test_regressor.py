import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from oracles import seeds
from sklearn.datasets import make_friedman1
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance, r2_score
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyqboost import QBoostRegressor, load

X, y = make_friedman1(3000, noise=0.5, random_state=0)
X = pd.DataFrame(X.round(3)).add_prefix("x")


@parametrize_with_checks([QBoostRegressor(), QBoostRegressor(8, "poisson")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (1e12, 0), (1, 1e9)])
def test_a_sum_of_rules_is_recovered_in_any_units(scale, shift):
    rows = np.random.default_rng(0).integers(10, size=(2000, 5))
    truth = 3.0 * (rows[:, 0] > 4) - 2 * ((rows[:, 1] > 2) & (rows[:, 2] <= 6))
    model = QBoostRegressor(random_state=0).fit(rows, shift + scale * truth)
    assert (model.n_learners_, model.n_conditions_) == (2, 3)
    assert (model.predict(rows) - shift) / scale == pytest.approx(truth, abs=0.02)


def test_sixteen_rules_beat_a_tree_of_twice_the_splits():
    ours, tree = QBoostRegressor(16, random_state=0), DecisionTreeRegressor(max_leaf_nodes=33)
    scores = [own.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) for own in (ours, tree)]
    assert scores[0] > scores[1] + 0.1
    totals = ours.explain(X).points.groupby(level=0).sum().reindex(X.index, fill_value=0)
    card = ours.scorecard_
    assert card.intercepts[0] + card.scales[0] * totals.to_numpy() == pytest.approx(ours.predict(X))


def claims(seed=0, years=1):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {"age": random.integers(18, 80, 30_000), "zone": random.integers(7, size=30_000)}
    )
    rates = (
        0.05 * np.where((rows.age <= 25) & (rows.zone <= 2), 6, 1) * np.where(rows.age > 60, 0.5, 1)
    )
    exposure = random.uniform(0.01, years, len(rows))
    return rows, random.poisson(rates * exposure), exposure, rates


@pytest.mark.parametrize("years", [1, 20])
def test_rates_from_counts_and_exposures(years):
    rows, counts, exposure, rates = claims(years=years)
    model, peer = (
        QBoostRegressor(loss="poisson"),
        PoissonRegressor(alpha=0, solver="newton-cholesky"),
    )
    fitted = [own.fit(rows, counts / exposure, exposure).predict(rows) for own in (model, peer)]
    assert mean_poisson_deviance(rates, fitted[0]) < mean_poisson_deviance(rates, fitted[1]) / 5
    assert fitted[0] @ exposure == pytest.approx(counts.sum(), rel=1e-3)


@settings(max_examples=10)
@given(seeds)
def test_monotone_constraints_hold_in_rules_of_several_conditions(seed):
    signs = dict(zip(X, np.random.default_rng(seed).integers(-1, 2, 10), strict=True))
    model = QBoostRegressor(16, monotonic_cst=signs, random_state=0).fit(X, y)
    for name in X.columns[:5]:
        moved = model.predict(X.assign(**{name: X[name] + 0.2})) - model.predict(X)
        assert (signs[name] * moved >= 0).all()


def test_a_constant_or_noise_gives_the_mean():
    for target in (np.full(3000, 7.0), np.random.default_rng(1).normal(size=3000)):
        assert QBoostRegressor().fit(X, target).predict(X[:1]) == pytest.approx(
            [target.mean()], abs=1e-5
        )


@pytest.mark.parametrize(
    ("loss", "target", "words"),
    [
        ("poisson", y - 10, "not be negative"),
        ("squared_error", np.where(y > 20, np.nan, y), "missing"),
        ("squared_error", np.where(y > 20, "high", "low"), "must hold numbers"),
        ("log_loss", y, "loss must be"),
    ],
)
def test_bad_targets(loss, target, words):
    with pytest.raises(ValueError, match=words):
        QBoostRegressor(loss=loss).fit(X, target)


def test_the_commands_recognise_a_numeric_target(run):
    X.assign(price=y).to_csv("data.csv", index=False)
    printed = run("fit data.csv --target price -o model.json --max-learners 6 --report page.html")
    assert "this is a regression" in run.remarks and "Held-out R²" in printed
    model = load("model.json")
    assert model.scorecard_ == QBoostRegressor(6, random_state=0).fit(X, y).scorecard_
    predictions = pd.read_csv(io.StringIO(run("predict model.json data.csv"))).prediction
    assert predictions.to_numpy() == pytest.approx(model.predict(X))
    scores = json.loads(run("evaluate model.json data.csv --json --size 3"))
    assert scores["r2"] == pytest.approx(r2_score(y, model.at_size(3).predict(X)))
    assert f"predicted {predictions[1]:.4g}" in run("explain model.json data.csv --row 2")
    assert Path("page.html").read_text().count("<svg") == 2
    assert run("show model.json").strip() == model.describe()


def test_the_task_can_be_given(run):
    X.assign(stars=(y // 6).astype(int), group=(y * 1.2).astype(int)).to_csv(
        "data.csv", index=False
    )
    command = "fit data.csv -o model.json --max-learners 2 --columns x3,x4 --target"
    assert "accuracy" in run(f"{command} stars") and "taken as classes" in run.remarks
    assert "R²" in run(f"{command} stars --task regression")
    assert "accuracy" in run(f"{command} group --task classification")
    assert "--positive is for" in run(f"{command} group --positive 3", fails=True)


def test_the_commands_take_an_exposure(run):
    rows, counts, exposure, _ = claims()
    rows.assign(claims=counts, years=exposure).to_csv("data.csv", index=False)
    assert "exp(" in run("fit data.csv --target claims --exposure years -o model.json")
    predicted = load("model.json").predict(rows)
    deviance = mean_poisson_deviance(counts / exposure, predicted, sample_weight=exposure)
    assert json.loads(run("evaluate model.json data.csv --json"))["deviance"] == pytest.approx(
        deviance
    )
