"""What the coders share as scikit-learn transformers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from pyqboost._arguments import check_real
from pyqboost._progress import Progress
from pyqboost._types import Floats
from pyqboost.coding.encoding import Encode
from pyqboost.samplers.batch import SolverError

# Signals and codes are held this many values at a time.
CHUNK_VALUES = 2**20
# Squares, and sums of them, must stay within double precision.
_LARGEST, _SMALLEST = 1e140, 1e-140


def dense(X: Any) -> Floats:
    values = X.toarray() if sparse.issparse(X) else X
    return values if values.dtype.char in "fd" else values.astype(np.float64)


def check_size(values: Any, name: str) -> None:
    largest = max(float(values.max()), -float(values.min()))
    if largest > _LARGEST or 0 < largest < _SMALLEST:
        raise ValueError(
            f"the largest value of {name} is {largest:g}, which cannot be squared: rescale it"
        )


class Coder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """Writes each signal as ``code @ components_``."""

    components_: Floats
    dictionary: Any
    penalty: float | None
    sparsity: float | None
    verbose: bool | int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    @abstractmethod
    def _encoding(self) -> AbstractContextManager[Encode]:
        """The fitted coder as a function, for a run of chunks."""

    def _rows_a_chunk(self) -> int:
        return max(64, CHUNK_VALUES // max(self.components_.shape))

    def _check_aims(self) -> None:
        if self.penalty is not None and self.sparsity is not None:
            raise ValueError("give penalty or sparsity, not both: each decides the other")
        if self.penalty is not None and np.isinf(check_real("penalty", self.penalty)):
            raise ValueError("penalty must be finite")
        if self.sparsity is not None and not 0 < check_real("sparsity", self.sparsity) < 1:
            raise ValueError(
                f"sparsity is the share of active atoms, between 0 and 1, not {self.sparsity}"
            )

    def _training_signals(self, X: Any) -> Any:
        signals = check_array(X, accept_sparse="csr", input_name="X", estimator=self)
        check_size(signals, "X")
        return signals

    def _given_atoms(self, width: int) -> Floats:
        atoms = check_array(self.dictionary, dtype=np.float64, copy=True, input_name="dictionary")
        if atoms.shape[1] != width:
            raise ValueError(
                f"X has {width} features, but the dictionary's atoms, one a row, have "
                f"{atoms.shape[1]}"
            )
        check_size(atoms, "the dictionary")
        return atoms

    def _chunks(self, count: int) -> Iterator[slice]:
        step = self._rows_a_chunk()
        with Progress(self.verbose, "Coding", count, " signals") as bar:
            for first in range(0, count, step):
                yield slice(first, first + step)
                bar.update(min(step, count - first))

    def transform(self, X: Any) -> Floats:
        """The code of each row: float32 if X is, and otherwise float64."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        kind = np.float32 if X.dtype == np.float32 else np.float64
        codes: Floats = np.empty((X.shape[0], len(self.components_)), dtype=kind)
        with self._encoding() as encode:
            for rows in self._chunks(len(codes)):
                try:
                    codes[rows] = encode(dense(X[rows]))
                except SolverError as error:
                    error.codes = codes[: rows.start]
                    raise
        return codes

    def inverse_transform(self, X: Any) -> Floats:
        """The signal that each code stands for, ``X @ components_``."""
        check_is_fitted(self)
        codes = check_array(X, accept_sparse=True, dtype=[np.float64, np.float32], input_name="X")
        if codes.shape[1] != len(self.components_):
            raise ValueError(
                f"the codes have {codes.shape[1]} columns, but there are "
                f"{len(self.components_)} atoms"
            )
        return codes @ self.components_.astype(codes.dtype, copy=False)
