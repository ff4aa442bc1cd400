"""Trains the stages of a cascade, one after another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pyqboost._types import Array, Floats, Integers
from pyqboost.boosting.losses import LogisticLoss
from pyqboost.boosting.settings import Settings
from pyqboost.boosting.sums import Rows, unit_for
from pyqboost.boosting.targets import class_pairs
from pyqboost.boosting.training import Training
from pyqboost.detection.cascade import VOTES, Cascade, Stage
from pyqboost.detection.examples import Examples
from pyqboost.detection.rectangles import Rectangles
from pyqboost.detection.shapes import FAMILIES, Shapes

# The budgets of the first stages. The last one repeats.
_BUDGETS = 2, 4, 4, 4, 6, 6, 8, 8, 12
_FOLDS = 5
_FEWEST_NEGATIVES = 200
# Each positive shows in about eight windows, so a window counts as an eighth of a row.
_ROWS_A_WINDOW = 0.125
# The default threshold is this many of the positives' standard deviations below their mean.
_DEVIATIONS = 1.3


def greedy_vote(dictionary: Rectangles, weights: Floats, budget: int) -> list[bytes]:
    """Confidence-rated boosting (Schapire and Singer, 1999), the paper's baseline."""
    learners: list[bytes] = []
    for _ in range(budget):
        learners += dictionary.search(weights * dictionary.signs, 1)
        votes = dictionary.evaluate(learners[-1:])[0] / dictionary.full_vote
        weights = weights * np.exp(-dictionary.signs * votes)
    return learners


@dataclass(frozen=True)
class Stages:
    """Stage k draws from the stream (seed, k), so a resumed run gives the same cascade."""

    examples: Examples
    settings: Settings
    max_stages: int
    max_learners: int
    detection_rate: float
    seed: int

    def _vote(
        self,
        dictionary: Rectangles,
        labels: Integers,
        weights: Floats,
        budget: int,
        random: np.random.Generator,
    ) -> tuple[list[bytes], Integers]:
        if self.settings.algorithm == "greedy":
            return greedy_vote(dictionary, weights, budget), np.ones(budget, dtype=np.int32)
        settings, unit = (
            replace(self.settings, max_learners=budget, random=random),
            unit_for(weights.max()),
        )
        rows = Rows(
            dictionary,
            class_pairs(labels, 2, weights, unit),
            LogisticLoss(),
            unit,
            settings.threads,
        )
        ensemble, _, failure = Training(settings, dictionary, rows).run()
        if failure:
            raise failure
        return list(ensemble.learners), ensemble.points[0]  # type: ignore[arg-type]

    def _stage(
        self, number: int, room: int, negatives: Array, random: np.random.Generator
    ) -> Stage | None:
        """Each stage holds out another fifth of the positives, to set its threshold."""
        positives, sources = self.examples.jittered(random)
        held_out = sources % _FOLDS == number % _FOLDS
        labels = np.repeat([1, 0], [len(positives), len(negatives)])
        weights = (
            np.append(
                ~held_out, np.full(len(negatives), np.count_nonzero(~held_out) / len(negatives))
            )
            * _ROWS_A_WINDOW
        )
        dictionary = Rectangles(
            np.concatenate([positives, negatives]),
            labels,
            Shapes(self.examples.window, random),
            FAMILIES[: number + 1],
            self.settings.threads,
        )
        budget = min(_BUDGETS[min(number, len(_BUDGETS) - 1)], room)
        learners, points = self._vote(dictionary, labels, weights, budget, random)
        # A noisy solver may offer no vote as small as the budget.
        while not learners and budget < room:
            budget = min(2 * budget, room)
            learners, points = self._vote(dictionary, labels, weights, budget, random)
        if not learners:
            return None
        totals = points @ dictionary.evaluate(learners).astype(np.int32)
        held, rejects = totals[: len(positives)][held_out], totals[len(positives) :]
        threshold = int(np.quantile(held, 1 - self.detection_rate, method="lower"))
        # Where the classes are apart, the middle of the gap is safer for both.
        threshold = min(threshold, (threshold + int(np.quantile(rejects, 0.99)) + 1) // 2)
        # The slope of the log-odds, if both classes' totals were normal with a common spread.
        scale = max(0, held.mean() - rejects.mean()) / ((held.var() + rejects.var()) / 2 + 1)
        records = (
            np.frombuffer(b"".join(learners), dtype=np.int32).reshape(len(learners), -1).copy()
        )
        records[:, VOTES] *= points[:, None]
        return Stage(
            threshold,
            float(np.float32(scale)),
            round(float(scale * (held.mean() - _DEVIATIONS * held.std() - threshold)), 4),
            float(np.mean(held >= threshold)),
            float(np.mean(rejects >= threshold)),
            records.tolist(),
        )

    def grow(self, cascade: Cascade) -> Iterator[Cascade]:
        """Yields the cascade after each new stage."""
        while (number := len(cascade.stages)) < self.max_stages:
            room = self.max_learners - len(cascade.rectangles)
            random = np.random.default_rng([self.seed, number])
            if room < 1:
                return
            negatives = self.examples.mined(cascade, random, self.settings.threads)
            if len(negatives) < _FEWEST_NEGATIVES:
                return
            stage = self._stage(number, room, negatives, random)
            if stage is None:
                return
            cascade = Cascade(cascade.window, [*cascade.stages, stage])
            yield cascade
