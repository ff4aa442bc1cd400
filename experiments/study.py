"""What the QBoost experiments share: data, chips, recorded problems, and paired comparisons."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import tables
from joblib import Parallel, delayed
from report import Report, half_width, interval, parser_for
from sklearn.base import clone
from sklearn.model_selection import train_test_split

from pyqboost import QBoostClassifier
from pyqboost.hardware import ChainComposite, DWave, LossyEmbeddingComposite, SimulatedChip
from pyqboost.problems import QuboBatch
from pyqboost.samplers import TabuSampler

ALGORITHMS = "paper", "newton"


class Recorder(TabuSampler):
    """Keeps the batches of a fit that nearly fill the window, and apart every batch of one."""

    def __init__(self, window: int) -> None:
        super().__init__()
        self.window, self.batches, self.singles = window, [], []

    def sample_batch(self, batch: QuboBatch, **parameters: Any) -> Any:
        if batch.shape[1] >= 0.9 * self.window:
            self.batches.append(batch)
        if len(batch) == 1:
            self.singles.append(batch)
        return super().sample_batch(batch, **parameters)

    def largest_exchanges(self, count: int) -> list[Any]:
        """`newton` poses its QUBOs of exchanges one at a time, and seldom fills the window."""
        largest = sorted(self.singles, key=lambda batch: -batch.shape[1])[:count]
        return [matrices_of(batch)[0] for batch in largest]


def matrices_of(batch: QuboBatch) -> list[Any]:
    linear = np.zeros(batch.shape) if batch.linear is None else batch.linear
    return list(batch.matrices + linear[:, None] * np.eye(batch.shape[1]))


def size_range(matrices: Sequence[Any]) -> str:
    least, most = min(map(len, matrices)), max(map(len, matrices))
    return f"{least}" if least == most else f"{least} to {most}"


def spreads(matrices: Sequence[Any]) -> Any:
    """Each QUBO's standard deviation over all its states, the paper's unit for a gap."""
    terms = (QuboBatch(matrix)[0].convert("SPIN").terms() for matrix in matrices)
    return np.array([np.sqrt(h @ h + J @ J) for h, _, _, J in terms])


def sparse_exact(noise: float = 0.0) -> Any:
    """The paper's exact solver on the couplings that the chip's graph keeps."""
    chip = SimulatedChip.chip_2009(temperature=0, noise=noise, num_reads=1)
    return LossyEmbeddingComposite(chip, "greedy", folds=0)


class Study(Report):
    """One experiment's options and output."""

    def __init__(self, name: str, summary: str | None, chip: bool = False) -> None:
        parser = parser_for(summary)
        parser.add_argument("data", type=Path, nargs="?", help="as docs/benchmarks.md describes")
        if chip:
            parser.add_argument(
                "--qpu",
                type=float,
                metavar="SECONDS",
                help="use a real QPU, with this budget for each setting",
            )
        self.options: argparse.Namespace = parser.parse_args(namespace=argparse.Namespace(qpu=None))
        self.quick, self.seed = self.options.quick, self.options.seed
        if not self.quick and not self.options.data:
            parser.error("name the data folder, or give --quick")
        self.chip_name = "simulated chip" if self.options.qpu is None else "QPU"
        # Each process would have a QPU's whole budget.
        self.processes = 1 if self.quick or self.options.qpu is not None else -1
        super().__init__(self.options.output, name)

    @property
    def tables(self) -> list[tuple[Any, Any]]:
        return (
            tables.generated() if self.quick else tables.read_tables(self.options.data / "tabular")
        )

    def chip(self, mapping: str = "lossy", num_reads: int = 32, **settings: Any) -> Any:
        """The 2009 chip, or for chains a 2X; simulated unless a QPU was asked for."""
        if self.options.qpu is not None:
            return DWave(mapping, num_reads=num_reads, budget=self.options.qpu, **settings)
        if mapping == "chains":
            return ChainComposite(SimulatedChip.dwave_2x(), num_reads=num_reads, **settings)
        return LossyEmbeddingComposite(SimulatedChip.chip_2009(), num_reads=num_reads, **settings)

    @cached_property
    def couplers(self) -> set[tuple[int, int]]:
        """Those of the chip that the lossy mapping uses."""
        if self.options.qpu is None:
            return set(SimulatedChip.chip_2009().edgelist)
        from dwave.system import DWaveSampler

        with DWaveSampler() as sampler:
            return set(sampler.edgelist)

    def recorded(self, algorithm: str, window: int = 52) -> Recorder:
        recorder = Recorder(window)
        model = QBoostClassifier(
            window // 2 + 6, algorithm=algorithm, window=window, solver=recorder
        )
        for X, y in self.tables:
            for seed in range(self.seed, self.seed + (1 if self.quick else 3)):
                model.set_params(random_state=seed).fit(X, y)
        return recorder

    def problems(self, algorithm: str, count: int, window: int = 52) -> list[Any]:
        """QUBOs from training on every table: `newton`'s largest, or a draw of `paper`'s."""
        recorder = self.recorded(algorithm, window)
        if algorithm == "newton":
            return recorder.largest_exchanges(count)
        found = [own for batch in recorder.batches for own in matrices_of(batch)]
        return [found[k] for k in np.random.default_rng(self.seed).permutation(len(found))[:count]]

    def over_splits(self, measure: Callable[..., Any], splits: int = 10) -> Any:
        """`measure(seed, train, test, known, truth)` on 70/30 splits, averaged for each table."""
        seeds = range(100 + self.seed, 100 + self.seed + (1 if self.quick else splits))
        jobs = [
            delayed(measure)(
                seed, *train_test_split(X, y, test_size=0.3, random_state=seed, stratify=y)
            )
            for X, y in self.tables
            for seed in seeds
        ]
        results = np.array(Parallel(self.processes)(jobs))
        return results.reshape(-1, len(seeds), *results.shape[1:]).mean(axis=1)

    def errors(
        self, models: Mapping[Any, Any], splits: int = 10, flipped: float = 0
    ) -> dict[Any, Any]:
        """For each model, each table's test error in percent and number of learners."""

        def measure(
            seed: int, train: Any, test: Any, known: Any, truth: Any
        ) -> list[tuple[float, int]]:
            labels = known ^ (np.random.default_rng(seed).random(len(known)) < flipped)
            fitted = (
                clone(own).set_params(random_state=seed).fit(train, labels)
                for own in models.values()
            )
            return [
                (100 - 100 * own.score(test, truth), getattr(own, "n_learners_", np.nan))
                for own in fitted
            ]

        return dict(zip(models, self.over_splits(measure, splits).transpose(1, 2, 0), strict=True))

    def compare(
        self, name: str, title: str, results: Mapping[tuple[str, str], Any], base: str | None = None
    ) -> None:
        """Results by group and setting. Each is paired, table by table, with its group's `base`."""
        groups = list(dict.fromkeys(group for group, _ in results))
        figure, axes = plt.subplots(1, len(groups), figsize=(4 * len(groups), 3), squeeze=False)
        rows = []
        for place, group in zip(axes.flat, groups, strict=True):
            own = {setting: values for (of, setting), values in results.items() if of == group}
            reference = base or next(iter(own))
            for setting, (errors, sizes) in own.items():
                changes = errors - own[reference][0]
                size = "" if np.isnan(sizes).any() else f"{sizes.mean():.1f}"
                against = "" if setting == reference else interval(changes)
                rows.append([f"{group}, {setting}", size, f"{errors.mean():.2f}", against])
                place.errorbar(
                    errors.mean(), setting, xerr=half_width(changes), fmt="o", color="C0"
                )
            place.set(title=group, xlabel="test error, %")
            place.invert_yaxis()
        self.table(
            title, ["Setting", "Learners", "Test error, %", "Change, with its 95% interval"], rows
        )
        self.figure(name, figure)
