"""Runs each export on a frame, and returns the predictions and the probabilities."""

import ctypes
import os
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pyarrow as pa

DRIVER = """#include "model.c"
#include "model.c"
const char *name(int text, int k) { return text ? model_texts[k] : model_numbers[k]; }
int predict(const double *x, const char *const *t, double *p) { return model_predict(x, t, p); }
"""
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2", "-fPIC", "-shared"]


def in_c(model, X, folder):
    model.export(folder / "model.c")
    (folder / "driver.c").write_text(DRIVER)
    command = [os.environ.get("CC", "cc"), *STRICT, "driver.c", "-o", "driver.so", "-lm"]
    subprocess.run(command, check=True, cwd=folder)
    library = ctypes.CDLL(folder / "driver.so")
    library.name.restype = ctypes.c_char_p
    names = [[], []]
    for kind, own in enumerate(names):
        while name := library.name(kind, len(own)):
            own.append(name.decode())
    numbers = np.ascontiguousarray(X[names[0]], dtype=float)
    places, chances = [], np.zeros((len(X), len(model.classes_)))
    for row, texts, own in zip(numbers, X[names[1]].to_numpy(), chances, strict=True):
        pointers = (ctypes.c_char_p * len(texts))(
            *(None if pd.isna(t) else t.encode() for t in texts)
        )
        places.append(library.predict(row.ctypes, pointers, own.ctypes))
    return model.classes_[places], chances


def _selected(model, connection, folder):
    model.export(folder / "model.sql")
    rows = connection.execute((folder / "model.sql").read_text()).fetchall()
    return [row[0] for row in rows], np.array([row[1 : len(model.classes_) + 1] for row in rows])


def in_sqlite(model, X, folder):
    with closing(sqlite3.connect(":memory:")) as connection:
        X.to_sql("data", connection)
        return _selected(model, connection, folder)


def in_duckdb(model, X, folder):
    """NaN stays NaN here, and is NULL in SQLite."""
    columns = {n: pa.array(c.to_numpy(), from_pandas=c.dtype.kind != "f") for n, c in X.items()}
    with duckdb.connect() as connection:
        return _selected(model, connection.register("data", pa.table(columns)), folder)


def in_onnx(model, X, folder):
    model.export(folder / "model.onnx")
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    inputs = {
        own.name: X[own.name].fillna("").to_numpy(object)
        if "string" in own.type
        else X[own.name].to_numpy(float)
        for own in session.get_inputs()
    }
    return session.run(None, inputs)[:2]


RUNNERS = [in_c, in_sqlite, in_duckdb, in_onnx]


def with_hard_rows(model, X):
    """Adds values on and beside each threshold, missing ones, and an unseen category."""
    parts = [X]
    for rule in model.scorecard_.rules:
        near = [np.nextafter(t, end) for t in rule.thresholds for end in (-np.inf, t, np.inf)]
        values = [*near, np.nan] if rule.categories is None else ["unseen", None]
        parts.append(X.iloc[[0] * len(values)].assign(**{X.columns[rule.column]: values}))
    return pd.concat(parts, ignore_index=True)
