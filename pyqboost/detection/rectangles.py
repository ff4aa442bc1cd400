"""Rectangles as a dictionary of weak learners, searched by sampling and climbing."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import convolve1d

from pyqboost import _core
from pyqboost._types import Array, Floats, Integers, States
from pyqboost.boosting.dictionaries.base import Dictionary, Request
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


class Rectangles(Dictionary[bytes]):
    """A learner is the bytes of its qb_rectangle. Each bin votes half its log-likelihood ratio."""

    full_vote = 12
    largest_vote = _core.MAX_VOTE
    typical_vote = 25
    one_sided = True

    def __init__(
        self, channels: Array, labels: Integers, shapes: Shapes, families: range, threads: int
    ) -> None:
        self.windows, self.signs = _core.Windows(channels), 2.0 * labels - 1
        self.shapes, self.families, self.threads = shapes, families, threads

    def _fitted(self, shapes: Integers, masses: Floats, stretch: bool) -> tuple[Integers, Floats]:
        """Rectangles, and the exponential loss that each would leave (Schapire and Singer's Z)."""
        rectangles, histograms = self.windows.fit(shapes, masses, self.threads)
        smooth = convolve1d(histograms.astype(np.float64), [0.2, 0.6, 0.2], axis=1) + _PRIOR
        ratios = np.log(smooth[:, :, 0] / smooth[:, :, 1]) / 2
        losses = (histograms * np.exp(ratios[:, :, None] * [-1, 1])).sum(axis=(1, 2))
        if stretch:
            ratios *= 2.5 / np.abs(ratios).max(axis=1, keepdims=True).clip(1e-9)
        rectangles[:, VOTES] = np.rint(ratios * self.full_vote).clip(
            -self.largest_vote, self.largest_vote
        )
        return rectangles, losses

    def search(self, masses: Floats, count: int, stretch: bool = False) -> list[bytes]:
        """The best learners for these signed weights, best first."""
        shapes = np.vstack([self.shapes.draw(family, _DRAWS[family]) for family in self.families])
        found, losses = self._fitted(shapes, masses, stretch)
        leaders = np.argsort(losses, kind="stable")[:_CLIMBERS]
        for _ in range(_CLIMBS):
            nudged = self.shapes.nudged(found[leaders].repeat(_NUDGES, axis=0))
            near, theirs = self._fitted(nudged, masses, stretch)
            best = theirs.reshape(-1, _NUDGES).argmin(axis=1) + np.arange(0, len(near), _NUDGES)
            better = theirs[best] < losses[leaders]
            found[leaders[better]], losses[leaders[better]] = (
                near[best[better]],
                theirs[best[better]],
            )
        return [row.tobytes() for row in found[np.argsort(losses, kind="stable")[:count]]]

    def _rivals(self, member: Integers, masses: Floats) -> list[bytes]:
        """The member refitted, and the best of its neighbours."""
        nudged = self.shapes.nudged(member.repeat(_MEMBER_NUDGES, axis=0))
        near, losses = self._fitted(np.vstack([self.shapes.unfitted(member), nudged]), masses, True)
        return [near[k].tobytes() for k in (0, 1 + losses[1:].argmin())]

    def propose(self, request: Request[bytes]) -> list[bytes]:
        gradients, curvatures = request.pairs[0].T.astype(np.float64)
        if not gradients.any():
            return []
        found = self.search(gradients, request.count, stretch=True)
        # A row's gradient is its mass times its chance of error p; its curvature is 1 - p of that.
        errors = np.abs(gradients)
        chances = (1 - curvatures / errors.clip(1)).clip(0, 1)
        shifts = request.weights[0, :, None] * self.votes(request.members)[0] * self.signs
        challenged = self.shapes.random.permutation(len(shifts))[:1]
        for k, member in enumerate(_records(request.members)):
            lift = np.exp(shifts[k])
            without = gradients * lift / (1 + chances * (lift - 1))
            found += self._rivals(member[None], without)
            if k in challenged:
                found += self.search(without, 4, stretch=True)
        return found

    def rank(self, pairs: Integers, output: int, count: int) -> list[bytes]:
        return self.search(pairs[:, 0].astype(np.float64), count) if pairs[:, 0].any() else []

    def votes(self, learners: Sequence[bytes]) -> Sequence[States]:
        records = _records(learners)
        bins = self.windows.bins(records, self.threads)
        tables = records[:, VOTES].astype(np.int8)
        votes = np.empty(bins.shape, dtype=np.int8)
        for table, own, row in zip(tables, bins, votes, strict=True):
            table.take(own, out=row, mode="clip")
        return [votes]
