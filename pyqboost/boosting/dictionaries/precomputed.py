"""The members of an existing ensemble, given as a column of votes each."""

from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from pyqboost import _core
from pyqboost._types import Array, Floats, Integers, States
from pyqboost.boosting.binning import MAX_GROUPS, Binning
from pyqboost.boosting.data import Data
from pyqboost.boosting.dictionaries.base import Request
from pyqboost.boosting.dictionaries.lookups import Lookup, Lookups
from pyqboost.boosting.settings import Settings
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.boosting.targets import Target
from pyqboost.tables.frames import Frame, is_sparse
from pyqboost.tables.schema import Column, Schema
from pyqboost.tables.spellings import text_of

# Real-valued votes are rounded to this many levels on either side of zero.
_LEVELS = 15


def label_votes(num_classes: int) -> States:
    """Outputs by classes: a predicted class votes +1 for its own output and -1 for the others."""
    votes = 2 * np.eye(num_classes, dtype=np.int8) - 1
    return votes[1:] if num_classes == 2 else votes


def _distinct(columns: Any) -> Array:
    if isinstance(columns, list):
        columns = np.concatenate([np.asarray(pd.unique(own), dtype=object) for own in columns])
    values = pd.unique(np.append(columns.data, 0) if is_sparse(columns) else columns.ravel())
    return values[~pd.isna(values)]


def _cells(frame: Frame) -> Any:
    return (
        [frame.column(k) for k in range(frame.shape[1])] if frame.matrix is None else frame.matrix
    )


class Precomputed(Lookups):
    """Columns hold predicted labels or, for two classes, probabilities or signed scores.

    A missing vote abstains. `votes` is outputs by bins.
    """

    sign = 1
    fixed_missing = True

    def __init__(self, votes: States) -> None:
        self.full_vote = self.largest_vote = int(votes.max())
        self.typical_vote = max(self.full_vote // 2, 1)
        self._votes = np.pad(votes, ((0, 0), (0, 1)))
        self._table = np.pad(votes, ((0, 0), (0, _core.CODES - votes.shape[1]))).tobytes()

    def _margins(self, histograms: Integers, votes: States) -> Integers:
        """Outputs by columns: the sum over rows of the signed weight times the vote."""
        signed = histograms[:, :, 0].reshape(len(histograms), -1, votes.shape[1])
        return np.vecdot(signed, votes[:, None])

    def _best(self, gains: Array, count: int) -> list[Lookup]:
        return [(int(j), self._table) for j in np.argsort(-gains, kind="stable")[:count]]

    def propose(self, sums: Sums, request: Request) -> list[Lookup]:
        margins = self._margins(sums.histograms(request.ensemble), self._votes).clip(0)
        return self._best(
            np.square(margins, dtype=float).sum(axis=0), 2 * self.num_proposals(request)
        )

    def rank(self, rows: Rows, pairs: Integers, output: int, count: int) -> list[Lookup]:
        histograms = rows.evaluator.histograms(pairs[None], None)
        return self._best(self._margins(histograms, self._votes[output, None])[0], count)


def _score_levels(values: Floats) -> tuple[States, Floats]:
    """The vote of each bin, and the edges between them."""
    values = values[np.isfinite(values)]
    centre = 0.5 if ((values >= 0) & (values <= 1)).all() else 0.0
    span = 0.5 if centre else np.abs(values).max()
    levels = 1 if np.isin(values, [centre - span, centre, centre + span]).all() else _LEVELS
    votes = np.arange(-levels, levels + 1, dtype=np.int8)
    return votes[None], centre + span * (votes[1:] - 0.5) / levels


def prepare(
    data: Data, schema: Schema, target: Target, settings: Settings
) -> tuple[Precomputed, Sums]:
    assert target.classes is not None
    labels, frame = tuple(map(text_of, target.classes)), data.template
    stranger = next((own for own in _distinct(_cells(frame)) if text_of(own) not in labels), None)
    if stranger is None and len(labels) <= MAX_GROUPS:
        columns = [Column(name, "category", categories=labels, exact=True) for name in schema.names]
        schema, edges = replace(schema, columns=columns), np.arange(len(labels) + 1) + 0.5
        votes = np.pad(label_votes(len(labels)), ((0, 0), (1, 1)))
    elif len(labels) == 2:
        schema = replace(schema, columns=[Column(name) for name in schema.names])
        encoded = schema.encode(frame, range(frame.shape[1]))
        votes, edges = _score_levels(_distinct(encoded).astype(np.float64))
    else:
        raise ValueError(
            f"with more than two classes, precomputed votes must be labels; {stranger!r} is not"
        )
    offsets = np.arange(frame.shape[1] + 1) * len(edges)
    binning, dictionary = (
        Binning(schema, offsets, np.tile(edges, frame.shape[1]), {}),
        Precomputed(votes),
    )
    return dictionary, dictionary.load(data, binning, target, settings.threads)
