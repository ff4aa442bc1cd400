"""What a cell means does not depend on the path that reads it, or on the cells beside it."""

import csv
import io
import re
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from exported import DATABASES, RUNNERS, assert_agrees, selected

from pyqboost import QBoostClassifier, load, read_table
from pyqboost.tables import MismatchWarning

DEBT = np.random.default_rng(0).permutation(300) % 100 + 1
BAD = DEBT > 50
FIT = "--target bad -o model.json"


def trained(run, route, **columns):
    """A model of `bad`, through a CSV file and either the command or pandas."""
    pd.DataFrame(columns).to_csv("train.csv", index=False)
    if route == "python":
        frame = pd.read_csv("train.csv")
        QBoostClassifier().fit(frame.drop(columns="bad"), frame.bad).save("model.json")
    else:
        run(f"fit train.csv {FIT}")
    return load("model.json")


def by_command(run, path):
    return pd.read_csv(io.StringIO(run(f"predict model.json {path}"))).prediction.tolist()


routes = pytest.mark.parametrize("route", ["command", "python"])


def test_the_readmes_model_on_a_table_that_sqlite_imported(run, tmp_path):
    source = Path(__file__).parents[2] / "examples" / "breast_cancer.csv"
    frame = pd.read_csv(source)
    run(f"fit {source} --target diagnosis --max-learners 6 -o model.json")
    frame = frame.mask(np.arange(frame.size).reshape(frame.shape) % 17 == 0)
    names, *rows = csv.reader(io.StringIO(frame.to_csv(index=False)))
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE data ({', '.join(f'[{name}] TEXT' for name in names)})")
        connection.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(names))})", rows)
        found = selected(model := load("model.json"), connection, tmp_path)
    assert found[0].count("malignant") > 150
    assert_agrees(model, frame, found)


@routes
@pytest.mark.parametrize(
    "cells", [(0, 1), (False, True), ("false", "true"), ("f", "t"), (0.0, 1.0)]
)
def test_booleans_in_any_form(run, route, cells, tmp_path):
    model, rows = trained(run, route, owner=BAD, bad=BAD), pd.DataFrame({"owner": cells})
    assert model.rules().rule[0] in ("owner is true", "owner is false")
    assert model.classes_.dtype == bool and model.score(rows, [False, True]) == 1
    rows.to_csv("new.csv", index=False)
    assert by_command(run, "new.csv") == [False, True]
    for database in DATABASES:
        assert database(model, rows, tmp_path)[0] == [False, True]


def test_a_file_with_no_header_and_a_space_after_each_comma(run):
    jobs = np.where(BAD, "Never-worked", np.where(DEBT % 7, "Private", "?"))
    lines = [
        f"{k % 60}, {job}, {'>50K' if bad else '<=50K'}"
        for k, job, bad in zip(range(300), jobs, BAD, strict=True)
    ]
    Path("train.csv").write_text("\n".join(lines))
    Path("test.csv").write_text(".\n".join(lines) + ".\n")
    run("fit train.csv --target -1 -o model.json")
    model, frame = load("model.json"), pd.read_csv("test.csv", header=None)
    assert model.predict(frame).tolist() == by_command(run, "test.csv")
    assert model.score(frame[[0, 1]], frame[2]) == 1


@routes
@pytest.mark.parametrize("export", RUNNERS)
def test_letter_case(run, route, export, tmp_path):
    plans = np.where(BAD, np.where(DEBT % 2, "Plus", "Gold"), "Basic")
    model, rows = (
        trained(run, route, plan=plans, bad=BAD),
        pd.DataFrame({"plan": ["basic", "PLUS"]}),
    )
    rows.to_csv("new.csv", index=False)
    assert model.predict(rows).tolist() == by_command(run, "new.csv") == [False, True]
    assert_agrees(model, rows, export(model, rows, tmp_path))


@routes
@pytest.mark.parametrize("export", RUNNERS)
@pytest.mark.parametrize("codes", [["AA", "Aa", "aa"], ["01", "1", "X"], ["1.10", "1.1", "X"]])
def test_codes_that_differ_only_in_case_or_padding_stay_apart(run, route, export, codes, tmp_path):
    model = trained(run, route, code=np.tile(codes, 50), bad=np.tile([0, 1, 0], 50))
    rows = pd.DataFrame({"code": codes})
    assert model.predict(rows).tolist() == [0, 1, 0]
    assert_agrees(model, rows, export(model, rows, tmp_path))


def test_numbered_categories_beside_a_gap(run, tmp_path):
    grades = DEBT % 4 + 1
    model = QBoostClassifier().fit(pd.DataFrame({"grade": pd.Categorical(grades)}), grades % 2)
    model.save("model.json")
    rows = pd.DataFrame({"grade": [1, 2, None, 3, 4], "other": 0})
    rows.to_csv("new.csv", index=False)
    assert "1.0" in Path("new.csv").read_text()
    found = [model.predict(rows), by_command(run, "new.csv")]
    for own in found + [export(model, rows, tmp_path)[0] for export in RUNNERS]:
        assert np.delete(own, 2).tolist() == [1, 0, 1, 0]


@routes
def test_padded_codes_that_pandas_reads_as_integers(run, route, tmp_path):
    model = trained(run, route, code=["01", "02", "X9"] * 99, bad=[1, 0, 0] * 99)
    rows = pd.read_csv(io.StringIO("code\n01\n02\n"))
    assert model.predict(rows).tolist() == [1, 0]
    for export in RUNNERS:
        assert_agrees(model, rows, export(model, rows, tmp_path))


def test_percent_cells_and_percent_signs(run):
    pd.DataFrame({"debt": DEBT / 100, "bad": BAD}).to_excel("cells.xlsx", index=False)
    pd.DataFrame({"debt": [f"{own}%" for own in DEBT], "bad": BAD}).to_csv("signs.csv", index=False)
    for training in ("cells.xlsx", "signs.csv"):
        run(f"fit {training} {FIT}")
        assert by_command(run, "cells.xlsx") == by_command(run, "signs.csv") == BAD.tolist()
    pd.DataFrame({"debt": DEBT, "bad": BAD}).to_csv("plain.csv", index=False)
    assert "'debt' was trained on percentages" in run("predict model.json plain.csv", fails=True)
    run(f"fit plain.csv {FIT}")
    assert re.search(
        "'debt'.*data row 1 has '.*%'", run("predict model.json signs.csv", fails=True)
    )


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_comma_in_an_unused_column_changes_nothing(run, separator):
    values = [f"{own / 10 + 0.079:.3f}" for own in DEBT]
    frame = pd.DataFrame({"debt": values, "note": ["1,2"] + ["x"] * 299, "bad": BAD})
    frame.to_csv("data.csv", index=False, sep=separator)
    run(f"fit data.csv {FIT}")
    assert by_command(run, "data.csv") == BAD.tolist()
    assert read_table("data.csv").debt.tolist() == list(map(float, values))


def test_a_files_decimal_mark_may_differ_but_is_never_guessed(run):
    trained(run, "command", debt=DEBT * 50.5, size=1, bad=BAD)
    Path("sure.csv").write_text("debt;size\n2,5;1\n4.000;1\n")
    assert by_command(run, "sure.csv") == [False, True]
    # Only the last row shows that the column is not whole numbers.
    Path("unsure.csv").write_text("debt;size\n" + "7;1,5\n" * 500 + "4.000;1\n")
    assert "'debt', '4.000' could have" in run("predict model.json unsure.csv", fails=True)
    assert by_command(run, "unsure.csv --decimal ,")[-1]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("book.xlsx")


def test_a_typed_cell_is_never_parsed_again(run):
    workbook(["a", "b"], [7.125, "20,5"], [4.979, 1.125], ["1,5", "3,25"])
    assert read_table("book.xlsx").to_numpy().tolist() == [
        [7.125, 20.5],
        [4.979, 1.125],
        [1.5, 3.25],
    ]


@pytest.mark.parametrize(("cell", "words"), [("=B3*2", "no stored value"), ("#DIV/0!", "error")])
def test_formulas_without_a_value(run, cell, words):
    trained(run, "command", debt=DEBT, bad=BAD)
    workbook(["debt", "other"], [70, cell], [10, 1])
    assert by_command(run, "book.xlsx") == [True, False]
    for first in (70, cell):
        workbook(["debt", "other"], [first, 1], [cell, 1])
        assert re.search(
            f"'debt', the sheet's row . .*{words}", run("predict model.json book.xlsx", fails=True)
        )


@routes
def test_brackets_and_question_marks_among_numbers(run, route):
    cells = [f"({50 - own:.2f})" if own <= 50 else f"{own - 50:.2f}" for own in DEBT]
    model = trained(run, route, debt=["?", *cells[1:]], bad=BAD)
    assert model.score(pd.DataFrame({"debt": DEBT - 50})[1:], BAD[1:]) == 1


@pytest.mark.parametrize("stray", ["<35", "12 kg", "pending"])
def test_strays_among_numbers_are_named(run, stray):
    frame = pd.DataFrame({"debt": np.where(np.arange(300) % 14 == 5, stray, DEBT.astype(str))})
    with pytest.raises(ValueError, match=f"'debt' must hold numbers, but row 5 has '{stray}'"):
        QBoostClassifier().fit(frame, BAD)
    frame.assign(bad=BAD).to_csv("data.csv", index=False)
    assert f"data row 6 has '{stray}'" in run(f"fit data.csv {FIT}", fails=True)
    run(f"fit data.csv {FIT} --categories debt")
    assert load("model.json").schema_.columns[0].type == "category"


def test_decimals_are_numbers(run):
    frame = pd.DataFrame({"debt": [Decimal(int(own)) / 10 for own in DEBT], "bad": BAD})
    frame.to_parquet("data.parquet")
    run(f"fit data.parquet {FIT}")
    for X in (frame[["debt"]], pa.table(frame[["debt"]])):
        assert QBoostClassifier().fit(X, BAD).rules().rule[0] == load("model.json").rules().rule[0]
    assert re.fullmatch("debt (>|<=) 5.05", load("model.json").rules().rule[0])


@pytest.mark.parametrize(
    ("cells", "words"),
    [({"debt": None}, "'debt' is blank in every row"), ({"plan": "Z"}, "'plan' matches none")],
)
def test_a_column_unlike_its_training(run, cells, words):
    frame = pd.DataFrame({"debt": DEBT, "plan": ["Basic", "Plus"] * 150})
    model = trained(run, "command", **frame, bad=BAD & (frame.plan == "Plus"))
    frame.assign(**cells).to_csv("new.csv", index=False)
    for command in ("predict", "explain"):
        assert re.search(f"{words}.*--force", run(f"{command} model.json new.csv", fails=True))
    assert len(by_command(run, "new.csv --force")) == 300 and words in run.remarks
    with pytest.warns(MismatchWarning, match=words):
        model.predict(pd.read_csv("new.csv"))
