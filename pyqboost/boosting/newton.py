"""The default algorithm: Newton rounds on the logistic loss, under a growing budget of learners."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pyqboost import _core
from pyqboost._types import Integers
from pyqboost.boosting.quadratic import Quadratic
from pyqboost.boosting.rows import Sums, distinct_learners
from pyqboost.boosting.vote import Learner, Vote
from pyqboost.boosting.window import Selector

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
    selector: Selector
    on_round: Callable[[Vote], None]
    ridge: float = 1.0
    few_errors: float = 0.0  # a vote with no more than these has separated the classes

    def _objective(self, vote: Vote) -> float:
        return vote.loss + self.ridge * (vote.weights**2).sum() / 2 + PENALTY * len(vote)

    def _tallies(self, candidates: Integers) -> list[Integers]:
        return [self.rows.tally(candidates[:, k], k) for k in range(self.rows.num_outputs)]

    def _score(self, pool: Sequence[Learner], candidates: Integers) -> Vote:
        candidates = candidates // np.maximum(np.gcd.reduce(candidates, axis=2, keepdims=True), 1)
        return self._linked(pool, candidates, self._tallies(candidates), self.ridge)

    def _linked(
        self, pool: Sequence[Learner], candidates: Integers, by_output: list[Integers], ridge: float
    ) -> Vote:
        """Fit each candidate's links on the true loss, and take the best one for each output."""
        ridges = ridge * np.vecdot(candidates, candidates)
        prices = PENALTY * (candidates != 0).sum(axis=2)
        points, links = np.empty_like(candidates[0]), np.empty((self.rows.num_outputs, 2))
        loss = errors = 0.0
        for output, tallies in enumerate(by_output):
            fitted, losses = _core.fit_links(tallies, self.rows.unit, ridges[:, output])
            k = (losses + prices[:, output]).argmin()
            points[output], links[output] = candidates[k, output] * (fitted[k, 0] > 0), fitted[k]
            loss += losses[k] - ridges[k, output] * fitted[k, 0] ** 2 / 2
            positive, negative = tallies[k].cumsum(axis=0).T
            errors += self.rows.unit * (negative[-1] + min(0, (positive - negative).min()))
        return Vote.of(pool, points, links, loss, errors)

    def relink(self, vote: Vote) -> Vote:
        """The same points, with links fitted to these rows."""
        self.rows.cast(vote.learners)
        return self._score(vote.learners, vote.points[None])

    def _expand(self, vote: Vote, count: int) -> tuple[list[Learner], Integers, Quadratic]:
        """A pool that starts with the members, its distinct learners, and the model over those."""
        rows, dictionary = self.rows, self.rows.dictionary
        curvature = max(rows.expand_at(vote), 1e-4)
        self.ridge = min(_PRIOR_ROWS, rows.mass / 2) * curvature * dictionary.typical_vote**2
        pool = list(dict.fromkeys([*vote.learners, *rows.propose(vote, self.ridge, count)]))
        rows.cast(pool)
        grams, gradients = rows.moments()
        distinct = distinct_learners(grams, dictionary.one_sided)
        distinct[: len(vote)] = True
        kept = np.flatnonzero(distinct)
        weights = np.zeros((rows.num_outputs, len(pool)))
        weights[:, : len(vote)] = vote.weights
        model = Quadratic.around(
            weights, grams * rows.unit, gradients * rows.unit, self.ridge, dictionary.one_sided
        )
        return pool, kept, model if len(kept) == len(pool) else model.restricted(kept)

    def _step(self, vote: Vote, budget: int) -> Vote:
        """One round. Only an improvement is accepted, so a noisy solver does no harm."""
        budget = min(budget, len(vote) + max(1, self.selector.capacity // 2))
        pool, kept, model = self._expand(vote, _PROPOSALS + 2 * (budget - len(vote)))
        found = self.selector.candidates(model, vote.points, budget)
        candidates = np.zeros((len(found) + 1, self.rows.num_outputs, len(pool)), dtype=np.int32)
        candidates[1:, :, kept] = found
        # The members compete too, with new links, unless mixing outputs could break the budget.
        candidates[0, :, : len(vote)] = vote.points
        challenger = self._score(pool, candidates[int(self.rows.num_outputs > 1) :])
        vote = min(vote, challenger, key=self._objective)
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
                ridge = _OPTIMISM * np.count_nonzero(vote.points) / (vote.weights**2).sum()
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
