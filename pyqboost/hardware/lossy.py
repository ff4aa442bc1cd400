"""The paper's mapping: one qubit for each variable, and no chains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyqboost._arguments import check_integer
from pyqboost._types import Floats, Integers, States
from pyqboost.hardware.embedding import Search, check_method
from pyqboost.hardware.tiles import ChipComposite, Random, Reads, Tile, dense_terms
from pyqboost.problems import Problem

# Past this share of the chip, what is left is too ragged for another problem.
_FULLEST = 0.75
_EFFORT = 100


@dataclass
class _Folding:
    """One problem's best state so far, and how far from it the next job may roam."""

    problem: Problem
    tile: Tile
    matrix: Floats
    reads: Reads
    best: States | None
    freedom: float

    def folded(self) -> Tile:
        """The tile with its dropped couplings acting as fields, from the best state.

        That is exact for one flip, but many flips at once can all answer the same pull and
        overshoot. So a bias toward the best state leaves only the most promising few free.
        """
        if self.best is None:
            return self.tile
        tile, spins = self.tile, self.best.astype(np.float64)
        ends, couplings = tile.ends.ravel(), tile.couplings.repeat(2)
        kept = np.bincount(ends, couplings * spins[tile.ends[:, ::-1].ravel()], len(spins))
        pulls = tile.fields + self.matrix @ spins
        gains = np.sort(pulls * spins)[::-1]
        last = min(int(self.freedom), len(gains) - 1)
        bias = (gains[last - 1] + gains[last]) / 2 if gains[last] > 0 else 0.0
        fields = pulls - kept - bias * spins
        # A field that outweighs its couplings says no more by being larger, and would shrink the
        # rest of the problem into the chip's noise.
        bounds = np.bincount(ends, np.abs(couplings), len(spins))
        room = max(bounds.max(), abs(gains[0] - bias)) / 2 or 1.0
        return replace(tile, fields=fields.clip(-bounds - room, bounds + room))

    def accept(self, spins: States) -> None:
        self.reads.spins = np.concatenate([self.reads.spins, spins])
        energies = self.problem.energies(spins)
        if self.best is None or energies.min() < self.problem.energies(self.best)[0]:
            self.best = spins[energies.argmin()]
        else:
            self.freedom = max(1, self.freedom / 3)


class LossyEmbeddingComposite(ChipComposite):
    """Puts each variable on one qubit of a structured sampler, and drops the couplings that miss.

    The placement keeps as much of the couplings' weight as Julia's heuristics can find. Samples are
    ranked by the whole problem's energy. `info` gives the share ``retained`` and the ``embedding``.

    Parameters
    ----------
    child : structured dimod sampler
    method : {"greedy", "anneal", "tabu"}, default="anneal"
    folds : int, default=6
        How many more times to sample, with the dropped couplings folded into the fields at the best
        state so far. That state may be a batch's initial state. 0 is the paper's method.
    pack : bool, default=True
        Whether a batch's problems share the chip.
    **defaults
        Keywords for the child, such as `num_reads`.

    Examples
    --------
    >>> from pyqboost.hardware import SimulatedChip
    >>> sampler = LossyEmbeddingComposite(SimulatedChip.chip_2009())
    >>> samples = sampler.sample_ising({}, {"ab": -1, "bc": -1, "ca": -1}, seed=0)
    >>> samples.first.energy, round(samples.info["retained"], 2)
    (np.float64(-3.0), 0.67)
    """

    def __init__(
        self, child: Any, method: str = "anneal", folds: int = 6, pack: bool = True, **defaults: Any
    ) -> None:
        check_method(method)
        super().__init__(child, defaults)
        self.method, self.folds, self.pack = method, check_integer("folds", folds, 0), pack

    def _place(
        self, matrix: Floats, free: Integers, random: Random
    ) -> tuple[Integers, Integers, float]:
        """The variables' qubits among the free ones, the pairs on an edge, and the share kept."""

        def among(qubits: Integers) -> Integers:
            numbers = np.full(len(self._chip.nodes), -1, dtype=np.int64)
            numbers[qubits] = np.arange(len(qubits))
            ends = numbers[self._chip.edges]
            return ends[(ends >= 0).all(axis=1)]

        search = Search(self.method, _EFFORT, seed=int(random.integers(2**63)))
        places, retained = search.run(matrix, len(free), among(free))
        return free[places], among(free[places]), retained

    def read(
        self,
        problems: Sequence[Problem],
        starts: States | None,
        settings: dict[str, Any],
        random: Random,
    ) -> list[Reads]:
        size, num_qubits = problems[0].num_variables, len(self._chip.nodes)
        if size > num_qubits:
            raise ValueError(f"{size} variables do not fit on {num_qubits} qubits; lower `window`")
        slots = max(1, int(_FULLEST * num_qubits) // size) if self.pack else 1
        placed: dict[bytes, tuple[Integers, Integers, float]] = {}
        foldings = []
        for k, problem in enumerate(problems):
            if k % slots == 0:
                free = np.arange(num_qubits)
            fields, matrix = dense_terms(problem)
            if (key := matrix.tobytes() + free.tobytes()) not in placed:
                placed[key] = self._place(matrix, free, random)
            qubits, ends, retained = placed[key]
            free = np.setdiff1d(free, qubits, assume_unique=True)
            start = starts[k] if starts is not None and self.folds else None
            info = {
                "retained": retained,
                "embedding": [self._chip.nodes[q] for q in qubits.tolist()],
            }
            reads = Reads(np.zeros((0, size), np.int8) if start is None else start[None], info)
            tile = Tile(qubits, fields, ends, matrix[tuple(ends.T)])
            foldings.append(_Folding(problem, tile, matrix, reads, start, max(1, size / 6)))

        lossless = all(folding.reads.info["retained"] >= 1 for folding in foldings)
        for _ in range(1 if lossless else 1 + self.folds):
            tiles = [folding.tile if lossless else folding.folded() for folding in foldings]
            jobs = [tiles[first : first + slots] for first in range(0, len(tiles), slots)]
            answers = self._chip.run(jobs, {**self.defaults, **settings}, random)
            for folding, spins in zip(foldings, answers, strict=True):
                folding.accept(spins)
        return [folding.reads for folding in foldings]
