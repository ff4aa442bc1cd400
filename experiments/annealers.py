"""Does the simulated path integral beat thermal annealing on QBoost's QUBOs, at equal time?"""

import time
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from report import half_width
from study import ALGORITHMS, Study, spreads

from pyqboost.problems import QuboBatch
from pyqboost.samplers import PathIntegralAnnealingSampler, SimulatedAnnealingSampler, TabuSampler

SAMPLERS = {"thermal": SimulatedAnnealingSampler(), "path integral": PathIntegralAnnealingSampler()}
READS = 64


def trials(matrix: Any, ladder: list[int], seed: int) -> tuple[Any, Any]:
    """Samplers by sweeps: seconds a read, and each read's gap to the lowest energy seen."""
    problem = QuboBatch(matrix)[0]
    seconds, energies = [], []
    for sampler in SAMPLERS.values():
        for sweeps in ladder:
            start = time.perf_counter()
            samples = sampler.sample(problem, num_reads=READS, num_sweeps=sweeps, seed=seed)
            seconds.append((time.perf_counter() - start) / READS)
            energies.append(samples.record.energy)
    lowest = min(np.min(energies), TabuSampler().sample(problem, seed=seed).first.energy)
    gaps = (np.array(energies) - lowest) / spreads([matrix])
    return np.reshape(seconds, (2, -1)), gaps.reshape(2, -1, READS)


def main(study: Study) -> None:
    ladder, windows = ([4, 16], [52]) if study.quick else ([4, 16, 64, 256, 1024], [52, 128])
    figure, axes = plt.subplots(1, 2 * len(windows), figsize=(5.5 * len(windows), 2.8))
    rows = []
    for place, (window, algorithm) in zip(
        axes, ((w, a) for w in windows for a in ALGORITHMS), strict=True
    ):
        matrices = study.problems(algorithm, 3 if study.quick else 60, window)
        seconds, gaps = map(
            np.array, zip(*(trials(own, ladder, study.seed) for own in matrices), strict=True)
        )
        # With no hit, a sampler is credited with half of one.
        hits = (gaps < 1e-9).mean(axis=3).clip(0.5 / READS, 0.99)
        needed = np.log((seconds * np.log(0.01) / np.log1p(-hits)).min(axis=2))
        times, change = 1e6 * np.exp(needed.mean(axis=0)), needed[:, 1] - needed[:, 0]
        ratio, low, high = np.exp(change.mean() + half_width(change) * np.array([0, -1, 1]))
        rows.append(
            [
                f"`{algorithm}`, Q = {window}",
                *(f"{own:.0f} µs" for own in times),
                f"{ratio:.1f} ({low:.1f} to {high:.1f})",
            ]
        )
        for name, spent, own in zip(SAMPLERS, seconds.mean(axis=0), hits.mean(axis=0), strict=True):
            place.semilogx(1e6 * spent, own, marker=".", label=name)
        place.set(
            title=f"{algorithm}, Q = {window}",
            xlabel="µs a read",
            ylabel="share of reads at the best",
        )
    axes[0].legend()
    columns = ["Problems", "Thermal", "Path integral", "Ratio, with its 95% interval"]
    study.table(
        "Time for a 99% chance of the best energy, at each one's best sweeps", columns, rows
    )
    study.figure("annealers", figure)


if __name__ == "__main__":
    main(Study("annealers", __doc__))
