"""Whole commands, from start to exit on every core, beside scripts that do the same with a peer."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import networkx as nx
import pandas as pd
from harness import duration, fastest, heading, ratio, row
from sklearn.datasets import make_classification

# Like `pyqboost fit`, it also trains without some rows to score them; but only once.
FIT = """
import lightgbm, pandas
X = pandas.read_csv("data.csv", engine="pyarrow")
y, settings = X.pop("y"), {"objective": "binary", "force_col_wise": True, "verbose": -1}
settings |= {"num_leaves": 2, "learning_rate": 0.7, "max_delta_step": 2}
rows, cut = lightgbm.Dataset(X, y), len(y) // 5
lightgbm.train(settings, rows, 32).save_model("peer.txt")
model = lightgbm.train(settings, rows.subset(list(range(cut, len(y)))), 32)
print(((model.predict(X[:cut]) > 0.5) == y[:cut]).mean())
"""
PREDICT = """
import lightgbm, pandas, pyarrow.csv
X = pandas.read_csv("data.csv", engine="pyarrow").drop(columns="y")
chances = lightgbm.Booster(model_file="peer.txt").predict(X)
pyarrow.csv.write_csv(pyarrow.table({"prediction": chances > 0.5, "p": chances}), "out.csv")
"""
SOLVE = """
import dimod, dwave.samplers, numpy
i, j, w = numpy.loadtxt("graph.txt", int, skiprows=1).T
model = dimod.BQM.from_numpy_vectors(numpy.zeros(max(*i, *j)), (i - 1, j - 1, w), 0, "SPIN")
print(dwave.samplers.SimulatedAnnealingSampler().sample(model, num_reads=64).first)
"""


def seconds(folder: Path, command: Sequence[str]) -> float:
    run = partial(subprocess.run, command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return min(fastest(run, 2)[0] for _ in range(2))


def race(folder: Path, title: str, ours: str, script: str) -> None:
    fast = seconds(folder, [sys.executable, "-m", "pyqboost", *ours.split()])
    slow = seconds(folder, [sys.executable, "-c", script])
    row([title, duration(fast), duration(slow), ratio(slow / fast)])


def main(data: Path) -> None:
    heading("Whole commands", "Command", "pyqboost", "Peer's script", "Ratio")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows, width in (1000, 20), (100_000, 50), (1_000_000, 50):
            X, y = make_classification(rows, width, n_informative=8, random_state=7)
            table = pd.DataFrame(X.round(4)).add_prefix("x")
            table.insert(0, "y", y)
            table.to_csv(folder / "data.csv", index=False)
            shape = f"{rows:,} × {width}"
            ours = "fit data.csv --target y --max-learners 32 --max-conditions 1 -o model.json"
            race(folder, f"`fit`, {shape}", ours, FIT)
            ours = "predict model.json data.csv -o out.csv"
            race(folder, f"`predict`, {shape}", ours, PREDICT)
        for nodes in 100, 1000, 10_000:
            edges = nx.gnm_random_graph(nodes, 5 * nodes, seed=0).edges
            lines = [f"{nodes} {len(edges)}", *(f"{u + 1} {v + 1} 1" for u, v in edges)]
            (folder / "graph.txt").write_text("\n".join(lines))
            ours = "solve graph.txt --format gset --solver anneal"
            race(folder, f"`solve`, {nodes:,} nodes", ours, SOLVE)
        help_time = seconds(folder, [sys.executable, "-m", "pyqboost", "--help"])
        row(["`--help`", duration(help_time), "", ""])
