"""Ground states of planar Ising problems, as minimum-weight matchings (Barahona, 1982).

A face with an odd number of positive couplings is frustrated: no state satisfies all its edges. The
edges that a state leaves unsatisfied are exactly the sets that meet each frustrated face an odd
number of times and every other face an even number. A ground state leaves the lightest such set.

Edge e has the arcs 2e and 2e + 1, and arc a leaves the variable ``tails[a]`` for ``tails[a ^ 1]``.
"""

from collections.abc import Mapping
from typing import Any

import dimod
import numpy as np

from pyqboost import _core
from pyqboost._types import Flags, Floats, Integers, States
from pyqboost.problems import Problem
from pyqboost.problems.labelled import Labels, numbered
from pyqboost.samplers.base import KeywordSampler
from pyqboost.samplers.standalone import scored_samples


def _components(size: int, rows: Integers, columns: Integers) -> Integers:
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(rows), bool), (rows, columns)), (size, size))
    return csgraph.connected_components(graph, directed=False)[1]


def _faces(tails: Integers, bearings: Floats) -> Integers:
    """The face beside each arc, when the arcs leave each variable in the order of `bearings`."""
    order = np.lexsort((bearings, tails))
    last = np.diff(tails[order], append=-1) != 0
    following = np.roll(order, -1)
    following[last] = order[np.roll(last, 1)]
    return _components(len(tails), order ^ 1, following)


def _drawn_faces(tails: Integers, points: Floats) -> Integers | None:
    """The faces of a drawing with straight edges, if they satisfy Euler's formula."""
    x, y = (points[tails[np.arange(len(tails)) ^ 1]] - points[tails]).T
    faces = _faces(tails, np.arctan2(y, x))
    used = np.unique(tails)
    parts = np.unique(_components(len(points), tails[::2], tails[1::2])[used])
    return faces if len(used) - len(tails) // 2 + faces.max() + 1 == 2 * len(parts) else None


def _embedded_faces(tails: Integers) -> Integers | None:
    """The faces of some plane embedding, if there is one."""
    import networkx as nx

    if len(tails) // 2 > 3 * tails.max():
        return None
    edges = tails.reshape(-1, 2).tolist()
    planar, embedding = nx.check_planarity(nx.Graph(edges))
    if not planar:
        return None
    turns = {(u, v): k for u in embedding for k, v in enumerate(embedding.neighbors_cw_order(u))}
    return _faces(tails, np.array([(turns[u, v], turns[v, u]) for u, v in edges]).ravel())


def _unsatisfied(faces: Integers, couplings: Floats) -> Flags:
    """The lightest set of edges that meets just the frustrated faces an odd number of times.

    Each arc is a vertex, joined to its twin at the coupling's weight. A face's arcs are joined by
    free edges into a chain of small cliques, which can match any even number of them. So a spare
    vertex, where one is needed, sets the parity of those that must be matched to their twins.
    """
    arcs = np.arange(len(faces))
    spare = np.flatnonzero(np.bincount(faces, np.repeat(couplings < 0, 2)) % 2)
    owners = np.concatenate([faces, spare])
    order, sizes = np.argsort(owners, kind="stable"), np.bincount(owners)
    position = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
    size = np.repeat(sizes, sizes)
    # A clique has four vertices at most, counting the ends of the links to its neighbours.
    linked = (position > 2) & (position % 2 == 1) & (position < size - 1)
    clique = np.cumsum((position == 0) | linked)
    links = len(order) + np.arange(2 * linked.sum()).reshape(-1, 2)
    vertices = np.concatenate([order, links[:, 0], links[:, 1]])
    cliques = np.concatenate([clique, clique[linked] - 1, clique[linked]])
    by_clique = np.argsort(cliques, kind="stable")
    vertices, cliques = vertices[by_clique], cliques[by_clique]
    free = [np.c_[vertices[:-k], vertices[k:]][cliques[:-k] == cliques[k:]] for k in (1, 2, 3)]
    ends = np.concatenate([arcs.reshape(-1, 2), links, *free])
    weights = np.pad(np.abs(couplings), (0, len(ends) - len(couplings)))
    return _core.perfect_matching(len(vertices), ends, weights)[: len(couplings)]


def _spins(size: int, tails: Integers, opposed: Flags) -> States:
    """The state whose opposed edges are these, with +1 at the first variable of each part."""
    # Vertex 2i stands for "spin i is +1" and 2i + 1 for "-1". An edge joins claims that agree.
    rows, columns = 2 * tails[::2], 2 * tails[1::2] + opposed
    claims = _components(2 * size, np.r_[rows, rows ^ 1], np.r_[columns, columns ^ 1])
    first = np.unique(claims, return_index=True)[1]
    return np.where(first[claims[::2]] % 2, -1, 1).astype(np.int8)


def _edges(problem: Problem) -> tuple[Integers, Floats, bool]:
    """Tails and couplings, and whether any field is among them as a coupling to one more spin."""
    fields, rows, columns, couplings = problem.convert("SPIN").terms()
    tails = np.c_[rows, columns].ravel()
    if problem.vartype == "BINARY":
        # Where a QUBO stands for a problem with no fields, rounding leaves a trace of them.
        total = np.bincount(tails, np.repeat(np.abs(couplings), 2), len(fields))
        degrees = np.bincount(tails, minlength=len(fields))
        fields[np.abs(fields) <= np.finfo(float).eps * degrees * total] = 0
    biased = np.flatnonzero(fields)
    spokes = np.c_[biased, np.full_like(biased, len(fields))].ravel()
    return np.r_[tails, spokes], np.r_[couplings, fields[biased]], bool(len(biased))


def _points(pos: Mapping[Any, Any], labels: Labels) -> Floats:
    try:
        return np.array([pos[label] for label in labels], dtype=float).reshape(len(labels), 2)
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"pos must give each variable an (x, y): {error!r}") from None


class PlanarGraphSolver(KeywordSampler):
    """A proven ground state of an Ising problem on a planar graph, in polynomial time.

    Fields are allowed only where one more spin, coupled to each variable that has a field, would
    leave the graph planar: for example, along the border of a grid.

    Parameters
    ----------
    pos : mapping, optional
        Each variable's (x, y) in a drawing whose straight edges do not cross. It saves the search
        for an embedding, and is ignored if it describes none.

    Examples
    --------
    >>> triangle = {"ab": 1, "bc": 2, "ca": 3}
    >>> PlanarGraphSolver().sample_ising({}, triangle).record.sample.tolist()
    [[1, 1, -1]]
    """

    keywords = frozenset({"pos"})

    def sample(
        self, bqm: Any, pos: Mapping[Any, Any] | None = None, **parameters: Any
    ) -> dimod.SampleSet:
        """Solve a binary quadratic model or a `Problem`."""
        settings = self._settings({"pos": pos, **parameters})
        problem, labels = numbered(bqm)
        tails, couplings, biased = _edges(problem)
        opposed = couplings > 0
        if len(couplings):
            faces = None
            if "pos" in settings and not biased:
                faces = _drawn_faces(tails, _points(settings["pos"], labels))
            if faces is None and (faces := _embedded_faces(tails)) is None:
                if biased:
                    raise NotImplementedError(
                        "the graph is not planar once its linear biases count as couplings to one "
                        "more spin: try TreeDecompositionSolver"
                    )
                raise ValueError("the graph of the couplings is not planar")
            opposed ^= _unsatisfied(faces, couplings)
        spins = _spins(len(labels) + 1, tails, opposed)
        state = spins[None, :-1] * spins[-1]
        state = state if problem.vartype == "SPIN" else (state > 0).view(np.int8)
        samples = scored_samples(problem, labels, state)
        samples.info["proven"] = True
        return samples
