"""Peers in the shape that the benchmarks call."""

from typing import Any

import numpy as np
from fastogb import FullyCorrective, GeneralRuleBoostingEstimator, OrthogonalBoostingObjective


class OrthogonalRules:
    """fastogb's orthogonal rule boosting, with the settings of its own example."""

    def __init__(self, size: int, classifies: bool) -> None:
        self.classifies = classifies
        self.model = GeneralRuleBoostingEstimator(
            num_rules=size,
            objective_function=OrthogonalBoostingObjective,
            weight_update_method=FullyCorrective(),
            loss="logistic" if classifies else "squared",
            search="greedy",
            n_jobs=1,
        )

    def fit(self, X: Any, y: Any) -> "OrthogonalRules":
        # It has no intercept of its own, and its ridge suits a standardised target.
        self.centre, self.scale = (0.5, 0.5) if self.classifies else (y.mean(), y.std())
        self.model.fit(X, (y - self.centre) / self.scale)
        self.n_learners_ = len(self.model.rules_)
        self.n_conditions_ = sum(len(rule.q) for rule in self.model.rules_)
        return self

    def predict(self, X: Any) -> Any:
        return self.centre + self.scale * np.asarray(self.model.predict(X))

    def predict_proba(self, X: Any) -> Any:
        return self.model.predict_proba(X)
