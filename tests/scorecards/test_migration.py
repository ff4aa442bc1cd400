"""Files of formats 1 and 2 give the scores that their own description defines."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from customers import customers
from exported import RUNNERS, assert_agrees

from pyqboost import load

FIXTURES = Path(__file__).parents[1] / "fixtures"
SIZES = pd.DataFrame(
    {
        "size": np.where(np.arange(300) % 11, np.arange(300) % 37 / 3, np.nan),
        'naïve "kind"': np.array(["a", "b", None, "=c"], dtype=object)[np.arange(300) % 4],
    }
)
X, _ = customers(seed=1)
ROWS = {
    "classifier-1": SIZES,
    "classifier-2": X,
    "classifier-2-command": X.assign(member=X.visits > 2),
}


def scores(card, rows):
    totals = np.zeros((len(rows), len(card["scales"])))
    for rule in card["rules"]:
        for row, value in enumerate(rows.iloc[:, rule["column"]]):
            if "categories" not in rule and not pd.isna(value):
                totals[row] += rule["points"][sum(value > t for t in rule.get("thresholds", ()))]
            elif (text := None if pd.isna(value) else str(value)) in rule.get("categories", ()):
                totals[row] += rule["points"][rule["categories"].index(text)]
    return np.squeeze(totals * card["scales"] + card["intercepts"])


@pytest.mark.parametrize("name", ROWS)
def test_an_old_file_keeps_its_scores_and_learners(name, tmp_path):
    path, rows = FIXTURES / f"{name}.json", ROWS[name]
    old = json.loads(path.read_text())["model"]
    load(path).save(tmp_path / "again.json")
    for model in (load(path), load(tmp_path / "again.json")):
        models = [model, *map(model.at_size, model.sizes_)]
        for own, saved in zip(models, [old, *old.get("sizes", ())], strict=True):
            rules = saved["scorecard"]["rules"]
            np.testing.assert_array_equal(
                own.decision_function(rows), scores(saved["scorecard"], rows)
            )
            assert own.learner_features_.tolist() == [rule["column"] for rule in rules]
            assert own.learner_weights_.ravel().tolist() == [w for r in rules for w in r["weights"]]
            assert own.feature_importances_.tolist() == saved["feature_importances"]
    assert model.max_conditions == 1


@pytest.mark.parametrize("export", RUNNERS)
@pytest.mark.parametrize("name", ROWS)
def test_an_old_file_exports(name, export, tmp_path):
    model = load(FIXTURES / f"{name}.json")
    assert_agrees(model, ROWS[name], export(model, ROWS[name], tmp_path))


def test_an_old_commands_model_reads_files_as_it_did(run):
    rows, path = (
        ROWS["classifier-2-command"].replace("a\nb", "50%"),
        FIXTURES / "classifier-2-command.json",
    )
    rows.to_csv("plain.csv", index=False)
    loud = rows.assign(
        points=rows.points.astype(str) + "%", **{X.columns[1]: rows.iloc[:, 1].str.upper()}
    )
    loud.to_csv("loud.csv", index=False)
    assert run(f"predict {path} loud.csv") == run(f"predict {path} plain.csv")
