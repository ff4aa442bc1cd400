"""Question (a): do proven dense optima generalise better than tabu's, or the sparse graph's?"""

import numpy as np
from study import ALGORITHMS, Study, sparse_exact

from pyqboost import QBoostClassifier
from pyqboost.problems import QuboBatch
from pyqboost.samplers import solve_batch

if __name__ == "__main__":
    study = Study("optima", __doc__)
    solvers = {"dense exact": "exact", "dense tabu": "tabu", "sparse exact": sparse_exact()}
    models = {
        (algorithm, name): QBoostClassifier(
            8 if study.quick else 32, algorithm=algorithm, solver=solver
        )
        for algorithm in ALGORITHMS
        for name, solver in solvers.items()
    }
    study.compare("optima", "Solvers, at Q = 52", study.errors(models, 5))
    rows = []
    for algorithm in ALGORITHMS:
        batches = list(map(QuboBatch, study.problems(algorithm, 5 if study.quick else 400)))
        energies = [
            [solve_batch(own, name, seed=0)[1] for name in ("exact", "tabu")] for own in batches
        ]
        optimal = np.isclose(*np.transpose(energies)[0], rtol=1e-9, atol=0)
        rows.append([f"`{algorithm}`", f"{optimal.sum()} of {len(batches)}"])
    study.table("Windows on which tabu finds the proven optimum", ["Algorithm", "Windows"], rows)
