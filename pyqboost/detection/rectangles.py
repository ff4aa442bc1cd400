"""Rectangles as a dictionary of weak learners, searched by sampling and climbing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import convolve1d

from pyqboost import _core
from pyqboost._types import Array, Floats, Integers, States
from pyqboost.boosting.dictionaries.base import Dictionary, Request
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.detection.cascade import VOTES
from pyqboost.detection.shapes import Shapes

# How many of each family a search draws.
_DRAWS = 300, 500, 80
_CLIMBERS, _CLIMBS, _NUDGES = 12, 3, 4
_MEMBER_NUDGES = 8
# Each bin starts with this share of the weight, in either class.
_PRIOR = 0.01


def _records(learners: Sequence[bytes]) -> Integers:
    return np.frombuffer(b"".join(learners), dtype=np.int32).reshape(-1, VOTES.stop)


class Rectangles(Dictionary):
    """A learner is the bytes of its qb_rectangle. Each bin votes half its log-likelihood ratio."""

    full_vote = 12
    typical_vote = 25
    sign = 1
    num_candidates = sum(_DRAWS)

    def __init__(
        self, channels: Array, labels: Integers, shapes: Shapes, families: range, threads: int
    ) -> None:
        self.windows, self.signs = _core.Windows(channels), 2.0 * labels - 1
        self.shapes, self.families, self.threads = shapes, families, threads

    def _fitted(self, shapes: Integers, weights: Floats, stretch: bool) -> tuple[Integers, Floats]:
        """Rectangles, and the exponential loss that each would leave (Schapire and Singer's Z)."""
        rectangles, histograms = self.windows.fit(shapes, weights, self.threads)
        smooth = convolve1d(histograms.astype(np.float64), [0.2, 0.6, 0.2], axis=1) + _PRIOR
        ratios = np.log(smooth[:, :, 0] / smooth[:, :, 1]) / 2
        losses = (histograms * np.exp(ratios[:, :, None] * [-1, 1])).sum(axis=(1, 2))
        if stretch:
            ratios *= 2.5 / np.abs(ratios).max(axis=1, keepdims=True).clip(1e-9)
        rectangles[:, VOTES] = np.rint(ratios * self.full_vote).clip(
            -_core.MAX_VOTE, _core.MAX_VOTE
        )
        return rectangles, losses

    def search(self, weights: Floats, count: int, stretch: bool = False) -> list[bytes]:
        """The best learners for these signed weights, best first."""
        shapes = np.vstack([self.shapes.draw(family, _DRAWS[family]) for family in self.families])
        found, losses = self._fitted(shapes, weights, stretch)
        leaders = np.argsort(losses, kind="stable")[:_CLIMBERS]
        for _ in range(_CLIMBS):
            nudged = self.shapes.nudged(found[leaders].repeat(_NUDGES, axis=0))
            near, theirs = self._fitted(nudged, weights, stretch)
            best = theirs.reshape(-1, _NUDGES).argmin(axis=1) + np.arange(0, len(near), _NUDGES)
            better = theirs[best] < losses[leaders]
            found[leaders[better]], losses[leaders[better]] = (
                near[best[better]],
                theirs[best[better]],
            )
        return [row.tobytes() for row in found[np.argsort(losses, kind="stable")[:count]]]

    def _swap_candidates(self, member: Integers, weights: Floats) -> list[bytes]:
        """The member refitted, and the best of its neighbours."""
        nudged = self.shapes.nudged(member.repeat(_MEMBER_NUDGES, axis=0))
        near, losses = self._fitted(
            np.vstack([self.shapes.unfitted(member), nudged]), weights, True
        )
        return [near[k].tobytes() for k in (0, 1 + losses[1:].argmin())]

    def propose(self, sums: Sums, request: Request) -> list[bytes]:
        members: Sequence[Any] = request.ensemble.learners
        gradients, hessians = sums.histograms(request.ensemble).T.astype(np.float64)
        if not gradients.any():
            return []
        found = self.search(gradients, self.num_proposals(request), stretch=True)
        # A row's gradient is its weight times its chance of error p. Its Hessian is 1 - p of that.
        errors = np.abs(gradients)
        probabilities = (1 - hessians / errors.clip(1)).clip(0, 1)
        shifts = request.ensemble.weights[0, :, None] * self.evaluate(members) * self.signs
        challenged = self.shapes.random.permutation(len(shifts))[:1]
        for k, member in enumerate(_records(members)):
            lift = np.exp(shifts[k])
            without = gradients * lift / (1 + probabilities * (lift - 1))
            found += self._swap_candidates(member[None], without)
            if k in challenged:
                found += self.search(without, 4, stretch=True)
        return found

    def rank(self, rows: Rows, pairs: Integers, output: int, count: int) -> list[bytes]:
        return self.search(pairs[:, 0].astype(np.float64), count) if pairs[:, 0].any() else []

    def histograms(self, pairs: Integers, focus: None) -> Integers:
        """The search needs each window's own pair."""
        return pairs[0]

    def votes(self, learners: Sequence[Any]) -> Sequence[_core.Votes]:
        return [_core.Votes.stored(self.evaluate(learners), _core.MAX_VOTE)]

    def evaluate(self, learners: Sequence[bytes]) -> States:
        """Votes, learners by windows."""
        records = _records(learners)
        bins = self.windows.bins(records, self.threads)
        tables = records[:, VOTES].astype(np.int8)
        votes = np.empty(bins.shape, dtype=np.int8)
        for table, own, row in zip(tables, bins, votes, strict=True):
            table.take(own, out=row, mode="clip")
        return votes
