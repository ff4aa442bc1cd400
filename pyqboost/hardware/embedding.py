"""Placement by the Julia package's heuristics."""

import struct
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyqboost._arguments import check_real, seed_value
from pyqboost._types import Array, Integers
from pyqboost.hardware.bridge import respond

METHODS = ("greedy", "anneal", "tabu", "both")
MAX_PLACES = 50_000
MAX_PAIRS = 10**8


@dataclass(frozen=True)
class Embedding:
    """`qubits` has a node for each variable, and `retained` is the share of the weight kept."""

    qubits: list[Hashable]
    retained: float


@dataclass(frozen=True)
class Assignment:
    """`places` has a place for each item."""

    places: Integers
    cost: float


def check_method(method: str) -> None:
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")


@dataclass(frozen=True)
class Search:
    """With no limit on time, `effort` moves are priced for each pair of items."""

    method: str
    effort: float
    time_limit: float | None = None
    seed: int | None = None
    bridge: str | None = None

    def run(self, matrix: Array, size: int, layout: Array) -> tuple[Integers, float]:
        """`layout` is either the distances among `size` places, or pairs of them as integers."""
        check_method(self.method)
        if len(matrix) > size:
            raise ValueError(f"{len(matrix)} variables do not fit on {size} places")
        if size > MAX_PLACES or len(matrix) * size > MAX_PAIRS:
            raise ValueError(
                f"the limit is {MAX_PLACES} places, and {MAX_PAIRS} times the variables"
            )
        limit = np.inf if self.time_limit is None else check_real("time_limit", self.time_limit)
        edges = len(layout) if layout.dtype == np.int64 else -1
        sizes = METHODS.index(self.method), len(matrix), size, edges
        header = struct.pack("=4qQ2d", *sizes, seed_value(self.seed), limit, self.effort)
        reply = respond(header + matrix.tobytes() + layout.tobytes(), self.bridge)
        if any(reply[:8]):
            raise ValueError(reply[8:].decode(errors="replace"))
        return np.frombuffer(reply, np.int64, offset=16).copy(), struct.unpack_from("=d", reply, 8)[
            0
        ]


def _square(name: str, given: Any) -> Array:
    matrix = np.asarray(given.toarray() if hasattr(given, "toarray") else given, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{name} must be a square matrix, not of shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise ValueError(f"{name} must be finite")
    return matrix


def numbered_edges(nodes: Any, edges: Any) -> Integers:
    numbers = {node: number for number, node in enumerate(nodes)}
    ends = [numbers[node] for edge in edges for node in edge]
    return np.array(ends, dtype=np.int64).reshape(-1, 2)


def embed(
    couplings: ArrayLike,
    graph: Any,
    method: str = "greedy",
    time_limit: float | None = None,
    seed: int | None = None,
    *,
    bridge: str | None = None,
) -> Embedding:
    """Give each variable one qubit, so that the graph's edges keep the most coupling weight.

    The first call starts Julia.

    Parameters
    ----------
    couplings : symmetric array of shape (n, n)
        The diagonal is ignored.
    graph : networkx.Graph
    method : {"greedy", "anneal", "tabu"}, default="greedy"
        The rule of Neven et al. (2009), or a search that starts from it.
    time_limit : float, optional
        Seconds, all of which a search uses. Without it the effort is fixed, and so is the result
        for a given seed.
    seed : int, optional
    bridge : {"child", "juliacall"}, optional
        By default juliacall if the program already runs it, and otherwise a child process. Threads
        and worker processes always use a child.

    Examples
    --------
    >>> import networkx as nx
    >>> embed([[0, 5, 1], [5, 0, 4], [1, 4, 0]], nx.path_graph("abc"))
    Embedding(qubits=['a', 'b', 'c'], retained=0.9)
    """
    matrix = _square("couplings", couplings)
    if not np.array_equal(matrix, matrix.T):
        if not np.allclose(matrix, matrix.T, atol=1e-12 * np.abs(matrix).max()):
            raise ValueError("couplings must be symmetric; for one triangle U, pass U + U.T")
        matrix = (matrix + matrix.T) / 2
    nodes = list(graph)
    search = Search(method, 500, time_limit, seed, bridge)
    places, retained = search.run(matrix, len(nodes), numbered_edges(nodes, graph.edges()))
    return Embedding([nodes[place] for place in places.tolist()], retained)


def quadratic_assignment(
    flows: ArrayLike,
    distances: ArrayLike,
    method: str = "both",
    time_limit: float | None = None,
    seed: int | None = None,
    *,
    bridge: str | None = None,
) -> Assignment:
    """Search for distinct places p that minimise ``sum(flows[i, j] * distances[p[i], p[j]])``.

    Neither matrix need be symmetric. The other parameters are those of `embed`, but the default
    method, "both", runs rounds of annealing and tabu search.

    Examples
    --------
    >>> quadratic_assignment([[0, 1], [0, 0]], [[0, 5], [2, 0]])
    Assignment(places=array([1, 0]), cost=2.0)
    """
    layout = _square("distances", distances)
    search = Search(method, 20_000, time_limit, seed, bridge)
    return Assignment(*search.run(_square("flows", flows), len(layout), layout))
