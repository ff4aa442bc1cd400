"""QUBO and Ising problems."""

from pyqboost.problems.batch import QuboBatch
from pyqboost.problems.files import Instance, read_problems
from pyqboost.problems.problem import Problem

__all__ = ["Instance", "Problem", "QuboBatch", "read_problems"]
