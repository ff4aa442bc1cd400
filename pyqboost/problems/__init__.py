"""QUBO and Ising problems."""

from pyqboost.problems.batch import QuboBatch
from pyqboost.problems.problem import Problem

__all__ = ["Problem", "QuboBatch"]
