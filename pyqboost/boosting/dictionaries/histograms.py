"""The paper's confidence-rated learners: each of 16 bins votes its log-likelihood ratio."""

import numpy as np

from pyqboost import _core
from pyqboost._types import Floats, Integers
from pyqboost.boosting.binning import Binning
from pyqboost.boosting.data import Data
from pyqboost.boosting.dictionaries.base import Request
from pyqboost.boosting.dictionaries.lookups import Lookup, Lookups, pack
from pyqboost.boosting.settings import Settings
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.boosting.targets import Target
from pyqboost.tables.schema import Schema

NUM_BINS = 16

# Each bin starts with this many average rows of either class.
_PRIOR_ROWS = 2.0


class Histograms(Lookups):
    full_vote = 15
    largest_vote = _core.MAX_VOTE
    typical_vote = 6

    def __init__(self, num_rows: int) -> None:
        self._num_rows = num_rows

    def _ratios(self, signed: Integers, weights: Integers) -> Floats:
        """Half the smoothed log-likelihood ratio of each bin."""
        prior = 2 * _PRIOR_ROWS * weights[: self.binning.starts[1]].sum() / self._num_rows
        return np.arctanh(signed / (np.maximum(weights, np.abs(signed)) + prior + 1))

    def _best(self, ratios: Floats, gains: Floats, count: int, stretch: bool) -> list[Lookup]:
        starts = self.binning.starts
        gains = np.add.reduceat(gains, starts[:-1])
        columns = np.argsort(-gains, kind="stable")[:count]
        columns = columns[gains[columns] > 0]
        tables = np.zeros((len(columns), _core.CODES))
        for table, column in zip(tables, columns, strict=True):
            own = ratios[starts[column] : starts[column + 1]]
            table[: len(own)] = own / np.abs(own).max() if stretch else own
        votes = np.rint(tables * self.full_vote).clip(-self.largest_vote, self.largest_vote)
        return pack(columns, votes.astype(np.int8))

    def propose(self, sums: Sums, request: Request) -> list[Lookup]:
        found, count = [], 1 + self.num_proposals(request) // sums.num_outputs
        for gradients, hessians in sums.histograms(request.ensemble).transpose(0, 2, 1):
            # On average, a row's gradient is twice its Hessian in size.
            ratios = self._ratios(gradients, 2 * hessians)
            # Weights are fitted here, so each table may use its whole range.
            found += self._best(ratios, ratios * gradients, count, True)
        return found

    def rank(self, rows: Rows, pairs: Integers, output: int, count: int) -> list[Lookup]:
        signed, weights = rows.evaluator.histograms(pairs[None], None)[0].T
        return self._best(self._ratios(signed, weights), np.abs(signed), count, False)


def prepare(
    data: Data, schema: Schema, target: Target, settings: Settings
) -> tuple[Histograms, Sums]:
    dictionary = Histograms(int(target.counts.sum()))
    binning = Binning.of(data, schema, target, NUM_BINS, settings.threads)
    return dictionary, dictionary.load(data, binning, target, settings.threads)
