"""Machine learning by discrete optimisation."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyqboost._core import available_isas, isa
    from pyqboost.boosting.classifier import QBoostClassifier
    from pyqboost.boosting.regressor import QBoostRegressor
    from pyqboost.coding import BinarySparseCoder
    from pyqboost.detection.detector import CascadeDetector
    from pyqboost.loading import load
    from pyqboost.tables import read_table

# Python started in a clone finds these sources first, and the extension is in the installed copy.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "BinarySparseCoder",
    "CascadeDetector",
    "QBoostClassifier",
    "QBoostRegressor",
    "available_isas",
    "isa",
    "load",
    "read_table",
]

# Imported on first use: scikit-learn alone takes longer to load than most commands take to run.
_HOMES = {
    "BinarySparseCoder": "pyqboost.coding",
    "CascadeDetector": "pyqboost.detection.detector",
    "QBoostClassifier": "pyqboost.boosting.classifier",
    "QBoostRegressor": "pyqboost.boosting.regressor",
    "available_isas": "pyqboost._core",
    "isa": "pyqboost._core",
    "load": "pyqboost.loading",
    "read_table": "pyqboost.tables",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("pyqboost")
    if name not in _HOMES:
        raise AttributeError(f"module 'pyqboost' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
