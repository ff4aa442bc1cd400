"""Binned partitions, which stay on their workers and answer with sums."""

import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from distributed import Client, wait

from pyqboost.boosting.losses import Loss
from pyqboost.boosting.sums import Rows

_SECONDS_A_CHECK = 1.0
_MOST_LOSSES = 20


class Shard:
    """One partition's rows, if it has any. Dask may spill it to disk, or move it."""

    def __init__(self, rows: Rows | None) -> None:
        self.rows, self.lock = rows, threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, (self.rows,)

    def __sizeof__(self) -> int:
        return 2 * self.rows.targets.nbytes + sys.getsizeof(self.rows.evaluator) if self.rows else 0

    def description(self) -> tuple[Loss, int, float] | None:
        rows = self.rows
        return None if rows is None else (rows.loss, rows.num_outputs, rows.unit)


def _added(first: Any, second: Any) -> Any:
    if first is None or second is None:
        return second if first is None else first
    return tuple(map(_added, first, second)) if isinstance(first, tuple) else first + second


class _Sealed:
    """Keeps Dask from searching the arguments for tasks."""

    def __init__(self, method: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self.method, self.arguments = method, arguments

    def __call__(self, shard: Shard) -> Any:
        with shard.lock:
            return shard.rows and self.method(shard.rows, *self.arguments)


def _summed(request: _Sealed, *shards: Shard) -> Any:
    return reduce(_added, map(request, shards))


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

    def description(self) -> tuple[Loss, int, float]:
        """The loss, the number of outputs and the unit, which all the shards share."""
        return next(
            filter(None, self.client.gather(self.client.map(Shard.description, self.futures)))
        )

    def sum(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """The sum over the shards of ``method(rows, *arguments)``."""
        for _ in range(_MOST_LOSSES):
            if not self._groups:
                self._locate()
            if (answers := self._try(_Sealed(method, arguments))) is not None:
                return reduce(_added, answers)
        raise RuntimeError(f"the cluster lost its data {_MOST_LOSSES} times in one round")
