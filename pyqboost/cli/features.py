"""Which of a table's columns `pyqboost fit` trains on."""

import sys
from argparse import Namespace
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pyqboost.boosting.categories import is_identifier
from pyqboost.boosting.columns import sampled_rows
from pyqboost.cli.tables.base import Table

# With no name to go by, an identifier is long and seldom repeats, and comes first or varies little.
_LONG, _DISTINCT, _SPREAD = 10_000, 0.9, 0.05


@dataclass(frozen=True)
class Roles:
    """Places in the table."""

    target: int
    features: list[int]
    carried: list[int]
    directions: dict[int, int]
    named: set[int]  # the features that the user asked for

    @classmethod
    def of(cls, table: Table, options: Namespace) -> Self:
        target = table.find(options.target)
        lists = options.columns, options.drop, options.id, options.rising, options.falling
        picked, dropped, carried, rising, falling = map(table.find_all, lists)
        unused = {target, *dropped, *carried, *[0] * table.has_index}
        features = [k for k in sorted(picked) or range(len(table.names)) if k not in unused]
        if not features:
            raise ValueError(f"{table.path} has no column but the target; is --separator needed?")
        if wrong := [
            k for k in rising + falling if k not in features or (k in rising and k in falling)
        ]:
            raise ValueError(
                f"{table.names[wrong[0]]!r} must be a feature, and either rising or falling"
            )
        directions = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
        return cls(target, features, carried, directions, {*picked, *directions})


def _identifies(column: pd.Series, first: bool, unnamed: bool) -> bool:
    if column.dtype.kind not in "iuf":
        rarest = len(column.cat.categories) > max(50, _DISTINCT * len(column))
        return bool(rarest and column.notna().all())
    sample = column.to_numpy()[sampled_rows(len(column))]
    sample = sample[np.isfinite(sample)]
    if not len(sample) or (sample != sample.round()).any():
        return False
    low, high = np.quantile(sample, [0.25, 0.75])
    if unnamed and low >= _LONG and (first or high - low < _SPREAD * low):
        return is_identifier("id", sample, len(column)) and len(set(sample)) > _DISTINCT * len(
            sample
        )
    return is_identifier(str(column.name), sample, len(column))


def without_identifiers(table: Table, roles: Roles, columns: list[pd.Series]) -> pd.DataFrame:
    """The features. Those that are kept become floats, so that nothing judges them again."""
    kept, skipped = [], []
    for place, column in zip(roles.features, columns, strict=True):
        if place not in roles.named and _identifies(column, place == 0, not table.has_header):
            skipped.append(column)
        else:
            kept.append(column)
    if kept and skipped:
        listed = ", ".join(repr(column.name) for column in skipped)
        print(f"pyqboost: left out as identifiers: {listed} (--columns overrides)", file=sys.stderr)
    return pd.DataFrame(
        {c.name: c.astype(float) if c.dtype.kind in "iu" else c for c in kept or skipped},
        copy=False,
    )
