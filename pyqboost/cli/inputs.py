"""A table read as a saved model needs it: columns by name, and types as in training."""

import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd

from pyqboost._types import Array, Floats
from pyqboost.scorecards.migration import read_model
from pyqboost.tables.files import open_table
from pyqboost.tables.files.base import FileOptions
from pyqboost.tables.frames import Frame
from pyqboost.tables.reading import ColumnReader, Kind, locate
from pyqboost.tables.remarks import MismatchWarning, remark


def file_options(options: Namespace) -> FileOptions:
    names = "header", "separator", "decimal", "encoding", "sheet", "quotes"
    return FileOptions(
        **{name: getattr(options, name) for name in names}, threaded=options.jobs != 1
    )


def rates(counts: Array, exposures: Floats | None) -> Floats:
    """Counts for a unit of exposure."""
    assert exposures is not None
    if idle := np.count_nonzero(exposures == 0):
        remark(f"{idle:,} rows have no exposure, so they count for nothing")
    return np.divide(counts, exposures, out=np.zeros(len(counts)), where=exposures != 0)


@contextmanager
def stopping_at_mismatches(options: Namespace) -> Iterator[None]:
    try:
        with warnings.catch_warnings(
            action="default" if options.force else "error", category=MismatchWarning
        ):
            yield
    except MismatchWarning as warning:
        raise ValueError(f"{warning}: give --force to score the rows all the same") from None


class Inputs:
    """A model and a file. `others` are further columns that the user named."""

    def __init__(self, options: Namespace, others: Sequence[str]) -> None:
        self.model = read_model(options.model)
        self.card, self.layout = self.model.card(options.size), self.model.schema.layout
        self.table = open_table(
            options.data, file_options(options), [*self.model.schema.names, *others]
        )
        named = self.table.find_all(others) if not self.model.schema.named else []
        self._indices = locate(self.table, self.model.schema, named)

    def read(
        self, used: Sequence[int], others: dict[int, Kind], labelled: bool
    ) -> tuple[Frame, ColumnReader]:
        """A frame in which the model's `used` columns are filled, and a reader for the others."""
        columns = self.model.schema.columns
        kinds: dict[int, Kind] = {self._indices[k]: columns[k] for k in used}
        both = {index for index in others if index in kinds}
        # Something must be read, to count the rows.
        reader = ColumnReader(
            self.table, (others | kinds) or {self._indices[0]: "text"}, not labelled, both
        )
        filled = {k: reader.column(self._indices[k]) for k in used}
        return Frame((reader.num_rows, len(columns)), filled.__getitem__), reader

    def with_identifiers(self, given: Sequence[str]) -> tuple[Frame, list[pd.Series]]:
        """By default, the identifiers are those of the training file that this one has too."""
        if not given and self.layout:
            given = [own for own in self.layout.identifiers if self.table.index_of(own) is not None]
        indices = self.table.find_all(given)
        frame, reader = self.read(self.card.predictor.used, dict.fromkeys(indices, "text"), False)
        return frame, [reader.as_written(index) for index in indices]
