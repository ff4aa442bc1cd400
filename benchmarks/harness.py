"""Timing and printing, for every benchmark."""

import time
from collections.abc import Callable, Iterable
from typing import Any


def fastest(work: Callable[[], Any], seconds: float = 1.5) -> tuple[float, Any]:
    """The shortest of the runs that fit in about `seconds` (at least one), and a run's result."""
    times: list[float] = []
    while not times or (sum(times) < seconds and len(times) < 2000):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{seconds / size:.3g} {unit}" if seconds < 1000 * size else f"{seconds:.0f} s"
    raise AssertionError


def ratio(value: float) -> str:
    return f"{value:,.0f}×" if value >= 10 else f"{value:.2g}×"


def row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(columns)
    print("|---" * len(columns) + "|")
