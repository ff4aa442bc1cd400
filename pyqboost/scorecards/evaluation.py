"""How well a model's predictions fit labelled rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyqboost._text import printable
from pyqboost._types import Array, Flags, Floats, Integers
from pyqboost.scorecards.card import Card, aligned, figure
from pyqboost.tables.spellings import FALSE, TRUE, category_key, text_of


def _index_of_label(label: Any, texts: list[str]) -> int:
    """The class of this spelling or, failing that, the only one that counts as the same."""
    if (text := text_of(label)) in texts:
        return texts.index(text)
    key = category_key(text)
    for alike in ([key], TRUE if key in TRUE else FALSE if key in FALSE else []):
        found = [index for index, own in enumerate(texts) if category_key(own) in alike]
        if len(found) == 1:
            return found[0]
    return -1


def label_indices(y: Any, classes: Sequence[Any], strict: bool = True) -> Integers:
    """Each label's index among the classes. An unknown one is an error if `strict`, or else -1."""
    codes, labels = pd.factorize(pd.Series(np.ravel(y)), use_na_sentinel=False)
    texts = list(map(text_of, classes))
    indices = np.array([_index_of_label(label, texts) for label in labels], dtype=np.intp)
    if strict and (indices < 0).any():
        stranger = labels[indices < 0].tolist()[0]
        raise ValueError(f"the label {stranger!r} is not among the model's, {list(classes)[:20]}")
    return indices[codes]


@dataclass(frozen=True)
class Evaluation(ABC):
    """`source` says which rows these are. `sizes` has the headline figures by number of rules."""

    truth: Array
    predictions: Floats
    weights: Floats
    source: str = ""
    sizes: dict[int, tuple[float, float]] = field(default_factory=dict)

    HEADLINE: ClassVar[tuple[str, str]]

    def __post_init__(self) -> None:
        if len(self.truth) != len(self.predictions):
            raise ValueError(f"X has {len(self.predictions)} rows but y has {len(self.truth)}")

    def mean(self, values: Array) -> float:
        return float(values @ self.weights / self.weights.sum())

    @property
    @abstractmethod
    def headline(self) -> tuple[float, float]:
        """The first is a share, and higher is better."""

    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """For programs."""

    @abstractmethod
    def displayed(self) -> dict[str, str]:
        """For people."""

    @abstractmethod
    def summary(self) -> str: ...

    def by_size(self) -> str:
        rows = [[str(k), f"{a:.1%}", figure(round(b, 3)), ""] for k, (a, b) in self.sizes.items()]
        return aligned([["learners", *self.HEADLINE, ""], *rows])


class Classification(Evaluation):
    HEADLINE = "accuracy", "AUC"

    @property
    def accuracy(self) -> float:
        return self.mean(self.predictions.argmax(axis=1) == self.truth)

    @property
    def error(self) -> float:
        """The standard error of the accuracy."""
        return float(np.sqrt(max(self.accuracy * (1 - self.accuracy), 0) / len(self.truth)))

    @property
    def baseline(self) -> float:
        return float(np.bincount(self.truth, self.weights).max() / self.weights.sum())

    def _auc(self, positive: Flags, probabilities: Floats) -> float:
        """The share of pairs in the right order, with ties as half."""
        levels, _ = pd.factorize(probabilities, sort=True)
        ups, downs = (np.bincount(levels, own * self.weights) for own in (positive, ~positive))
        return float(ups @ (downs.cumsum() - downs / 2) / (ups.sum() * downs.sum()))

    @property
    def auc(self) -> float:
        """The mean over the classes, each against the rest. NaN if the rows hold only one."""
        present = np.flatnonzero(np.bincount(self.truth, self.weights))
        if len(present) < 2:
            return np.nan
        judged = present[1:] if self.predictions.shape[1] == 2 else present
        return float(np.mean([self._auc(self.truth == k, self.predictions[:, k]) for k in judged]))

    @property
    def headline(self) -> tuple[float, float]:
        return self.accuracy, self.auc

    @property
    def log_loss(self) -> float:
        own = np.take_along_axis(self.predictions, self.truth[:, None], axis=1)
        return self.mean(-np.log(own[:, 0].clip(1e-300)))

    @property
    def confusion(self) -> Integers:
        """The rows of each true class, by predicted class."""
        size = self.predictions.shape[1]
        cells = self.truth.astype(np.intp) * size + self.predictions.argmax(axis=1)
        return np.bincount(cells, minlength=size**2).reshape(size, size)

    def figures(self) -> dict[str, Any]:
        scores = {name: getattr(self, name) for name in ("accuracy", "auc", "log_loss")}
        return scores | {"rows": len(self.truth), "confusion": self.confusion.tolist()}

    def displayed(self) -> dict[str, str]:
        return {
            "Accuracy, ± standard error": f"{self.accuracy:.1%} ± {self.error:.1%}",
            "Naming the commonest class": f"{self.baseline:.1%}",
            **({} if np.isnan(auc := self.auc) else {"AUC": f"{auc:.3f}"}),
            "Log loss": f"{self.log_loss:.3f}",
        }

    def summary(self) -> str:
        text = f"accuracy {self.accuracy:.1%} (standard error {self.error:.1%})"
        if not np.isnan(auc := self.auc):
            text += f", AUC {auc:.3f}"
        return (
            f"{text}, on {len(self.truth):,} {printable(self.source)}.\n"
            f"Always naming the commonest class scores {self.baseline:.1%}."
        )

    def by_class(self, classes: Sequence[Any]) -> str:
        lines, confusion = ["     rows  recall  precision  class"], self.confusion
        for k, label in enumerate(classes):
            rows, named = confusion[k].sum(), confusion[:, k].sum()
            recall, precision = (f"{confusion[k, k] / n:.1%}" if n else "-" for n in (rows, named))
            lines.append(f"{rows:9,}  {recall:>6}  {precision:>9}  {printable(label)}")
        return "\n".join(lines)


class Regression(Evaluation):
    HEADLINE = "R²", "RMSE"

    def loss(self, predictions: Floats | float) -> float:
        return self.mean((self.truth - predictions) ** 2)

    @property
    def baseline(self) -> float:
        """The loss of always predicting the mean."""
        return self.loss(self.mean(self.truth))

    @property
    def headline(self) -> tuple[float, float]:
        loss, baseline = self.loss(self.predictions), self.baseline
        return 1 - loss / baseline if baseline else float(not loss), loss**0.5

    def figures(self) -> dict[str, Any]:
        error = self.mean(np.abs(self.truth - self.predictions))
        return {
            "r2": self.headline[0],
            "rmse": self.headline[1],
            "mae": error,
            "rows": len(self.truth),
        }

    def displayed(self) -> dict[str, str]:
        explained, error = self.headline
        return {
            "R²": f"{explained:.1%}",
            "Root mean squared error": figure(error),
            "The same, predicting the mean": figure(self.baseline**0.5),
            "Mean absolute error": figure(self.figures()["mae"]),
        }

    def summary(self) -> str:
        explained, error = self.headline
        return (
            f"R² {explained:.1%}, root mean squared error {figure(error)}, on {len(self.truth):,} "
            f"{printable(self.source)}.\n"
            f"Always predicting the mean errs by {figure(self.baseline**0.5)}."
        )


class PoissonRegression(Regression):
    HEADLINE = "deviance explained", "deviance"

    def loss(self, predictions: Floats | float) -> float:
        ratios = np.where(self.truth > 0, self.truth / np.maximum(predictions, 1e-300), 1)
        return 2 * self.mean(self.truth * np.log(ratios) - self.truth + predictions)

    @property
    def headline(self) -> tuple[float, float]:
        return super().headline[0], self.loss(self.predictions)

    def figures(self) -> dict[str, Any]:
        return {"d2": self.headline[0], "deviance": self.headline[1], "rows": len(self.truth)}

    def displayed(self) -> dict[str, str]:
        return {
            "Deviance explained": f"{self.headline[0]:.1%}",
            "Mean Poisson deviance": figure(self.headline[1]),
            "The same, predicting the mean": figure(self.baseline),
        }

    def summary(self) -> str:
        explained, deviance = self.headline
        return (
            f"mean Poisson deviance {figure(deviance)} ({explained:.1%} explained), on "
            f"{len(self.truth):,} {printable(self.source)}.\n"
            f"Always predicting the mean scores {figure(self.baseline)}."
        )


_BY_LINK: dict[str, type[Evaluation]] = {
    "logit": Classification,
    "identity": Regression,
    "log": PoissonRegression,
}


def evaluate(
    card: Card,
    y: Any,
    weights: Any,
    predict: Callable[[int | None], Floats],
    sizes: Sequence[int],
    source: str,
) -> Evaluation:
    """`predict` gives the predictions at one of the sizes, or for None at the chosen size."""
    truth = label_indices(y, card.classes) if card.classes else np.ravel(y).astype(float)
    weights = np.ones(len(truth)) if weights is None else np.asarray(weights, dtype=float)
    kind = _BY_LINK[card.scorecard.link]
    by_size = {size: kind(truth, predict(size), weights).headline for size in sizes}
    return kind(truth, predict(None), weights, source, by_size)
