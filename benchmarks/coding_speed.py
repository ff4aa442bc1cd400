"""Time to code the MNIST paper's patches, beside neal and orthogonal matching pursuit."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import dimod
import numpy as np
from digits import autoencoder, read_mnist, reduced
from dwave.samplers import SimulatedAnnealingSampler
from harness import duration, fastest, heading, ratio, row
from sklearn.base import clone
from sklearn.decomposition import sparse_encode
from sparse_coding import patches_of

from pyqboost import BinarySparseCoder
from pyqboost.coding import ImageCoder

# Reads and sweeps, by rising cost. The first that matches our share of optima is the peer.
NEAL = [(1, 100), (10, 30), (10, 100), (30, 100), (100, 100), (100, 300), (300, 300), (300, 1000)]


def neal_loop(atoms: Any, patches: Any, reads: int, sweeps: int, betas: Any) -> Any:
    sampler, half = SimulatedAnnealingSampler(), atoms @ atoms.T / 2
    codes = []
    for patch in patches:
        model = dimod.BQM(half - np.diag(atoms @ patch), "BINARY")
        samples = sampler.sample(
            model, num_reads=reads, num_sweeps=sweeps, beta_range=betas, seed=0
        )
        order = [samples.variables.index(atom) for atom in range(len(atoms))]
        codes.append(samples.record.sample[samples.record.energy.argmin(), order])
    return np.array(codes)


def errors(atoms: Any, patches: Any, codes: Any) -> Any:
    return ((patches - codes @ atoms) ** 2).sum(axis=1)


def matched_neal(atoms: Any, patches: Any, least: Any, share: float) -> tuple[float, float, str]:
    """Seconds a patch, its share of optima and its settings. Its temperatures are tuned too."""
    unit = 1 / np.mean(atoms**2) / atoms.shape[1]
    ranges = [(low * unit, high * unit) for low in (1, 3, 8) for high in (10, 30, 100)]
    betas = min(
        ranges,
        key=lambda b: errors(atoms, patches[:40], neal_loop(atoms, patches[:40], 4, 100, b)).sum(),
    )
    for reads, sweeps in NEAL:
        seconds, codes = fastest(partial(neal_loop, atoms, patches, reads, sweeps, betas), 0)
        found = np.mean(errors(atoms, patches, codes) <= least + 1e-6)
        if found >= share or seconds > 5:
            break
    return seconds / len(patches), found, f"{reads} × {sweeps}"


def main(data: Path) -> None:
    X, _, T, _ = read_mnist(data / "mnist")
    through = autoencoder(reduced(X[:50_000]), seed=1)
    training, test = through(reduced(X)), through(reduced(T))
    patches = np.random.default_rng(0).permutation(patches_of(test)).astype(np.float64)
    heading(
        "Coding a patch, one thread",
        *("Atoms", "Active", "Optimal, %", "Time", "Second thread"),
        *("neal", "Optimal, %", "Reads × sweeps", "Ratio", "OMP", "Ratio"),
    )
    for size, checked in ((47, 1000), (128, 500), (512, 100)):
        coder = BinarySparseCoder(size, dictionary="imprinted", sparsity=6.1 / size, random_state=1)
        atoms, some = coder.fit(patches_of(training)).components_, patches[:checked]
        given = clone(coder).set_params(dictionary=atoms, sparsity=None, penalty=0.0, n_jobs=2)
        judge = {"solver": "exact"} if size <= 64 else {"effort": 200}
        least = errors(atoms, some, clone(given).set_params(**judge).fit(some[:2]).transform(some))
        seconds, codes = fastest(partial(coder.transform, patches[:20_000]))
        threaded = fastest(partial(given.fit(some).transform, patches[:20_000]))[0]
        share = np.mean(errors(atoms, some, codes[:checked]) <= least + 1e-6)
        slow, found, settings = matched_neal(atoms, some, least, share)
        units = atoms / np.linalg.norm(atoms, axis=1, keepdims=True)
        with warnings.catch_warnings(action="ignore"):
            omp = (
                fastest(
                    partial(
                        sparse_encode, patches[:2000], units, algorithm="omp", n_nonzero_coefs=6
                    )
                )[0]
                / 2000
            )
        each = seconds / 20_000
        row(
            [
                *(size, f"{codes.sum(axis=1).mean():.1f}", f"{100 * share:.1f}", duration(each)),
                *(ratio(seconds / threaded), duration(slow), f"{100 * found:.1f}", settings),
                *(ratio(slow / each), duration(omp), ratio(omp / each)),
            ]
        )
    heading("Whole jobs, one thread", "Job", "Time")
    images = ImageCoder(BinarySparseCoder(47, dictionary="imprinted", sparsity=0.13)).fit(training)
    for title, work in (
        (
            "Code all 70,000 images (1.12 million patches)",
            partial(images.transform, np.vstack([training, test])),
        ),
        ("Code one image", partial(images.transform, test[:1])),
        ("Learn 47 atoms", partial(BinarySparseCoder(47).fit, patches)),
    ):
        row([title, duration(fastest(work)[0])])
