"""Rules as the C library holds them, and as people read them."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pyqboost import _core
from pyqboost._types import Flags
from pyqboost.boosting.binning import Binning
from pyqboost.scorecards.scorecard import Condition

_SLOT = struct.Struct(f"=i{_core.CODES // 8}s")
SLOT_WORDS = _SLOT.size // 4


class Slot(NamedTuple):
    """A qb_condition, with its codes as the bits of an integer."""

    column: int
    codes: int


def packed(slots: Sequence[Slot], width: int) -> bytes:
    padded = [*slots, *[Slot(-1, 0)] * (width - len(slots))]
    return b"".join(
        _SLOT.pack(k, codes.to_bytes(_core.CODES // 8, "little")) for k, codes in padded
    )


def slots_of(rule: bytes) -> list[Slot]:
    return [Slot(k, int.from_bytes(own, "little")) for k, own in _SLOT.iter_unpack(rule) if k >= 0]


@dataclass(frozen=True)
class Conditions:
    """`occupied` says which bins hold any training weight."""

    binning: Binning
    occupied: Flags

    @cached_property
    def seen(self) -> bytes:
        """For each column, the codes that a condition may hold for, as qb_grammar takes them.

        They leave out missing values and unknown categories, unless training saw some.
        """
        starts, schema = self.binning.starts, self.binning.schema
        missing, every = np.diff(starts) - 1, np.arange(len(starts) - 1)
        prefixes = np.packbits(np.tri(_core.CODES, k=-1, dtype=bool), axis=1, bitorder="little")
        slots = np.zeros(len(every), [("column", "i4"), ("codes", "u1", _core.CODES // 8)])
        slots["column"] = every
        slots["codes"] = prefixes[missing]
        slots["codes"][every, missing // 8] |= (
            self.occupied[starts[1:] - 1] << missing % 8
        ).astype("u1")
        for k in schema.categorical:
            own = np.packbits(self.occupied[starts[k] : starts[k + 1]], bitorder="little")
            slots["codes"][k] = 0
            slots["codes"][k, : len(own)] = own
        return slots.tobytes()

    def opposite(self, slot: Slot) -> Slot:
        seen = slots_of(self.seen[slot.column * _SLOT.size :][: _SLOT.size])[0]
        return Slot(slot.column, seen.codes & ~slot.codes)

    def missing_bit(self, column: int) -> int:
        categorical = self.binning.schema.columns[column].type == "category"
        return 1 << (len(self.binning.edges_of(column)) + (not categorical))

    def _on_categories(self, slot: Slot, alone: bool) -> Condition:
        bins = self.binning.bins_of_codes(slot.column)[1:-1].tolist()
        names = self.binning.schema.columns[slot.column].categories
        inside, outside = (
            tuple(name for name, own in zip(names, bins, strict=True) if codes >> own & 1)
            for codes in (slot.codes, self.opposite(slot).codes)
        )
        # If training saw no unknown category, either side may be the one that is listed.
        free = not self.occupied[self.binning.starts[slot.column]] and not alone
        negated = bool(slot.codes & 1) or (free and len(outside) + 1 < len(inside))
        missing = bool(slot.codes & self.missing_bit(slot.column))
        return Condition(slot.column, None, None, outside if negated else inside, negated, missing)

    def condition(self, slot: Slot, alone: bool = False) -> Condition:
        """On numbers, the codes may be any one run."""
        if self.binning.schema.columns[slot.column].type == "category":
            return self._on_categories(slot, alone)
        edges, missing = self.binning.edges_of(slot.column), self.missing_bit(slot.column)
        present = slot.codes & (missing - 1)
        first, end = (present & -present).bit_length() - 1, present.bit_length()
        low = edges.item(first - 1) if first > 0 else None
        high = edges.item(end - 1) if 0 < end <= len(edges) else None
        return Condition(slot.column, low, high, None, not present, bool(slot.codes & missing))

    def conjunction(self, slots: Sequence[Slot]) -> tuple[Condition, ...]:
        """Two conditions on one column become a band."""
        merged = []
        for column, group in groupby(slots, key=lambda slot: slot.column):
            codes = -1
            for slot in group:
                codes &= slot.codes
            merged.append(self.condition(Slot(column, codes), alone=len(slots) == 1))
        return tuple(merged)

    def plainer_side(self, slot: Slot, share: float) -> Slot:
        """A lone condition, which holds for this share of the rows, or its opposite.

        The plainer one fails on unknown categories and, unless it is only for them, missing
        values. Where training saw neither, they go with most of the rows.
        """
        missing = self.missing_bit(slot.column)
        categorical = self.binning.schema.columns[slot.column].type == "category"

        def awkwardness(codes: int, share: float) -> tuple[int, float, float]:
            if categorical:
                return codes & 1, codes.bit_count(), share
            return 0, 0 if codes == missing else 2 if codes & missing else 1, share

        other = self.opposite(slot)
        return (
            slot if awkwardness(slot.codes, share) <= awkwardness(other.codes, 1 - share) else other
        )
