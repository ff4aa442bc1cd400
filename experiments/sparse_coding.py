"""Reproduces Nguyen and Kenyon (2018): binary sparse codes of MNIST, and classifiers on them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from digits import autoencoder, read_mnist, reduced, small_digits
from numpy.lib.stride_tricks import sliding_window_view
from report import Report, parser_for
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.svm import LinearSVC

from pyqboost import BinarySparseCoder
from pyqboost.coding import ImageCoder, MatchingPursuit, plot_atoms, plot_reconstructions
from pyqboost.hardware import DWave, SimulatedChip

ATOMS, SPARSITY = 47, 0.13
PAPER = {
    "Binary codes, linear SVM": "95.68",
    "Binary codes, perceptron": "98.48",
    "Matching pursuit, linear SVM": "about 94",
    "Matching pursuit, perceptron": "96.34",
    "AlexNet-like": "94.54 ± 0.7",
    "AlexNet-like, no autoencoder": "96.45",
    "AlexNet-like, 28×28": "about 98.9",
    "ResNet, 28×28": "about 98.8",
}


@dataclass(frozen=True)
class Split:
    X: Any
    y: Any
    T: Any
    t: Any

    def through(self, change: Any) -> "Split":
        return Split(change(self.X), self.y, change(self.T), self.t)

    def first(self, count: int) -> "Split":
        return Split(self.X[:count], self.y[:count], self.T[: count // 5], self.t[: count // 5])


def svm(data: Split, costs: tuple[float, ...] = (0.003, 0.01, 0.03)) -> float:
    """Test accuracy in percent. The cost is chosen on a sixth of the training rows."""
    model = LinearSVC(C=costs[0], tol=0.01, dual=True, random_state=0)
    if len(costs) > 1:
        split = ShuffleSplit(1, test_size=1 / 6, random_state=0)
        model = GridSearchCV(model, {"C": costs}, cv=split)
    return 100 * model.fit(csr_array(data.X), data.y).score(data.T, data.t)


def network(name: str, data: Split, epochs: int, seed: int) -> float:
    import networks

    build = getattr(networks, name)
    return networks.accuracy(build, data.X, data.y, data.T, data.t, epochs, seed)


def coders(images: Any, seed: int, dictionary: str = "imprinted") -> tuple[ImageCoder, ImageCoder]:
    """The paper's coder, and matching pursuit on its atoms at its sparsity."""
    binary = BinarySparseCoder(ATOMS, dictionary=dictionary, sparsity=SPARSITY, n_jobs=-1)
    coder = ImageCoder(binary, patch_size=6, stride=2, random_state=seed).fit(images)
    pursuit = MatchingPursuit(coder.coder_.components_, sparsity=SPARSITY)
    return coder, clone(coder).set_params(coder=pursuit).fit(images)


def methods(full: Split, passed: Split, seed: int, networks: bool) -> dict[str, Any]:
    """For each row of the paper's table, a function from a training size to the test accuracy."""
    binary, pursuit = (passed.through(coder.transform) for coder in coders(passed.X, seed))
    perceptron = partial(network, "perceptron", epochs=20, seed=seed)
    alexnet = partial(network, "alexnet_like", epochs=20, seed=seed)
    large = full.through(lambda images: images / np.float32(255))
    rows = [
        (svm, binary),
        (perceptron, binary),
        (partial(svm, costs=(0.1, 0.3)), pursuit.through(lambda codes: codes / np.float32(4))),
        (perceptron, pursuit),
        (alexnet, passed),
        (alexnet, full.through(reduced)),
        (alexnet, large),
        (partial(network, "resnet", epochs=4, seed=seed), large),
    ]
    return {
        name: lambda count, score=score, data=data: score(data.first(count))
        for name, (score, data) in zip(PAPER, rows, strict=True)
        if networks or "SVM" in name
    }


def accuracies(report: Report, full: Split, passed: Split, seeds: range, networks: bool) -> None:
    """The table, and figure 2."""
    size = len(full.X)
    sizes, scores = [size // 50, size // 10, size // 3], {name: [] for name in PAPER}
    figure, axes = plt.subplots(figsize=(6, 3.6))
    for seed in seeds:
        for name, score in methods(full, passed, seed, networks and seed == seeds[0]).items():
            scores[name].append(score(size))
            if seed == seeds[0] and name in list(PAPER)[:5]:
                curve = [*map(score, sizes), scores[name][0]]
                axes.semilogx(1.2 * np.array([*sizes, size]), curve, "o-", label=name)
    axes.set(xlabel="images, split 5:1 into training and test", ylabel="test accuracy, %")
    axes.legend()
    report.figure("coding-accuracy", figure)
    report.table(
        "Test accuracy, %",
        ["Method", "Paper", "Here", "Each run"],
        [
            (name, PAPER[name], f"{np.mean(own):.2f}", ", ".join(f"{a:.2f}" for a in own))
            for name, own in scores.items()
            if own
        ],
    )


def patches_of(images: Any) -> Any:
    return sliding_window_view(images, (6, 6), axis=(1, 2))[:, ::2, ::2].reshape(-1, 36)


def squared_errors(coder: Any, patches: Any, codes: Any) -> Any:
    return ((patches - coder.inverse_transform(codes.astype(np.float64))) ** 2).sum(axis=1)


def dictionaries(report: Report, passed: Split, seeds: range) -> None:
    patches, rows = patches_of(passed.T), []
    for kind in ("imprinted", "learned"):
        figures = []
        for seed in seeds:
            coder = coders(passed.X, seed, kind)[0]
            codes = coder.coder_.transform(patches)
            error = squared_errors(coder.coder_, patches, codes).mean()
            figures.append([100 * codes.mean(), error, svm(passed.through(coder.transform))])
        rows.append([kind, *(f"{value:.2f}" for value in np.mean(figures, axis=0))])
        report.figure(f"atoms-{kind}", plot_atoms(coder))
    columns = ["Dictionary", "Active, %", "Squared error a patch", "Linear SVM, %"]
    report.table("Learning the dictionary, on test images", columns, rows)


def on_the_chip(report: Report, coder: BinarySparseCoder, patches: Any, chip: Any) -> None:
    solvers = {"Proven optimum": "exact", "The coder's own kernel": "tabu"}
    solvers["QPU" if isinstance(chip, DWave) else "Simulated D-Wave 2X, with chains"] = chip
    rows, least = [], None
    for name, solver in solvers.items():
        codes = coder.set_params(solver=solver).transform(patches)
        errors = squared_errors(coder, patches, codes)
        values = errors / 2 + coder.penalty_ * codes.sum(axis=1)
        least = values if least is None else least
        shares = np.mean(values <= least + 1e-6), codes.mean()
        rows.append([name, *(f"{100 * s:.1f}" for s in shares), f"{errors.mean():.2f}"])
    columns = ["Solver", "Optimal, %", "Active, %", "Squared error a patch"]
    report.table(f"{len(patches)} test patches", columns, rows)


def full_size(report: Report, full: Split, atoms: int, seed: int) -> None:
    """The features are the square roots of each atom's mean activity in nine regions."""
    binary = BinarySparseCoder(
        atoms, dictionary="imprinted", sparsity=6 / atoms, effort=0.01, n_jobs=-1
    )
    coder = ImageCoder(binary, patch_size=9, stride=1, pooling=7, pool="mean", random_state=seed)
    data = full.through(coder.fit(full.X).transform).through(np.sqrt)
    row = [f"{len(full.X):,}", f"{data.X.shape[1]:,}", f"{svm(data, (0.1,)):.2f}"]
    title = f"Beyond the paper: 28×28 images, {atoms} atoms of 9×9"
    report.table(title, ["Training images", "Features", "Linear SVM, %"], [row])


def with_shifts(report: Report, full: Split, coded: Any, seed: int) -> None:
    """The perceptron again, with four more copies of each training image, moved by a pixel."""
    moves = (0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)
    X = np.vstack([coded(np.roll(full.X, move, axis=(1, 2))) for move in moves])
    data = Split(X, np.tile(full.y, len(moves)), coded(full.T), full.t)
    row = [f"{len(X):,}", f"{network('perceptron', data, 6, seed):.2f}"]
    report.table("Beyond the paper: shifted copies", ["Training images", "Perceptron, %"], [row])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--mnist", type=Path, metavar="FOLDER", help="default: download it")
    parser.add_argument("--no-networks", action="store_true", help="skip what needs PyTorch")
    parser.add_argument("--qpu", action="store_true", help="use D-Wave's service, which charges")
    options = parser.parse_args()
    report, quick, seed = Report(options.output, "sparse-coding"), options.quick, options.seed
    everything = Split(*(small_digits() if quick else read_mnist(options.mnist)))
    full, seeds = everything.first(50_000), range(seed, seed + (1 if quick else 3))
    small = full.through(reduced)
    through, networks = autoencoder(small.X, seed), not (quick or options.no_networks)
    passed = small.through(through)

    coder = coders(passed.X, seed)[0]
    report.figure(
        "coding-digits", plot_reconstructions(coder, passed.T, above={"reduced": small.T})
    )
    accuracies(report, full, passed, seeds, networks)
    if networks:
        with_shifts(report, full, lambda X: coder.transform(through(reduced(X))), seed)
    dictionaries(report, passed, seeds)
    chip = DWave() if options.qpu else SimulatedChip.dwave_2x()
    on_the_chip(report, coder.coder_, patches_of(passed.T)[::7][: 4 if quick else 200], chip)
    full_size(report, everything.first(300) if quick else everything, 32 if quick else 512, seed)


if __name__ == "__main__":
    main()
