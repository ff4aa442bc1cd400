"""Stumps under which the log-odds only rise, or only fall, with some columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyqboost import _core
from pyqboost._types import Integers
from pyqboost.boosting.dictionaries.base import Request
from pyqboost.boosting.dictionaries.binned import Edges, Lookup, pack, unpack
from pyqboost.boosting.dictionaries.stumps import Stumps


def read_directions(given: Any, names: Sequence[str]) -> Integers:
    """1, -1 or 0 for each column, from `monotonic_cst`."""
    if isinstance(given, Mapping):
        if unknown := [name for name in given if name not in names]:
            raise ValueError(f"monotonic_cst names {unknown[0]!r}, which is not a column")
        given = [given.get(name, 0) for name in names]
    if np.shape(given) != (len(names),) or not np.isin(given, [-1, 0, 1]).all():
        raise ValueError(f"monotonic_cst must give 1, -1 or 0 for each of the {len(names)} columns")
    return np.array(given, dtype=np.int8)


class MonotoneStumps(Stumps):
    """Weights are positive, and a stump is offered only the ways up that its column allows."""

    one_sided = True

    def __init__(self, bins: Any, edges: Edges, threads: int, directions: Integers) -> None:
        super().__init__(bins, edges, threads)
        self._directions, self._tops = directions, np.diff(edges.offsets)
        self._kinds[directions > 0], self._kinds[directions < 0] = _core.RISING, _core.FALLING

    def propose(self, request: Request[Lookup]) -> list[Lookup]:
        # The search takes stumps that vote -1 on the lowest code, with weights of either sign.
        columns, tables = unpack(request.members)
        signs = -tables[:, 0, 0]
        members = pack(columns, tables * signs[:, None, None])
        found = super().propose(request._replace(members=members, weights=request.weights * signs))
        columns, tables = unpack(found)
        columns, tables = columns.repeat(2), np.hstack([tables, -tables]).reshape(-1, _core.CODES)
        steps = tables[np.arange(len(tables)), self._tops[columns]] - tables[:, 0]
        allowed = steps * self._directions[columns] >= 0
        return pack(columns[allowed], tables[allowed])
