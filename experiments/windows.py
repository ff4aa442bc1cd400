"""Question (d): how the result depends on Q, the number of variables in a QUBO."""

from study import ALGORITHMS, Study

from pyqboost import QBoostClassifier

if __name__ == "__main__":
    study = Study("windows", __doc__)
    models = {
        (algorithm, f"Q = {window}"): QBoostClassifier(algorithm=algorithm, window=window)
        for algorithm in ALGORITHMS
        for window in ((8, 52) if study.quick else (8, 16, 32, 52, 128, 256, 512))
    }
    study.compare("windows", "The size of the window", study.errors(models, 2), base="Q = 52")
