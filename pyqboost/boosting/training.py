"""Runs either algorithm on any dictionary."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from pyqboost.boosting.dictionaries.base import Dictionary
from pyqboost.boosting.ensemble import Ensemble
from pyqboost.boosting.newton import Newton
from pyqboost.boosting.paper import Paper
from pyqboost.boosting.settings import Settings
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.samplers.batch import SolverError
from pyqboost.scorecards.saved import Step

# Models at every size take room in proportion to the square of this.
MAX_SIZES = 128


class Trained(NamedTuple):
    ensemble: Ensemble
    history: list[Step]
    failure: SolverError | None  # what cut training short, leaving the best ensemble so far


@dataclass(frozen=True)
class Training:
    """`on_round` is told the size, and `mean_loss` puts a total loss in the user's units."""

    settings: Settings
    dictionary: Dictionary
    sums: Sums
    on_round: Callable[[int], None] = lambda size: None
    mean_loss: Callable[[float, float], float] = lambda loss, weight: loss / weight

    @property
    def _paper_cap(self) -> int:
        return self.settings.max_learners or 8 * self.settings.window * self.sums.num_outputs

    def _paper(self) -> Paper:
        own = self.settings
        assert isinstance(self.sums, Rows)
        return Paper.on(
            self.sums,
            own.seed(),
            self.dictionary,
            own.solve,
            own.window,
            own.weight_bits,
            self.on_round,
        )

    def _newton(self, seen: list[Ensemble]) -> Newton:
        def on_round(ensemble: Ensemble) -> None:
            seen[:] = [ensemble]
            self.on_round(len(ensemble))

        own = self.settings
        return Newton(
            self.sums, self.dictionary, own.solve, own.window, own.weight_bits, own.tuning, on_round
        )

    def run(self) -> Trained:
        if self.settings.algorithm == "paper":
            paper = self._paper()
            try:
                return Trained(paper.train(self._paper_cap), paper.history, None)
            except SolverError as error:
                return Trained(paper.ensemble(), paper.history, error)
        seen: list[Ensemble] = []
        newton = self._newton(seen)
        cap = self.settings.max_learners or newton.default_cap()
        try:
            *path, last = newton.path(cap)
            path.append(newton.finished(newton.polished(last, cap)))
        except SolverError as error:
            # Its starting state rounds each weight to the nearest point.
            unaided = replace(newton, solve=lambda batch: batch.initial_states)  # type: ignore[arg-type, return-value]
            return Trained(unaided.finished(seen[0] if seen else newton.empty), [], error)
        history = [Step(len(own), self.mean_loss(own.loss, self.sums.weight)) for own in path]
        return Trained(path[-1], history, None)

    def every_size(self) -> Iterator[Ensemble]:
        if self.settings.algorithm == "newton":
            newton = self._newton([])
            return newton.every_size(
                min(self.settings.max_learners or newton.default_cap(), MAX_SIZES)
            )
        paper, cap = self._paper(), min(self._paper_cap, MAX_SIZES)
        return (replace(paper, best={}).train(size) for size in range(1, cap + 1))
