"""Annealing hardware: embeddings, a simulated chip, and D-Wave's service."""

from pyqboost.hardware.account import BudgetError
from pyqboost.hardware.chains import ChainComposite
from pyqboost.hardware.chip import SimulatedChip
from pyqboost.hardware.cloud import DWave
from pyqboost.hardware.embedding import Assignment, Embedding, embed, quadratic_assignment
from pyqboost.hardware.lossy import LossyEmbeddingComposite

__all__ = [
    "Assignment",
    "BudgetError",
    "ChainComposite",
    "DWave",
    "Embedding",
    "LossyEmbeddingComposite",
    "SimulatedChip",
    "embed",
    "quadratic_assignment",
]
