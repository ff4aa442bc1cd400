"""Timing and printing, for every benchmark."""

import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any


def fastest(work: Callable[[], Any], seconds: float = 1.5) -> tuple[float, Any]:
    """The shortest of the runs that fit in about `seconds` (at least one), and a run's result."""
    times: list[float] = []
    while not times or (sum(times) < seconds and len(times) < 2000):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def memory(field: str = "VmHWM") -> int:
    """This process's peak, in bytes; or with "VmRSS", what it holds now. Linux only."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def extra_memory(work: Callable[[], Any]) -> int:
    """The most that the work adds to what the process holds."""
    Path("/proc/self/clear_refs").write_text("5")
    before = memory("VmRSS")
    work()
    return memory() - before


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
