"""Which of a table's columns `pyqboost fit` trains on."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Self

import pandas as pd

from pyqboost.tables.files.base import TableFile
from pyqboost.tables.identifiers import role_of
from pyqboost.tables.reading import Kind
from pyqboost.tables.remarks import remark
from pyqboost.tables.schema import Layout, listed


@dataclass(frozen=True)
class Roles:
    """Indices in the table."""

    table: TableFile
    target: int
    weight: int | None
    exposure: bool
    features: list[int]
    carried: list[int]
    categories: list[int]
    directions: dict[int, int]
    asked: set[int]  # the features that the user named

    @classmethod
    def of(cls, table: TableFile, options: Namespace) -> Self:
        if options.weight is not None and options.exposure is not None:
            raise ValueError("give --weight or --exposure, but not both")
        target, weighing = table.find(options.target), options.weight or options.exposure
        weight = None if weighing is None else table.find(weighing)
        names = "columns", "drop", "id", "keep", "categories", "rising", "falling"
        picked, dropped, carried, kept, categories, rising, falling = (
            table.find_all(getattr(options, name)) for name in names
        )
        unused = {target, weight, *dropped, *carried, *[0] * table.has_index}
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
        asked = {*picked, *kept, *categories, *directions}
        exposure = options.exposure is not None
        return cls(
            table, target, weight, exposure, features, carried, categories, directions, asked
        )

    def kinds(self) -> dict[int, Kind]:
        kinds: dict[int, Kind] = {
            k: "category" if k in self.categories else "any" for k in self.features
        }
        return kinds | {k: "target" for k in (self.target, self.weight) if k is not None}

    def used(self, columns: dict[int, pd.Series]) -> list[int]:
        """The features less any identifiers and dates, which it names."""
        names = self.table.names
        roles = {k: role_of(names[k], own) for k, own in columns.items() if k not in self.asked}
        for role in ("identifiers", "dates"):
            if found := [names[k] for k in roles if roles[k] == role]:
                remark(f"left out as {role}: {listed(found)} (--keep overrides)")
        if not (used := [k for k in self.features if not roles.get(k)]):
            raise ValueError("every column looks like an identifier or a date: give --keep")
        return used

    def layout(self) -> Layout:
        table, names = self.table, self.table.names
        weight = None if self.weight is None else names[self.weight]
        carried = [names[index] for index in self.carried]
        separator = table.convention.separator
        return Layout(
            names, names[self.target], carried, weight, self.exposure, separator, table.has_header
        )
