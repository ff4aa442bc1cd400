"""Embedding speed and quality, quadratic assignment, and training on the simulated chip."""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.optimize
from dwave.graphs import chimera_graph, pegasus_graph
from harness import duration, fastest, heading, row
from sklearn.model_selection import train_test_split
from study import Recorder, matrices_of, size_range, spreads
from tables import read_table

from pyqboost import QBoostClassifier
from pyqboost.hardware import LossyEmbeddingComposite, SimulatedChip, embed, quadratic_assignment
from pyqboost.problems import QuboBatch
from pyqboost.samplers import solve_batch

QAP_SECONDS = 2
FIRST_CALL = """
import time, networkx
from pyqboost.hardware import embed
start = time.perf_counter()
embed([[0, 1], [1, 0]], networkx.path_graph(2))
print(time.perf_counter() - start)
"""


def normal_couplings(n: int, seed: int) -> Any:
    upper = np.triu(np.random.default_rng(seed).normal(size=(n, n)), 1)
    return upper + upper.T


def embedding() -> None:
    heading("Embedding dense normal couplings, timed from Python", "Work", "Result")
    graph, models = chimera_graph(4), [normal_couplings(128, seed) for seed in range(100, 110)]
    greedy = np.array([embed(model, graph).retained for model in models])
    starts = [float(subprocess.check_output([sys.executable, "-c", FIRST_CALL])) for _ in range(3)]
    row(["Starting Julia and a first call, once compiled", duration(min(starts))])
    seconds, _ = fastest(partial(embed, models[0], graph))
    row(["Greedy, 128 variables on C4", f"{duration(seconds)}; keeps {greedy.mean():.1%}"])
    for method in ("anneal", "tabu"):
        gains = [embed(m, graph, method, time_limit=0.19, seed=0).retained for m in models] / greedy
        row(
            [
                f"`{method}` for 0.19 s, ten problems",
                f"{gains.mean():.3f} times greedy; {gains.min():.3f} at least",
            ]
        )
    seconds, _ = fastest(partial(embed, normal_couplings(1000, 100), pegasus_graph(16)))
    row(["Greedy, 1,000 variables on P16", duration(seconds)])


def scipy_restarted(flows: Any, distances: Any, method: str) -> float:
    """2-opt can overrun the limit, and its last run still counts."""
    best, random, end = np.inf, np.random.default_rng(0), time.perf_counter() + QAP_SECONDS
    while time.perf_counter() < end:
        options = {"rng": random, **({"P0": "randomized"} if method == "faq" else {})}
        best = min(best, scipy.optimize.quadratic_assignment(flows, distances, method, options).fun)
    return best


def assignment(data: Path) -> None:
    heading("QAPLIB, 2 s each: gap to the best known, %", "Instance", "pyqboost", "SciPy")
    every = []
    for entry in json.loads((data / "manifest.json").read_text())["entries"]:
        if not (entry["path"].startswith("qaplib") and "best_known" in entry):
            continue
        n = entry["n"]
        matrices = np.array(
            (data / entry["path"]).read_text().split()[-2 * n * n :], float
        ).reshape(2, n, n)
        costs = [quadratic_assignment(*matrices, time_limit=QAP_SECONDS, seed=0).cost]
        costs.append(min(scipy_restarted(*matrices, m) for m in ("faq", "2opt")[: 1 + (n <= 50)]))
        every.append(100 * (np.array(costs) / entry["best_known"] - 1))
        row([Path(entry["path"]).stem, *(f"{gap:.2f}" for gap in every[-1])])
    row(["Mean", *(f"{gap:.2f}" for gap in np.mean(every, axis=0))])


def folding(X: Any, y: Any) -> None:
    title = "The simulated 2009 chip: gap to the optimum, in standard deviations over all states"
    heading(title, "Problems", "Plain, 32 samples", "Plain, 224 samples", "6 folds of 32 samples")
    sets = {"Dense normal": np.random.default_rng(100).normal(size=(30, 52, 52))}
    for algorithm in ("newton", "paper"):
        recorder = Recorder(52)
        QBoostClassifier(algorithm=algorithm, solver=recorder, random_state=0).fit(X, y)
        full = [m for batch in recorder.batches if batch.shape[1] == 52 for m in matrices_of(batch)]
        chosen = (
            full[:: 1 + len(full) // 30] if algorithm == "paper" else recorder.largest_exchanges(10)
        )
        sets[f"QUBOs of `{algorithm}`, with {size_range(chosen)} bits"] = chosen
    for name, matrices in sets.items():
        batches = list(map(QuboBatch, matrices))
        lowest, gaps = np.ravel([solve_batch(own, "exact")[1] for own in batches]), []
        for folds, reads in ((0, 32), (0, 224), (6, 32)):
            sampler = LossyEmbeddingComposite(
                SimulatedChip.chip_2009(), folds=folds, num_reads=reads
            )
            found = [solve_batch(own, sampler, seed=k)[1] for k, own in enumerate(batches)]
            gaps.append(np.mean((np.ravel(found) - lowest) / spreads(matrices)))
        row([name, *(f"{gap:.3f}" for gap in gaps)])


def training(X: Any, y: Any) -> None:
    heading("Spambase, three 70/30 splits", "Algorithm", "Solver", "Accuracy, %", "Slowest fit")
    splits = [train_test_split(X, y, test_size=0.3, random_state=k, stratify=y) for k in range(3)]
    chip = SimulatedChip.chip_2009()
    solvers = {
        "Dense tabu": "tabu",
        "Simulated 2009 chip": chip,
        "The same, without folds": LossyEmbeddingComposite(chip, folds=0),
    }
    for algorithm in ("newton", "paper"):
        for name, solver in solvers.items():
            model, scores, times = (
                QBoostClassifier(algorithm=algorithm, solver=solver, random_state=0),
                [],
                [],
            )
            for train, test, known, truth in splits:
                times.append(fastest(partial(model.fit, train, known), 0)[0])
                scores.append(model.score(test, truth))
            row([f"`{algorithm}`", name, f"{100 * np.mean(scores):.1f}", duration(max(times))])


def main(data: Path) -> None:
    spambase = read_table(data / "tabular" / "spambase.data", None, ",")
    embedding()
    folding(*spambase)
    training(*spambase)
    assignment(data)
