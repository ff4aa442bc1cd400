"""What the classifier and the regressor share: fitting, reading, checking and deploying."""

from copy import copy
from dataclasses import replace
from inspect import signature
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from pyqboost._arguments import thread_count
from pyqboost._documents import plain, write_document
from pyqboost._files import PathLike
from pyqboost._types import Floats, Integers
from pyqboost.boosting.data import Data, LocalData
from pyqboost.boosting.fitting import Fit, Fitted, fit
from pyqboost.scorecards.card import Card
from pyqboost.scorecards.evaluation import evaluate
from pyqboost.scorecards.exports import export
from pyqboost.scorecards.saved import Parameters, SavedModel, Sized, index_of_size
from pyqboost.tables.frames import Frame, as_frame


class QBoostEstimator(BaseEstimator):
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scorecard_")

    def _arguments(self) -> dict[str, Any]:
        return self.get_params(deep=False)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on every column of X. A failed fit changes nothing.

        Parameters
        ----------
        X : array, sparse matrix, or pandas, Polars or Arrow table
            Numbers, Booleans, categories or text. Cells may be missing, but not infinite.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            A weight of k counts as k rows. Weights whose mean is under 1 are scaled up to it.

        Raises
        ------
        SolverError
            If the solver fails. The error's `model` is the best model so far.
        """
        return self._train(LocalData(X, y, sample_weight))

    def _train(self, data: Data) -> Self:
        result = fit(data, self._arguments())
        if failure := result.failure:
            failure.model = type(self)(**self.get_params(deep=False))._adopt(result)
            raise failure
        return self._adopt(result)

    def _adopt(self, result: Fit) -> Self:
        self._fit, self.schema_ = result, result.schema
        self.n_features_in_ = len(result.schema.columns)
        self.__dict__.pop("feature_names_in_", None)
        if result.schema.named:
            self.feature_names_in_ = np.array(result.schema.names, dtype=object)
        labels: list[Any] = []
        if (classes := result.classes) is not None:
            self.classes_ = classes
            labels = list(
                map(plain, classes.astype(str) if classes.dtype.kind in "SMm" else classes)
            )
        self.history_ = msgspec.to_builtins(result.history)

        self.scorecard_, self.feature_importances_, members = result.chosen
        self.__dict__.pop("estimators_", None)
        if members:
            self.estimators_ = members.estimators
        schema = members.outputs if members else result.schema
        self._card = Card(schema, self.scorecard_, labels, result.positive)
        learners = self.scorecard_.weak_learners
        self.n_learners_, self.n_conditions_ = len(learners), self.scorecard_.num_conditions
        self.learner_features_: Integers = np.array([own.column for own in learners], dtype=np.intp)
        weights = np.array([own.weights for own in learners], dtype=np.intp)
        self.learner_weights_ = weights.reshape(-1 if self._card.single else (-1, len(labels)))
        return self

    @property
    def card_(self) -> Card:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._card

    @property
    def sizes_(self) -> list[int]:
        check_is_fitted(self)
        return [own.scorecard.size for own in self._fit.sizes]

    def at_size(self, size: int) -> Self:
        """The best model of at most this many learners, from a fit with ``every_size=True``.

        Examples
        --------
        >>> from sklearn.datasets import load_breast_cancer
        >>> from pyqboost import QBoostClassifier
        >>> model = QBoostClassifier(8, every_size=True).fit(*load_breast_cancer(return_X_y=True))
        >>> model.at_size(3).n_learners_
        3
        """
        index = index_of_size(self.sizes_, size)
        return copy(self)._adopt(replace(self._fit, chosen=self._fit.sizes[index]))

    def _inputs(self, X: Any) -> Frame:
        """What the rules read."""
        frame, schema = as_frame(X), self.schema_
        if not (schema.layout and not schema.layout.header) and (
            bool(frame.names) != schema.named
            or not (frame.names or frame.shape[1] == self.n_features_in_)
        ):
            # scikit-learn warns of names that were gained or lost, and refuses another width.
            validate_data(
                self,
                X if frame.matrix is None else frame.matrix,
                skip_check_array=True,
                reset=False,
            )
        members = self._fit.chosen.members
        return members.predictions(schema.aligned(frame)) if members else schema.aligned(frame)

    def _totals(self, X: Any) -> Integers:
        predictor = self.card_.predictor
        return predictor.totals(self._inputs(X), thread_count(self.n_jobs))

    def _predictions(self, X: Any) -> Floats:
        totals = self._totals(X)
        return self.scorecard_.predictions(totals)

    def describe(self) -> str:
        """The rules, their points and what the totals predict, as text."""
        return self.card_.text()

    def rules(self) -> pd.DataFrame:
        """A row for each rule: its text, the features that it reads, and its points.

        Examples
        --------
        >>> from pyqboost import QBoostClassifier
        >>> X = pd.DataFrame({"age": [20, 20, 60] * 20})
        >>> model = QBoostClassifier().fit(X, ["no", "no", "yes"] * 20)
        >>> model.rules().values.tolist()
        [['age > 40', 'age', 1]]
        >>> model.explain(X[:3]).index.tolist()
        [2]
        """
        return self.card_.frame()

    def explain(self, X: Any) -> pd.DataFrame:
        """The rows of `rules` that hold, indexed by the row of X. X may be one Series or dict."""
        if isinstance(X, pd.Series | dict):
            X = pd.DataFrame([X])
        card = self.card_
        rows, rules = np.nonzero(card.predictor.holding(self._inputs(X)))
        return (
            card.frame()
            .iloc[rules]
            .set_axis(X.index[rows] if isinstance(X, pd.DataFrame) else rows)
        )

    def report(self, path: PathLike, X: Any, y: Any, sample_weight: Any = None) -> None:
        """Write the scorecard as one HTML page, with its scores and charts on held-out X and y.

        After a fit with ``every_size=True``, it also plots size against accuracy.
        """
        from pyqboost.scorecards.report import write_report

        def predict(size: int | None) -> Floats:
            return (self if size is None else self.at_size(size))._predictions(X)

        write_report(
            path, self.card_, evaluate(self.card_, y, sample_weight, predict, self.sizes_, "rows")
        )

    def _refuse_estimators(self) -> None:
        check_is_fitted(self)
        if self._fit.chosen.members or not isinstance(getattr(self, "weak_learner", ""), str):
            raise ValueError(
                "a model over your own estimators cannot be saved as JSON or exported: use pickle"
            )

    def export(
        self,
        path: PathLike,
        format: str | None = None,
        name: str | None = None,
        dialect: str | None = None,
    ) -> None:
        """Write the model for another program to run.

        Parameters
        ----------
        path : str or path
        format : {"c", "sql", "onnx"}, optional
            By default, that of the file's ending.
        name : str, optional
            What starts each name in C (``model``), or the table that the SQL reads (``data``).
        dialect : {"sqlite", "duckdb", "postgresql", "mysql", "bigquery"}, optional
            The default is SQLite's, which DuckDB runs too. The last two are untested.
        """
        self._refuse_estimators()
        export(self._card, path, format, name, dialect)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, which `pyqboost.load` opens. The write is atomic."""
        self._refuse_estimators()
        saved = self._fit.saved(Parameters.of(self.get_params(deep=False), self._fit.classes))
        write_document(path, saved.kind, saved)

    @classmethod
    def _restore(cls, saved: SavedModel) -> Self:
        own = signature(cls).parameters
        model = cls(
            **{name: value for name, value in saved.parameters.arguments().items() if name in own}
        )
        every = [Sized(saved.scorecard, saved.feature_importances), *saved.sizes]
        chosen, *sizes = (Fitted(own.scorecard, np.array(own.feature_importances)) for own in every)
        classes = saved.classes.array() if saved.classes else None
        return model._adopt(
            Fit(saved.schema, classes, saved.positive, chosen, sizes, saved.history)
        )
