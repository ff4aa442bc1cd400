"""From checked data and settings to a scorecard."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_integer, generator_of, thread_count
from pyqboost._progress import Progress
from pyqboost._types import Floats, Integers, States
from pyqboost.boosting.calibration import with_softmax_links
from pyqboost.boosting.categories import all_categories
from pyqboost.boosting.columns import as_matrix, as_table, is_sparse, naming_columns
from pyqboost.boosting.dictionaries.base import TableDictionary
from pyqboost.boosting.dictionaries.binned import BinnedDictionary, Edges
from pyqboost.boosting.dictionaries.confidence import NUM_BINS, ConfidenceRated
from pyqboost.boosting.dictionaries.monotone import MonotoneStumps
from pyqboost.boosting.dictionaries.precomputed import Precomputed
from pyqboost.boosting.dictionaries.stumps import Stumps
from pyqboost.boosting.folds import FEWEST_ROWS, num_folds
from pyqboost.boosting.newton import Newton
from pyqboost.boosting.paper import Paper
from pyqboost.boosting.rows import Rows, Sums
from pyqboost.boosting.scorecard import Scorecard
from pyqboost.boosting.sizing import Sizing
from pyqboost.boosting.targets import Targets
from pyqboost.boosting.vote import Step, Vote
from pyqboost.problems import QuboBatch
from pyqboost.samplers.batch import BatchSolver, SolverError, batch_solver

if TYPE_CHECKING:
    from pyqboost.boosting.dictionaries.estimators import Ensemble

MAX_LEARNERS = 4096
MAX_WINDOW = 4096
MAX_WEIGHT_BITS = 8
# Models at every size take room in proportion to the square of this.
MAX_SIZES = 128
_MOST_CLASS_ROWS, _MOST_CLASS_BINS = 2 * 10**9, 2 * 10**8

_BINNED = {"stump": (Stumps, _core.MAX_EDGES + 1), "histogram": (ConfidenceRated, NUM_BINS)}
WEAK_LEARNERS = (*_BINNED, "precomputed")


def _check_breadth(classes: int, count: int, most: int, what: str) -> None:
    if classes > 2 and classes * count > most:
        raise ValueError(f"{classes} classes times {count:,} {what} is past the limit of {most:,}")


class Trained(NamedTuple):
    scorecard: Scorecard
    importances: Floats
    ensemble: "Ensemble | None" = None


class Outcome(NamedTuple):
    chosen: Trained
    sizes: Sequence[Trained]  # by rising size, if they were asked for
    history: list[Step]
    failure: SolverError | None = None  # what cut training short


@dataclass(frozen=True)
class Training:
    algorithm: str
    weak_learner: Any
    max_learners: int | None
    weight_bits: int
    window: int
    solver: BatchSolver
    threads: int
    random: np.random.Generator
    verbose: bool | int | None
    directions: Integers | None = None  # of the log-odds, by column
    every_size: bool = False

    @classmethod
    def of(cls, estimator: Any, weak_learner: Any) -> Self:
        """Check the arguments that the classifier and the detector share."""
        paper, cap, bits = (
            estimator.algorithm == "paper",
            estimator.max_learners,
            estimator.weight_bits,
        )
        if cap is not None:
            cap = check_integer("max_learners", cap, 1, MAX_LEARNERS)
        if bits is None:
            bits = 1 if paper else 4
        bits = check_integer("weight_bits", bits, 1, MAX_WEIGHT_BITS)
        return cls(
            algorithm=estimator.algorithm,
            weak_learner=weak_learner,
            max_learners=cap,
            weight_bits=bits,
            window=check_integer(
                "window", estimator.window, bits if paper else min(bits, 2), MAX_WINDOW
            ),
            solver=batch_solver(estimator.solver, estimator.n_jobs),
            threads=thread_count(estimator.n_jobs),
            random=generator_of(estimator.random_state),
            verbose=estimator.verbose,
        )

    def _seed(self) -> int:
        return self.random.bit_generator.random_raw() >> 1

    def _solve(self, batch: QuboBatch) -> States:
        return self.solver(batch, self._seed())

    def _cap(self, outputs: int) -> int:
        if self.max_learners is not None:
            return self.max_learners
        if self.algorithm == "paper":
            return 8 * self.window * outputs
        return min(32 + 4 * (outputs - 1), 128)

    def binned_dictionary(self, bins: Any, edges: Edges, names: Sequence[str]) -> BinnedDictionary:
        if self.directions is None:
            return _BINNED[self.weak_learner][0](bins, edges, self.threads)
        if worded := [names[j] for j in edges.categories if self.directions[j]]:
            raise ValueError(f"risk cannot be monotone in {worded[0]!r}, which is not a quantity")
        return MonotoneStumps(bins, edges, self.threads, self.directions)

    def _dictionary(self, X: Any, names: Sequence[str], targets: Targets) -> TableDictionary[Any]:
        if self.weak_learner == "precomputed":
            return Precomputed(X, names, targets.classes, self.threads)
        categories = all_categories(X, names)
        if not isinstance(self.weak_learner, str):
            # It loads scikit-learn, which takes longer than most commands do.
            from pyqboost.boosting.dictionaries.estimators import Estimators

            encode = partial(as_matrix, categories=categories, names=names)
            return Estimators(
                self.weak_learner, encode, X, targets.labels, self.random, self.threads
            )
        table = as_table(X, range(len(names)), categories, names)
        rows, sampled = np.flatnonzero(targets.weights), table
        if is_sparse(X) and len(rows) < X.shape[0]:
            # Sparse columns are sampled by their stored values, so rows of no weight must go.
            rows, sampled = np.arange(len(rows)), as_table(X[rows], range(len(names)), {}, names)
        max_bins = _BINNED[self.weak_learner][1]
        edges = Edges.find(sampled, len(names), categories, rows, max_bins, self.threads)
        return self.binned_dictionary(edges.binned(table, self.threads), edges, names)

    def rows_of(self, X: Any, names: Sequence[str], targets: Targets) -> Rows:
        _check_breadth(len(targets.classes), X.shape[0], _MOST_CLASS_ROWS, "rows")
        with naming_columns(range(len(names)), names):
            dictionary = self._dictionary(X, names, targets)
        return Rows.of(dictionary, targets.labels, targets.weights, self.threads)

    def _folds(self, rows: Sums) -> Iterator[Sums]:
        seed = self._seed()
        return (rows.holding_out(seed, fold) for fold in range(num_folds(rows.counts)))

    def _paper(self, rows: Sums, on_round: Callable[[int], None]) -> Paper:
        split = next(self._folds(rows)) if rows.counts.sum() >= FEWEST_ROWS else rows
        assert isinstance(split, Rows)
        return Paper(split, self._solve, self.window, self.weight_bits, on_round)

    def _newton(self, rows: Sums, on_round: Callable[[Vote], None]) -> Newton:
        return Newton(rows, self._solve, self.window, self.weight_bits, on_round)

    def vote(
        self, rows: Sums, num_columns: int, on_round: Callable[[int], None]
    ) -> tuple[Vote, list[Step], SolverError | None]:
        """If the solver fails, this gives the best vote so far along with the error."""
        cap = self._cap(rows.num_outputs)
        if self.algorithm == "paper":
            paper = self._paper(rows, on_round)
            try:
                return paper.train(cap), paper.history, None
            except SolverError as error:
                return paper.vote(), paper.history, error

        seen: list[Vote] = []

        def remember(vote: Vote) -> None:
            seen[:] = [max([vote, *seen], key=len)]
            on_round(len(vote))

        newton, can_validate = self._newton(rows, remember), rows.counts.sum() >= FEWEST_ROWS
        sizing = Sizing(newton, cap, partial(self._folds, rows) if can_validate else None)
        try:
            if self.max_learners is None and can_validate:
                return *sizing.by_validation(), None
            return *sizing.to_the_cap(num_columns), None
        except SolverError as error:
            return newton.relink(seen[0]) if seen else newton.empty(), [], error

    def _every_size(self, rows: Sums, on_round: Callable[[int], None]) -> Iterator[Vote]:
        cap = min(self._cap(rows.num_outputs), MAX_SIZES)
        if self.algorithm == "newton":
            return self._newton(rows, lambda vote: on_round(len(vote))).every_size(cap)
        paper = self._paper(rows, on_round)
        return (replace(paper, best={}).train(size) for size in range(1, cap + 1))

    def run(self, rows: Sums, num_columns: int) -> Outcome:
        if isinstance(rows.dictionary, BinnedDictionary):
            _check_breadth(len(rows.counts), rows.dictionary.starts[-1], _MOST_CLASS_BINS, "bins")
        with Progress(self.verbose, "QBoost", None, " rounds") as bar:

            def advance(size: int) -> None:
                bar.set_postfix_str(f"{size} learners", refresh=False)
                bar.update()

            vote, history, failure = self.vote(rows, num_columns, advance)
            chosen, sizes = _described(rows, vote), {}
            try:
                for other in (
                    self._every_size(rows, advance) if self.every_size and not failure else ()
                ):
                    sizes[len(other)] = _described(rows, other)
            except SolverError as error:
                failure = error
        if self.every_size:
            sizes[len(vote)] = chosen
        return Outcome(chosen, [sizes[size] for size in sorted(sizes)], history, failure)


def _described(rows: Sums, vote: Vote) -> Trained:
    dictionary = rows.dictionary
    assert isinstance(dictionary, TableDictionary)
    if rows.num_outputs > 1:
        vote = with_softmax_links(rows, vote)
    # The strongest learners come first.
    order = np.argsort(-np.abs(vote.weights).sum(axis=0), kind="stable")
    learners, points = [vote.learners[i] for i in order], vote.points[:, order]
    scales, intercepts = vote.links.T
    rules, offsets, importances = dictionary.describe(learners, points, scales, rows.first_masses)
    scorecard = Scorecard(rules, scales.tolist(), (intercepts + scales * offsets).tolist())
    importances /= importances.sum() or 1
    return Trained(scorecard.in_lowest_terms(), importances, dictionary.ensemble(learners))
