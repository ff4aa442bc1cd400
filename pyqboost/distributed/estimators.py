"""The estimators, for data that is spread over a cluster."""

from contextlib import closing
from typing import Any, ClassVar, Self

from dask import is_dask_collection
from distributed import default_client
from sklearn.utils.validation import check_is_fitted

from pyqboost.boosting.classifier import QBoostClassifier
from pyqboost.boosting.estimator import QBoostEstimator
from pyqboost.boosting.regressor import QBoostRegressor
from pyqboost.distributed.data import ClusterData
from pyqboost.distributed.mapping import mapped


class _OnCluster(QBoostEstimator):
    _local: ClassVar[type[QBoostEstimator]]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on Dask collections that are partitioned alike, or on ordinary data."""
        if not any(map(is_dask_collection, (X, y, sample_weight))):
            return super().fit(X, y, sample_weight)
        if not all(map(is_dask_collection, (X, y, y if sample_weight is None else sample_weight))):
            raise TypeError("X, y and any sample_weight must all be Dask collections, or none")
        try:
            client = default_client()
        except ValueError:
            raise RuntimeError("there is no cluster: start a distributed.Client first") from None
        with closing(ClusterData(client, X, y, sample_weight)) as data:
            self._train(data)
        self.n_samples_ = self._fit.num_rows
        return self

    def to_local(self) -> Any:
        """The same model, for a program that has no Dask."""
        check_is_fitted(self)
        model = self._local()
        model.__dict__.update(vars(self))
        return model

    def _lazily(self, method: str, X: Any, shape: tuple[int, ...], dtype: Any) -> Any:
        # Workers need no solver, which may hold a token.
        local = getattr(self.to_local().set_params(solver="tabu"), method)
        return mapped(local, X, shape, dtype) if is_dask_collection(X) else local(X)


class DaskQBoostClassifier(_OnCluster, QBoostClassifier):
    """`QBoostClassifier` on Dask arrays and frames, which gives the same model.

    It uses the current `distributed.Client`. Each worker keeps its partitions, binned, and sends
    back sums. The QUBOs are solved on the client. It trains rules, with the default algorithm.
    Given a Dask collection, `predict`, `predict_proba` and `decision_function` give a lazy array.

    Attributes
    ----------
    n_samples_ : int
        The rows of any weight in the last fit on a cluster.
    """

    _local = QBoostClassifier

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._lazily("predict", X, (), self.classes_.dtype)

    def predict_proba(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._lazily("predict_proba", X, self.classes_.shape, float)

    def decision_function(self, X: Any) -> Any:
        check_is_fitted(self)
        shape = self.classes_.shape if len(self.classes_) > 2 else ()
        return self._lazily("decision_function", X, shape, float)


class DaskQBoostRegressor(_OnCluster, QBoostRegressor):
    """`QBoostRegressor` on Dask arrays and frames, as `DaskQBoostClassifier` is for classes."""

    _local = QBoostRegressor

    def predict(self, X: Any) -> Any:
        return self._lazily("predict", X, (), float)
