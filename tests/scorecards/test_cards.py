"""The scorecard as people read it, the models at every size, and monotone constraints."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pytest
from customers import AGE, SPEND, TOWN, customers
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss, roc_auc_score

from pyqboost import QBoostClassifier, load

X, y = customers()


def fitted(*arguments, **settings):
    return QBoostClassifier(*arguments, random_state=0, **settings).fit(X, y)


@pytest.mark.parametrize("label", [None, "<i>it's gone"])
@pytest.mark.parametrize("learner", ["stump", "histogram"])
def test_points_add_up_to_the_predicted_risk(label, learner):
    model = fitted(8, pos_label=label, weak_learner=learner)
    totals = model.explain(X).points.groupby(level=0).sum().reindex(X.index, fill_value=0)
    risks = model.risks().set_index("points").risk
    assert risks.is_monotonic_increasing
    assert risks[totals].to_numpy() == pytest.approx(model.predict_proba(X)[:, int(not label)])
    assert model.explain(X.iloc[5]).equals(model.explain(X[5:6]))


def test_printed_rules_apply_exactly():
    plain = X.set_axis(["age", "town", "spend", "visits"], axis=1).drop(columns="town").dropna()
    model = QBoostClassifier(12, random_state=0).fit(plain, y[plain.index])
    assert model.n_conditions_ > model.n_learners_
    for own in model.scorecard_.conditions:
        end = own.high if own.low is None else own.low
        plain = pd.concat([plain, plain[:40].assign(**{plain.columns[own.column]: end})])
    totals = sum(plain.eval(rule) * points for rule, _, points in model.rules().values)
    expected = model.risks().set_index("points").risk[totals]
    assert model.predict_proba(plain)[:, 1] == pytest.approx(expected.to_numpy())


def test_frames_match_by_name():
    model = fitted(8)
    shuffled = X[X.columns[::-1]].assign(extra="x")
    for frame in (shuffled, pl.from_pandas(shuffled)):
        assert (model.predict_proba(frame) == model.predict_proba(X)).all()
    with pytest.raises(ValueError, match="lacks the columns 'visits'"):
        model.predict(X.drop(columns="visits"))


def test_every_size_is_as_good_as_its_own_fit(tmp_path):
    model = fitted(10, every_size=True)
    assert model.sizes_ == list(range(1, 11)) and model.scorecard_ == fitted(10).scorecard_
    model.save(tmp_path / "model")
    for size in (1, 3, 5, 9):
        smaller = load(tmp_path / "model").at_size(size)
        assert smaller.n_learners_ == size
        losses = [log_loss(y, own.predict_proba(X)) for own in (smaller, fitted(size))]
        assert losses[0] < 1.02 * losses[1]
    with pytest.raises(ValueError, match="every_size=True"):
        fitted(4).at_size(2)


def test_every_size_with_more_classes_and_the_papers_algorithm():
    for settings_, data in (({}, customers(classes=3)), ({"algorithm": "paper"}, (X, y))):
        model = QBoostClassifier(5, every_size=True, random_state=0, **settings_).fit(*data)
        assert 1 <= model.at_size(3).n_learners_ <= 3 and model.at_size(3).score(*data) > 0.5


@settings(max_examples=25)
@given(
    st.integers(0, 99),
    st.sampled_from([{}, {"weight_bits": 1}, {"algorithm": "paper"}, {"max_learners": 30}]),
    st.tuples(*[st.sampled_from([1, -1])] * 2),
    st.sampled_from([0, 1]),
)
def test_monotone_constraints_hold(seed, arguments, signs, positive):
    rows, labels = customers(500, seed)
    directions = dict(zip((AGE, SPEND), signs, strict=True))
    model = QBoostClassifier(
        monotonic_cst=directions, pos_label=np.unique(y)[positive], **arguments
    )
    model.set_params(random_state=seed).fit(rows, labels)
    for name, sign in directions.items():
        grid = rows.iloc[[0] * 500].assign(**{name: np.sort(rows[name].fillna(0))})
        assert (sign * np.diff(model.predict_proba(grid)[:, positive]) >= 0).all()


def test_a_true_constraint_costs_nothing():
    free, bound = fitted(12), fitted(12, monotonic_cst={AGE: -1}, pos_label="stay")
    assert log_loss(y, bound.predict_proba(X)) < 1.02 * log_loss(y, free.predict_proba(X))


@pytest.mark.parametrize(
    ("settings_", "cause"),
    [
        ({"monotonic_cst": {"height": 1}}, "'height', which is not a column"),
        ({"monotonic_cst": [1, 0]}, "each of the 4 columns"),
        ({"monotonic_cst": {TOWN: 1}}, "not a quantity"),
        ({"monotonic_cst": {AGE: 1}, "weak_learner": "histogram"}, "stumps"),
        ({"pos_label": "maybe"}, "'maybe'"),
    ],
)
def test_bad_aims(settings_, cause):
    with pytest.raises(ValueError, match=cause):
        fitted(**settings_)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        assert not {"src", "href"} & dict(attributes).keys()

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("classes", [2, 3])
def test_the_report_holds_the_rules_as_text(tmp_path, classes):
    model = QBoostClassifier(8, every_size=True, random_state=0).fit(*customers(classes=classes))
    rows, labels = customers(seed=1, classes=classes)
    model.report(tmp_path / "page", rows, labels)
    page = Page((tmp_path / "page").read_text())
    assert page.tags.count("svg") == 3 and not {"script", "b", "i"} & set(page.tags)
    assert all(rule in page.text for rule in model.rules().rule)
    chances = model.predict_proba(rows)
    auc = roc_auc_score(labels, chances[:, 1] if classes == 2 else chances, multi_class="ovr")
    assert f"{auc:.3f}" in page.text and f"{model.score(rows, labels):.1%}" in page.text


def test_a_report_of_no_rules_and_one_class(tmp_path):
    model = QBoostClassifier(every_size=True).fit(np.zeros((50, 1)), [0] * 40 + [1] * 10)
    model.report(tmp_path / "page", np.zeros((3, 1)), [0, 0, 0])
    assert "nan" not in (tmp_path / "page").read_text()
