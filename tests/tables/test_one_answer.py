"""One model gives one answer on every path, however a table spells its values."""

import io
import unicodedata
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from exported import DATABASES, assert_agrees, in_c, in_onnx, in_postgresql
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pyqboost import QBoostClassifier, QBoostRegressor, load, read_table
from pyqboost.distributed import DaskQBoostRegressor

ROWS = 240
WORDS = ["Basic", "Le Mans", "Nîmes", "MÜNCHEN", "Σοφός", "a,b", 'say "hi"', "Inc", "None"]
SPELLINGS = [
    str,
    str.upper,
    str.lower,
    " {} ".format,
    "{}.".format,
    lambda text: text.replace(" ", "  "),
    lambda text: unicodedata.normalize("NFD", text),
]
MONEY = ["{:.2f}", "{:,.2f}", "${:,.2f}", " {:.2f} ", "{:.2f} €", "{:e}"]
BLANKS = ["", " ", "?", "NA", "n/a", "NULL", "nan"]
FORMATS = ["csv", "tsv", "xlsx", "parquet"]


def clean_table(random):
    def gapped(values):
        return pd.Series(values).where(random.random(ROWS) > 0.1)

    return pd.DataFrame(
        {
            "amount": gapped(random.integers(-300_000, 300_000, ROWS) / 100),
            "share": random.integers(0, 1000, ROWS) / 1000,
            "member": gapped(random.random(ROWS) < 0.5).astype("boolean"),
            "plan": gapped(random.choice(WORDS, ROWS)),
            "code": gapped(random.choice(["01", "02", "-3", "1.5", "X9"], ROWS)),
        }
    )


def as_written(clean, random, comma):
    """The same values as text, each cell in a spelling of its own."""

    def pick(options):
        return options[random.integers(len(options))]

    def number(text):
        return text.translate(str.maketrans(".,", ",.")) if comma else text

    def money(value):
        bracketed = value < 0 and random.random() < 0.3
        return number(f"({-value:,.2f})" if bracketed else pick(MONEY).format(value))

    spellers = {
        "amount": money,
        "share": lambda value: number(f"{100 * value:.1f}%"),
        "member": lambda value: pick(SPELLINGS[:4])(str(value)),
        "plan": lambda value: pick(SPELLINGS)(value),
        "code": lambda value: pick([value, value + {"-3": ".0", "1.5": "0"}.get(value, "")]),
    }
    spellers["code"] = (lambda own: own) if clean.attrs.get("training") else spellers["code"]
    cells = {n: [pick(BLANKS) if pd.isna(v) else spellers[n](v) for v in clean[n]] for n in clean}
    return pd.DataFrame(cells)


def saved(frame, stem, form):
    path = f"{stem}.{form}"
    if form == "xlsx":
        frame.to_excel(path, index=False)
    elif form == "parquet":
        frame.to_parquet(path, index=False)
    else:
        frame.to_csv(path, index=False, sep="," if form == "csv" else "\t")
    return path


@pytest.mark.xdist_group("postgresql")
@settings(max_examples=12, phases=[Phase.generate])
@given(
    seed=st.integers(0, 2**32),
    form=st.sampled_from(FORMATS),
    comma=st.booleans(),
    route=st.sampled_from(["command", "read_table", "frame"]),
    regression=st.booleans(),
)
def test_every_path_agrees(run, postgresql, seed, form, comma, route, regression):
    random, folder = np.random.default_rng(seed), Path.cwd()
    train, clean = clean_table(random), clean_table(random)
    train.attrs["training"] = True
    effects = [
        train.amount.fillna(9999) > 500,
        train.share > 0.4,
        train.member.fillna(False),
        train.plan.isin(random.choice(WORDS, 4)),
        train.code.isin(["01", "-3"]),
    ]
    y = sum(own.to_numpy(float) for own in effects) + random.normal(0, 0.1, ROWS)
    y = y if regression else y > 2.4
    written = as_written(train, random, comma)
    path = saved(written.assign(y=y), "train", form)
    if route == "command":
        run(f"fit {path} --target y -o model.json --max-learners 12")
    else:
        X = read_table(path).drop(columns="y") if route == "read_table" else written
        (QBoostRegressor if regression else QBoostClassifier)(12).fit(X, y).save("model.json")
    model = load("model.json")
    types = [column.type for column in model.schema_.columns]
    assert types == ["number", "number", "boolean", "category", "category"]
    assert model.score(train, y) > 0.85

    scores = model.predict if regression else lambda X: model.predict_proba(X)[:, 1]
    expected, written = scores(clean), as_written(clean, random, comma)
    other_mark = as_written(clean, random, not comma)
    for stem, table in (("typed", clean), ("written", written), ("other", other_mark)):
        for own in FORMATS:
            printed = pd.read_csv(io.StringIO(run(f"predict model.json {saved(table, stem, own)}")))
            np.testing.assert_allclose(printed.iloc[:, -1], expected, rtol=1e-5)
        frames = [
            pd.read_csv(f"{stem}.csv"),
            pd.read_excel(f"{stem}.xlsx", engine="openpyxl"),
            read_table(f"{stem}.tsv", schema=model.schema_),
            pl.read_parquet(f"{stem}.parquet"),
            pq.read_table(f"{stem}.parquet").select([4, 3, 2, 1, 0]),
        ]
        for frame in frames:
            np.testing.assert_array_equal(scores(frame), expected)
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(scores(written.to_numpy()), expected)
    if regression:
        lazy = DaskQBoostRegressor()
        vars(lazy).update(vars(model))
        parts = lazy.predict(dd.from_pandas(written, 3))
        np.testing.assert_array_equal(parts.compute(scheduler="sync"), expected)

    for table in (clean, written):
        for database in DATABASES:
            assert_agrees(model, clean, database(model, table, folder))
        assert_agrees(model, clean, in_postgresql(postgresql, model, table, folder))
    spelt = clean.assign(plan=written.plan, code=written.code)
    for program in (in_c, in_onnx):
        assert_agrees(model, clean, program(model, spelt, folder))
