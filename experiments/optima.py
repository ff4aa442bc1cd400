"""Question (a): do proven dense optima generalise better than tabu's, or the sparse graph's?"""

import numpy as np
from study import ALGORITHMS, Study, size_range, sparse_exact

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
    study.compare("optima", "Solvers, at Q = 52", study.errors(models, 2))
    rows = []
    for algorithm in ALGORITHMS:
        matrices = study.problems(algorithm, 5 if study.quick else 100)
        batches = list(map(QuboBatch, matrices))
        energies = [
            [solve_batch(own, name, seed=0)[1] for name in ("exact", "tabu")] for own in batches
        ]
        optimal = np.isclose(*np.transpose(energies)[0], rtol=1e-9, atol=0)
        rows.append([f"`{algorithm}`", f"{optimal.sum()} of {len(batches)}", size_range(matrices)])
    study.table("Where tabu finds the proven optimum", ["Algorithm", "QUBOs", "Variables"], rows)
