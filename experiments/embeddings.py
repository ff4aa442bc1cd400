"""Figures 1 and 3, the graphs; and section 3.4, the weight that each embedding keeps, by time."""

import time
from typing import Any

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from dwave.graphs import chimera_graph
from report import interval
from study import ALGORITHMS, Study, size_range

from pyqboost.hardware import SimulatedChip, embed


def graphs(study: Study) -> None:
    whole, working = chimera_graph(4), SimulatedChip.chip_2009().graph
    places = {
        qubit: (3 * column + side, -(5 * row + k))
        for qubit, (row, column, side, k) in whole.nodes(data="chimera_index")
    }
    titles = "Chimera C4: 128 qubits", "A stand-in for the 52 that worked"
    figure, axes = plt.subplots(1, 2, figsize=(8, 4))
    for place, graph, title in zip(axes, (whole, working), titles, strict=True):
        nx.draw_networkx_nodes(whole, places, node_size=14, node_color="0.85", ax=place)
        nx.draw_networkx_nodes(graph, places, node_size=14, ax=place)
        for bend in (0, 0.2):
            edges = [(u, v) for u, v in graph.edges if (u // 8 != v // 8) == bool(bend)]
            nx.draw_networkx_edges(
                graph,
                places,
                edges,
                0.4,
                arrows=True,
                arrowstyle="-",
                node_size=14,
                connectionstyle=f"arc3,rad={bend}",
                ax=place,
            )
        place.set(title=f"{title}, {len(graph.edges)} couplers", frame_on=False)
    study.figure("graphs", figure)


def symmetric(matrix: Any) -> Any:
    upper = np.triu(matrix, 1)
    return upper + upper.T


def main(study: Study) -> None:
    graphs(study)
    random, count = np.random.default_rng(study.seed), 2 if study.quick else 5
    size = 32 if study.quick else 128
    graph, shape = chimera_graph(2 if study.quick else 4), (count, size, size)
    sets = {
        "uniform": random.uniform(-1, 1, shape),
        "normal": random.normal(size=shape),
        "Laplace": random.laplace(size=shape),
        **{f"`{own}`": study.problems(own, count, size) for own in ALGORITHMS},
    }
    limits = (0.01,) if study.quick else (0.01, 0.1, 1)
    embed(symmetric(sets["normal"][0]), graph)  # starts Julia
    figure, axes = plt.subplots(1, len(sets), figsize=(11, 2.6), sharey=True)
    rows = []
    for place, (name, matrices) in zip(axes, sets.items(), strict=True):
        models, start = [symmetric(own + own.T) for own in matrices], time.perf_counter()
        greedy = np.array([embed(model, graph).retained for model in models])
        seconds = (time.perf_counter() - start) / count
        for method in ("anneal", "tabu"):
            kept = [
                [embed(m, graph, method, limit, study.seed).retained for m in models]
                for limit in limits
            ]
            gains = kept / greedy
            rows.append(
                [
                    f"{name}, {method}",
                    f"{100 * greedy.mean():.1f}",
                    *(interval(own, 3) for own in gains),
                    size_range(models),
                ]
            )
            place.semilogx([seconds, *limits], [1, *gains.mean(axis=1)], marker=".", label=method)
        place.axhline(1.055, color="0.6", linestyle=":", label="paper, 5 min")
        place.set(title=name.strip("`"), xlabel="seconds")
    axes[0].set(ylabel="weight kept, over greedy's")
    axes[0].legend()
    columns = ["Couplings and search", "Greedy keeps, %", *(f"Gain in {own} s" for own in limits)]
    study.table(f"Embeddings on {size} qubits", [*columns, "Variables"], rows)
    study.figure("embeddings", figure)


if __name__ == "__main__":
    main(Study("embeddings", __doc__))
