"""How well a model's probabilities fit labelled rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyqboost._text import printable
from pyqboost._types import Flags, Floats, Integers
from pyqboost.boosting.columns import category_text


def class_places(y: Any, classes: Sequence[Any]) -> Integers:
    """Each label's place among the model's classes."""
    places = {category_text(label): place for place, label in enumerate(classes)}
    codes, labels = pd.factorize(np.asarray(y, dtype=object).ravel(), use_na_sentinel=False)
    if unknown := [label for label in labels if category_text(label) not in places]:
        raise ValueError(f"the label {unknown[0]!r} is not among the model's, {list(classes)[:20]}")
    return np.array([places[category_text(label)] for label in labels])[codes]


def _auc(positive: Flags, chances: Floats) -> float:
    """The share of pairs in the right order, with ties as half."""
    levels, _ = pd.factorize(chances, sort=True)
    ups, downs = np.bincount(levels, positive), np.bincount(levels, ~positive)
    return float(ups @ (downs.cumsum() - downs / 2) / (ups.sum() * downs.sum()))


@dataclass(frozen=True)
class Evaluation:
    """`source` says which rows these are. `sizes` has accuracy and AUC by number of learners."""

    truth: Integers
    chances: Floats
    source: str = ""
    sizes: dict[int, tuple[float, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.truth) != len(self.chances):
            raise ValueError(f"X has {len(self.chances)} rows but y has {len(self.truth)}")

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.chances.argmax(axis=1) == self.truth))

    @property
    def error(self) -> float:
        """The standard error of the accuracy."""
        return float(np.sqrt(self.accuracy * (1 - self.accuracy) / len(self.truth)))

    @property
    def baseline(self) -> float:
        return float(np.bincount(self.truth).max() / len(self.truth))

    @property
    def auc(self) -> float:
        """The mean over the classes, each against the rest. NaN if the rows hold only one."""
        present = np.unique(self.truth)
        if len(present) < 2:
            return np.nan
        judged = present[1:] if self.chances.shape[1] == 2 else present
        return float(np.mean([_auc(self.truth == k, self.chances[:, k]) for k in judged]))

    @property
    def headline(self) -> tuple[float, float]:
        return self.accuracy, self.auc

    @property
    def log_loss(self) -> float:
        own = np.take_along_axis(self.chances, self.truth[:, None], axis=1)
        return float(-np.log(own.clip(1e-300)).mean())

    @property
    def confusion(self) -> Integers:
        """True classes by predicted ones."""
        size = self.chances.shape[1]
        pairs = self.truth * size + self.chances.argmax(axis=1)
        return np.bincount(pairs, minlength=size**2).reshape(size, size)

    def summary(self) -> str:
        text = f"{self.accuracy:.1%} (standard error {self.error:.1%})"
        if not np.isnan(auc := self.auc):
            text += f", AUC {auc:.3f}"
        return (
            f"{text}, on {len(self.truth):,} {printable(self.source)}.\n"
            f"Always naming the commonest class scores {self.baseline:.1%}."
        )

    def by_size(self) -> str:
        lines = [f"{size:8}  {own:8.1%}  {auc:.3f}" for size, (own, auc) in self.sizes.items()]
        return "\n".join(["learners  accuracy    AUC", *lines])

    def by_class(self, classes: Sequence[Any]) -> str:
        lines, confusion = ["     rows  recall  precision  class"], self.confusion
        for k, label in enumerate(classes):
            rows, named = confusion[k].sum(), confusion[:, k].sum()
            recall, precision = (f"{confusion[k, k] / n:.1%}" if n else "-" for n in (rows, named))
            lines.append(f"{rows:9,}  {recall:>6}  {precision:>9}  {printable(label)}")
        return "\n".join(lines)


def evaluation_of(
    truth: Integers, chances: Callable[[int | None], Floats], sizes: Sequence[int], source: str
) -> Evaluation:
    """`chances` gives the probabilities at one of the sizes, or for None at the chosen size."""
    by_size = {size: Evaluation(truth, chances(size)).headline for size in sizes}
    return Evaluation(truth, chances(None), source, by_size)
