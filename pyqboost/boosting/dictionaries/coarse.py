"""The wider bins and the sample of rows in which a rule's further conditions are sought."""

from typing import NamedTuple

import numpy as np

from pyqboost._types import Array, Flags, Integers
from pyqboost.boosting.binning import Binning

FEWEST_BINS = 8


class CoarseBins(NamedTuple):
    """As qb_coarse_bins describes them."""

    starts: Array
    first_codes: Array
    usual: Array


def coarse_grid(binning: Binning, weights: Integers, count: int) -> Flags:
    """Which bins start one of about `count` coarse bins of equal weight, in each column."""
    starts, total = binning.starts, float(weights[: binning.starts[1]].sum())
    sizes = np.diff(starts)
    # A heavy bin's middle is far from its neighbours' middles, so it stays apart from them.
    middles = (
        np.cumsum(weights, dtype=float)
        - weights / 2
        - np.repeat(np.arange(len(sizes)) * total, sizes)
    )
    quantiles = np.floor(middles * (count / total))
    whole = sizes <= count + 1
    whole[binning.schema.categorical] = True
    opens = np.repeat(whole, sizes)
    opens[1:] |= quantiles[1:] != quantiles[:-1]
    opens[starts[:-1]] = opens[starts[1:] - 1] = True
    return opens


def coarse_bins(binning: Binning, weights: Integers, opens: Flags, searched: Flags) -> CoarseBins:
    """The bins of a coarse grid, in the searched columns."""
    starts, sizes = binning.starts, np.diff(binning.starts)
    firsts = np.flatnonzero(opens)
    owners = np.searchsorted(starts, firsts, side="right") - 1
    kept = searched[owners]
    by_column = np.searchsorted(owners, np.arange(len(sizes)))
    heaviest = np.lexsort((-np.add.reduceat(weights, firsts), owners))[by_column] - by_column
    return CoarseBins(
        np.searchsorted(owners[kept], np.arange(len(sizes) + 1)).astype(np.int32),
        (firsts - starts[owners])[kept].astype(np.uint8),
        heaviest.astype(np.uint8),
    )


def stratified_sample(
    strata: Integers, counts: Integers, part: int, size: int
) -> tuple[Integers, Integers]:
    """The part's rows in a sample of about `size`, and how many rows each stands for.

    Rare strata are kept whole. A row's chance depends only on its index among the whole table's
    rows of any weight, so the parts' samples add up to the sample of the whole.
    """
    totals, rows = counts.sum(axis=0), np.flatnonzero(strata >= 0)
    if totals.sum() <= size:
        return rows, np.ones(len(rows), dtype=np.int32)
    strides = np.maximum(np.rint(totals * (len(totals) / size)), 1).astype(np.uint32)
    hashes = np.arange(len(rows), dtype=np.uint32)
    hashes += np.uint32(counts[:part].sum() % 2**32)
    hashes *= np.uint32(0x9E3779B1)
    rows = rows[hashes <= (np.uint32(2**32 - 1) // strides)[strata[rows]]]
    return rows, strides[strata[rows]].astype(np.int32)
