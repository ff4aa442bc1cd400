"""Checks the classifier's arguments, as the estimator or the command line holds them."""

from dataclasses import replace
from typing import Any

from pyqboost._types import Array
from pyqboost.boosting.dictionaries.monotone import read_directions
from pyqboost.boosting.targets import positive_place
from pyqboost.boosting.training import WEAK_LEARNERS, Training


def training_for(given: Any) -> Training:
    if given.algorithm not in ("newton", "paper"):
        raise ValueError(f"algorithm must be 'newton' or 'paper', not {given.algorithm!r}")
    learner = given.weak_learner
    if learner not in WEAK_LEARNERS and (isinstance(learner, type) or not hasattr(learner, "fit")):
        raise ValueError(
            f"weak_learner must be one of {WEAK_LEARNERS} or an estimator, not {learner!r}"
        )
    return replace(Training.of(given, learner), every_size=bool(given.every_size))


def constrained(training: Training, given: Any, classes: Array, names: list[str]) -> Training:
    """Add the constraints, which are on the risk of the positive class."""
    sign = 2 * positive_place(classes, given.pos_label) - 1
    if given.monotonic_cst is None:
        return training
    if len(classes) > 2 or given.weak_learner != "stump":
        raise ValueError("monotone constraints need two classes, and stumps as weak learners")
    return replace(training, directions=sign * read_directions(given.monotonic_cst, names))
