"""Files and frames as typed columns."""

from pyqboost.tables.reading import read_table
from pyqboost.tables.schema import Column, Schema
from pyqboost.tables.remarks import MismatchWarning, TableWarning

__all__ = ["Column", "MismatchWarning", "Schema", "TableWarning", "read_table"]
