"""The scikit-learn estimator."""

from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from pyqboost._arguments import thread_count
from pyqboost._documents import write_document
from pyqboost._files import PathLike
from pyqboost._types import Array, Floats, Integers
from pyqboost.boosting.columns import default_names, is_sparse
from pyqboost.boosting.dictionaries.estimators import Ensemble
from pyqboost.boosting.saved import KIND, Labels, Layout, Parameters, SavedClassifier
from pyqboost.boosting.scorecard import class_numbers, probabilities
from pyqboost.boosting.targets import read_targets
from pyqboost.boosting.training import WEAK_LEARNERS, Trained, Training
from pyqboost.boosting.vote import Step
from pyqboost.boosting.wording import scorecard_text
from pyqboost.samplers.batch import session_of


def _as_data(X: Any) -> Any:
    """A pandas frame, a 2-D array or a sparse matrix, with the cells as they were."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        return X
    if hasattr(X, "get_columns"):
        X = pd.DataFrame({column.name: column.to_numpy() for column in X.get_columns()})
    if isinstance(X, pd.DataFrame):
        if not X.size:
            raise ValueError(f"X is empty: it has {X.shape[0]} rows and {X.shape[1]} columns")
        return X
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(X.mask, np.nan, X.data if X.dtype.kind in "biuf" else X.data.astype(object))
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # keeps the numbers among the text
    formats = ["csc", "csr"] if is_sparse(X) else False
    return check_array(X, accept_sparse=formats, dtype=None, ensure_all_finite=False)


class QBoostClassifier(ClassifierMixin, BaseEstimator):
    """A small vote of weak classifiers with integer weights, chosen by solving QUBOs.

    Parameters
    ----------
    max_learners : int, optional
        A hard cap on the number of learners, over all classes. By default the size is chosen by
        validation.
    weight_bits : int, optional
        Weights are integers of this many bits; 1 gives a plain vote. The default is 4 for
        ``"newton"`` and 1 for ``"paper"``.
    window : int, default=52
        The most variables in one QUBO. A model may have more learners than this.
    algorithm : {"newton", "paper"}, default="newton"
        Newton rounds on the logistic loss, or the squared loss and loops of Neven et al. (2009).
    weak_learner : {"stump", "histogram", "precomputed"} or estimator, default="stump"
        One threshold or set of categories; a log-likelihood ratio for each of 16 bins; the columns
        of X, as the votes of an ensemble to prune; or copies of a scikit-learn estimator.
    solver : str or dimod sampler, default="tabu"
        What solves the QUBOs. See `pyqboost.samplers.solve_batch` and `pyqboost.hardware`.
    class_weight : dict or "balanced", optional
    n_jobs : int, optional
        Threads, as in scikit-learn. It never changes the model.
    random_state : int or RandomState, optional
    verbose : bool, optional
        Whether to show a progress bar. By default one appears on a terminal, once a fit is slow.

    Attributes
    ----------
    classes_ : ndarray
    n_learners_ : int
    scorecard_ : Scorecard
        The rules, their points, and the link from total points to log-odds.
    learner_features_ : ndarray of shape (n_learners_,)
        The column that each learner reads. With precomputed votes, these are the members kept.
    learner_weights_ : ndarray of shape (n_learners_,) or (n_learners_, n_classes)
    estimators_ : list
        The fitted learners, if `weak_learner` is an estimator.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each feature's share of the spread in log-odds over the training rows.
    history_ : list of dict
        `n_learners`, `training_loss` and `validation_loss` at each step of training.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = QBoostClassifier(max_learners=8, random_state=0).fit(X[::2], y[::2])
    >>> model.n_learners_, model.score(X[1::2], y[1::2]) > 0.9
    (8, True)
    """

    _ensemble: Ensemble | None = None
    _layout: Layout | None = None

    def __init__(
        self,
        max_learners: int | None = None,
        *,
        weight_bits: int | None = None,
        window: int = 52,
        algorithm: str = "newton",
        weak_learner: Any = "stump",
        solver: Any = "tabu",
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool | int | None = None,
    ) -> None:
        self.max_learners = max_learners
        self.weight_bits = weight_bits
        self.window = window
        self.algorithm = algorithm
        self.weak_learner = weak_learner
        self.solver = solver
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scorecard_")

    def _training(self) -> Training:
        if self.algorithm not in ("newton", "paper"):
            raise ValueError(f"algorithm must be 'newton' or 'paper', not {self.algorithm!r}")
        learner = self.weak_learner
        if learner not in WEAK_LEARNERS and (
            isinstance(learner, type) or not hasattr(learner, "fit")
        ):
            raise ValueError(
                f"weak_learner must be one of {WEAK_LEARNERS} or an estimator, not {learner!r}"
            )
        return Training.of(self, learner)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on an array, a DataFrame or a sparse matrix. A failed fit changes nothing.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers, categories or text. Cells may be missing, but not infinite.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional

        Raises
        ------
        SolverError
            If the solver fails. The error's `model` is the best model so far.
        """
        training = self._training()
        data = _as_data(X)
        targets = read_targets(data, y, sample_weight, self.class_weight)
        seen = BaseEstimator()
        validate_data(seen, data, skip_check_array=True)
        names = getattr(seen, "feature_names_in_", None)
        listed = default_names(data.shape[1]) if names is None else names.tolist()
        with session_of(self.solver):
            trained, failure = training.run(data, listed, targets)
        if failure:
            failure.model = type(self)(**self.get_params(deep=False))
            failure.model._adopt(trained, targets.classes, names)
            raise failure
        self._adopt(trained, targets.classes, names)
        return self

    def _adopt(self, trained: Trained, classes: Array, names: Any) -> None:
        for stale in ("feature_names_in_", "estimators_", "_layout"):
            self.__dict__.pop(stale, None)
        self.classes_, self.scorecard_ = classes, trained.scorecard
        self.n_features_in_ = len(trained.importances)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        self._names = default_names(self.n_features_in_) if names is None else list(names)
        self._ensemble = trained.ensemble
        if trained.ensemble:
            self.estimators_ = trained.ensemble.estimators
        self.feature_importances_ = trained.importances
        self.history_ = msgspec.to_builtins(trained.history)
        rules = trained.scorecard.rules
        self.n_learners_ = len(rules)
        self.learner_features_: Integers = np.array([rule.column for rule in rules], dtype=np.intp)
        weights = np.array([rule.weights for rule in rules], dtype=np.intp)
        self.learner_weights_ = weights.reshape((-1, len(classes)) if len(classes) > 2 else -1)

    def _scores(self, X: Any) -> Floats:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        data = _as_data(X)
        named = isinstance(data, pd.DataFrame)
        if named and hasattr(self, "feature_names_in_"):
            unchanged = data.columns.tolist() == self._names
        else:
            unchanged = not named and not hasattr(self, "feature_names_in_")
        if not unchanged or data.shape[1] != self.n_features_in_:
            validate_data(self, data, skip_check_array=True, reset=False)
        if self._ensemble:
            data = self._ensemble.predictions(data)
        totals = self.scorecard_.totals(data, self._names, thread_count(self.n_jobs))
        return self.scorecard_.scores(totals)

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of ``classes_[1]``; with more classes, a softmax score for each."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of `classes_`."""
        return probabilities(self._scores(X))

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row."""
        numbers = class_numbers(self._scores(X))
        return self.classes_[numbers]

    def describe(self) -> str:
        """The rules and their points as text, in the names of the training columns."""
        check_is_fitted(self)
        names = self._names
        if self._ensemble:
            names = [f"estimators_[{i}].predict" for i in range(self.n_learners_)]
        return scorecard_text(self.scorecard_, names, self.classes_.tolist())

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, which `pyqboost.load` opens. The write is atomic."""
        check_is_fitted(self)
        if self._ensemble or not isinstance(self.weak_learner, str):
            raise ValueError(
                "a model over your own estimators cannot be saved as JSON; it needs pickle"
            )
        saved = SavedClassifier(
            parameters=Parameters.of(self.get_params(deep=False), self.classes_),
            classes=Labels.of(self.classes_),
            feature_names=self._names if hasattr(self, "feature_names_in_") else None,
            scorecard=self.scorecard_,
            feature_importances=self.feature_importances_.tolist(),
            history=msgspec.convert(self.history_, list[Step]),
            layout=self._layout,
        )
        write_document(path, KIND, saved)

    @classmethod
    def _restore(cls, saved: SavedClassifier) -> Self:
        model = cls(**saved.parameters.arguments())
        trained = Trained(saved.scorecard, np.array(saved.feature_importances), saved.history, None)
        model._adopt(trained, saved.classes.array(), saved.feature_names)
        if saved.layout:
            model._layout = saved.layout
        return model
