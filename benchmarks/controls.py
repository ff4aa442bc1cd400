"""Ways to train that lack the QUBO's choices, and that see the same candidates."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np

from pyqboost import QBoostClassifier, QBoostRegressor
from pyqboost.boosting import training
from pyqboost.boosting.ensemble import Ensemble
from pyqboost.boosting.newton import Newton
from pyqboost.problems import QuboBatch
from pyqboost.samplers import TabuSampler


class IdleSolver(TabuSampler):
    """Returns its start."""

    def sample_batch(self, batch: QuboBatch, **parameters: Any) -> Any:
        return batch.initial_states


class BestSingleExchange(TabuSampler):
    """Ignores the couplings between exchanges, which makes the loop a plain swap search."""

    def sample_batch(self, batch: QuboBatch, **parameters: Any) -> Any:
        if batch.linear is not None:
            return batch.initial_states
        diagonal = batch.matrices[0].diagonal()
        return (np.arange(len(diagonal)) == diagonal.argmin()).astype(np.int8)[None]


class Greedy(Newton):
    """Adds the one rule that gains most given the members, and refits all the weights."""

    growing_rounds = 0

    def _keeping(self, kept: Sequence[Any]) -> Newton:
        def penalties(learners: Sequence[Any], nat: float) -> Any:
            own, signs = self.dictionary.penalties(learners, nat)
            return own - 1e6 * nat * np.array([rule in kept for rule in learners]), signs

        dictionary = copy(self.dictionary)
        dictionary.penalties = penalties
        dictionary.tuning = replace(self.tuning, parents=len(kept) + self.tuning.parents)
        return replace(self, dictionary=dictionary)

    def path(self, cap: int) -> Iterator[Ensemble]:
        ensemble = self.empty
        yield ensemble
        for budget in range(1, cap + 1):
            newton = self._keeping(ensemble.learners)
            for _ in range(1 + self.growing_rounds):
                ensemble, _ = newton.round(ensemble, budget)
                self.dictionary.__dict__.update(_leaders=newton.dictionary._leaders)
            yield ensemble
            if len(ensemble) < budget:
                return

    def polished(self, ensemble: Ensemble, cap: int) -> Ensemble:
        return ensemble


class GrowingGreedy(Greedy):
    """Also grows and alters each new rule until it is the best that it can find, then keeps it."""

    growing_rounds = 4


class _Controlled:
    loop: type[Newton]

    def fit(self, X: Any, y: Any) -> Any:
        with patch.object(training, "Newton", self.loop):
            return super().fit(X, y)


def with_loop(estimator: type[QBoostClassifier | QBoostRegressor], loop: type[Newton]) -> Any:
    return type(estimator.__name__, (_Controlled, estimator), {"loop": loop})
