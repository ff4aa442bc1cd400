"""Question (e): bits of weight, for stumps and for 16-bin learners."""

from study import ALGORITHMS, Study

from pyqboost import QBoostClassifier

if __name__ == "__main__":
    study = Study("bits", __doc__)
    models = {
        (f"{algorithm}, {learner}", f"{bits}-bit"): QBoostClassifier(
            16, algorithm=algorithm, weak_learner=learner, weight_bits=bits, max_conditions=1
        )
        for algorithm in ALGORITHMS
        for learner in ("stump", "histogram")
        for bits in (1, 2, 3, 4)
    }
    study.compare("bits", "Bits of weight, for 16 learners at most", study.errors(models, 2))
