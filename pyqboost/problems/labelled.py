"""Between dimod's labelled models and numbered problems."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import dimod

from pyqboost import _core
from pyqboost.problems.problem import Problem

Labels = Sequence[Hashable]


def _sorted_labels(variables: Any) -> Labels:
    """An order that does not depend on how the model was built."""
    if getattr(variables, "is_range", False):
        return variables
    try:
        return sorted(variables, key=repr if any(type(v) is frozenset for v in variables) else None)
    except TypeError:
        return sorted(variables, key=repr)


def numbered(model: Any) -> tuple[Problem, Labels]:
    """The problem that a binary quadratic model stands for, and its variables' labels."""
    if isinstance(model, Problem):
        return model, range(model.num_variables)
    if not isinstance(model, dimod.BinaryQuadraticModel):
        raise TypeError(f"expected a dimod.BinaryQuadraticModel, not {type(model).__name__}")
    labels = _sorted_labels(model.variables)
    order = None if labels is model.variables else labels
    linear, (rows, columns, values), offset = model.to_numpy_vectors(order, sort_labels=False)
    spin = model.vartype is dimod.SPIN
    try:
        return Problem(
            _core.Problem.from_terms(linear, rows, columns, values, offset, spin)
        ), labels
    except ValueError as error:
        numbers = r"(?<=variable )\d+|(?<=\()\d+(?=,)|(?<=, )\d+(?=\))"
        named = re.sub(numbers, lambda number: repr(labels[int(number[0])]), str(error))
        raise ValueError(named) from None


def as_bqm(problem: Problem) -> dimod.BinaryQuadraticModel:
    linear, *couplings = problem.terms()
    return dimod.BQM.from_numpy_vectors(linear, couplings, problem.offset, problem.vartype)
