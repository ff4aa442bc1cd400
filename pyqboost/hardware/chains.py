"""The exact mapping: a chain of qubits for each variable."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyqboost._arguments import check_real
from pyqboost._types import States
from pyqboost.hardware.cliques import Clique, chains_for, cliques_of
from pyqboost.hardware.tiles import ChipComposite, Random, Reads, Tile, dense_terms
from pyqboost.problems import Problem


class ChainComposite(ChipComposite):
    """Embeds any problem in a clique of chains on a structured sampler.

    A broken chain takes its majority's value. Each sample has a ``chain_break_fraction``, and
    `info` gives their mean, the ``chain_strength`` and the ``embedding``. `broken_chains` holds the
    mean over the last batch.

    Parameters
    ----------
    child : structured dimod sampler
    chain_strength : float, optional
        In the units of the problem's Ising form. The default is the square root of 2 times the
        typical field that a variable's couplings exert.
    pack : bool, default=True
        Whether a batch's problems share the chip.
    **defaults
        Keywords for the child, such as `num_reads`.

    Examples
    --------
    >>> from pyqboost.hardware import SimulatedChip
    >>> sampler = ChainComposite(SimulatedChip.dwave_2x())
    >>> best = sampler.sample_ising({}, {"ab": 1000, "bc": 1000, "ca": 1000}, seed=0).first
    >>> best.energy
    np.float64(-1000.0)
    """

    def __init__(
        self, child: Any, chain_strength: float | None = None, pack: bool = True, **defaults: Any
    ) -> None:
        super().__init__(child, defaults)
        if (
            chain_strength is not None
            and not 0 < check_real("chain_strength", chain_strength) < np.inf
        ):
            raise ValueError("chain_strength must be finite and above zero")
        self.chain_strength, self.pack = chain_strength, pack
        self.broken_chains: float | None = None

    def _tile(self, problem: Problem, clique: Clique) -> tuple[Tile, float]:
        fields, matrix = dense_terms(problem)
        # A chain's field is spread along it, so only the couplings can pull it apart.
        coupled = max(1, np.count_nonzero(matrix.any(axis=0)))
        typical = np.sqrt(2 * (matrix**2).sum() / coupled) or np.abs(fields).max() or 1.0
        strength = self.chain_strength or float(typical)
        first, second = np.sort(clique.owners[clique.ends], axis=1).T
        pairs = first * len(fields) + second
        couplings = np.where(
            first == second, -strength, matrix[first, second] / np.bincount(pairs)[pairs]
        )
        shares = (fields / np.bincount(clique.owners))[clique.owners]
        return Tile(clique.qubits, shares, clique.ends, couplings), strength

    def _unembed(self, spins: States, clique: Clique, strength: float) -> Reads:
        lengths = np.bincount(clique.owners)
        firsts = np.cumsum(lengths) - lengths
        sums = np.add.reduceat(spins, firsts, axis=1, dtype=np.int32)
        values = np.where(sums == 0, spins[:, firsts], np.sign(sums)).astype(np.int8)
        broken = (np.abs(sums) < lengths).mean(axis=1)
        chains = [
            [self._chip.nodes[q] for q in own.tolist()]
            for own in np.split(clique.qubits, firsts[1:])
        ]
        info = {
            "chain_strength": strength,
            "chain_break_fraction": float(broken.mean()),
            "embedding": chains,
        }
        return Reads(values, info, {"chain_break_fraction": broken})

    def read(
        self,
        problems: Sequence[Problem],
        starts: States | None,
        settings: dict[str, Any],
        random: Random,
    ) -> list[Reads]:
        size = problems[0].num_variables
        cliques = cliques_of(self._chip, size, len(problems) if self.pack else 1)
        cliques = cliques or chains_for(self._chip, problems)
        if not cliques:
            raise ValueError(
                f"this chip has no room for {size} fully connected variables; lower `window`, or "
                "use the lossy mapping"
            )
        homes = [cliques[k % len(cliques)] for k in range(len(problems))]
        tiles, strengths = zip(*map(self._tile, problems, homes), strict=True)
        jobs = [tiles[first : first + len(cliques)] for first in range(0, len(tiles), len(cliques))]
        answers = self._chip.run(jobs, {**self.defaults, **settings}, random)
        reads = list(map(self._unembed, answers, homes, strengths))
        self.broken_chains = float(np.mean([own.info["chain_break_fraction"] for own in reads]))
        return reads
