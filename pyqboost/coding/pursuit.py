"""Matching pursuit, the baseline of Nguyen and Kenyon."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import validate_data

from pyqboost._types import Floats
from pyqboost.coding.base import Coder
from pyqboost.coding.encoding import Encode
from pyqboost.coding.tuning import default_share, penalty_for, sample_rows, warn_if_missed

_STEPS_AN_ATOM = 4


def _pursue(atoms: Floats, penalty: float, signals: Floats) -> Floats:
    norms = np.linalg.norm(atoms, axis=1)
    norms[norms == 0] = 1
    units = atoms / norms[:, None]
    gram, products = units @ units.T, signals @ units.T
    codes, rows = np.zeros_like(products), np.arange(len(signals))
    # What is left of an exact fit is rounding error, and earns no atom.
    least = np.maximum(np.sqrt(2 * penalty), 1e-6 * np.abs(products).max(axis=1))
    for _ in range(_STEPS_AN_ATOM * len(atoms)):
        best = np.abs(products).argmax(axis=1)
        steps = products[np.arange(len(rows)), best]
        going = np.abs(steps) > least[rows]
        if not going.any():
            break
        rows, best, steps = rows[going], best[going], steps[going]
        codes[rows, best] += steps
        products = products[going] - steps[:, None] * gram[best]
    return codes / norms


class MatchingPursuit(Coder):
    """Real-valued sparse codes, to compare with binary ones at equal sparsity.

    Each step takes the atom that best matches what is left of the signal (Mallat and Zhang, 1993).

    Parameters
    ----------
    dictionary : array of shape (n_components, n_features)
    penalty : float, optional
        The least that a step must lower half the squared error by.
    sparsity : float, optional
        Instead of a penalty, the average share of active atoms, as in `BinarySparseCoder`.
    verbose : bool, optional

    Attributes
    ----------
    components_, penalty_, sparsity_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> MatchingPursuit([[2, 0], [0, 1]], penalty=0.1).fit_transform([[3, 0.2]]).tolist()
    [[1.5, 0.0]]
    """

    def __init__(
        self,
        dictionary: Any,
        *,
        penalty: float | None = None,
        sparsity: float | None = None,
        verbose: bool | int | None = None,
    ) -> None:
        self.dictionary = dictionary
        self.penalty = penalty
        self.sparsity = sparsity
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the penalty on a sample of the signals."""
        self._check_aims()
        signals = self._training_signals(X)
        atoms, sample = (
            self._given_atoms(signals.shape[1]),
            sample_rows(signals, np.random.default_rng(0)),
        )

        def share(penalty: float) -> float:
            return float(np.mean(_pursue(atoms, penalty, sample) != 0))

        penalty = self.penalty
        if penalty is None:
            penalty = penalty_for(share, self.sparsity or default_share(len(atoms)), sample)
        reached = share(penalty)
        warn_if_missed(reached, self.sparsity, "fewer already fit the signals")
        validate_data(self, X, skip_check_array=True)
        self.components_, self.penalty_, self.sparsity_ = atoms, float(penalty), reached
        self.n_features_in_ = atoms.shape[1]
        return self

    def _encoding(self) -> AbstractContextManager[Encode]:
        return nullcontext(partial(_pursue, self.components_, self.penalty_))
