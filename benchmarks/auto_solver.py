"""The automatic solver beside our other samplers and the peers. Prints docs/solver-benchmarks.md.

python benchmarks/auto_solver.py DATA [TABLE ...] [--only NAME ...] [--seeds 5]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import dimod
import numpy as np
import penalties
from harness import duration, extra_memory, heading, ratio, row
from instances import public
from time_to_target import best_time

from pyqboost import samplers
from pyqboost.problems import Problem
from pyqboost.samplers import AutoSampler, SimulatedAnnealingSampler

LATTICES = ("G32", "G57", "G67", "G81", "chimera512", "chimera1152", "chimera2048")
GRAPHS = ("G14", "G22", "G35", "G55", "G58", "G70")
SECONDS = 10


@dataclass
class Plan:
    data: Path
    seeds: int = 5
    only: tuple[str, ...] = ()

    def wants(self, name: str) -> bool:
        return not self.only or any(part in name for part in self.only)

    def instances(self, chosen: Callable[[str], bool]) -> Iterator[tuple[str, dimod.BQM, float]]:
        for name, model, target in public(self.data):
            short = name.split("/", 1)[1].removesuffix(".txt")
            if chosen(short.split("/")[0]) and self.wants(short):
                yield short, model, target


def run(sampler: Any, model: Any, target: float, **settings: Any) -> tuple[float, float]:
    """The seconds to the target, infinite if it was missed, and how far above it the call ended."""
    start = time.perf_counter()
    samples = sampler.sample(model, target_energy=target, **settings)
    seconds, gap = time.perf_counter() - start, samples.record.energy.min() - target
    return (seconds, 0) if gap <= 0 else (np.inf, gap)


def times_of(model: Any, target: float, seeds: int, limit: float = SECONDS, jobs: int = 1) -> Any:
    auto = AutoSampler(time_limit=limit, n_jobs=jobs, verbose=False)
    return [run(auto, model, target, seed=seed)[0] for seed in range(seeds)]


def _time(seconds: float) -> str:
    return duration(seconds) if seconds < np.inf else "missed"


def lattices(plan: Plan) -> None:
    heading("Lattices: time to the best-known value", "Instance", "Spins", "Median", "Slowest")
    for name, model, target in plan.instances(LATTICES.__contains__):
        times = times_of(model, target, plan.seeds)
        row([name, len(model), _time(median(times)), _time(max(times))])


def graphs(plan: Plan) -> None:
    heading(f"Gap to the best-known cut after {SECONDS} s", "Graph", "Automatic", "Runs", "Time")
    for name, model, target in plan.instances(GRAPHS.__contains__):
        auto = AutoSampler(time_limit=SECONDS, verbose=False)
        times, gaps = zip(
            *(run(auto, model, target, seed=k) for k in range(plan.seeds)), strict=True
        )
        listed = ", ".join(f"{gap:.0f}" for gap in gaps)
        row([name, f"{median(gaps):.0f}", listed, _time(median(times))])


def annealer(plan: Plan) -> None:
    heading(f"The annealer's gap after {SECONDS} s", "Graph", "Annealer", "Runs")
    for name, model, target in plan.instances(GRAPHS.__contains__):
        sampler = SimulatedAnnealingSampler(time_limit=SECONDS)
        gaps = [run(sampler, model, target, seed=seed)[1] for seed in range(plan.seeds)]
        row([name, f"{median(gaps):.0f}", ", ".join(f"{gap:.0f}" for gap in gaps)])


def easy(plan: Plan) -> None:
    """The instances that a single sampler solves within a second."""
    columns = ("Automatic, median", "Best sampler, 99%", "Ratio", "Best sampler, 50%", "Ratio")
    heading("Easy instances: time to the best-known value", "Instance", *columns)
    for name, model, target in plan.instances(lambda name: name not in LATTICES + GRAPHS):
        # A single sampler's short calls are timed by their fastest repeat, so these are too.
        auto = median(np.min([times_of(model, target, plan.seeds) for _ in range(5)], axis=0))
        cells = [name, _time(auto)]
        for confidence in (0.99, 0.5):
            single = best_time(samplers, model, target, confidence, seconds=0.1)[0]
            cells += [_time(single), f"{auto / single:.2f}"]
        row(cells)


def _best_within(call: Callable[..., dimod.SampleSet], model: dimod.BQM, seconds: float) -> float:
    """Repeats the call for that long. The call that passes the limit still counts."""
    end, lowest, reads = time.perf_counter() + seconds, np.inf, 1
    while (start := time.perf_counter()) < end:
        lowest = min(lowest, model.energies(call(model, num_reads=reads)).min())
        reads *= 2 if time.perf_counter() - start < seconds / 20 else 1
    return lowest


def _peers(seconds: float) -> dict[str, list[Callable[..., dimod.SampleSet]]]:
    """Each peer's settings, of which its best counts."""
    import openjij
    from dwave import samplers as dwave

    tabu = partial(dwave.TabuSampler().sample, timeout=int(1000 * seconds))
    short = {"lower_bound_z": 0, "coefficient_z_first": 200, "coefficient_z_restart": 200}
    annealers = dwave.SimulatedAnnealingSampler().sample, openjij.SASampler().sample
    first, second = ([partial(call, num_sweeps=k) for k in (1000, 10_000)] for call in annealers)
    return {"Annealer": first, "Tabu": [tabu, partial(tabu, **short)], "OpenJij": second}


def penalty(plan: Plan, seconds: float = 0.4) -> None:
    peers = _peers(seconds)
    heading(
        f"Penalty problems: energy after {seconds} s", "Problem", "Automatic", "A tenth", *peers
    )
    for kind in penalties.KINDS:
        if not plan.wants(kind.__name__):
            continue
        model, seeds = penalties.generate(kind, 0), range(plan.seeds)
        found = [
            median(
                AutoSampler().sample(model, time_limit=limit, seed=k).first.energy for k in seeds
            )
            for limit in (seconds, seconds / 10)
        ]
        found += [
            min(median(_best_within(call, model, seconds) for _ in seeds) for call in calls)
            for calls in peers.values()
        ]
        row([kind.__name__.replace("_", " "), *(f"{round(e, 4) + 0:.7g}" for e in found)])


def threads(plan: Plan) -> None:
    heading("Mean time to the best-known value", "Instance", "One thread", "Two", "Ratio")
    chosen = ("G70", "G81", "chimera1152", "chimera2048")
    for name, model, target in plan.instances(chosen.__contains__):
        one, two = (np.mean(times_of(model, target, 4 * plan.seeds, 60, jobs)) for jobs in (1, 2))
        row([name, _time(one), _time(two), ratio(one / two)])


def memory(plan: Plan) -> None:
    heading("Memory on a random graph of degree six", "Variables", "Added", "For each edge")
    for size in (250_000, 1_000_000, 2_000_000):
        random = np.random.default_rng(0)
        ends, signs = random.integers(size, size=(2, 3 * size)), random.choice([-1, 1], 3 * size)
        problem = Problem.from_terms(np.zeros(size), *ends, signs, vartype="SPIN")
        added = extra_memory(partial(AutoSampler().sample, problem, effort=size * 2e-5, seed=0))
        row([f"{size:,}", f"{added / 2**20:.0f} MiB", f"{added / (3 * size):.0f} bytes"])


TABLES = {
    table.__name__: table for table in (lattices, graphs, annealer, easy, penalty, threads, memory)
}


def main(data: Path) -> None:
    for table in TABLES.values():
        table(Plan(data))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/benchmarks.md describes")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {list(TABLES)}")
    parser.add_argument("--only", nargs="+", default=(), help="instances whose names hold these")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    for chosen in options.tables or TABLES:
        TABLES[chosen](Plan(options.data, options.seeds, tuple(options.only)))
