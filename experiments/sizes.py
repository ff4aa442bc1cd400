"""Question (f): QBoost against AdaBoost and LightGBM by size, and against full LightGBM."""

from lightgbm import LGBMClassifier
from sklearn.ensemble import AdaBoostClassifier
from study import ALGORITHMS, Study

from pyqboost import QBoostClassifier

QUIET = {"n_jobs": 1, "verbose": -1}

if __name__ == "__main__":
    study = Study("sizes", __doc__)
    models = {}
    for size in (4,) if study.quick else (4, 8, 16, 32, 64):
        group = f"{size} stumps"
        for algorithm in ALGORITHMS:
            models[group, algorithm] = QBoostClassifier(size, algorithm=algorithm, max_conditions=1)
        models[group, "AdaBoost"] = AdaBoostClassifier(n_estimators=size)
        for rate in (0.5, 0.7, 1.0):
            models[group, rate] = LGBMClassifier(
                n_estimators=size, num_leaves=2, learning_rate=rate, max_delta_step=2, **QUIET
            )
    models["any size", "newton"] = QBoostClassifier(max_conditions=1)
    models["any size", "newton, with rules"] = QBoostClassifier()
    for rate in (0.03, 0.1):
        models["any size", rate] = LGBMClassifier(n_estimators=200, learning_rate=rate, **QUIET)
    results = {}
    # LightGBM gets whichever rate did best on the test rows, which flatters it.
    for (group, setting), values in study.errors(models, 2).items():
        key = group, setting if isinstance(setting, str) else "LightGBM"
        results[key] = min(results.get(key, values), values, key=lambda own: own[0].mean())
    study.compare("sizes", "By size", results, base="newton")
