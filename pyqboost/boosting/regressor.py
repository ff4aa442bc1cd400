"""The scikit-learn regressor."""

from typing import Any

from sklearn.base import RegressorMixin

from pyqboost._types import Floats
from pyqboost.boosting.estimator import QBoostEstimator
from pyqboost.boosting.settings import REGRESSION_LOSSES


class QBoostRegressor(RegressorMixin, QBoostEstimator):
    """A short list of rules with integer points and one scale, chosen by solving QUBOs.

    Parameters
    ----------
    max_learners : int, optional
        A hard cap on the number of rules. By default, rules are added for as long as they pay for
        themselves, up to 48.
    loss : {"squared_error", "poisson"}, default="squared_error"
        Under "poisson" the prediction is ``exp(intercept + scale * total)``. For counts with an
        exposure, fit the rate ``count / exposure`` with the exposure as `sample_weight`.
    max_conditions : int, default=3
        The most conditions in one rule. 1 gives an additive scorecard.
    weight_bits : int, optional
        Points are integers of this many bits; by default 6.
    window : int, default=52
        The most variables in one QUBO. A model may have more rules than this.
    solver : str or dimod sampler, default="tabu"
    monotonic_cst : dict or array-like, optional
        By column name or in order: 1 if the prediction may only rise with the column, and -1 if it
        may only fall.
    every_size : bool, default=False
        Also train the best model at each size up to the cap, or 128, for `at_size`.
    n_jobs : int, optional
        Threads, as in scikit-learn. It never changes the model.
    random_state : int or RandomState, optional
    verbose : bool, optional

    Attributes
    ----------
    n_learners_, n_conditions_, schema_, scorecard_, sizes_, feature_importances_, history_
        As in `QBoostClassifier`.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": [25, 25, 60, 60] * 50, "smoker": [True, False] * 100})
    >>> model = QBoostRegressor().fit(X, 100 + 50 * ((X.age > 40) & X.smoker))
    >>> model.rules().rule.tolist()
    ['age > 40 and smoker is true']
    >>> model.predict(X[:4]).round().tolist()
    [100.0, 100.0, 150.0, 100.0]
    """

    def __init__(
        self,
        max_learners: int | None = None,
        loss: str = "squared_error",
        *,
        max_conditions: int = 3,
        weight_bits: int | None = None,
        window: int = 52,
        solver: Any = "tabu",
        monotonic_cst: Any = None,
        every_size: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool | int | None = None,
    ) -> None:
        self.max_learners = max_learners
        self.loss = loss
        self.max_conditions = max_conditions
        self.weight_bits = weight_bits
        self.window = window
        self.solver = solver
        self.monotonic_cst = monotonic_cst
        self.every_size = every_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss == "poisson"
        return tags

    def _arguments(self) -> dict[str, Any]:
        if self.loss not in REGRESSION_LOSSES:
            raise ValueError(f"loss must be one of {REGRESSION_LOSSES}, not {self.loss!r}")
        return super()._arguments()

    def predict(self, X: Any) -> Floats:
        """The expected target of each row."""
        return self._predictions(X)
