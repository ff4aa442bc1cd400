"""The default algorithm: Newton rounds on the loss, under a growing budget of learners."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from pyqboost import _core
from pyqboost._types import Floats, Integers
from pyqboost.boosting.dictionaries.base import Dictionary, Request
from pyqboost.boosting.ensemble import Ensemble, Learner, Solve
from pyqboost.boosting.losses import Scaling
from pyqboost.boosting.rounding import joint_points, nearest_points, point_sizes
from pyqboost.boosting.sums import Sums
from pyqboost.boosting.tuning import Tuning
from pyqboost.problems import QuboBatch


def budgets(cap: int) -> list[int]:
    """2, 4, 6, 8, 12, 16, 24, ... up to the cap."""
    ladder = [2, 4]
    while ladder[-1] < cap:
        ladder.append(ladder[-1] * 4 // 3 if ladder[-1] % 3 == 0 else ladder[-1] * 3 // 2)
    return [size for size in ladder if size < cap] + [cap]


@dataclass
class Newton:
    """Minimises the loss, plus a ridge on the weights and an L0 penalty on each learner."""

    sums: Sums
    dictionary: Dictionary
    solve: Solve
    window: int
    weight_bits: int
    tuning: Tuning
    on_round: Callable[[Ensemble], None]

    def __post_init__(self) -> None:
        outputs = self.sums.num_outputs
        self.empty = self.scaled([], np.zeros((outputs, 1, 0), np.int32), 0, np.zeros((outputs, 1)))

    def ridge(self, ensemble: Ensemble) -> float:
        rows = min(self.tuning.ridge_rows, self.sums.weight / 2)
        hessian = self.sums.loss.ridge_hessian(ensemble, self.empty, self.tuning.ridge_power)
        return rows * hessian * self.dictionary.typical_vote**2

    def objective(self, ensemble: Ensemble, ridge: float, nat: float) -> float:
        penalties, _ = self.dictionary.penalties(ensemble.learners, nat)
        return ensemble.loss + ridge * ensemble.squared_norm / 2 + sum(penalties.tolist())

    def _damping(self, gradients: Integers, ensemble: Ensemble, radius: float) -> float:
        """What holds each weight's step to about `radius`, where the model may mislead."""
        if radius == np.inf or self.sums.loss.is_quadratic:
            return 0
        shrinkage = self.ridge(ensemble) * np.abs(ensemble.weights).max(initial=0)
        return float(self.sums.unit * np.abs(gradients).max() + shrinkage) / radius

    def round(
        self, ensemble: Ensemble, budget: int, explore: bool = False
    ) -> tuple[Ensemble, float]:
        """The next ensemble, and its gain in nats. No solver can make it worse."""
        ridge, nat = self.ridge(ensemble), ensemble.dispersion
        before = self.objective(ensemble, ridge, nat)

        # Propose.
        request = Request(ensemble, ridge, budget - len(ensemble), explore)
        proposals = self.dictionary.propose(self.sums, request)
        pool = list(dict.fromkeys([*ensemble.learners, *proposals]))
        penalties, signs = self.dictionary.penalties(pool, nat)

        # Form the quadratic model of the loss over the pool.
        grams, gradients = self.sums.gram(ensemble, pool)
        model = grams, gradients, self.sums.unit, ensemble.weights, ridge, penalties, signs

        for radius in (np.inf, *self.tuning.trust_radii):
            # Fill the budget greedily. Then build and solve QUBOs that exchange learners.
            selection = _core.Selection(*model, self._damping(gradients, ensemble, radius), budget)
            for _ in range(self.tuning.qubos):
                if not len(qubo := selection.qubo(self.window)):
                    break
                unchanged = np.zeros((1, len(qubo)), dtype=bool)
                if not selection.apply(self.solve(QuboBatch(qubo, None, unchanged))[0]):
                    break

            # Refit and round the weights.
            support, weights = selection.support()
            points, sizes = nearest_points(weights, max(self.weight_bits, self.tuning.search_bits))
            candidate = self.scaled([pool[i] for i in support], points, ridge, sizes)

            # Accept only an improvement in the true objective.
            gain = (before - self.objective(candidate, ridge, nat)) / nat
            if gain > 0:
                self.on_round(candidate)
                return candidate, gain
            if gain > -self.tuning.rule_penalty or self.sums.loss.is_quadratic:
                break
        self.on_round(ensemble)
        return ensemble, 0

    def scaled(
        self, learners: Sequence[Learner], points: Integers, ridge: float, guesses: Floats
    ) -> Ensemble:
        """Of each output's models, the points that separate the classes or else lose least.

        `points` is outputs by models by learners, and `guesses` has a scale for each model.
        """
        sums, loss = self.sums, self.sums.loss
        ridges = (ridge * np.square(points, dtype=float).sum(axis=2)).tolist()
        scalings: list[Scaling] = []
        unshrunk = []
        best = np.zeros((len(points), len(learners)), dtype=np.int32)
        for output, histograms in enumerate(sums.score_histograms(learners, points)):
            fitted = [
                loss.fit_scale(histogram, sums.unit, own, guess)
                for histogram, own, guess in zip(
                    histograms, ridges[output], guesses[output], strict=True
                )
            ]
            values = [
                (s.errors != 0, s.loss + own * s.scale**2 / 2)
                for s, own in zip(fitted, ridges[output], strict=True)
            ]
            model = values.index(min(values))
            scalings.append(fitted[model])
            # The ridge leaves residuals, though not wrong classes, where the rules are exact.
            unshrunk.append(
                loss.fit_scale(histograms[model], sums.unit, 0, fitted[model].scale)
                if loss.is_quadratic
                else fitted[model]
            )
            if fitted[model].scale > 0:
                best[output] = points[output, model]
        if not (used := best.any(axis=0)).all():
            learners, best = [learners[i] for i in np.flatnonzero(used).tolist()], best[:, used]
        value = sum(loss.value(own, sums.squared_targets) for own in scalings)
        hessian = sum(own.hessian for own in scalings) / (sums.weight * len(scalings))
        dispersion = loss.dispersion(scalings, sums.squared_targets)
        least = sum(loss.value(own, sums.squared_targets) for own in unshrunk)
        perfect = bool(learners) and loss.is_perfect(scalings, least, self.empty.loss)
        return Ensemble(learners, best, scalings, value, hessian, dispersion, perfect)

    def improved(self, ensemble: Ensemble, budget: int, rounds: int) -> Ensemble:
        """Go on while it grows toward the budget, and for `rounds` more while it improves."""
        largest = len(ensemble)
        least_gain = self.tuning.rule_penalty + self.tuning.stall * self.sums.weight
        while rounds and not ensemble.perfect:
            ensemble, gain = self.round(ensemble, budget)
            if len(ensemble) > largest:
                largest = len(ensemble)
            elif (rounds := rounds - 1) <= 0 or gain <= least_gain:
                break
        return ensemble

    def _is_noise(self, ensemble: Ensemble) -> bool:
        """Whether it gains no more than the best of a search through noise would."""
        dictionary, outputs = self.dictionary, self.sums.num_outputs
        ranks = range(1, dictionary.num_conditions(ensemble.learners) + 1)
        chance = sum(log(1 + dictionary.num_candidates / k) + (outputs - 1) / 2 for k in ranks)
        gain = (self.empty.loss - ensemble.loss) / ensemble.dispersion
        return gain <= self.tuning.noise_margin * chance and not ensemble.perfect

    def default_cap(self) -> int:
        tuning, empty, outputs = self.tuning, self.empty, self.sums.num_outputs
        events = empty.mean_hessian * self.sums.weight * outputs / empty.dispersion
        supported = max(tuning.fewest_default_rules, int(tuning.rules_per_event * events))
        return min(
            tuning.default_size + tuning.rules_per_class * (outputs - 1),
            supported,
            tuning.most_default_rules,
        )

    def path(self, cap: int) -> Iterator[Ensemble]:
        """The ensemble at each budget, from none up, until no more learners pay their way."""
        ensemble = self.empty
        yield ensemble
        for budget in budgets(cap):
            before, (ensemble, _) = ensemble, self.round(ensemble, budget)
            doubtful = not len(before) and self._is_noise(ensemble)
            if doubtful or (len(ensemble) <= len(before) and not ensemble.perfect):
                ensemble, _ = self.round(ensemble, budget, explore=True)
            if doubtful and self._is_noise(ensemble):
                return
            yield ensemble
            if ensemble.perfect or len(ensemble) <= len(before):
                return

    def _pruned(self, ensemble: Ensemble) -> Ensemble:
        """Once the fit is perfect, more learners only share out the ridge."""
        while ensemble.perfect and len(ensemble) > 1:
            ridge, guesses = self.ridge(ensemble), np.array(ensemble.scalings)[:, :1]
            drops = (ensemble.points * kept for kept in ~np.eye(len(ensemble), dtype=bool))
            smaller = (
                self.scaled(ensemble.learners, own[:, None], ridge, guesses) for own in drops
            )
            best = min(smaller, key=lambda own: (not own.perfect, own.loss))
            if not (best := self.improved(best, len(best), self.tuning.last_rounds)).perfect:
                break
            ensemble = best
        return ensemble

    def polished(self, ensemble: Ensemble, cap: int) -> Ensemble:
        return (
            self._pruned(self.improved(ensemble, cap, self.tuning.last_rounds))
            if len(ensemble)
            else ensemble
        )

    def finished(self, ensemble: Ensemble) -> Ensemble:
        """With points of the user's bits, and a scale that suits rows it has not seen."""
        if not len(ensemble):
            return ensemble
        learners, ridge, tuning = ensemble.learners, self.ridge(ensemble), self.tuning
        penalties, signs = self.dictionary.penalties(learners, 0)
        grams, gradients = self.sums.gram(ensemble, learners)
        model = grams, gradients, self.sums.unit, ensemble.weights, ridge, penalties, signs
        # Nothing checks this last step, so it is a short one.
        selection = _core.Selection(
            *model,
            self._damping(gradients, ensemble, min(tuning.trust_radii, default=np.inf)),
            len(learners),
        )
        support, weights = selection.support()
        bits = self.weight_bits
        stretches = tuning.stretches if bits > 1 else tuning.one_bit_stretches
        points = joint_points(
            *selection.model(support),
            weights,
            signs[support],
            bits,
            stretches,
            self.window,
            self.solve,
        )
        guesses = point_sizes(weights, bits) * stretches
        return self.shrunk(self.scaled([learners[i] for i in support], points, ridge, guesses))

    def shrunk(self, ensemble: Ensemble) -> Ensemble:
        """The ridge suits the choice of learners, but would leave a clean fit timid.

        So the scale is refitted, shrunk only by what the search overstates.
        """
        for _ in range(self.tuning.scale_rounds if len(ensemble) else 0):
            optimism = (
                self.tuning.optimism
                * self.dictionary.num_conditions(ensemble.learners)
                * self.sums.num_outputs
                * ensemble.dispersion
            )
            guesses = np.array([[own.scale] for own in ensemble.scalings])
            own = optimism / max(ensemble.squared_norm, 1e-300)
            ensemble = self.scaled(ensemble.learners, ensemble.points[:, None], own, guesses)
        return ensemble

    def every_size(self, cap: int) -> Iterator[Ensemble]:
        """A finished ensemble for each budget from 1, while more learners pay their way."""
        ensemble, largest = self.empty, 0
        for budget in range(1, cap + 1):
            ensemble = self.improved(ensemble, budget, self.tuning.last_rounds)
            if len(ensemble) > largest:
                largest = len(ensemble)
                yield self.finished(ensemble)
            if ensemble.perfect or budget > largest + 1:
                return
