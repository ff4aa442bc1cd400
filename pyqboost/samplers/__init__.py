"""QUBO and Ising solvers."""

from pyqboost.samplers.batch import SolverError, solve_batch

__all__ = ["SolverError", "solve_batch"]
