"""A saved model of each kind and format opens, and damage to one is refused or harmless."""

import contextlib
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from customers import customers
from hypothesis import given, settings
from hypothesis import strategies as st

from pyqboost import QBoostClassifier, load

FIXTURES = Path(__file__).parents[1] / "fixtures"
MIGRATED = "classifier-1", "classifier-2", "classifier-2-command"
JUNK = [None, -1, 0, 1, 2**31 - 1, 2**70, 1e300, -1e-300, "x", "", [], [[]], {}, True]


def use(model, folder):
    """Everything that a loaded model is for."""
    if hasattr(model, "detect"):
        assert model.detect(np.arange(3000).reshape(50, 60) % 251).shape[1] == 5
    elif hasattr(model, "feature_maps"):
        assert np.isfinite(model.transform(np.ones((1, *np.minimum(model.image_shape_, 9))))).all()
    elif hasattr(model, "components_"):
        assert np.isfinite(model.transform(np.ones((1, model.n_features_in_)))).all()
    else:
        row = pd.DataFrame(np.ones((1, model.n_features_in_)), columns=model.schema_.names)
        for own in (model, *map(model.at_size, model.sizes_)):
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                assert len(own.predict(row)) == 1 and own.describe()
                assert not hasattr(own, "classes_") or own.predict_proba(
                    row
                ).sum() == pytest.approx(1)
        model.export(folder / "model.sql")
    model.save(folder / "again.json")


@pytest.mark.parametrize("path", sorted(FIXTURES.iterdir()), ids=lambda path: path.stem)
def test_every_fixture_opens_whole(path, tmp_path):
    use(load(path), tmp_path)
    before, after = (json.loads(p.read_text())["model"] for p in (path, tmp_path / "again.json"))
    assert before.pop("parameters", {}).items() <= after.get("parameters", {}).items()
    if path.stem in MIGRATED:
        # tests/scorecards/test_migration.py compares what these became.
        assert before.pop("feature_names") == [own["name"] for own in after["schema"]["columns"]]
        assert len(before.pop("sizes", [])) == len(after["sizes"])
        del before["scorecard"], before["layout"]
    assert before.items() <= after.items()


def test_a_classifier_in_format_2_keeps_its_aims():
    model, (X, y) = load(FIXTURES / "classifier-2.json"), customers(seed=1)
    assert isinstance(model, QBoostClassifier) and model.sizes_ == [1, 2, 3, 4]
    assert "log-odds of <i>it's gone" in model.describe() and model.score(X, y) > 0.7


@pytest.mark.parametrize("path", sorted(FIXTURES.iterdir()), ids=lambda path: path.stem)
@settings(max_examples=200)
@given(st.data(), st.sampled_from(JUNK))
def test_any_damage_is_refused_or_harmless(path, tmp_path, data, junk):
    document = node = json.loads(path.read_text())
    key = "model"
    while node[key] and isinstance(node[key], dict | list) and data.draw(st.integers(0, 7)):
        node = node[key]
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    node[key] = junk
    (tmp_path / "damaged.json").write_text(json.dumps(document))
    with contextlib.suppress(ValueError):
        use(load(tmp_path / "damaged.json"), tmp_path)
