"""A table read as a saved classifier needs it: columns by name, and types as in training."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyqboost._documents import read_document
from pyqboost.boosting.cards.card import Card
from pyqboost.boosting.saved import KIND, SavedClassifier
from pyqboost.boosting.scorecard import Scorecard
from pyqboost.cli.tables import open_table
from pyqboost.cli.tables.base import Table
from pyqboost.cli.tables.cells import Kind


def _positions(table: Table, saved: SavedClassifier) -> list[int]:
    """Where each of the model's columns is in the file."""
    if not table.has_header:
        layouts = [saved.names]
        if saved.layout:
            whole = saved.layout.columns
            layouts += [whole, [name for name in whole if name != saved.layout.target]]
        # An empty last column may be a feature, or just a separator at the end of each line.
        widths = len(table.names), table.width
        fitting = [names for names in layouts if len(names) in widths]
        if len({tuple(map(names.index, saved.names)) for names in fitting}) != 1:
            raise ValueError(
                f"{table.path} has {len(table.names)} columns and no header, but the model was "
                f"trained on {len(saved.names)} features"
            )
        table.names = fitting[0]
    found = {name: table.position(name) for name in saved.names}
    if missing := [name for name, place in found.items() if place is None]:
        raise ValueError(f"{table.path} lacks the columns {', '.join(map(repr, missing[:40]))}")
    return [place for place in found.values() if place is not None]


def _kinds(scorecards: Iterable[Scorecard]) -> dict[int, Kind]:
    """Of the columns that rules read."""
    kinds: dict[int, Any] = {}
    for rule in (rule for scorecard in scorecards for rule in scorecard.rules):
        known = {text for text in rule.categories or () if text is not None}
        earlier = kinds.get(rule.column, ())
        kinds[rule.column] = "numbers" if rule.categories is None else frozenset([*known, *earlier])
    return kinds


class Inputs(NamedTuple):
    saved: SavedClassifier
    card: Card
    X: pd.DataFrame
    others: list[pd.Series]


def read_inputs(options: Namespace, labelled: bool = False) -> Inputs:
    """The other columns are the target if `labelled`, and otherwise the identifiers."""
    saved = read_document(options.model, KIND, SavedClassifier)
    card, layout = saved.card(options.size), saved.layout
    if labelled and options.target is None and layout is None:
        raise ValueError("the model does not know the name of its target: give --target")
    given = [options.target] * (options.target is not None) if labelled else options.id
    table = open_table(options, [*saved.names, *given])
    if saved.feature_names is None:
        # A model trained on an array reads the columns in order.
        named = table.find_all(given)
        positions = [place for place in range(len(table.names)) if place not in named]
    if saved.feature_names is not None or len(positions) != len(saved.names):
        positions = _positions(table, saved)
    if layout and not given:
        given = (
            [layout.target]
            if labelled
            else [n for n in layout.identifiers if table.position(n) is not None]
        )
    kinds = _kinds([card.scorecard, *(own.scorecard for own in saved.sizes if labelled)])
    wanted = [(positions[column], kind) for column, kind in kinds.items()]
    kind: Kind = frozenset(map(str, card.classes)) if labelled else "verbatim"
    others = [(place, kind) for place in table.find_all(given)]
    columns = table.read([*wanted, *others] or [(positions[0], "verbatim")])
    unread = dict.fromkeys(range(len(positions)), np.broadcast_to(np.nan, len(columns[0])))
    X = pd.DataFrame(unread | dict(zip(kinds, columns, strict=False)), copy=False)
    return Inputs(saved, card, X, columns[len(wanted) :][: len(others)])
