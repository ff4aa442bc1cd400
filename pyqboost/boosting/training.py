"""From checked data and settings to a scorecard."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_integer, generator_of, thread_count
from pyqboost._progress import Progress
from pyqboost._types import Floats, States
from pyqboost.boosting.calibration import with_softmax_links
from pyqboost.boosting.columns import all_categories, as_matrix, as_table, is_sparse, naming_columns
from pyqboost.boosting.dictionaries.base import TableDictionary
from pyqboost.boosting.dictionaries.binned import Edges
from pyqboost.boosting.dictionaries.confidence import NUM_BINS, ConfidenceRated
from pyqboost.boosting.dictionaries.estimators import Ensemble, Estimators
from pyqboost.boosting.dictionaries.precomputed import Precomputed
from pyqboost.boosting.dictionaries.stumps import Stumps
from pyqboost.boosting.newton import PENALTY, Newton
from pyqboost.boosting.paper import Paper
from pyqboost.boosting.rows import Rows
from pyqboost.boosting.scorecard import Scorecard
from pyqboost.boosting.sizing import FEWEST_ROWS, Sizing, held_out_folds
from pyqboost.boosting.targets import Targets
from pyqboost.boosting.vote import Step, Vote
from pyqboost.boosting.window import Selector
from pyqboost.problems import QuboBatch
from pyqboost.samplers.batch import BatchSolver, SolverError, batch_solver

MAX_LEARNERS = 4096
MAX_WINDOW = 4096
MAX_WEIGHT_BITS = 8

_BINNED = {"stump": (Stumps, _core.MAX_EDGES + 1), "histogram": (ConfidenceRated, NUM_BINS)}
WEAK_LEARNERS = (*_BINNED, "precomputed")


class Trained(NamedTuple):
    scorecard: Scorecard
    importances: Floats
    history: list[Step]
    ensemble: Ensemble | None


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

    def _solve(self, batch: QuboBatch) -> States:
        return self.solver(batch, int(self.random.integers(2**63)))

    def _cap(self, outputs: int) -> int:
        if self.max_learners is not None:
            return self.max_learners
        if self.algorithm == "paper":
            return 8 * self.window * outputs
        return min(32 + 4 * (outputs - 1), 128)

    def _dictionary(self, X: Any, names: Sequence[str], targets: Targets) -> TableDictionary[Any]:
        if self.weak_learner == "precomputed":
            return Precomputed(X, names, targets.classes, self.threads)
        categories = all_categories(X, names)
        if not isinstance(self.weak_learner, str):
            encode = partial(as_matrix, categories=categories, names=names)
            return Estimators(
                self.weak_learner, encode, X, targets.labels, self.random, self.threads
            )
        kind, max_bins = _BINNED[self.weak_learner]
        table = as_table(X, range(len(names)), categories, names)
        rows, sampled = np.flatnonzero(targets.weights), table
        if is_sparse(X) and len(rows) < X.shape[0]:
            # Sparse columns are sampled by their stored values, so rows of no weight must go.
            rows, sampled = np.arange(len(rows)), as_table(X[rows], range(len(names)), {}, names)
        edges = Edges.find(sampled, len(names), categories, rows, max_bins, self.threads)
        return kind(table, edges, self.threads)

    def vote(
        self, rows: Rows, targets: Targets, num_columns: int, bar: Progress
    ) -> tuple[Vote, list[Step], SolverError | None]:
        """If the solver fails, this gives the best vote so far along with the error."""

        def advance(size: int) -> None:
            bar.set_postfix_str(f"{size} learners", refresh=False)
            bar.update()

        active = targets.weights > 0
        folds = partial(held_out_folds, targets.labels, active, self.random)
        can_validate = np.count_nonzero(active) >= FEWEST_ROWS
        cap = self._cap(rows.num_outputs)
        if self.algorithm == "paper":
            split = rows.holding_out(next(folds())) if can_validate else rows
            paper = Paper(split, self._solve, self.window, self.weight_bits, advance)
            try:
                return paper.train(cap), paper.history, None
            except SolverError as error:
                return paper.vote(), paper.history, error

        seen: list[Vote] = []

        def remember(vote: Vote) -> None:
            seen[:] = [max([vote, *seen], key=len)]
            advance(len(vote))

        newton = Newton(
            rows, Selector(self._solve, self.window, self.weight_bits, PENALTY), remember
        )
        sizing = Sizing(newton, cap, folds if can_validate else None)
        try:
            if self.max_learners is None and can_validate:
                return *sizing.by_validation(), None
            return *sizing.to_the_cap(num_columns), None
        except SolverError as error:
            return newton.relink(seen[0]) if seen else newton.empty(), [], error

    def run(
        self, X: Any, names: Sequence[str], targets: Targets
    ) -> tuple[Trained, SolverError | None]:
        """The model, and the solver's error if that cut training short."""
        with Progress(self.verbose, "QBoost", None, " rounds") as bar:
            with naming_columns(range(len(names)), names):
                dictionary = self._dictionary(X, names, targets)
            rows = Rows.of(dictionary, targets.labels, targets.weights, self.threads)
            vote, history, failure = self.vote(rows, targets, len(names), bar)
        if rows.num_outputs > 1:
            vote = with_softmax_links(rows, vote)
        # The strongest learners come first.
        order = np.argsort(-np.abs(vote.weights).sum(axis=0), kind="stable")
        learners, points = [vote.learners[i] for i in order], vote.points[:, order]
        scales, intercepts = vote.links.T
        rules, offsets, importances = dictionary.describe(learners, points, scales, rows.masses[0])
        scorecard = Scorecard(rules, scales.tolist(), (intercepts + scales * offsets).tolist())
        ensemble = dictionary.ensemble(learners) if isinstance(dictionary, Estimators) else None
        importances /= importances.sum() or 1
        return Trained(scorecard.in_lowest_terms(), importances, history, ensemble), failure
