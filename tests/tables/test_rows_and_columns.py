"""No row or column is dropped or added silently, and no input is overwritten."""

import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pyqboost import QBoostClassifier, load, read_table
from pyqboost.tables import TableWarning

random = np.random.default_rng(0)
LOANS = pd.DataFrame({"debt": random.integers(1, 101, 300), "note": "fine"})
LOANS["bad"] = (LOANS.debt > 50).astype(int)
FIT = "--target bad -o model.json"


def held_out(printed):
    return float(re.search(r"Held-out accuracy ([\d.]+)%", printed)[1])


@pytest.mark.parametrize("cell", ['"tall', '"'])
@pytest.mark.parametrize("separator", ["\t", ","])
def test_lone_quotes_take_in_no_rows(run, cell, separator):
    lines = LOANS.to_csv(index=False, sep=separator).split("\n")
    for line in (41, 141):
        lines[line - 1] = lines[line - 1].replace("fine", cell)
    Path("data.txt").write_text("\n".join(lines))
    assert re.search("line 41 .*--no-quotes", run(f"fit data.txt {FIT}", fails=True))
    assert "from 300 rows" in run(f"fit data.txt {FIT} --no-quotes")


def test_a_quoted_cell_may_hold_line_ends_separators_and_quotes(run):
    notes = LOANS.assign(note=['one,\n"two", "three"\n\nfour', 'a, "b"', '5" nail'] * 100)
    notes.to_csv("data.csv", index=False)
    assert read_table("data.csv").astype({"note": str}).equals(notes)


@pytest.mark.parametrize("text", ["a,b\n0.9,0.1\n,\n0.1,0.2\n", "a,b\n,\n0.9,0.1\n0.1,0.2\n,\n"])
def test_an_empty_record_keeps_its_line_of_output(run, text):
    rows = pd.DataFrame(random.random((99, 2)), columns=["a", "b"])
    model = QBoostClassifier().fit(rows, rows.a > 0.5)
    model.save("model.json")
    Path("new.csv").write_text(text)
    printed = pd.read_csv(io.StringIO(run("predict model.json new.csv")))
    assert printed.prediction.tolist() == model.predict(pd.read_csv("new.csv"))[:3].tolist()
    with pytest.warns(TableWarning, match="empty rows"):
        assert len(read_table("new.csv")) == 2


@pytest.mark.parametrize("label", ["Total", "Summe", ""])
@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_row_of_totals_is_left_out_and_named(run, label, ending):
    frame = LOANS[["note", "debt", "bad"]].copy()
    frame.loc[300] = label, LOANS.debt.sum(), LOANS.bad.sum()
    (frame.to_csv if ending == "csv" else frame.to_excel)(f"data.{ending}", index=False)
    assert "from 300 rows" in run(f"fit data.{ending} {FIT}") and "left out" in run.remarks
    assert load("model.json").classes_.tolist() == [0, 1]
    assert len(run(f"predict model.json data.{ending}").split()) == 301


@pytest.mark.parametrize("target", [LOANS.bad, LOANS.bad.map({0: "no", 1: "yes"})])
def test_a_header_of_years(run, target):
    years = {year: LOANS.debt + year % 3 for year in (2019, 2020, 2021)}
    frame = pd.DataFrame({"name": [f"n{k}" for k in range(300)], **years, "y": target})
    frame.to_csv("data.csv", index=False)
    assert "from 300 rows" in run("fit data.csv --target -1 -o model.json")
    frame.rename(columns={2020: 1990}).to_csv("data.csv", index=False)
    assert "--header" in run("fit data.csv --target -1 -o model.json", fails=True)


@pytest.mark.parametrize("empty", [pa.null(), pa.float64()])
def test_parquet_parts_with_nulls(run, empty):
    for part, key in enumerate(["1", "__HIVE_DEFAULT_PARTITION__", "2"]):
        table = pa.table(LOANS[100 * part : 100 * part + 100])
        table = table if part else table.set_column(1, "note", pa.nulls(100, empty))
        Path(f"parts/year={key}").mkdir(parents=True)
        pq.write_table(table.select(["debt", "note", "bad"]), f"parts/year={key}/part.parquet")
    assert read_table("parts").isna().sum().to_dict() == {
        "debt": 0,
        "note": 100,
        "bad": 0,
        "year": 100,
    }
    assert "from 300 rows" in run(f"fit parts {FIT}")


@pytest.mark.parametrize("name", ["NO2", "minutes_on_phone", "copy_number", "year"])
def test_integer_columns_are_used_whatever_their_names(run, name):
    values = random.integers(1950, 2025, 75) if name == "year" else random.choice(9000, 75)
    frame = pd.DataFrame({name: values, "other": 1, "bad": values > np.median(values)})
    assert QBoostClassifier().fit(frame[[name, "other"]], frame.bad).rules().feature[0] == name
    frame.to_csv("data.csv", index=False)
    assert name in run(f"fit data.csv {FIT}")


DAYS = pd.date_range("2020-01-01", periods=60).repeat(10)


@pytest.mark.parametrize(
    ("values", "role", "ending"),
    [
        (np.sort(random.choice(10**6, 600, replace=False)), "identifiers", "csv"),
        ([f"P-{k}" for k in range(600)], "identifiers", "csv"),
        (DAYS, "dates", "csv"),
        (DAYS, "dates", "xlsx"),
        (DAYS, "dates", "parquet"),
        *((DAYS.strftime(own), "dates", "csv") for own in ("%d/%m/%y", "%b %d, %Y", "%Y%m%d")),
    ],
)
def test_identifiers_and_dates_are_left_out_and_named(run, values, role, ending):
    frame = pd.DataFrame(
        {"patient": values, "noise": random.random(600), "bad": np.arange(600) < 300}
    )
    getattr(frame, {"xlsx": "to_excel"}.get(ending, f"to_{ending}"))(f"data.{ending}", index=False)
    assert held_out(run(f"fit data.{ending} {FIT}")) < 60
    assert f"left out as {role}: 'patient'" in run.remarks


def test_copies_of_a_row_are_held_out_together(run):
    noise = (
        pd.DataFrame(random.normal(size=(100, 10))).add_prefix("x").assign(bad=np.arange(100) % 2)
    )
    pd.concat([noise] * 5).sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    assert held_out(printed := run(f"fit data.csv {FIT}")) < 65 and "or their copies" in printed


def test_rows_that_are_equal_by_chance_are_no_copies(run):
    towns = np.arange(1200) % 60
    pd.DataFrame({"town": [f"t{k}" for k in towns], "bad": towns % 2}).to_csv(
        "data.csv", index=False
    )
    assert held_out(run(f"fit data.csv {FIT}")) == 100


def test_no_command_overwrites_its_input(run):
    Path("parts").mkdir()
    LOANS.to_parquet("parts/a.parquet")
    LOANS.to_csv("data.csv", index=False)
    Path("link").symlink_to("parts/a.parquet")
    run(f"fit parts {FIT}")
    for output in ("parts/a.parquet", "parts/new.csv", "link", "model.json"):
        assert "would overwrite" in run(f"predict model.json parts -o {output}", fails=True)
    with open("data.csv") as source:
        command = [
            sys.executable,
            "-m",
            "pyqboost",
            "fit",
            "-",
            "--target",
            "bad",
            "-o",
            "data.csv",
        ]
        assert (
            "standard input"
            in subprocess.run(command, stdin=source, capture_output=True, text=True).stderr
        )
    assert pd.read_csv("data.csv").equals(LOANS) and pd.read_parquet("parts").equals(LOANS)
