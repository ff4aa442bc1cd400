"""Sums over rows that are spread over a cluster."""

from collections.abc import Sequence
from typing import Any

from pyqboost._types import Floats, Integers
from pyqboost.boosting.ensemble import Ensemble, Learner
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.distributed.shards import Shards


class ClusterSums(Sums):
    """Totals of the shards' own. A call carries all its state, so any worker can be lost."""

    def __init__(self, shards: Shards) -> None:
        self.shards = shards
        super().__init__(*shards.description())

    def fixed_totals(self) -> tuple[int, int]:
        return self.shards.sum(Rows.fixed_totals)

    def histograms(self, ensemble: Ensemble | None, focus: Any = None) -> Any:
        return self.shards.sum(Rows.histograms, ensemble, focus)

    def gram(self, ensemble: Ensemble | None, pool: Sequence[Learner]) -> tuple[Integers, Integers]:
        return self.shards.sum(Rows.gram, ensemble, pool)

    def score_histograms(
        self, learners: Sequence[Learner], points: Integers
    ) -> tuple[Integers, ...]:
        return self.shards.sum(Rows.score_histograms, learners, points)

    def softmax_sums(self, ensemble: Ensemble, factors: Floats) -> tuple[float, Floats, Floats]:
        return self.shards.sum(Rows.softmax_sums, ensemble, factors)
