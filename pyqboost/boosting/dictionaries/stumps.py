"""Stumps: one threshold on a numeric column, or one set of a column's categories."""

from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._types import Integers
from pyqboost.boosting.dictionaries.base import Request
from pyqboost.boosting.dictionaries.binned import BinnedDictionary, Edges, Lookup, pack, unpack


class Stumps(BinnedDictionary):
    def __init__(self, bins: Any, edges: Edges, threads: int) -> None:
        super().__init__(bins, edges, threads)
        self._kinds = edges.category_counts
        # Wide tables have more near substitutes, and their histograms outweigh a larger pool.
        self._extra = min(len(self._kinds) // 12, 64)

    def propose(self, request: Request[Lookup]) -> list[Lookup]:
        columns, tables = unpack(request.members)
        found = _core.propose_stumps(
            self.edges.offsets,
            self._kinds,
            self.histograms(request.pairs),
            request.unit,
            request.ridge,
            columns,
            tables[:, 0],
            request.weights,
            request.count + self._extra,
            self.threads,
        )
        return pack(*found)

    def rank(self, pairs: Integers, output: int, count: int) -> list[Lookup]:
        """Every threshold and every single category competes, with either sign."""
        leans, masses = self.histograms(pairs[None])[0].T
        sizes = np.diff(self.starts)
        columns = np.repeat(np.arange(len(sizes)), sizes)
        codes = np.arange(len(leans)) - self.starts[columns]
        last = self.starts[1:][columns] - 1
        running = np.append(0, np.cumsum(leans))
        total = running[self.starts[1]]

        # Bin b stands for "code b or above", or for "code b" if that is a category or missing.
        single = (self._kinds[columns] > 0) | (last == np.arange(len(leans)))
        upper = running[last] - running[:-1]
        # The missing rows of a threshold take whichever vote suits them.
        forward = np.where(single, 2 * leans - total, 2 * upper - total + leans[last])
        margins = np.abs(forward) + np.where(single, 0, np.abs(leans[last]))
        margins[(codes == 0) | (single & (masses == 0))] = -1
        margins[
            ~single & (self._kinds[columns] == np.where(forward < 0, _core.RISING, _core.FALLING))
        ] = -1
        best = np.argsort(-margins, kind="stable")[:count]
        best = best[margins[best] > 0]

        every_code = np.arange(_core.CODES)
        own = codes[best, None]
        signs = np.where(forward[best] >= 0, 1, -1)[:, None]
        tables = np.where(
            np.where(single[best, None], every_code == own, every_code >= own), signs, -signs
        )
        split = np.flatnonzero(~single[best])
        tables[split, codes[last[best[split]]]] = np.where(leans[last[best[split]]] > 0, 1, -1)
        return pack(columns[best], tables.astype(np.int8))
