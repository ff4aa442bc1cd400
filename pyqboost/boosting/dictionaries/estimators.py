"""Copies of the user's scikit-learn estimator, each fitted to reweighted rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from pyqboost import _core
from pyqboost._types import Floats, Integers
from pyqboost.boosting.data import Data
from pyqboost.boosting.dictionaries.base import Described, Request, TableDictionary
from pyqboost.boosting.dictionaries.precomputed import label_votes
from pyqboost.boosting.ensemble import Ensemble
from pyqboost.boosting.settings import Settings
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.boosting.targets import Target
from pyqboost.scorecards.scorecard import Condition, Learner, Rule
from pyqboost.tables.frames import Frame, as_frame, is_sparse
from pyqboost.tables.schema import Column, Schema

_FITS_A_ROUND = 8


def _as_matrix(schema: Schema, frame: Frame) -> Any:
    """All of a frame as numbers, with NaN for a missing category too."""
    encoded = schema.encode(frame, range(len(schema.columns)))
    if not isinstance(encoded, list):
        return encoded.tocsr() if is_sparse(encoded) else encoded
    for k in schema.categorical:
        encoded[k] = np.where(encoded[k] == schema.columns[k].missing_code, np.nan, encoded[k])
    return np.column_stack(encoded)


def predicted_classes(estimator: Any, X: Any) -> Integers:
    """Class numbers. A regressor was fitted to the two classes 0 and 1."""
    predictions = np.asarray(estimator.predict(X))
    return (predictions if is_classifier(estimator) else predictions > 0.5).astype(np.int16)


@dataclass(eq=False)
class Fitted:
    estimator: Any
    predictions: Integers


@dataclass(frozen=True)
class Members:
    """The chosen estimators. The rules read a column of class numbers from each."""

    estimators: list[Any]
    inputs: Schema
    outputs: Schema

    def predictions(self, frame: Frame) -> Frame:
        matrix = _as_matrix(self.inputs, frame)
        columns = [predicted_classes(estimator, matrix) for estimator in self.estimators]
        return as_frame(np.array(columns, dtype=np.int16).reshape(-1, frame.shape[0]).T, True)


class Estimators(TableDictionary):
    """It is its own evaluator, since it needs the rows themselves."""

    sign = 1
    spares = 1
    num_candidates = _FITS_A_ROUND

    def __init__(self, schema: Schema, frame: Frame, labels: Integers, settings: Settings) -> None:
        self.schema, self._X, self._labels = schema, _as_matrix(schema, frame), labels
        self._template = settings.weak_learner
        self._random, self._threads = settings.random, settings.threads
        self._votes = label_votes(labels.max() + 1)
        if len(self._votes) > 1 and not is_classifier(self._template):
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

    def propose(self, sums: Sums, request: Request) -> list[Fitted]:
        return self._fit_many(sums.histograms(request.ensemble), _FITS_A_ROUND)

    def rank(self, rows: Rows, pairs: Integers, output: int, count: int) -> list[Fitted]:
        signed = pairs[:, 0].astype(np.int64)
        fitted = self._fit_many(pairs[:, 1], count)
        return sorted(fitted, key=lambda f: -(self._votes[output, f.predictions] @ signed))

    def histograms(self, pairs: Integers, focus: None) -> Integers:
        """Each row is a bin of its own, and its gradients' size is its weight in the next fit."""
        return np.abs(pairs[:, :, 0]).sum(axis=0)

    def votes(self, learners: Sequence[Any]) -> Sequence[_core.Votes]:
        predictions = np.array([learner.predictions for learner in learners], dtype=np.int16)
        predictions = predictions.reshape(-1, len(self._labels))
        return [_core.Votes.stored(own[predictions], 1) for own in self._votes]

    def describe(self, sums: Sums, ensemble: Ensemble) -> Described:
        estimators = [learner.estimator for learner in ensemble.learners]  # type: ignore[attr-defined]
        classes = tuple(map(str, range(self._votes.shape[1])))
        rules, learners, columns = [], [], []
        importances = np.zeros(self._X.shape[1])
        for column, (estimator, points) in enumerate(
            zip(estimators, ensemble.points.T, strict=True)
        ):
            for label, own in zip(classes, (self._votes.T * points).tolist(), strict=True):
                rules.append(Rule((Condition(column, categories=(label,)),), tuple(own)))
            learners.append(Learner(column, tuple(points.tolist())))
            columns.append(Column(f"estimators_[{column}].predict", "category", categories=classes))
            own = getattr(estimator, "feature_importances_", np.nan)
            importances += own * np.linalg.norm(ensemble.weights[:, column])
        members = Members(estimators, self.schema, Schema(columns))
        return Described(rules, learners, np.zeros(len(ensemble.points), int), importances, members)


def prepare(
    data: Data, schema: Schema, target: Target, settings: Settings
) -> tuple[Estimators, Sums]:
    [labels] = data.map(lambda part: part.labels[1])
    dictionary = Estimators(schema, data.template, labels, settings)
    return dictionary, data.load(lambda part: target.rows(dictionary, part, settings.threads))
