"""The classifier's methods for reading, checking and deploying a fitted model."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd

from pyqboost._files import PathLike
from pyqboost._types import Floats
from pyqboost.boosting.cards.card import Card
from pyqboost.boosting.cards.evaluation import class_places, evaluation_of
from pyqboost.boosting.cards.exports import export


class Readable(ABC):
    @property
    @abstractmethod
    def sizes_(self) -> list[int]: ...

    @abstractmethod
    def at_size(self, size: int) -> Self: ...

    @abstractmethod
    def predict_proba(self, X: Any) -> Floats: ...

    @abstractmethod
    def _card(self) -> Card: ...

    @abstractmethod
    def _inputs(self, X: Any) -> Any: ...

    @abstractmethod
    def _refuse_estimators(self) -> None: ...

    def describe(self) -> str:
        """The rules, their points and the risks as text, in the names of the training columns."""
        return self._card().text()

    def rules(self) -> pd.DataFrame:
        """A row for each rule: its text, its feature and its points.

        Examples
        --------
        >>> from pyqboost import QBoostClassifier
        >>> X = pd.DataFrame({"age": [20, 20, 60] * 20})
        >>> model = QBoostClassifier().fit(X, ["no", "no", "yes"] * 20)
        >>> model.rules().values.tolist()
        [['age > 40', 'age', 1]]
        >>> model.risks().round().values.tolist()
        [[0.0, 0.0], [1.0, 1.0]]
        >>> model.explain(X[:3]).index.tolist()
        [2]
        """
        return self._card().frame()

    def risks(self) -> pd.DataFrame:
        """The risk of the positive class at each total of points. It needs two classes."""
        return self._card().risks()

    def explain(self, X: Any) -> pd.DataFrame:
        """The rows of `rules` that hold, indexed by the row of X. X may be one Series or dict."""
        if isinstance(X, pd.Series | dict):
            X = pd.DataFrame([X])
        card = self._card()
        rows, cases = np.nonzero(card.fired(self._inputs(X)))
        index = X.index[rows] if isinstance(X, pd.DataFrame) else rows
        return card.frame().iloc[cases].set_axis(index)

    def report(self, path: PathLike, X: Any, y: Any) -> None:
        """Write the scorecard as one HTML page, with its ROC and calibration on held-out X and y.

        After a fit with ``every_size=True``, it also plots size against accuracy.
        """
        from pyqboost.boosting.cards.report import write_report

        def chances(size: int | None) -> Floats:
            return (self if size is None else self.at_size(size)).predict_proba(X)

        card = self._card()
        scores = evaluation_of(class_places(y, card.classes), chances, self.sizes_, "rows")
        write_report(path, card, scores)

    def export(self, path: PathLike, format: str | None = None, name: str | None = None) -> None:
        """Write the model for another program to run.

        Parameters
        ----------
        path : str or path
        format : {"c", "sql", "onnx"}, optional
            By default, that of the file's ending.
        name : str, optional
            What starts each name in C (``model``), or the table that the SQL reads (``data``).
        """
        self._refuse_estimators()
        export(self._card(), path, format, name)
