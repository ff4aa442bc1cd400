"""One QUBO or Ising problem, held by the C library."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from pyqboost import _core
from pyqboost._types import Floats, Integers, States

Vartype = Literal["BINARY", "SPIN"]


def _is_spin(vartype: Any) -> bool:
    name = getattr(vartype, "name", vartype)
    if name not in ("BINARY", "SPIN"):
        raise ValueError(f"vartype must be 'BINARY' or 'SPIN', not {vartype!r}")
    return name == "SPIN"


def as_states(states: ArrayLike, spin: bool, name: str = "states") -> States:
    """Check the values before narrowing them, which would turn 257 into 1."""
    values = np.array(states, copy=None, ndmin=2)
    if values.dtype == bool and not spin:
        return values.view(np.int8)
    low = -1 if spin else 0
    wrong = (values != low) & (values != 1)
    if wrong.any():
        raise ValueError(f"{name} hold the value {values[wrong][0]}; each must be {low} or 1")
    return values.astype(np.int8, copy=False)


class Problem:
    """The energy ``offset + sum_i linear[i] v[i] + sum_{i<j} coupling[i, j] v[i] v[j]``.

    Variables are numbered from 0, and are 0 or 1 (``"BINARY"``) or -1 or +1 (``"SPIN"``).
    Build one with `from_matrix` or `from_terms`.

    Examples
    --------
    >>> qubo = Problem.from_matrix([[-1, 3], [0, -2]])
    >>> qubo.energies([[0, 1], [1, 1]]).tolist()
    [-2.0, 0.0]
    >>> qubo.convert("SPIN").energies([[-1, 1], [1, 1]]).tolist()
    [-2.0, 0.0]
    """

    __slots__ = ("handle",)

    def __init__(self, handle: _core.Problem) -> None:
        self.handle = handle

    @classmethod
    def from_matrix(cls, matrix: Any, offset: float = 0.0, vartype: Vartype = "BINARY") -> Self:
        """From a square array or SciPy sparse matrix.

        The diagonal is linear, and ``coupling[i, j] = matrix[i, j] + matrix[j, i]``. For binary
        variables the energy is therefore ``x @ matrix @ x + offset``.
        """
        if not hasattr(matrix, "tocoo"):
            dense = np.asarray(matrix, dtype=np.float64)
            return cls(_core.Problem.from_dense(dense, offset, _is_spin(vartype)))
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"the matrix has the wrong shape, {matrix.shape}")
        terms = matrix.tocoo()
        return cls.from_terms(
            np.zeros(matrix.shape[0]), terms.row, terms.col, terms.data, offset, vartype
        )

    @classmethod
    def from_terms(
        cls,
        linear: ArrayLike,
        rows: ArrayLike,
        columns: ArrayLike,
        values: ArrayLike,
        offset: float = 0.0,
        vartype: Vartype = "BINARY",
    ) -> Self:
        """From couplings in any order. Repeated pairs add up, and a term (i, i) is linear."""
        indices = [np.asarray(given) for given in (rows, columns)]
        narrowed = [given.astype(np.int32, copy=False) for given in indices]
        if any(a is not b and (a != b).any() for a, b in zip(indices, narrowed, strict=True)):
            raise ValueError("rows and columns must be variable numbers")
        spin = _is_spin(vartype)
        return cls(_core.Problem.from_terms(linear, narrowed[0], narrowed[1], values, offset, spin))

    @property
    def num_variables(self) -> int:
        return self.handle.num_variables

    @property
    def offset(self) -> float:
        return self.handle.offset

    @property
    def vartype(self) -> Vartype:
        return "SPIN" if self.handle.spin else "BINARY"

    def terms(self) -> tuple[Floats, Integers, Integers, Floats]:
        """Linear biases, then the rows, columns and values of the couplings, with row < column."""
        return self.handle.terms()

    def convert(self, vartype: Vartype) -> Self:
        """The same energies over the other kind of variable, through s = 2x - 1."""
        return type(self)(self.handle.convert(_is_spin(vartype)))

    def energies(self, states: ArrayLike) -> Floats:
        """The energy of each row of `states`, in double precision."""
        return self.handle.energies(as_states(states, self.handle.spin))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_terms, (*self.terms(), self.offset, self.vartype)

    def __repr__(self) -> str:
        return f"<Problem of {self.num_variables} {self.vartype.lower()} variables>"
