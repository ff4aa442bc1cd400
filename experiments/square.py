"""Figure 2: a square of positives, in more dimensions too; label noise; and the error bound."""

from math import comb, e, log, log2, sqrt
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from report import interval
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from study import Study

from pyqboost import QBoostClassifier

ROWS, RISK = 2000, 0.05
MODELS = {
    **{f"AdaBoost, {k} rounds": AdaBoostClassifier(n_estimators=k) for k in (10, 20, 640)},
    "QBoost, paper": QBoostClassifier(algorithm="paper"),
    "QBoost, newton": QBoostClassifier(max_conditions=1),
    "QBoost, newton, 4 at most": QBoostClassifier(4, max_conditions=1),
    "QBoost, rules": QBoostClassifier(),
}


def cube(rows: int, dimensions: int, random: np.random.Generator) -> tuple[Any, Any]:
    """The cube holds half the rows. Two stumps a dimension describe it."""
    X = random.uniform(-1, 1, (rows, dimensions))
    return X, np.abs(X).max(axis=1) < 0.5 ** (1 / dimensions)


def bound(voters: int, dimensions: int, rows: int) -> float:
    """What the paper's bound adds to the training error, for stumps of VC dimension v."""
    v = max(points for points in range(1, 20) if comb(points, points // 2) <= 2 * dimensions)
    V = 2 * (v + 1) * (voters + 1) * log2(e * (voters + 1))
    return sqrt((V * log(1 + 2 * rows / V) + log(9 / RISK)) / rows)


def size_of(model: Any) -> int:
    """A stump is one condition."""
    return model.n_conditions_ if isinstance(model, QBoostClassifier) else len(model.estimators_)


def regions(study: Study, models: dict[str, Any]) -> None:
    X, y = cube(ROWS, 2, np.random.default_rng(study.seed))
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 300)] * 2), axis=2)
    figure, axes = plt.subplots(1, len(models), figsize=(12, 2.2))
    for place, (name, model) in zip(axes, models.items(), strict=True):
        fitted = clone(model).set_params(random_state=study.seed).fit(X, y)
        inside = fitted.predict(grid.reshape(-1, 2)).reshape(300, 300)
        place.imshow(inside, extent=(-1, 1, -1, 1), origin="lower", cmap="Blues", vmin=0, vmax=3)
        place.scatter(*X[:400].T, c=np.where(y[:400], "C0", "C1"), s=2)
        place.set(title=f"{name}\n{size_of(fitted)} conditions", xticks=[], yticks=[])
    study.figure("square-regions", figure)


def dimensions(study: Study, models: dict[str, Any]) -> None:
    figure, place = plt.subplots(figsize=(5, 3))
    every, rows = (2, 5) if study.quick else (2, 5, 10, 20, 30), []
    for name, model in models.items():
        means = []
        for size in every[:1] if "at most" in name else every:
            runs = []
            for seed in range(study.seed, study.seed + (1 if study.quick else 2)):
                random, own = (
                    np.random.default_rng(seed),
                    clone(model).set_params(random_state=seed),
                )
                train, test = cube(ROWS, size, random), cube(5 * ROWS, size, random)
                if name == "QBoost, newton" and size > 10:
                    own.set_params(max_learners=2 * size)  # The default cap is too low.
                errors = [1 - own.fit(*train).score(*train), 1 - own.score(*test)]
                runs.append([size_of(own), *errors, errors[0] + bound(size_of(own), size, ROWS)])
            sizes, training, tested, limit = np.transpose(runs) * [[1], [100], [100], [100]]
            means.append(tested.mean())
            cells = f"{sizes.mean():.1f}", f"{training.mean():.1f}", interval(tested, 1)
            # The bound is for votes of stumps.
            allowed = "none" if "rules" in name else f"{limit.mean():.0f}"
            rows.append([f"{name}, in {size}", *cells, allowed])
        place.plot(every[: len(means)], means, marker=".", label=name)
    place.set(xlabel="dimensions", ylabel="test error, %")
    place.legend()
    columns = [
        "Model and dimensions",
        "Conditions",
        "Training error, %",
        "Test error, %",
        "Bound, %",
    ]
    study.table(f"The cube, from {ROWS:,} rows", columns, rows)
    study.figure("square-dimensions", figure)


def label_noise(study: Study) -> None:
    models = {
        "AdaBoost, 64 rounds": AdaBoostClassifier(n_estimators=64),
        **{name: MODELS[name] for name in list(MODELS)[2 + study.quick :] if "at most" not in name},
    }
    results = {
        (f"{share:.0%} flipped", name): values
        for share in ((0, 0.3) if study.quick else (0, 0.1, 0.2, 0.3))
        for name, values in study.errors(models, 2, share).items()
    }
    study.compare("label-noise", "Training labels flipped at random", results)


if __name__ == "__main__":
    study = Study("square", __doc__)
    chosen = {name: own for name, own in MODELS.items() if not (study.quick and "640" in name)}
    regions(study, chosen)
    dimensions(study, chosen)
    label_noise(study)
