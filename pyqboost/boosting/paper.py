"""QBoost as published: equation 2 of Neven et al. (2009), in algorithms 1 and 2."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from pyqboost import _core
from pyqboost._types import Floats, Integers
from pyqboost.boosting.dictionaries.base import Dictionary
from pyqboost.boosting.ensemble import Ensemble, Learner, Solve
from pyqboost.boosting.folds import stratified_folds
from pyqboost.boosting.losses import Scaling
from pyqboost.boosting.sums import Rows
from pyqboost.problems import QuboBatch
from pyqboost.scorecards.saved import Step

_NUM_PENALTIES = 16
_REFINEMENTS = 3
# With fewer rows than this, none is held out.
_FEWEST_ROWS = 40


def squared_loss_qubo(gram: Floats, correlations: Floats, share: float, bits: int) -> Floats:
    """Equation 2 at zero penalty, without its constant.

    The loss is the sum over rows of ``(share * sum_i a_i h_i - residual) ** 2``, for integers a_i
    of this many bits. `gram` sums h_i h_j, and `correlations` sums h_i times the residual.
    """
    places = share * 2.0 ** np.arange(bits)
    return np.kron(np.outer(places, places), gram) - 2 * np.diag(np.kron(places, correlations))


def _by_class(pairs: Integers) -> Integers:
    """From (positive weight, weight) to (positive weight, negative weight)."""
    return np.stack([pairs[..., 0], pairs[..., 1] - pairs[..., 0]], axis=-1)


def _score_histograms(
    rows: Rows, learners: Sequence[Learner], points: Integers, output: int
) -> Integers:
    return rows.votes(learners)[output].score_histograms(points, rows.targets[output], rows.threads)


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
        positive, negative = _by_class(self.rows.targets[self.output]).T
        # A vote has no intercept, so one class can stand against many only at equal total weight.
        self.balance = np.ones(2)
        if self.rows.num_outputs > 1:
            totals = np.maximum([positive.sum(), negative.sum()], 1)
            self.balance = totals.min() / totals
        self.sample_weights = np.rint(np.column_stack([positive, negative]) @ self.balance).astype(
            np.int32
        )
        self.labels = np.sign(positive - negative)
        self.most = 2**self.paper.weight_bits - 1
        # The total that stands for one voter's full say.
        self.say = self.most * self.paper.dictionary.full_vote
        self.slots = self.paper.window // self.paper.weight_bits

    def _totals(self, voters: _Voters) -> Integers:
        return self.rows.votes(voters.learners)[self.output].totals(
            voters.points, self.rows.threads
        )

    def _errors(self, rows: Rows, learners: Sequence[Learner], points: Integers) -> Floats:
        """Error rates, with a tie counted as half an error."""
        sums = _by_class(_score_histograms(rows, learners, points, self.output)) * self.balance
        zero = sums.shape[1] // 2
        wrong = sums[:, :zero, 0].sum(axis=1) + sums[:, zero + 1 :, 1].sum(axis=1)
        return (wrong + sums[:, zero].sum(axis=1) / 2) / sums[0].sum()

    def _gram(self, learners: Sequence[Learner], signed: Integers) -> tuple[Integers, Integers]:
        pairs = np.column_stack([signed, self.sample_weights])
        return self.rows.votes(learners)[self.output].gram(pairs, self.rows.threads)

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
        dictionary = self.paper.dictionary
        ranked = dictionary.rank(
            rows, pairs, self.output, dictionary.spares * self.slots + len(kept)
        )
        pool = list(dict.fromkeys([*kept.learners, *ranked]))
        distinct = _core.distinct_learners(self._gram(pool, self.sample_weights)[0][None])
        window = [pool[i] for i in np.flatnonzero(distinct)[: self.slots]]
        if not window:
            return _Voters()

        everyone = [*frozen.learners, *window]
        gram, correlations = self._gram(everyone, self.sample_weights * self.labels)
        share = 1 / (self.say * (len(frozen) + self.slots))
        own, old = slice(len(frozen), -1), slice(0, len(frozen))
        residual = correlations[own] - share * (gram[own, old] @ frozen.points.astype(np.float64))
        matrix = squared_loss_qubo(1.0 * gram[own, own], residual, share, self.paper.weight_bits)
        points = self._sweep(matrix * rows.unit, self.cap - len(frozen))
        if not len(points):
            return _Voters()
        whole = np.column_stack([np.tile(frozen.points, (len(points), 1)), points])
        errors = self._errors(self.paper.held_out, everyone, whole)
        best = np.lexsort((np.count_nonzero(points, axis=1), errors))[0]
        used = np.flatnonzero(points[best])
        size = len(frozen) + len(used)
        training_error = self._errors(rows, everyone, whole[best, None])[0]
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
        weights = self.sample_weights / max(self.sample_weights.max(), 1)
        while len(frozen) < self.cap:
            added = self._inner_loop(frozen, weights)
            if added.error >= frozen.error:
                break
            frozen = frozen.joined(added)
            if self.cap <= self.slots:
                break
            weights = self._reweighted(weights, frozen)
        # A lone vote has no intercept, so it has to beat naming the commoner class, and by more
        # than rows of next to no weight.
        nobody = np.zeros((1, 0), np.int32)
        classes = _by_class(_score_histograms(self.paper.held_out, [], nobody, self.output))
        beaten = frozen.error + 0.25 / len(self.labels) < classes.min() / classes.sum()
        return frozen if beaten or self.rows.num_outputs > 1 else _Voters()


@dataclass(frozen=True)
class Paper:
    """It trains on `rows` and validates on `held_out`, which may be the same."""

    rows: Rows
    held_out: Rows
    dictionary: Dictionary
    solve: Solve
    window: int
    weight_bits: int
    on_round: Callable[[int], None]  # is told the size
    history: list[Step] = field(default_factory=list)
    best: dict[int, _Voters] = field(default_factory=dict)  # by output

    @classmethod
    def on(cls, rows: Rows, seed: int, *others: Any) -> Self:
        """Hold out a fifth of the rows, if there are enough."""
        positives, weights = rows.targets[:, :, 0], rows.targets[0, :, 1]
        if np.count_nonzero(weights) < _FEWEST_ROWS:
            return cls(rows, rows, *others)
        labels = positives.argmax(axis=0) if len(positives) > 1 else positives[0] > 0
        held = (stratified_folds(np.where(weights > 0, labels, -1), seed) == 0)[:, None]
        parts = (rows.targets * own for own in (~held, held))
        kept, tested = (
            Rows(rows.evaluator, own, rows.loss, rows.unit, rows.threads) for own in parts
        )
        return cls(kept, tested, *others)

    def _scaling(self, learners: Sequence[Learner], points: Integers, output: int) -> Scaling:
        """Log-odds that keep the vote's sign, and give a tie to the class that it favours."""
        rows = self.rows
        [sums] = _score_histograms(self.held_out, learners, points[None], output)
        if not points.any():
            sums = sums + _score_histograms(rows, learners, points[None], output)[0]
        ridge = float(np.abs(points).sum() * self.dictionary.typical_vote) ** 2 / 25
        scaling = rows.loss.fit_scale(sums, rows.unit, ridge)
        if not points.any() or rows.num_outputs > 1:
            return scaling
        # Mirroring the rows fits the scale with the intercept held at zero.
        mirrored = sums + np.column_stack([_by_class(sums)[:, 1], sums[:, 1]])[::-1]
        scale = max(rows.loss.fit_scale(mirrored, rows.unit / 2, ridge).scale, 1e-6)
        return scaling._replace(
            scale=scale, intercept=min(max(scaling.intercept, -scale / 2), scale / 2)
        )

    def ensemble(self) -> Ensemble:
        """The best voters so far."""
        outputs = self.rows.num_outputs
        learners = [learner for voters in self.best.values() for learner in voters.learners]
        blocks = [
            np.outer(np.arange(outputs) == c, voters.points) for c, voters in self.best.items()
        ]
        points = np.column_stack([np.zeros((outputs, 0), dtype=np.int32), *blocks]).astype(np.int32)
        return Ensemble(
            learners, points, [self._scaling(learners, own, c) for c, own in enumerate(points)]
        )

    def train(self, cap: int) -> Ensemble:
        """With several outputs, each gets an even share of the voters that are still free."""
        for output in range(self.rows.num_outputs):
            share = -(
                -(cap - sum(map(len, self.best.values()))) // (self.rows.num_outputs - output)
            )
            self.best[output] = _Output(self, output, share).train()
        return self.ensemble()
