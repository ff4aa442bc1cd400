"""Figure 5: a cascade's errors and size by stage, for each solver and for greedy boosting."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import uiuc
from joblib import Parallel, delayed
from study import ALGORITHMS, Study, sparse_exact

from pyqboost import CascadeDetector

MEASURES = "learners", "cars missed, %", "false detections an image", "recall at equal error, %"


def by_stage(cars: uiuc.Cars, stages: int, **settings: Any) -> Any:
    """A cascade that ended early keeps its last figures, and one with no stage finds nothing."""
    detector = CascadeDetector(max_stages=stages, **settings)
    try:
        detector.fit(cars.positives, cars.negatives)
    except ValueError as error:
        print(f"{settings['algorithm']}, seed {settings['random_state']}: {error}")
        return [[0, 100, 0, 0]] * stages
    rows = []
    for part in map(detector.truncated, range(1, stages + 1)):
        curve = cars.single_scale.searched_by(part)
        found, false = curve.above(-np.inf)
        missed = 100 - 100 * found / curve.objects
        rows.append(
            [part.n_learners_, missed, false / len(cars.single_scale.images), curve.at_equal_error]
        )
    return rows


def main(study: Study) -> None:
    cars = uiuc.generated(study.seed) if study.quick else uiuc.read(study.options.data / "cars")
    solvers = {
        "full-graph tabu": "tabu",
        "sparse exact": sparse_exact(),
        "sparse exact with noise": sparse_exact(0.03),
        study.chip_name: study.chip(method="greedy", folds=0),
    }
    runs = {(own, name): solver for own in ALGORITHMS for name, solver in solvers.items()}
    runs["greedy", "no solver"] = "tabu"
    stages, seeds = (1, 1) if study.quick else (24, 1)
    jobs = [
        delayed(by_stage)(
            cars, stages, algorithm=algorithm, solver=solver, random_state=study.seed + k
        )
        for (algorithm, _), solver in runs.items()
        for k in range(seeds)
    ]
    results = np.reshape(Parallel(study.processes)(jobs), (len(runs), seeds, stages, -1)).mean(
        axis=1
    )
    figure, axes = plt.subplots(2, 3, figsize=(10, 5), sharex=True)
    for places, algorithm in zip(axes, ALGORITHMS, strict=True):
        for (own, name), values in zip(runs, results, strict=True):
            for place, line, measure in zip(places, values.T, MEASURES, strict=False):
                if own in (algorithm, "greedy"):
                    place.plot(np.arange(stages) + 1, line, label=own if own == "greedy" else name)
                    place.set(title=f"{algorithm}: {measure}", xlabel="stage")
        places[2].set_yscale("log")
    axes[0, 0].legend()
    rows = (
        [
            f"`{algorithm}`, {name}",
            *(f"{value:.{2 if k == 2 else 1}f}" for k, value in enumerate(own[-1])),
        ]
        for (algorithm, name), own in zip(runs, results, strict=True)
    )
    study.table("After the last stage", ["Cascade", *map(str.capitalize, MEASURES)], rows)
    study.figure("cascade-solvers", figure)


if __name__ == "__main__":
    main(Study("cascade_solvers", __doc__, chip=True))
