"""Disjoint clique embeddings of a chip, found once for each working graph."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import dwave.graphs
import minorminer
import networkx as nx
import numpy as np
from minorminer import busclique

from pyqboost._types import Integers
from pyqboost.hardware.embedding import numbered_edges
from pyqboost.hardware.tiles import Chip
from pyqboost.problems import Problem

FAMILIES = {
    "chimera": dwave.graphs.chimera_graph,
    "pegasus": dwave.graphs.pegasus_graph,
    "zephyr": dwave.graphs.zephyr_graph,
}


@dataclass(frozen=True)
class Clique:
    """`owners` has each qubit's variable. `ends` are the edges among `qubits`, by position."""

    qubits: Integers
    owners: Integers
    ends: Integers


class _Finder:
    def __init__(self, topology: tuple[Any, ...], nodes: tuple[Any, ...], edges: bytes) -> None:
        family, *shape = topology
        pairs = [
            (nodes[a], nodes[b]) for a, b in np.frombuffer(edges, np.int64).reshape(-1, 2).tolist()
        ]
        self.regular = family in FAMILIES and all(isinstance(node, int) for node in nodes)
        self._graph = nx.Graph(pairs)
        self._graph.add_nodes_from(nodes)
        if self.regular:
            self._graph.graph.update(FAMILIES[family](*shape, node_list=[], edge_list=[]).graph)
        self._numbers = {node: number for number, node in enumerate(nodes)}
        self._found: dict[int, list[Clique | None]] = {}
        self._lock = threading.Lock()

    def _next(self, size: int, used: set[int]) -> Clique | None:
        graph = self._graph.copy()
        graph.remove_nodes_from([node for node, number in self._numbers.items() if number in used])
        if len(graph) < size or not self.regular:
            return None
        # For a clique that fits in one cell, busclique can run until memory is gone.
        facts = graph.graph
        if size > max(4, facts["tile"] * {"chimera": 1, "zephyr": 2}.get(facts["family"], 0)):
            chains = busclique.find_clique_embedding(size, graph, seed=0, use_cache=False)
        else:
            source = nx.complete_graph(size)
            chains = (
                minorminer.find_embedding(source, graph, random_seed=0, tries=2)
                if graph.size()
                else {}
            )
        return self._numbered(chains, size)

    def _numbered(self, chains: Any, size: int) -> Clique | None:
        if len(chains) < size:
            return None
        nodes = [node for variable in range(size) for node in chains[variable]]
        owners = np.repeat(np.arange(size), [len(chains[variable]) for variable in range(size)])
        ends = numbered_edges(nodes, self._graph.subgraph(nodes).edges)
        return Clique(np.array([self._numbers[node] for node in nodes]), owners, ends)

    def minor(self, source: Any) -> Clique | None:
        if len(source) > len(self._graph) or len(source.edges) > len(self._graph.edges):
            return None
        chains = minorminer.find_embedding(source, self._graph, random_seed=0, tries=3, timeout=20)
        return self._numbered(chains, len(source))

    def cliques(self, size: int, wanted: int) -> list[Clique]:
        with self._lock:
            found = self._found.setdefault(size, [])
            while len(found) < wanted and None not in found[-1:]:
                used = {qubit for clique in found if clique for qubit in clique.qubits.tolist()}
                found.append(self._next(size, used))
            return [clique for clique in found[:wanted] if clique]


_cached_finder = lru_cache(maxsize=4)(_Finder)


def _finder(chip: Chip) -> _Finder:
    """Keyed on the working graph itself, which changes over a solver's life."""
    topology = chip.properties.get("topology", {})
    key = topology.get("type"), *topology.get("shape", ())
    return _cached_finder(key, tuple(chip.nodes), chip.edges.tobytes())


def cliques_of(chip: Chip, size: int, wanted: int) -> list[Clique]:
    """Up to `wanted` disjoint cliques, on a graph of a known family."""
    return _finder(chip).cliques(size, wanted)


def chains_for(chip: Chip, problems: Sequence[Problem]) -> list[Clique]:
    """Where no clique fits: at most one set of chains, for just the couplings that are in use."""
    source = nx.empty_graph(problems[0].num_variables)
    for _, rows, columns, _ in (problem.terms() for problem in problems):
        source.add_edges_from(zip(rows.tolist(), columns.tolist(), strict=True))
    # A search for a nearly complete graph is slow, and the clique finder has already failed.
    hopeless = _finder(chip).regular and len(source) > 8 and nx.density(source) > 0.8
    found = None if hopeless else _finder(chip).minor(source)
    return [found] if found else []
