"""Question (c): the greedy, annealed, folded and chained embeddings, by test error."""

from study import ALGORITHMS, Study

from pyqboost import QBoostClassifier

if __name__ == "__main__":
    study = Study("mappings", __doc__, chip=True)
    solvers = {
        "greedy": study.chip(method="greedy", folds=0),
        "annealed": study.chip(folds=0),
        "folded": study.chip(),
        "chained": study.chip("chains"),
        "no chip: dense tabu": "tabu",
    }
    # 48 variables are the most that chains hold on a 2X.
    size, window = (2, 6) if study.quick else (16, 48)
    models = {
        (algorithm, name): QBoostClassifier(size, algorithm=algorithm, window=window, solver=solver)
        for algorithm in ALGORITHMS
        for name, solver in solvers.items()
    }
    study.compare("mappings", f"Embeddings on the {study.chip_name}", study.errors(models, 1))
