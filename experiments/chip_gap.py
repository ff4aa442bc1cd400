"""Figure 4: how far the chip's best sample is from the exact optimum."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from report import interval
from study import ALGORITHMS, Study, matrices_of, size_range, spreads

from pyqboost.problems import QuboBatch
from pyqboost.samplers import solve_batch

READS = 32, 64, 128


def thinned(matrix: Any, qubits: list[Any], edges: set[Any]) -> Any:
    """The QUBO that the chip was given: every field, and the couplings that land on an edge."""
    couplings = (matrix + matrix.T) / 2 - np.diag(matrix.diagonal())
    kept = couplings * [[(u, v) in edges or (v, u) in edges for v in qubits] for u in qubits]
    # A coupling that is dropped between spins leaves its share of their fields.
    return kept + np.diag(matrix.diagonal() + (couplings - kept).sum(axis=1))


def gaps(study: Study, chip: Any, matrices: list[Any]) -> Any:
    """To the sparse optimum and to the dense one, by number of samples, by problem."""
    found, edges = [], study.couplers
    for seed, dense in enumerate(matrices, study.seed):
        samples = chip.sample(QuboBatch(dense)[0], seed=seed)
        # They come sorted by energy.
        states = np.random.default_rng(seed).permutation(samples.record.sample)
        both = [thinned(dense, samples.info["embedding"], edges), dense]
        lowest = solve_batch(QuboBatch(both), "exact")[1]
        energies = np.array([QuboBatch(own)[0].energies(states) for own in both])
        found.append(
            [(energies[:, :reads].min(axis=1) - lowest) / spreads(both) for reads in READS]
        )
    return np.transpose(found)


def main(study: Study) -> None:
    chip = study.chip(num_reads=max(READS), method="greedy", folds=0)
    figure, axes = plt.subplots(2, 3, figsize=(10, 5))
    rows = []
    for (sweep, *histograms), algorithm in zip(axes, ALGORITHMS, strict=True):
        matrices = study.problems(algorithm, 4 if study.quick else 100)
        both = gaps(study, chip, matrices)
        if algorithm == "paper":
            along = matrices_of(max(study.recorded(algorithm).batches, key=len))
            found = gaps(study, chip, along[:: 4 if study.quick else 1])[0]
            sweep.plot(found.T, marker=".", label=[f"{m} samples" for m in READS])
            sweep.set(title="paper: one sweep, sparse", xlabel="λ, by rank", ylabel="gap")
        else:
            sweep.plot(list(map(len, matrices)), both[0].T, ".")
            sweep.set(title="newton: by size, sparse", xlabel="variables", ylabel="gap")
        for place, kind, found in zip(histograms, ("sparse", "dense"), both, strict=True):
            place.hist(found.T, 20)
            place.set(title=f"{algorithm}: to the {kind} optimum", xlabel="gap")
            cells = (f"{interval(own, 3)} ({np.mean(own < 1e-9):.0%})" for own in found)
            rows.append(
                [
                    f"`{algorithm}`, {kind}",
                    f"{len(matrices)} of {size_range(matrices)} bits",
                    *cells,
                ]
            )
    axes[0, 0].legend()
    figure.suptitle(f"The {study.chip_name}'s gap, in standard deviations over all states")
    columns = ["Optimum", "Problems", *(f"{reads} samples" for reads in READS)]
    study.table(f"The {study.chip_name}'s mean gap, and its share of optima", columns, rows)
    study.figure("chip-gap", figure)


if __name__ == "__main__":
    main(Study("chip_gap", __doc__, chip=True))
