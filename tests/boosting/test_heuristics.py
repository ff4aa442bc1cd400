"""Each heuristic has a case that fails when it is turned off."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss

from pyqboost import QBoostClassifier, QBoostRegressor
from pyqboost.boosting.tuning import TUNINGS


def noisy(seed, rows=300, strength=0.6, base=0.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows + 5000, 8))
    y = base + strength * X[:, :4].sum(axis=1) + random.logistic(size=len(X)) > 0
    return X[:rows], y[:rows], X[rows:], y[rows:]


def loss_on_noisy_tables(cap=16, **shape):
    losses = []
    for seed in range(12):
        X, y, T, t = noisy(seed, **shape)
        losses.append(log_loss(t, QBoostClassifier(cap, random_state=0).fit(X, y).predict_proba(T)))
    return np.mean(losses)


def loss_on_clean_tables():
    return loss_on_noisy_tables(strength=5)


def loss_on_rare_events():
    return loss_on_noisy_tables(rows=1500, base=-4.5)


def rules_on_rare_events():
    return sum(QBoostClassifier().fit(*noisy(k, 1500, base=-4.5)[:2]).n_learners_ for k in range(4))


def rules_where_one_matters():
    X = np.random.default_rng(0).integers(2, size=(2000, 30))
    return QBoostClassifier(30).fit(X, X[:, 0] ^ (np.arange(2000) % 5 == 0)).n_learners_


def rules_on_noise():
    return sum(QBoostClassifier().fit(*noisy(k, strength=0)[:2]).n_learners_ for k in range(4))


def error_on_interactions():
    tables = [make_friedman1(1500, random_state=seed) for seed in range(6)]
    return np.mean([1 - QBoostRegressor(8, random_state=0).fit(*own).score(*own) for own in tables])


def error_on_a_wide_exclusive_or():
    X = np.array([*product([0, 1], repeat=12)])
    return 1 - QBoostClassifier().fit(X, X[:, 3] ^ X[:, 9]).score(X, X[:, 3] ^ X[:, 9])


def loss_on_useless_categories():
    losses = []
    for seed in range(8):
        X, y, T, t = noisy(seed, rows=1000)
        codes = np.random.default_rng(seed).choice([*"abcdefghijklmnop"], (6000, 12))
        frame = pd.DataFrame(np.vstack([X, T])).join(pd.DataFrame(codes, columns=range(8, 20)))
        model = QBoostClassifier(24, max_conditions=1, random_state=0).fit(frame[:1000], y)
        losses.append(log_loss(t, model.predict_proba(frame[1000:])))
    return np.mean(losses)


def error_on_rare_exceptions():
    errors = 0
    for seed in range(6):
        random = np.random.default_rng(seed)
        X = random.random((6000, 8)) < [0.5, 0.5, 0.5, 0.02, 0.01, 0.004, 0.002, 0.5]
        y = (X[:, 0] & (X[:, 1] | X[:, 7])) ^ X[:, 3] ^ X[:, 5]
        errors += 1 - QBoostClassifier(16, random_state=0).fit(X, y).score(X, y)
    return errors


@pytest.mark.parametrize(
    ("changes", "badness"),
    [
        ({"ridge_rows": 1}, loss_on_noisy_tables),
        ({"ridge_power": 0}, loss_on_rare_events),
        ({"rule_penalty": 0}, rules_where_one_matters),
        ({"condition_penalty": 0}, loss_on_noisy_tables),
        ({"fine_penalty": 0}, loss_on_noisy_tables),
        ({"set_penalty": 0}, loss_on_useless_categories),
        ({"scale_rounds": 0}, loss_on_clean_tables),
        ({"optimism": 0}, loss_on_noisy_tables),
        ({"noise_margin": 0}, rules_on_noise),
        ({"rules_per_event": 99}, rules_on_rare_events),
        ({"qubos": 0}, error_on_interactions),
        ({"last_rounds": 0}, error_on_interactions),
        ({"extensions": -99}, error_on_interactions),
        ({"alterations": 0}, error_on_interactions),
        ({"probes": 0}, error_on_a_wide_exclusive_or),
        ({"trust_radii": ()}, error_on_rare_exceptions),
    ],
    ids=lambda own: next(iter(own)) if isinstance(own, dict) else "",
)
def test_turning_it_off_hurts(changes, badness, monkeypatch):
    with_it = badness()
    for loss, tuning in TUNINGS.items():
        monkeypatch.setitem(TUNINGS, loss, replace(tuning, **changes))
    assert with_it < 0.998 * badness()
