"""The Newton loop's view of rows that are spread over a cluster."""

from collections.abc import Sequence
from functools import cached_property
from uuid import uuid4

import numpy as np

from pyqboost._types import Floats, Integers
from pyqboost.boosting.dictionaries.binned import BinnedDictionary
from pyqboost.boosting.rows import Rows, Sums
from pyqboost.boosting.vote import Learner, Vote
from pyqboost.distributed.shards import Shards, View


class Presummed:
    """Stands in for the bins on the client, where what would be pairs are their histograms."""

    def histograms(self, pairs: Integers, threads: int) -> Integers:
        return pairs


def _by_bin(rows: Rows, pairs: Integers) -> Integers:
    assert isinstance(rows.dictionary, BinnedDictionary)
    return rows.dictionary.histograms(pairs)


def _mass(rows: Rows) -> int:
    return rows.fixed_mass


def _first_masses(rows: Rows) -> Integers:
    return _by_bin(rows, rows.first_masses)


def _expansion(rows: Rows, vote: Vote, step: float) -> tuple[int, Integers]:
    return rows.expand(vote, step), _by_bin(rows, rows.pairs)


def _moments(
    rows: Rows, vote: Vote, step: float, pool: Sequence[Learner]
) -> tuple[Integers, Integers]:
    # A shard that was made again since the expansion has not got its pairs.
    rows.expand(vote, step)
    rows.cast(pool)
    return rows.moments()


def _tally(
    rows: Rows, pool: Sequence[Learner], points: Integers, output: int, held_out: bool
) -> Integers:
    rows.cast(pool)
    return rows.tally(points, output, held_out)


class ClusterSums(Sums):
    """Every question carries all the state that it needs, so that any worker can be lost."""

    def __init__(
        self,
        dictionary: BinnedDictionary,
        shards: Shards,
        counts: Integers,
        unit: float,
        chain: View | None = None,
    ) -> None:
        self.dictionary, self.shards, self.counts, self.unit = dictionary, shards, counts, unit
        self._view: View = chain or ("", ())
        self._pool: Sequence[Learner] = []
        self.mass = shards.sum(self._view, _mass) * unit

    def _then(self, method: str, *arguments: object) -> "ClusterSums":
        assert isinstance(self.dictionary, BinnedDictionary)
        view = uuid4().hex, (*self._view[1], (method, arguments))
        return ClusterSums(self.dictionary, self.shards, self.counts, self.unit, view)

    @cached_property
    def first_masses(self) -> Integers:  # type: ignore[override]
        return self.shards.sum(self._view, _first_masses)

    def holding_out(self, seed: int, fold: int) -> Sums:
        return self._then("holding_out", seed, fold)

    def near_boundary(self, vote: Vote) -> Sums:
        return self._then("by_curvature", vote, self.step_for(vote))

    def cast(self, pool: Sequence[Learner]) -> None:
        self._pool = pool

    def expand(self, vote: Vote, step: float) -> int:
        self._expanded = vote, step
        curvature, self.pairs = self.shards.sum(self._view, _expansion, vote, step)
        return int(curvature)

    def moments(self) -> tuple[Integers, Integers]:
        return self.shards.sum(self._view, _moments, *self._expanded, self._pool)

    def tally(self, points: Integers, output: int, held_out: bool = False) -> Integers:
        used = np.flatnonzero(points.any(axis=0))
        pool = [self._pool[k] for k in used.tolist()]
        return self.shards.sum(self._view, _tally, pool, points[:, used], output, held_out)

    def softmax_sums(self, vote: Vote, factors: Floats) -> tuple[float, Floats, Floats]:
        return self.shards.sum(self._view, Rows.softmax_sums, vote, factors)
