"""Finds the title, the header and the row of totals among a text file's or a sheet's rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from pyqboost.tables.frames import default_names
from pyqboost.tables.numerals import marks_of
from pyqboost.tables.remarks import remark
from pyqboost.tables.spellings import NOT_A_NUMBER, name_key

SAMPLED_ROWS = 200
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


class Record(NamedTuple):
    start: int  # in characters, or in rows of a sheet
    end: int
    line: int
    cells: list[str]


class Header(NamedTuple):
    names: list[str]
    width: int
    present: bool
    has_index: bool
    start: int  # of the rows
    body: list[Record]


def is_filled(cells: Sequence[str]) -> bool:
    """Whether a row is neither empty nor a ruled line."""
    return any(cell.strip("-") or cell == "-" for cell in cells)


def usual_width(records: Sequence[Record]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(record.cells) for record in records)
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether three cells in a row are consecutive integers, as years in a header are."""
    steps = [a.isdecimal() and b.isdecimal() and int(b) == int(a) + 1 for a, b in pairwise(cells)]
    return any(map(all, pairwise(steps)))


def _is_header(
    path: str, first: list[str], below: Sequence[Record], known: Collection[str]
) -> bool:
    names = {name_key(name) for name in known if not marks_of(name)}
    numbered = [str(k) for k in range(len(first))]
    if names.intersection(map(name_key, first)) or (len(first) > 3 and first == numbered):
        return True
    rows = [record.cells for record in below if len(record.cells) == len(first)]
    words_over_numbers = numbers = repeats = new_words = 0
    for cell, *column in zip(first, *rows, strict=True):
        if cell.casefold() in NOT_A_NUMBER:
            continue
        filled = {other for other in column if other.casefold() not in NOT_A_NUMBER}
        repeats += cell in filled
        if marks_of(cell):
            numbers += 1
        elif len(filled) > 1 and all(map(marks_of, filled)):
            words_over_numbers += 1
        else:
            new_words += cell not in filled and len(filled) < len(column) / 10
    if not numbers:
        return bool(words_over_numbers or (rows and not repeats))
    if words_over_numbers > numbers:
        return True
    if words_over_numbers or (not repeats and len(rows) > 10 and (new_words or _counts_up(first))):
        if _counts_up(first) and not repeats and (words_over_numbers or new_words):
            return True
        raise ValueError(
            f"the first row of {path} could be names or data: give --header or --no-header "
            "(in Python, header=)"
        )
    return False


def _without_title(records: list[Record], width: int) -> list[Record]:
    """A title is a narrow line of words above the table, perhaps padded with empty cells."""
    while len(records) > 1 and width > 1:
        cells = records[0].cells
        filled = [cell for cell in cells if cell]
        narrow = len(cells) != width and len(filled) <= max(1, width // 2)
        below = next((own.cells for own in records[1:] if all(own.cells[:2])), None)
        padded = filled == cells[:1] and below is not None and not any(map(marks_of, below[:2]))
        if marks_of(filled[0]) or not (narrow or padded):
            break
        remark(f"skipped line {records[0].line} as a title")
        records = records[1:]
    return records


def find_header(
    path: str, top: Sequence[Record], present: bool | None, known: Collection[str]
) -> Header:
    """From the first rows. `present` is what the user said, and `known` are likely names."""
    records = [record for record in top if is_filled(record.cells)]
    width, _ = usual_width(records)
    if not (records := _without_title(records, width)):
        raise ValueError(f"{path} is empty")
    first = records[0].cells
    if present is None:
        present = _is_header(path, first, records[1:], known)
    body = records[present:]
    if present and width > 1 and body and set(body[0].cells) <= {"", "-"}:
        remark(f"skipped line {body.pop(0).line}, which holds only dashes, as part of the header")
    if not body:
        raise ValueError(f"{path} has a header but no rows")
    # Separators at the ends of lines make a column with neither a name nor a value.
    size = max(k + 1 for record in records for k, cell in enumerate(record.cells) if cell)
    names = default_names(width - (size < width and len(body) > 1))
    start = body[0].start
    if present:
        if len(first) < min(size, width) or any(first[width:]):
            raise ValueError(f"the header has {len(first)} cells, but most rows have {width}")
        names = [cell or f"x{k}" for k, cell in enumerate(first[:width]) if cell or k < size]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"the header names two columns {repeated[0]!r}")
        # Empty records under the header are rows, but a ruled line is not.
        rules = (own.end for own in top if records[0].end < own.end <= start and any(own.cells))
        start = max(rules, default=records[0].end)
    return Header(names, width, present, present and not first[0], start, body)


def total_label(cells: Sequence[str]) -> str | None:
    """The word that marks a last row as one of totals."""
    label = next((cell for cell in cells if cell), "")
    return label if _TOTAL.fullmatch(label) else None
