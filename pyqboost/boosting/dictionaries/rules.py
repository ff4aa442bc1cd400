"""The default learners: rules of one or more conditions, which vote +1 where they all hold."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from pyqboost import _core
from pyqboost._types import Floats, Integers, States
from pyqboost.boosting.binning import MAX_BINS, Binning
from pyqboost.boosting.data import Data, Part
from pyqboost.boosting.dictionaries.base import Described, Request, TableDictionary, spreads
from pyqboost.boosting.dictionaries.binned_rows import BinnedRows, Parents
from pyqboost.boosting.dictionaries.coarse import (
    FEWEST_BINS,
    CoarseBins,
    coarse_bins,
    coarse_grid,
    stratified_sample,
)
from pyqboost.boosting.dictionaries.conditions import SLOT_WORDS, Conditions, Slot, packed, slots_of
from pyqboost.boosting.dictionaries.stumps import ranked_stumps
from pyqboost.boosting.ensemble import Ensemble
from pyqboost.boosting.settings import Settings
from pyqboost.boosting.sums import Rows, Sums
from pyqboost.boosting.targets import Target
from pyqboost.scorecards.scorecard import Rule
from pyqboost.tables.schema import Schema

_MOST_COARSE_BINS = 60_000
# Gram matrices that only count rows are taken this many rules at a time.
_COUNTED_RULES = 29


def _binned_rows(
    binning: Binning, target: Target, width: int, size: int, threads: int, part: Part
) -> Rows:
    bins = binning.bins(part, threads)
    strata = target.strata(part)[: None if width > 1 else 0]
    sampled = stratified_sample(strata, target.counts, part.index, size)
    return target.rows(BinnedRows(bins, binning.offsets, sampled, width, threads), part, threads)


def prepare(data: Data, schema: Schema, target: Target, settings: Settings) -> tuple["Rules", Sums]:
    binning = Binning.of(data, schema, target, MAX_BINS, settings.threads)
    directions = settings.directions(schema, target)
    shape = settings.max_conditions, settings.tuning.sampled_rows, settings.threads
    sums = data.load(partial(_binned_rows, binning, target, *shape))
    return Rules(binning, sums, directions, settings), sums


class Rules(TableDictionary):
    """A learner is the bytes of a rule's qb_conditions."""

    def __init__(
        self, binning: Binning, sums: Sums, directions: Integers, settings: Settings
    ) -> None:
        self.tuning, self._threads = settings.tuning, settings.threads
        self._binning, self._width, self._directions = binning, settings.max_conditions, directions
        binning.check_breadth(sums.num_outputs)
        self._weights = sums.histograms(None)[0][0, :, 1]
        self._conditions = Conditions(binning, self._weights > 0)
        self.schema = binning.completed_schema(self._weights)
        sizes, self._categories = (
            np.zeros(binning.starts[-1], np.int32),
            np.zeros_like(directions, np.int32),
        )
        for k in self.schema.categorical:
            own = slice(binning.starts[k], binning.starts[k + 1] - 1)
            sizes[own] = np.bincount(binning.bins_of_codes(k)) * (self._weights[own] > 0)
            self._categories[k] = sizes[own].sum()
        # Thresholds on one column are much alike, and categories are not.
        choices = np.maximum(np.log2(np.diff(binning.starts) - 1), self._categories - 1)
        self.num_candidates = float(choices.sum() + 1)
        count = max(self.tuning.all_coarse_bins // len(directions), FEWEST_BINS)
        self._grid = coarse_grid(binning, self._weights, min(count, self.tuning.coarse_bins))
        self._grammar = _core.Grammar(
            binning.offsets,
            self._categories,
            sizes,
            ~self._grid,
            directions,
            self._conditions.seen,
            self._width,
        )
        self._coarse: CoarseBins | None = None
        self._leaders: list[bytes] = []  # the last round's proposals
        self._examined: dict[Any, int] = {}  # the round in which each rule was last a parent
        self._rounds = 0

    def _penalties(self, nat: float) -> list[float]:
        own = self.tuning
        each = own.rule_penalty, own.condition_penalty, own.fine_penalty, own.set_penalty, 1
        return [nat * penalty for penalty in each]

    def penalties(self, learners: Sequence[Any], nat: float) -> tuple[Floats, States]:
        return self._grammar.penalties(b"".join(learners), self._penalties(nat))

    def num_conditions(self, learners: Sequence[Any]) -> int:
        return int(np.count_nonzero(np.frombuffer(b"".join(learners), np.int32)[::SLOT_WORDS] >= 0))

    def _coarsened(self, sums: Sums, request: Request) -> CoarseBins:
        """On a very wide table, only the columns with the best stumps get further conditions."""
        width, room = len(self._directions), self.tuning.all_coarse_bins
        sizes = np.add.reduceat(self._grid, self._binning.starts[:-1], dtype=np.intp)
        searched = np.ones(width, dtype=bool)
        if sizes.sum() > min(2 * room, _MOST_COARSE_BINS):
            stumps = self._search(
                sums, request, sums.histograms(request.ensemble), [], room // FEWEST_BINS
            )
            best = np.array([*dict.fromkeys([*(slots_of(own)[0].column for own in stumps), 0])])
            searched[:] = False
            searched[best[sizes[best].cumsum() <= room]] = True
        return coarse_bins(self._binning, self._weights, self._grid, searched)

    @cached_property
    def _probes(self) -> list[bytes]:
        """Halves of the columns. Two that matter only together show in each other's halves."""
        starts, probes = self._binning.starts, []
        for column in range(min(len(starts) - 1, self.tuning.probes)):
            below = self._weights[starts[column] : starts[column + 1] - 1].cumsum()
            codes = (2 << int(np.abs(below - below[-1] / 2).argmin())) - 1
            slot = self._conditions.opposite(Slot(column, codes))
            probes += [packed([slot], self._width)] * (slot.codes > 0)
        return probes

    def _parents(self, request: Request) -> list[Any]:
        """The members that have waited longest, and in any spare room the last round's leaders."""
        members, examined = request.ensemble.learners, self._examined
        count = max(self.tuning.parents, len(members) // 2)
        waiting = sorted(members, key=lambda rule: examined.get(rule, 0))
        parents = list(dict.fromkeys([*waiting, *self._leaders]))[:count]
        self._rounds += 1
        examined |= dict.fromkeys(parents, self._rounds)
        return [*parents, *self._probes] if request.explore else parents

    def _search(
        self, sums: Sums, request: Request, histograms: Any, parents: list[Any], stumps: int
    ) -> list[bytes]:
        ensemble, tuning, searched = request.ensemble, self.tuning, None
        if parents and self._coarse:
            indices = {rule: index for index, rule in enumerate(ensemble.learners)}
            weights = np.append(ensemble.weights, np.zeros((sums.num_outputs, 1)), axis=1)
            weights = weights.take([indices.get(rule, -1) for rule in parents], axis=1)
            searched = self._coarse, (b"".join(parents), weights), histograms[1]
        return self._grammar.propose(
            self._penalties(ensemble.dispersion),
            sums.unit,
            request.ridge,
            histograms[0],
            (b"".join(cast("Sequence[bytes]", ensemble.learners)), ensemble.weights),
            searched,
            (
                stumps,
                max(tuning.extensions + max(request.room, 0), 0),
                tuning.alterations and max(tuning.alterations, len(ensemble)),
            ),
            self._threads,
        )

    def propose(self, sums: Sums, request: Request) -> list[bytes]:
        parents, focus = self._parents(request) if self._width > 1 else [], None
        if parents:
            self._coarse = self._coarse or self._coarsened(sums, request)
            focus = Parents(self._coarse, b"".join(parents))
        # Wide tables have more near substitutes, and their histograms outweigh a larger pool.
        stumps = self.num_proposals(request) + min(len(self._directions) // 12, 64)
        histograms = sums.histograms(request.ensemble, focus)
        self._leaders = self._search(sums, request, histograms, parents, stumps)
        return self._leaders

    def rank(self, rows: Rows, pairs: Integers, output: int, count: int) -> list[bytes]:
        histogram = rows.evaluator.histograms(pairs[None], None)[0][0]
        stumps = ranked_stumps(self._conditions, histogram, self._directions, count)
        return [packed([slot], self._width) for slot in stumps]

    def _coverage(self, sums: Sums, rules: Sequence[Sequence[Slot]]) -> list[int]:
        """For each rule, the weight where it holds less the weight where it does not."""
        learners = [packed(slots, self._width) for slots in rules]
        runs = (learners[k : k + _COUNTED_RULES] for k in range(0, len(learners), _COUNTED_RULES))
        return [own for run in runs for own in sums.gram(None, run)[0][0, -1, :-1].tolist()]

    def _shorter(self, slots: list[Slot]) -> list[list[Slot]]:
        """The rule less a condition, or less an "or missing"."""
        found = []
        for k, (column, codes) in enumerate(slots if len(slots) > 1 else ()):
            found.append(slots[:k] + slots[k + 1 :])
            if codes > (missing := self._conditions.missing_bit(column)):
                found.append([*slots[:k], Slot(column, codes - missing), *slots[k + 1 :]])
        return found

    def _simplified(
        self, sums: Sums, rules: list[list[Slot]], coverage: list[int]
    ) -> list[list[Slot]]:
        """Without the parts that make no difference on the training rows."""
        changed = range(len(rules))
        while variants := [(k, own) for k in changed for own in self._shorter(rules[k])]:
            theirs = self._coverage(sums, [own for _, own in variants])
            alike = {
                k: own for (k, own), n in zip(variants, theirs, strict=True) if n == coverage[k]
            }
            rules, changed = [alike.get(k, own) for k, own in enumerate(rules)], alike  # type: ignore[assignment]
        return rules

    def describe(self, sums: Sums, ensemble: Ensemble) -> Described:
        grams, _ = sums.gram(None, ensemble.learners)
        *coverage, total = grams[0, -1].tolist()
        simple = self._simplified(sums, list(map(slots_of, ensemble.learners)), coverage)  # type: ignore[arg-type]
        rules, offsets = [], np.zeros(sums.num_outputs, dtype=np.int64)
        for slots, points, own in zip(simple, ensemble.points.T, coverage, strict=True):
            if len(slots) == 1:
                side = self._conditions.plainer_side(slots[0], (1 + own / total) / 2)
                slots, points = [side], points if side == slots[0] else -points
            # A vote of ±1 is twice an indicator, less 1.
            rules.append(Rule(self._conditions.conjunction(slots), tuple((2 * points).tolist())))
            offsets -= points
        columns = [sorted({slot.column for slot in slots}) for slots in simple]
        importances = spreads(grams, ensemble.weights, columns, len(self._directions))
        return Described(rules, None, offsets, importances)
