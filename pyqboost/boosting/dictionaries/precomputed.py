"""The members of an existing ensemble, given as a column of votes each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyqboost import _core
from pyqboost._types import Array, Integers, States
from pyqboost.boosting.columns import as_matrix, as_table, category_text, is_sparse
from pyqboost.boosting.dictionaries.base import Request
from pyqboost.boosting.dictionaries.binned import BinnedDictionary, Edges, Lookup

# Real-valued votes are rounded to this many levels on either side of zero.
_LEVELS = 15


def label_votes(num_classes: int) -> States:
    """Outputs by classes: a predicted class votes +1 for its own output and -1 for the others."""
    votes = 2 * np.eye(num_classes, dtype=np.int8) - 1
    return votes[1:] if num_classes == 2 else votes


def _distinct(X: Any) -> Array:
    values = pd.unique(np.append(X.data, 0) if is_sparse(X) else np.asarray(X).ravel())
    return values[~pd.isna(values)]


class Precomputed(BinnedDictionary):
    """Columns hold predicted labels or, for two classes, probabilities or signed scores.

    A missing vote abstains.
    """

    one_sided = True
    fixed_missing = True

    def __init__(self, X: Any, names: Sequence[str], classes: Array, threads: int) -> None:
        labels = [category_text(label) for label in classes]
        every = range(X.shape[1])
        values = _distinct(X)
        stranger = next((v for v in values if category_text(v) not in labels), None)
        categories = {}
        if stranger is None and len(labels) <= _core.MAX_EDGES:
            categories = dict.fromkeys(every, labels)
            cuts = np.arange(len(labels)) + 0.5
            votes = np.pad(label_votes(len(labels)), ((0, 0), (1, 0)))
        elif len(labels) == 2:
            values = _distinct(as_matrix(X, {}, names)).astype(np.float64)
            values = values[np.isfinite(values)]
            centre = 0.5 if ((values >= 0) & (values <= 1)).all() else 0.0
            reach = 0.5 if centre else np.abs(values).max()
            if not np.isin(values, [centre - reach, centre, centre + reach]).all():
                self.full_vote = self.largest_vote = _LEVELS
                self.typical_vote = _LEVELS // 2
            votes = np.arange(-self.full_vote, self.full_vote + 1, dtype=np.int8)[None]
            cuts = centre + reach * (votes[0, 1:] - 0.5) / self.full_vote
        else:
            raise ValueError(
                f"with more than two classes, precomputed votes must be labels; {stranger!r} is not"
            )
        self._votes = np.pad(votes, ((0, 0), (0, 1))).astype(np.int8)
        padding = ((0, 0), (0, _core.CODES - self._votes.shape[1]))
        self._table = np.pad(self._votes, padding).tobytes()
        edges = Edges(np.arange(len(every) + 1) * len(cuts), np.tile(cuts, len(every)), categories)
        super().__init__(
            edges.binned(as_table(X, every, categories, names), threads), edges, threads
        )

    def _margins(self, pairs: Integers, votes: States) -> Integers:
        """Outputs by columns: the sum over rows of the signed weight times the vote."""
        leans = self.histograms(pairs)[:, :, 0].reshape(len(pairs), -1, votes.shape[1])
        return np.vecdot(leans, votes[:, None])

    def _best(self, merits: Array, count: int) -> list[Lookup]:
        return [(int(j), self._table) for j in np.argsort(-merits, kind="stable")[:count]]

    def propose(self, request: Request[Lookup]) -> list[Lookup]:
        margins = self._margins(request.pairs, self._votes).clip(0).astype(np.float64)
        return self._best((margins**2).sum(axis=0), 2 * request.count)

    def rank(self, pairs: Integers, output: int, count: int) -> list[Lookup]:
        return self._best(self._margins(pairs[None], self._votes[output, None])[0], count)
