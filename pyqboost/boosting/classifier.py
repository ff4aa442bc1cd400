"""The scikit-learn estimator."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from pyqboost._arguments import thread_count
from pyqboost._documents import plain, write_document
from pyqboost._files import PathLike
from pyqboost._types import Array, Floats, Integers
from pyqboost.boosting.cards.card import Card
from pyqboost.boosting.columns import as_data, by_name, default_names
from pyqboost.boosting.dictionaries.estimators import Ensemble
from pyqboost.boosting.readable import Readable
from pyqboost.boosting.rows import Sums
from pyqboost.boosting.saved import (
    KIND,
    Layout,
    Parameters,
    SavedClassifier,
    Sized,
    place_of_size,
)
from pyqboost.boosting.scorecard import class_numbers, probabilities
from pyqboost.boosting.settings import constrained, training_for
from pyqboost.boosting.targets import positive_place, read_targets
from pyqboost.boosting.training import Outcome, Trained, Training
from pyqboost.boosting.vote import Step
from pyqboost.samplers.batch import session_of


def given_names(data: Any) -> list[str] | None:
    """A frame's names, if scikit-learn would keep them."""
    if not isinstance(data, pd.DataFrame):
        return None
    names = data.columns.tolist()
    if set(map(type, names)) == {str} and len(set(names)) == len(names):
        return names
    seen = BaseEstimator()
    validate_data(seen, data, skip_check_array=True)
    return seen.feature_names_in_.tolist() if hasattr(seen, "feature_names_in_") else None


class QBoostClassifier(Readable, ClassifierMixin, BaseEstimator):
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
    n_learners_ : int
    sizes_ : list of int
        The sizes that `at_size` has.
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
    # A pickle from before these arguments and attributes existed has none of them.
    pos_label: Any = None
    monotonic_cst: Any = None
    every_size = False
    _positive = 1
    _sizes: Sequence[Trained] = ()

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
        pos_label: Any = None,
        monotonic_cst: Any = None,
        every_size: bool = False,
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
        self.pos_label = pos_label
        self.monotonic_cst = monotonic_cst
        self.every_size = every_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scorecard_")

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
        training, data = training_for(self), as_data(X)
        targets = read_targets(data, y, sample_weight, self.class_weight)
        given = given_names(data)
        names = given or default_names(data.shape[1])
        training = constrained(training, self, targets.classes, names)
        return self._train(
            training, training.rows_of(data, names, targets), targets.classes, given, len(names)
        )

    def _train(
        self, training: Training, rows: Sums, classes: Array, names: list[str] | None, width: int
    ) -> Self:
        with session_of(self.solver):
            outcome = training.run(rows, width)
        model = type(self)(**self.get_params(deep=False)) if outcome.failure else self
        model._adopt(outcome, classes, names, positive_place(classes, self.pos_label))
        if outcome.failure:
            outcome.failure.model = model
            raise outcome.failure
        return self

    def _adopt(
        self, outcome: Outcome, classes: Array, names: list[str] | None, positive: int
    ) -> None:
        for stale in ("feature_names_in_", "_layout"):
            self.__dict__.pop(stale, None)
        self.classes_, self._positive = classes, positive
        self.n_features_in_ = len(outcome.chosen.importances)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        self._names = names or default_names(self.n_features_in_)
        self.history_ = msgspec.to_builtins(outcome.history)
        self._sizes = outcome.sizes
        self._choose(outcome.chosen)

    def _choose(self, trained: Trained) -> None:
        self.scorecard_, self.feature_importances_, self._ensemble = trained
        self.__dict__.pop("estimators_", None)
        if trained.ensemble:
            self.estimators_ = trained.ensemble.estimators
        rules, classes = trained.scorecard.rules, len(self.classes_)
        self.n_learners_ = len(rules)
        self.learner_features_: Integers = np.array([rule.column for rule in rules], dtype=np.intp)
        weights = np.array([rule.weights for rule in rules], dtype=np.intp)
        self.learner_weights_ = weights.reshape((-1, classes) if classes > 2 else -1)

    @property
    def sizes_(self) -> list[int]:
        check_is_fitted(self)
        return [len(own.scorecard.rules) for own in self._sizes]

    def at_size(self, size: int) -> Self:
        """The best model of at most this many learners, from a fit with ``every_size=True``.

        Examples
        --------
        >>> from sklearn.datasets import load_breast_cancer
        >>> model = QBoostClassifier(8, every_size=True).fit(*load_breast_cancer(return_X_y=True))
        >>> model.at_size(3).n_learners_
        3
        """
        check_is_fitted(self)
        model = copy(self)
        model._choose(self._sizes[place_of_size(self.sizes_, size)])
        return model

    def _inputs(self, X: Any) -> Any:
        """What the rules read."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        data, named = as_data(X), hasattr(self, "feature_names_in_")
        framed = isinstance(data, pd.DataFrame)
        if named and framed and any(isinstance(name, str) for name in data.columns):
            data = by_name(data, self._names)
        elif named or framed or data.shape[1] != self.n_features_in_:
            validate_data(self, data, skip_check_array=True, reset=False)
        return self._ensemble.predictions(data) if self._ensemble else data

    def _scores(self, X: Any) -> Floats:
        inputs = self._inputs(X)
        totals = self.scorecard_.totals(inputs, self._names, thread_count(self.n_jobs))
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

    def _card(self) -> Card:
        check_is_fitted(self)
        names = self._names
        if self._ensemble:
            names = [f"estimators_[{i}].predict" for i in range(self.n_learners_)]
        labels = self.classes_.astype(str) if self.classes_.dtype.kind in "SMm" else self.classes_
        target = self._layout.target if self._layout else None
        return Card(self.scorecard_, names, list(map(plain, labels)), self._positive, target)

    def _refuse_estimators(self) -> None:
        if self._ensemble or not isinstance(self.weak_learner, str):
            raise ValueError(
                "a model over your own estimators cannot be saved as JSON or exported: use pickle"
            )

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, which `pyqboost.load` opens. The write is atomic."""
        write_document(path, KIND, self._saved())

    def _saved(self) -> SavedClassifier:
        check_is_fitted(self)
        self._refuse_estimators()
        chosen = Trained(self.scorecard_, self.feature_importances_)
        outcome = Outcome(chosen, self._sizes, msgspec.convert(self.history_, list[Step]))
        names = self._names if hasattr(self, "feature_names_in_") else None
        parameters = Parameters.of(self.get_params(deep=False), self.classes_)
        saved = SavedClassifier.of(parameters, outcome, self.classes_, names, self._positive)
        saved.layout = self._layout
        return saved

    @classmethod
    def _restore(cls, saved: SavedClassifier) -> Self:
        model = cls(**saved.parameters.arguments())
        every = [Sized(saved.scorecard, saved.feature_importances), *saved.sizes]
        chosen, *sizes = (
            Trained(own.scorecard, np.array(own.feature_importances)) for own in every
        )
        outcome = Outcome(chosen, sizes, saved.history)
        model._adopt(outcome, saved.classes.array(), saved.feature_names, saved.positive)
        if saved.layout:
            model._layout = saved.layout
        return model
