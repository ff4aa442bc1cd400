"""One anneal through C, Julia and Python; and one scorecard through each export."""

import ctypes
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import dwave.samplers
import networkx as nx
import numpy as np
import onnxruntime
import pandas as pd
from classifier_size import lightgbm_stumps
from dwave.graphs import chimera_graph
from harness import duration, fastest, heading, ratio, row
from instances import glass

from pyqboost import QBoostClassifier, _julia
from pyqboost.samplers import SimulatedAnnealingSampler

HERE = Path(__file__).parent
READS, SWEEPS = 32, 1000

quietly = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)


def built_library(folder: Path) -> tuple[Any, Any]:
    quietly(["cmake", "-S", HERE.parent, "-B", folder / "build", "-DBUILD_TESTING=OFF"])
    quietly(["cmake", "--build", folder / "build", "--parallel", str(os.cpu_count())])
    quietly(["cmake", "--install", folder / "build", "--prefix", folder])
    sys.path.append(str(HERE.parent / "bindings" / "cffi"))
    from qboost_cffi import open_library

    return open_library(folder)


def through_c(ffi: Any, lib: Any, n: int, ends: Any, values: Any) -> None:
    problem, options = ffi.new("qb_problem **"), ffi.new("qb_options *")
    terms = (
        *(ffi.from_buffer("int32_t[]", own) for own in ends),
        ffi.from_buffer("double[]", values),
    )
    lib.qb_options_defaults(options, lib.QB_ANNEAL)
    options.num_reads, options.num_steps = READS, SWEEPS
    results = ffi.new("int8_t[]", READS * n), ffi.new("double[]", READS), ffi.new("qb_outcome *")
    if lib.qb_problem_from_terms(
        lib.QB_SPIN, n, ffi.NULL, len(values), *terms, 0, problem, ffi.NULL
    ) or lib.qb_solve(problem[0], options, *results, ffi.NULL):
        raise RuntimeError("libqboost refused the problem")
    lib.qb_problem_free(problem[0])


def through_julia(folder: Path, n: int, ends: Any, values: Any) -> float:
    command = [_julia.find(), f"--project={HERE.parent / 'julia'}", HERE / "anneal.jl"]
    sizes = map(str, (n, len(values), READS, SWEEPS))
    settings = os.environ | {"LIBQBOOST": str(next(folder.glob("lib*/**/libqboost.so")))}
    terms = ends.tobytes() + values.tobytes()
    return float(subprocess.check_output([*command, *sizes], input=terms, env=settings))


def annealing(folder: Path) -> None:
    ffi, lib = built_library(folder)
    columns = "Problem", "C, through cffi", "Julia", "Python", "dwave-samplers", "Least ratio"
    heading(f"Annealing from each language, {READS} reads of {SWEEPS:,} sweeps", *columns)
    for title, graph in {
        "Dense 16": nx.complete_graph(16),
        "Chimera C12": chimera_graph(12),
        "5-regular, 12,000": nx.random_regular_graph(5, 12_000, seed=0),
    }.items():
        model = glass(graph, signs=True)
        *ends, values = model.to_numpy_vectors(range(len(model))).quadratic
        terms = len(model), np.array(ends, np.int32), values
        python, peer = (
            fastest(partial(sampler.sample, model, num_reads=READS, num_sweeps=SWEEPS))[0]
            for sampler in (SimulatedAnnealingSampler(), dwave.samplers.SimulatedAnnealingSampler())
        )
        ours = (
            fastest(partial(through_c, ffi, lib, *terms))[0],
            through_julia(folder, *terms),
            python,
        )
        row([title, *map(duration, (*ours, peer)), ratio(peer / max(ours))])


def in_c(model: QBoostClassifier, X: pd.DataFrame, folder: Path) -> float:
    model.export(folder / "model.c")
    flags = ["-O2", "-fPIC", "-shared", f"-I{folder}", "-o", folder / "score.so"]
    quietly(["cc", *flags, HERE / "score.c", "-lm"])
    used = X.iloc[:, sorted({own.column for own in model.scorecard_.conditions})]
    numbers = np.ascontiguousarray(used.select_dtypes("number"), dtype=float)
    words = used.select_dtypes(exclude="number").to_numpy().ravel()
    texts = (ctypes.c_char_p * len(words))(*map(str.encode, words))
    score = ctypes.CDLL(folder / "score.so").score
    return fastest(partial(score, len(X), numbers.ctypes, texts, np.zeros((len(X), 2)).ctypes))[0]


def in_onnx(model: QBoostClassifier, X: pd.DataFrame, folder: Path) -> float:
    model.export(folder / "model.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    inputs = {
        own.name: X[own.name].to_numpy(object if "string" in own.type else float)
        for own in session.get_inputs()
    }
    return fastest(partial(session.run, None, inputs))[0]


def in_duckdb(model: QBoostClassifier, X: pd.DataFrame, folder: Path) -> float:
    model.export(folder / "model.sql", dialect="duckdb")
    query = (folder / "model.sql").read_text().rstrip("; \n")
    with duckdb.connect(config={"threads": 1}) as database:
        database.from_df(X).create("data")
        return fastest(partial(database.execute, f"SELECT sum(probability_1) FROM ({query})"))[0]


def scoring(data: Path, folder: Path) -> None:
    columns = "Table", "Exported C", "Python", "onnxruntime", "DuckDB", "LightGBM"
    heading("A row's probabilities from 16 rules, in a batch of 100,000", *columns)
    for name, layout in {
        "spambase.data": {"header": None},
        "bank-additional.csv": {"sep": ";"},
        "adult-train.csv": {"header": None, "skipinitialspace": True},
    }.items():
        X = pd.read_csv(data / "tabular" / name, **layout).add_prefix("x")
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        y = pd.factorize(X.pop(X.columns[-1]))[0]
        ours, peer = (
            QBoostClassifier(16, random_state=0).fit(X, y),
            lightgbm_stumps(16, 0.7).fit(X, y),
        )
        X, own = X.sample(100_000, replace=True, random_state=0), Path(tempfile.mkdtemp(dir=folder))
        python, slow = (fastest(partial(model.predict_proba, X))[0] for model in (ours, peer))
        times = in_c(ours, X, own), python, in_onnx(ours, X, own), in_duckdb(ours, X, own), slow
        row([name, *(f"{1e9 * seconds / len(X):.0f} ns" for seconds in times)])


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        annealing(Path(folder))
        scoring(data, Path(folder))
