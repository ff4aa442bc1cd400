"""QBoost as published: equation 2 of Neven et al. (2009), in algorithms 1 and 2."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pyqboost import _core
from pyqboost._types import Floats, Integers
from pyqboost.boosting.rows import Rows
from pyqboost.boosting.vote import Learner, Solve, Step, Vote
from pyqboost.problems import QuboBatch

_NUM_PENALTIES = 16
_REFINEMENTS = 3


def squared_loss_qubo(gram: Floats, correlations: Floats, share: float, bits: int) -> Floats:
    """Equation 2 at zero penalty, without its constant.

    The loss is the sum over rows of ``(share * sum_i a_i h_i - residual) ** 2``, for integers a_i
    of this many bits. `gram` sums h_i h_j, and `correlations` sums h_i times the residual.
    """
    places = share * 2.0 ** np.arange(bits)
    return np.kron(np.outer(places, places), gram) - 2 * np.diag(np.kron(places, correlations))


@dataclass(frozen=True)
class _Voters:
    learners: Sequence[Learner] = ()
    points: Integers = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    error: float = np.inf  # on the validation rows

    def __len__(self) -> int:
        return len(self.learners)

    def joined(self, added: "_Voters") -> "_Voters":
        points = np.append(self.points, added.points)
        return _Voters([*self.learners, *added.learners], points, added.error)


@dataclass
class _Output:
    """Trains one class against the rest."""

    paper: "Paper"
    output: int
    cap: int

    def __post_init__(self) -> None:
        self.rows = self.paper.rows
        positive, negative = self.rows.masses[self.output].T
        # A vote has no intercept, so one class can stand against many only at equal total weight.
        self.balance = np.ones(2)
        if self.rows.num_outputs > 1:
            totals = np.maximum([positive.sum(), negative.sum()], 1)
            self.balance = totals.min() / totals
        self.masses = np.rint(self.rows.masses[self.output] @ self.balance).astype(np.int32)
        self.labels = np.sign(positive - negative)
        self.most = 2**self.paper.weight_bits - 1
        # The total that stands for one voter's full say.
        self.say = self.most * self.rows.dictionary.full_vote
        self.slots = self.paper.window // self.paper.weight_bits

    def _totals(self, voters: _Voters) -> Integers:
        self.rows.cast(voters.learners)
        return self.rows.totals(voters.points, self.output)

    def _errors(self, points: Integers, held_out: bool) -> Floats:
        """Error rates, with a tie counted as half an error."""
        tallies = self.rows.tally(points, self.output, held_out) * self.balance
        reach = tallies.shape[1] // 2
        wrong = tallies[:, :reach, 0].sum(axis=1) + tallies[:, reach + 1 :, 1].sum(axis=1)
        return (wrong + tallies[:, reach].sum(axis=1) / 2) / tallies[0].sum()

    def _reweighted(self, weights: Floats, voters: _Voters) -> Floats:
        """Zero where the vote is unanimous and right, and so everywhere on separable data."""
        weights = weights * (self._totals(voters) / (self.say * len(voters)) - self.labels) ** 2
        return weights / max(weights.max(), 1e-300)

    def _sweep(self, matrix: Floats, room: int) -> Integers:
        """The points that a range of penalties gives, from none to one that empties the vote."""
        bits = self.paper.weight_bits
        costs = np.repeat(2.0 ** np.arange(bits) / self.most, len(matrix) // bits)
        highest = max(0.0, (-matrix.diagonal() / costs).max())
        penalties = highest * (1 - np.geomspace(1, 0.2 / len(matrix), _NUM_PENALTIES))
        found = []
        for _ in range(_REFINEMENTS):
            states = self.paper.solve(QuboBatch(matrix, penalties[:, None] * costs))
            points = 2 ** np.arange(bits) @ states.reshape(len(states), bits, -1)
            sizes = np.count_nonzero(points, axis=1)
            found.append(points[(sizes > 0) & (sizes <= room)])
            if not (sizes > room).any() or (sizes == room).any():
                break
            # Look closer at where the size crosses the limit.
            last = np.flatnonzero(sizes > room)[-1]
            ends = np.append(penalties, highest)[last : last + 2]
            penalties = np.linspace(ends[0], ends[1], _NUM_PENALTIES // 2)[:-1]
        return np.concatenate(found)

    def _choose(self, frozen: _Voters, kept: _Voters, weights: Floats) -> _Voters:
        """Steps 1 to 3: fill the window, solve for each penalty, and keep the best voters."""
        rows = self.rows
        fixed = np.rint(weights * _core.MAX_WEIGHT).astype(np.int32)
        pairs = np.column_stack([fixed * self.labels, fixed])
        ranked = rows.dictionary.rank(
            pairs, self.output, rows.dictionary.spares * self.slots + len(kept)
        )
        pool = list(dict.fromkeys([*kept.learners, *ranked]))
        rows.cast(pool)
        grams, _ = rows.moments_of(np.column_stack([self.masses, self.masses]), self.output)
        distinct = _core.distinct_learners(grams[None], True)
        window = [pool[i] for i in np.flatnonzero(distinct)[: self.slots]]
        if not window:
            return _Voters()

        everyone = [*frozen.learners, *window]
        rows.cast(everyone)
        pairs = np.column_stack([self.masses * self.labels, self.masses])
        gram, correlations = rows.moments_of(pairs, self.output)
        share = 1 / (self.say * (len(frozen) + self.slots))
        own, old = slice(len(frozen), -1), slice(0, len(frozen))
        residual = correlations[own] - share * (gram[own, old] @ frozen.points.astype(np.float64))
        matrix = squared_loss_qubo(1.0 * gram[own, own], residual, share, self.paper.weight_bits)
        points = self._sweep(matrix * rows.unit, self.cap - len(frozen))
        if not len(points):
            return _Voters()
        whole = np.column_stack([np.tile(frozen.points, (len(points), 1)), points])
        errors = self._errors(whole, held_out=True)
        best = np.lexsort((np.count_nonzero(points, axis=1), errors))[0]
        used = np.flatnonzero(points[best])
        size = len(frozen) + len(used)
        training_error = self._errors(whole[best, None], held_out=False)[0]
        self.paper.history.append(Step(size, float(training_error), float(errors[best])))
        self.paper.on_round(size)
        return _Voters([window[i] for i in used], points[best, used], errors[best])

    def _inner_loop(self, frozen: _Voters, weights: Floats) -> _Voters:
        """Algorithm 1. The last round, which was no better, is dropped."""
        kept = _Voters()
        while weights.any() and (found := self._choose(frozen, kept, weights)).error < kept.error:
            kept = found
            if kept.error < frozen.error:
                self.paper.best[self.output] = frozen.joined(kept)
            weights = self._reweighted(weights, kept)
        return kept

    def train(self) -> _Voters:
        """Algorithm 2, which ends after its first pass if one window holds the whole vote."""
        frozen = _Voters()
        weights = self.masses / self.masses.max()
        while len(frozen) < self.cap:
            added = self._inner_loop(frozen, weights)
            if added.error >= frozen.error:
                break
            frozen = frozen.joined(added)
            if self.cap <= self.slots:
                break
            weights = self._reweighted(weights, frozen)
        # A lone vote has no intercept, so it has to beat naming the commoner class.
        self.rows.cast([])
        classes = self.rows.tally(np.zeros((1, 0), np.int32), self.output, held_out=True)
        beaten = frozen.error < classes.min() / classes.sum()
        return frozen if beaten or self.rows.num_outputs > 1 else _Voters()


@dataclass(frozen=True)
class Paper:
    """Validates on the rows that `rows` holds out or, if it holds none out, on all of them."""

    rows: Rows
    solve: Solve
    window: int
    weight_bits: int
    on_round: Callable[[int], None]  # is told the size
    history: list[Step] = field(default_factory=list)
    best: dict[int, _Voters] = field(default_factory=dict)  # by output

    def _link(self, points: Integers, output: int) -> tuple[float, float]:
        """Log-odds that keep the vote's sign, and give a tie to the class that it favours."""
        tally = self.rows.tally(points[None], output, held_out=True)
        if not points.any():
            tally = tally + self.rows.tally(points[None], output)
        ridge = np.array([float(np.abs(points).sum() * self.rows.dictionary.typical_vote) ** 2])
        scale, intercept = _core.fit_links(tally, self.rows.unit, ridge / 25)[0][0]
        if not points.any() or self.rows.num_outputs > 1:
            return scale, intercept
        # Mirroring the rows fits the scale with the intercept held at zero.
        mirrored = tally + tally[:, ::-1, ::-1]
        scale = max(_core.fit_links(mirrored, self.rows.unit / 2, ridge / 25)[0][0, 0], 1e-6)
        return scale, float(np.clip(intercept, -scale / 2, scale / 2))

    def vote(self) -> Vote:
        """The best voters so far."""
        outputs = self.rows.num_outputs
        learners = [learner for voters in self.best.values() for learner in voters.learners]
        blocks = [
            np.outer(np.arange(outputs) == c, voters.points) for c, voters in self.best.items()
        ]
        points = np.column_stack([np.zeros((outputs, 0), dtype=np.int32), *blocks])
        self.rows.cast(learners)
        links = np.array([self._link(own, output) for output, own in enumerate(points)])
        return Vote(learners, points.astype(np.int32), links, np.nan)

    def train(self, cap: int) -> Vote:
        """With several outputs, each gets an even share of the voters that are still free."""
        for output in range(self.rows.num_outputs):
            share = -(
                -(cap - sum(map(len, self.best.values()))) // (self.rows.num_outputs - output)
            )
            self.best[output] = _Output(self, output, share).train()
        return self.vote()
