"""Problems for the sampler benchmarks: generated ones, and public ones with best-known values."""

import json
from collections.abc import Iterator
from pathlib import Path

import dimod
import networkx as nx
import numpy as np

from pyqboost.problems import read_problems
from pyqboost.problems.labelled import as_bqm

FORMATS = {"gset": "gset", "biqmac": "biqmac", "orlib": "orlib", "chimera": "ising"}


def glass(graph: nx.Graph, seed: int = 100, signs: bool = False) -> dimod.BQM:
    """Normal fields and couplings, or couplings of ±1 and no fields."""
    random, graph = (
        np.random.default_rng(seed),
        nx.convert_node_labels_to_integers(graph, ordering="sorted"),
    )
    values = random.normal(size=len(graph.edges))
    couplings = (*np.array(graph.edges).T, np.sign(values) if signs else values)
    return dimod.BQM.from_numpy_vectors(
        random.normal(size=len(graph)) * (not signs), couplings, 0, "SPIN"
    )


def public(data: Path) -> Iterator[tuple[str, dimod.BQM, float]]:
    """Each one's name, model and target energy. Of a file with ten problems, the first two."""
    for entry in json.loads((data / "manifest.json").read_text())["entries"]:
        parts = entry["path"].split("/")
        known = entry.get("instances", [entry])[:2]
        if parts[0] != "qubo" or parts[1] not in FORMATS or "best_known" not in known[0]:
            continue
        found = read_problems(data / entry["path"], FORMATS[parts[1]])
        for instance, facts in zip(found, known, strict=False):
            name = facts.get("name", "/".join(parts[2:]))
            # Chimera's values are printed to six decimals, and differ by 1/75 or more.
            yield (
                f"{parts[1]}/{name}",
                as_bqm(instance.problem),
                instance.sign * facts["best_known"] + 2e-3,
            )
