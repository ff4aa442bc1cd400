"""Chooses the size of a Newton model, by validation where that is needed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from pyqboost.boosting.calibration import recalibration, score_tally
from pyqboost.boosting.newton import Newton
from pyqboost.boosting.rows import Sums
from pyqboost.boosting.vote import Step, Vote

# What a larger model must gain on the held-out rows, in nats: at all, and for each learner.
_PRICE_OF_ANY, _PRICE_OF_EACH = 5.0, 0.02
_PATIENCE = 3


@dataclass(frozen=True)
class Sizing:
    """Trains up to `cap` learners, and records the steps."""

    newton: Newton
    cap: int
    folds: Callable[[], Iterator[Sums]] | None

    def to_the_cap(self, num_columns: int) -> tuple[Vote, list[Step]]:
        """Fill the cap, unless the first learners gain no more than a search of noise would."""
        rows = self.newton.rows
        path = self.newton.path(self.cap)
        votes = [vote for _, vote in islice(path, 2)]
        chance = rows.num_outputs + np.log(100 * num_columns)
        if self.folds and votes[0].loss - votes[1].loss < chance * len(votes[1]):
            return self.by_validation()
        votes += [vote for _, vote in path]
        votes[-1] = self.newton.calibrated(self.newton.finish(votes[-1], self.cap))
        return votes[-1], [Step(len(vote), vote.loss / rows.mass) for vote in votes]

    def by_validation(self) -> tuple[Vote, list[Step]]:
        """Grow the folds' models side by side, then refit the best size on all the rows."""
        assert self.folds
        rows = self.newton.rows
        trainers = [replace(self.newton, rows=fold) for fold in self.folds()]
        training_mass = sum(trainer.rows.mass for trainer in trainers)
        held_out_mass = rows.mass * len(trainers) - training_mass
        paths = [trainer.path(self.cap) for trainer in trainers]
        stages = [next(path) for path in paths]
        history: list[Step] = []
        merits: list[float] = []
        choices = []
        while len(merits) <= _PATIENCE + (int(np.argmin(merits)) if merits else 0):
            budget = max(budget for budget, _ in stages)
            votes = [vote for _, vote in stages]
            tallies = sum(score_tally(t.rows, v) for t, v in zip(trainers, votes, strict=True))
            corrections, loss = recalibration(np.asarray(tallies), rows.unit)
            size = max(map(len, votes))
            training_loss = sum(vote.loss for vote in votes) / training_mass
            history.append(Step(size, training_loss, loss / held_out_mass))
            merits.append(loss + _PRICE_OF_ANY * (size > 0) + _PRICE_OF_EACH * size)
            choices.append((size, max(votes, key=len), corrections))
            stages = [next(path, stage) for path, stage in zip(paths, stages, strict=True)]
            if max(later for later, _ in stages) == budget:
                break
        size, vote, corrections = choices[int(np.argmin(merits))]
        self.newton.ridge = trainers[0].ridge
        vote = self.newton.finish(self.newton.relink(vote), size)
        if not len(vote) or rows.num_outputs > 1:
            return self.newton.calibrated(vote), history
        # The folds' links were fitted as this one was, and the held-out rows corrected them.
        return replace(vote, links=vote.links * corrections[:, :1] + corrections * [0, 1]), history
