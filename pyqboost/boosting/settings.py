"""An estimator's or a command's arguments, checked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pyqboost import _core
from pyqboost._arguments import check_integer, generator_of, thread_count
from pyqboost._types import Integers, States
from pyqboost.boosting.targets import Target, positive_index
from pyqboost.boosting.tuning import TUNINGS, Tuning
from pyqboost.problems import QuboBatch
from pyqboost.samplers.batch import BatchSolver, batch_solver
from pyqboost.tables.schema import Schema

MAX_LEARNERS = 4096
MAX_WINDOW = 4096
MAX_WEIGHT_BITS = 8
WEAK_LEARNERS = "stump", "histogram", "precomputed"
REGRESSION_LOSSES = "squared_error", "poisson"


@dataclass(frozen=True)
class Settings:
    algorithm: str
    max_learners: int | None
    weight_bits: int
    window: int
    solver: BatchSolver
    threads: int
    random: np.random.Generator
    verbose: bool | int | None
    tuning: Tuning = TUNINGS["log_loss"]
    loss: str = "log_loss"
    weak_learner: Any = "stump"
    max_conditions: int = 1
    class_weight: Any = None
    pos_label: Any = None
    monotonic_cst: Any = None
    every_size: bool = False

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From the arguments that the estimators on tables share with the detector."""
        algorithm, cap, bits = (
            given.get("algorithm", "newton"),
            given["max_learners"],
            given["weight_bits"],
        )
        if cap is not None:
            cap = check_integer("max_learners", cap, 1, MAX_LEARNERS)
        if bits is None:
            bits = 1 if algorithm == "paper" else 6 if given.get("loss") in REGRESSION_LOSSES else 4
        bits = check_integer("weight_bits", bits, 1, MAX_WEIGHT_BITS)
        least_window = bits if algorithm == "paper" else min(bits, 2)
        return cls(
            algorithm=algorithm,
            max_learners=cap,
            weight_bits=bits,
            window=check_integer("window", given["window"], least_window, MAX_WINDOW),
            solver=batch_solver(given["solver"], given["n_jobs"]),
            threads=thread_count(given["n_jobs"]),
            random=generator_of(given["random_state"]),
            verbose=given["verbose"],
        )

    @classmethod
    def for_tables(cls, given: Mapping[str, Any]) -> Self:
        own = "loss", "weak_learner", "class_weight", "pos_label", "monotonic_cst", "every_size"
        settings = replace(cls.of(given), **{name: given[name] for name in own if name in given})
        learner = settings.weak_learner
        if settings.algorithm not in ("newton", "paper"):
            raise ValueError(f"algorithm must be 'newton' or 'paper', not {settings.algorithm!r}")
        if learner not in WEAK_LEARNERS and (
            isinstance(learner, type) or not hasattr(learner, "fit")
        ):
            raise ValueError(
                f"weak_learner must be one of {WEAK_LEARNERS} or an estimator, not {learner!r}"
            )
        if settings.monotonic_cst is not None and learner != "stump":
            raise ValueError("monotone constraints need stumps as weak learners")
        width = check_integer("max_conditions", given["max_conditions"], 1, _core.MAX_CONDITIONS)
        width = 1 if settings.algorithm == "paper" else width
        return replace(settings, max_conditions=width, tuning=TUNINGS[settings.loss])

    def seed(self) -> int:
        return self.random.bit_generator.random_raw() >> 1

    def solve(self, batch: QuboBatch) -> States:
        return self.solver(batch, self.seed())

    def directions(self, schema: Schema, target: Target) -> Integers:
        """For each column, 1 if the first output's score may only rise with it, -1 if only fall."""
        given, names = self.monotonic_cst, schema.names
        if given is None:
            return np.zeros(len(names), dtype=np.int8)
        if target.classes is not None and len(target.classes) > 2:
            raise ValueError("monotone constraints need two classes")
        if isinstance(given, Mapping):
            if unknown := [name for name in given if name not in names]:
                raise ValueError(f"monotonic_cst names {unknown[0]!r}, which is not a column")
            given = [given.get(name, 0) for name in names]
        if np.shape(given) != (len(names),) or not np.isin(given, [-1, 0, 1]).all():
            raise ValueError(
                f"monotonic_cst must give 1, -1 or 0 for each of the {len(names)} columns"
            )
        if worded := [names[k] for k in schema.categorical if given[k]]:
            raise ValueError(f"nothing can be monotone in {worded[0]!r}, which is not a quantity")
        sign = 2 * positive_index(target.classes, self.pos_label) - 1
        return (sign * np.array(given)).astype(np.int8)
