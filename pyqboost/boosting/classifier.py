"""The scikit-learn classifier."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from pyqboost._types import Array, Floats
from pyqboost.boosting.estimator import QBoostEstimator
from pyqboost.scorecards.evaluation import label_indices
from pyqboost.scorecards.scorecard import class_indices


class QBoostClassifier(ClassifierMixin, QBoostEstimator):
    """A small vote of weak classifiers with integer weights, chosen by solving QUBOs.

    Parameters
    ----------
    max_learners : int, optional
        A hard cap on the number of learners, over all classes. By default, learners are added
        for as long as they pay for themselves, up to 48.
    max_conditions : int, default=3
        The most conditions in one rule. 1 gives an additive scorecard.
    weight_bits : int, optional
        Weights are integers of this many bits; 1 gives a plain vote. The default is 4 for
        ``"newton"`` and 1 for ``"paper"``.
    window : int, default=52
        The most variables in one QUBO. A model may have more learners than this.
    algorithm : {"newton", "paper"}, default="newton"
        Newton rounds on the logistic loss, or the squared loss and loops of Neven et al. (2009).
    weak_learner : {"stump", "histogram", "precomputed"} or estimator, default="stump"
        Rules of thresholds and sets of categories; a log-likelihood ratio for each of 16 bins;
        the columns of X, as the votes of an ensemble to prune; or copies of a scikit-learn
        estimator.
    solver : str or dimod sampler, default="tabu"
        What solves the QUBOs. See `pyqboost.samplers.solve_batch` and `pyqboost.hardware`.
    class_weight : dict or "balanced", optional
    pos_label : label, optional
        Of two classes, the one whose risk the points and the constraints speak of; by default
        ``classes_[1]``.
    monotonic_cst : dict or array-like, optional
        By column name or in order: 1 if risk may only rise with the column, and -1 if only fall.
    every_size : bool, default=False
        Also train the best model at each size up to the cap, or 128, for `at_size`.
    n_jobs : int, optional
        Threads, as in scikit-learn. It never changes the model.
    random_state : int or RandomState, optional
    verbose : bool, optional
        Whether to show a progress bar. By default one appears on a terminal, once a fit is slow.

    Attributes
    ----------
    classes_ : ndarray
    n_learners_, n_conditions_ : int
        A band such as ``30 < age <= 45`` counts as two conditions.
    schema_ : Schema
        Each column's type, number format and categories.
    sizes_ : list of int
        The sizes that `at_size` has.
    scorecard_ : Scorecard
        The rules, their points, and the link from total points to log-odds.
    learner_features_ : ndarray of shape (n_learners_,)
        The first column that each learner reads. With precomputed votes, they are the members.
    learner_weights_ : ndarray of shape (n_learners_,) or (n_learners_, n_classes)
    estimators_ : list
        The fitted learners, if `weak_learner` is an estimator.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each feature's share of the spread in log-odds over the training rows.
    history_ : list of dict
        `n_learners` and `training_loss` at each step, and the paper's `validation_loss`.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = QBoostClassifier(max_learners=8, random_state=0).fit(X[::2], y[::2])
    >>> model.n_learners_, model.score(X[1::2], y[1::2]) > 0.9
    (8, True)
    """

    def __init__(
        self,
        max_learners: int | None = None,
        *,
        max_conditions: int = 3,
        weight_bits: int | None = None,
        window: int = 52,
        algorithm: str = "newton",
        weak_learner: Any = "stump",
        solver: Any = "tabu",
        class_weight: Any = None,
        pos_label: Any = None,
        monotonic_cst: Any = None,
        every_size: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool | int | None = None,
    ) -> None:
        self.max_learners = max_learners
        self.max_conditions = max_conditions
        self.weight_bits = weight_bits
        self.window = window
        self.algorithm = algorithm
        self.weak_learner = weak_learner
        self.solver = solver
        self.class_weight = class_weight
        self.pos_label = pos_label
        self.monotonic_cst = monotonic_cst
        self.every_size = every_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _scores(self, X: Any) -> Floats:
        totals = self._totals(X)
        return self.scorecard_.scores(totals)

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of ``classes_[1]``; with more classes, a softmax score for each."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of `classes_`."""
        return self._predictions(X)

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row."""
        indices = class_indices(self._scores(X))
        return self.classes_[indices]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. A label counts as its class in any spelling that the commands accept."""
        predicted = pd.Index(self.classes_).get_indexer(np.asarray(self.predict(X)))
        truth = label_indices(y, self.classes_.tolist(), strict=False)
        return float(accuracy_score(truth, predicted, sample_weight=sample_weight))

    def risks(self) -> pd.DataFrame:
        """The risk of the positive class at each total of points. It needs two classes."""
        return self.card_.by_total()
