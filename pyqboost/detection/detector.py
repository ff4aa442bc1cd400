"""The cascade detector."""

import hashlib
import os
from collections.abc import Iterable
from typing import Any, Self

import msgspec
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pyqboost._arguments import check_integer, check_real, thread_count
from pyqboost._documents import plain_arguments, read_document, write_document
from pyqboost._files import PathLike
from pyqboost._progress import Progress
from pyqboost._types import Floats
from pyqboost.boosting.settings import MAX_LEARNERS, Settings
from pyqboost.detection.cascade import MAX_STAGES, Cascade, Window
from pyqboost.detection.examples import Examples
from pyqboost.detection.images import as_grey, resized
from pyqboost.detection.saved import KIND, Parameters, SavedDetector
from pyqboost.detection.shapes import FAMILIES, Shapes
from pyqboost.detection.stages import Stages
from pyqboost.samplers.batch import SolverError, session_of

_FEWEST_POSITIVES = 5
_USUAL_AREAS = 16 * 16, 80 * 80
_TILES = 256
_SIDES = 8, 256


def _greys(images: Iterable[Any], name: str, fewest: int) -> list[Floats]:
    if isinstance(images, str | os.PathLike):
        raise TypeError(f"{name} must be a list of images, not one path")
    greys = []
    for number, image in enumerate(images):
        try:
            greys.append(as_grey(image))
        except ValueError as error:
            raise ValueError(f"{name}[{number}]: {error}") from None
    if len(greys) < fewest:
        raise ValueError(f"there are {len(greys)} {name}, and training needs at least {fewest}")
    return greys


class CascadeDetector(BaseEstimator):
    """Finds objects of one kind in images, with stages of rectangles that QBoost selects.

    Parameters
    ----------
    window_shape : (int, int), optional
        The height and width that positives are resized to, and that scales refer to. The default
        is their median size, shrunk if need be to 6,400 pixels.
    max_learners : int, default=100
        Over all the stages.
    max_stages : int, default=24
    detection_rate : float, default=0.99
        The share of held-out positive windows that each stage must pass. An object shows in
        several windows, so far fewer objects are lost.
    mirror : bool, default=True
        Whether an object's mirror image is one too.
    algorithm : {"newton", "paper", "greedy"}, default="newton"
        As in `QBoostClassifier`, or the paper's baseline, confidence-rated boosting.
    weight_bits, window, solver, n_jobs, random_state, verbose
        As in `QBoostClassifier`. `window` is the size of a QUBO.
    checkpoint : str or path, optional
        Holds the detector after each stage. A fit on the same images resumes from it.

    Attributes
    ----------
    n_learners_ : int
    window_shape_ : (int, int)
    cascade_ : Cascade
    history_ : list of dict
        Each stage's `n_learners`, `detection_rate` and `false_positive_rate`.
    dictionary_size_ : int

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> scenery = list(random.normal(100, 20, (30, 60, 60)))
    >>> square = 80 * np.pad(np.ones((12, 12)), 6)
    >>> squares = [image[:24, :24] + square for image in scenery]
    >>> detector = CascadeDetector(max_stages=3, random_state=0).fit(squares, scenery)
    >>> scenery[0][10:34, 30:54] += square
    >>> best = detector.detect(scenery[0], min_scale=1, max_scale=1)[0]
    >>> np.allclose(best[:4], [10, 30, 24, 24], atol=2)
    True
    """

    def __init__(
        self,
        *,
        window_shape: Any = None,
        max_learners: int = 100,
        max_stages: int = MAX_STAGES,
        detection_rate: float = 0.99,
        mirror: bool = True,
        algorithm: str = "newton",
        weight_bits: int | None = None,
        window: int = 52,
        solver: Any = "tabu",
        checkpoint: PathLike | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool | int | None = None,
    ) -> None:
        self.window_shape = window_shape
        self.max_learners = max_learners
        self.max_stages = max_stages
        self.detection_rate = detection_rate
        self.mirror = mirror
        self.algorithm = algorithm
        self.weight_bits = weight_bits
        self.window = window
        self.solver = solver
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _window(self, positives: list[Floats]) -> Window:
        if self.window_shape is None:
            shape = np.median([image.shape for image in positives], axis=0)
            shape *= np.sqrt(np.clip(shape.prod(), *_USUAL_AREAS) / shape.prod())
            shape = shape.clip(*_SIDES)
        elif np.shape(self.window_shape) == (2,):
            shape = np.array(
                [check_integer("window_shape", side, *_SIDES) for side in self.window_shape]
            )
        else:
            raise ValueError(
                f"window_shape must be a height and a width, not {self.window_shape!r}"
            )
        tile = int(np.clip(round(np.sqrt(shape.prod() / _TILES)), 2, 8))
        return Window(round(shape[0] / tile), round(shape[1] / tile), tile)

    def _examples(self, positives: Iterable[Any], negatives: Iterable[Any]) -> Examples:
        objects = _greys(positives, "positives", _FEWEST_POSITIVES)
        window = self._window(objects)
        scenery = [
            resized(
                image, (max(image.shape[0], window.shape[0]), max(image.shape[1], window.shape[1]))
            )
            for image in _greys(negatives, "negatives", 1)
        ]
        return Examples(
            window, [resized(image, window.shape) for image in objects], scenery, bool(self.mirror)
        )

    def _parameters(self) -> Parameters:
        arguments = plain_arguments(self.get_params(deep=False))
        del arguments["checkpoint"]
        if self.window_shape is not None:
            arguments["window_shape"] = tuple(map(int, self.window_shape))
        return Parameters(**arguments)

    def _start(self, examples: Examples, seed: int) -> SavedDetector:
        """No stages, or those of the checkpoint."""
        parameters = self._parameters()
        shaping = msgspec.structs.replace(parameters, n_jobs=None, verbose=None)
        digest = hashlib.sha256(repr((shaping, len(examples.positives))).encode())
        for image in [*examples.positives, *examples.negatives]:
            digest.update(image.data)
        start = SavedDetector(parameters, seed, digest.hexdigest(), Cascade(examples.window, []))
        if self.checkpoint is None:
            return start
        if not os.path.exists(self.checkpoint):
            write_document(self.checkpoint, KIND, start)
        saved = read_document(self.checkpoint, KIND, SavedDetector)
        if saved.fingerprint != start.fingerprint:
            raise ValueError(
                f"the checkpoint {self.checkpoint} is from other images or settings: delete it, "
                "or name another"
            )
        return saved

    def fit(self, positives: Iterable[Any], negatives: Iterable[Any]) -> Self:
        """Train until the budget or the negatives run out. A failed fit changes nothing.

        Parameters
        ----------
        positives : list of images
            Each shows one object, framed as a detection should frame it. An image is a path, a
            Pillow image, or an array with any channels last.
        negatives : list of images
            Of any size, with no object in them.

        Raises
        ------
        SolverError
            If the solver fails. The error's `model` has the stages so far, if there are any.
        """
        if self.algorithm not in ("newton", "paper", "greedy"):
            raise ValueError(f"algorithm must be newton, paper or greedy, not {self.algorithm!r}")
        if not 0.5 <= check_real("detection_rate", self.detection_rate) <= 1:
            raise ValueError(f"detection_rate must be from 0.5 to 1, not {self.detection_rate}")
        most = check_integer("max_stages", self.max_stages, 1, MAX_STAGES)
        budget = check_integer("max_learners", self.max_learners, 1, MAX_LEARNERS)
        settings = Settings.of(self.get_params(deep=False))
        examples = self._examples(positives, negatives)
        saved = self._start(examples, int(settings.random.integers(2**63)))
        stages = Stages(examples, settings, most, budget, self.detection_rate, saved.seed)
        with session_of(self.solver), Progress(self.verbose, "Cascade", budget, " learners") as bar:
            try:
                for cascade in stages.grow(saved.cascade):
                    saved.cascade = cascade
                    if self.checkpoint is not None:
                        write_document(self.checkpoint, KIND, saved)
                    bar.update(len(saved.cascade.rectangles) - bar.n)
            except SolverError as error:
                if saved.cascade.stages:
                    error.model = type(self)(**self.get_params(deep=False))._adopt(saved)
                raise
        if not saved.cascade.stages:
            raise ValueError("no rectangle that the solver chose tells positives from negatives")
        return self._adopt(saved)

    def _adopt(self, saved: SavedDetector) -> Self:
        self._saved, self.cascade_ = saved, saved.cascade
        window = saved.cascade.window
        self.window_shape_, self.n_learners_ = window.shape, len(saved.cascade.rectangles)
        self.dictionary_size_ = sum(map(Shapes(window, np.random.default_rng(0)).count, FAMILIES))
        self.history_ = [
            {
                "n_learners": len(stage.rectangles),
                "detection_rate": stage.detection_rate,
                "false_positive_rate": stage.false_positive_rate,
            }
            for stage in saved.cascade.stages
        ]
        return self

    def detect(
        self,
        image: Any,
        min_scale: float | None = None,
        max_scale: float | None = None,
        threshold: float | None = None,
    ) -> Floats:
        """Rows of (row, column, height, width, score), best first.

        A box may hang over the image's edge by a quarter of its size.

        Parameters
        ----------
        image : path, Pillow image or array
        min_scale, max_scale : float, optional
            The sizes to look for, against `window_shape_`. The default is from 0.8 up to the size
            of the image, and then an image smaller than the window gives no boxes.
        threshold : float, optional
            The least score; 0 by default. ``-np.inf`` gives every box that passes the stages.
        """
        check_is_fitted(self)
        return self.cascade_.searching(min_scale, max_scale, threshold, thread_count(self.n_jobs))(
            image
        )

    def truncated(self, num_stages: int) -> Self:
        """A smaller and less accurate detector, from the first stages."""
        check_is_fitted(self)
        stages = self.cascade_.stages[: check_integer("num_stages", num_stages, 1)]
        saved = msgspec.structs.replace(self._saved, cascade=Cascade(self.cascade_.window, stages))
        return type(self)(**self.get_params(deep=False))._adopt(saved)

    def save(self, path: PathLike) -> None:
        """Write the detector as JSON, which `pyqboost.load` opens. The write is atomic."""
        check_is_fitted(self)
        write_document(
            path, KIND, msgspec.structs.replace(self._saved, parameters=self._parameters())
        )

    @classmethod
    def _restore(cls, saved: SavedDetector) -> Self:
        saved.trained()
        return cls(**msgspec.structs.asdict(saved.parameters))._adopt(saved)
