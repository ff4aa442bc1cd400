"""Many QUBOs of one size, as arrays."""

import numpy as np
from numpy.typing import ArrayLike

from pyqboost._types import Floats, States
from pyqboost.problems.problem import Problem, as_states


class QuboBatch:
    """Problem k is to minimise ``x @ matrices[k] @ x + linear[k] @ x`` over bits x.

    Parameters
    ----------
    matrices : array of shape (count, n, n), or (n, n) if all the problems share it
    linear : array of shape (count, n), optional
    initial_states : array of shape (count, n), optional
        A good state for each problem. A solver may start from it, or ignore it.

    Examples
    --------
    >>> batch = QuboBatch([[0, 3], [0, 0]], linear=[[-1, -2], [-2, -1]])
    >>> batch.energies([[0, 1], [0, 1]]).tolist()
    [-2.0, -1.0]
    """

    def __init__(
        self,
        matrices: ArrayLike,
        linear: ArrayLike | None = None,
        initial_states: ArrayLike | None = None,
    ) -> None:
        self.matrices: Floats = np.asarray(matrices, dtype=np.float64)
        self.linear = None if linear is None else np.asarray(linear, dtype=np.float64)
        shape = self.matrices.shape
        if len(shape) not in (2, 3) or shape[-1] != shape[-2]:
            raise ValueError(f"matrices must have shape (count, n, n) or (n, n), not {shape}")
        if len(shape) == 2 and self.linear is None:
            self.matrices = self.matrices[None]
        self.initial_states: States | None = None
        if initial_states is not None:
            self.initial_states = as_states(initial_states, False, "initial_states")
        for name, array in (("linear", self.linear), ("initial_states", self.initial_states)):
            if array is not None and (array.ndim != 2 or array.shape != self.shape):
                raise ValueError(f"{name} must have a row for each problem and {shape[-1]} columns")

    @property
    def shape(self) -> tuple[int, int]:
        """The number of problems, and of variables in each."""
        each = self.linear if self.linear is not None and self.matrices.ndim == 2 else self.matrices
        return len(each), self.matrices.shape[-1]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int) -> Problem:
        matrix = self.matrices if self.matrices.ndim == 2 else self.matrices[index]
        if self.linear is not None:
            matrix = matrix + np.diag(self.linear[index])
        return Problem.from_matrix(matrix)

    def energies(self, states: ArrayLike) -> Floats:
        """The energy of each problem at its own row of `states`."""
        bits = as_states(states, False).astype(np.float64)
        fields = (bits[:, None, :] @ self.matrices)[:, 0]
        return np.vecdot(fields if self.linear is None else fields + self.linear, bits)
