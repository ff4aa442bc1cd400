"""Files and frames as typed columns."""

from pyqboost.tables.reading import read_table
from pyqboost.tables.remarks import MismatchWarning, TableWarning
from pyqboost.tables.schema import Column, Schema

__all__ = ["Column", "MismatchWarning", "Schema", "TableWarning", "read_table"]
