"""Trains cascades on the UIUC side-view cars, and scores them by the official rules."""

import time
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import uiuc
from report import Report, parser_for

from pyqboost import CascadeDetector

NAMES = {"newton": "QBoost", "greedy": "Greedy boosting"}


def trained(cars: uiuc.Cars, **settings: Any) -> tuple[CascadeDetector, float]:
    start = time.perf_counter()
    detector = CascadeDetector(n_jobs=-1, **settings).fit(cars.positives, cars.negatives)
    return detector, time.perf_counter() - start


def recall_by_size(detector: CascadeDetector, scenes: uiuc.Scenes) -> uiuc.Array:
    """Rows of learners and of recall at equal error, for the first stages and then more."""
    parts = (detector.truncated(k + 1) for k in range(len(detector.history_)))
    return np.array([(part.n_learners_, scenes.searched_by(part).at_equal_error) for part in parts])


def samples(detector: CascadeDetector, scenes: uiuc.Scenes) -> Any:
    """Evenly spaced test images, so that none is picked for looking good."""
    figure, axes = plt.subplots(3, 4, figsize=(9, 4.6))
    for place, image in zip(axes.flat, scenes.images[:: len(scenes.images) // 12], strict=False):
        place.imshow(image, cmap="gray")
        for top, left, height, width, _ in detector.detect(image):
            place.add_patch(plt.Rectangle((left, top), width, height, fill=False, color="lime"))
        place.set_axis_off()
    return figure


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds TrainImages")
    parser.add_argument(
        "--validate", action="store_true", help="score thirds of the training images"
    )
    options = parser.parse_args()
    if not options.quick and not options.data:
        parser.error("name the data folder, or give --quick")
    whole = uiuc.generated(options.seed) if options.quick else uiuc.read(options.data)
    settings = {"max_stages": 4} if options.quick else {}
    report = Report(options.output, "cars")
    figure, (precisions, by_size) = plt.subplots(1, 2, figsize=(9, 3.4))
    rows, paths = [], {name: [] for name in NAMES.values()}
    for run in range(1 if options.quick else 3):
        cars = uiuc.validation(whole, run) if options.validate else whole
        scaled = cars.multi_scale or cars.single_scale.rescaled(options.seed)
        for colour, (algorithm, name) in enumerate(NAMES.items()):
            detector, seconds = trained(
                cars, algorithm=algorithm, random_state=options.seed + run, **settings
            )
            single, multiple = (own.searched_by(detector) for own in (cars.single_scale, scaled))
            recalls = (f"{curve.at_equal_error:.1f}" for curve in (single, multiple))
            defaults = "{} found, {} false".format(*multiple.above(0))
            rows.append(
                [
                    f"{name}, run {run + 1}",
                    detector.n_learners_,
                    *recalls,
                    defaults,
                    f"{seconds:.0f} s",
                ]
            )
            paths[name].append(recall_by_size(detector, cars.single_scale))
            style = {"color": f"C{colour}", "label": None if run else name}
            precisions.plot(1 - single.precision, single.recall, **style)
            by_size.plot(*paths[name][-1].T, marker=".", **style)
            if not run and not colour:
                report.figure("cars-detections", samples(detector, scaled))
    kind = "Multi-scale" if whole.multi_scale and not options.validate else "Rescaled"
    report.table(
        f"Recall at equal error, %, on {single.objects} cars",
        [
            "Detector",
            "Learners",
            "Single scale",
            kind,
            "The latter at the default threshold",
            "Training",
        ],
        sorted(rows, key=lambda row: row[0][0] != "Q"),
    )
    sizes = [6, 10, 14, 20, 26, 34, 50, 70, 100]
    report.table(
        "Single-scale recall at equal error by learners, %",
        ["Mean of the runs", *map(str, sizes)],
        (
            [name, *(f"{r:.1f}" for r in np.mean([np.interp(sizes, *p.T) for p in own], axis=0))]
            for name, own in paths.items()
        ),
    )
    precisions.set(xlabel="1 − precision", ylabel="recall", xlim=(-0.002, 0.2), ylim=(0.8, 1.002))
    by_size.set(xlabel="learners", ylabel="recall at equal error, %", ylim=(80, 100.2))
    precisions.legend()
    report.figure("cars-recall", figure)


if __name__ == "__main__":
    main()
