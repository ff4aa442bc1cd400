import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from customers import customers
from sklearn.metrics import roc_auc_score

from pyqboost import load

X, y = customers(400)
X = X.set_axis(["age", "town", "spend", "visits"], axis=1).replace({"a\nb": "Bath"})
TABLE = X.assign(member=X.visits > 2, left=np.where(y == "stay", "No", "Yes"))
TABLE.insert(0, "account", [f"{n:05}" for n in range(len(X))])
FIT = "--target left -o model.json --max-learners 8"


@pytest.fixture
def clean(run):
    TABLE.to_csv("data.csv", index=False)
    run(f"fit data.csv {FIT} --id account --every-size")
    return load("model.json")


def workbook(path):
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="Notes", index=False)
        TABLE.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["B1"] = "Customers, 2026"
        for cell in book.sheets["Data"]["D"]:
            cell.data_type = "s"  # One town looks like a formula.


def folder(path):
    Path(path).mkdir()
    for first in (0, 200):
        TABLE[first : first + 200].to_parquet(f"{path}/part-{first}.parquet")


def shouting(path):
    loud = TABLE.copy()
    loud.loc[::5, ["town", "left"]] = loud.loc[::5, ["town", "left"]].apply(lambda c: c.str.upper())
    loud.to_csv(path, index=False)


@pytest.mark.parametrize("write", [workbook, TABLE.to_parquet, folder, shouting])
def test_other_formats_give_the_clean_model(run, clean, write):
    expected = run("predict model.json data.csv")
    write("other.xlsx")
    assert run("predict model.json other.xlsx") == expected
    run(f"fit other.xlsx {FIT} --id account")
    assert load("model.json").scorecard_ == clean.scorecard_


def test_damaged_and_ambiguous_files(run):
    workbook("book.xlsx")
    assert "['Notes', 'Data']" in run("fit book.xlsx --target -1 -o m", fails=True)
    assert "from 400 rows" in run("fit book.xlsx --target -1 -o m --sheet data")
    for whole, words in (
        (Path("book.xlsx").read_bytes(), "workbook"),
        (TABLE.to_parquet(), "Parquet"),
    ):
        Path("cut").write_bytes(whole[:900])
        assert words in run(f"fit cut {FIT}", fails=True)


def test_identifiers_are_carried_and_make_no_rule(run, clean):
    rows = list(csv.reader(io.StringIO(run("predict model.json data.csv"))))
    assert [row[0] for row in rows] == ["account", *TABLE.account]
    assert "\n'=1+1," in run("predict model.json data.csv --id town")
    ordered = TABLE.sort_values("left").assign(account=np.arange(400))
    ordered.to_csv("data.csv", index=False)
    assert "account" not in run(f"fit data.csv {FIT}")
    assert "account" in run(f"fit data.csv {FIT} --columns account,age")
    ordered.assign(account=520_000 + 31 * ordered.account).to_csv(
        "data.csv", index=False, header=False
    )
    assert "x0" not in run("fit data.csv --target -1 -o model.json")


def test_the_positive_class_and_directions(run, clean):
    printed = run(f"fit data.csv {FIT} --positive no --rising spend --falling age")
    model = load("model.json")
    assert "log-odds of No" in printed and model.monotonic_cst == {"spend": 1, "age": -1}
    assert "'Maybe'" in run(f"fit data.csv {FIT} --positive Maybe", fails=True)
    assert "either rising or falling" in run(f"fit data.csv {FIT} --rising left", fails=True)


def test_explain(run, clean):
    printed = run("explain model.json data.csv --row 3")
    row = TABLE[2:3].astype({"member": str})
    fired = clean.explain(row)
    assert "Row 3, account 00002" in printed and f"{clean.predict_proba(row)[0, 1]:.1%}" in printed
    assert re.findall(r"\n *([-+]?\d+)  (.*)", printed) == [
        *((f"{points:+d}", rule) for rule, _, points in fired.values),
        (str(fired.points.sum()), "in all"),
    ]
    assert "from 1 to 400" in run("explain model.json data.csv --row 0", fails=True)


def test_evaluate_and_sizes(run, clean):
    rows, small = TABLE.astype({"member": str}), clean.at_size(2)
    scores = json.loads(run("evaluate model.json data.csv --json --size 2 --report page.html"))
    assert scores["accuracy"] == small.score(rows, TABLE.left)
    assert scores["auc"] == pytest.approx(roc_auc_score(TABLE.left, small.decision_function(rows)))
    assert Path("page.html").read_text().count("<svg") == 3
    assert run("show model.json --size 2").strip() == small.describe()
    assert len(pd.read_csv(io.StringIO(run("show model.json --csv")))) == clean.n_learners_
    TABLE.replace({"Yes": "Maybe"}).to_csv("data.csv", index=False)
    assert "'Maybe' is not among" in run("evaluate model.json data.csv", fails=True)


def test_fit_writes_a_report(run, clean):
    accuracy = re.search(r"accuracy ([\d.]+%)", run(f"fit data.csv {FIT} --report page.html"))[1]
    assert accuracy in Path("page.html").read_text()
    assert "overwrite" in run(f"fit data.csv {FIT} --report model.json", fails=True)


def test_export(run, clean):
    clean.export("expected.sql", name="main.people")
    assert (
        run("export model.json --format SQL --name main.people")
        == Path("expected.sql").read_bytes().decode()
    )
    assert "-o" in run("export model.json", fails=True)


def test_a_model_from_python_reads_booleans_and_unnamed_columns(run, clean):
    flags = pd.DataFrame({"member": TABLE.member, "age": TABLE.age})
    for rows in (flags, flags.to_numpy(float)):
        clean.fit(rows, TABLE.member).save("model.json")
        flags.assign(truth=TABLE.member).to_csv("data.csv", index=False)
        assert "Accuracy 100.0%" in run("evaluate model.json data.csv --target truth")
