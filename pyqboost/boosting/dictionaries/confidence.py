"""The paper's confidence-rated learners: each of 16 bins votes its log-likelihood ratio."""

import numpy as np

from pyqboost import _core
from pyqboost._types import Floats, Integers
from pyqboost.boosting.dictionaries.base import Request
from pyqboost.boosting.dictionaries.binned import BinnedDictionary, Lookup, pack

NUM_BINS = 16

# Each bin starts with this many average rows of either class.
_PRIOR_ROWS = 2.0


class ConfidenceRated(BinnedDictionary):
    full_vote = 15
    largest_vote = _core.MAX_VOTE
    typical_vote = 6

    def _ratios(self, pairs: Integers) -> tuple[Floats, Floats]:
        """Half the smoothed log-likelihood ratio of each bin, and each bin's signed weight."""
        leans, masses = self.histograms(pairs[None])[0].T.astype(np.float64)
        prior = (
            2 * _PRIOR_ROWS * masses[: self.starts[1]].sum() / max(1, np.count_nonzero(pairs[:, 1]))
        )
        return np.arctanh(leans / (masses + prior + 1)), leans

    def _best(self, ratios: Floats, merits: Floats, count: int, stretch: bool) -> list[Lookup]:
        columns = np.argsort(-merits, kind="stable")[:count]
        columns = columns[merits[columns] > 0]
        tables = np.zeros((len(columns), _core.CODES))
        for table, column in zip(tables, columns, strict=True):
            own = ratios[self.starts[column] : self.starts[column + 1]]
            table[: len(own)] = own / np.abs(own).max() if stretch else own
        votes = np.rint(tables * self.full_vote).clip(-self.largest_vote, self.largest_vote)
        return pack(columns, votes.astype(np.int8))

    def propose(self, request: Request[Lookup]) -> list[Lookup]:
        found = []
        for gradient in request.pairs[:, :, 0]:
            ratios, leans = self._ratios(np.column_stack([gradient, np.abs(gradient)]))
            merits = np.add.reduceat(ratios * leans, self.starts[:-1])
            # Weights are fitted here, so each table may use its whole range.
            found += self._best(ratios, merits, 1 + request.count // len(request.pairs), True)
        return found

    def rank(self, pairs: Integers, output: int, count: int) -> list[Lookup]:
        ratios, leans = self._ratios(pairs)
        return self._best(ratios, np.add.reduceat(np.abs(leans), self.starts[:-1]), count, False)
