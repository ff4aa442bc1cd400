"""QUBO and Ising solvers, as dimod samplers and for batches of arrays.

A new solver is a row in the C library's table of methods, and a subclass of `base.NativeSampler`.
"""

from pyqboost.samplers.annealing import PathIntegralAnnealingSampler, SimulatedAnnealingSampler
from pyqboost.samplers.automatic import AutoSampler
from pyqboost.samplers.base import BatchSampler
from pyqboost.samplers.batch import SolverError, solve_batch
from pyqboost.samplers.descent import (
    SteepestDescentComposite,
    SteepestDescentSampler,
    SteepestDescentSolver,
)
from pyqboost.samplers.exact import (
    BranchAndBoundSolver,
    ExactSolver,
    TreeDecompositionSampler,
    TreeDecompositionSolver,
)
from pyqboost.samplers.planar import PlanarGraphSolver
from pyqboost.samplers.rotors import RotorModelAnnealingSampler
from pyqboost.samplers.tabu import TabuSampler
from pyqboost.samplers.uniform import RandomSampler

Neal = SimulatedAnnealingSampler

__all__ = [
    "AutoSampler",
    "BatchSampler",
    "BranchAndBoundSolver",
    "ExactSolver",
    "Neal",
    "PathIntegralAnnealingSampler",
    "PlanarGraphSolver",
    "RandomSampler",
    "RotorModelAnnealingSampler",
    "SimulatedAnnealingSampler",
    "SolverError",
    "SteepestDescentComposite",
    "SteepestDescentSampler",
    "SteepestDescentSolver",
    "TabuSampler",
    "TreeDecompositionSampler",
    "TreeDecompositionSolver",
    "solve_batch",
]
