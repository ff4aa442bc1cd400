"""Copies of the user's scikit-learn estimator, each fitted to reweighted rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from pyqboost._types import Floats, Integers, States
from pyqboost.boosting.dictionaries.base import Described, Request, TableDictionary
from pyqboost.boosting.dictionaries.precomputed import label_votes
from pyqboost.boosting.scorecard import Rule

_FITS_A_ROUND = 8


def predicted_classes(estimator: Any, X: Any) -> Integers:
    """Class numbers. A regressor was fitted to the two classes 0 and 1."""
    predictions = np.asarray(estimator.predict(X))
    return (predictions if is_classifier(estimator) else predictions > 0.5).astype(np.int16)


@dataclass(eq=False)
class Fitted:
    estimator: Any
    predictions: Integers


@dataclass(frozen=True)
class Ensemble:
    """The chosen estimators, and the encoding that they were fitted on."""

    estimators: list[Any]
    encode: Callable[[Any], Any]

    def predictions(self, X: Any) -> Integers:
        """The table that the rules read: a column of class numbers for each estimator."""
        matrix = self.encode(X)
        columns = [predicted_classes(estimator, matrix) for estimator in self.estimators]
        return np.array(columns, dtype=np.int16).reshape(-1, X.shape[0]).T


class Estimators(TableDictionary[Fitted]):
    one_sided = True
    spares = 1

    def __init__(
        self,
        template: Any,
        encode: Callable[[Any], Any],
        X: Any,
        labels: Integers,
        random: np.random.Generator,
        threads: int,
    ) -> None:
        self._template, self._X, self._labels = template, encode(X), labels
        self._encode = encode
        self._random, self._threads = random, threads
        self._votes = label_votes(labels.max() + 1)
        if len(self._votes) > 1 and not is_classifier(template):
            raise ValueError("with more than two classes, weak_learner must be a classifier")

    def _fit(self, weights: Floats, seed: int, jitter: bool) -> Fitted:
        random = np.random.default_rng(seed)
        if jitter:
            weights = weights * random.exponential(size=len(weights))
        estimator = clone(self._template)
        seeds = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
        estimator.set_params(**dict.fromkeys(seeds, seed))
        rows = np.flatnonzero(weights)
        if has_fit_parameter(estimator, "sample_weight"):
            settings = {"sample_weight": weights[rows] / weights[rows].mean()}
        else:
            one_of_each = rows[np.unique(self._labels[rows], return_index=True)[1]]
            drawn = random.choice(len(weights), len(weights), p=weights / weights.sum())
            rows, settings = np.concatenate([one_of_each, drawn]), {}
        estimator.fit(self._X[rows], self._labels[rows], **settings)
        return Fitted(estimator, predicted_classes(estimator, self._X))

    def _fit_many(self, weights: Integers, count: int) -> list[Fitted]:
        """One copy sees the weights as they are, and the others a Bayesian bootstrap of them."""
        if len(np.unique(self._labels[weights > 0])) < 2:
            return []
        seeds = self._random.integers(2**31, size=count).tolist()
        return Parallel(self._threads, prefer="threads")(
            delayed(self._fit)(weights.astype(np.float64), seed, k > 0)
            for k, seed in enumerate(seeds)
        )

    def propose(self, request: Request[Fitted]) -> list[Fitted]:
        return self._fit_many(np.abs(request.pairs[:, :, 0]).sum(axis=0), _FITS_A_ROUND)

    def rank(self, pairs: Integers, output: int, count: int) -> list[Fitted]:
        leans = pairs[:, 0].astype(np.int64)
        fitted = self._fit_many(pairs[:, 1], count)
        return sorted(fitted, key=lambda f: -(self._votes[output, f.predictions] @ leans))

    def votes(self, learners: Sequence[Fitted]) -> Sequence[States]:
        predictions = np.array([learner.predictions for learner in learners], dtype=np.int16)
        return [own[predictions.reshape(-1, len(self._labels))] for own in self._votes]

    def ensemble(self, learners: Sequence[Fitted]) -> Ensemble:
        return Ensemble([learner.estimator for learner in learners], self._encode)

    def describe(
        self, learners: Sequence[Fitted], points: Integers, scales: Floats, masses: Integers
    ) -> Described:
        classes: list[str | None] = [str(number) for number in range(self._votes.shape[1])]
        rules = []
        importances = np.zeros(self._X.shape[1])
        for column, (learner, weights) in enumerate(zip(learners, points.T, strict=True)):
            by_class = (self._votes.T * weights).tolist()
            rules.append(Rule(column, weights.tolist(), by_class, categories=classes))
            own = getattr(learner.estimator, "feature_importances_", np.nan)
            importances += own * np.linalg.norm(weights * scales)
        return Described(rules, np.zeros(len(points), dtype=np.int64), importances)
