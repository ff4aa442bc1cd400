"""The binary sparse coder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import msgspec
import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from pyqboost import _core
from pyqboost._arguments import check_integer, check_real, generator_of, thread_count
from pyqboost._documents import plain_arguments, write_document
from pyqboost._files import PathLike
from pyqboost._progress import Progress
from pyqboost._types import Floats
from pyqboost.coding.base import Coder
from pyqboost.coding.encoding import Encode, encoder, is_kernel
from pyqboost.coding.learning import Fitting, imprint
from pyqboost.coding.saved import Parameters, SavedCoder
from pyqboost.coding.tuning import default_share, sample_rows, warn_if_missed
from pyqboost.samplers.batch import batch_solver, session_of

_DEFAULT_ATOMS = 64
_ROWS_FOR_A_SOLVER = 256


class BinarySparseCoder(Coder):
    """Codes each signal as a plain sum of a few atoms, by solving a QUBO.

    The code a of a signal x minimises ``|x - a @ components_| ** 2 / 2 + penalty * sum(a)`` over
    bits, as in Nguyen and Kenyon (2018).

    Parameters
    ----------
    n_components : int, optional
        The number of atoms: 64, unless the dictionary is given.
    dictionary : {"learned", "imprinted"} or array of shape (n_components, n_features)
        Fitted to the data (the default); rows of the data at one common norm; or used as given.
    penalty : float, optional
        The price of an active atom, in squared units of the data.
    sparsity : float, optional
        Instead of a penalty, the share of the atoms that are active on average. With neither, it
        is an eighth, but from one to eight atoms.
    solver : str or dimod sampler, default="tabu"
        What `transform` uses. "tabu" is a kernel for this problem, which `fit` always uses. For the
        others, see `pyqboost.samplers.solve_batch` and `pyqboost.hardware`.
    effort : float, default=1
        Multiplies the length of the kernel's search.
    n_jobs : int, optional
        Threads, as in scikit-learn. It never changes a code.
    random_state : int or RandomState, optional
    verbose : bool, optional
        Whether to show a progress bar. By default one appears on a terminal, once a job is slow.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    penalty_ : float
    sparsity_ : float
        The share of active atoms on a sample of the training rows.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> coder = BinarySparseCoder(dictionary=[[3, 3], [1, 0], [0, 2]], penalty=0.1)
    >>> coder.fit_transform([[1, 2]]).tolist()
    [[0.0, 1.0, 1.0]]
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        dictionary: Any = "learned",
        penalty: float | None = None,
        sparsity: float | None = None,
        solver: Any = "tabu",
        effort: float = 1.0,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool | int | None = None,
    ) -> None:
        self.n_components = n_components
        self.dictionary = dictionary
        self.penalty = penalty
        self.sparsity = sparsity
        self.solver = solver
        self.effort = effort
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _first_atoms(self, X: Any, random: np.random.Generator) -> Floats:
        count = self.n_components
        if count is not None:
            count = check_integer("n_components", count, 1, _core.MAX_ATOMS)
        if isinstance(self.dictionary, str):
            if self.dictionary not in ("learned", "imprinted"):
                raise ValueError(
                    "dictionary must be 'learned', 'imprinted' or an array, not "
                    f"{self.dictionary!r}"
                )
            return imprint(X, count or _DEFAULT_ATOMS, random)
        atoms = self._given_atoms(X.shape[1])
        if count not in (None, len(atoms)):
            raise ValueError(f"n_components is {count}, but the dictionary has {len(atoms)} atoms")
        return atoms

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the atoms and the penalty on signals, one a row. A failed fit changes nothing."""
        self._check_aims()
        if not 0 < check_real("effort", self.effort) <= 1000:
            raise ValueError(f"effort must be above 0 and at most 1000, not {self.effort}")
        batch_solver(self.solver)
        signals, random = self._training_signals(X), generator_of(self.random_state)
        atoms = self._first_atoms(signals, random)
        target, seed = self.sparsity or default_share(len(atoms)), int(random.integers(2**63))
        threads = thread_count(self.n_jobs)
        fitting = Fitting(sample_rows(signals, random), target, self.effort, seed, threads)

        penalty, given = self.penalty, not isinstance(self.dictionary, str)
        if not given:
            atoms = fitting.scaled(atoms)
        if not given and self.dictionary == "learned":
            with Progress(self.verbose, "Learning atoms", None, " steps") as bar:
                atoms = fitting.learned(signals, atoms, penalty, random, bar)
            if penalty is None and not (penalty := fitting.penalty(atoms)):
                atoms = fitting.scaled(atoms, 1.0)
        if penalty is None:
            penalty = fitting.penalty(atoms) if given else 0.0
        share = fitting.share(atoms, penalty)
        remedy = "even with no penalty, more would not fit better" + "; try smaller atoms" * given
        warn_if_missed(share, self.sparsity, remedy)

        validate_data(self, X, skip_check_array=True)
        self.components_, self.penalty_, self.sparsity_ = atoms, float(penalty), share
        self.n_features_in_, self._seed = atoms.shape[1], seed
        return self

    def _rows_a_chunk(self) -> int:
        return super()._rows_a_chunk() if is_kernel(self.solver) else _ROWS_FOR_A_SOLVER

    @contextmanager
    def _encoding(self) -> Iterator[Encode]:
        with session_of(self.solver):
            yield encoder(
                self.components_, self.penalty_, self.solver, self.effort, self._seed, self.n_jobs
            )

    def _saved(self) -> SavedCoder:
        check_is_fitted(self)
        arguments = plain_arguments(self.get_params(deep=False))
        if not isinstance(self.dictionary, str):
            arguments["dictionary"] = "given"
        names = getattr(self, "feature_names_in_", None)
        return SavedCoder(
            Parameters(**arguments),
            None if names is None else names.tolist(),
            self.penalty_,
            self.sparsity_,
            self._seed,
            self.components_.tolist(),
        )

    def save(self, path: PathLike) -> None:
        """Write the coder as JSON, which `pyqboost.load` opens. The write is atomic."""
        write_document(path, "coder", self._saved())

    @classmethod
    def _restore(cls, saved: SavedCoder) -> Self:
        coder = cls(**msgspec.structs.asdict(saved.parameters))
        coder.components_ = np.array(saved.atoms)
        if saved.parameters.dictionary == "given":
            coder.dictionary = coder.components_.copy()
        if saved.feature_names is not None:
            coder.feature_names_in_ = np.array(saved.feature_names, dtype=object)
        coder.penalty_, coder.sparsity_, coder._seed = saved.penalty, saved.sparsity, saved.seed
        coder.n_features_in_ = coder.components_.shape[1]
        return coder
