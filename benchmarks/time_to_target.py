"""Time to reach the best-known value with 99% confidence, at each side's best settings."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from math import ceil, log
from pathlib import Path
from typing import Any

import dimod
import dwave.samplers as peers
import numpy as np
from harness import duration, fastest, heading, ratio, row
from instances import public
from sampler_speed import thermal_settings

from pyqboost import samplers

SECONDS_A_SETTING = 0.6
Setting = tuple[Callable[..., dimod.SampleSet], int]  # a call, and the reads that it runs at once


def settings_of(side: Any, model: dimod.BQM) -> Iterator[list[Setting]]:
    """Ladders of rising effort."""
    anneal, tabu = (
        partial(kind().sample, model) for kind in (side.SimulatedAnnealingSampler, side.TabuSampler)
    )
    efforts = (10, 50, 250, 1000, 5000, 25_000)
    if side is samplers:
        yield [(partial(anneal, num_sweeps=sweeps), 32) for sweeps in efforts]
        yield [
            (partial(tabu, num_restarts=r, patience=p * len(model)), 1)
            for r, p in ((0, 1), (3, 2), (10, 20))
        ]
        return
    for choice in list(thermal_settings(model))[:4:3]:
        yield [(partial(anneal, num_sweeps=sweeps, **choice), 1) for sweeps in efforts]
    if len(model) <= 2000:
        short = {"num_restarts": 0, "lower_bound_z": 0, "coefficient_z_first": 2 * len(model)}
        yield [
            (partial(tabu, **short), 1),
            (partial(tabu, timeout=2), 1),
            (partial(tabu, timeout=50), 1),
        ]


def measure(
    call: Any, at_once: int, target: float, seconds: float, confidence: float
) -> tuple[float, float, float]:
    """The time to target (infinite with no hit), the time a read, and the mean energy."""
    energies: list[float] = []
    start, reads = time.perf_counter(), at_once
    while (spent := time.perf_counter() - start) < seconds / 2:
        if np.count_nonzero(np.array(energies) <= target) >= 200:
            break
        energies += call(num_reads=reads, seed=len(energies)).record.energy.tolist()
        reads = len(energies)
    hits, each = np.count_nonzero(np.array(energies) <= target), spent / len(energies)
    if not hits:
        return np.inf, each, float(np.mean(energies))
    needed = ceil(log(1 - confidence) / log(1 - min(hits / (len(energies) + 1), 0.99)))
    # Short runs are timed as one real call, with its overhead.
    if needed * each < 0.05:
        return fastest(partial(call, num_reads=needed), 0.03)[0], each, float(np.mean(energies))
    return at_once * ceil(needed / at_once) * each, each, float(np.mean(energies))


def best_time(
    side: Any,
    model: dimod.BQM,
    target: float,
    confidence: float = 0.99,
    seconds: float = SECONDS_A_SETTING,
) -> tuple[float, bool]:
    """Picks a setting, then measures it afresh. With no hit, gives a lower bound and False."""
    trials = []
    for ladder in settings_of(side, model):
        for call, at_once in ladder:
            needed, each, energy = measure(call, at_once, target, seconds, confidence)
            trials.append((needed, energy, len(trials), call, at_once))
            if each * at_once > min(0.3, min(trials)[0] / 2):
                break
    *_, call, at_once = min(trials)
    start = time.perf_counter()
    needed = measure(
        partial(lambda num_reads, seed=0: call(num_reads=num_reads, seed=seed + 10**6)),
        at_once,
        target,
        8 * seconds,
        confidence,
    )[0]
    # One hit in the time spent would have given this.
    return (
        (needed, True)
        if needed < np.inf
        else (-log(1 - confidence) * (time.perf_counter() - start), False)
    )


def main(data: Path) -> None:
    heading("Time to the best-known value", "Instance", "pyqboost", "dwave-samplers", "Ratio")
    ratios, unsolved = [], []
    for name, model, target in public(data):
        (fast, solved), (slow, peer_solved) = (
            best_time(s, model, target) for s in (samplers, peers)
        )
        if not solved and not peer_solved:
            unsolved.append(name)
            continue
        ratios.append(slow / fast)
        times = [
            "over " * (not solved) + duration(fast),
            "over " * (not peer_solved) + duration(slow),
        ]
        row([name, *times, ratio(slow / fast)])
    row([f"Geometric mean of {len(ratios)}", "", "", ratio(float(np.exp(np.mean(np.log(ratios)))))])
    print(f"\nNeither side solved {', '.join(unsolved) or 'none'}.")
