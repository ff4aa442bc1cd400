"""QUBO and Ising solvers, as dimod samplers and for batches of arrays.

A new solver is a kernel in the C library and a subclass of `base.NativeSampler`.
"""

from pyqboost.samplers.annealing import PathIntegralAnnealingSampler, SimulatedAnnealingSampler
from pyqboost.samplers.batch import SolverError, solve_batch
from pyqboost.samplers.exact import (
    BranchAndBoundSolver,
    ExactSolver,
    TreeDecompositionSampler,
    TreeDecompositionSolver,
)
from pyqboost.samplers.tabu import TabuSampler

__all__ = [
    "BranchAndBoundSolver",
    "ExactSolver",
    "PathIntegralAnnealingSampler",
    "SimulatedAnnealingSampler",
    "SolverError",
    "TabuSampler",
    "TreeDecompositionSampler",
    "TreeDecompositionSolver",
    "solve_batch",
]
