"""A scorecard as an ONNX graph, with an input for each column that its rules read."""

import re
from collections import defaultdict
from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np

from pyqboost._extras import optional
from pyqboost.scorecards.card import Card
from pyqboost.scorecards.exports.keys import key_test
from pyqboost.scorecards.predictor import bounds
from pyqboost.scorecards.scorecard import Condition, Rule
from pyqboost.tables.schema import Column
from pyqboost.tables.spellings import DECIMAL_CODE, SPACES, UNSIGNED_CODE, letter_variants

onnx = optional("onnx", "onnx", "exporting to ONNX")
_TYPES = onnx.TensorProto
# RE2 limits the size of a pattern.
_KEYS_A_PATTERN = 200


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


def _escaped(text: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else f"\\x{{{ord(c):x}}}" for c in text)


def _patterns(keys: list[str], column: Column) -> list[str]:
    """ONNX cannot rewrite text, so each key becomes a pattern of all its spellings."""
    space = f"[{_escaped(SPACES)}]"
    forms = defaultdict(list)
    for form, key in letter_variants(column.categories).items():
        forms[key].append(form)

    def letter(c: str) -> str:
        others = dict.fromkeys([c, c.upper() if c.isascii() else c, *forms[c]])
        return f"{space}+" if c == " " else f"(?:{'|'.join(map(_escaped, others))})"

    def spellings(key: str) -> str:
        if column.exact:
            return _escaped(key)
        end = r"(?:\.0*|\.*)" if re.fullmatch("[-0-9]*", key) else r"\.*"
        end = r"(?:0*|\.*)" if DECIMAL_CODE.fullmatch(key) else end
        return "0*" * bool(UNSIGNED_CODE.fullmatch(key)) + "".join(map(letter, key)) + end

    runs = (keys[k : k + _KEYS_A_PATTERN] for k in range(0, len(keys), _KEYS_A_PATTERN))
    return [f"{space}*(?:{'|'.join(map(spellings, run))}){space}*" for run in runs]


def _holds(node: _Graph, condition: Condition, column: Column) -> str:
    value = column.name
    if condition.categories is None:
        low, high = bounds(condition)
        flags = node("And", node("Greater", value, low), node("LessOrEqual", value, high))
        return node("Or", flags, node("IsNaN", value)) if condition.missing else flags
    keys, negated = key_test(condition, column)
    patterns = _patterns(keys, column) or [r"[^\s\S]"]
    matches = [node("RegexFullMatch", value, pattern=pattern) for pattern in patterns]
    flags = reduce(partial(node, "Or"), matches)
    return node("Not", flags) if negated else flags


def _outputs(node: _Graph, card: Card, totals: str) -> list[tuple[str, int, list[int]]]:
    """The name, the type and the shape after the rows, of all but the points."""
    intercepts, scales = np.transpose(card.intercepts_and_scales)
    if card.binary:
        # The other class scores zero.
        intercepts, scales = (own * (np.arange(2) == card.positive) for own in (intercepts, scales))
    scores = node("Add", node("Mul", totals, scales), intercepts)
    if not card.classes:
        inverse = "Exp" if card.scorecard.link == "log" else "Identity"
        return [(node(inverse, node("Squeeze", scores, [1]), name="prediction"), _TYPES.DOUBLE, [])]
    labels = np.array(card.classes, dtype=object if isinstance(card.classes[0], str) else None)
    best = node("Gather", labels, node("ArgMax", scores, axis=1, keepdims=0), name="prediction")
    return [
        (best, onnx.helper.np_dtype_to_tensor_dtype(labels.dtype), []),
        (node("Softmax", scores, name="probabilities"), _TYPES.DOUBLE, [len(labels)]),
    ]


def write(card: Card, name: str = "model") -> bytes:
    columns = card.schema.columns
    # A model with no rules still needs an input, to count the rows.
    idle = Condition(0, categories=() if columns[0].type == "category" else None)
    rules = card.rules or [Rule((idle,), (0,) * len(card.outputs))]
    conditions = dict.fromkeys(own for rule in rules for own in rule.conditions)
    kinds = {
        columns[own.column].name: _TYPES.DOUBLE if own.categories is None else _TYPES.STRING
        for own in conditions
    }
    if "" in kinds:
        raise ValueError("ONNX needs every column to have a name")
    node = _Graph(set(kinds))
    tests = {own: _holds(node, own, columns[own.column]) for own in conditions}
    holding = [reduce(partial(node, "And"), map(tests.__getitem__, r.conditions)) for r in rules]
    flags = node("Concat", *(node("Unsqueeze", own, [0]) for own in holding), axis=0)
    points = np.array([rule.points for rule in rules], dtype=np.float64)
    totals = node("Gemm", node("Cast", flags, to=_TYPES.DOUBLE), points, transA=1)
    outputs = [
        *_outputs(node, card, totals),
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
    versions = [onnx.helper.make_opsetid("", 20 if _TYPES.STRING in kinds.values() else 15)]
    model = onnx.helper.make_model(
        graph, opset_imports=versions, ir_version=9, producer_name="pyqboost"
    )
    return bytes(model.SerializeToString())
