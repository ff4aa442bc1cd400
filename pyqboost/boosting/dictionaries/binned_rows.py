"""The half of the dictionary of rules that stays with the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyqboost import _core
from pyqboost._types import Array, Integers
from pyqboost.boosting.dictionaries.coarse import CoarseBins


class Parents(NamedTuple):
    """The rules to sum the rows of, in coarse bins."""

    coarse: CoarseBins
    rules: bytes


@dataclass
class BinnedRows:
    """Evaluates rules on one part of the rows."""

    bins: _core.Bins
    offsets: Integers  # of each column's edges
    sampled: tuple[Integers, Integers]  # rows, and how many each stands for
    width: int
    threads: int
    _sample: _core.Sample | None = None

    def votes(self, learners: Sequence[Any]) -> Sequence[_core.Votes]:
        return [_core.Votes.of_rules(self.bins, b"".join(learners), self.width)]

    def histograms(self, pairs: Integers, focus: Parents | None) -> tuple[Integers, ...]:
        whole = self.bins.histograms(pairs, self.threads)
        if focus is None:
            return (whole,)
        if self._sample is None:
            self._sample = _core.Sample(self.bins, focus.coarse, *self.sampled)
        return whole, self._sample.histograms(focus.rules, self.width, pairs, self.threads)

    def __sizeof__(self) -> int:
        return self.bins.num_rows * len(self.offsets)

    def __reduce__(self) -> tuple[Any, ...]:
        columns = np.arange(len(self.offsets) - 1)
        identity = np.tile(np.arange(_core.CODES).astype(np.int8), (len(columns), 1))
        codes = self.bins.look_up(columns, identity, 1).view(np.uint8)
        return _from_codes, (codes, self.offsets, self.sampled, self.width, self.threads)


def _from_codes(codes: Array, offsets: Integers, *others: Any) -> BinnedRows:
    table, sizes = _core.Table(codes.shape[1]), np.diff(offsets)
    for own, size in zip(codes, sizes, strict=True):
        table.add_dense(np.where(own > size, np.float32(np.nan), own)[:, None], [0])
    edges = np.arange(offsets[-1]) - offsets[:-1].repeat(sizes) + 0.5
    return BinnedRows(_core.Bins(table, offsets, edges, 1), offsets, *others)
