"""Binned partitions, which stay on their workers and answer with sums."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from distributed import Client, wait

from pyqboost import _core
from pyqboost._types import Floats, States
from pyqboost.boosting.dictionaries.binned import Edges
from pyqboost.boosting.dictionaries.stumps import Stumps
from pyqboost.boosting.folds import Strata
from pyqboost.boosting.rows import Rows

# A method of `Rows` that gives other rows, and its arguments. A view is a named chain of them.
View = tuple[str, tuple[tuple[str, tuple[Any, ...]], ...]]

_SECONDS_A_CHECK = 1.0
_MOST_LOSSES = 20
_POOL = 160  # learners; a larger pool gets its own memory


@dataclass
class Shard:
    """One partition. The last view of it is kept, but any can be made again from its chain."""

    rows: Rows
    _view: tuple[str, Rows] | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def of(
        cls, table: _core.Table, edges: Edges, strata: Strata, weights: Floats, unit: float
    ) -> "Shard":
        return cls(Rows.part(Stumps(edges.binned(table, 1), edges, 1), strata, weights, unit, 1))

    def answer(
        self, room: States, view: View, question: Callable[..., Any], arguments: Sequence[Any]
    ) -> Any:
        name, chain = view
        with self._lock:
            if not self._view or self._view[0] != name:
                self._view, rows = None, self.rows.weighing(self.rows.masses)
                for method, given in chain:
                    rows = getattr(rows, method)(*given)
                self._view = name, rows
            self._stumps.room = room
            try:
                return question(self._view[1], *arguments)
            finally:
                self._view[1].release()
                del self._stumps.room

    def __sizeof__(self) -> int:
        return len(self._stumps.starts) * len(self.rows.strata.labels) + 4 * self.rows.masses.nbytes

    @property
    def _stumps(self) -> Stumps:
        assert isinstance(self.rows.dictionary, Stumps)
        return self.rows.dictionary

    def __reduce__(self) -> tuple[Any, ...]:
        """Dask may spill a shard to disk, or move it off a worker that retires."""
        stumps, rows = self._stumps, self.rows
        columns = np.arange(len(stumps.starts) - 1)
        identity = np.tile(np.arange(_core.CODES).astype(np.int8), (len(columns), 1))
        codes = stumps.bins.votes(columns, identity, stumps.room, 1).view(np.uint8)
        return _rebuilt, (codes, stumps.edges, rows.strata, rows.masses[0].sum(axis=1), rows.unit)


def _rebuilt(codes: Any, edges: Edges, strata: Strata, fixed: Any, unit: float) -> Shard:
    table = _core.Table(codes.shape[1])
    for own, first, end in zip(codes, edges.offsets, edges.offsets[1:], strict=False):
        # A value in each bin, and then a missing one.
        values = np.append(edges.values[first:end], [np.finfo(float).max, np.nan])
        table.add_dense(values[own, None], [0])
    return Shard.of(table, edges, strata, fixed * unit, unit)


def _added(first: Any, second: Any) -> Any:
    return tuple(map(_added, first, second)) if isinstance(first, tuple) else first + second


class _Sealed:
    """Keeps Dask from searching the arguments for tasks."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments


def _summed(request: _Sealed, *shards: Shard) -> Any:
    # Fresh memory for each shard's votes would cost more than casting them.
    room = np.empty(_POOL * max(len(shard.rows.strata.labels) for shard in shards), dtype=np.int8)
    return reduce(_added, (shard.answer(room, *request.arguments) for shard in shards))


class Shards:
    """Futures of shards. Dask makes a lost one again from the data."""

    def __init__(self, client: Client, futures: Sequence[Any]) -> None:
        self.client, self.futures = client, futures
        self._groups: list[tuple[str, list[Any]]] = []

    def _homes(self) -> dict[str, Any]:
        return dict(self.client.who_has(self.futures))

    def _locate(self) -> None:
        """Give each thread of each worker a share of the shards that are there."""
        wait(self.futures)
        for future in self.futures:
            if future.status in ("error", "cancelled"):
                future.result()
        homes, threads, held = self._homes(), self.client.nthreads(), defaultdict(list)
        for future in self.futures:
            if not (workers := set(homes.get(future.key, ())) & set(threads)):
                return
            held[min(workers)].append(future)
        self._groups = [
            (worker, own[k :: threads[worker]])
            for worker, own in held.items()
            for k in range(min(threads[worker], len(own)))
        ]

    def _in_place(self) -> bool:
        homes = self._homes()
        return all(worker in homes.get(f.key, ()) for worker, own in self._groups for f in own)

    def _try(self, request: _Sealed) -> list[Any] | None:
        """Tasks are pinned to their workers, so that no shard travels. None if one has gone."""
        tasks = [
            self.client.submit(_summed, request, *own, workers=[worker], pure=False)
            for worker, own in self._groups
        ]
        while tasks:
            try:
                wait(tasks, _SECONDS_A_CHECK)
                return list(self.client.gather(tasks, direct=False))
            except TimeoutError:
                if not self._in_place():
                    break
        self._groups = []
        return None

    def sum(self, view: View, question: Callable[..., Any], *arguments: Any) -> Any:
        """The sum over the shards of ``question(rows, *arguments)``."""
        for _ in range(_MOST_LOSSES):
            if not self._groups:
                self._locate()
            if (answers := self._try(_Sealed(view, question, arguments))) is not None:
                return reduce(_added, answers)
        raise RuntimeError(f"the cluster lost its data {_MOST_LOSSES} times in one round")
