"""Solvers that prove their answers."""

from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_real
from pyqboost.problems import Problem
from pyqboost.problems.labelled import Labels
from pyqboost.samplers.base import Answer, NativeSampler, Settings


class _PairMarginals(dict[tuple[Any, Any], dict[tuple[int, int], float]]):
    """Lists each pair once, and answers for it in either order."""

    def __missing__(self, pair: tuple[Any, Any]) -> dict[tuple[int, int], float]:
        if pair[::-1] not in self:
            raise KeyError(pair)
        return {(b, a): probability for (a, b), probability in self[pair[::-1]].items()}


class _TreeSampler(NativeSampler):
    keywords = NativeSampler.keywords | {"num_reads", "elimination_order", "max_memory"}

    @property
    def parameters(self) -> dict[str, list[str]]:
        return super().parameters | {"elimination_order": ["max_treewidth"]}

    @property
    def properties(self) -> dict[str, Any]:
        """dwave-samplers' limit, for programs that read it. Here `max_memory` is the limit."""
        return {"max_treewidth": 25}

    def _configure(self, options: _core.Options, settings: Settings) -> None:
        if "max_memory" in settings:
            options.max_memory = check_real("max_memory", settings["max_memory"])
        if "elimination_order" in settings:
            options.order = np.array(settings["elimination_order"], dtype=np.int32)

    def _run(self, problem: Problem, labels: Labels, settings: Settings) -> Answer:
        if "elimination_order" in settings:
            indices = {label: index for index, label in enumerate(labels)}
            order = [indices.get(label, -1) for label in settings["elimination_order"]]
            if sorted(order) != list(range(len(labels))):
                raise ValueError("elimination_order must hold each variable once")
            settings["elimination_order"] = order
        return super()._run(problem, labels, settings)

    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        return {"width": answer.outcome.width}


class TreeDecompositionSolver(_TreeSampler):
    """The lowest states, by dynamic programming over a tree decomposition.

    Time and memory grow as ``2 ** width``. A problem that will not fit is refused at once.

    Parameters
    ----------
    num_reads : int, default=1
        How many distinct states to return, lowest first; or all, if there are fewer.
    elimination_order : sequence of variables, optional
        By default one is found. On Chimera graphs, with any labels, it meets the treewidth.
    max_memory : float, default=2**32
        Bytes.
    seed, n_jobs : int, optional
        Neither changes the result.

    Examples
    --------
    >>> chain = {(i, i + 1): 1 for i in range(999)}
    >>> TreeDecompositionSolver().sample_ising({}, chain, num_reads=3).record.energy.tolist()
    [-999.0, -999.0, -997.0]
    """

    method = _core.Method.TREE_LOWEST
    positional = ("num_reads", "elimination_order")

    def _run(self, problem: Problem, labels: Labels, settings: Settings) -> Answer:
        if isinstance(settings.get("num_reads"), int) and len(labels) < 31:
            settings["num_reads"] = min(settings["num_reads"], 2 ** len(labels))
        return super()._run(problem, labels, settings)

    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        return {"width": answer.outcome.width, "proven": True}


class TreeDecompositionSampler(_TreeSampler):
    """Exact samples of the Boltzmann distribution, with its marginals and log Z.

    The sample set's `info` holds ``log_partition_function``, ``variable_marginals`` (the
    probability that each variable is 1) and ``interaction_marginals`` (for each non-zero coupling,
    in either order, the probability of each pair of values).

    Parameters
    ----------
    num_reads : int, default=1
    beta : float, default=1
        The inverse temperature.
    marginals : bool, default=True
    elimination_order, max_memory, seed, n_jobs
        As for `TreeDecompositionSolver`.

    Examples
    --------
    >>> info = TreeDecompositionSampler().sample_ising({"a": 1}, {}, beta=0.5).info
    >>> round(info["variable_marginals"]["a"], 3)
    0.269
    """

    method = _core.Method.TREE_SAMPLE
    positional = ("num_reads", "elimination_order", "beta", "marginals", "seed")
    keywords = _TreeSampler.keywords | {"beta", "marginals"}

    def _configure(self, options: _core.Options, settings: Settings) -> None:
        super()._configure(options, settings)
        options.beta = check_real("beta", settings.get("beta", 1))
        options.find_marginals = bool(settings.get("marginals", True))

    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        info = super()._info(answer, problem, labels)
        info["log_partition_function"] = answer.outcome.log_partition
        if answer.marginals is None:
            return info
        ones, both = np.split(answer.marginals, [len(labels)])
        _, rows, columns, _ = problem.terms()
        first, second = ones[rows] - both, ones[columns] - both
        probabilities = np.column_stack([1 - first - second - both, first, second, both]).clip(0, 1)
        low, names = -1 if problem.handle.spin else 0, list(labels)
        values = (low, low), (1, low), (low, 1), (1, 1)
        info["variable_marginals"] = dict(zip(names, ones.clip(0, 1).tolist(), strict=True))
        info["interaction_marginals"] = _PairMarginals(
            ((names[i], names[j]), dict(zip(values, own, strict=True)))
            for i, j, own in zip(
                rows.tolist(), columns.tolist(), probabilities.tolist(), strict=True
            )
        )
        return info


class BranchAndBoundSolver(NativeSampler):
    """One ground state of a problem with at most 64 variables, however dense.

    ``info["proven"]`` is False if a limit ended the search; the state is then the best one found.

    Parameters
    ----------
    time_limit : float, optional
        Seconds. By default there is none.
    max_nodes : float, optional
        A limit that, unlike one on time, gives the same answer on every run. It uses one thread.
    seed, n_jobs : int, optional

    Examples
    --------
    >>> clique = {(i, j): 1 for i in range(10) for j in range(i)}
    >>> samples = BranchAndBoundSolver().sample_ising({}, clique)
    >>> samples.first.energy, samples.info["proven"]
    (np.float64(-5.0), True)
    """

    method = _core.Method.BRANCH
    keywords = NativeSampler.keywords | {"time_limit", "max_nodes"}

    def _configure(self, options: _core.Options, settings: Settings) -> None:
        if "max_nodes" in settings:
            options.max_nodes = check_real("max_nodes", settings["max_nodes"])

    def _info(self, answer: Answer, problem: Problem, labels: Labels) -> dict[str, Any]:
        outcome = answer.outcome
        return {
            "proven": bool(outcome.proven),
            "timed_out": bool(outcome.timed_out),
            "num_nodes": int(outcome.num_nodes),
        }


class ExactSolver(BranchAndBoundSolver):
    """One ground state: by dynamic programming if that is cheap or the problem has more than 64
    variables, and otherwise by branch and bound, whose keywords it takes.

    Examples
    --------
    >>> ExactSolver().sample_qubo({(i, i + 1): -1 for i in range(99)}).first.energy
    np.float64(-99.0)
    """

    method = _core.Method.EXACT
