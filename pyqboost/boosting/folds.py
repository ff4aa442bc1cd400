"""Stratified validation folds, which each part of a table can work out on its own."""

from typing import NamedTuple, Self

import numpy as np

from pyqboost._types import Flags, Integers

FOLDS = 5
# With fewer rows than this, none is held out.
FEWEST_ROWS = 40
# Fewer folds are run once they would hold out this many rows beyond the commonest class.
_ENOUGH_ROWS = 1000


def num_folds(counts: Integers) -> int:
    return int(min(FOLDS, -(-_ENOUGH_ROWS * FOLDS // (counts.sum() - counts.max()))))


class Strata(NamedTuple):
    """The classes of a run of rows. A row of no weight has the class -1."""

    labels: Integers
    counts: Integers  # by class, in the whole table
    before: Integers  # by class, in the rows above this run

    @classmethod
    def of(cls, labels: Integers, active: Flags | bool = True) -> Self:
        marked = np.where(active, labels, -1)
        counts = np.bincount(marked + 1, minlength=labels.max() + 2)[1:]
        return cls(marked, counts, np.zeros_like(counts))

    def folds(self, seed: int) -> Integers:
        """Each five rows of a class are dealt to the five folds, from one that a hash picks.

        A class's only row gets -1, and always trains.
        """
        idle, *own = np.bincount(self.labels + 1, minlength=len(self.counts) + 1)
        order = np.argsort(self.labels, kind="stable")[idle:]
        firsts = np.cumsum(self.counts) - self.counts + self.before - (np.cumsum(own) - own)
        hands, places = np.divmod(np.arange(len(order)) + firsts.repeat(own), FOLDS)
        mixed = (hands.astype(np.uint64) + seed) * 0x9E3779B97F4A7C15
        mixed = (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9 >> 40
        numbers = np.full(len(self.labels), -1, dtype=np.int8)
        numbers[order] = (places.astype(np.uint32) + mixed.astype(np.uint32)) % FOLDS
        numbers[(self.counts == 1)[self.labels]] = -1
        return numbers
