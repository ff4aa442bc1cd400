"""Runs each export on a frame, and returns the predictions and any probabilities."""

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
double predict(const double *x, const char *const *t, double *p) { (void)p; return CALL; }
"""
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1", "-fPIC", "-shared"]


def _classes(model):
    return getattr(model, "classes_", np.array([]))


def _texts(column, missing):
    return [missing if pd.isna(cell) else str(cell) for cell in column]


def in_c(model, X, folder):
    classes, stem = _classes(model), os.urandom(4).hex()
    model.export(folder / "model.c")
    call = "model_predict(x, t, p)" if len(classes) else "model_predict(x, t)"
    (folder / "driver.c").write_text(DRIVER.replace("CALL", call))
    command = [os.environ.get("CC", "cc"), *STRICT, "driver.c", "-o", f"{stem}.so", "-lm"]
    subprocess.run(command, check=True, cwd=folder)
    library = ctypes.CDLL(folder / f"{stem}.so")
    library.name.restype, library.predict.restype = ctypes.c_char_p, ctypes.c_double
    names = [[], []]
    for kind, own in enumerate(names):
        while name := library.name(kind, len(own)):
            own.append(name.decode())
    numbers = np.ascontiguousarray(X[names[0]].astype(float))
    results, probabilities = [], np.zeros((len(X), len(classes)))
    for row, cells, own in zip(numbers, X[names[1]].to_numpy(object), probabilities, strict=True):
        texts = [text if text is None else text.encode() for text in _texts(cells, None)]
        results.append(
            library.predict(row.ctypes, (ctypes.c_char_p * len(texts))(*texts), own.ctypes)
        )
    return classes[np.array(results, int)] if len(classes) else results, probabilities


def selected(model, connection, folder, dialect=None, order=""):
    model.export(folder / "model.sql", dialect=dialect)
    rows = connection.execute((folder / "model.sql").read_bytes().decode() + order).fetchall()
    probabilities = np.array([row[1 : len(_classes(model)) + 1] for row in rows], dtype=float)
    return [row[0] for row in rows], probabilities


def in_sqlite(model, X, folder):
    with closing(sqlite3.connect(":memory:")) as connection:
        X.to_sql("data", connection)
        return selected(model, connection, folder)


def in_duckdb(model, X, folder, dialect=None):
    """NaN stays NaN here, and is NULL in SQLite."""
    columns = {n: pa.array(c.to_numpy(), from_pandas=c.dtype.kind != "f") for n, c in X.items()}
    with duckdb.connect() as connection:
        return selected(model, connection.register("data", pa.table(columns)), folder, dialect)


def in_duckdb_dialect(model, X, folder):
    return in_duckdb(model, X, folder, "duckdb")


def in_postgresql(connection, model, X, folder):
    X = X.assign(position=range(len(X)))
    types = {"f": "double precision", "i": "bigint", "b": "boolean"}
    names = ['"' + name.replace('"', '""') + '"' for name in X]
    columns = [f"{n} {types.get(own.kind, 'text')}" for n, own in zip(names, X.dtypes, strict=True)]
    connection.execute(f"DROP TABLE IF EXISTS data; CREATE TABLE data ({', '.join(columns)})")
    cells = [
        own.tolist() if own.dtype == float else own.astype(object).where(own.notna(), None)
        for _, own in X.items()
    ]
    with connection.cursor().copy("COPY data FROM STDIN") as copy:
        for row in zip(*cells, strict=True):
            copy.write_row(row)
    return selected(model, connection, folder, "postgresql", "ORDER BY position")


def in_onnx(model, X, folder):
    model.export(folder / "model.onnx")
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    inputs = {
        own.name: np.array(_texts(X[own.name], ""), object)
        if "string" in own.type
        else X[own.name].astype(float).to_numpy()
        for own in session.get_inputs()
    }
    outputs = session.run(None, inputs)
    return outputs[0], outputs[1] if len(_classes(model)) else np.zeros((len(X), 0))


DATABASES = [in_sqlite, in_duckdb, in_duckdb_dialect]
RUNNERS = [in_c, *DATABASES, in_onnx]


def assert_agrees(model, rows, found):
    """With the library's own answers on `rows`."""
    predictions, probabilities = found
    if len(_classes(model)):
        np.testing.assert_array_equal(np.array(predictions, object), model.predict(rows))
        np.testing.assert_allclose(probabilities, model.predict_proba(rows), rtol=0, atol=1e-12)
    else:
        np.testing.assert_allclose(np.array(predictions, float), model.predict(rows), 1e-12, 1e-12)


def with_hard_rows(model, X):
    """Adds values on and beside each threshold, missing ones, and an unseen category."""
    parts = [X]
    for own in dict.fromkeys(model.scorecard_.conditions):
        ends = [end for end in (own.low, own.high) if end is not None]
        near = [np.nextafter(end, way) for end in ends for way in (-np.inf, end, np.inf)]
        for value in [*near, np.nan] if own.categories is None else ["unseen", None]:
            parts.append(X[:8].assign(**{X.columns[own.column]: value}))
    return pd.concat(parts, ignore_index=True)
