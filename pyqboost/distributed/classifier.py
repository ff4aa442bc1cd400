"""The classifier, for data that is spread over a cluster."""

from functools import partial
from typing import Any, Self

import numpy as np
from dask import delayed, is_dask_collection
from distributed import default_client
from sklearn.utils.validation import check_is_fitted

from pyqboost.boosting.classifier import QBoostClassifier, given_names
from pyqboost.boosting.columns import default_names
from pyqboost.boosting.settings import constrained, training_for
from pyqboost.distributed.mapping import in_row_blocks, mapped
from pyqboost.distributed.shards import Shards
from pyqboost.distributed.sums import ClusterSums, Presummed
from pyqboost.distributed.survey import Binning, categories_of, labelled


class DaskQBoostClassifier(QBoostClassifier):
    """`QBoostClassifier` on Dask arrays and frames, which gives the same model.

    It uses the current `distributed.Client`. Each worker keeps its partitions, binned, and sends
    back sums. The QUBOs are solved on the client. It trains stumps, with the default algorithm.
    Given a Dask collection, `predict`, `predict_proba` and `decision_function` give a lazy array.

    Attributes
    ----------
    n_samples_ : int
        The rows of any weight in the last fit on a cluster.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on Dask collections that are partitioned alike, or on ordinary data."""
        if not any(map(is_dask_collection, (X, y, sample_weight))):
            return super().fit(X, y, sample_weight)
        if not all(map(is_dask_collection, (X, y, y if sample_weight is None else sample_weight))):
            raise TypeError("X, y and any sample_weight must all be Dask collections, or none")
        if X.ndim != 2:
            raise ValueError(f"X must have two dimensions, not {X.ndim}")
        training = training_for(self)
        if (self.algorithm, self.weak_learner) != ("newton", "stump"):
            raise ValueError("a cluster trains only algorithm='newton' with weak_learner='stump'")
        try:
            client = default_client()
        except ValueError:
            raise RuntimeError("there is no cluster: start a distributed.Client first") from None
        X, given = in_row_blocks(X), given_names(X._meta)
        names = given or default_names(X.shape[1])
        parts, labelling = labelled(X, y, sample_weight, self.class_weight)
        training = constrained(training, self, labelling.classes, names)
        binning = Binning(names, categories_of(X, names), labelling)
        samples = [delayed(binning.sample)(k, *part) for k, part in enumerate(parts)]
        edges = delayed(binning.edges)(*samples).compute()
        dictionary = training.binned_dictionary(Presummed(), edges, names)
        shard = delayed(partial(binning.shard, edges), traverse=False)
        filled = labelling.counts.any(axis=1)
        shards = Shards(
            client, client.compute([shard(k, *parts[k]) for k in np.flatnonzero(filled)])
        )
        try:
            rows = ClusterSums(dictionary, shards, labelling.counts.sum(axis=0), labelling.unit)
            self._train(training, rows, labelling.classes, given, len(names))
        finally:
            client.cancel(shards.futures)
        self.n_samples_ = int(rows.counts.sum())
        return self

    def to_local(self) -> QBoostClassifier:
        """The same model, for a program that has no Dask."""
        check_is_fitted(self)
        model = QBoostClassifier()
        model.__dict__.update(self.__dict__)
        return model

    def _lazily(self, method: str, X: Any, shape: tuple[int, ...], dtype: Any) -> Any:
        # Workers need no solver, which may hold a token.
        local = getattr(self.to_local().set_params(solver="tabu"), method)
        return mapped(local, X, shape, dtype) if is_dask_collection(X) else local(X)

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
