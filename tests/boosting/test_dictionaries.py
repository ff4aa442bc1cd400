import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from oracles import seeds
from sklearn.datasets import load_breast_cancer, load_iris, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pyqboost import QBoostClassifier
from pyqboost.boosting.data import LocalData
from pyqboost.boosting.dictionaries import histograms, rules
from pyqboost.boosting.settings import Settings
from pyqboost.boosting.targets import ClassTarget
from pyqboost.tables.inference import infer_schema

ALGORITHMS = ["newton", "paper"]


def build(family, X):
    """A dictionary and its rows."""
    data = LocalData(X, np.arange(len(X)) % 2)
    settings = Settings.for_tables(QBoostClassifier().get_params())
    return family.prepare(
        data, infer_schema(data.template, {}), ClassTarget.of(data, None), settings
    )


def votes_of(rows, learners):
    return np.array([rows.votes([own])[0].totals([1], 1) for own in learners])


@given(
    arrays(
        np.float64,
        st.tuples(st.integers(2, 300), st.just(1)),
        elements=st.floats(allow_infinity=False),
    ),
)
def test_bins_match_searchsorted_for_any_numbers(isa, X):
    dictionary, rows = build(histograms, X)
    edges = dictionary.binning.edges
    assert (edges[1:] > edges[:-1]).all()
    codes = np.where(np.isnan(X[:, 0]), len(edges) + 1, np.searchsorted(edges, X[:, 0]))
    counts = rows.histograms(None)[0, :, 1] * rows.unit
    np.testing.assert_array_equal(counts, np.bincount(codes, minlength=len(edges) + 2))
    distinct = len(np.unique(X[~np.isnan(X)]))
    assert np.count_nonzero(counts[:-1]) == distinct or len(edges) < 16 < distinct


@given(seeds)
def test_ranking_finds_the_lowest_weighted_errors(seed):
    random = np.random.default_rng(seed)
    X = random.choice([0, 1, 2, 3, np.nan], (40, 3))
    weights, y = random.integers(1, 99, 40), random.choice([-1, 1], 40)
    stumps, rows = build(rules, X)
    errors = (
        votes_of(rows, stumps.rank(rows, np.column_stack([weights * y, weights]), 0, 5)) != y
    ) @ weights
    every = [
        (sign * np.where(np.isnan(x), missing, np.where(x > t, 1, -1)) != y) @ weights
        for x in X.T
        for t in np.unique(x[~np.isnan(x)])[:-1]
        for sign in (1, -1)
        for missing in (1, -1)
    ]
    every += [(np.where(np.isnan(x), s, -s) != y) @ weights for x in X.T for s in (1, -1)]
    assert errors[0] == min(every)
    assert (np.diff(errors) >= 0).all()


def test_confidence_rated_votes_are_half_log_likelihood_ratios():
    X = np.repeat([0.0, 1, 2], 4000)[:, None]
    y = np.where(np.tile(np.arange(4000), 3) < np.repeat([400, 2000, 3000], 4000), 1, -1)
    learners, rows = build(histograms, X)
    votes = votes_of(rows, learners.rank(rows, np.column_stack([y, y * y]), 0, 1))[0, ::4000]
    assert votes / learners.full_vote == pytest.approx(np.log([1 / 9, 1, 3]) / 2, abs=0.04)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_histogram_learner_fits_a_wave(algorithm):
    X = np.random.default_rng(0).uniform(0, 4 * np.pi, (4000, 3))
    y = np.sin(X[:, 1]) > 0
    model = QBoostClassifier(1, weak_learner="histogram", algorithm=algorithm, random_state=0)
    assert model.fit(X, y).score(X, y) > 0.88
    assert model.n_learners_ == 1 < len(model.rules()) <= 16


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "learner",
    [
        DecisionTreeClassifier(max_depth=2),
        DecisionTreeRegressor(max_depth=2),
        LogisticRegression(),
        KNeighborsClassifier(15),
    ],
    ids=str,
)
def test_any_estimator_can_be_the_weak_learner(learner, algorithm, tmp_path):
    X, y = make_classification(600, 6, n_clusters_per_class=1, class_sep=1.5, random_state=0)
    model = QBoostClassifier(4, weak_learner=learner, algorithm=algorithm, window=8, random_state=0)
    assert model.fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.9
    assert 1 <= len(model.estimators_) == model.n_learners_ <= 4
    assert not hasattr(learner, "n_features_in_")
    with pytest.raises(ValueError, match="use pickle"):
        model.save(tmp_path / "model.json")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("form", ["labels", "signs", "chances"])
def test_precomputed_votes_prune_a_forest(form, algorithm):
    X, y = load_breast_cancer(return_X_y=True)
    forest = RandomForestClassifier(100, max_depth=3, random_state=0).fit(X[::3], y[::3])
    chances = np.column_stack([tree.predict_proba(X)[:, 1] for tree in forest.estimators_])
    votes = {"labels": chances.round(), "signs": np.sign(chances - 0.5), "chances": chances}[form]
    model = QBoostClassifier(9, weak_learner="precomputed", algorithm=algorithm, random_state=0)
    model.fit(votes[1::3], y[1::3])
    assert 1 <= model.n_learners_ <= 9
    assert (model.learner_weights_ > 0).all()
    assert model.score(votes[2::3], y[2::3]) > forest.score(X[2::3], y[2::3]) - 0.05


def test_the_paper_predicts_the_sign_of_its_plain_vote():
    random = np.random.default_rng(0)
    y = random.choice([-1, 1], 2000)
    votes = y[:, None] * random.choice([-1, 1], (2000, 30), p=[0.3, 0.7])
    model = QBoostClassifier(algorithm="paper", weak_learner="precomputed", random_state=0)
    totals = votes[:, model.fit(votes, y).learner_features_].sum(axis=1)
    assert model.n_learners_ > 5
    np.testing.assert_array_equal(model.predict(votes)[totals != 0], np.sign(totals[totals != 0]))


def test_members_that_name_one_of_several_classes():
    X, y = load_iris(return_X_y=True)
    names = np.array(["setosa", "versicolor", "virginica"])
    votes = names[np.column_stack([np.roll(y, 20), y, y[::-1]])]
    model = QBoostClassifier(weak_learner="precomputed", random_state=0).fit(votes, names[y])
    assert (model.learner_features_[0], model.score(votes, names[y])) == (1, 1)
    trees = QBoostClassifier(3, weak_learner=DecisionTreeClassifier(max_depth=2), random_state=0)
    assert trees.fit(X, y).score(X, y) > 0.94
    with pytest.raises(ValueError, match="must be labels"):
        model.fit(X, y)
