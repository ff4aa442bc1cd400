"""Binary sparse coding: each signal as a plain sum of a few atoms."""

from pyqboost.coding.coder import BinarySparseCoder
from pyqboost.coding.encoding import coding_qubos
from pyqboost.coding.images import ImageCoder
from pyqboost.coding.plots import plot_atoms, plot_reconstructions
from pyqboost.coding.pursuit import MatchingPursuit

__all__ = [
    "BinarySparseCoder",
    "ImageCoder",
    "MatchingPursuit",
    "coding_qubos",
    "plot_atoms",
    "plot_reconstructions",
]
