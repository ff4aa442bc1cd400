"""A scorecard as an ONNX graph, with an input for each column that its rules read."""

from itertools import count
from typing import Any

import numpy as np

from pyqboost._extras import optional
from pyqboost.boosting.cards.card import Card, Case

onnx = optional("onnx", "onnx", "exporting to ONNX")
_TYPES = onnx.TensorProto


class _Graph:
    def __init__(self, taken: set[str]) -> None:
        self.taken, self._numbers = taken, count()
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def _fresh(self, name: str | None = None) -> str:
        name = name or f"v{next(self._numbers)}"
        while name in self.taken:
            name += "_"
        return name

    def _value(self, given: Any) -> str:
        if isinstance(given, str):
            return given
        self.constants.append(onnx.numpy_helper.from_array(np.asarray(given), self._fresh()))
        return str(self.constants[-1].name)

    def __call__(self, kind: str, *inputs: Any, name: str | None = None, **attributes: Any) -> str:
        """Add a node. An input is the name of a value, or else a constant."""
        names, output = list(map(self._value, inputs)), self._fresh(name)
        self.nodes.append(onnx.helper.make_node(kind, names, [output], **attributes))
        return output


def _holds(node: _Graph, case: Case, column: str) -> str:
    """0 or 1 for each row, as a column of doubles."""
    if case.categories is None:
        low, high = (
            -np.inf if case.low is None else case.low,
            np.inf if case.high is None else case.high,
        )
        flags = node("And", node("Greater", column, low), node("LessOrEqual", column, high))
    else:
        if "" in case.texts and not case.if_missing:
            raise ValueError(f"{column!r} has the category '', which stands for missing in ONNX")
        keys = sorted({*case.texts, *[""] * case.if_missing})
        flags = node(
            "LabelEncoder",
            column,
            domain="ai.onnx.ml",
            keys_strings=keys,
            values_int64s=[1] * len(keys),
            default_int64=0,
        )
    return node("Unsqueeze", node("Cast", flags, to=_TYPES.DOUBLE), [1])


def write(card: Card, name: str = "model") -> bytes:
    # A model with no rules still needs an input, to count the rows.
    cases = card.cases or [Case(0, [0] * len(card.outputs))]
    kinds = {
        card.names[c.column]: _TYPES.DOUBLE if c.categories is None else _TYPES.STRING
        for c in cases
    }
    if "" in kinds:
        raise ValueError("ONNX needs every column to have a name")
    node = _Graph(set(kinds))
    fired = node("Concat", *(_holds(node, case, card.names[case.column]) for case in cases), axis=1)
    totals = node("MatMul", fired, np.array([case.points for case in cases], dtype=np.float64))
    intercepts, scales = np.transpose(card.links)
    if card.binary:
        # The other class scores zero.
        intercepts, scales = (own * (np.arange(2) == card.positive) for own in (intercepts, scales))
    scores = node("Add", node("Mul", totals, scales), intercepts)
    labels = np.array(card.classes, dtype=object if isinstance(card.classes[0], str) else None)
    best = node("ArgMax", scores, axis=1, keepdims=0)
    outputs = [
        (
            node("Gather", labels, best, name="prediction"),
            onnx.helper.np_dtype_to_tensor_dtype(labels.dtype),
            [],
        ),
        (node("Softmax", scores, name="probabilities"), _TYPES.DOUBLE, [len(labels)]),
        (node("Cast", totals, name="points", to=_TYPES.INT64), _TYPES.INT64, [len(card.outputs)]),
    ]
    describe = onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph(
        node.nodes,
        name,
        [describe(column, kind, ["rows"]) for column, kind in kinds.items()],
        [describe(output, kind, ["rows", *shape]) for output, kind, shape in outputs],
        node.constants,
    )
    versions = [onnx.helper.make_opsetid("", 15), onnx.helper.make_opsetid("ai.onnx.ml", 2)]
    model = onnx.helper.make_model(
        graph, opset_imports=versions, ir_version=8, producer_name="pyqboost"
    )
    return bytes(model.SerializeToString())
