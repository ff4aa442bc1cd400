import dimod
import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import pyqboost
from pyqboost import QBoostClassifier
from pyqboost.samplers import SolverError

X, y = load_breast_cancer(return_X_y=True)
ALGORITHMS = ["newton", "paper"]


@parametrize_with_checks(
    [QBoostClassifier(), QBoostClassifier(8, weight_bits=1), QBoostClassifier(algorithm="paper")],
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("cap", [None, 8])
class TestKnownAnswers:
    @pytest.mark.parametrize("algorithm", ALGORITHMS)
    @pytest.mark.parametrize("values", [2, 20, 200])
    def test_copies_of_a_perfect_feature_give_one_learner(self, cap, algorithm, values):
        x = np.arange(200) % values
        copies, labels = np.tile(x[:, None], 6), x >= values // 2
        model = QBoostClassifier(cap, algorithm=algorithm, random_state=0).fit(copies, labels)
        assert model.n_learners_ == 1
        assert model.score(copies, labels) >= (1 if algorithm == "newton" else 0.98)

    @pytest.mark.parametrize("bits", [1, 2, 4])
    @pytest.mark.parametrize(("conditions", "rules"), [(1, 2), (3, 1)])
    def test_a_band_takes_two_conditions(self, cap, bits, conditions, rules):
        x, labels = np.repeat(np.arange(6), 10)[:, None], np.repeat([0, 0, 1, 1, 0, 0], 10)
        model = QBoostClassifier(cap, weight_bits=bits, max_conditions=conditions).fit(x, labels)
        assert (model.n_learners_, model.n_conditions_, model.score(x, labels)) == (rules, 2, 1)

    @pytest.mark.parametrize("algorithm", ALGORITHMS)
    def test_missing_is_information(self, cap, algorithm):
        x, labels = np.repeat([0, 1, np.nan, np.nan], 10)[:, None], np.repeat([0, 0, 1, 1], 10)
        model = QBoostClassifier(cap, algorithm=algorithm, random_state=0).fit(x, labels)
        assert model.score(x, labels) == 1

    @pytest.mark.parametrize("seed", range(5))
    def test_noise_gives_the_class_frequencies(self, cap, seed):
        noise = np.random.default_rng(seed).normal(size=(2000, 10))
        model = QBoostClassifier(cap, random_state=0).fit(noise[:1000], np.arange(1000) < 100)
        assert not model.predict(noise).any()
        assert np.abs(model.predict_proba(noise[1000:])[:, 0] - 0.9).mean() < 0.03

    @pytest.mark.parametrize("algorithm", ALGORITHMS)
    def test_an_empty_model_still_predicts(self, cap, algorithm):
        model = QBoostClassifier(cap, algorithm=algorithm).fit(
            np.ones((100, 2)), np.arange(100) < 10
        )
        assert model.n_learners_ == 0
        assert model.predict_proba([[5, np.nan]])[0] == pytest.approx([0.9, 0.1], abs=1e-3)

    @pytest.mark.parametrize(("conditions", "rules"), [(1, 4), (3, 2), (4, 1)])
    def test_a_square_takes_four_conditions(self, cap, conditions, rules):
        points = np.random.default_rng(0).integers(-20, 20, (3000, 4))
        inside = (np.abs(points[:, :2]) < 13).all(axis=1)
        model = QBoostClassifier(cap, max_conditions=conditions, random_state=0).fit(points, inside)
        assert (model.n_learners_, model.n_conditions_, model.score(points, inside)) == (
            rules,
            4,
            1,
        )


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("bits", [1, 2, 3])
@pytest.mark.parametrize("cap", [1, 5, 30])
def test_caps_on_learners_points_and_window_are_hard(cap, bits, algorithm):
    class Measuring(dimod.RandomSampler):
        def sample(self, bqm, seed=0):
            assert len(bqm) <= 9
            return super().sample(bqm, seed=seed, num_reads=30)

    for solver in ("tabu", Measuring()):
        model = QBoostClassifier(
            cap, weight_bits=bits, window=9, algorithm=algorithm, solver=solver, random_state=0
        ).fit(X, y)
        assert model.n_learners_ <= cap
        assert set(np.abs(model.learner_weights_)) <= set(range(1, 2**bits))
        assert solver != "tabu" or model.score(X, y) > 0.88


@pytest.mark.parametrize("bits", [1, 4])
def test_a_model_grows_past_its_window(bits):
    data = np.random.default_rng(0).normal(size=(6000, 20))
    labels = data.sum(axis=1) > 0
    small = QBoostClassifier(8, window=8, weight_bits=bits, random_state=0).fit(
        data[:4000], labels[:4000]
    )
    large = QBoostClassifier(70, window=8, weight_bits=bits, random_state=0).fit(
        data[:4000], labels[:4000]
    )
    assert large.n_learners_ > 60
    assert large.score(data[4000:], labels[4000:]) > small.score(data[4000:], labels[4000:]) + 0.12


def test_sixteen_learners_beat_as_many_rounds_of_adaboost():
    data, digits = load_digits(return_X_y=True)
    train, test = (data[::2], digits[::2] % 2), (data[1::2], digits[1::2] % 2)
    peer = AdaBoostClassifier(n_estimators=16, random_state=0).fit(*train)
    ours = QBoostClassifier(16, random_state=0).fit(*train)
    areas = [roc_auc_score(test[1], model.decision_function(test[0])) for model in (ours, peer)]
    assert areas[0] > areas[1] > 0.9


@pytest.mark.parametrize(("algorithm", "cap", "floor"), [("newton", 24, 0.84), ("paper", 100, 0.6)])
def test_classes_share_one_cap(algorithm, cap, floor):
    data, digits = load_digits(return_X_y=True)
    model = QBoostClassifier(cap, algorithm=algorithm, random_state=0).fit(data[::2], digits[::2])
    assert model.learner_weights_.shape == (model.n_learners_, 10)
    assert model.n_learners_ <= cap
    assert model.score(data[1::2], digits[1::2]) > floor


@pytest.mark.parametrize("cap", [None, 16])
@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_are_calibrated(cap, classes):
    data, labels = make_classification(
        23000, 10, n_informative=6, n_classes=classes, flip_y=0.1, random_state=0
    )
    model = QBoostClassifier(cap, random_state=0).fit(data[:3000], labels[:3000])
    chances = model.predict_proba(data[3000:]).ravel()
    happened = (labels[3000:, None] == np.arange(classes)).ravel()
    groups = np.array_split(np.argsort(chances), 10)
    assert np.mean([abs(chances[g].mean() - happened[g].mean()) for g in groups]) < 0.035


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_seed_gives_one_model_on_any_threads_and_path(algorithm, monkeypatch):
    data, labels = make_classification(40000, 40, n_informative=9, random_state=0)
    models = []
    for jobs, path in enumerate([*pyqboost.available_isas(), ""], 1):
        monkeypatch.setenv("QBOOST_ISA", path)
        model = QBoostClassifier(12, algorithm=algorithm, n_jobs=jobs, random_state=7)
        models.append(model.fit(data, labels).scorecard_)
    assert all(model == models[0] for model in models)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("solver", ["anneal", "quantum", "exact", "neal", dimod.ExactSolver()])
def test_other_solvers_train_repeatably(solver, algorithm):
    model = QBoostClassifier(4, window=10, solver=solver, algorithm=algorithm, random_state=0)
    first = model.fit(X, y).scorecard_
    assert model.fit(X, y).scorecard_ == first
    assert model.score(X, y) > 0.9


def test_class_weights_move_the_boundary():
    data, labels = make_classification(4000, weights=[0.95], class_sep=0.6, random_state=0)

    def recall(weights):
        model = QBoostClassifier(8, class_weight=weights, random_state=0).fit(data, labels)
        return model.predict(data[labels == 1]).mean()

    assert recall(None) + 0.2 < recall("balanced") < recall({0: 1, 1: 500})


def test_history_importances_and_progress(capsys):
    data = np.random.default_rng(0).normal(size=(2000, 5))
    labels = 3 * data[:, 3] + data[:, 1] > 0
    model = QBoostClassifier(random_state=0, verbose=True).fit(data, labels)
    assert "learners" in capsys.readouterr().err
    assert np.argsort(-model.feature_importances_)[:2].tolist() == [3, 1]
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.history_[0]["training_loss"] > 3 * model.history_[-1]["training_loss"]
    model.set_params(max_learners=6, verbose=None).fit(data, labels)
    loss = log_loss(labels, model.predict_proba(data))
    assert model.history_[-1]["training_loss"] == pytest.approx(loss)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    "setting",
    [
        {"max_learners": 0},
        {"max_learners": 2.5},
        {"max_conditions": 0},
        {"weight_bits": 9},
        {"window": 1},
        {"algorithm": "fast"},
        {"weak_learner": "tree"},
        {"solver": "best"},
        {"solver": 3},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises((ValueError, TypeError), match=next(iter(setting))):
        QBoostClassifier(**setting).fit(X, y)


def test_a_failed_fit_leaves_the_fitted_model():
    class Failing:
        def sample(self, bqm):
            raise OSError("no link")

    model = QBoostClassifier(4, random_state=0).fit(X, y)
    before = model.predict(X)
    with pytest.raises(SolverError, match="no link"):
        model.set_params(solver=Failing()).fit(X[:, :3], y)
    np.testing.assert_array_equal(model.predict(X), before)
