import csv
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyqboost import QBoostClassifier, load

random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "height": np.where(random.random(200) < 0.1, np.nan, random.normal(1.7, 0.1, 200).round(2)),
        "income": random.integers(500, 9000, 200) + 0.5,
        "town": random.choice(["Lyon", "Le Mans", "Nice, centre", "007"], 200),
    }
)
TABLE["paid"] = np.where(
    (TABLE.height > 1.7) * 1 + (TABLE.income > 4000) + (TABLE.town == "007") > 1, "yes", "no"
)
CLEAN = TABLE.to_csv(index=False)
FIT = "fit data.csv --target paid -o model.json --max-learners 4 --max-conditions 1"


def write(text, encoding="utf-8"):
    Path("data.csv").write_bytes(text.encode(encoding))


def test_fit_show_and_predict_agree_with_python(run):
    write(CLEAN)
    report = run(FIT)
    assert run("show model.json") in report
    assert "'007'" in report
    predictions = pd.read_csv(io.StringIO(run("predict model.json data.csv")))
    assert predictions.prediction.tolist() == TABLE.paid.tolist()
    expected = load("model.json").predict_proba(TABLE.drop(columns="paid"))
    assert predictions.iloc[:, 1:].to_numpy() == pytest.approx(expected, abs=1e-6)


def test_the_held_out_score_is_honest_on_noise(run):
    pd.DataFrame(random.normal(size=(120, 300))).assign(y=np.arange(120) % 2).to_csv("data.csv")
    report = run("fit data.csv --target y -o model.json --max-learners 30")
    assert float(re.search(r"Held-out accuracy ([\d.]+)%", report)[1]) < 65


SAVED_AS = {
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "quotes": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "spaces": TABLE.to_csv(index=False, sep="|").replace("|", " | "),
    "title": "Customers, 2026\n\n" + CLEAN,
    "padded title": "Customers,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n", 5) + "\n  \n",
    "missing as words": TABLE.to_csv(index=False, na_rep="N/A"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "some trailing commas": CLEAN.replace("yes\n", "yes,\n", 9),
    "spaces before quotes": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "index": TABLE.to_csv(),
    "thousands": TABLE.assign(income=TABLE.income.map("${:,.2f}".format)).to_csv(index=False),
    "capitals": CLEAN.replace("town,paid", "TOWN,Paid"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them(run, form):
    write(CLEAN)
    run(FIT)
    expected, predictions = load("model.json").scorecard_, run("predict model.json data.csv")
    write(SAVED_AS[form])
    lines = run("predict model.json data.csv").split("\n")
    if form == "empty rows":
        # A record of empty cells keeps its line.
        del lines[1:11:2]
    assert "\n".join(lines) == predictions
    run(FIT)
    assert load("model.json").scorecard_ == expected


def test_kept_dates_keep_their_spelling_and_rows_of_missing_values_stay(run):
    times = np.where(TABLE.town == "007", "2026-01-02T10:00", "2026-03-04T10:00")
    write(TABLE.assign(town=times).to_csv(index=False))
    assert "T10:00" in run(f"{FIT} --keep town")
    write(f"height,income,town\n1.8,5000,{times[0]}\n?,?,?\n-,-,-\n,,\nNA,NA,NA\n")
    assert len(run("predict model.json data.csv").split()) == 6


def test_dashes_under_the_header_are_not_a_row(run):
    write(CLEAN)
    run(FIT)
    expected = run("predict model.json data.csv")
    write(CLEAN.replace("paid\n", "paid\n,,-,-\n"))
    assert run("predict model.json data.csv") == expected


def test_no_header_with_or_without_the_target(run):
    moved = TABLE[["height", "paid", "income", "town"]]
    write(moved.to_csv(index=False, header=False, na_rep="?"))
    assert "x2 " in run("fit data.csv --target 1 -o model.json")
    expected = run("predict model.json data.csv")
    assert [line.split(",")[0] for line in expected.split()[1:]] == TABLE.paid.tolist()
    write(moved.drop(columns="paid").to_csv(index=False, header=False))
    assert run("predict model.json data.csv") == expected
    write(moved[:1].to_csv(index=False, header=False))
    assert run("predict model.json data.csv").split() == expected.split()[:2]
    write("1,2\n3,4\n")
    assert "2 columns and no header" in run("predict model.json data.csv", fails=True)


def test_predict_matches_columns_by_name_and_types_by_the_model(run):
    write(CLEAN)
    run(FIT)
    write("extra,town,income,height\nx,007,8000,1.5\ny,Lyon,8000,1.5\n")
    assert re.findall("\n(yes|no)", run("predict model.json data.csv")) == ["yes", "no"]
    write("town,height\nLyon,1.5\n")
    assert "lacks the columns 'income'" in run("predict model.json data.csv", fails=True)
    write("town,income,height\nLyon,lots,1.5\n")
    assert "data row 1 has 'lots'" in run("predict model.json data.csv", fails=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        (CLEAN.split("\n")[0], "no rows"),
        (CLEAN.replace("paid", "owed"), "no column 'paid'; its columns are 'height'"),
        (CLEAN.replace("yes", "no"), "only one class"),
        (CLEAN.replace("yes", "", 1), "'paid' is missing in 1 rows"),
        (CLEAN.replace("paid\n", "paid\n?,?,?,?\n"), "missing in 1 rows, first in data row 1"),
        (CLEAN + "1.5,inf,Lyon,no\n", "'income' contains infinity"),
        (CLEAN + "1.5,12O0,Lyon,no\n", "data row 201 has '12O0'"),
        (CLEAN + "1.5,12\n", "line 202 .* 2 cells, not 4"),
        (CLEAN + "1.5,1,200,Lyon,no\n", "line 202 .* 5 cells, not 4"),
        (CLEAN + '1.5,12,Lyon,"no\n1.6,13,Lyon,no\n', "line 202 .* never closed"),
        (CLEAN.replace("height", "town"), "two columns 'town'"),
        ("a;paid\n1,234;yes\n2,345;no\n", "--decimal"),
        (CLEAN.replace("Lyon", "Nîmes"), "--encoding"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_failed_fit_names_the_cause_and_keeps_the_old_model(run, text, words):
    Path("model.json").write_text("precious")
    write(text, "latin-1")
    assert re.search(words, run(FIT, fails=True))
    assert Path("model.json").read_text() == "precious"


def test_the_data_is_never_overwritten(run):
    write(CLEAN)
    assert "overwrite" in run("fit data.csv --target paid -o data.csv", fails=True)


def test_labels_stay_text(run):
    write(CLEAN.replace("yes", "=1+1").replace("height", "\x1b[2Jheight"))
    assert "\x1b" not in run(FIT)
    assert "\n'=1+1," in run("predict model.json data.csv")


def test_fit_gives_the_estimators_model_without_loading_scikit_learn(run):
    write(CLEAN)
    command = [sys.executable, "-X", "importtime", "-m", "pyqboost", *FIT.split()]
    assert "sklearn" not in subprocess.run(command, capture_output=True, text=True).stderr
    expected = QBoostClassifier(4, max_conditions=1, random_state=0).fit(
        TABLE.drop(columns="paid"), TABLE.paid
    )
    assert load("model.json").scorecard_ == expected.scorecard_


def test_predict_loads_neither_scikit_learn_nor_dimod(run):
    write(CLEAN)
    run(FIT)
    command = [sys.executable, "-X", "importtime", "-m", "pyqboost", "predict", "model.json", "-"]
    done = subprocess.run(command, input=CLEAN, capture_output=True, text=True, check=True)
    assert len(done.stdout.split()) == 201
    assert not re.search("sklearn|dimod", done.stderr)
