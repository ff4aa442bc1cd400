"""The one fit function, which the estimators, the commands and Dask all call."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from pyqboost._progress import Progress
from pyqboost._types import Array, Floats
from pyqboost.boosting.calibration import as_softmax
from pyqboost.boosting.data import Data, Part
from pyqboost.boosting.dictionaries.base import TableDictionary
from pyqboost.boosting.ensemble import Ensemble
from pyqboost.boosting.settings import Settings
from pyqboost.boosting.sums import Sums
from pyqboost.boosting.targets import ClassTarget, NumberTarget, Target, positive_index
from pyqboost.boosting.training import Training
from pyqboost.samplers.batch import SolverError, session_of
from pyqboost.scorecards.saved import Labels, Parameters, SavedModel, Sized, Step
from pyqboost.scorecards.scorecard import Scorecard
from pyqboost.tables.inference import Survey, columns_to_survey, infer_schema, survey
from pyqboost.tables.schema import Schema

_DICTIONARIES = {"stump": "rules", "histogram": "histograms", "precomputed": "precomputed"}


class Fitted(NamedTuple):
    """The model of one size."""

    scorecard: Scorecard
    importances: Floats
    members: Any = None  # the user's own estimators, whose predictions the rules read


@dataclass(frozen=True)
class Fit:
    """A regression has no classes. `sizes` rise, and are there only if they were asked for."""

    schema: Schema
    classes: Array | None
    positive: int
    chosen: Fitted
    sizes: list[Fitted]
    history: list[Step]
    num_rows: int = 0
    failure: SolverError | None = None  # what cut training short

    def saved(self, parameters: Parameters) -> SavedModel:
        return SavedModel(
            parameters,
            None if self.classes is None else Labels.of(self.classes),
            self.schema,
            self.chosen.scorecard,
            self.chosen.importances.tolist(),
            self.history,
            1 if self.positive else 0,
            [Sized(own.scorecard, own.importances.tolist()) for own in self.sizes],
        )


def _surveys(columns: list[int], factor: float, part: Part) -> list[Survey]:
    weights = part.weights * factor if part.weighted else None
    return [survey(part.frame, index, weights) for index in columns]


def _schema(data: Data, target: Target) -> Schema:
    columns = columns_to_survey(data.template)
    parts = data.map(partial(_surveys, columns, target.factor), columns) if columns else []
    return infer_schema(data.template, dict(zip(columns, zip(*parts, strict=True), strict=True)))


def _fitted(dictionary: TableDictionary, sums: Sums, target: Target, ensemble: Ensemble) -> Fitted:
    if sums.num_outputs > 1:
        ensemble = as_softmax(sums, ensemble)
    # The strongest learners come first.
    order = np.argsort(-np.abs(ensemble.weights).sum(axis=0), kind="stable")
    learners = [ensemble.learners[i] for i in order]
    own = dictionary.describe(
        sums, replace(ensemble, learners=learners, points=ensemble.points[:, order])
    )
    scales, intercepts = np.array(ensemble.scalings)[:, :2].T
    scales, intercepts = target.in_own_units(scales, intercepts + scales * own.offsets)
    scorecard = Scorecard(
        own.rules, scales.tolist(), intercepts.tolist(), target.loss.link, own.learners
    )
    # Rounding hides the last bits, in which one linear algebra library differs from the next.
    importances = (own.importances / (own.importances.sum() or 1)).round(12)
    return Fitted(scorecard.in_lowest_terms(), importances, own.members)


def fit(data: Data, arguments: Mapping[str, Any]) -> Fit:
    """Train with an estimator's arguments. If the solver fails, it gives the best model so far."""
    settings = Settings.for_tables(arguments)
    if not data.is_local and (settings.algorithm, settings.weak_learner) != ("newton", "stump"):
        raise ValueError("a cluster trains only algorithm='newton' with weak_learner='stump'")
    target: Target
    if settings.loss == "log_loss":
        target = ClassTarget.of(data, settings.class_weight)
    else:
        target = NumberTarget.of(data, settings.loss)
    positive = positive_index(target.classes, settings.pos_label)
    # Only the user's own estimators need scikit-learn, which is slow to load.
    learner = settings.weak_learner
    module = _DICTIONARIES[learner] if isinstance(learner, str) else "estimators"
    prepare = import_module(f"pyqboost.boosting.dictionaries.{module}").prepare
    dictionary, sums = prepare(data, _schema(data, target), target, settings)
    described = partial(_fitted, dictionary, sums, target)

    with (
        session_of(arguments["solver"]),
        Progress(settings.verbose, "QBoost", None, " rounds") as bar,
    ):

        def advance(size: int) -> None:
            if not bar.disable:
                bar.set_postfix_str(f"{size} learners", refresh=False)
                bar.update()

        training = Training(settings, dictionary, sums, advance, target.mean_loss)
        ensemble, history, failure = training.run()
        chosen, sizes = described(ensemble), {}
        if settings.every_size:
            try:
                for other in () if failure else training.every_size():
                    sizes[len(other)] = described(other)
            except SolverError as error:
                failure = error
            sizes[len(ensemble)] = chosen
    rising = [sizes[size] for size in sorted(sizes)]
    rows = int(target.counts.sum())
    return Fit(dictionary.schema, target.classes, positive, chosen, rising, history, rows, failure)
