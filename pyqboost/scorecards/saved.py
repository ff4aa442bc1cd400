"""A fitted classifier or regressor, in the form that its file has."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np

from pyqboost._arguments import check_integer
from pyqboost._documents import plain, plain_arguments
from pyqboost._types import Array
from pyqboost.scorecards.card import Card
from pyqboost.scorecards.scorecard import Scorecard
from pyqboost.tables.schema import Schema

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
    """An estimator's arguments. A dictionary of class weights is kept as labels and weights."""

    max_learners: int | None
    max_conditions: int
    weight_bits: int | None
    window: int
    solver: str
    n_jobs: int | None
    random_state: int | None
    verbose: bool | int | None
    monotonic_cst: dict[str, int] | list[int] | None = None
    every_size: bool = False
    loss: str = "log_loss"
    algorithm: str = "newton"
    weak_learner: str = "stump"
    class_weight: str | tuple[Labels, list[float]] | None = None
    pos_label: Plain | None = None

    @classmethod
    def of(cls, given: dict[str, Any], classes: Array | None) -> Self:
        values = plain_arguments(given)
        if classes is not None and isinstance(weights := values["class_weight"], dict):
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


class Step(msgspec.Struct, forbid_unknown_fields=True):
    """One entry of the training history. Losses are means over the rows."""

    n_learners: int
    training_loss: float
    validation_loss: float | None = None


class Sized(msgspec.Struct, forbid_unknown_fields=True):
    """The model of one size."""

    scorecard: Scorecard
    feature_importances: list[float]


def _check_rules(scorecard: Scorecard, schema: Schema) -> None:
    width = len(schema.columns)
    columns = [own.column for own in scorecard.conditions]
    if max(columns + [own.column for own in scorecard.weak_learners], default=0) >= width:
        raise ValueError("a rule reads a column that the model does not have")
    for condition in scorecard.conditions:
        column = schema.columns[condition.column]
        if (column.type == "category") != (condition.categories is not None):
            raise ValueError(f"a condition does not suit the type of {column.name!r}")
        if not set(condition.categories or ()) <= set(column.categories):
            raise ValueError(f"a condition names a category that {column.name!r} does not have")


class SavedModel(msgspec.Struct, forbid_unknown_fields=True):
    """A regressor has no classes."""

    parameters: Parameters
    classes: Labels | None
    schema: Schema
    scorecard: Scorecard
    feature_importances: list[float]
    history: list[Step]
    positive: Literal[0, 1] = 1
    sizes: list[Sized] = msgspec.field(default_factory=list)

    def __post_init__(self) -> None:
        classes = len(self.classes.values) if self.classes else 0
        outputs = classes if classes > 2 else 1
        models: list[SavedModel | Sized] = [self, *self.sizes]
        for own in models:
            if not 0 < len(own.feature_importances) == len(self.schema.columns):
                raise ValueError("the columns and their importances differ in number")
            _check_rules(own.scorecard, self.schema)
            if (own.scorecard.link == "logit") != (classes > 1) or (classes < 2 and self.classes):
                raise ValueError("the classes do not match the scorecard's link")
            if len(own.scorecard.scales) != outputs or (classes != 2 and not self.positive):
                raise ValueError("the classes do not match the scorecard's outputs")

    @property
    def kind(self) -> str:
        return "classifier" if self.classes else "regressor"

    @property
    def every_size(self) -> list[int]:
        return [own.scorecard.size for own in self.sizes]

    def card(self, size: int | None = None) -> Card:
        scorecard = self.scorecard
        if size is not None:
            scorecard = self.sizes[index_of_size(self.every_size, size)].scorecard
        return Card(
            self.schema, scorecard, self.classes.values if self.classes else (), self.positive
        )


def index_of_size(sizes: list[int], size: int) -> int:
    """Which of the rising sizes is the largest within `size`."""
    if not sizes:
        raise ValueError("this model has one size: train it with every_size=True, or --every-size")
    return bisect_right(sizes, check_integer("size", size, min(sizes))) - 1
