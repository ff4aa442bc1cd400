"""The default algorithm: Newton rounds on the logistic loss, under a growing budget of learners."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pyqboost import _core
from pyqboost._types import Integers
from pyqboost.boosting.rows import Sums
from pyqboost.boosting.vote import Learner, Solve, Vote
from pyqboost.problems import QuboBatch

# The least that a learner must lower the loss by, in nats.
PENALTY = 0.5

# The ridge is the curvature of this many average rows, so it is strong on noisy labels and fades as
# they become predictable.
_PRIOR_ROWS = 130
# That ridge suits the choice of learners, but makes a clean fit timid. The last link is shrunk as
# if each weight had used up this many degrees of freedom.
_OPTIMISM = 2.5
_CALIBRATION_ROUNDS = 3

# Focusing is tried past this many errors a learner. It must save this many, at little cost in loss.
_ERRORS_TO_FOCUS, _ERRORS_SAVED, _LOSS_ALLOWED = 100, 3, 1.03
_FOCUS_ROUNDS = 3

# A cliff is a step in the budget that leaves only this share of the errors. A steep step
# is polished, to see if it is one.
_CLIFF, _STEEP = 0.08, 0.4

_PROPOSALS = 32
_LAST_ROUNDS = 6
# A round has stalled if it gains less than one learner's penalty plus this share of the loss.
_STALLED = 2e-4


def budgets(cap: int) -> list[int]:
    """2, 4, 6, 8, 12, 16, 24, ... up to the cap."""
    ladder = [2, 4]
    while ladder[-1] < cap:
        ladder.append(ladder[-1] * 4 // 3 if ladder[-1] % 3 == 0 else ladder[-1] * 3 // 2)
    return [size for size in ladder if size < cap] + [cap]


@dataclass
class Newton:
    """Minimises the logistic loss, plus a ridge on the weights and a penalty on each learner."""

    rows: Sums
    solve: Solve
    window: int
    weight_bits: int
    on_round: Callable[[Vote], None]
    ridge: float = 1.0
    few_errors: float = 0.0  # a vote with no more than these has separated the classes

    def _objective(self, vote: Vote) -> float:
        return vote.loss + self.ridge * vote.squares / 2 + PENALTY * len(vote)

    def _tallies(self, candidates: Integers) -> list[Integers]:
        return [self.rows.tally(candidates[:, k], k) for k in range(self.rows.num_outputs)]

    def _linked(
        self, pool: Sequence[Learner], candidates: Integers, tallies: list[Integers], ridge: float
    ) -> Vote:
        """Fit each candidate's links on the true loss, and take the best one for each output."""
        best = _core.best_links(candidates, tallies, self.rows.unit, ridge, PENALTY)
        return Vote([pool[i] for i in best[0]], *best[1:])

    def _score(self, pool: Sequence[Learner], candidates: Integers) -> Vote:
        return self._linked(pool, candidates, self._tallies(candidates), self.ridge)

    def relink(self, vote: Vote) -> Vote:
        """The same points, with links fitted to these rows."""
        self.rows.cast(vote.learners)
        return self._score(vote.learners, vote.points[None])

    def _step(self, vote: Vote, budget: int) -> Vote:
        """One round. Only an improvement is accepted, so a noisy solver does no harm."""
        rows, dictionary = self.rows, self.rows.dictionary
        budget = min(budget, len(vote) + max(1, self.window // min(self.weight_bits, 2) // 2))
        curvature = max(rows.expand_at(vote), 1e-4)
        self.ridge = min(_PRIOR_ROWS, rows.mass / 2) * curvature * dictionary.typical_vote**2
        proposals = rows.propose(vote, self.ridge, _PROPOSALS + 2 * (budget - len(vote)))
        rows.cast(pool := list(dict.fromkeys([*vote.learners, *proposals])))
        grams, gradients = rows.moments()
        candidates = _core.choose_points(
            (grams, gradients, rows.unit, dictionary.one_sided),
            (vote.points, vote.links),
            (self.ridge, PENALTY),
            (budget, self.window, self.weight_bits),
            lambda matrices, linear, starts: self.solve(QuboBatch(matrices, linear, starts)),
        )
        vote = min(vote, self._score(pool, candidates), key=self._objective)
        self.on_round(vote)
        return vote

    def settle(self, vote: Vote, budget: int, rounds: int) -> Vote:
        """Go on while the vote grows toward the budget, and for `rounds` while it improves."""
        largest = len(vote)
        while True:
            before, vote = vote, self._step(vote, budget)
            rounds -= 1
            gain = self._objective(before) - self._objective(vote)
            if largest < len(vote) < budget:
                largest = len(vote)
            elif rounds <= 0 or gain <= PENALTY + _STALLED * vote.loss:
                return vote

    def finish(self, vote: Vote, budget: int) -> Vote:
        """Polish the vote at its last budget."""
        if not len(vote):
            return vote
        vote = self.relink(
            self.settle(vote, budget if vote.errors > self.few_errors else len(vote), _LAST_ROUNDS)
        )
        return self._focused(vote, budget)

    def _focused(self, vote: Vote, budget: int) -> Vote:
        """A vote far too small for its data errs less if fitted to the rows near its boundary.

        On less data that only adds noise, so the result must clearly remove errors.
        """
        if self.rows.num_outputs > 1 or not vote.errors > _ERRORS_TO_FOCUS * budget:
            return vote
        trial = vote
        for _ in range(_FOCUS_ROUNDS):
            near = replace(self, rows=self.rows.near_boundary(trial))
            trial = self.relink(near.settle(near.relink(trial), budget, 2))
        clear = vote.errors - trial.errors > _ERRORS_SAVED * budget
        return trial if clear and trial.loss < _LOSS_ALLOWED * vote.loss else vote

    def calibrated(self, vote: Vote) -> Vote:
        """Refit the links, shrunk only by what the search for each weight overstates."""
        self.rows.cast(pool := vote.learners)
        points = vote.points[None]
        tallies = self._tallies(points)
        for _ in range(_CALIBRATION_ROUNDS):
            if len(vote):
                ridge = _OPTIMISM * np.count_nonzero(vote.points) / vote.squares
                vote = self._linked(pool, points, tallies, min(self.ridge, ridge))
        return vote

    def empty(self) -> Vote:
        outputs = self.rows.num_outputs
        return self.relink(Vote([], np.zeros((outputs, 0), np.int32), np.zeros((outputs, 2)), 0))

    def path(self, cap: int) -> Iterator[tuple[int, Vote]]:
        """The vote at each budget, from none up, until no more learners pay their way.

        Once the classes are separated, more learners would only share out the ridge. Bins leave a
        few errors even then, so after a cliff in the errors each learner must put a row right.
        """
        vote, earlier = self.empty(), -np.inf
        yield 0, vote
        for budget in budgets(cap):
            before, vote = vote, self.settle(vote, budget, 1)
            if len(before) and 0 < vote.errors < _STEEP * before.errors:
                vote = self.settle(vote, budget, _LAST_ROUNDS)
            enough = vote.errors + len(vote)
            if before.errors <= _CLIFF * earlier and before.errors + len(before) < enough:
                self.few_errors = before.errors
                return
            earlier = before.errors
            if vote.errors <= _CLIFF * earlier:
                smaller = (self.settle(before, k, 2) for k in range(len(before) + 1, len(vote)))
                good = (own for own in smaller if own.errors <= _CLIFF * earlier)
                vote = next((own for own in good if own.errors + len(own) < enough), vote)
            yield budget, vote
            if not vote.errors or len(vote) <= len(before):
                return

    def every_size(self, cap: int) -> Iterator[Vote]:
        """A finished vote for each budget from 1, for as long as more learners pay their way."""
        vote, largest = self.empty(), 0
        for budget in range(1, cap + 1):
            vote = self.settle(vote, budget, _LAST_ROUNDS)
            if len(vote) > largest:
                largest = len(vote)
                yield self.calibrated(self._focused(self.relink(vote), budget))
            if not vote.errors or budget > largest + 1:
                return
