"""What every format of table offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pyqboost.tables.numerals import Convention, Mark
from pyqboost.tables.schema import Names, listed


@dataclass(frozen=True)
class FileOptions:
    """As `read_table` describes them."""

    header: bool | None = None
    separator: str | None = None
    decimal: Mark | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    quotes: bool = True
    threaded: bool = True


class TableFile(ABC):
    """A table's names, with its cells left in the file until they are wanted.

    Attributes
    ----------
    names : list of str
    width : int
        It also counts the empty column that separators at the ends of lines make.
    formats : dict
        By index, the decimal mark of each column that `cells` read as numbers and that shows one.
    """

    names: list[str]
    width: int
    has_header = True
    has_index = False
    declares_categories = False

    def __init__(self, path: str, options: FileOptions) -> None:
        if options.decimal not in (None, ".", ","):
            raise ValueError(f"the decimal mark must be '.' or ',', not {options.decimal!r}")
        self.path, self.convention = path, Convention(options.decimal)
        self.formats: dict[int, Mark] = {}

    @abstractmethod
    def cells(self, indices: set[int], as_text: set[int]) -> dict[int, pd.Series]:
        """The columns at these indices. Those `as_text` must keep their spelling."""

    @cached_property
    def _finder(self) -> Names:
        return Names(self.names)

    def rename(self, names: list[str]) -> None:
        self.names = names
        vars(self).pop("_finder", None)

    def index_of(self, name: str) -> int | None:
        return self._finder.find(name)

    def find(self, wanted: str) -> int:
        """The column of this name, or at this position."""
        count = len(self.names)
        if (index := self.index_of(wanted)) is not None:
            return index
        if wanted.removeprefix("-").isdecimal() and -count <= int(wanted) < count:
            return int(wanted) % count
        if self.has_header:
            raise ValueError(
                f"{self.path} has no column {wanted!r}; its columns are {listed(self.names)}"
            )
        raise ValueError(
            f"{self.path} has no header to find {wanted!r} in: give a position, 0 to {count - 1}"
        )

    def find_all(self, given: Iterable[str]) -> list[int]:
        """Each is one column, or else several with commas between them."""
        lists = ([own] if self.index_of(own) is not None else own.split(",") for own in given)
        return list(dict.fromkeys(self.find(name.strip()) for names in lists for name in names))
