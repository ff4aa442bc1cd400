"""The body of a saved classifier."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import msgspec
import numpy as np

from pyqboost._arguments import check_integer
from pyqboost._documents import plain, plain_arguments
from pyqboost._types import Array
from pyqboost.boosting.cards.card import Card
from pyqboost.boosting.columns import default_names
from pyqboost.boosting.scorecard import Scorecard
from pyqboost.boosting.vote import Step

if TYPE_CHECKING:
    from pyqboost.boosting.training import Outcome

KIND = "classifier"

Plain = bool | int | float | str
_LABEL_TYPE = r"^(bool|u?int(8|16|32|64)|float(16|32|64)|str|bytes|object|datetime64\[\w+\])$"


class Labels(msgspec.Struct, forbid_unknown_fields=True):
    """An array of class labels, with its type."""

    dtype: Annotated[str, msgspec.Meta(pattern=_LABEL_TYPE)]
    values: list[Plain]

    def __post_init__(self) -> None:
        try:
            self.array()
        except OverflowError as error:
            raise ValueError(error) from None

    @classmethod
    def of(cls, labels: Array) -> Self:
        kind = labels.dtype.kind
        values = [plain(label) for label in (labels.astype(str) if kind in "SM" else labels)]
        if kind == "m" or not all(isinstance(value, Plain) for value in values):
            raise ValueError("these class labels cannot be written as JSON; use pickle instead")
        return cls({"U": "str", "S": "bytes"}.get(kind, labels.dtype.name), values)

    def array(self) -> Array:
        return np.array(self.values, dtype=self.dtype)


class Parameters(msgspec.Struct, forbid_unknown_fields=True):
    """The estimator's arguments. A dictionary of class weights is kept as labels and weights."""

    max_learners: int | None
    weight_bits: int | None
    window: int
    algorithm: str
    weak_learner: str
    solver: str
    class_weight: str | tuple[Labels, list[float]] | None
    n_jobs: int | None
    random_state: int | None
    verbose: bool | int | None
    pos_label: Plain | None = None
    monotonic_cst: dict[str, int] | list[int] | None = None
    every_size: bool = False

    @classmethod
    def of(cls, given: dict[str, Any], classes: Array) -> Self:
        values = plain_arguments(given)
        if isinstance(weights := values["class_weight"], dict):
            named = classes[[label in weights for label in classes]]
            values["class_weight"] = Labels.of(named), [float(weights[label]) for label in named]
        if isinstance(directions := values["monotonic_cst"], Mapping):
            values["monotonic_cst"] = {str(name): int(own) for name, own in directions.items()}
        elif directions is not None:
            values["monotonic_cst"] = list(map(int, directions))
        return cls(**values)

    def arguments(self) -> dict[str, Any]:
        values = msgspec.structs.asdict(self)
        if isinstance(self.class_weight, tuple):
            labels, weights = self.class_weight
            values["class_weight"] = dict(zip(labels.array().tolist(), weights, strict=False))
        return values


class Layout(msgspec.Struct, forbid_unknown_fields=True):
    """The columns of the file that the command line trained on, to read later files by."""

    columns: list[str]
    target: str
    identifiers: list[str] = msgspec.field(default_factory=list)


class Sized(msgspec.Struct, forbid_unknown_fields=True):
    """The model of one size."""

    scorecard: Scorecard
    feature_importances: list[float]


class SavedClassifier(msgspec.Struct, forbid_unknown_fields=True):
    parameters: Parameters
    classes: Labels
    feature_names: list[str] | None
    scorecard: Scorecard
    feature_importances: list[float]
    history: list[Step]
    layout: Layout | None = None
    positive: Literal[0, 1] = 1
    sizes: list[Sized] = msgspec.field(default_factory=list)

    def __post_init__(self) -> None:
        width, classes = len(self.feature_importances), len(self.classes.values)
        if self.feature_names is not None and len(self.feature_names) != width:
            raise ValueError("the feature names and importances differ in number")
        scorecards = [self.scorecard, *(own.scorecard for own in self.sizes)]
        if any(len(own.feature_importances) != width for own in self.sizes):
            raise ValueError("the sizes differ in their number of features")
        if not width or any(rule.column >= width for own in scorecards for rule in own.rules):
            raise ValueError("a rule reads a column that the model does not have")
        if self.layout and not set(self.names) <= set(self.layout.columns) - {self.layout.target}:
            raise ValueError("the layout does not hold the model's columns")
        outputs = {len(own.scales) for own in scorecards}
        if (
            classes < 2
            or (classes > 2 and not self.positive)
            or outputs != {1 if classes == 2 else classes}
        ):
            raise ValueError("the classes do not match the scorecard's outputs")

    @classmethod
    def of(
        cls,
        parameters: Parameters,
        outcome: "Outcome",
        classes: Array,
        names: list[str] | None,
        positive: int,
    ) -> Self:
        return cls(
            parameters,
            Labels.of(classes),
            names,
            outcome.chosen.scorecard,
            outcome.chosen.importances.tolist(),
            outcome.history,
            positive=1 if positive else 0,
            sizes=[Sized(own.scorecard, own.importances.tolist()) for own in outcome.sizes],
        )

    @property
    def every_size(self) -> list[int]:
        return [len(own.scorecard.rules) for own in self.sizes]

    @property
    def names(self) -> list[str]:
        return self.feature_names or default_names(len(self.feature_importances))

    def card(self, size: int | None = None) -> Card:
        scorecard = self.scorecard
        if size is not None:
            scorecard = self.sizes[place_of_size(self.every_size, size)].scorecard
        target = self.layout.target if self.layout else None
        return Card(scorecard, self.names, self.classes.values, self.positive, target)


def place_of_size(sizes: list[int], size: int) -> int:
    """Which of the rising sizes is the largest within `size`."""
    if not sizes:
        raise ValueError("this model has one size: train it with every_size=True, or --every-size")
    return bisect_right(sizes, check_integer("size", size, min(sizes))) - 1
