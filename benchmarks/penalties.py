"""Constrained and integer problems, written as QUBOs with penalties in the usual ways."""

from collections.abc import Callable
from itertools import combinations, product
from typing import Any

import dimod
import networkx as nx
import numpy as np

Random = np.random.Generator


def _empty() -> dimod.BQM:
    return dimod.BQM("BINARY")


def _one_of(model: dimod.BQM, variables: Any, penalty: float) -> None:
    model.add_linear_equality_constraint([(v, 1) for v in variables], penalty, -1)


def _assignment(flows: Any, distances: Any, penalty: float) -> dimod.BQM:
    size, model = len(flows), dimod.BQM(np.kron(flows, distances).astype(float), "BINARY")
    cells = np.arange(size * size).reshape(size, size)
    for line in (*cells.tolist(), *cells.T.tolist()):
        _one_of(model, line, penalty)
    return model


def _distances(random: Random, size: int, side: int) -> Any:
    points = random.uniform(0, side, (size, 2))
    return np.linalg.norm(points[:, None] - points, axis=2).round()


def tour(random: Random) -> dimod.BQM:
    """25 cities."""
    distances = _distances(random, 25, 1000)
    return _assignment(np.roll(np.eye(25), 1, axis=1), distances, distances.max())


def quadratic_assignment(random: Random) -> dimod.BQM:
    """15 facilities."""
    flows, distances = np.triu(random.integers(0, 10, (15, 15)), 1), _distances(random, 15, 20)
    return _assignment(flows, distances, (flows + flows.T).sum(axis=1).max() * distances.mean())


def knapsack(random: Random) -> dimod.BQM:
    """50 items, and slack bits for the capacity."""
    profits, weights = random.integers(10, 100, (2, 50))
    model = dimod.BQM(-profits.astype(float), {}, 0, "BINARY")
    terms = list(enumerate(weights.tolist()))
    model.add_linear_inequality_constraint(terms, 100, "room", ub=int(weights.sum() // 2))
    return model


def set_cover(random: Random) -> dimod.BQM:
    """80 sets over 40 elements."""
    model = dimod.BQM(random.integers(10, 100, 80).astype(float), {}, 0, "BINARY")
    for element in range(40):
        sets = random.choice(80, 8, replace=False).tolist()
        model.add_linear_inequality_constraint(
            [(s, 1) for s in sets], 200, f"e{element}", lb=1, ub=8
        )
    return model


def integer_least_squares(random: Random) -> dimod.BQM:
    """20 equations in ten 8-bit integers, with a solution."""
    matrix = random.normal(size=(20, 10))
    bits, right = np.kron(matrix, 2.0 ** np.arange(8)), matrix @ random.integers(0, 256, 10)
    model = dimod.BQM(bits.T @ bits - 2 * np.diag(right @ bits), "BINARY")
    model.offset = right @ right
    return model


def satisfiability(random: Random) -> dimod.BQM:
    """420 clauses of three on 100 variables, with a bit for each. It counts the clauses missed."""
    model, hidden = _empty(), random.integers(0, 2, 100)
    while (clause := len(model.variables - set(range(100)))) < 420:
        variables, signs = random.choice(100, 3, replace=False), random.integers(0, 2, 3)
        if (hidden[variables] == signs).any():
            a, b, c = (
                dimod.Binary(int(v)) if sign else 1 - dimod.Binary(int(v))
                for v, sign in zip(variables, signs, strict=True)
            )
            extra = dimod.Binary(100 + clause)
            model.update(1 - (1 + extra) * (a + b + c) + a * b + a * c + b * c + 2 * extra)
    return model


def generalised_assignment(random: Random) -> dimod.BQM:
    """20 jobs for five agents of limited capacity."""
    costs, needs = random.integers(10, 50, (5, 20)), random.integers(5, 25, (5, 20))
    model = dimod.BQM({cell: costs[cell] for cell in np.ndindex(5, 20)}, {}, 0, "BINARY")
    for job in range(20):
        _one_of(model, [(agent, job) for agent in range(5)], 500)
    for agent, own in enumerate(needs.tolist()):
        terms = [((agent, job), need) for job, need in enumerate(own)]
        model.add_linear_inequality_constraint(terms, 500, f"a{agent}", ub=int(0.16 * sum(own)))
    return model


def bin_packing(random: Random) -> dimod.BQM:
    """14 items, through dimod's own conversion."""
    return dimod.cqm_to_bqm(dimod.generators.bin_packing(random.integers(10, 60, 14), 100))[0]


def colouring(random: Random) -> dimod.BQM:
    """Five colours for 125 nodes."""
    model, graph = _empty(), nx.gnp_random_graph(125, 0.1, int(random.integers(2**31)))
    for node in graph:
        _one_of(model, [(node, colour) for colour in range(5)], 2)
    for (u, v), colour in product(graph.edges, range(5)):
        model.add_quadratic((u, colour), (v, colour), 1)
    return model


def independent_set(random: Random) -> dimod.BQM:
    """500 nodes with weights."""
    graph = nx.gnp_random_graph(500, 0.1, int(random.integers(2**31)))
    weights = random.integers(1, 101, 500).astype(float)
    return dimod.BQM(-weights, dict.fromkeys(graph.edges, 200), 0, "BINARY")


def portfolio(random: Random) -> dimod.BQM:
    """Five of 50 assets, with a penalty of ten million."""
    returns = random.normal(0.05, 0.2, (100, 50))
    model = dimod.BQM(np.cov(returns.T) - np.diag(returns.mean(axis=0)), "BINARY")
    model.add_linear_equality_constraint([(v, 1) for v in range(50)], 1e7, -5)
    return model


def graph_bisection(random: Random) -> dimod.BQM:
    """Two equal halves of 200 nodes."""
    graph = nx.gnp_random_graph(200, 0.05, int(random.integers(2**31)))
    model = dimod.BQM(
        {}, dict.fromkeys(graph.edges, -0.5), len(graph.edges) / 2, "SPIN"
    ).binary.copy()
    model.add_linear_equality_constraint([(v, 1) for v in graph], 5, -100)
    return model


def number_partitioning(random: Random) -> dimod.BQM:
    """40 numbers below a million."""
    model, numbers = _empty(), random.integers(1, 10**6, 40).tolist()
    model.add_linear_equality_constraint(list(enumerate(numbers)), 1, -(sum(numbers) // 2))
    return model


def job_shop(random: Random) -> dimod.BQM:
    """Four jobs on four machines, with a bit for each start time. Late ends cost more."""
    model, times = _empty(), range(18)
    lengths = random.integers(1, 4, (4, 4))
    machines = np.array([random.permutation(4) for _ in range(4)])
    tasks = list(np.ndindex(4, 4))
    for task in tasks:
        _one_of(model, [(*task, t) for t in times], 40)
        model.add_linear_from(((*task, t), t * (task[1] == 3)) for t in times)
    for (a, b), s, t in product(combinations(tasks, 2), times, times):
        early = t < s + lengths[a]
        clash = machines[a] == machines[b] and early and s < t + lengths[b]
        if clash or (early and b == (a[0], a[1] + 1)):
            model.add_quadratic((*a, s), (*b, t), 40)
    return model


KINDS: list[Callable[[Random], dimod.BQM]] = [
    *(tour, quadratic_assignment, knapsack, set_cover, integer_least_squares, satisfiability),
    *(generalised_assignment, bin_packing, colouring, independent_set, portfolio),
    *(graph_bisection, number_partitioning, job_shop),
]


def generate(kind: Callable[[Random], dimod.BQM], seed: int) -> dimod.BQM:
    """One problem of a kind, with its variables numbered."""
    return kind(np.random.default_rng(seed)).relabel_variables_as_integers(inplace=False)[0]
