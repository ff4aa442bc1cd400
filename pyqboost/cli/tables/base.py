"""What every format of table offers."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

import pandas as pd

from pyqboost.cli.tables.cells import Kind, fold, typed


def _letters(name: str) -> str:
    return fold(name).replace(" ", "").replace("_", "")


class Table(ABC):
    """`width` also counts the empty columns that separators at the ends of lines make.

    `names` may be replaced until a column is first looked up.
    """

    path: str
    names: list[str]
    width: int
    decimal = "."
    has_header = True
    has_index = False

    @abstractmethod
    def cells(self, places: set[int], as_text: set[int]) -> Mapping[int, pd.Series]:
        """The columns at these places. Those `as_text` must keep their spelling."""

    def read(self, wanted: Iterable[tuple[int, Kind]]) -> list[pd.Series]:
        """For each place and kind, the column as `typed` gives it."""
        wanted = list(wanted)
        as_text = {place for place, kind in wanted if kind not in ("any", "numbers")}
        cells = self.cells({place for place, _ in wanted}, as_text)
        return [typed(cells[k].rename(self.names[k]), self.decimal, kind) for k, kind in wanted]

    def position(self, name: str) -> int | None:
        """The column of this name or, failing that, the only one alike but for case and gaps."""
        if name in self._places:
            return self._places[name]
        alike = self._alike.get(_letters(name), [])
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        alike = defaultdict(list)
        for place, name in enumerate(self.names):
            alike[_letters(name)].append(place)
        return alike

    def find(self, wanted: str) -> int:
        """The column of this name, or at this position."""
        count = len(self.names)
        if (place := self.position(wanted)) is not None:
            return place
        if wanted.removeprefix("-").isdecimal() and -count <= int(wanted) < count:
            return int(wanted) % count
        if self.has_header:
            listed = ", ".join(map(repr, self.names[:40])) + ", ..." * (count > 40)
            raise ValueError(f"{self.path} has no column {wanted!r}; its columns are {listed}")
        raise ValueError(
            f"{self.path} has no header to find {wanted!r} in: give a position, 0 to {count - 1}"
        )

    def find_all(self, given: Iterable[str]) -> list[int]:
        """Each is one column, or else several with commas between them."""
        lists = ([own] if self.position(own) is not None else own.split(",") for own in given)
        return list(dict.fromkeys(self.find(name.strip()) for names in lists for name in names))
